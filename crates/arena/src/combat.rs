//! Hits and deaths, which only the Authority decides.

use glam::Vec2;
use revenant::{Component, Entity, Frame, Net, Step, World};

use crate::{Arena, Bullet, Position, Ship, players};

pub(crate) const TARGET_RADIUS: f32 = 1.0;
/// Longer than a bullet takes to pass through, so that each hurts once.
const GRACE_FRAMES: u64 = 30;
const KILL_POINTS: u32 = 10;

/// How many more hits destroy a ship or a turret.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health(pub u8);

impl Health {
    /// What a ship or a turret starts with.
    pub const FULL: Self = Self(5);
}

/// The first frame in which a target can be hurt again.
#[derive(Component, Clone, Copy, Default)]
pub(crate) struct Grace(pub(crate) Frame);

/// The event of a ship or a turret being destroyed.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct Destroyed {
    /// Where it was.
    pub at: Vec2,
    /// The [`Player`](crate::Player) who did it, or none for a turret.
    pub by: Option<Entity>,
}

/// Ships and turrets where they are in this frame, sorted from west to east.
pub(crate) struct Targets(Vec<Target>);

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub(crate) entity: Entity,
    pub(crate) at: Vec2,
    /// None for a turret.
    pub(crate) player: Option<Entity>,
}

impl Targets {
    pub(crate) fn of(world: &World) -> Self {
        let found = world.read::<(&Health, &Position, Option<&Ship>)>();
        let mut targets: Vec<Target> = found
            .map(|(entity, (_, position, ship))| Target {
                entity,
                at: position.0,
                player: ship.map(|ship| ship.player),
            })
            .collect();
        targets.sort_by(|a, b| a.at.x.total_cmp(&b.at.x));
        Self(targets)
    }

    pub(crate) fn near(&self, point: Vec2, radius: f32) -> impl Iterator<Item = Target> {
        let first = self.0.partition_point(|target| target.at.x < point.x - radius);
        let strip = self.0[first..].iter().take_while(move |t| t.at.x <= point.x + radius);
        strip.filter(move |target| target.at.distance_squared(point) <= radius * radius).copied()
    }
}

/// Bullets hit what is there in the Authority's present, with no lag compensation.
pub(crate) fn land_bullets(world: &mut World, step: &Step<'_, Arena>, targets: &Targets) {
    let mut hits = Vec::new();
    for (_, (position, bullet)) in world.read::<(&Position, &Bullet)>() {
        let foes = targets.near(position.0, TARGET_RADIUS).filter(|t| t.player != bullet.shooter);
        hits.extend(foes.map(|target| (target.entity, bullet.shooter)));
    }
    for (target, by) in hits {
        hurt(world, step, target, by);
    }
}

/// Lands one hit. On an Owner it does nothing, since only the Authority has [`Grace`].
pub(crate) fn hurt(world: &mut World, step: &Step<'_, Arena>, target: Entity, by: Option<Entity>) {
    let parts = world.query_one::<(&mut Grace, &mut Health, &Position, Option<&Ship>)>(target);
    let Some((mut grace, mut health, &Position(at), ship)) = parts else { return };
    if step.frame() < grace.0 {
        return;
    }
    *grace = Grace(step.frame() + GRACE_FRAMES);
    health.0 = health.0.saturating_sub(1);
    if health.0 > 0 {
        return;
    }
    if let Some(&Ship { player }) = ship {
        players::queue_respawn(world, step, player);
    }
    if let Some(killer) = by {
        players::award(world, killer, KILL_POINTS);
    }
    _ = step.emit(target, Destroyed { at, by });
    world.despawn(target);
}
