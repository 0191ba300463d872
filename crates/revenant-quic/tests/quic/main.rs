//! The transport over real sockets on loopback. One binary, since linking is most of the cost.

#![cfg(not(target_family = "wasm"))]

mod causes;
mod certificates;
mod conformance;
mod failures;
mod harness;
mod joining;
mod large_state;
mod limits;
#[cfg(feature = "websocket")]
mod websocket;
#[cfg(feature = "websocket")]
mod websocket_faults;
mod webtransport;
