//! Pickups, which mend the first ship to reach them.

use revenant::{Component, Entity, Net, Step, World};

use crate::{Arena, Health, Position, combat::Targets, players, round};

const PICKUP_RADIUS: f32 = 1.5;
const PICKUPS_PER_PLACE: usize = 2;

/// Worth one point of health and one of score.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pickup;

/// The event of a ship collecting a [`Pickup`].
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collected;

pub(crate) fn collect(world: &mut World, step: &Step<'_, Arena>, targets: &Targets) {
    let reached = world.read::<(&Pickup, &Position)>().filter_map(|(pickup, (_, position))| {
        let mut near = targets.near(position.0, PICKUP_RADIUS);
        near.find_map(|target| Some((pickup, target.entity, target.player?)))
    });
    for (pickup, ship, player) in reached.collect::<Vec<_>>() {
        if let Some(health) = world.get_mut::<Health>(ship) {
            health.0 = Health::FULL.0.min(health.0 + 1);
        }
        players::award(world, player, 1);
        _ = step.emit(ship, Collected);
        world.despawn(pickup);
    }
}

/// Adds one pickup a frame until there are enough.
pub(crate) fn scatter(world: &mut World, step: &Step<'_, Arena>, reach: f32) {
    if world.read::<&Pickup>().count() < round::places(reach) * PICKUPS_PER_PLACE {
        _ = world.spawn((Pickup, Position::random(&mut step.random(Entity::NONE), reach)));
    }
}
