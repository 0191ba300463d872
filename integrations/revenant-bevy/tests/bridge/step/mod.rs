//! Games whose rules are Bevy systems, predicted and rolled back.

mod game;

mod echoes;
mod host;
mod lives;
mod replays;
mod seeds;
mod time;
