//! The calls on a world, and those that a callback makes on its step.

// Each module imports only those above it.
pub(crate) mod world;

pub(crate) mod stale;

pub(crate) mod step;
