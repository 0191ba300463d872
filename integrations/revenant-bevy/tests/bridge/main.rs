//! Headless Bevy apps on a simulated network, in virtual time.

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
mod values;
mod visibility;
