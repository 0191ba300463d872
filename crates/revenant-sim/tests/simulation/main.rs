//! The fault simulator, the checkers on a game of one's own, and what the simulator has found.

mod checker;
mod game;
mod playing;
mod regressions;
mod seeds;
