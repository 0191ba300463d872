//! Valve's library on loopback. These tests wait in real time, for a result and not for a duration.

mod arena_match;
mod conformance;
mod failures;
mod harness;
mod limits;
mod packages;
