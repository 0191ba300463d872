//! The newer build's pings. They have gained an urgency, and there is a new message.

use glam::Vec3;
use revenant::{Component, Frame, Net, OwnerId, Replicated, Step, World, WorldError};

use crate::Outpost;

#[derive(Net, Clone, Copy)]
pub(crate) struct PingAt(#[net(precision = 0.1)] Vec3, #[net(default = 2)] u8);

#[derive(Component, Clone, Copy)]
pub(crate) struct Ping {
    #[net(default = 1)]
    pub(crate) urgency: u8,
    pub(crate) at: Vec3,
    by: OwnerId,
    fades: Frame,
}

#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct Announcement(pub(crate) String);

pub(crate) fn register(world: &mut World) -> Result<(), WorldError> {
    world.component::<Ping>().add::<Replicated>()?;
    world.command::<PingAt>()?;
    world.message::<Announcement>()
}

pub(crate) fn place(world: &mut World, step: &Step<'_, Outpost>) {
    for (by, PingAt(at, urgency)) in step.commands() {
        world.spawn(Ping { urgency, at, by, fades: step.frame() }).unwrap();
    }
}
