//! The snapshot codec: component values to blocks of bytes, and back.

// Each module imports only those above it.
mod tracks;

mod baselines;

mod lanes;

mod chained;

mod protocol_1;

pub(crate) mod compact;

mod table;

mod handles;

pub(crate) mod edits;

pub(crate) mod block;

pub(crate) use baselines::Baselines;
pub(crate) use handles::read_slots;
pub(crate) use lanes::{Against, LaneScratch, Lanes};
pub(crate) use table::{TableId, TableInfo};
pub(crate) use tracks::{BASELINE_AGE_MAX, RING, Tracks, copy_quads};
