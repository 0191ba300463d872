//! Recordings, and replaying them.

mod compatibility;
mod damage;
mod game;
mod replaying;
mod tape;
