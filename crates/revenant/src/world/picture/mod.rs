//! How an entity is drawn: the rules that an Owner's view and `step.seen` on both sides share.
//!
//! They differ only in where old values come from, which is a [`Past`], and in when each entity is
//! shown, which a [`Viewer`] says. So what a player saw and what the Authority judges agree.

// Each module imports only those above it.
mod cadence;

mod sample;

mod history;

mod echoes;

mod drawing;

pub(crate) use cadence::{Cadence, Grid, SLOWEST_RATE};
pub use drawing::Drawn;
pub(crate) use drawing::{Drawing, Moment, Offset, Picture, Stage, Viewer};
pub(crate) use echoes::EchoValues;
pub(crate) use history::History;
pub(crate) use sample::{Drawable, Past, Sample, Value};
