//! `Transform` beside the pose.

use avian::prelude::*;
use bevy::prelude::*;
use revenant_bevy::{Remote, step::PredictedByAll};

use super::{game::*, *};

#[test]
fn a_correction_is_drawn_as_a_glide() {
    let mut rig = open();
    rig.join(link(100), ON_TIME);
    rig.rest_to(200);
    let (walker, drawn) = (only::<Walker>(&mut rig.server), only::<Walker>(&mut rig.clients[0]));

    rig.server.world_mut().get_mut::<Transform>(walker).unwrap().translation.x += 1.0;
    let path = Vec::from_iter((200..240).map(|frame| {
        rig.rest_to(frame);
        place(&rig.clients[0], drawn).x
    }));

    assert!((path[39] - path[0] - 1.0).abs() < 1e-3, "{path:?}");
    assert!(path.windows(2).all(|step| (-1e-3..0.35).contains(&(step[1] - step[0]))), "{path:?}");
}

#[test]
fn a_body_under_a_parent_is_drawn_at_its_pose() {
    let mut rig = open();
    let parent =
        rig.server.world_mut().spawn(at(3.0, 1.0).with_rotation(Quat::from_rotation_z(0.5))).id();
    let child = spawn(&mut rig, (Crate, at(0.0, 1.0), ChildOf(parent)));

    rig.rest_to(200);

    let world = rig.server.world();
    let pose = Vec3::from(point(*world.get(child).unwrap()));
    assert!((pose.y - 0.5).abs() < 0.01);
    assert!(world.get::<GlobalTransform>(child).unwrap().translation().distance(pose) < 1e-4);
}

#[test]
fn a_part_of_the_level_moves_with_its_parent() {
    let mut rig = open();
    let level = rig
        .server
        .world_mut()
        .spawn((at(0.0, 0.0), children![(RigidBody::Static, slab(3.0, 0.2), at(0.0, 2.0))]))
        .id();
    rig.rest_to(10);

    rig.server.world_mut().get_mut::<Transform>(level).unwrap().translation.y = 3.0;
    let dropped = spawn(&mut rig, (Crate, at(0.0, 6.0)));
    rig.rest_to(100);

    assert!((place(&rig.server, dropped).y - 5.6).abs() < 0.01);
}

#[test]
fn a_client_has_a_bodys_scale_and_cannot_move_an_echo() {
    let mut rig = open();
    let large = spawn(&mut rig, (Crate, at(3.0, 1.0).with_scale(Vec3::splat(2.0))));
    rig.join(link(100), ON_TIME);
    rig.clients[0].add_observer(|add: On![Add, Remote], mut commands: Commands| {
        commands.entity(add.entity).insert(Transform::default());
    });

    rig.rest_to(200);

    let echo = rig.clients[0].world().entity(twin(&rig, 0, large));
    assert!(place(&rig.clients[0], echo.id()).distance(Vec3::new(3.0, 1.0, 0.0)) < 0.01);
    assert_eq!(echo.get::<Collider>().unwrap().scale().y, 2.0);
}

#[test]
fn a_body_can_be_taken_off_its_collider_and_put_back() {
    let mut rig = open();
    furnish(&mut rig);
    let held = spawn(&mut rig, (Crate, at(4.0, 9.0), PredictedByAll));
    rig.join(link(100), LATE);

    for frame in (210..300).step_by(10) {
        rig.play_to(frame, |_, frame| romp(frame, 300));
        let mut held = rig.server.world_mut().entity_mut(held);
        if held.take::<RigidBody>().is_none() {
            held.insert((RigidBody::Dynamic, Position(vector(4.0, 9.0))));
        }
    }
    let before = place(&rig.server, held);
    rig.rest_to(350);

    assert_eq!(place(&rig.server, held), before);
    assert!(before.y > 6.0, "{before}");
}

#[test]
fn numbers_that_are_not_finite_do_not_reach_avian() {
    let sent = net::NetPosition::from(&Position(vector(f32::NAN, f32::INFINITY)));
    assert_eq!(Position::from(sent), Position(vector(0.0, 0.0)));
    assert_eq!(Rotation::from(net::NetRotation::from(&Rotation::PLACEHOLDER)), Rotation::IDENTITY);
}
