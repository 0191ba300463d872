//! WebSocket on a native server or client.
//!
//! TCP keeps a connection alive by itself, so these have no thread: the user's `receive` and `flush`
//! work their sockets, which never block. Only a client's handshake runs on a thread of its own.

mod tcp;

mod stream;

mod connection;

mod settings;

mod handshake;

mod listener;

mod failure;

mod dial;

pub(super) use dial::Dial;
pub(super) use listener::Listener;
pub use settings::WebSocketSettings;
