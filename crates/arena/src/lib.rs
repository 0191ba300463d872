//! Revenant's sample game, written on the public API alone: ships steer, shoot, die and respawn
//! among pickups and turrets, until the round ends and everything stands still.
//!
//! What an Owner can know goes in `step`, so it is predicted. What depends on other players goes in
//! `authority_step`. Lengths are in metres, and durations in frames at 60 a second.
//!
//! A spawn fails only when its range of ids is full, and the game then plays on without it.
//!
//! | To see | Read |
//! |---|---|
//! | registering types, and what goes in `step` and in `authority_step` | `lib.rs` |
//! | predicted movement, `ControllerOnly` state, and a death that a late tap undoes | `ships.rs` |
//! | predicted bullets, and a beam with lag compensation and a predicted event | `weapons.rs` |
//! | joining, leaving, and a command | `players.rs` |
//! | match state as a Construct | `round.rs` |
//! | a Construct made of a parent and its children | `turrets.rs` |
//! | arithmetic that is the same on every platform | `space.rs` |
//! | playing from an Owner's world | `bot.rs` |
//!
//! The arena grows with its players, and with its grid each Owner sees only what is within 36 m of its ship. So an
//! Owner's bandwidth levels off as the server fills.

mod bot;
mod combat;
mod pickups;
mod players;
mod round;
mod ships;
mod space;
mod turrets;
mod weapons;

pub use bot::Bot;
pub use combat::{Destroyed, Health};
pub use pickups::{Collected, Pickup};
pub use players::{Name, Player, Rename, Score};
use revenant::{
    Button, ControllerOnly, Frame, Game, Grid, Net, Replicated, Step, World, WorldError,
};
pub use round::{Round, Standing};
pub use ships::{Afterburner, Flame, Ship, Velocity};
pub use space::{Heading, Position};
pub use turrets::{Turret, TurretBase, TurretGun};
pub use weapons::{Beam, Bullet, Cooldown};

/// The game. Its options matter only on the Authority, so an Owner takes the default.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arena {
    ends: Option<Frame>,
}

impl Arena {
    /// An arena whose round is over from this frame on. The default one never ends by itself.
    pub fn ending_at(frame: Frame) -> Self {
        Self { ends: Some(frame) }
    }

    /// Interest by distance, for [`Settings::grid`](revenant::Settings::grid). It reaches further
    /// than any weapon.
    pub fn grid() -> Grid {
        Grid::new(36.0, |position: &Position| position.0.to_array())
    }
}

/// What a player does in one frame.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Anticlockwise if above zero, and clockwise if below.
    pub turn: i8,
    /// Whether the engine is on.
    pub thrust: bool,
    /// Fires bullets, while held or once for a press.
    pub fire: Button,
    /// Fires the beam, likewise.
    pub beam: Button,
    /// A press lights the afterburner, or keeps it lit.
    pub boost: Button,
}

impl Game for Arena {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Heading>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Ship>().add::<Replicated>()?;
        world.component::<Flame>().add::<Replicated>()?;
        world.component::<Bullet>().add::<Replicated>()?;
        world.component::<Pickup>().add::<Replicated>()?;
        world.component::<TurretBase>().add::<Replicated>()?;
        world.component::<TurretGun>().add::<Replicated>()?;
        world.component::<Player>().add::<Replicated>()?;
        world.component::<Name>().add::<Replicated>()?;
        world.component::<Score>().add::<Replicated>()?;

        // A pilot needs these to predict its ship, and nobody else should know them.
        world.component::<Velocity>().add::<ControllerOnly>()?;
        world.component::<Cooldown>().add::<ControllerOnly>()?;
        world.component::<Afterburner>().add::<ControllerOnly>()?;

        // These roll back, and never leave the Authority.
        world.component::<combat::Grace>();
        world.component::<players::Respawn>();

        world.construct::<Round>()?;
        world.construct::<Turret>()?;
        world.command::<Rename>()?;
        world.event::<Beam>()?;
        world.event::<Collected>()?;
        world.event::<Destroyed>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let Some(reach) = round::reach_in_play(world, step) else { return };
        ships::burn(world, step);
        ships::steer(world, step, reach);
        weapons::move_bullets(world, step);
        weapons::fire_bullets(world, step);
        weapons::fire_beams(world, step);
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        players::seat(world, step);
        players::rename(world, step);
        if let Some(reach) = round::reach_in_play(world, step) {
            let targets = combat::Targets::of(world);
            pickups::collect(world, step, &targets);
            turrets::aim_and_fire(world, step, &targets);
            combat::land_bullets(world, step, &targets);
            players::respawn(world, step, reach);
            pickups::scatter(world, step, reach);
            turrets::rebuild(world, step, reach);
        }
        round::keep(world, self.ends);
    }
}
