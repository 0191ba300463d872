//! A world's calls for types that are described at run time, whose values are packed bytes.
//!
//! They keep the rules of the typed calls. They also reach the columns of Rust types, by way of the
//! exact encoding, so that a binding needs no calls of its own for the built-in components.

// Each module imports only those above it.
mod register;

mod column;

mod spawn;

pub use column::{PackedColumn, PackedColumnMut};
pub use spawn::PackedValue;
