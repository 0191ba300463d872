//! The entropy coder for frequent values, which takes fewer bytes and more time than packing does.
//!
//! A [`Model`] predicts each lane from three baselines, and how far off that is likely to be. The miss
//! is then range coded. No state passes from one block to the next, so a datagram decodes alone, and
//! Owners with the same baselines and the same model share its bytes.

// Each module imports only those above it.
mod numbers;

mod rotation;

mod motion;

mod model;

mod coding;

mod fitting;

pub(crate) use coding::CompactScratch;
pub(crate) use fitting::Samples;
pub(crate) use model::{Model, ModelNumber};
