//! Lets a player host a Revenant match from behind NAT, over [iroh](https://docs.rs/iroh).
//!
//! Each program makes one [`Node`]. The host [listens](Node::listen) on it and hands out its
//! [ticket](Node::ticket), and the others [connect](Node::connect) with that. A link starts through a
//! relay, and moves to a direct path if both routers allow one.
//!
//! ```
//! use revenant::transport::{Incoming, Transport};
//! use revenant_iroh::Node;
//!
//! // With no relay, a node is on loopback. A game would call `relay` or `public_relays`.
//! let host = Node::builder().start()?;
//! let server = host.listen()?;
//! let ticket = host.ticket().expect("there is no relay to wait for");
//!
//! let mut client = Node::builder().start()?.connect(&ticket)?;
//! loop {
//!     match client.receive() {
//!         Some((_, Incoming::Opened)) => break,
//!         Some((_, Incoming::Closed(reason))) => panic!("{reason}"),
//!         _ => std::thread::sleep(std::time::Duration::from_millis(5)),
//!     }
//! }
//! # Ok::<(), revenant_iroh::Error>(())
//! ```

// Each module imports only those above it.
mod error;

mod ticket;

mod ending;

mod window;

mod pace;

mod stream;

mod link;

mod opening;

mod network;

mod transport;

mod node;

pub use error::Error;
pub use node::{Node, NodeBuilder};
pub use transport::{Client, Server};

#[cfg(test)]
mod stream_tests;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/iroh.md")]
struct Manual;
