//! Queries: the walk over pages whose masks intersect, in id order.
//!
//! A query is a tuple of *terms*. Each term moves a *cursor* forward over one column, and the walk
//! visits the entries that are alive and that every cursor matches.

// Each module imports only those above it.
mod borrows;

mod term;

mod fetch;

mod iter;

pub use fetch::{Changed, Mut, With, Without};
pub use iter::QueryIter;
pub use term::{Query, ReadQuery};
