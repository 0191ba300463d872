//! The changes of Echoes, in datagrams.
//!
//! A sweep finds what one Owner is not known to hold, and cuts it into sections. Each section is
//! encoded once for all the Owners who need the same.

// Each module imports only those above it.
mod cuts;
mod section;

mod encoder;

mod spans;

mod sweep;

pub(super) use cuts::RecentCuts;
pub(super) use encoder::write_whole;
pub(super) use sweep::{Passes, Sharing, Sweep, SweepMemory};
