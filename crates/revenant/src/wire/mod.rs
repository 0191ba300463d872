//! The messages and the snapshot codec: bytes in, bytes out. `docs/internals/wire.md` has the layouts.
//!
//! Every reader checks a whole message before its caller acts on any of it.

// Each module imports only those above it.
pub(crate) mod limits;

mod numbers;

mod codec;

mod catalog;

mod secrets;

mod lineage;

mod messages;

pub(crate) mod standby;

pub(crate) use catalog::Catalog;
pub(crate) use codec::{
    Against, BASELINE_AGE_MAX, Baselines, LaneScratch, Lanes, RING, TableId, TableInfo, Tracks,
    block, compact, copy_quads, edits,
};
pub(crate) use lineage::{ADDRESS_BYTES_MAX, Lineage, Successor};
pub use messages::Delivery;
pub(crate) use messages::{
    closing, command, feedback, fragment, group, handshake, lifecycle, model, relayed, report,
    snapshot, stream, versions, writes,
};
pub use numbers::NetHandle;
pub(crate) use numbers::{Slot, SnapshotNumber, Space, widen};
pub use secrets::StandbyKey;
pub(crate) use secrets::{Digest, random_bytes};
