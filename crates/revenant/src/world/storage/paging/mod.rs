//! Pages of 64 indexes, and the sparse maps that find them.

// Each module imports only those above it.
pub(super) mod directory;

pub(super) mod sparse;

pub(super) mod page;
