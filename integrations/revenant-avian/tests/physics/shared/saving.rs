//! Physics that goes on in another app: from a save, and on a standby.

use std::collections::BTreeMap;

use avian::prelude::*;
use bevy::prelude::*;
use revenant::{Frame, Save, Settings, transport::Offline};
use revenant_bevy::{step::*, *};

use super::{game::*, joints::Hinge, *};

/// A sum of all that a system before physics can learn of the frame before.
#[derive(Component, revenant::Component, Clone, Default, PartialEq)]
struct Felt {
    contacts: u32,
    impulse_bits: u32,
    distance_bits: u32,
    physics_nanos: u64,
}

/// A kinematic part of the level, which is not replicated.
#[derive(Component)]
struct Lift;

fn feel(
    mut feelers: Query<(Entity, &mut Felt, &CollidingEntities)>,
    collisions: Collisions,
    level: SpatialQuery,
    time: Res<Time<Physics>>,
) {
    for (entity, mut felt, touching) in &mut feelers {
        felt.contacts += touching.len() as u32;
        for pair in collisions.collisions_with(entity) {
            let bits = pair.total_normal_impulse_magnitude().to_bits();
            felt.impulse_bits = felt.impulse_bits.wrapping_add(bits);
        }
        for x in [-2.4, -1.6, 3.0, 6.0] {
            if let Some(hit) = level.cast_ray(vector(x, 2.5), DOWN, 9.0, true, &default()) {
                felt.distance_bits = felt.distance_bits.wrapping_add(hit.distance.to_bits());
            }
        }
        felt.physics_nanos = time.elapsed().as_nanos() as u64;
    }
}

/// Turns the lift round, and rains crates on the feelers. Each is despawned while it touches one.
fn stir(
    mut commands: Commands,
    mut lift: Single<&mut LinearVelocity, With<Lift>>,
    feelers: Query<(&Position, &CollidingEntities), With<Felt>>,
    drops: Query<(), With<Raindrop>>,
    frame: Res<NetFrame>,
) {
    let frame = frame.frame().number();
    if frame.is_multiple_of(35) {
        lift.y = if frame.is_multiple_of(70) { 1.0 } else { -1.0 };
    }
    for (position, touching) in &feelers {
        if frame % 25 == 10 {
            commands.spawn_replicated((Raindrop, at(position.x + 0.1, position.y + 1.0)));
        }
        for &drop in touching.iter().filter(|&&other| drops.contains(other)) {
            commands.despawn_replicated(drop);
        }
    }
}

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider = ball(0.2))]
struct Raindrop;

fn workshop(app: &mut App) {
    rules(app);
    app.replicate_as::<RevoluteJoint, Hinge>().replicate::<Felt>().replicate::<Raindrop>();
    app.add_systems(GameStep, feel.before(PhysicsSystems::First)).add_systems(ServerStep, stir);
    app.add_systems(Startup, |mut commands: Commands| {
        commands.spawn((Lift, RigidBody::Kinematic, slab(1.5, 0.2), at(6.0, 0.3)));
        let tilted = at(-7.0, 0.3).with_rotation(Quat::from_rotation_z(0.3));
        let parts = children![(slab(1.0, 0.4), at(0.1, 0.1).with_scale(Vec3::splat(1.3)))];
        commands.spawn((RigidBody::Static, tilted, parts));
        let step = (RigidBody::Static, slab(1.1, 0.3), at(0.37, 0.11));
        let wing = at(-5.3, 0.1).with_rotation(Quat::from_rotation_z(0.13));
        commands.spawn((wing, children![(at(0.01, 0.07), children![step])]));
    });
}

/// The furniture, a chain with a motor, and feelers on the floor, on the lift and on two slopes. Returns the top of the stack.
fn open_workshop() -> (Rig, Entity) {
    let mut rig = Rig::new(workshop, Settings::default(), 1);
    furnish(&mut rig);
    let top = spawn(&mut rig, (Crate, at(0.0, 3.5), PredictedByAll));
    let mut above = spawn(&mut rig, (Shelf, at(2.5, 7.6)));
    for (y, speed) in [(6.4, None), (5.2, Some(2.0))] {
        let link = spawn(&mut rig, (Crate, at(2.5, y).with_scale(Vec3::splat(0.7))));
        let hinge = RevoluteJoint::try_from(Hinge(above.into(), link.into(), speed)).unwrap();
        spawn(&mut rig, hinge);
        above = link;
    }
    for (x, y) in [(4.2, 0.5), (6.0, 0.9), (-7.0, 1.2), (-4.9, 1.1)] {
        spawn(&mut rig, (Walker, Felt::default(), at(x, y)));
    }
    (rig, top)
}

fn server(app: &App) -> &Server<Strip> {
    app.world().resource()
}

fn resume(save: &Save) -> App {
    let mut app = crate::rig::app(PublishPlugin::<Strip>::default(), workshop);
    let save = Save::from_bytes(&save.to_bytes()).unwrap();
    let game = Strip::new(app.world());
    let resumed = Server::resume(app.world(), game, Settings::default(), &save, Offline).unwrap();
    app.insert_resource(resumed);
    app
}

fn is_asleep(app: &App, body: Entity) -> bool {
    app.world().get(body) == Some(&LinearVelocity::ZERO)
}

