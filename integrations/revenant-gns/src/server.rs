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
