//! Real flecs worlds on both ends of a simulated network.

mod duel;
mod harness;
mod hierarchy;
mod ids;
mod names;
mod pairs;
mod predicted;
mod prefabs;
mod reflection;
mod refusals;
mod singletons;
mod stepping;
mod values;
