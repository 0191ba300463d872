//! A committed frame as bytes: all that a timeline needs to go on from there. It describes its own types.
//!
//! Saves, standbys, upgrades and recordings all carry one. It comes in *pieces*, so that neither making it nor
//! sending it holds up a match: a head, any number of pieces with pages, and an end. `docs/internals/files.md` has the layout.

// Each module imports only those above it.
mod error;

mod head;

mod capture;

mod loading;

pub(crate) use capture::Capture;
pub use error::SaveError;
pub(crate) use head::{Head, Piece};
pub(crate) use loading::{Fit, load};
