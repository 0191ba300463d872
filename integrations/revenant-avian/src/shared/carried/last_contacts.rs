//! The contacts that one frame leaves to the next, and their form in a save.
//!
//! avian's graph holds Bevy's entities, which mean nothing to another app. So after each of its frames the server notes
//! the key of each, and a save has the keys in their place. The pairs themselves are copied only for a save.

use std::{collections::BTreeMap, sync::Arc};

use avian::{
    collision::contact_types::{
        ContactEdge, ContactEdgeFlags, ContactPairFlags, ContactPoint, PackedFeatureId,
    },
    prelude::*,
};
use bevy::{
    ecs::{entity::EntityHashMap, system::SystemParam},
    prelude::*,
};
use revenant::{
    Net,
    schema::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError, to_bytes},
};
use revenant_bevy::ReplicationAppExt;

use super::{
    avian,
    bodies::{Role, Roles},
    keys::{Digest, Keys},
    space::{self, Linear, Tangent},
};

pub(crate) fn list(app: &mut App) {
    app.init_resource::<LastContacts>().save_resource::<LastContacts>();
    app.init_resource::<ServerHasStepped>();
}

/// The contacts as the last physics step left them. It rolls back in place of avian's graph, which observers change
/// at any time.
#[derive(Resource, Clone, Default)]
pub(crate) struct LastContacts {
    graph: Arc<ContactGraph>,
    /// On the server, once a frame has ended: the name of each collider and body in the graph, but for debris.
    names: Arc<EntityHashMap<u64>>,
    /// The pairs of a save, until the next frame has put them in the graph.
    loaded: Option<Arc<SavedContacts>>,
}

impl LastContacts {
    pub(crate) fn new(graph: ContactGraph) -> Self {
        Self { graph: Arc::new(graph), names: Arc::default(), loaded: None }
    }

    pub(crate) fn graph(&self) -> &ContactGraph {
        &self.graph
    }

    fn to_saved(&self) -> SavedContacts {
        let pairs = self.graph.iter_active().filter_map(|pair| SavedPair::of(pair, &self.names));
        let mut saved = SavedContacts { pairs: pairs.collect() };
        // A value has a largest size. Physics goes on alike without the points, and so do the collision events.
        if to_bytes(&saved).is_err() {
            for pair in &mut saved.pairs {
                pair.manifolds.clear();
            }
        }
        saved
    }
}

impl Net for LastContacts {
    fn shape(hints: Hints) -> Shape {
        SavedContacts::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        match &self.loaded {
            Some(loaded) => loaded.encode(hints, out),
            None => self.to_saved().encode(hints, out),
        }
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let loaded = SavedContacts::decode(hints, input)?;
        Ok(Self { loaded: Some(Arc::new(loaded)), ..default() })
    }
}

#[derive(Net)]
#[net(name = "avian::Contacts")]
struct SavedContacts {
    pairs: Vec<SavedPair>,
}

#[derive(Net)]
struct SavedPair {
    colliders: [u64; 2],
    bodies: [Option<u64>; 2],
    flags: u16,
    manifolds: Vec<SavedManifold>,
}

impl SavedPair {
    fn of(pair: &ContactPair, names: &EntityHashMap<u64>) -> Option<Self> {
        let name = |entity: Entity| names.get(&entity).copied();
        Some(Self {
            colliders: [name(pair.collider1)?, name(pair.collider2)?],
            bodies: [pair.body1, pair.body2].map(|body| name(body?)),
            flags: pair.flags.bits(),
            manifolds: pair.manifolds.iter().map(SavedManifold::of).collect(),
        })
    }

    fn add_to(&self, graph: &mut ContactGraph, mut entity_of: impl FnMut(u64) -> Entity) {
        let [collider1, collider2] = self.colliders.map(&mut entity_of);
        let [body1, body2] = self.bodies.map(|body| body.map(&mut entity_of));
        if collider1 == collider2 {
            return;
        }
        let edge = ContactEdge { body1, body2, ..ContactEdge::new(collider1, collider2) };
        let added = graph.add_edge_with(edge, |pair| {
            pair.body1 = body1;
            pair.body2 = body2;
            pair.flags = ContactPairFlags::from_bits_truncate(self.flags);
            pair.manifolds = self.manifolds.iter().map(SavedManifold::to_manifold).collect();
        });
        if let Some((edge, pair)) = added.and_then(|id| graph.get_mut_by_id(id)) {
            edge.flags.set(ContactEdgeFlags::TOUCHING, pair.is_touching());
        }
    }
}

#[derive(Net)]
struct SavedManifold {
    #[net(max = space::MANIFOLD_POINTS_MAX)]
    points: Vec<SavedPoint>,
    normal: Linear,
    friction: f32,
    restitution: f32,
    surface_velocity: space::SurfaceVelocity,
}

