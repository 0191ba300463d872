//! The manual's blocks of Rust, as the build script has wrapped them. They are compiled and never run.

#![allow(
    unused,
    clippy::all,
    reason = "a block shows a call, and leaves the rest of the program out"
)]

use std::time::{Duration, Instant};

use doc_game::{
    Ammo, Bullet, Chat, Controls, Health, Position, Reload, Score, Shooter, Shot, Sprite,
};
use revenant::{glam::*, *};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The variables that a block may take to be at hand.
struct Given<'a> {
    world: &'a mut World,
    step: &'a Step<'a, Shooter>,
    authority: Authority<Shooter>,
    owner: Owner<Shooter>,
    transport: transport::Memory,
    server: revenant_quic::Server,
    clock: Instant,
    now: Duration,
    controls: Controls,
    player: OwnerId,
    ship: Entity,
    url: &'a str,
}

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
