//! A link over WebSocket, for players whom UDP does not reach. This part has no socket, and is the
//! same in a browser.

mod window;

mod session;

pub(crate) use session::{CONNECTION_LOST, Session};
#[cfg(not(target_family = "wasm"))]
pub(crate) use session::{MESSAGE_BYTES_MAX, UNACKNOWLEDGED_BYTES_MAX};
