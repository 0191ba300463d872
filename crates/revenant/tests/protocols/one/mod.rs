//! Clients that speak protocol 1 keep playing.
//!
//! `match.capture` is a match of five seconds between an Authority, a player and a spectator that
//! all spoke protocol 1 as version 0.1.0 (commit 7c25006) does, at 50 ms and 3% loss. It has all
//! that reached the Authority and all that it sent, each with its tick. The tests give the first to
//! today's Authority, and compare its answers with the second.
//!
//! `capture.rs` made the file, and checked that both Owners accepted what they were sent. To make
//! it again, copy these tests into a checkout of that commit, leave `two` out, and run:
//!
//! ```sh
//! cargo test -p revenant --test protocols -- --ignored one::
//! ```
//!
//! The Owners' bytes answer the Authority's, so any change to `game.rs` needs a new capture.

mod capture;
mod game;
mod serving;
