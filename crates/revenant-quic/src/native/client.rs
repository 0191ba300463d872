//! An Owner's end: finding the server and starting to connect.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, thread};

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use super::network::{Endpoint, NetworkThread};
use super::queues::ReadyLinks;
use super::socket::{Socket, resolve};
use super::tls::Trust;
use super::transport::{QueuedTransport, delegate_transport};
use crate::Error;
use crate::ending::Ending;
use crate::join_url::JoinUrl;

/// An Owner's transport: one link to a [`Server`](crate::Server).
///
/// All the clients of a process share one thread. Dropping a client tells the server.
pub struct Client {
    transport: QueuedTransport,
}

impl Client {
    /// Starts connecting to a server's join URL, and returns at once.
    ///
    /// `receive` then reports `Opened`, or `Closed` with the cause: within five seconds if no
    /// server answers, and within fifteen if one does. The server's certificate must match the
    /// URL's hash, or, if the URL has none, chain to one of the platform's roots.
    pub fn connect(url: &str) -> Result<Self, Error> {
        Self::builder().connect(url)
    }

    /// A client with roots of its own.
    pub fn builder() -> ClientBuilder {
        ClientBuilder { roots: None }
    }
}

delegate_transport!(Client);

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

/// The settings of a [`Client`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientBuilder {
    roots: Option<PathBuf>,
}

impl ClientBuilder {
    /// Trusts the certificates in this file instead of the platform's, for a URL with no hash.
    pub fn roots_pem_file(self, path: impl Into<PathBuf>) -> Self {
        Self { roots: Some(path.into()) }
    }

    /// Starts connecting, as [`Client::connect`] does.
    pub fn connect(self, url: &str) -> Result<Client, Error> {
        let url = JoinUrl::parse(url)?;
        let trust = match &self.roots {
            _ if !url.hashes.is_empty() => Trust::Hashes(url.hashes.clone()),
            Some(path) => Trust::from_pem_file(path)?,
            None => Trust::Platform,
        };
        let may_block = url.host.parse::<IpAddr>().is_err() || matches!(trust, Trust::Platform);

        let transport = QueuedTransport::new(NetworkThread::for_clients().map_err(Error::system)?);
        let starter = transport.starter();
        let start = move || match dial(&url, trust, starter.ready()) {
            Ok(endpoint) => starter.start(endpoint),
            Err(error) => {
                let reason = format!("cannot connect to {}: {error}", url.authority());
                starter.fail(Ending::new(Cause::Unreachable, reason));
            }
        };
        if may_block {
            let builder = thread::Builder::new().name("revenant-lookup".into());
            builder.spawn(start).map_err(Error::system)?;
        } else {
            start();
        }
        Ok(Client { transport })
    }
}

fn dial(
    url: &JoinUrl,
    trust: Trust,
    ready: Arc<ReadyLinks>,
) -> Result<Box<Endpoint>, Box<dyn std::error::Error>> {
    let server = resolve((url.host.as_str(), url.port))?;
    let local: IpAddr = match (server, server.ip().is_loopback()) {
        (SocketAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (SocketAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (SocketAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (SocketAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let socket = Socket::bind((local, 0).into())?;
    Ok(Endpoint::client(socket, trust.into_tls()?, server, url, ready)?)
}
