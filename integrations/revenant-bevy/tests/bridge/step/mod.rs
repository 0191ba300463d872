//! Games whose rules are Bevy systems, predicted and rolled back.

mod game;

mod echoes;
mod features;
mod host;
mod lives;
#[cfg(feature = "visibility")]
mod rendering;
mod replays;
mod saving;
mod seeds;
mod time;
