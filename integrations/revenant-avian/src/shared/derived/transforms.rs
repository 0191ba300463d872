//! Keeping each body's `Transform` and its `Position` and `Rotation` alike, whichever of them the game writes.
//!
//! The `Transform` itself is neither rolled back nor sent. Which was written is told from the values, so a replay decides as the first
//! run did. If both were, the pose wins.

use avian::prelude::*;
use bevy::{
    ecs::{
        component::ComponentIdFor,
        query::{Allow, QueryData},
        system::SystemParam,
    },
    prelude::*,
};
use revenant_bevy::{Predicted, Remote, Replicate, step::Echo};

use super::{avian, carried::sent::Extent, space};

/// A chain of parents is followed no further than this.
const DEPTH_MAX: usize = 256;

/// What the two forms were when they last agreed.
#[derive(Component, Default, PartialEq)]
pub(crate) struct Aligned {
    translation: Vec3,
    orientation: Quat,
    position: Position,
    rotation: Rotation,
    extent: Extent,
}

/// Whether the step is running. Outside it, a client cannot move what is replicated.
#[derive(Resource, Default)]
struct InStep(bool);

pub(crate) fn add_observers(app: &mut App) {
    app.init_resource::<InStep>().register_required_components::<Position, Aligned>();
    app.add_observer(take_inserted_transform)
        .add_observer(take_inserted_pose)
        .add_observer(take_extent);
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Posed {
    entity: Entity,
    position: &'static mut Position,
    rotation: &'static mut Rotation,
    extent: Option<&'static mut Extent>,
    aligned: &'static mut Aligned,
    parent: Option<&'static ChildOf>,
    body: Option<&'static RigidBody>,
    replicate: Has<Replicate>,
    remote: Has<Remote>,
    predicted: Has<Predicted>,
    echo: Has<Echo>,
}

impl PosedItem<'_, '_> {
    fn is_replicated(&self) -> bool {
        self.replicate || self.is_a_clients()
    }

    fn is_a_clients(&self) -> bool {
        self.remote || self.predicted || self.echo
    }

    fn is_free(&self) -> bool {
        self.parent.is_none() || moves_by_itself(self.body, self.is_replicated())
    }
}

/// Whether a child has a pose of its own. Any other is wherever its parent takes it.
fn moves_by_itself(body: Option<&RigidBody>, is_replicated: bool) -> bool {
    body.is_some_and(|body| !body.is_static() || is_replicated)
}

/// The parts of a pose to take from the `Transform`.
#[derive(Clone, Copy, Default)]
struct Taken {
    position: bool,
    rotation: bool,
    extent: bool,
}

#[derive(SystemParam)]
pub(crate) struct Poses<'w, 's> {
    posed: Query<'w, 's, Posed>,
    transforms: Query<'w, 's, &'static mut Transform, Allow<Echo>>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Echo>>,
    in_step: ResMut<'w, InStep>,
}

impl Poses<'_, '_> {
    /// `may_write` says of which entities a change to the `Transform` counts.
    fn align_all(&mut self, may_write: impl Fn(&PosedItem) -> bool) {
        let mut due: Vec<(usize, Entity, Taken)> = Vec::new();
        for item in self.posed.iter_mut().filter(PosedItem::is_free) {
            let Ok(transform) = self.transforms.get(item.entity) else { continue };
            let aligned = &item.aligned;
            let moved = [
                *item.position != aligned.position,
                *item.rotation != aligned.rotation,
                item.extent.as_deref().is_some_and(|extent| *extent != aligned.extent),
            ];
            let written = [
                transform.translation != aligned.translation,
                transform.rotation != aligned.orientation,
                item.extent.is_some() && Extent::of(transform) != aligned.extent,
            ];
            if moved.contains(&true) || written.contains(&true) || item.parent.is_some() {
                let takes = |part: usize| written[part] && !moved[part] && may_write(&item);
                let depth = self.parents.iter_ancestors(item.entity).take(DEPTH_MAX).count();
                due.push((
                    depth,
                    item.entity,
                    Taken { position: takes(0), rotation: takes(1), extent: takes(2) },
                ));
            }
        }
        due.sort_by_key(|&(depth, ..)| depth);
        for (_, entity, taken) in due {
            self.align(entity, taken);
        }
    }

    fn align(&mut self, entity: Entity, taken: Taken) {
        let ancestors = self.parents.iter_ancestors(entity).take(DEPTH_MAX);
        let above = ancestors
            .filter_map(|ancestor| self.transforms.get(ancestor).ok())
            .fold(GlobalTransform::IDENTITY, |below, transform| *transform * below);
        let (Ok(mut item), Ok(mut transform)) =
            (self.posed.get_mut(entity), self.transforms.get_mut(entity))
        else {
            return;
        };
        if !item.is_free() {
            return;
        }

        if let Some(extent) = &mut item.extent {
            if taken.extent {
                extent.set_if_neq(Extent::of(&transform));
            }
            // A client may order its sprites in a way of its own, until the server changes the depth.
            let has_new_depth = extent.depth != item.aligned.extent.depth;
            let depth = if has_new_depth { extent.depth } else { transform.translation.z };
            let sized = transform
                .with_scale(extent.scale.into())
                .with_translation(transform.translation.with_z(depth));
            transform.set_if_neq(sized);
        }

        // avian gives a new body its pose by this very sum, and a replay of that spawn must get the same bits.
        let global = above * GlobalTransform::from(*transform);
        if taken.position || taken.rotation {
            let (position, rotation) = pose_of(&global);
            if taken.position {
                *item.position = position;
            }
            if taken.rotation {
                *item.rotation = rotation;
            }
        }

        let translation = space::translation_from(*item.position, global.translation().z);
        let mut placed =
            Transform { translation, rotation: Quat::from(*item.rotation), scale: transform.scale };
        if item.parent.is_some() {
            let local = GlobalTransform::from(placed.with_scale(Vec3::ONE)).reparented_to(&above);
            placed = local.with_scale(transform.scale);
        }
        transform.set_if_neq(placed);
        *item.aligned = Aligned {
            translation: placed.translation,
            orientation: placed.rotation,
            position: *item.position,
            rotation: *item.rotation,
            extent: item.extent.as_deref().copied().unwrap_or_default(),
        };
    }

    /// Aligns an entity into which something has been inserted.
    fn align_inserted(&mut self, entity: Entity, taken: Taken) {
        let is_in_step = self.in_step.0;
        let may_write = self
            .posed
            .get_mut(entity)
            .is_ok_and(|item| !item.echo && (is_in_step || !item.is_a_clients()));
        self.align(entity, if may_write { taken } else { Taken::default() });
    }
}

fn pose_of(transform: &GlobalTransform) -> (Position, Rotation) {
    let (_, rotation, translation) = transform.to_scale_rotation_translation();
    (Position(space::vector_from(translation)), Rotation::from(rotation))
}

/// Inside the step, either form may be written.
pub(crate) fn align(mut poses: Poses) {
    poses.align_all(|_| true);
}

/// As a frame begins, the history has the last word on all that it holds.
pub(crate) fn begin_frame(mut poses: Poses) {
    poses.align_all(|item| !item.is_replicated());
    poses.in_step.0 = true;
}

pub(crate) fn end_step(mut poses: Poses) {
    poses.align_all(|_| true);
    poses.in_step.0 = false;
}

/// Outside the step, a client's replicated entities are where they are drawn.
pub(crate) fn align_outside(mut poses: Poses) {
    poses.align_all(|item| !item.is_a_clients());
}

/// A replayed spawn inserts its bundle into the entity of the first run, where avian's hooks do not see it.
fn take_inserted_transform(
    insert: On![Insert, Transform],
    mut poses: Poses,
    position: ComponentIdFor<Position>,
    rotation: ComponentIdFor<Rotation>,
) {
    let inserted = insert.trigger().components;
    let taken = Taken {
        position: !inserted.contains(&position),
        rotation: !inserted.contains(&rotation),
        extent: true,
    };
    poses.align_inserted(insert.entity, taken);
}

fn take_inserted_pose(
    insert: On![Insert, (Position, Rotation)],
    mut poses: Poses,
    transform: ComponentIdFor<Transform>,
) {
    if !insert.trigger().components.contains(&transform) {
        poses.align_inserted(insert.entity, Taken::default());
    }
}

type NotMirrored = (Without<Echo>, Without<Remote>);

/// A new body has the scale of its `Transform`.
fn take_extent(
    add: On![Add, RigidBody],
    mut bodies: Query<(&Transform, &mut Extent), NotMirrored>,
) {
    if let Ok((transform, mut extent)) = bodies.get_mut(add.entity)
        && *extent == Extent::default()
    {
        *extent = Extent::of(transform);
    }
}

type Carried = (
    &'static GlobalTransform,
    &'static mut Position,
    &'static mut Rotation,
    (Option<&'static RigidBody>, Has<ColliderOf>, Has<Replicate>),
);

/// Moves the parts of a level with their parents. A collider on a body follows that body's pose instead.
pub(crate) fn follow_parents(
    mut children: Query<Carried, (With<ChildOf>, Changed<GlobalTransform>)>,
) {
    for (transform, mut position, mut rotation, (body, is_attached, is_replicated)) in &mut children
    {
        if !moves_by_itself(body, is_replicated) && (body.is_some() || !is_attached) {
            (*position, *rotation) = pose_of(transform);
        }
    }
}

type RootBody = (With<RigidBody>, Without<ChildOf>);

/// avian works out the offset of a body's own collider from where the body was when it got that collider. The rounding
/// in that would give the body another centre of mass on each machine.
pub(crate) fn centre_own_colliders(
    mut bodies: Query<(&Transform, &mut ColliderTransform), RootBody>,
) {
    for (transform, mut offset) in &mut bodies {
        offset.set_if_neq(ColliderTransform {
            scale: space::vector_from(transform.scale),
            ..default()
        });
    }
}
