//! Spawning, despawning and ids.

pub(super) mod batch;
pub(super) mod bundle;
pub(super) mod construct;
pub(super) mod hierarchy;
pub(super) mod ids;
pub(super) mod spawn;
