//! Revenant's world is the history, and Bevy's has the present. `stage` copies between them around each frame:
//! `lives` and `births` keep the entities alike, and `values` and `resources` what they hold.

pub(super) mod births;
pub(super) mod lives;
pub(super) mod rebuilding;
pub(super) mod resources;
pub(super) mod stage;
pub(super) mod values;
