//! Calls from outside `step`: what a replay makes of them, and the ids that they choose.

mod births;
mod commands;
mod edits;
mod lair;
mod messages;
mod scene;
mod shuffled;
#[expect(dead_code, reason = "these tests use only the disk")]
#[path = "../recordings/tape.rs"]
mod tape;
mod versions;
mod visibility;
