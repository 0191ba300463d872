//! What a player sees: prediction, interpolation, lag compensation and the clocks behind them.

mod clocks;
mod control;
mod corrections;
mod cost;
mod determinism;
mod echoes;
mod events;
mod game;
mod groups;
mod inputs;
mod lag_compensation;
mod lives;
mod reconnection;
mod rig;
mod unused;
mod view;
