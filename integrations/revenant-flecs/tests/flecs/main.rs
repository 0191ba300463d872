//! Real flecs worlds on both ends of a simulated network.

mod harness;
mod hierarchy;
mod ids;
mod predicted;
mod prefabs;
mod refusals;
mod values;
