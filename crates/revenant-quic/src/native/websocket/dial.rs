//! A client's WebSocket: connecting on a thread of its own, and then the link.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, StreamOwned};
use tungstenite::HandshakeError;
use tungstenite::client::client_with_config;

use super::connection::{Connection, config};
use super::failure::Failure;
use super::stream::Stream;
use super::tcp::Tcp;
use crate::ending::Ending;
use crate::inbox::{Inbox, Lent};
use crate::join_url::{JoinUrl, WebSocketUrl};
use crate::native::socket::resolve_all;
use crate::native::tls::Trust;
use crate::protocol::{CLIENT_LEFT, TIMEOUT_SECONDS};
use crate::race::LINK;

const ANSWER_TIME_MAX: Duration = Duration::from_secs(TIMEOUT_SECONDS as u64);
const OPENING_TIME_MAX: Duration = Duration::from_secs(3 * TIMEOUT_SECONDS as u64);
/// How long one address of a name has to itself.
const HEAD_START: Duration = Duration::from_millis(250);

/// Where to connect, and whom to accept there.
pub(crate) struct Dial {
    url: WebSocketUrl,
    trust: Trust,
}

impl Dial {
    /// The server's own port is trusted as its QUIC is, and a proxy by `roots`.
    pub(crate) fn of(url: &JoinUrl, trust: Trust, roots: Trust) -> Option<Self> {
        match url.tcp_port {
            Some(port) => Some(Self { url: WebSocketUrl::at(&url.host, port, true), trust }),
            None => Some(Self { url: url.websocket.clone()?, trust: roots }),
        }
    }

    pub(crate) fn start(self) -> Result<Dialled, Ending> {
        let (url, trust) = (self.url.clone(), self.trust.clone());
        let builder = thread::Builder::new().name("revenant-websocket".into());
        let connecting = builder
            .spawn(|| self.connect())
            .map_err(|error| Failure::Connecting(error).explain(&url, &trust))?;
        Ok(Dialled {
            url,
            give_up_at: Instant::now() + OPENING_TIME_MAX,
            connecting: Some(connecting),
            connection: None,
            failed: Inbox::default(),
            is_in_pass: false,
            lent: Lent::default(),
        })
    }

    fn connect(self) -> Result<Connection, Ending> {
        self.shake_hands().map_err(|failure| failure.explain(&self.url, &self.trust))
    }

    fn shake_hands(&self) -> Result<Connection, Failure> {
        let addresses = resolve_all((self.url.host.as_str(), self.url.port));
        let tcp = addresses.and_then(connect_to_any).map_err(Failure::Connecting)?;
        tcp.set_nodelay(true)?;
        tcp.set_read_timeout(Some(ANSWER_TIME_MAX))?;
        tcp.set_write_timeout(Some(ANSWER_TIME_MAX))?;
        let peer = tcp.peer_addr()?;
        let tcp = Tcp::new(tcp);
        let stream = if self.url.has_tls {
            // Many proxies and load balancers offer only TLS 1.2.
            let tls = self.trust.clone().into_tls(b"http/1.1", rustls::ALL_VERSIONS);
            let tls = Arc::new(tls.map_err(io::Error::other)?);
            let name = ServerName::try_from(self.url.host.clone()).map_err(io::Error::other)?;
            let connection = ClientConnection::new(tls, name).map_err(io::Error::other)?;
            Stream::Client(Box::new(StreamOwned::new(connection, tcp)))
        } else {
            Stream::Plain(tcp)
        };
        let (mut socket, _) = client_with_config(self.url.to_string(), stream, Some(config()))
            .map_err(|error| match error {
                HandshakeError::Interrupted(_) => Failure::Silence,
                HandshakeError::Failure(tungstenite::Error::Io(error)) => error.into(),
                HandshakeError::Failure(tungstenite::Error::Http(response)) => {
                    Failure::Status(response.status())
                }
                HandshakeError::Failure(error) => io::Error::other(error).into(),
            })?;
        socket.get_mut().tcp().stop_blocking()?;
        Ok(Connection::new(socket, Some(peer)))
    }
}

/// The first of these addresses to answer. Each is tried soon after the one before.
fn connect_to_any(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let (sender, results) = mpsc::channel();
    let mut failure = io::Error::from(io::ErrorKind::TimedOut);
    for address in addresses {
        let sender = sender.clone();
        // Once another has answered, no one is left to take the result.
        thread::Builder::new().spawn(move || {
            sender.send(TcpStream::connect_timeout(&address, ANSWER_TIME_MAX)).ok()
        })?;
        match results.recv_timeout(HEAD_START) {
            Ok(Ok(tcp)) => return Ok(tcp),
            Ok(Err(error)) => failure = error,
            Err(_) => {}
        }
    }
    drop(sender);
    results.into_iter().find_map(Result::ok).ok_or(failure)
}

/// A client's one link over WebSocket.
pub(crate) struct Dialled {
    url: WebSocketUrl,
    give_up_at: Instant,
    connecting: Option<JoinHandle<Result<Connection, Ending>>>,
    connection: Option<Connection>,
    /// Holds the end of an attempt that gave no connection.
    failed: Inbox,
    is_in_pass: bool,
    lent: Lent,
}

impl Dialled {
    fn begin_pass(&mut self) {
        if let Some(connecting) = self.connecting.take_if(|thread| thread.is_finished()) {
            match connecting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(connection) => self.connection = Some(connection),
                Err(ending) => self.failed.close(ending),
            }
        }
        if let Some(connection) = &mut self.connection {
            connection.read();
        }
        let is_ungreeted = |connection: &Connection| {
            !connection.session.is_open() && !connection.session.has_ended()
        };
        let is_opening =
            self.connecting.is_some() || self.connection.as_ref().is_some_and(is_ungreeted);
        if is_opening && Instant::now() >= self.give_up_at {
            self.connecting = None;
            self.connection = None;
            self.failed.close(Ending::new(
                Cause::TimedOut,
                format!("the link to {} did not open in time", self.url),
            ));
        }
    }

    fn connection(&mut self, link: LinkId) -> Option<&mut Connection> {
        self.connection.as_mut().filter(|_| link == LINK)
    }
}

impl Transport for Dialled {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if !self.is_in_pass {
            self.begin_pass();
        }
        let inbox = self
            .connection
            .as_mut()
            .map_or(&mut self.failed, |connection| &mut connection.session.inbox);
        let incoming = inbox.pop(&mut self.lent);
        self.is_in_pass = incoming.is_some();
        Some((LINK, incoming?))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if let Some(connection) = self.connection(link) {
            connection.session.send_datagram(bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.connection(link).map_or(0, |connection| connection.session.send_stream(bytes))
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if let Some(connection) = self.connection(link) {
            connection.close(&Ending::by_user(reason));
        }
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.connection
            .as_ref()
            .filter(|_| link == LINK)
            .map_or(0, |connection| connection.session.datagram_room())
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.lent.close_cause().filter(|_| link == LINK)
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.connection
            .as_ref()
            .filter(|connection| link == LINK && connection.session.is_open())?
            .peer
    }

    fn flush(&mut self) {
        if let Some(connection) =
            self.connection.as_mut().filter(|connection| !connection.is_broken())
        {
            connection.flush();
        }
    }
}

impl Drop for Dialled {
    fn drop(&mut self) {
        if let Some(connection) = &mut self.connection {
            connection.close(&Ending::new(Cause::Closed, CLIENT_LEFT));
        }
    }
}
