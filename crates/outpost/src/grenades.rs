//! Grenades. The thrower predicts each under its final id.

use glam::Vec3;
use revenant::{Component, ControlledBy, Entity, Frame, Net, Step, World};

use crate::{
    Body, Inventory, Outpost, Position,
    rifles::{CHEST, hurt},
    soldiers::GRAVITY,
    space::within_the_field,
};

const THROW_SPEED: f32 = 14.0;
const LOFT_SPEED: f32 = 8.0;
const FUSE_FRAMES: u64 = 60;
const BLAST_RADIUS: f32 = 4.0;
const DAMAGE: u8 = 5;

/// A grenade in the air. Its whole arc follows from this, which never changes.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Grenade {
    from: Vec3,
    velocity: Vec3,
    thrown: Frame,
}

/// An event: a grenade has gone off here.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct Blast(#[net(precision = 0.1)] pub Vec3);

pub(crate) fn throw(world: &mut World, step: &Step<'_, Outpost>) {
    for (_, (mut inventory, position, player)) in
        world.query::<(&mut Inventory, &Position, &ControlledBy)>()
    {
        let input = step.input(player);
        if !input.throw.pressed() || inventory.grenades == 0 {
            continue;
        }
        let from = position.0 + CHEST;
        let velocity = input.aim.normalize_or_zero() * THROW_SPEED + Vec3::Y * LOFT_SPEED;
        if step
            .spawn_for(player, (Grenade { from, velocity, thrown: step.frame() }, Position(from)))
            .is_ok()
        {
            inventory.grenades -= 1;
        }
    }
}

pub(crate) fn fly(world: &mut World, step: &Step<'_, Outpost>) {
    let mut blasts: Vec<Vec3> = Vec::new();
    for (entity, (mut position, grenade)) in world.query::<(&mut Position, &Grenade)>() {
        let frames = step.frame().since(grenade.thrown);
        let seconds = frames as f32 * step.seconds();
        let fall = Vec3::NEG_Y * (GRAVITY / 2.0 * seconds * seconds);
        position.0 = within_the_field(grenade.from + grenade.velocity * seconds + fall);
        if frames >= FUSE_FRAMES {
            blasts.push(position.0);
            step.emit(entity, Blast(position.0)).ok();
            step.despawn(entity);
        }
    }
    for blast in blasts {
        let caught = world
            .read::<(&Body, &Position)>()
            .filter(|(_, (_, at))| at.0.distance(blast) < BLAST_RADIUS);
        for body in caught.map(|(body, _)| body).collect::<Vec<Entity>>() {
            hurt(world, body, DAMAGE);
        }
    }
}
