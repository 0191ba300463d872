//! The world's part in a keyframe: what the game declares, and the pages of its history as bytes.

mod committed;

mod declaring;

mod pages;

pub use committed::CommittedWorld;
pub(crate) use pages::{Layer, LayerTarget};
