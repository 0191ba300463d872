//! The kinematic parts of the level, such as a windmill. They are not replicated, so they roll back and are saved
//! in a resource.

use std::collections::BTreeMap;

use avian::prelude::*;
use bevy::prelude::*;
use revenant::Net;
use revenant_bevy::{Replicate, ReplicationAppExt, step::NetFrame};

use super::{
    avian,
    keys::Digest,
    sent::finite,
    space::{self, Angular, Linear, NetRotation},
};

pub(crate) fn list(app: &mut App) {
    app.init_resource::<Machinery>().save_resource::<Machinery>();
    app.rebuild::<Machinery, _>((name_new, restore).chain());
}

/// What a machine is known by in every app: how it stood and moved before its first frame there.
#[derive(Component, Net, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MachineName {
    start: u64,
    /// Tells apart those that start alike, by the order of their entities.
    rank: u32,
}

#[derive(Net, Clone, PartialEq)]
struct Motion {
    position: Linear,
    rotation: NetRotation,
    velocity: Linear,
    spin: Angular,
}

#[derive(Resource, Net, Clone, Default, PartialEq)]
#[net(name = "avian::Machinery")]
pub(crate) struct Machinery(BTreeMap<MachineName, Motion>);

type Moving =
    (&'static Position, &'static Rotation, &'static LinearVelocity, &'static AngularVelocity);
type Moved = (
    &'static mut Position,
    &'static mut Rotation,
    &'static mut LinearVelocity,
    &'static mut AngularVelocity,
);
type Unnamed = (Without<Replicate>, Without<MachineName>);

pub(crate) fn name_new(
    mut commands: Commands,
    bodies: Query<(Entity, &RigidBody, Moving), Unnamed>,
    named: Query<&MachineName>,
) {
    let mut new = Vec::from_iter(bodies.iter().filter(|(_, body, _)| body.is_kinematic()));
    if new.is_empty() {
        return;
    }
    new.sort_by_key(|(entity, ..)| entity.index_u32());
    let mut next_ranks: BTreeMap<u64, u32> = BTreeMap::new();
    for name in &named {
        let next = next_ranks.entry(name.start).or_default();
        *next = (name.rank + 1).max(*next);
    }
    for (entity, _, (position, rotation, velocity, spin)) in new {
        let pose = Digest::default().with_pose(position.0, *rotation);
        let Digest(start) =
            pose.with_floats(velocity.to_array()).with_floats(space::spin_floats(spin.0));
        let next = next_ranks.entry(start).or_default();
        commands.entity(entity).insert(MachineName { start, rank: *next });
        *next += 1;
    }
}

pub(crate) fn save(
    bodies: Query<(&MachineName, &RigidBody, Moving), Without<Replicate>>,
    mut machinery: ResMut<Machinery>,
) {
    let kinematic = bodies.iter().filter(|(_, body, _)| body.is_kinematic());
    let now = kinematic.map(|(name, _, (position, rotation, velocity, spin))| {
        let motion = Motion {
            position: position.0.into(),
            rotation: rotation.into(),
            velocity: velocity.0.into(),
            spin: space::spin_floats(spin.0),
        };
        (*name, motion)
    });
    machinery.set_if_neq(Machinery(now.collect()));
}

/// In a frame that is no replay, the machines stay as they are, since the app may have moved them from outside the step.
pub(crate) fn is_replay(frame: Res<NetFrame>) -> bool {
    frame.is_replay()
}

pub(crate) fn restore(
    mut bodies: Query<(&MachineName, Moved), Without<Replicate>>,
    machinery: Res<Machinery>,
) {
    for (name, (mut position, mut rotation, mut velocity, mut spin)) in &mut bodies {
        if let Some(motion) = machinery.0.get(name) {
            position.0 = finite(motion.position).into();
            *rotation = motion.rotation.into();
            velocity.0 = finite(motion.velocity).into();
            spin.0 = space::spin_from(finite(motion.spin));
        }
    }
}
