//! Turrets: each is a Construct that stands for several entities, a base and its guns.

use glam::Vec2;
use revenant::{ChildOf, Component, Entity, Step, World, WorldError};

use crate::{
    Arena, Bullet, Heading, Health, Position,
    combat::{Grace, Targets},
    round,
};

const PLACES_PER_TURRET: usize = 8;
const REBUILD_FRAMES: u64 = 60;
const RELOAD_FRAMES: u64 = 50;
const RANGE: f32 = 16.0;
const TURN_STEPS: i16 = 4;
const GUN_OFFSETS: [Vec2; 2] = [Vec2::new(-0.8, 0.0), Vec2::new(0.8, 0.0)];

/// A turret. Every Owner knows of it, and reads its parts as none while they are out of view.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turret {
    /// Its [`TurretBase`].
    pub base: Entity,
    /// Its [`TurretGun`]s.
    pub guns: [Entity; 2],
}

/// The part of a turret that takes hits.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TurretBase;

/// A child of a [`TurretBase`], so it is seen with it and dies with it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TurretGun;

pub(crate) fn aim_and_fire(world: &mut World, step: &Step<'_, Arena>, targets: &Targets) {
    let guns = world.query::<(&mut Heading, &Position, &TurretGun)>();
    for (gun, (mut heading, &position, _)) in guns {
        let ships = targets.near(position.0, RANGE).filter(|target| target.player.is_some());
        let offsets = ships.map(|ship| ship.at - position.0);
        let nearest = offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let Some(offset) = nearest else { continue };
        *heading = heading.turned(i16::from(heading.turn_towards(offset)) * TURN_STEPS);
        if (step.frame().number() + u64::from(gun.index())).is_multiple_of(RELOAD_FRAMES) {
            _ = step.spawn((position, Bullet::new(None, *heading, step.frame())));
        }
    }
}

/// Clears away the turrets that have lost their base, and now and then builds another.
pub(crate) fn rebuild(world: &mut World, step: &Step<'_, Arena>, reach: f32) {
    let mut standing = 0;
    for (construct, turret) in world.constructs::<Turret>() {
        if world.is_alive(turret.base) {
            standing += 1;
        } else {
            step.destroy(construct);
        }
    }
    let wanted = round::places(reach) / PLACES_PER_TURRET;
    if standing < wanted && step.frame().number().is_multiple_of(REBUILD_FRAMES) {
        _ = build(world, step, reach);
    }
}

fn build(world: &mut World, step: &Step<'_, Arena>, reach: f32) -> Result<(), WorldError> {
    let base = world.spawn((TurretBase, Health::FULL, Grace::default()))?;
    let Position(at) = Position::random(&mut step.random(base), reach * 0.8);
    world.insert(base, Position(at))?;
    let guns = GUN_OFFSETS.map(|offset| {
        let gun = (TurretGun, ChildOf(base), Position(at + offset), Heading::default());
        world.spawn(gun).unwrap_or(Entity::NONE)
    });
    world.create(Turret { base, guns }).map(drop)
}
