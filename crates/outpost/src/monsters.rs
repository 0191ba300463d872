//! A slow herd that only the Authority moves. The further one is from any soldier, the less often it is sent.

use glam::Vec3;
use revenant::{Component, Entity, SentEvery, Step, With, World};

use crate::{
    Body, EDGE, Health, Outpost, Position, Soldier,
    space::{somewhere, within_the_field},
};

const SPEED: f32 = 1.5;
/// A monster thinks once in this many frames.
const THOUGHT_FRAMES: u64 = 60;
/// Within this distance of a soldier it is sent in every snapshot.
const NEAR: f32 = 12.0;

/// Marks a monster.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Monster;

/// A monster's velocity.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct Stride(Vec3);

pub(crate) fn roam(world: &mut World, step: &Step<'_, Outpost>) {
    let soldiers =
        Vec::from_iter(world.read::<(&Position, With<Soldier>)>().map(|(_, (at, ()))| at.0));
    for (monster, (mut position, mut stride, mut rate)) in
        world.query::<(&mut Position, &mut Stride, &mut SentEvery)>()
    {
        position.0 = within_the_field(position.0 + stride.0 * step.seconds());
        if !(step.frame().number() + u64::from(monster.index())).is_multiple_of(THOUGHT_FRAMES) {
            continue;
        }
        let swerve = somewhere(&mut step.random(monster), SPEED / 2.0);
        stride.0 = (stride.0 + swerve).normalize_or_zero() * SPEED;
        let nearest = soldiers
            .iter()
            .map(|soldier| soldier.distance(position.0))
            .fold(f32::INFINITY, f32::min);
        *rate = SentEvery::at_distance(nearest, NEAR);
    }
}

pub(crate) fn replace_the_dead(world: &mut World, step: &Step<'_, Outpost>, count: u32) {
    let mut living: u32 = 0;
    for (monster, (health, ())) in world.read::<(&Health, With<Monster>)>() {
        match health.0 {
            0 => step.despawn(monster),
            _ => living += 1,
        }
    }
    let mut random = step.random(Entity::NONE);
    for _ in living..count {
        let at = Position(somewhere(&mut random, EDGE));
        step.spawn((
            Monster,
            at,
            Body { radius: 0.8 },
            Health(3),
            Stride(Vec3::ZERO),
            SentEvery(1),
        ))
        .ok();
    }
}
