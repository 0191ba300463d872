//! Where values are kept: columns of pages, and the journals that undo writes to them.

pub(super) mod column;
pub(super) mod columns;
pub(super) mod directory;
pub(super) mod encoded;
pub(super) mod erased;
pub(super) mod journal;
pub(super) mod lives;
pub(super) mod page;
pub(super) mod resources;
