//! A 3-D team shooter, written on Revenant's public API alone. Two teams fight each other and the
//! monsters between their bases, pick up loot, open gates, and drive a two-seat car.
//!
//! What an Owner can know goes in `step`, so it is predicted. What depends on other players goes in
//! `authority_step`. Lengths are in metres with y up, and durations in frames at 60 a second. No rule uses
//! a sine or a cosine, which differ between platforms.
//!
//! | To see how | Read |
//! |---|---|
//! | a shot is judged by what the shooter saw | `rifles.rs` |
//! | a pickup or a door shows at once, and costs bystanders nothing | `reach.rs`, `loot.rs`, `gates.rs` |
//! | a passenger predicts a car that another drives | `cars.rs` |
//! | a component stays secret | `soldiers.rs` |
//! | distant things are sent less often | `monsters.rs` |
//! | a login waits for a backend | `desk.rs` |
//!
//! A spawn fails only when its range of ids is full, and the game then plays on without it.
//!
//! `cargo test -p outpost -- --show-output` plays it in virtual time, with 1,000 piles of loot and 500 monsters, at
//! 120 ms with 10 ms of jitter and 5% loss:
//!
//! - With 16 bots and a spectator for 40 s, a player is sent at most 9.6 kB/s, and is corrected 0.6 times a second
//!   on foot.
//! - Of their predicted hits on living targets, 907 of 916 are confirmed. Another 168 were on targets that had died
//!   meanwhile.
//! - For a gunner whose driver steers all the time, the car is drawn within 2 cm of even motion, and 236 of 237
//!   hits on living targets are confirmed.
//! - A pickup and a gate show in the frame of the press, with no correction for anyone.
//! - The piles cost no bytes while they rest.

mod battle;
mod bot;
mod cars;
mod desk;
mod game;
mod gates;
mod grenades;
mod loot;
mod monsters;
mod pings;
mod reach;
mod rifles;
mod soldiers;
mod space;
mod teams;

pub use battle::Battle;
pub use bot::Bot;
pub use cars::{Car, Seat, Speed};
pub use desk::{Desk, token};
pub use game::{Controls, Outpost};
pub use gates::Gate;
pub use grenades::{Blast, Grenade};
pub use loot::{Inventory, Loot};
pub use monsters::Monster;
pub use pings::{Ping, PingAt};
pub use rifles::{Body, Health, Hit, Shot};
pub use soldiers::{Name, Soldier};
pub use space::{EDGE, Facing, Position, Site, Wall};
pub use teams::Team;
