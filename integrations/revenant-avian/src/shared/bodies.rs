//! What part each body takes in this app's physics.

use std::sync::Arc;

use avian::prelude::*;
use bevy::{ecs::system::SystemParam, prelude::*};
use revenant_bevy::{
    Predicted, Replicate,
    step::{Echo, NetFrame, PredictedBy, PredictedByAll},
};

use super::avian;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Physics does not move it here: it is static or disabled, or an Echo, which stays where it is drawn.
    Obstacle,
    Kinematic,
    /// It is dynamic, and rolls back.
    Simulated,
    /// It is dynamic and not replicated. No replay moves it, and it must not disturb what is simulated.
    Debris,
}

impl Role {
    pub(super) fn is_dynamic(self) -> bool {
        matches!(self, Self::Simulated | Self::Debris)
    }
}

type Marks = (&'static RigidBody, Has<Replicate>);

#[derive(SystemParam)]
pub(super) struct Roles<'w, 's> {
    bodies: Query<'w, 's, Marks, (Without<Echo>, Without<RigidBodyDisabled>)>,
}

impl Roles<'_, '_> {
    /// A collider that has no body is an obstacle.
    pub(super) fn of(&self, body: impl Into<Option<Entity>>) -> Role {
        match body.into().and_then(|body| self.bodies.get(body).ok()) {
            Some((RigidBody::Dynamic, true)) => Role::Simulated,
            Some((RigidBody::Dynamic, false)) => Role::Debris,
            Some((RigidBody::Kinematic, _)) => Role::Kinematic,
            Some((RigidBody::Static, _)) | None => Role::Obstacle,
        }
    }
}

type Unassigned =
    (With<Replicate>, Without<PredictedByAll>, Without<PredictedBy>, Without<Predicted>);

/// An Echo's position is rounded, so nothing that stood on it could be predicted. At rest, prediction costs no bytes.
pub(super) fn predict_static_bodies(
    mut commands: Commands,
    bodies: Query<(Entity, &RigidBody), Unassigned>,
) {
    for (entity, body) in &bodies {
        if body.is_static() {
            commands.entity(entity).insert(PredictedByAll);
        }
    }
}

type Motion = (Position, Rotation, LinearVelocity, AngularVelocity);

/// The kinematic parts of the level, such as a windmill. They are not replicated, so they
/// roll back in here.
#[derive(Resource, Clone, Default)]
pub(super) struct Machinery(Arc<Vec<(Entity, Motion)>>);

type LocalMotion = (
    &'static mut Position,
    &'static mut Rotation,
    &'static mut LinearVelocity,
    &'static mut AngularVelocity,
);

pub(super) fn save_machinery(
    bodies: Query<(Entity, &RigidBody, LocalMotion), Without<Replicate>>,
    mut machinery: ResMut<Machinery>,
) {
    let kinematic = bodies.iter().filter(|(_, body, _)| body.is_kinematic());
    let now = Vec::from_iter(kinematic.map(|(entity, _, (position, rotation, velocity, spin))| {
        (entity, (*position, *rotation, *velocity, *spin))
    }));
    if *machinery.0 != now {
        machinery.0 = Arc::new(now);
    }
}

pub(super) fn restore_machinery(
    mut bodies: Query<LocalMotion, Without<Replicate>>,
    machinery: Res<Machinery>,
    frame: Res<NetFrame>,
) {
    for &(entity, motion) in machinery.0.iter().filter(|_| frame.is_replay()) {
        if let Ok((mut position, mut rotation, mut velocity, mut spin)) = bodies.get_mut(entity) {
            (*position, *rotation, *velocity, *spin) = motion;
        }
    }
}
