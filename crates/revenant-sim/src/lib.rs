//! Virtual time, a faulty network and checkers for testing Revenant games.
//!
//! Everything here follows from a seed, so a failure can be repeated to the byte.

mod check;
pub mod conformance;
mod harness;
mod network;
mod rng;
mod simulation;

pub use check::{Checker, Violation};
pub use harness::{Match, Player};
pub use network::{Conditions, Direction, Endpoint, Network, Sent, Traffic};
pub use rng::Rng;
pub use simulation::{Failure, Reached, Simulation, Summary, simulate};
