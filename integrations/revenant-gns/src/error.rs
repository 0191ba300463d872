//! What can go wrong before there is a link. The rest arrives as `Incoming::Closed`.

use std::{
    io,
    net::{SocketAddr, ToSocketAddrs},
};

/// Why a [`Server`](crate::Server) or [`Client`](crate::Client) could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is malformed, or its name is unknown.
    #[error("the address is not a HOST:PORT that resolves: {0}")]
    Address(io::Error),
    /// The port is in use, or the address is not this machine's.
    #[error("cannot listen on UDP {address}: {source}")]
    Bind {
        /// What was asked for.
        address: SocketAddr,
        /// What the system said.
        source: io::Error,
    },
    /// Valve's library refused, in these words.
    #[error("GameNetworkingSockets: {0}")]
    Library(String),
}

impl Error {
    pub(crate) fn library(error: gns::GnsError) -> Self {
        Self::Library(error.to_string())
    }
}

/// The first address of a name.
pub(crate) fn resolve(address: impl ToSocketAddrs) -> Result<SocketAddr, Error> {
    let mut addresses = address.to_socket_addrs().map_err(Error::Address)?;
    addresses.next().ok_or_else(|| Error::Address(io::Error::other("it has no address")))
}
