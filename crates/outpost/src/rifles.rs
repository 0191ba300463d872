//! Hitscan. Both sides trace a shot through the picture that the shooter had, so what looked like a hit is one.

use glam::Vec3;
use revenant::{Component, ControlledBy, Entity, Frame, Net, OwnerId, Step, World};

use crate::{Gate, Outpost, Position, Site, Team, Wall, space::Block};

pub(crate) const RANGE: f32 = 40.0;
/// From a soldier's feet to its muzzle, and from any body's feet to its middle.
pub(crate) const CHEST: Vec3 = Vec3::Y;
const RELOAD_FRAMES: u64 = 12;
/// Nothing gets further than this from where it was seen, so no body beyond is worth a look.
const HEAD_START_MAX: f32 = 10.0;

/// A ball around an entity's chest, which bullets and blasts can hit.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Its radius.
    pub radius: f32,
}

/// How many more bullets a body takes.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health(pub u8);

#[derive(Component, Clone, Copy, Debug, Default)]
pub(crate) struct Rifle {
    ready: Frame,
}

/// An event: a bullet's path, for a tracer.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct Shot {
    /// The muzzle.
    #[net(precision = 0.1)]
    pub from: Vec3,
    /// Where it stopped.
    #[net(precision = 0.1)]
    pub to: Vec3,
}

/// An event: a soldier's bullet has hit this body.
#[derive(Net, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hit(pub Entity);

/// One bullet.
struct Ray {
    shooter: Entity,
    player: OwnerId,
    from: Vec3,
    direction: Vec3,
}

impl Ray {
    fn distance_to_ball(&self, middle: Vec3, radius: f32) -> Option<f32> {
        let along = (middle - self.from).dot(self.direction);
        let is_hit = along > 0.0 && middle.distance(self.from + self.direction * along) <= radius;
        is_hit.then_some(along)
    }

    /// How far it flies before a wall, or a gate that the shooter saw shut.
    fn length(&self, world: &World, step: &Step<'_, Outpost>) -> f32 {
        let gates = world.read::<(&Site, &Wall, &Gate)>();
        let looked_shut = |gate: Entity| {
            step.seen::<Gate>(world, self.player, gate).is_some_and(|gate| !gate.is_open)
        };
        let shut = gates
            .filter(|&(gate, _)| looked_shut(gate))
            .map(|(_, (site, wall, _))| Block::of(*site, *wall));
        let blocks = Block::fixed(world).chain(shut);
        blocks
            .filter_map(|block| block.distance_along(self.from, self.direction))
            .fold(RANGE, f32::min)
    }

    /// The nearest body within `length` that is no friend, and its distance.
    fn first_body(
        &self,
        length: f32,
        world: &World,
        step: &Step<'_, Outpost>,
    ) -> Option<(Entity, f32)> {
        let bodies = world.read::<(&Body, &Position, Option<&Team>)>();
        let foes = bodies.filter(|(_, (_, position, team))| {
            *team != Some(&Team::of(self.player))
                && position.0.distance(self.from) < length + HEAD_START_MAX
        });
        let hit = foes.filter_map(|(target, (body, ..))| {
            let Position(seen) = step.seen(world, self.player, target)?;
            Some((target, self.distance_to_ball(seen + CHEST, body.radius)?))
        });
        hit.filter(|&(_, distance)| distance < length).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

pub(crate) fn fire(world: &mut World, step: &Step<'_, Outpost>) {
    let mut rays: Vec<Ray> = Vec::new();
    for (shooter, (mut rifle, position, player)) in
        world.query::<(&mut Rifle, &Position, &ControlledBy)>()
    {
        let input = step.input(player);
        let pulls_trigger =
            (input.fire.held() || input.fire.pressed()) && rifle.ready <= step.frame();
        if let Some(direction) = input.aim.try_normalize().filter(|_| pulls_trigger) {
            rifle.ready = step.frame() + RELOAD_FRAMES;
            rays.push(Ray { shooter, player: player.0, from: position.0 + CHEST, direction });
        }
    }
    for ray in rays {
        let mut length = ray.length(world, step);
        if let Some((target, distance)) = ray.first_body(length, world, step) {
            length = distance;
            hurt(world, target, 1);
            step.emit(ray.shooter, Hit(target)).ok();
        }
        step.emit(ray.shooter, Shot { from: ray.from, to: ray.from + ray.direction * length }).ok();
    }
}

/// On an Owner this does nothing to anyone else, so only the Authority ever kills.
pub(crate) fn hurt(world: &mut World, body: Entity, damage: u8) {
    if let Some(health) = world.get_mut::<Health>(body) {
        health.0 = health.0.saturating_sub(damage);
    }
}
