//! Virtual time, a faulty network and checkers for testing Revenant games.
//!
//! Everything here follows from a seed, so a failure can be repeated to the byte.
//!
//! | To test | Start at |
//! |---|---|
//! | your game, with an Authority and its Owners | [`Match`], which has an example |
//! | it under faults | [`Conditions`], [`Network`] |
//! | it against Revenant's promises, at every tick | [`Checker`] |
//! | that it can be played: inputs count, and nobody is frozen | [`PlayChecker`] |
//! | what players see: no tearing, overshoot, uneven motion or jumps | [`PictureChecker`] |
//! | that its match outlives a server, or an upgrade | [`Cluster`] |
//! | that it still serves the clients and saves of a release | [`assert_schema_accepts`] |
//! | a transport of your own | [`conformance`] |
//! | Revenant itself | [`simulate`] |

mod check;
mod cluster;
pub mod conformance;
mod harness;
mod network;
mod picture;
mod play;
mod rng;
mod schemas;
mod simulation;

pub use check::{Checker, Violation};
pub use cluster::{Cluster, Server};
pub use harness::{Match, Player};
pub use network::{Conditions, Direction, Endpoint, Network, Sent, Traffic};
pub use picture::{PictureChecker, PictureReport, Worst};
pub use play::{GivenInputs, InputLog, PlayChecker, PlayReport, Tally};
pub use rng::Rng;
pub use schemas::assert_schema_accepts;
pub use simulation::{Failure, Reached, Simulation, Summary, simulate};
