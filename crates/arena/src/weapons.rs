//! The two weapons: bullets, which are predicted spawns, and a beam, which is lag-compensated.

use glam::Vec2;
use revenant::{Button, Component, ControlledBy, Entity, Frame, Net, OwnerId, Step, World};

use crate::{
    Arena, Heading, Health, Position, Ship,
    combat::{self, TARGET_RADIUS},
};

/// In metres a second.
const BULLET_SPEED: f32 = 28.0;
const BULLET_FRAMES: u64 = 45;
const GUN_COOLDOWN_FRAMES: u64 = 10;
pub(crate) const BEAM_LENGTH: f32 = 24.0;
const BEAM_COOLDOWN_FRAMES: u64 = 150;

/// A bullet. It flies through whatever it hits, so its whole life follows from the shot, and its
/// shooter's prediction of it is never wrong on another player's account.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Bullet {
    /// The [`Player`](crate::Player) who fired it, or none for a turret's.
    pub shooter: Option<Entity>,
    /// In metres a second.
    pub velocity: Vec2,
    /// The frame it dies in.
    pub expires: Frame,
}

impl Bullet {
    pub(crate) fn new(shooter: Option<Entity>, heading: Heading, now: Frame) -> Self {
        Self { shooter, velocity: heading.direction() * BULLET_SPEED, expires: now + BULLET_FRAMES }
    }
}

/// The first frame in which each of a ship's weapons can fire again.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cooldown {
    /// For bullets.
    pub gun: Frame,
    /// For the beam.
    pub beam: Frame,
}

/// The event of a ship firing its beam. The shooter predicts it, with what it hit.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct Beam {
    /// Where it starts.
    pub from: Vec2,
    /// Where it ends.
    pub to: Vec2,
    /// What stopped it.
    pub hit: Option<Entity>,
}

fn is_down(trigger: Button) -> bool {
    trigger.held() || trigger.pressed()
}

pub(crate) fn move_bullets(world: &mut World, step: &Step<'_, Arena>) {
    for (entity, (mut position, bullet)) in world.query::<(&mut Position, &Bullet)>() {
        position.0 += bullet.velocity * step.seconds();
        if step.frame() >= bullet.expires {
            step.despawn(entity);
        }
    }
}

pub(crate) fn fire_bullets(world: &mut World, step: &Step<'_, Arena>) {
    let ships = world.query::<(&mut Cooldown, &Position, &Heading, &Ship, &ControlledBy)>();
    for (_, (mut cooldown, &position, &heading, ship, pilot)) in ships {
        if is_down(step.input(pilot).fire) && step.frame() >= cooldown.gun {
            cooldown.gun = step.frame() + GUN_COOLDOWN_FRAMES;
            let bullet = Bullet::new(Some(ship.player), heading, step.frame());
            _ = step.spawn_for(pilot, (position, bullet));
        }
    }
}

pub(crate) fn fire_beams(world: &mut World, step: &Step<'_, Arena>) {
    let mut shots = Vec::new();
    let ships = world.query::<(&mut Cooldown, &Position, &Heading, &Ship, &ControlledBy)>();
    for (entity, (mut cooldown, position, heading, ship, pilot)) in ships {
        if is_down(step.input(pilot).beam) && step.frame() >= cooldown.beam {
            cooldown.beam = step.frame() + BEAM_COOLDOWN_FRAMES;
            shots.push((entity, ship.player, pilot.0, position.0, heading.direction()));
        }
    }
    for (ship, player, pilot, from, direction) in shots {
        let hit = first_hit(world, step, (ship, pilot), from, direction);
        let to = from + direction * hit.map_or(BEAM_LENGTH, |(_, distance)| distance);
        _ = step.emit(ship, Beam { from, to, hit: hit.map(|(target, _)| target) });
        if let Some((target, _)) = hit {
            combat::hurt(world, step, target, Some(player));
        }
    }
}

/// The nearest target on a beam and its distance, judged by where the shooter saw each one.
fn first_hit(
    world: &World,
    step: &Step<'_, Arena>,
    (ship, pilot): (Entity, OwnerId),
    from: Vec2,
    direction: Vec2,
) -> Option<(Entity, f32)> {
    let targets = world.read::<&Health>().filter(|&(target, _)| target != ship);
    let hits = targets.filter_map(|(target, _)| {
        let offset = step.seen::<Position>(world, pilot, target)?.0 - from;
        let (along, aside) = (offset.dot(direction), offset.perp_dot(direction).abs());
        ((0.0..=BEAM_LENGTH).contains(&along) && aside <= TARGET_RADIUS).then_some((target, along))
    });
    hits.min_by(|a, b| a.1.total_cmp(&b.1))
}
