//! The Authority's end: setting up a listening socket.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use super::admission::{Admission, Limits};
use super::network::{Endpoint, NetworkThread};
use super::socket::{Socket, resolve};
use super::tls::{Certificates, Identity};
use super::transport::{QueuedTransport, delegate_transport};
#[cfg(feature = "websocket")]
use super::{
    listeners::Listeners,
    websocket::{Listener, WebSocketSettings},
};
use crate::Error;
use crate::join_url::{JoinUrl, is_host};

#[cfg(not(feature = "websocket"))]
type Listeners = QueuedTransport;

/// An Authority's transport: one UDP port for native clients and browsers, and with the `websocket`
/// feature perhaps a TCP one.
///
/// A thread of its own keeps the links alive. Dropping the server tells every client, and frees
/// the port before it returns.
///
/// TLS is rustls on `ring`, which has no post-quantum key exchange.
///
/// # Limits
///
/// These hold for QUIC links, at both ends.
///
/// - A server has at most 1,024 open links, and 256 connections that are opening or closing.
///   [`ServerBuilder::connections_max`] and [`ServerBuilder::handshakes_max`] change that.
/// - A server gives a link 5 s to open, from accepting its first packet. A client waits 5 s for any answer, and 15 s
///   in all.
/// - A link closes after 5 s of silence. A keep-alive is sent each second.
/// - A datagram has at most 1,100 bytes, and a longer one is dropped.
/// - A datagram that has waited 50 ms to leave is dropped, unless it is among the 4 KiB that QUIC holds already.
/// - A link keeps 1,024 unread datagrams. Beyond that, the oldest is dropped.
/// - 128 KiB of the stream may wait to leave, and 256 KiB may be unacknowledged. Beyond that, `send_stream` takes
///   less.
/// - 128 KiB of the stream may be unread, and 256 KiB more in QUIC's window. Beyond that, the sender is held back.
/// - A link's sending rate starts at 72 kB/s, and stays between 12 kB/s and 16 MB/s. As it is used up `datagram_room`
///   shrinks, and datagrams well past it are dropped.
///
/// # Failures
///
/// A port in use, a malformed URL or an unusable certificate file is an error at the call. Anything later ends the
/// link, with a reason in words and a `Cause`:
///
/// | What happened | `Cause` | Known after |
/// |---|---|---|
/// | The other program dropped its `Server` or `Client` | `Closed` | at once |
/// | The other process was killed, or the path died | `TimedOut` | 5 s |
/// | No server answered, or its name has no address | `Unreachable` | 5 s, or the look-up |
/// | The server answered, but the handshake never ended | `TimedOut` | 5 to 15 s |
/// | The server has too many handshakes | `Busy` | 5 s |
/// | The server has too many links | `Full` | at once |
/// | The certificate does not match the hash, or is not trusted | `Untrusted` | at once |
/// | The other end is another program, or breaks the protocol | `WrongVersion`, `Malformed` | at once |
///
/// A close is sent three times. If every copy is lost, the other end reports silence instead. Dropping a `Server` or
/// a `Client` waits until its closes are sent, for at most a second.
pub struct Server {
    transport: Listeners,
    address: SocketAddr,
    /// Without its hashes, which change.
    url: JoinUrl,
    certificates: Arc<Certificates>,
}

impl Server {
    /// Listens on `address` with a certificate of its own. Port 0 picks a free port.
    pub fn bind(address: impl ToSocketAddrs) -> Result<Self, Error> {
        Self::builder().bind(address)
    }

    /// A server with a real certificate, a public name or other limits.
    pub fn builder() -> ServerBuilder {
        ServerBuilder {
            pem_files: None,
            identity: None,
            public_host: None,
            public_port: None,
            #[cfg(feature = "websocket")]
            websocket: None,
            limits: Limits { connections: 1024, handshakes: 256 },
        }
    }

    /// The URL for [`Client::connect`](crate::Client::connect).
    ///
    /// With the server's own certificate it carries the hash, and works for at least six days. Ask
    /// again rather than keep it. It lasts through a restart only with the [identity](Self::identity).
    pub fn url(&self) -> String {
        JoinUrl { hashes: self.certificates.hashes(), ..self.url.clone() }.to_string()
    }

    /// The server's own certificate and its private key, for [`ServerBuilder::identity`]. A server with
    /// a real certificate has none.
    ///
    /// Keep it secret. The certificate is renewed now and then, so ask again for each save.
    pub fn identity(&self) -> Option<Vec<u8>> {
        self.certificates.identity().map(|identity| identity.0)
    }

