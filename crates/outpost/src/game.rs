//! The game: its input, its types, and the order of its rules.

use std::time::Duration;

use glam::{Vec2, Vec3};
use revenant::{
    Button, ControllerOnly, Game, Grid, Net, PredictedBy, RelayedInputs, Replicated, SentEvery,
    Settings, Step, World, WorldError,
};

use crate::{
    battle::{self, Battle},
    cars::{self, Car, Seat, Speed},
    gates::Gate,
    grenades::{self, Blast, Grenade},
    loot::{self, Inventory, Loot},
    monsters::{self, Monster},
    pings, reach,
    rifles::{self, Body, Health, Hit, Shot},
    soldiers::{self, Name, Soldier},
    space::{Facing, Position, Site, Wall},
    teams::Team,
};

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
    /// What its server runs with. Applicants wait for the [`Desk`](crate::Desk), and Owners see further than any weapon reaches.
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
        pings::register(world)?;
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
