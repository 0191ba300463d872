//! The network thread, and the endpoints that it serves.

mod router;

mod endpoint;

mod thread;

pub(super) use endpoint::Endpoint;
pub(super) use thread::{Command, NetworkThread};
