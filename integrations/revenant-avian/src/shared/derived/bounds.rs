//! Each collider's bounds, from its pose alone. Its leaf in a tree only has to contain them.

use avian::{
    collider_tree::{ColliderTreeProxyKey, ColliderTrees},
    collision::collider::EnlargedAabb,
    prelude::*,
};
use bevy::{
    ecs::{
        query::{Allow, QueryData},
        system::SystemParam,
    },
    prelude::*,
};
use revenant_bevy::step::Echo;

use super::{
    avian,
    space::{self, Vector},
    version::bounds_of,
};

/// How far a collider can move before its leaf has to, in metres.
const SLACK: f32 = 0.05;

/// A collider's rotation on its body.
#[allow(clippy::useless_conversion, reason = "avian 0.8 keeps it as another type")]
pub(crate) fn rotation_of(offset: &ColliderTransform) -> Rotation {
    offset.rotation.into()
}

type Attachment =
    (&'static ColliderOf, &'static ColliderTransform, &'static mut Position, &'static mut Rotation);
type Pose = (&'static Position, &'static Rotation);

/// Puts the colliders that hang on a body where that body is.
pub(crate) fn place_colliders(
    mut colliders: Query<Attachment, (Without<RigidBody>, Allow<Echo>)>,
    bodies: Query<Pose, (With<RigidBody>, Allow<Echo>)>,
) {
    for (of, offset, mut position, mut rotation) in &mut colliders {
        if let Ok((body_position, body_rotation)) = bodies.get(of.body) {
            position.set_if_neq(Position(body_position.0 + body_rotation * offset.translation));
            rotation.set_if_neq(*body_rotation * rotation_of(offset));
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Bounded {
    collider: Ref<'static, Collider>,
    position: Ref<'static, Position>,
    rotation: Ref<'static, Rotation>,
    margin: Option<&'static CollisionMargin>,
    of: Option<&'static ColliderOf>,
    key: &'static ColliderTreeProxyKey,
    bounds: &'static mut ColliderAabb,
    leaf: &'static mut EnlargedAabb,
}

type Motion =
    (&'static RigidBody, &'static Position, &'static LinearVelocity, &'static AngularVelocity);

#[derive(SystemParam)]
pub(crate) struct Bounds<'w, 's> {
    colliders: Query<'w, 's, Bounded, (Without<ColliderDisabled>, Allow<Echo>)>,
    bodies: Query<'w, 's, Motion, Allow<Echo>>,
    trees: ResMut<'w, ColliderTrees>,
    config: Res<'w, NarrowPhaseConfig>,
    unit: Res<'w, PhysicsLengthUnit>,
}

/// Fits the bounds to where the colliders are, for ray casts and the like.
pub(crate) fn fit(mut bounds: Bounds) {
    bounds.cover(0.0);
}

/// Fits the bounds to all that the colliders may reach in this step.
pub(crate) fn sweep(mut bounds: Bounds, time: Res<Time>) {
    bounds.cover(time.delta_secs());
}

impl Bounds<'_, '_> {
    fn cover(&mut self, seconds: f32) {
        for mut item in &mut self.colliders {
            let body = item.of.and_then(|of| self.bodies.get(of.body).ok());
            let motion = body.filter(|(body, ..)| !body.is_static());
            let has_changed = item.position.is_changed()
                || item.rotation.is_changed()
                || item.collider.is_changed();
            if (motion.is_none() && !has_changed) || *item.key == ColliderTreeProxyKey::PLACEHOLDER
            {
                continue;
            }

            let mut bounds = bounds_of(&item.collider, item.position.0, *item.rotation);
            let mut growth = self.unit.0 * self.config.contact_tolerance
                + item.margin.map_or(0.0, |margin| margin.0);
            if let Some((_, centre, velocity, spin)) = motion {
                let reach =
                    (bounds.max - centre.0).abs().max((bounds.min - centre.0).abs()).length();
                growth += reach * (space::spin_speed(*spin) * seconds).min(1.0);
                bounds.min += (velocity.0 * seconds).min(Vector::ZERO);
                bounds.max += (velocity.0 * seconds).max(Vector::ZERO);
            }
            *item.bounds = bounds.grow(Vector::splat(growth));

            if item.leaf.update(&item.bounds, SLACK * self.unit.0) {
                let tree = self.trees.tree_for_type_mut(item.key.tree_type());
                tree.bvh.init_primitives_to_nodes_if_uninit();
                tree.resize_proxy_aabb(item.key.id(), item.leaf.get().into());
            }
        }
    }
}
