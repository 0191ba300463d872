//! The `revenant` binary, run as a user runs it. Every socket is on loopback.

mod arguments;
mod demo;
mod harness;
mod recording;
mod serve;
mod trace;
