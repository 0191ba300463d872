//! The Authority's end.

use std::{
    fmt,
    net::{SocketAddr, ToSocketAddrs, UdpSocket},
};

use gns::{GnsConfig, GnsGlobal, GnsSocket, IsServer};
use revenant::transport::{Cause, Incoming, LinkId, Transport};

use crate::{
    Error, Settings,
    error::resolve,
    node::{Node, transport_by_node},
};

const BIND_TRIES: usize = 8;

/// An Authority's transport: one UDP port, with a link for each [`Client`](crate::Client).
///
/// Clients are let in while it receives. Dropping it tells them that it has shut down.
///
/// # Limits
///
/// These hold at both ends. [`Settings`] has the sending rate, the timeout and the number of links.
///
/// - A datagram has at most 1,100 bytes, and a longer one is dropped.
/// - The datagrams that wait to leave may take 50 ms at half the rate, and there is always room for two. Beyond that,
///   `datagram_room` is zero and they are dropped.
/// - 256 KiB of the stream may be sent and unread, counting 64 bytes more for each message. Beyond that,
///   `send_stream` takes less.
/// - A link keeps 8,192 unread messages, or 1 MiB. Beyond that, datagrams are lost. If that lasts for the timeout,
///   the link may close.
///
/// Valve's library fills every packet, so a datagram of a large snapshot is usually split over two packets, and is
/// lost if either is. QUIC never cuts a datagram. With 10% of packets lost, 17% of full datagrams were lost in bursts
/// of five, against 11% of small ones. `cargo test -p revenant-gns burst -- --nocapture` in `integrations` measures
/// this.
///
/// # Failures
///
/// A port in use or a malformed address is an `Error`. The rest arrives as `Incoming::Closed`, and
/// `close_cause(link)` then gives a `Cause` to match:
///
/// | What happened | `close_cause` |
/// |---|---|
/// | The other end called `close` | `None` |
/// | The other end was dropped | `Closed` |
/// | The path died | `TimedOut` |
/// | No server answered | `Unreachable` |
/// | The server has no place left | `Full` |
/// | The other end is another program | `Malformed` |
/// | Valve's library refused its version, certificate or encryption | `WrongVersion`, `Untrusted`, `Malformed` |
///
/// The reason of a `close` is cut to 1,000 bytes, with control characters as spaces, and is repeated for up to two
/// seconds. An end that is dropped sends the first 127 bytes of it, or its own last words, once. If that is lost, the
/// other end reports silence instead.
pub struct Server {
    node: Node<IsServer>,
    address: SocketAddr,
}

impl Server {
    /// Listens on `address`. Port 0 picks a free port.
    pub fn bind(address: impl ToSocketAddrs) -> Result<Self, Error> {
        Self::bind_with(address, Settings::default())
    }

    /// [`Server::bind`] with settings.
    pub fn bind_with(address: impl ToSocketAddrs, settings: Settings) -> Result<Self, Error> {
        let library = GnsGlobal::get().map_err(Error::library)?;
        let (socket, address) = listen(library, resolve(address)?)?;
        for (key, value) in settings.options() {
            let value = GnsConfig::Int32(value);
            socket.set_listen_socket_config_value(key, value).map_err(Error::library)?;
        }
        Ok(Self { node: Node::new(library, socket, settings, Some(GnsSocket::accept)), address })
    }

    /// The address that the server listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }
}

/// The library neither picks a port nor says why it cannot have one, so the system is asked first.
/// Another program may take the port in between.
fn listen(
    library: &'static GnsGlobal,
    address: SocketAddr,
) -> Result<(GnsSocket<IsServer>, SocketAddr), Error> {
    for _ in 0..BIND_TRIES {
        let free = UdpSocket::bind(address).and_then(|socket| socket.local_addr());
        let free = free.map_err(|source| Error::Bind { address, source })?;
        if let Ok(socket) = GnsSocket::new(library).listen(free.ip(), free.port()) {
            return Ok((socket, free));
        }
    }
    Err(Error::Library(format!("it cannot listen on {address}")))
}

transport_by_node!(Server);

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
