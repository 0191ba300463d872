//! What avian's solver is given in a step, and what is kept of its results.

use avian::{
    dynamics::{
        integrator::VelocityIntegrationData, rigid_body::forces::AccumulatedLocalAcceleration,
    },
    prelude::*,
};
use bevy::{ecs::entity::EntityHashMap, prelude::*};

use super::{
    avian,
    bodies::{Role, Roles},
    carried::sent::{Impulse, SolverMemory},
    contacts::{Pair, Pairs},
    keys::Digest,
    sleep::Rest,
    version::{self, Constraints, Solved},
};

/// How many points with the same features are told apart.
const REPEATS_MAX: usize = 8;

/// Has avian move the bodies that are awake or kinematic, and no others.
pub(crate) fn choose_bodies(
    mut commands: Commands,
    bodies: Query<(Entity, Has<Solved>), With<RigidBody>>,
    roles: Roles,
    rest: Res<Rest>,
) {
    for (body, is_solved) in &bodies {
        let moves = roles.of(body) == Role::Kinematic || rest.is_awake(body);
        if moves && !is_solved {
            commands.entity(body).queue(version::start_solving);
        } else if !moves && is_solved {
            commands.entity(body).queue(version::stop_solving);
        }
    }
}

/// The body that keeps a pair's impulses, if the pair is solved in this step.
fn keeper(pair: &Pair, contact: &ContactPair, rest: &Rest) -> Option<Entity> {
    let is_solid = contact.is_touching() && contact.generates_constraints();
    pair.movers().next().filter(|&body| is_solid && rest.is_awake(body))
}

/// A name for each of a pair's points that lasts while the same features of the two shapes touch. If two share a
/// name, one starts from a wrong guess, and does so on every machine.
fn point_keys(pair: &Pair, contact: &ContactPair) -> Vec<u16> {
    let mut keys: Vec<u16> = Vec::new();
    for point in contact.manifolds.iter().flat_map(|manifold| &manifold.points) {
        let Digest(digest) = pair.key.with(point.feature_id1.0).with(point.feature_id2.0);
        let mut key = digest as u16;
        // Round shapes and the triangles of a mesh give several points the same features.
        for _ in 0..REPEATS_MAX {
            if !keys.contains(&key) {
                break;
            }
            key = key.wrapping_add(1);
        }
        keys.push(key);
    }
    keys
}

/// Gives the solver the contacts of the bodies that are awake, in order, each with the last frame's impulses.
pub(crate) fn prepare(
    pairs: Res<Pairs>,
    rest: Res<Rest>,
    memories: Query<&SolverMemory>,
    mut graph: ResMut<ContactGraph>,
    mut constraints: Constraints,
) {
    constraints.clear(&pairs, &mut graph);
    for pair in pairs.iter() {
        let Some((edge, contact)) = graph.get_mut_by_id(pair.id) else { continue };
        let Some(body) = keeper(pair, contact, &rest) else { continue };
        let impulses = memories.get(body).map_or(&[][..], |memory| &memory.impulses);
        let keys = point_keys(pair, contact);
        let points = contact.manifolds.iter_mut().flat_map(|manifold| &mut manifold.points);
        for (point, key) in points.zip(keys) {
            if let Ok(found) = impulses.binary_search_by_key(&key, |impulse| impulse.key) {
                point.warm_start_normal_impulse = impulses[found].normal;
                #[allow(clippy::useless_conversion, reason = "a plain number in two dimensions")]
                let tangent = impulses[found].tangent.into();
                point.warm_start_tangent_impulse = tangent;
            }
        }
        constraints.add(edge, contact);
    }
}

pub(crate) fn remember(
    pairs: Res<Pairs>,
    rest: Res<Rest>,
    graph: Res<ContactGraph>,
    mut memories: Query<(Entity, &mut SolverMemory)>,
) {
    let mut kept: EntityHashMap<Vec<Impulse>> = EntityHashMap::default();
    for pair in pairs.iter() {
        let Some((_, contact)) = graph.get_by_id(pair.id) else { continue };
        let Some(body) = keeper(pair, contact, &rest) else { continue };
        let points = contact.manifolds.iter().flat_map(|manifold| &manifold.points);
        let pressed = points
            .zip(point_keys(pair, contact))
            .filter(|(point, _)| point.warm_start_normal_impulse > 0.0);
        #[allow(clippy::useless_conversion, reason = "a plain number in two dimensions")]
        kept.entry(body).or_default().extend(pressed.map(|(point, key)| Impulse {
            key,
            normal: point.warm_start_normal_impulse,
            tangent: point.warm_start_tangent_impulse.into(),
        }));
    }
    for (body, mut memory) in memories.iter_mut().filter(|(body, _)| rest.is_awake(*body)) {
        let mut impulses = kept.remove(&body).unwrap_or_default();
        impulses.sort_by_key(|impulse| impulse.key);
        impulses.dedup_by_key(|impulse| impulse.key);
        if !(impulses.is_empty() && memory.impulses.is_empty()) {
            *memory.impulses = impulses;
        }
    }
}

/// Leaves nothing of this step in avian's own state.
pub(crate) fn clear(
    pairs: Res<Pairs>,
    mut graph: ResMut<ContactGraph>,
    mut constraints: Constraints,
    mut forces: Query<&mut VelocityIntegrationData>,
    mut local_forces: Query<
        &mut AccumulatedLocalAcceleration,
        Changed<AccumulatedLocalAcceleration>,
    >,
) {
    constraints.clear(&pairs, &mut graph);
    // avian adds gravity to every dynamic body, and takes it off only those that it has moved.
    for mut force in &mut forces {
        force.set_if_neq(VelocityIntegrationData::default());
    }
    // avian 0.8 clears these without telling Bevy, and the history would keep them.
    for mut force in &mut local_forces {
        force.set_changed();
    }
}