    /// The address that the server listens on.
    pub fn local_addr(&self) -> SocketAddr {
        self.address
    }

    /// The address that the server listens for WebSocket on, if it does.
    #[cfg(feature = "websocket")]
    pub fn websocket_addr(&self) -> Option<SocketAddr> {
        self.transport.websocket_address()
    }

    /// Reads the [files](ServerBuilder::certificate_pem_files) of a real certificate again now, as the
    /// server does by itself once a minute. Open links go on. After an error the old certificate stays.
    pub fn reload_certificate(&self) -> Result<(), Error> {
        self.certificates.reload()
    }
}

delegate_transport!(Server);

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

/// The settings of a [`Server`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerBuilder {
    pem_files: Option<(PathBuf, PathBuf)>,
    identity: Option<Identity>,
    public_host: Option<String>,
    public_port: Option<u16>,
    #[cfg(feature = "websocket")]
    websocket: Option<WebSocketSettings>,
    limits: Limits,
}

impl ServerBuilder {
    /// Uses a real certificate: its chain, leaf first, and its private key. The URL then carries no
    /// hash, and clients verify its host against their roots. To renew it, replace the files.
    pub fn certificate_pem_files(self, chain: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { pem_files: Some((chain.into(), key.into())), ..self }
    }

    /// Goes on with an earlier server's [identity](Server::identity), so that on the same address its
    /// join URL still works. A real certificate takes precedence.
    pub fn identity(self, identity: &[u8]) -> Self {
        Self { identity: Some(Identity(identity.to_vec())), ..self }
    }

    /// The name or IP address in the URL. The default is the address listened on, or loopback if
    /// that is every address.
    pub fn public_host(self, host: impl Into<String>) -> Self {
        Self { public_host: Some(host.into()), ..self }
    }

    /// The port in the URL, where a router or container maps it to the one listened on.
    pub fn public_port(self, port: u16) -> Self {
        Self { public_port: Some(port), ..self }
    }

    /// Also listens for WebSocket, for players whom UDP does not reach. The join URL says so.
    #[cfg(feature = "websocket")]
    pub fn websocket(self, settings: WebSocketSettings) -> Self {
        Self { websocket: Some(settings), ..self }
    }

    /// How many links may be open. Further clients are told that the server is full. The default
    /// is 1,024.
    pub fn connections_max(mut self, connections: usize) -> Self {
        self.limits.connections = connections;
        self
    }

    /// How many connections may be opening or closing; further clients wait. From a quarter of
    /// this, a client must first prove its address. The default is 256, and the least is 1.
    pub fn handshakes_max(mut self, handshakes: usize) -> Self {
        self.limits.handshakes = handshakes.max(1);
        self
    }

    /// Listens on `address`. Port 0 picks a free port.
    pub fn bind(self, address: impl ToSocketAddrs) -> Result<Server, Error> {
        if let Some(host) = self.public_host.as_ref().filter(|host| !is_host(host)) {
            return Err(Error::PublicHost(host.clone()));
        }
        let certificates = Arc::new(match (&self.pem_files, &self.identity) {
            (Some((chain, key)), _) => Certificates::from_pem_files(chain, key)?,
            (None, Some(identity)) => Certificates::from_identity(identity)?,
            (None, None) => Certificates::own()?,
        });
        let config = Arc::clone(&certificates).into_server_config()?;

        let address = resolve(address).map_err(Error::Address)?;
        let socket = Socket::bind(address).map_err(|cause| Error::bind(address, cause))?;
        let address = socket.local_addr().map_err(Error::system)?;
        let host = self.public_host.unwrap_or_else(|| reachable(address.ip()).to_string());
        let url = JoinUrl::new(&host, self.public_port.unwrap_or(address.port()));

        let thread = NetworkThread::spawn("revenant-server").map_err(Error::system)?;
        let transport = QueuedTransport::new(thread);
        let admission = Admission::new(transport.ready(), self.limits);
        #[cfg(feature = "websocket")]
        let places = admission.places();
        transport.start(Endpoint::server(socket, config, admission));

        #[cfg(feature = "websocket")]
        let (transport, url) = {
            let mut url = url;
            let listen = |settings: WebSocketSettings| {
                Listener::bind(
                    &settings,
                    Arc::clone(&certificates),
                    places,
                    self.limits.handshakes,
                    &mut url,
                )
            };
            (Listeners::new(transport, self.websocket.map(listen).transpose()?), url)
        };
        Ok(Server { transport, address, url, certificates })
    }
}

fn reachable(listening: IpAddr) -> IpAddr {
    match listening {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        specific => specific,
    }
}
