//! A player never loses control: inputs count and the own entity moves, however large the Predicted
//! state is and however long or lossy the link.

mod clocks;
mod commands;
mod cost;
mod game;
mod health;
mod large_state;
mod links;
mod order;
mod over_limit;
mod pair;
mod rig;
mod sending;
mod sizes;
mod stalls;