#[test]
fn a_resumed_match_has_the_checksums_of_one_that_never_stopped() {
    let (mut rig, top) = open_workshop();
    let mut checksums: BTreeMap<Frame, u64> = BTreeMap::new();
    let mut saves: Vec<Save> = Vec::new();
    let mut asleep_in_saves: Vec<bool> = Vec::new();
    for frame in 1..=330 {
        rig.rest_to(frame);
        let committed = rig.authority().committed();
        checksums.insert(committed.frame(), committed.checksum());
        // One whole shower is saved in each of its frames.
        if frame <= 290 && (frame % 40 == 1 || (35..60).contains(&frame)) {
            saves.push(server(&rig.server).save().unwrap());
            asleep_in_saves.push(is_asleep(&rig.server, top));
        }
    }
    assert!(asleep_in_saves.contains(&true) && asleep_in_saves.contains(&false));

    for save in saves {
        let mut app = resume(&save);
        for _ in 0..if save.frame().number() % 40 == 1 { 40 } else { 3 } {
            app.update();
            let committed = server(&app).authority().committed();
            let (from, frame) = (save.frame(), committed.frame());
            assert!(frame > from);
            assert_eq!(committed.checksum(), checksums[&frame], "from {from}, at {frame}");
        }
    }
}

#[test]
fn a_match_that_is_saved_again_before_its_next_frame_loses_nothing() {
    let (mut rig, _) = open_workshop();
    rig.rest_to(50);
    let loaded = resume(&server(&rig.server).save().unwrap());

    let mut app = resume(&server(&loaded).save().unwrap());
    app.update();

    rig.rest_to(51);
    assert_eq!(server(&app).authority().world().checksum(), rig.authority().world().checksum());
}

#[test]
fn a_slowed_and_paused_clock_is_saved() {
    let (mut rig, _) = open_workshop();
    rig.server.world_mut().resource_mut::<Time<Physics>>().set_relative_speed(0.5);
    rig.rest_to(20);
    rig.server.world_mut().resource_mut::<Time<Physics>>().pause();
    rig.rest_to(25);

    let mut app = resume(&server(&rig.server).save().unwrap());
    app.update();

    let [before, after] = [&rig.server, &app].map(|app| app.world().resource::<Time<Physics>>());
    assert!(after.is_paused() && after.relative_speed() == 0.5);
    assert_eq!(after.elapsed(), before.elapsed());
}

#[test]
fn a_standby_has_the_servers_checksum_in_every_frame_and_goes_on_with_the_same_bodies() {
    let (mut rig, top) = open_workshop();
    rig.join(link(100), LATE);
    rig.rest_to(45);
    rig.add_standby(link(4));
    let mut checksums: BTreeMap<Frame, u64> = BTreeMap::new();
    let mut standbys_checksums: BTreeMap<Frame, u64> = BTreeMap::new();

    for frame in 46..420 {
        rig.play_to(frame, |_, frame| romp(frame, 400));
        if frame == 150 {
            spawn(&mut rig, (Dumbbell, at(-1.8, 2.0).with_scale(Vec3::splat(1.2))));
        }
        let committed = rig.authority().committed();
        checksums.insert(committed.frame(), committed.checksum());
        let standby = rig.standby().standby();
        standbys_checksums.extend(standby.frame().zip(standby.world().map(|all| all.checksum())));
    }

    assert!(rig.authority().stats().rollbacks > 100);
    standbys_checksums.retain(|frame, _| checksums.contains_key(frame));
    assert!(standbys_checksums.len() > 250, "{}", standbys_checksums.len());
    for (frame, checksum) in standbys_checksums {
        assert_eq!(checksum, checksums[&frame], "at {frame}");
    }

    let id = server(&rig.server).entities().id(top).unwrap();
    let standbys_top = rig.standby().entities().entity(id);
    rig.kill_server(|_, _| default());
    rig.rest_to(500);
    assert_eq!(server(&rig.server).entities().entity(id), standbys_top);
    assert_eq!((rig.authority().term(), rig.owner(0).term()), (1, Some(1)));
}

#[test]
fn a_match_with_more_contact_points_than_a_value_holds_is_saved_and_goes_on_alike() {
    let heap = |app: &mut App| {
        rules(app);
        // Each of these touches every crate.
        for place in 0..120 {
            let zone = (Sensor, slab(14.0, 2.0), at(0.0, place as f32 * 0.001));
            app.world_mut().spawn((RigidBody::Static, zone));
        }
    };
    let mut rig = Rig::new(heap, Settings::default(), 1);
    for place in 0..70 {
        let small = at(place as f32 * 0.18 - 6.3, 0.05).with_scale(Vec3::splat(0.1));
        spawn(&mut rig, (Crate, small, Bumps::default(), CollisionEventsEnabled));
    }
    rig.rest_to(2);
    let pairs = rig.server.world().resource::<ContactGraph>().iter_active_touching().count();
    assert!(pairs > 8000, "{pairs}");
    let save = server(&rig.server).save().unwrap();

    let mut app = crate::rig::app(PublishPlugin::<Strip>::default(), heap);
    let game = Strip::new(app.world());
    app.insert_resource(Server::resume(app.world(), game, default(), &save, Offline).unwrap());
    app.update();

    rig.rest_to(3);
    assert_eq!(server(&app).authority().world().checksum(), rig.authority().world().checksum());
}
