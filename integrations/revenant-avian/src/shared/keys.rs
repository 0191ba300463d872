//! Names for colliders and bodies that are the same on every machine and in every replay, as Bevy's entities are not.

use avian::prelude::*;
use bevy::{
    ecs::{query::Allow, system::SystemParam},
    prelude::*,
};
use revenant_bevy::{
    Replicate,
    step::{Echo, NetIds},
};

use super::{
    avian,
    bodies::{Role, Roles},
    derived::bounds::rotation_of,
    space::{self, Vector},
    version::bounds_of,
};

/// A hash that is the same on every platform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Digest(pub(super) u64);

impl Digest {
    #[must_use]
    pub(super) fn with(self, bits: impl Into<u64>) -> Self {
        let mixed = (self.0.rotate_left(23) ^ bits.into())
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(mixed ^ (mixed >> 32))
    }

    #[must_use]
    pub(super) fn with_floats(self, floats: impl IntoIterator<Item = f32>) -> Self {
        floats.into_iter().fold(self, |digest, float| digest.with(float.to_bits()))
    }

    #[must_use]
    pub(super) fn with_pose(self, position: Vector, rotation: Rotation) -> Self {
        self.with_floats(position.to_array()).with_floats(space::rotation_floats(rotation))
    }
}

type Placed =
    (&'static Position, &'static Rotation, Option<&'static LinearVelocity>, Has<Replicate>);
type Attached = (&'static Collider, Option<(&'static ColliderOf, &'static ColliderTransform)>);

#[derive(SystemParam)]
pub(super) struct Keys<'w, 's> {
    ids: NetIds,
    roles: Roles<'w, 's>,
    placed: Query<'w, 's, Placed, Allow<Echo>>,
    colliders: Query<'w, 's, Attached, Allow<Echo>>,
}

impl Keys<'_, '_> {
    /// A replicated entity is known by its id. The level and the newborn have none, and are known by where they are.
    pub(super) fn of_body(&self, entity: Entity) -> Digest {
        if let Some(id) = self.ids.of(entity) {
            return Digest::default().with(id.to_bits());
        }
        if self.roles.of(entity) == Role::Debris {
            return Digest(1).with(entity.to_bits());
        }
        let Ok((position, rotation, velocity, is_newborn)) = self.placed.get(entity) else {
            return Digest::default();
        };
        // The pellets of one shot start at one place.
        let velocity = velocity.filter(|_| is_newborn).copied().unwrap_or_default();
        Digest(2).with_pose(position.0, *rotation).with_floats(velocity.to_array())
    }

    pub(super) fn of_collider(&self, entity: Entity) -> Digest {
        let (None, Ok((collider, attachment))) = (self.ids.of(entity), self.colliders.get(entity))
        else {
            return self.of_body(entity);
        };
        let place = match attachment {
            Some((of, offset)) => {
                self.of_body(of.body).with_pose(offset.translation, rotation_of(offset))
            }
            None => self.of_body(entity),
        };
        let bounds = bounds_of(collider, Vector::ZERO, Rotation::IDENTITY);
        place.with_floats(bounds.min.to_array()).with_floats(bounds.max.to_array())
    }
}
