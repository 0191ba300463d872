//! The messages and the snapshot codec: bytes in, bytes out. `docs/wire.md` has the layouts.
//!
//! Every reader checks a whole message before its caller acts on any of it.

pub(crate) mod block;
mod catalog;
mod delivery;
pub(crate) mod group;
pub(crate) mod handshake;
mod lanes;
pub(crate) mod lifecycle;
pub(crate) mod limits;
mod numbers;
pub(crate) mod report;
pub(crate) mod snapshot;
pub(crate) mod stream;
mod tracks;

pub(crate) use catalog::{Catalog, TableId, TableInfo};
pub use delivery::Delivery;
pub(crate) use lanes::{Baselines, LaneScratch, Lanes};
pub use numbers::NetHandle;
pub(crate) use numbers::{Slot, SnapshotNumber, Space, widen};
pub(crate) use tracks::{BASELINE_AGE_MAX, RING, Tracks, copy_quads};
