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

mod battle;
mod bot;
mod cars;
mod desk;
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

use std::time::Duration;

pub use battle::Battle;
pub use bot::Bot;
pub use cars::{Car, Seat, Speed};
pub use desk::{Desk, token};
pub use gates::Gate;
use glam::{Vec2, Vec3};
pub use grenades::{Blast, Grenade};
pub use loot::{Inventory, Loot};
pub use monsters::Monster;
pub use pings::{Ping, PingAt};
use revenant::{
    Button, ControllerOnly, Game, Grid, Net, PredictedBy, RelayedInputs, Replicated, SentEvery,
    Settings, Step, World, WorldError,
};
pub use rifles::{Body, Health, Hit, Shot};
pub use soldiers::{Name, Soldier};
pub use space::{EDGE, Facing, Position, Site, Wall};
pub use teams::Team;

/// The game. Its options matter only on the Authority, so an Owner takes the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outpost {
    /// How many monsters roam at any time.
    pub monsters: u32,
    /// How many piles of loot lie about at the start.
    pub loot: u32,
}

impl Default for Outpost {
    fn default() -> Self {
        Self { monsters: 500, loot: 1000 }
    }
}

impl Outpost {
    /// What its server runs with. Applicants wait for the [`Desk`], and Owners see further than any weapon reaches.
    pub fn settings() -> Settings {
        let grid = Grid::new_3d(55.0, |position: &Position| position.0.to_array())
            .and(|site: &Site| site.0.to_array());
        Settings::default().send_rate(30).grid(grid).wait_for_admission(Duration::from_secs(5))
    }
}

/// What a player does in one frame.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// On foot, the way to walk along x and z. At the wheel, the steering and the throttle.
    #[net(precision = 0.02)]
    pub stick: Vec2,
    /// The way to look and shoot.
    #[net(precision = 0.001)]
    pub aim: Vec3,
    /// Fires the rifle, while held or once for a press.
    pub fire: Button,
    /// A press throws a grenade.
    pub throw: Button,
    /// A press jumps.
    pub jump: Button,
    /// A press takes the nearest loot, or opens or shuts the nearest gate.
    pub interact: Button,
    /// A press drops a coin.
    pub discard: Button,
    /// A press gets into the nearest car, or out again.
    pub board: Button,
}

impl Game for Outpost {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Facing>().add::<Replicated>()?;
        world.component::<Site>().add::<Replicated>()?;
        world.component::<Body>().add::<Replicated>()?;
        world.component::<Soldier>().add::<Replicated>()?;
        world.component::<Name>().add::<Replicated>()?;
        world.component::<Team>().add::<Replicated>()?;
        world.component::<Monster>().add::<Replicated>()?;
        world.component::<Grenade>().add::<Replicated>()?;
        world.component::<Loot>().add::<Replicated>()?;
        world.component::<Wall>().add::<Replicated>()?;
        world.component::<Gate>().add::<Replicated>()?;
        world.component::<Car>().add::<Replicated>()?;
        world.component::<Speed>().add::<Replicated>()?;
        world.component::<Seat>().add::<Replicated>()?;
        world.component::<Ping>().add::<Replicated>()?;
        world.attachment(cars::place_rider)?;

        // A player needs these to predict its soldier, and nobody else has a use for them.
        world.component::<soldiers::Legs>().add::<ControllerOnly>()?;
        world.component::<rifles::Rifle>().add::<ControllerOnly>()?;

        // Each soldier says who may see these.
        world.restrict::<Health>()?;
        world.restrict::<Inventory>()?;

        // These roll back, and never leave the Authority.
        world.component::<soldiers::Recruit>();
        world.component::<monsters::Stride>();

        world.component::<PredictedBy>();
        world.component::<RelayedInputs>();
        world.component::<SentEvery>();

        world.construct::<Battle>()?;
        world.command::<PingAt>()?;
        world.authority_command::<soldiers::Enlist>()?;
        world.event::<Shot>()?;
        world.event::<Hit>()?;
        world.event::<Blast>()
    }

    /// A gunner needs the driver's stick, and has no business with the rest.
    fn relay(&self, input: Controls) -> Controls {
        Controls { stick: input.stick, ..Controls::default() }
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        if !Battle::is_raging(world, step.frame()) {
            return;
        }
        cars::drive(world, step);
        cars::carry_riders(world);
        soldiers::walk(world, step);
        reach::interact(world, step);
        loot::discard(world, step);
        rifles::fire(world, step);
        grenades::throw(world, step);
        grenades::fly(world, step);
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        battle::begin(world, step, self.loot);
        soldiers::muster(world, step);
        if Battle::is_raging(world, step.frame()) {
            soldiers::fall(world, step);
            soldiers::deploy(world, step);
            cars::board(world, step);
            monsters::roam(world, step);
            monsters::replace_the_dead(world, step, self.monsters);
            pings::place(world, step);
            reach::share_prediction(world, step);
        }
        cars::follow_crews(world);
    }
}
