//! What can go wrong in setting an inspector up.

use std::{io, net::SocketAddr};

/// Why an inspector could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is in use, or is not this machine's.
    #[error("the inspector cannot listen on {address}: {cause}")]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        cause: io::Error,
    },
}
