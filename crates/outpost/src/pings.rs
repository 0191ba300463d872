//! Marks on the map that only one team sees, from any distance.

use glam::Vec3;
use revenant::{Component, Frame, InRooms, Net, OwnerId, Replicated, Step, World, WorldError};

use crate::{Outpost, Team, space::within_the_field};

const LIFE_FRAMES: u64 = 180;

/// A command: mark this place for my team, in place of my last mark.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub struct PingAt(#[net(precision = 0.1)] pub Vec3);

/// A mark. It has no [`Position`](crate::Position), so the grid does not hide it.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Ping {
    /// The place.
    pub at: Vec3,
    /// Who made it.
    pub by: OwnerId,
    fades: Frame,
}

pub(crate) fn register(world: &mut World) -> Result<(), WorldError> {
    world.component::<Ping>().add::<Replicated>()?;
    world.command::<PingAt>()
}

pub(crate) fn place(world: &mut World, step: &Step<'_, Outpost>) {
    for (by, PingAt(at)) in step.commands() {
        let earlier =
            world.read::<&Ping>().find(|(_, ping)| ping.by == by).map(|(entity, _)| entity);
        if let Some(earlier) = earlier {
            world.despawn(earlier);
        }
        let ping = Ping { at: within_the_field(at), by, fades: step.frame() + LIFE_FRAMES };
        world.spawn((ping, InRooms(vec![Team::of(by).room()]))).ok();
    }
    for (entity, _) in world.read::<&Ping>().filter(|(_, ping)| ping.fades <= step.frame()) {
        step.despawn(entity);
    }
}
