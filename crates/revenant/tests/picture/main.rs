//! Every picture shows one instant.

mod attachment;
mod budget;
mod clock;
mod game;
mod handover;
mod inputs;
mod instant;
mod interruptions;
mod jumps;
mod redraw;
mod rig;
mod seen;
mod slow;
