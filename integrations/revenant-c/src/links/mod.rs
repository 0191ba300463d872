//! The transports that an update is given: QUIC, and the simulated network.

// Each module imports only those above it.
pub(crate) mod transport;

pub(crate) mod network;
