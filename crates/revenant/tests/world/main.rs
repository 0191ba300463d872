//! The world by itself, what of it replicates, and how Owners come and go.

mod admission;
mod changes;
mod constructs;
mod delta;
mod engines;
mod examples;
mod handshake;
mod hosting;
mod idle;
mod ids;
mod joining;
mod late_inputs;
mod messages;
mod model;
mod rates;
mod references;
mod sandbox;
mod tags;
