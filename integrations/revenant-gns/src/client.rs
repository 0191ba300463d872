//! An Owner's end.

use std::{
    fmt, io,
    net::{SocketAddr, ToSocketAddrs},
};

use gns::{GnsConfig, GnsGlobal, GnsSocket, IsClient};
use revenant::transport::{Cause, Incoming, LinkId, Transport};

use crate::{
    Error, Settings,
    error::resolve,
    node::{Node, transport_by_node},
};

/// An Owner's transport: one link to a [`Server`](crate::Server). To reconnect, make another.
///
/// Dropping it tells the server that it has left.
pub struct Client {
    node: Node<IsClient>,
    server: SocketAddr,
}

impl Client {
    /// Starts to connect, and returns as soon as the name is resolved. `Opened` or `Closed` follows.
    pub fn connect(server: impl ToSocketAddrs) -> Result<Self, Error> {
        Self::connect_with(server, Settings::default())
    }

    /// [`Client::connect`] with settings.
    pub fn connect_with(server: impl ToSocketAddrs, settings: Settings) -> Result<Self, Error> {
        let server = resolve(server)?;
        if server.port() == 0 || server.ip().is_unspecified() {
            return Err(Error::Address(io::Error::other(format!("{server} names no one server"))));
        }
        let library = GnsGlobal::get().map_err(Error::library)?;
        let socket = GnsSocket::new(library).connect(server.ip(), server.port());
        let socket = socket.map_err(Error::library)?;
        let connection = socket.connection();
        for (key, value) in settings.options() {
            let value = GnsConfig::Int32(value);
            let set = library.utils().set_connection_config_value(connection, key, value);
            set.map_err(Error::library)?;
        }
        let mut node = Node::new(library, socket, settings, None);
        node.add(connection).map_err(Error::library)?;
        Ok(Self { node, server })
    }
}

transport_by_node!(Client);

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("server", &self.server).finish_non_exhaustive()
    }
}
