//! Headless Bevy apps on a simulated network, in virtual time.

#[macro_use]
#[path = "../../../revenant-avian/src/on.rs"]
mod on;

mod agreement;
mod bad_input;
mod connection;
mod hierarchy;
mod messages;
mod prediction;
mod prelude;
mod references;
mod rig;
mod step;
mod succession;
mod values;
mod visibility;
