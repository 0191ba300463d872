//! What an engine that keeps a copy of a column has yet to be told.
//!
//! Writes leave only their `touched` marks, which a flush takes. An engine looks between flushes, so it takes
//! the marks first, and this keeps them for the flush.

use super::paging::sparse::IndexSet;

#[derive(Debug, Default)]
pub(super) struct Follower {
    /// Written, and not yet taken by the engine.
    pub(super) stale: IndexSet,
    /// The marks that it has taken since the last flush.
    pub(super) unflushed: IndexSet,
}
