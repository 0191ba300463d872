//! The tutorial's game does what the tutorial says.

mod duel;
mod shop;
