//! A strip of floor between two walls, on which players push crates and throw balls.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::{Button, Net, Settings};
use revenant_bevy::{step::*, *};

use super::*;
pub(super) use crate::rig::link;

pub(super) type Rig = crate::rig::Rig<Hands>;
pub(super) type Strip = Scheduled<Hands>;

/// The margins of a client whose inputs come on time, and of one whose inputs never do.
pub(super) const ON_TIME: f32 = 1.25;
pub(super) const LATE: f32 = -3.0;

#[derive(Net, Clone, Copy, Default)]
pub(super) struct Hands {
    pub(super) walk: i8,
    /// It counts only on the ground.
    pub(super) hop: Button,
    pub(super) throw: Button,
    /// Moves the walker up by writing its `Transform`.
    pub(super) rise: Button,
    /// Has the server push every crate, after that frame's physics.
    pub(super) gust: Button,
    pub(super) aim: Button,
}

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider = ball(0.5), LockedAxes::ROTATION_LOCKED)]
#[require(CollidingEntities, CollisionEventsEnabled, Bumps)]
pub(super) struct Walker;

/// How many contacts a walker has begun and ended.
#[derive(Component, revenant::Component, Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Bumps(pub(super) u32, pub(super) u32);

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider = slab(1.0, 1.0))]
pub(super) struct Crate;

/// A body whose two colliders are local children.
#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic)]
pub(super) struct Dumbbell;

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Static, Collider = slab(3.0, 0.2))]
pub(super) struct Shelf;

/// It lasts until this frame.
#[derive(Component, revenant::Component, Clone, PartialEq)]
#[require(RigidBody::Dynamic, Collider = ball(0.2), ColliderDensity(5.0))]
pub(super) struct Ball(u64);

pub(super) fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

type Walking = (
    &'static ControlledBy,
    &'static mut LinearVelocity,
    &'static mut Transform,
    &'static CollidingEntities,
);

fn walk(
    mut walkers: Query<Walking, With<Walker>>,
    inputs: Res<Inputs<Hands>>,
    level: SpatialQuery,
) {
    for (player, mut velocity, mut place, touching) in &mut walkers {
        let hands = inputs.of(player);
        velocity.0 = vector(f32::from(hands.walk), velocity.y);
        let ahead = vector(place.translation.x + 0.6, place.translation.y);
        let is_blocked = level.cast_ray(ahead, RIGHT, 0.5, true, &default()).is_some();
        if hands.hop.pressed() && !touching.is_empty() {
            velocity.y = if is_blocked { 5.0 } else { 3.0 };
        }
        if hands.rise.pressed() {
            place.translation.y += 1.0;
        }
    }
}

fn throw(
    mut commands: Commands,
    walkers: Query<(&ControlledBy, &Transform)>,
    balls: Query<(Entity, &Ball)>,
    inputs: Res<Inputs<Hands>>,
    frame: Res<NetFrame>,
) {
    let frame = frame.frame().number();
    for (player, place) in walkers.iter().filter(|(player, _)| inputs.of(*player).throw.pressed()) {
        let hand = at(place.translation.x, place.translation.y + 0.8)
            .with_rotation(Quat::from_rotation_z(place.translation.x));
        for speed in [7.0, -6.0] {
            commands
                .spawn_for(player, (Ball(frame + 50), hand, LinearVelocity(vector(speed, 1.0))));
        }
    }
    for (ball, _) in balls.iter().filter(|(_, ball)| ball.0 <= frame) {
        commands.despawn_replicated(ball);
    }
}

fn welcome(mut commands: Commands, inputs: Res<Inputs<Hands>>) {
    for player in inputs.joined() {
        let x = f32::from(player.seat()) * 8.0 - 4.0;
        commands.spawn_replicated((Walker, at(x, 0.5), ControlledBy(player)));
    }
}

fn blow(mut crates: Query<Forces, With<Crate>>, inputs: Res<Inputs<Hands>>) {
    if inputs.iter().any(|(_, hands)| hands.gust.pressed()) {
        for mut forces in &mut crates {
            forces.apply_force(vector(20.0, 150.0));
            forces.apply_local_force(vector(0.0, 30.0));
        }
    }
}

