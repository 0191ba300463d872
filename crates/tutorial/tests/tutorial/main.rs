//! The tutorial's game does what the tutorial says, and the manual's code is code that compiles.

mod duel;
mod quotations;
mod shop;
