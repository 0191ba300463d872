//! A flecs pipeline as the game's step, with prediction and rollback.
//!
//! Revenant's world is the history. Before a frame, flecs is given what that has changed. After the
//! frame, it is given what the systems have changed.

mod drafts;
mod frame;
mod lives;
mod predictor;
mod rules;
mod simulator;
mod stage;

pub use frame::FlecsStep;
pub use predictor::Predictor;
pub use rules::Rules;
pub use simulator::Simulator;
