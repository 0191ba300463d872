//! The derives of the `revenant` crate.
