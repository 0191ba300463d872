//! A player that is a program. It knows only what its Owner's world tells it.

use glam::Vec2;
use revenant::{Button, Component, Entity, Owner, World};

use crate::{
    Afterburner, Arena, Controls, Heading, Health, Pickup, Position, Rename, Ship,
    weapons::BEAM_LENGTH,
};

/// A bot with less health than this looks for a pickup.
const HEALTH_SAFE: u8 = 3;
/// A bot does not close in any further.
const DISTANCE_MIN: f32 = 6.0;

/// Hunts the nearest target, and goes for pickups when it is hurt or alone.
#[derive(Clone, Debug)]
pub struct Bot {
    /// Its name, until its Owner has taken the command.
    introduction: Option<Rename>,
}

impl Bot {
    /// A bot that calls itself "Bot" and this number.
    pub fn new(number: usize) -> Self {
        Self { introduction: Some(Rename(format!("Bot {}", number % 1_000_000))) }
    }

    /// The input for the Owner's next update.
    pub fn play(&mut self, owner: &mut Owner<Arena>) -> Controls {
        self.introduction.take_if(|name| owner.command(name).is_ok());
        fly(owner).unwrap_or_default()
    }
}

fn fly(owner: &Owner<Arena>) -> Option<Controls> {
    let world = owner.world();
    let ship = Ship::of(world, owner.id()?)?;
    let (&Position(at), &heading) = (world.get(ship)?, world.get::<Heading>(ship)?);

    let foe = nearest::<Health>(world, ship, at);
    let prey = foe.filter(|_| world.get(ship).is_some_and(|&Health(left)| left >= HEALTH_SAFE));
    let goal = prey.or_else(|| nearest::<Pickup>(world, ship, at)).unwrap_or(-at);
    let is_ahead = |cosine: f32| {
        foe.is_some_and(|foe| {
            foe.length() < BEAM_LENGTH && heading.direction().dot(foe.normalize_or_zero()) > cosine
        })
    };
    let needs_a_tap = match *world.get(ship)? {
        Afterburner::Lit { until, .. } => until <= owner.present() + 1,
        Afterburner::Out { ready } => ready <= owner.present(),
    };
    Some(Controls {
        turn: heading.turn_towards(goal),
        thrust: prey.is_none_or(|prey| prey.length() > DISTANCE_MIN),
        fire: Button::hold(is_ahead(0.0)),
        beam: Button::hold(is_ahead(0.995)),
        boost: Button::new(false, needs_a_tap),
    })
}

/// The offset from `ship` to the nearest other entity with a `T`.
fn nearest<T: Component>(world: &World, ship: Entity, at: Vec2) -> Option<Vec2> {
    let others = world.read::<(&T, &Position)>().filter(|&(entity, _)| entity != ship);
    let offsets = others.map(|(_, (_, position))| position.0 - at);
    offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
}
