//! The calls that are particular to avian 0.8, which goes with Bevy 0.20.

pub(super) use avian::dynamics::joints::joint_graph::JointGraph;
use avian::{
    collider_tree::ColliderTree,
    collision::{contact_types::ContactEdge, narrow_phase::ContactStatusChangeQueue},
    dynamics::solver::{
        constraint_graph::ConstraintGraph,
        solver_body::{SolverBodies, SolverBodyIndex},
    },
    prelude::*,
};
use bevy::{
    ecs::{entity_disabling::Disabled, system::SystemParam},
    prelude::*,
};

use super::{avian, space::Vector, stepping::contacts::Pairs};

/// avian moves the bodies that have this, and treats the others as immovable.
pub(super) type Solved = SolverBodyIndex;

pub(super) fn start_solving(mut body: EntityWorldMut) {
    let entity = body.id();
    let index = body.resource_mut::<SolverBodies>().push(entity, default(), default());
    body.insert(index);
}

pub(super) fn stop_solving(mut body: EntityWorldMut) {
    let Some(index) = body.take::<SolverBodyIndex>() else { return };
    let entity = body.id();
    let world = body.into_world_mut();
    let mut solved = world.resource_mut::<SolverBodies>();
    if solved.get_entity(index) != Some(entity) {
        return;
    }
    let swapped = solved.swap_remove(index);
    if let Some(mut its_index) =
        swapped.and_then(|swapped| world.get_mut::<SolverBodyIndex>(swapped))
    {
        *its_index = index;
    }
}

/// avian's own observer does not find a body that is being disabled, and its list of bodies then goes wrong.
pub(super) fn mend(app: &mut App) {
    app.add_observer(|add: On<Add<Disabled>>, mut commands: Commands| {
        commands.entity(add.entity).queue_silenced(stop_solving);
    });
}

pub(super) fn bounds_of(collider: &Collider, position: Vector, rotation: Rotation) -> ColliderAabb {
    collider.aabb(position, rotation, 0.0)
}

pub(super) fn insert_leaf(tree: &mut ColliderTree, bounds: ColliderAabb, proxy: u32) {
    tree.bvh.insert_primitive(bounds.into(), proxy);
}

/// The contacts that the solver is given.
#[derive(SystemParam)]
pub(super) struct Constraints<'w> {
    graph: ResMut<'w, ConstraintGraph>,
    pending: ResMut<'w, ContactStatusChangeQueue>,
}

impl Constraints<'_> {
    pub(super) fn add(&mut self, _: &mut ContactEdge, contact: &ContactPair) {
        for _ in &contact.manifolds {
            self.graph.push_manifold(contact);
        }
    }

    pub(super) fn clear(&mut self, _: &Pairs, _: &mut ContactGraph) {
        self.graph.clear();
        self.pending.clear();
    }
}