pub(super) fn rules(app: &mut App) {
    app.add_plugins(net::NetPhysicsPlugins::default());
    app.replicate::<Walker>().replicate::<Bumps>().replicate::<Crate>().replicate::<Dumbbell>();
    app.replicate::<Shelf>().replicate::<Ball>();
    app.add_systems(GameStep, (walk, throw).chain().before(PhysicsSystems::First));
    app.add_systems(ServerStep, (welcome, blow));

    app.add_observer(|start: On<CollisionStart>, mut bumps: Query<&mut Bumps>| {
        bumps.get_mut(start.collider1).into_iter().for_each(|mut bumps| bumps.0 += 1);
    });
    app.add_observer(|end: On<CollisionEnd>, mut bumps: Query<&mut Bumps>| {
        bumps.get_mut(end.collider1).into_iter().for_each(|mut bumps| bumps.1 += 1);
    });
    app.add_observer(|add: On![Add, Dumbbell], mut commands: Commands| {
        commands
            .entity(add.entity)
            .insert(children![(ball(0.3), at(-0.5, 0.0)), (slab(0.6, 0.6), at(0.5, 0.0))]);
    });

    // A client builds the level in the other order, so that nothing can depend on avian's.
    let mut level = [
        (slab(40.0, 1.0), at(0.0, -0.5)),
        (slab(8.0, 40.0), at(-12.0, 0.0)),
        (slab(8.0, 40.0), at(12.0, 0.0)),
    ];
    if app.is_plugin_added::<MirrorPlugin<Strip>>() {
        level.reverse();
    }
    app.add_systems(Startup, move |mut commands: Commands| {
        for part in level.clone() {
            commands.spawn((RigidBody::Static, part));
        }
    });
}

pub(super) fn open() -> Rig {
    Rig::new(rules, Settings::default(), 1)
}

pub(super) fn spawn(rig: &mut Rig, bundle: impl Bundle) -> Entity {
    rig.server.world_mut().spawn((Replicate, bundle)).id()
}

/// A stack of three crates, a small one, a dumbbell, and a shelf with one more crate. Everyone predicts them.
pub(super) fn furnish(rig: &mut Rig) {
    for (x, y) in [(0.0, 0.5), (0.1, 1.5), (-0.1, 2.5), (-5.0, 3.6)] {
        spawn(rig, (Crate, at(x, y), PredictedByAll));
    }
    spawn(rig, (Crate, at(3.0, 0.4).with_scale(Vec3::splat(0.7)), PredictedByAll));
    spawn(rig, (Dumbbell, at(-2.0, 1.0).with_rotation(Quat::from_rotation_z(0.4)), PredictedByAll));
    spawn(rig, (Shelf, at(-5.0, 3.001_23)));
}

/// All that a client can predict, from frame 200 to `end`.
pub(super) fn romp(frame: u64, end: u64) -> Hands {
    let every = |period: u64| Button::new(false, frame.is_multiple_of(period));
    let hands = Hands {
        walk: if frame % 400 < 200 { -3 } else { 3 } + (frame % 3) as i8 - 1,
        hop: every(41),
        throw: every(29),
        rise: every(233),
        ..default()
    };
    if (200..end).contains(&frame) { hands } else { default() }
}

pub(super) fn only<T: Component>(app: &mut App) -> Entity {
    let world = app.world_mut();
    world.query_filtered::<Entity, With<T>>().single(world).unwrap()
}

pub(super) fn twin(rig: &Rig, client: usize, entity: Entity) -> Entity {
    let id = rig.server.world().resource::<Server<Strip>>().entities().id(entity).unwrap();
    rig.clients[client].world().resource::<Client<Strip>>().entities().entity(id).unwrap()
}

pub(super) fn place(app: &App, entity: Entity) -> Vec3 {
    app.world().get::<Transform>(entity).unwrap().translation
}

/// Fails with the reason for the first correction from now on.
pub(super) fn forbid_corrections(app: &mut App) {
    app.world_mut().resource_mut::<Messages<ClientNotice>>().clear();
    app.add_systems(Last, |mut notices: MessageReader<ClientNotice>| {
        for ClientNotice(notice) in notices.read() {
            assert!(!matches!(notice, revenant::OwnerNotice::Corrected { .. }), "{notice:?}");
        }
    });
}
