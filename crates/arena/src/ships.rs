//! Ships and how they fly. All of it is predicted.

use glam::Vec2;
use revenant::{Bundle, ChildOf, Component, ControlledBy, Entity, Frame, OwnerId, Step, World};

use crate::{Arena, Cooldown, Heading, Health, Position, combat::Grace};

const TURN_STEPS: i16 = 10;
/// In metres a second squared.
const THRUST: f32 = 14.0;
const BOOST: f32 = 8.0;
/// The share of its speed that a ship loses in a second.
const DRAG: f32 = 1.8;
const BURN_FRAMES: u64 = 8;
const COOLING_FRAMES: u64 = 30;
const SPAWN_GRACE_FRAMES: u64 = 60;

/// A ship.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ship {
    /// The [`Player`](crate::Player) who flies it.
    pub player: Entity,
}

/// A ship's speed, in metres a second.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity(pub Vec2);

/// Extra thrust, for a pilot who keeps tapping. Once it goes out it has to cool.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Afterburner {
    /// It is burning.
    Lit {
        /// Its [`Flame`].
        flame: Entity,
        /// The frame it goes out in, without another tap.
        until: Frame,
    },
    /// It is out.
    Out {
        /// The first frame it can be lit in.
        ready: Frame,
    },
}

/// What others see of a lit [`Afterburner`]: a child of the ship.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flame;

impl Ship {
    /// The ship that an Owner flies now.
    pub fn of(world: &World, owner: OwnerId) -> Option<Entity> {
        world.read::<&ControlledBy>().find(|(_, pilot)| pilot.0 == owner).map(|(ship, _)| ship)
    }
}

pub(crate) fn new(player: Entity, pilot: OwnerId, position: Position, now: Frame) -> impl Bundle {
    (
        (Ship { player }, ControlledBy(pilot)),
        (position, Heading::default(), Velocity::default()),
        (Health::FULL, Grace(now + SPAWN_GRACE_FRAMES)),
        (Cooldown::default(), Afterburner::Out { ready: now }),
    )
}

/// A tap that reaches the Authority late finds the flame tentatively dead, and revives it.
pub(crate) fn burn(world: &mut World, step: &Step<'_, Arena>) {
    let (now, until) = (step.frame(), step.frame() + BURN_FRAMES);
    for (ship, (mut burner, pilot)) in world.query::<(&mut Afterburner, &ControlledBy)>() {
        match (*burner, step.input(pilot).boost.pressed()) {
            (Afterburner::Lit { flame, .. }, true) => *burner = Afterburner::Lit { flame, until },
            (Afterburner::Lit { flame, until }, false) if now >= until => {
                step.despawn(flame);
                *burner = Afterburner::Out { ready: now + COOLING_FRAMES };
            }
            (Afterburner::Out { ready }, true) if now >= ready => {
                if let Ok(flame) = step.spawn_for(pilot, (Flame, ChildOf(ship))) {
                    *burner = Afterburner::Lit { flame, until };
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn steer(world: &mut World, step: &Step<'_, Arena>, reach: f32) {
    let ships =
        world.query::<(&mut Position, &mut Heading, &mut Velocity, &Afterburner, &ControlledBy)>();
    for (_, (mut position, mut heading, mut velocity, burner, pilot)) in ships {
        let controls = step.input(pilot);
        *heading = heading.turned(i16::from(controls.turn.signum()) * TURN_STEPS);

        let thrust = if controls.thrust { THRUST } else { 0.0 };
        let boost = if matches!(burner, Afterburner::Lit { .. }) { BOOST } else { 0.0 };
        let push = heading.direction() * (thrust + boost) - velocity.0 * DRAG;
        velocity.0 += push * step.seconds();

        let (moved, wall) = (position.0 + velocity.0 * step.seconds(), Vec2::splat(reach));
        velocity.0 = Vec2::select(moved.abs().cmpgt(wall), -velocity.0, velocity.0);
        position.0 = moved.clamp(-wall, wall);
    }
}
