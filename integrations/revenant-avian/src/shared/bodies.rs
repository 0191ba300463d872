//! What part each body takes in this app's physics.

use avian::prelude::*;
use bevy::{ecs::system::SystemParam, prelude::*};
use revenant_bevy::{
    Predicted, Replicate,
    step::{Echo, PredictedBy, PredictedByAll},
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
