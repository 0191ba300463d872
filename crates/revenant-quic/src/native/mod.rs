//! The native server and client, on quinn's state machines.
//!
//! The user's loop holds a `QueuedTransport`, and a network thread holds an `Endpoint`: the socket
//! and a `Link` for each connection. They meet only in each link's `LinkQueues`, so the loop never
//! waits for encryption or a system call, and links stay alive while the loop is busy.

// Each module imports only those above it, here and in each folder.
mod sync;

mod socket;

mod tls;

mod congestion;

mod queues;

mod admission;

mod link;

mod network;

mod transport;

#[cfg(feature = "websocket")]
mod websocket;

#[cfg(feature = "websocket")]
mod listeners;

mod client;

mod server;

pub use client::{Client, ClientBuilder};
#[cfg(feature = "fuzzing")]
pub(crate) use link::read_pieces;
pub use server::{Server, ServerBuilder};
pub(crate) use sync::lock;
#[cfg(feature = "websocket")]
pub use websocket::WebSocketSettings;
