//! The snapshot codec: component values to blocks of bytes, and back.

// Each module imports only those above it.
mod tracks;

mod lanes;

mod table;

pub(crate) mod block;

pub(crate) use lanes::{Baselines, LaneScratch, Lanes};
pub(crate) use table::{TableId, TableInfo};
pub(crate) use tracks::{BASELINE_AGE_MAX, RING, Tracks, copy_quads};
