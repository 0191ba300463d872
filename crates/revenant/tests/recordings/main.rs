//! Recordings, and replaying them.

mod compatibility;
mod damage;
mod game;
mod growth;
mod keyframes;
mod market;
mod replaying;
mod sightings;
mod tape;
