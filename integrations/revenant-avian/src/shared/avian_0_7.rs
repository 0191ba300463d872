//! The calls that are particular to avian 0.7.

pub(super) use avian::dynamics::solver::joint_graph::JointGraph;
use avian::{
    collider_tree::{ColliderTree, ColliderTreeProxyKey, ColliderTreeType, ColliderTrees, ProxyId},
    collision::contact_types::ContactEdge,
    dynamics::solver::{
        constraint_graph::ConstraintGraph,
        solver_body::{SolverBody, SolverBodyInertia},
    },
    prelude::*,
};
use bevy::{ecs::system::SystemParam, prelude::*};

use super::{avian, space::Vector, stepping::contacts::Pairs};

/// avian moves the bodies that have this, and treats the others as immovable.
pub(super) type Solved = SolverBody;

pub(super) fn start_solving(mut body: EntityWorldMut) {
    body.insert((SolverBody::default(), SolverBodyInertia::default()));
}

pub(super) fn stop_solving(mut body: EntityWorldMut) {
    body.remove::<(SolverBody, SolverBodyInertia)>();
}

/// avian moves the collider of a removed body to another tree, and leaves it the key of its old place.
pub(super) fn mend(app: &mut App) {
    app.add_observer(|remove: On<Remove, ColliderOf>, mut commands: Commands| {
        commands.entity(remove.entity).queue_silenced(|mut collider: EntityWorldMut| {
            let proxies = &collider.resource::<ColliderTrees>().standalone_tree.proxies;
            let found = proxies
                .iter()
                .find(|(_, proxy)| proxy.collider == collider.id())
                .map(|(index, _)| index);
            if let (Some(index), Some(mut key)) =
                (found, collider.get_mut::<ColliderTreeProxyKey>())
            {
                *key = ColliderTreeProxyKey::new(
                    ProxyId::new(index as u32),
                    ColliderTreeType::Standalone,
                );
            }
        });
    });
}

pub(super) fn bounds_of(collider: &Collider, position: Vector, rotation: Rotation) -> ColliderAabb {
    collider.aabb(position, rotation)
}

pub(super) fn insert_leaf(tree: &mut ColliderTree, bounds: ColliderAabb, proxy: u32) {
    tree.bvh.insert_primitive(bounds.into(), proxy, &mut tree.workspace.insertion_stack);
}

/// The contacts that the solver is given.
#[derive(SystemParam)]
pub(super) struct Constraints<'w> {
    graph: ResMut<'w, ConstraintGraph>,
}

impl Constraints<'_> {
    pub(super) fn add(&mut self, edge: &mut ContactEdge, contact: &ContactPair) {
        for _ in &contact.manifolds {
            self.graph.push_manifold(edge, contact);
        }
    }

    pub(super) fn clear(&mut self, pairs: &Pairs, contacts: &mut ContactGraph) {
        self.graph.clear();
        for pair in pairs.iter() {
            if let Some(edge) = contacts.get_edge_mut_by_id(pair.id) {
                edge.constraint_handles.clear();
            }
        }
    }
}
