//! A non-blocking UDP socket that reads and writes in batches where the system can.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, ToSocketAddrs};

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};
use quinn_proto::Transmit;
use quinn_udp::{RecvMeta, UdpSocketState};
use tracing::debug;

const BATCH: usize = if quinn_udp::BATCH_SIZE < 16 { quinn_udp::BATCH_SIZE } else { 16 };
/// The system may join several packets into one read, up to this size.
const READ_BYTES: usize = 64 << 10;
/// Peers are told to stay below this. A datagram pins its packet, so a larger one is dropped.
const PACKET_BYTES_MAX: usize = 1500;
/// Every client's packets arrive together once a frame. The system may grant less.
const SYSTEM_BUFFER_BYTES: usize = 4 << 20;

/// One address for a name. IPv4 comes first, so that both ends mean the same by `localhost`.
pub(super) fn resolve(name: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    let best = name.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    best.ok_or_else(|| io::Error::other("the name has no address"))
}

/// Space for one batch of reads, which all the sockets of a thread share.
pub(super) struct ReadBuffer(Vec<u8>);

impl ReadBuffer {
    pub(super) fn new() -> Self {
        Self(vec![0; BATCH * READ_BYTES])
    }
}

pub(crate) struct Socket {
    udp: UdpSocket,
    state: UdpSocketState,
}

impl Socket {
    pub(super) fn bind(address: SocketAddr) -> io::Result<Self> {
        let udp = UdpSocket::bind(address)?;
        let state = UdpSocketState::new((&udp).into())?;
        if let Err(error) = state.set_recv_buffer_size((&udp).into(), SYSTEM_BUFFER_BYTES) {
            debug!(%error, "the socket keeps the system's default receive buffer");
        }
        if let Err(error) = state.set_send_buffer_size((&udp).into(), SYSTEM_BUFFER_BYTES) {
            debug!(%error, "the socket keeps the system's default send buffer");
        }
        Ok(Self { udp, state })
    }

    pub(super) fn local_addr(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }

    pub(super) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        registry.register(&mut self.udp, token, Interest::READABLE)
    }

    /// How many packets one `send` may carry.
    pub(super) fn segments_max(&self) -> usize {
        self.state.max_gso_segments().min(10)
    }

    /// A packet that the system will not take is lost like any other, and QUIC copes.
    pub(super) fn send(&self, transmit: &Transmit, buffer: &[u8]) {
        let transmit = quinn_udp::Transmit {
            destination: transmit.destination,
            // Marking would promise routers an answer to their marks, and the rate gives none.
            ecn: None,
            contents: &buffer[..transmit.size],
            segment_size: transmit.segment_size,
            src_ip: transmit.src_ip,
        };
        if let Err(error) = self.state.try_send((&self.udp).into(), &transmit) {
            debug!(peer = %transmit.destination, %error, "the system dropped an outgoing packet");
        }
    }

    /// Reads one batch into `space`, and says whether more may be waiting.
    pub(super) fn receive(
        &self,
        space: &mut ReadBuffer,
        mut each: impl FnMut(&RecvMeta, &[u8]),
    ) -> bool {
        let mut chunks = space.0.chunks_mut(READ_BYTES);
        let mut slots: [IoSliceMut<'_>; BATCH] =
            std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
        let mut metas = [RecvMeta::default(); BATCH];
        let read = self.udp.try_io(|| self.state.recv((&self.udp).into(), &mut slots, &mut metas));
        let count = match read {
            Ok(count) => count,
            Err(error) => return may_read_on(&error),
        };
        for (meta, slot) in metas.iter().zip(&slots).take(count) {
            let joined_packets = &slot[..meta.len.min(slot.len())];
            for packet in joined_packets.chunks(meta.stride.max(1)) {
                if packet.len() <= PACKET_BYTES_MAX {
                    each(meta, packet);
                } else {
                    debug!(peer = %meta.addr, bytes = packet.len(), "dropped an oversized packet");
                }
            }
        }
        count == BATCH
    }
}

/// Whether packets may be waiting behind a read that failed.
fn may_read_on(error: &io::Error) -> bool {
    match error.kind() {
        io::ErrorKind::WouldBlock => false,
        // These report an earlier packet's fate. Anyone can forge that, so QUIC ignores it.
        io::ErrorKind::ConnectionReset | io::ErrorKind::ConnectionRefused => true,
        _ => {
            debug!(%error, "could not read from the socket");
            false
        }
    }
}
