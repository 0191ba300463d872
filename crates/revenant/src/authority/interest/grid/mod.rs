//! Interest by distance: which entities are near which Owner's viewpoint.
//!
//! A move costs one write to a cell, and a viewpoint reads the nine cells around it, or in three
//! dimensions the 27. So the cost
//! follows what moves and what is seen.

// Each module imports only those above it.
mod cells;

mod scan;

mod settings;

mod proximity;

pub(super) use cells::Point;
pub(super) use proximity::Proximity;
pub(crate) use settings::VIEWPOINTS_MAX;
pub use settings::{Grid, Viewpoint};
