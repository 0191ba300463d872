//! QUIC and WebTransport for Revenant, from a plain loop: no async code and no certificate set-up.
//!
//! A `Server` makes its own certificate and puts the hash in its join URL. A [`Client`] given that
//! URL accepts no other. One UDP port serves native clients and browsers; on wasm32 this crate is
//! only [`Client`], over the browser's WebTransport.
//!
//! With the `websocket` feature, a server can also listen on TCP, and a client whom UDP does not reach
//! falls back on that by itself.
//!
//! ```
//! use revenant::transport::{Incoming, Transport};
//! use revenant_quic::{Client, Server};
//!
//! let server = Server::bind("127.0.0.1:0")?;
//! let mut client = Client::connect(&server.url())?;
//!
//! loop {
//!     match client.receive() {
//!         Some((_, Incoming::Opened)) => break,
//!         Some((_, Incoming::Closed(reason))) => panic!("{reason}"),
//!         _ => std::thread::sleep(std::time::Duration::from_millis(5)),
//!     }
//! }
//! # Ok::<(), revenant_quic::Error>(())
//! ```

#[cfg(target_family = "wasm")]
mod browser;
mod ending;
mod error;
#[cfg(all(feature = "fuzzing", not(target_family = "wasm")))]
#[doc(hidden)]
pub mod fuzzing;
mod inbox;
mod join_url;
#[cfg(not(target_family = "wasm"))]
mod native;
mod protocol;
mod race;
#[cfg(not(target_family = "wasm"))]
mod relay;
#[cfg(feature = "websocket")]
mod websocket;

#[cfg(target_family = "wasm")]
pub use browser::Client;
pub use error::Error;
#[cfg(all(feature = "websocket", not(target_family = "wasm")))]
pub use native::WebSocketSettings;
#[cfg(not(target_family = "wasm"))]
pub use native::{Client, ClientBuilder, Server, ServerBuilder};
#[cfg(not(target_family = "wasm"))]
pub use relay::{Impairment, Relay, RelayStats};
