//! What can go wrong before there is a link. Later failures arrive as `Incoming::Closed`.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// Why a server, client or relay could not start. It displays as one sentence.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is no join URL.
    #[error("{url:?} is not a join URL: {problem}")]
    Url {
        /// The text given.
        url: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The address to listen on could not be read.
    #[error("the address to listen on is not valid ({0}): write it like 127.0.0.1:4433")]
    Address(io::Error),
    /// Another socket has the port.
    #[error("{0} is already in use: stop the program that has it, or choose another port")]
    PortInUse(SocketAddr),
    /// The system refused the address for another reason.
    #[error("cannot listen on {address}: {cause}")]
    Bind {
        /// The address refused.
        address: SocketAddr,
        /// The system's reason.
        cause: io::Error,
    },
    /// The public host cannot stand in a URL.
    #[error("{0:?} is not a host name or IP address: give it without a scheme or port")]
    PublicHost(String),
    /// A PEM file is missing or does not hold what it should.
    #[error("cannot use {}: {problem}", path.display())]
    Pem {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A relay was asked to reach beyond this machine.
    #[error("a relay leads only to a server on loopback, and {0} is not")]
    NotLoopback(String),
    /// The system or the browser lacks something, such as a thread, a socket or WebTransport.
    #[error("cannot start the transport: {0}")]
    System(String),
    /// The bytes given as a server's identity are not what a server gave.
    #[error("the server's saved identity cannot be read: {0}")]
    Identity(String),
    /// The text is no URL that players can reach a WebSocket at.
    #[error("{url:?} is not a WebSocket URL: {problem}")]
    #[non_exhaustive]
    WebSocketUrl {
        /// The text given.
        url: String,
        /// What is wrong with it.
        problem: &'static str,
    },
}

impl Error {
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn identity(cause: impl ToString) -> Self {
        Self::Identity(cause.to_string())
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn bind(address: SocketAddr, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::AddrInUse => Self::PortInUse(address),
            _ => Self::Bind { address, cause },
        }
    }

    pub(crate) fn system(cause: impl ToString) -> Self {
        Self::System(cause.to_string())
    }
}
