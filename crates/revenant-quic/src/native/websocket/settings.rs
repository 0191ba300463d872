//! Where a server listens for WebSocket, and how players get there.

use crate::Error;
use crate::join_url::{JoinUrl, WebSocketUrl};

#[derive(Clone, Debug)]
pub(super) enum Access {
    Direct { public_port: Option<u16>, allows_plain: bool },
    BehindProxy { url: String },
}

/// A TCP port for players whom UDP does not reach. Give it to
/// [`ServerBuilder::websocket`](crate::ServerBuilder::websocket).
///
/// ```
/// use revenant_quic::{Server, WebSocketSettings};
///
/// let server = Server::builder().websocket(WebSocketSettings::new("127.0.0.1:0")).bind("127.0.0.1:0")?;
/// assert!(server.url().contains("&tcp="));
/// # Ok::<(), revenant_quic::Error>(())
/// ```
///
/// These links have no thread, so your updates do their work. A silent one is ended by the Authority's or the Owner's
/// `timeout` setting. The server's own port needs TLS 1.3, and a native client also takes 1.2 from a proxy.
///
/// # Limits
///
/// - Open links count towards `connections_max`, together with those over QUIC. Each takes a file descriptor.
/// - Connections that are opening or closing are limited by `handshakes_max`, and counted apart from QUIC's. An
///   update accepts at most eight new ones. The rest wait.
/// - A link has 5 s to open on a server, and 15 s on a client.
/// - Between 2,200 bytes and 1 MiB may be on their way, depending on the path. Beyond that, datagrams are dropped and
///   `send_stream` takes less.
/// - A message must be binary, and have at most 32 KiB. Any other closes the link.
/// - One update reads at most 512 KiB and 256 messages of a link. The rest waits.
#[derive(Clone, Debug)]
#[must_use]
pub struct WebSocketSettings {
    pub(super) address: String,
    pub(super) access: Access,
}

impl WebSocketSettings {
    /// Listens on `address` with TLS, under the certificate that QUIC has. Port 0 picks a free port.
    pub fn new(address: impl ToString) -> Self {
        let access = Access::Direct { public_port: None, allows_plain: false };
        Self { address: address.to_string(), access }
    }

    /// Listens on `address` without TLS, for a reverse proxy that players reach at `url`, such as
    /// `wss://play.example.com/match`.
    ///
    /// A player's address is taken from the end of `X-Forwarded-For`. So have the proxy set that, and let
    /// no one else reach `address`.
    pub fn behind_proxy(address: impl ToString, url: impl Into<String>) -> Self {
        Self { address: address.to_string(), access: Access::BehindProxy { url: url.into() } }
    }

    /// The port in the join URL, where a router or container maps it to the one listened on. Behind a
    /// proxy it has no effect.
    pub fn public_port(mut self, port: u16) -> Self {
        if let Access::Direct { public_port, .. } = &mut self.access {
            *public_port = Some(port);
        }
        self
    }

    /// Also takes connections that are **not encrypted**, on the same port.
    ///
    /// A browser cannot check a WebSocket's certificate by its hash, so without a real certificate this
    /// is its only way in. A page from HTTPS cannot use it. Native clients never do.
    pub fn allow_plain(mut self) -> Self {
        if let Access::Direct { allows_plain, .. } = &mut self.access {
            *allows_plain = true;
        }
        self
    }

    /// Adds to a join URL the ways to a listener on `port`.
    pub(super) fn announce(&self, port: u16, join_url: &mut JoinUrl) -> Result<(), Error> {
        match &self.access {
            Access::Direct { public_port, allows_plain } => {
                let port = public_port.unwrap_or(port);
                join_url.tcp_port = Some(port);
                join_url.websocket =
                    allows_plain.then(|| WebSocketUrl::at(&join_url.host, port, false));
            }
            Access::BehindProxy { url } => {
                let refuse =
                    |problem: &'static str| Error::WebSocketUrl { url: url.clone(), problem };
                join_url.websocket = Some(WebSocketUrl::parse(url.trim()).map_err(refuse)?);
            }
        }
        Ok(())
    }
}
