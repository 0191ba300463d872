//! Outpost is upgraded in the middle of a match.
//!
//! This crate is the newer build: Outpost's own source, with other pings. The library is the older one.

// The source is that of a library, and the test calls little of it.
#![allow(dead_code, unreachable_pub)]

#[path = "../../src/battle.rs"]
mod battle;
#[path = "../../src/cars.rs"]
mod cars;
#[path = "../../src/desk.rs"]
mod desk;
#[path = "../../src/game.rs"]
mod game;
#[path = "../../src/gates.rs"]
mod gates;
#[path = "../../src/grenades.rs"]
mod grenades;
#[path = "../../src/loot.rs"]
mod loot;
#[path = "../../src/monsters.rs"]
mod monsters;
#[path = "../../src/reach.rs"]
mod reach;
#[path = "../../src/rifles.rs"]
mod rifles;
#[path = "../../src/soldiers.rs"]
mod soldiers;
#[path = "../../src/space.rs"]
mod space;
#[path = "../../src/teams.rs"]
mod teams;

mod handing_over;
mod pings;

// Its modules find each other's types at the root.
use self::{battle::*, game::*, gates::*, loot::*, rifles::*, soldiers::*, space::*, teams::*};
