//! A server's side of one handshake, which goes on each time that it is called.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr, TcpStream};
use std::sync::{Arc, OnceLock};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::handshake::{HandshakeError, MidHandshake};
use tungstenite::{ServerHandshake, accept_hdr_with_config};

use super::connection::{Connection, config};
use super::stream::Stream;
use super::tcp::Tcp;

/// The first byte of every TLS connection, and of no HTTP request.
const TLS_HANDSHAKE: u8 = 0x16;

/// What a listener takes.
pub(super) struct Door {
    pub(super) tls: Option<Arc<ServerConfig>>,
    pub(super) allows_plain: bool,
    pub(super) is_behind_proxy: bool,
}

/// Notes the last address in `X-Forwarded-For`, which is the one that the nearest proxy saw.
#[derive(Clone, Default)]
struct Forwarded(Arc<OnceLock<IpAddr>>);

impl Callback for Forwarded {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let header = request.headers().get_all("x-forwarded-for").iter().next_back();
        let last = header.and_then(|list| list.to_str().ok()?.rsplit(',').next());
        if let Some(address) = last.and_then(|address| read_address(address.trim())) {
            self.0.get_or_init(|| address);
        }
        Ok(response)
    }
}

/// Some proxies add the port.
fn read_address(text: &str) -> Option<IpAddr> {
    text.parse().or_else(|_| text.parse().map(|address: SocketAddr| address.ip())).ok()
}

enum Stage {
    /// Nothing has arrived yet.
    Connected(TcpStream),
    Upgrading(Box<MidHandshake<ServerHandshake<Stream, Forwarded>>>),
}

pub(super) struct Handshake {
    stage: Stage,
    peer: SocketAddr,
    forwarded: Forwarded,
}

pub(super) enum Progress {
    Waiting(Handshake),
    Done(Box<Connection>),
}

impl Handshake {
    pub(super) fn new(tcp: TcpStream, peer: SocketAddr) -> std::io::Result<Self> {
        tcp.set_nonblocking(true)?;
        tcp.set_nodelay(true)?;
        Ok(Self { stage: Stage::Connected(tcp), peer, forwarded: Forwarded::default() })
    }

    pub(super) fn go_on(self, door: &Door) -> Result<Progress, Box<dyn std::error::Error>> {
        let Self { stage, peer, forwarded } = self;
        let upgrade = match stage {
            Stage::Upgrading(upgrading) => upgrading.handshake(),
            Stage::Connected(tcp) => {
                let mut first = [0];
                match tcp.peek(&mut first) {
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {
                        return Ok(Progress::Waiting(Self {
                            stage: Stage::Connected(tcp),
                            peer,
                            forwarded,
                        }));
                    }
                    peeked => peeked?,
                };
                let stream = door.open(Tcp::new(tcp), first == [TLS_HANDSHAKE])?;
                accept_hdr_with_config(stream, forwarded.clone(), Some(config()))
            }
        };
        match upgrade {
            Ok(socket) => {
                let forwarded = forwarded.0.get().filter(|_| door.is_behind_proxy);
                let ip = forwarded.copied().unwrap_or(peer.ip()).to_canonical();
                let port = if forwarded.is_some() { 0 } else { peer.port() };
                Ok(Progress::Done(Box::new(Connection::new(socket, Some((ip, port).into())))))
            }
            Err(HandshakeError::Interrupted(upgrading)) => Ok(Progress::Waiting(Self {
                stage: Stage::Upgrading(Box::new(upgrading)),
                peer,
                forwarded,
            })),
            Err(HandshakeError::Failure(error)) => Err(error.into()),
        }
    }
}

impl Door {
    fn open(&self, tcp: Tcp, is_tls: bool) -> Result<Stream, Box<dyn std::error::Error>> {
        match &self.tls {
            Some(tls) if is_tls => {
                let connection = ServerConnection::new(Arc::clone(tls))?;
                Ok(Stream::Server(Box::new(StreamOwned::new(connection, tcp))))
            }
            _ if self.allows_plain && !is_tls => Ok(Stream::Plain(tcp)),
            _ => Err("the port is set up for the other of ws and wss".into()),
        }
    }
}
