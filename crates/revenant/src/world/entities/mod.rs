//! The calls on entities and Constructs: their ids, their lives and their components.
//!
//! Each checks what the caller may do, and then has the world's parts do it.

// Each module imports only those above it.
mod checker;

mod bundle;

mod access;

mod batch;

mod predicted;

mod ranges;

mod hierarchy;

mod spawn;

mod ids;

mod construct;

mod population;

pub use bundle::{Bundle, sealed::Bundle as BundleParts};
pub use checker::Checker;
pub(crate) use checker::Target;
pub use construct::Construct;
pub use ids::MadeAlive;
