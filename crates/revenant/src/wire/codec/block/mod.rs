//! A block: up to 64 entries of one component. Snapshots and spawns are both made of blocks.
//!
//! A block starts and ends on a byte, so the same bytes can go into any Owner's datagram.

// Each module imports only those above it.
mod layout;

mod writing;

mod reading;

pub(crate) use layout::{BlockKind, Favour};
pub(crate) use reading::{Block, Blocks};
pub(crate) use writing::{BlockWriter, Coding, Entries};

#[cfg(test)]
mod tests;
