//! The pairs of colliders that may touch, found afresh in each frame and put in one order, and their events.

use avian::{
    collider_tree::{ColliderTreeProxyKey, ColliderTreeType, MovedProxies},
    collision::contact_types::{ContactEdge, ContactId},
    prelude::*,
};
use bevy::{
    ecs::{entity::EntityHashMap, query::Allow},
    prelude::*,
};
use revenant_bevy::step::Echo;

use super::{
    avian,
    bodies::{Role, Roles},
    carried::last_contacts::LastContacts,
    keys::{Digest, Keys},
};

/// The pairs of the running step, in the order that they are solved in.
#[derive(Resource, Default, Deref)]
pub(crate) struct Pairs(Vec<Pair>);

pub(crate) struct Pair {
    pub(crate) id: ContactId,
    pub(crate) key: Digest,
    pub(crate) bodies: [Option<Entity>; 2],
    pub(crate) roles: [Role; 2],
}

impl Pair {
    /// Its dynamic bodies.
    pub(crate) fn movers(&self) -> impl Iterator<Item = Entity> {
        self.bodies
            .into_iter()
            .zip(self.roles)
            .filter_map(|(body, role)| body.filter(|_| role.is_dynamic()))
    }
}

fn clear(colliding: &mut Query<&mut CollidingEntities, Allow<Echo>>) {
    for mut others in colliding.iter_mut().filter(|others| !others.is_empty()) {
        others.clear();
    }
}

/// Lets the systems that run before physics read the contacts of the frame before, in a replay too.
pub(crate) fn restore(
    last: Res<LastContacts>,
    mut graph: ResMut<ContactGraph>,
    living: Query<(), (With<Collider>, Allow<Echo>)>,
    mut colliding: Query<&mut CollidingEntities, Allow<Echo>>,
) {
    graph.clone_from(last.graph());
    clear(&mut colliding);
    for pair in last.graph().iter_active() {
        let (first, second) = (pair.collider1, pair.collider2);
        if !living.contains(first) || !living.contains(second) {
            graph.remove_edge(first, second);
        } else if pair.is_touching() {
            for (one, other) in [(first, second), (second, first)] {
                if let Ok(mut others) = colliding.get_mut(one) {
                    others.insert(other);
                }
            }
        }
    }
}

/// Has avian's broad phase look for every pair, as if nothing had ever touched.
pub(crate) fn forget(
    mut graph: ResMut<ContactGraph>,
    mut moved: ResMut<MovedProxies>,
    colliders: Query<(&ColliderTreeProxyKey, Has<Sensor>), Without<ColliderDisabled>>,
    mut colliding: Query<&mut CollidingEntities, Allow<Echo>>,
) {
    *graph = ContactGraph::default();
    clear(&mut colliding);
    for (&key, is_sensor) in &colliders {
        if key != ColliderTreeProxyKey::PLACEHOLDER
            && (is_sensor || key.tree_type() != ColliderTreeType::Static)
        {
            moved.insert(key);
        }
    }
}

/// Whether two colliders whose bounds overlap are looked at for contacts.
fn can_touch(roles: [Role; 2], has_sensor: bool) -> bool {
    match roles {
        [Role::Debris, other] | [other, Role::Debris] => {
            matches!(other, Role::Debris | Role::Obstacle) && !has_sensor
        }
        [Role::Obstacle, Role::Obstacle] => has_sensor,
        _ => true,
    }
}

pub(crate) fn put_in_order(
    mut graph: ResMut<ContactGraph>,
    mut pairs: ResMut<Pairs>,
    keys: Keys,
    roles: Roles,
    colliders: Query<(&ColliderAabb, Has<Sensor>, Has<ColliderOf>)>,
) {
    let found = std::mem::take(&mut *graph);
    let mut known: EntityHashMap<Digest> = EntityHashMap::default();
    let mut sorted = Vec::new();
    for pair in found.iter_active() {
        let Ok([first, second]) = colliders.get_many([pair.collider1, pair.collider2]) else {
            continue;
        };
        let pair_roles = [roles.of(pair.body1), roles.of(pair.body2)];
        let has_sensor = first.1 || second.1 || !first.2 || !second.2;
        // The trees' leaves are looser than the bounds, by an amount that differs between machines.
        if !first.0.intersects(second.0) || !can_touch(pair_roles, has_sensor) {
            continue;
        }
        let mut sides =
            [(pair.collider1, pair.body1), (pair.collider2, pair.body2)].map(|(collider, body)| {
                (
                    *known.entry(collider).or_insert_with(|| keys.of_collider(collider)),
                    collider,
                    body,
                )
            });
        sides.sort();
        // Debris comes last, where it cannot change the order of the rest.
        sorted.push((pair_roles.contains(&Role::Debris), sides, pair.flags));
    }
    sorted.sort_by_key(|&(is_debris, [first, second], _)| (is_debris, first.0, second.0));

    pairs.0.clear();
    for (_, [(key1, collider1, body1), (key2, collider2, body2)], flags) in sorted {
        let edge = ContactEdge { body1, body2, ..ContactEdge::new(collider1, collider2) };
        let added = graph.add_edge_with(edge, |pair| {
            pair.body1 = body1;
            pair.body2 = body2;
            pair.flags = flags;
        });
        if let Some(id) = added {
            let roles = [roles.of(body1), roles.of(body2)];
            pairs.0.push(Pair { id, key: key1.with(key2.0), bodies: [body1, body2], roles });
        }
    }
}

/// To avian every contact is new, so its own events are off, and these come from comparing two frames.
pub(crate) fn report(
    last: Res<LastContacts>,
    graph: Res<ContactGraph>,
    listening: Query<(), With<CollisionEventsEnabled>>,
    mut starts: MessageWriter<CollisionStart>,
    mut ends: MessageWriter<CollisionEnd>,
) {
    let is_news = |pair: &ContactPair, other: &ContactGraph| {
        (listening.contains(pair.collider1) || listening.contains(pair.collider2))
            && other.get(pair.collider1, pair.collider2).is_none_or(|(_, pair)| !pair.is_touching())
    };
    for pair in last.graph().iter_active_touching().filter(|pair| is_news(pair, &graph)) {
        let &ContactPair { collider1, collider2, body1, body2, .. } = pair;
        ends.write(CollisionEnd { collider1, collider2, body1, body2 });
    }
    for pair in graph.iter_active_touching().filter(|pair| is_news(pair, last.graph())) {
        let &ContactPair { collider1, collider2, body1, body2, .. } = pair;
        starts.write(CollisionStart { collider1, collider2, body1, body2 });
    }
}

pub(crate) fn keep(graph: Res<ContactGraph>, mut last: ResMut<LastContacts>) {
    *last = LastContacts::new(graph.clone());
}