impl SavedManifold {
    fn of(manifold: &ContactManifold) -> Self {
        Self {
            points: manifold.points.iter().map(SavedPoint::of).collect(),
            normal: manifold.normal.into(),
            friction: manifold.friction,
            restitution: manifold.restitution,
            surface_velocity: space::surface_velocity_of(manifold),
        }
    }

    fn to_manifold(&self) -> ContactManifold {
        let points = self.points.iter().map(SavedPoint::to_point);
        let mut manifold = ContactManifold::new(points, self.normal.into());
        manifold.friction = self.friction;
        manifold.restitution = self.restitution;
        space::set_surface_velocity(&mut manifold, self.surface_velocity);
        manifold
    }
}

#[derive(Net)]
struct SavedPoint {
    anchors: [Linear; 2],
    point: Linear,
    penetration: f32,
    normal_impulse: f32,
    normal_speed: f32,
    warm_start_normal: f32,
    warm_start_tangent: Tangent,
    features: [u32; 2],
}

#[allow(clippy::useless_conversion, reason = "a tangent is a plain number in two dimensions")]
impl SavedPoint {
    fn of(point: &ContactPoint) -> Self {
        Self {
            anchors: [point.anchor1.into(), point.anchor2.into()],
            point: point.point.into(),
            penetration: point.penetration,
            normal_impulse: point.normal_impulse,
            normal_speed: point.normal_speed,
            warm_start_normal: point.warm_start_normal_impulse,
            warm_start_tangent: point.warm_start_tangent_impulse.into(),
            features: [point.feature_id1.0, point.feature_id2.0],
        }
    }

    fn to_point(&self) -> ContactPoint {
        let [anchor1, anchor2] = self.anchors.map(Into::into);
        ContactPoint {
            normal_impulse: self.normal_impulse,
            normal_speed: self.normal_speed,
            warm_start_normal_impulse: self.warm_start_normal,
            warm_start_tangent_impulse: self.warm_start_tangent.into(),
            feature_id1: PackedFeatureId(self.features[0]),
            feature_id2: PackedFeatureId(self.features[1]),
            ..ContactPoint::new(anchor1, anchor2, self.point.into(), self.penetration)
        }
    }
}

type Physical = Or<(With<Collider>, With<RigidBody>)>;

#[derive(SystemParam)]
pub(crate) struct Names<'w, 's> {
    keys: Keys<'w, 's>,
    living: Query<'w, 's, (Entity, Has<Sensor>), Physical>,
}

impl Names<'_, '_> {
    /// One that has gone since the physics step gets a name that no other app will find.
    fn of(&self, entity: Entity) -> u64 {
        match self.living.get(entity) {
            Ok((_, is_sensor)) => self.keys.of_collider(entity).with(is_sensor).0,
            Err(_) => Digest(3).with(entity.to_bits()).0,
        }
    }
}

/// Whether the schedule that has just run is the server's own, which ends a frame.
#[derive(Resource, Default)]
pub(crate) struct ServerHasStepped(bool);

pub(crate) fn note_server_step(mut has_stepped: ResMut<ServerHasStepped>) {
    has_stepped.0 = true;
}

/// A key may follow from a pose, so it is noted as the frame ends, when all is as a loaded match will have it.
pub(crate) fn note_names(
    mut last: ResMut<LastContacts>,
    mut has_stepped: ResMut<ServerHasStepped>,
    names: Names,
    roles: Roles,
) {
    if !std::mem::take(&mut has_stepped.0) {
        return;
    }
    let mut noted: EntityHashMap<u64> = EntityHashMap::default();
    for pair in last.graph.iter_active() {
        for (collider, body) in [(pair.collider1, pair.body1), (pair.collider2, pair.body2)] {
            if roles.of(body) == Role::Debris {
                continue;
            }
            for entity in [Some(collider), body].into_iter().flatten() {
                noted.entry(entity).or_insert_with(|| names.of(entity));
            }
        }
    }
    last.names = Arc::new(noted);
}

/// Gives the pairs of a save this app's entities.
pub(crate) fn take_up_loaded(mut commands: Commands, mut last: ResMut<LastContacts>, names: Names) {
    let Some(loaded) = &last.loaded else { return };
    let mut entities: BTreeMap<u64, Entity> =
        names.living.iter().map(|(entity, _)| (names.of(entity), entity)).collect();
    // What it touched must still hear that a contact with a despawned collider has ended.
    let mut stand_ins: Vec<Entity> = Vec::new();
    let mut entity_of = |name: u64| {
        *entities.entry(name).or_insert_with(|| {
            let stand_in = commands.spawn_empty().id();
            stand_ins.push(stand_in);
            stand_in
        })
    };
    let mut graph = ContactGraph::default();
    for pair in &loaded.pairs {
        pair.add_to(&mut graph, &mut entity_of);
    }
    for stand_in in stand_ins {
        commands.entity(stand_in).despawn();
    }
    *last = LastContacts::new(graph);
}
