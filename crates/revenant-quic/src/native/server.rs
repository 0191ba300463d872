//! The Authority's end: setting up a listening socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use super::admission::{Admission, Limits};
use super::network::{Endpoint, NetworkThread};
use super::socket::{Socket, resolve};
use super::tls::{Certificates, Identity};
use super::transport::{QueuedTransport, delegate_transport};
use crate::Error;
use crate::join_url::{JoinUrl, is_host};

/// An Authority's transport: one UDP port for native clients and browsers.
///
/// A thread of its own keeps the links alive. Dropping the server tells every client, and frees
/// the port before it returns.
pub struct Server {
    transport: QueuedTransport,
    address: SocketAddr,
    host: String,
    public_port: u16,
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
            limits: Limits { connections: 1024, handshakes: 256 },
        }
    }

    /// The URL for [`Client::connect`](crate::Client::connect).
    ///
    /// With the server's own certificate it carries the hash, and works for at least six days. Ask
    /// again rather than keep it. It lasts through a restart only with the [identity](Self::identity).
    pub fn url(&self) -> String {
        let hashes = self.certificates.hashes();
        JoinUrl { host: self.host.clone(), port: self.public_port, hashes }.to_string()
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
    limits: Limits,
}

impl ServerBuilder {
    /// Uses a real certificate: its chain, leaf first, and its private key. The URL then carries no
    /// hash, and clients verify its host against their roots.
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
        let socket = Socket::bind(address).map_err(|cause| match cause.kind() {
            io::ErrorKind::AddrInUse => Error::PortInUse(address),
            _ => Error::Bind { address, cause },
        })?;
        let address = socket.local_addr().map_err(Error::system)?;

        let thread = NetworkThread::spawn("revenant-server").map_err(Error::system)?;
        let transport = QueuedTransport::new(thread);
        let starter = transport.starter();
        let admission = Admission::new(starter.ready(), self.limits);
        starter.start(Endpoint::server(socket, config, admission));

        let host = self.public_host.unwrap_or_else(|| reachable(address.ip()).to_string());
        let public_port = self.public_port.unwrap_or(address.port());
        Ok(Server { transport, address, host, public_port, certificates })
    }
}

fn reachable(listening: IpAddr) -> IpAddr {
    match listening {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        specific => specific,
    }
}
