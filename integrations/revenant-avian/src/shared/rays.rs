//! Ray casts against what a player saw.

use std::fmt;

use avian::prelude::*;
use bevy::{
    ecs::{query::Allow, system::SystemParam},
    prelude::*,
};
use revenant::OwnerId;
use revenant_bevy::{
    NetId,
    step::{Echo, NetIds, Seen},
};

use super::{
    NetPosition, avian,
    bodies::{Role, Roles},
    derived::bounds::rotation_of,
    space::{Direction, NetRotation, Vector},
};

type Target = (
    Entity,
    &'static Collider,
    &'static CollisionLayers,
    Option<(&'static ColliderOf, &'static ColliderTransform)>,
);

/// Lag compensation for shots: a ray cast among the colliders as a player had them on screen when giving this frame's
/// input. The server gets the same answer as that player's client, to within the precision of an Echo.
///
/// It is for the systems of the step. A cast looks at every replicated collider, and searches a tree for the others.
#[derive(SystemParam)]
pub struct SeenRays<'w, 's> {
    seen: Seen,
    ids: NetIds,
    roles: Roles<'w, 's>,
    present: SpatialQuery<'w, 's>,
    targets: Query<'w, 's, Target, (Without<ColliderDisabled>, Allow<Echo>)>,
}

/// The replicated entity that a collider moves with, and its place on that.
struct Anchor {
    entity: Entity,
    id: NetId,
    offset: ColliderTransform,
}

impl SeenRays<'_, '_> {
    /// The nearest hit, as from avian's `SpatialQuery::cast_ray`. A collider that is neither replicated nor on a
    /// replicated body, such as the level, is where it is now. Dynamic bodies that are not replicated are passed through.
    pub fn cast_ray(
        &self,
        shooter: impl Into<OwnerId>,
        origin: Vector,
        direction: Direction,
        max_distance: f32,
        solid: bool,
        filter: &SpatialQueryFilter,
    ) -> Option<RayHitData> {
        let shooter = shooter.into();
        let is_level =
            |collider: Entity| self.anchor(collider).is_none() && !self.is_debris(collider);
        let level = self.present.cast_ray_predicate(
            origin,
            direction,
            max_distance,
            solid,
            filter,
            &is_level,
        );

        let targets =
            self.targets.iter().filter(|(entity, _, layers, _)| filter.test(*entity, **layers));
        let hits = targets.filter_map(|(entity, collider, ..)| {
            let anchor = self.anchor(entity)?;
            let position = Position::from(self.seen.get::<NetPosition>(shooter, anchor.entity)?);
            let rotation = Rotation::from(self.seen.get::<NetRotation>(shooter, anchor.entity)?);
            let place = position.0 + rotation * anchor.offset.translation;
            let turn = rotation * rotation_of(&anchor.offset);
            let (distance, normal) =
                collider.cast_ray(place, turn, origin, *direction, max_distance, solid)?;
            Some((Some(anchor.id), RayHitData { entity, distance, normal }))
        });
        let all = hits.chain(level.map(|hit| (None, hit)));
        all.min_by(|a, b| a.1.distance.total_cmp(&b.1.distance).then(a.0.cmp(&b.0)))
            .map(|(_, hit)| hit)
    }

    fn is_debris(&self, collider: Entity) -> bool {
        let attachment = self.targets.get(collider).ok().and_then(|(.., attachment)| attachment);
        attachment.is_some_and(|(of, _)| self.roles.of(of.body) == Role::Debris)
    }

    fn anchor(&self, collider: Entity) -> Option<Anchor> {
        if let Some(id) = self.ids.of(collider) {
            return Some(Anchor { entity: collider, id, offset: ColliderTransform::default() });
        }
        let (.., attachment) = self.targets.get(collider).ok()?;
        let (of, &offset) = attachment?;
        Some(Anchor { entity: of.body, id: self.ids.of(of.body)?, offset })
    }
}

impl fmt::Debug for SeenRays<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SeenRays")
    }
}
