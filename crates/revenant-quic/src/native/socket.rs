//! A non-blocking UDP socket that reads and writes in batches where the system can.

use std::io::{self, IoSliceMut};
use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs};

use mio::net::UdpSocket;
use mio::{Interest, Registry, Token};
use quinn_proto::Transmit;
use quinn_udp::{RecvMeta, UdpSocketState};
use socket2::{Domain, Type};
use tracing::debug;

const BATCH: usize = if quinn_udp::BATCH_SIZE < 16 { quinn_udp::BATCH_SIZE } else { 16 };
/// The system may join several packets into one read, up to this size.
const READ_BYTES: usize = 64 << 10;
/// Peers are told to stay below this. A datagram pins its packet, so a larger one is dropped.
const PACKET_BYTES_MAX: usize = 1500;
/// Every client's packets arrive together once a frame. The system may grant less.
const SYSTEM_BUFFER_BYTES: usize = 4 << 20;

/// How many addresses of one name are tried.
const ADDRESSES_MAX: usize = 8;

/// The addresses of a name, of which there is at least one. The two families take turns. IPv4 comes
/// first, so that both ends mean the same by `localhost`.
pub(super) fn resolve_all(name: impl ToSocketAddrs) -> io::Result<Vec<SocketAddr>> {
    let mut found: Vec<SocketAddr> = Vec::new();
    for address in name.to_socket_addrs()? {
        if !found.contains(&address) {
            found.push(address);
        }
    }
    let (v6, v4): (Vec<_>, Vec<_>) = found.into_iter().partition(SocketAddr::is_ipv6);
    let turns = (0..ADDRESSES_MAX).flat_map(|turn| [v4.get(turn), v6.get(turn)]);
    let addresses: Vec<SocketAddr> = turns.flatten().copied().take(ADDRESSES_MAX).collect();
    if addresses.is_empty() {
        return Err(io::Error::other("the name has no address"));
    }
    Ok(addresses)
}

/// The one address of a name to listen on.
pub(super) fn resolve(name: impl ToSocketAddrs) -> io::Result<SocketAddr> {
    Ok(resolve_all(name)?[0])
}

/// A socket that does not block. On `[::]` it takes IPv4 too, whatever the system's default.
fn open(address: SocketAddr, kind: Type) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(Domain::for_address(address), kind, None)?;
    socket.set_nonblocking(true)?;
    if address.ip() == Ipv6Addr::UNSPECIFIED
        && let Err(error) = socket.set_only_v6(false)
    {
        debug!(%error, "the socket takes only IPv6");
    }
    Ok(socket)
}

#[cfg(feature = "websocket")]
pub(super) fn listen_tcp(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = open(address, Type::STREAM)?;
    // A restarted server gets its port at once. On Windows it does anyway, and this would let others take it.
    socket.set_reuse_address(!cfg!(windows))?;
    socket.bind(&address.into())?;
    socket.listen(1024)?;
    Ok(socket.into())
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
        let socket = open(address, Type::DGRAM)?;
        socket.bind(&address.into())?;
        let udp = UdpSocket::from_std(socket.into());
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
