//! A frame gives the same bits on both sides, and in every replay.

use avian::prelude::*;
use bevy::prelude::*;
use revenant::{Button, Settings};
use revenant_bevy::{step::*, *};

use super::{game::*, *};

#[test]
fn pushing_hopping_and_throwing_alone_need_no_correction() {
    let mut rig = open();
    furnish(&mut rig);
    // The client joins while the bodies still tumble.
    rig.rest_to(10);
    rig.join(link(150), ON_TIME);
    rig.rest_to(100);
    forbid_corrections(&mut rig.clients[0]);
    let walker = only::<Walker>(&mut rig.server);

    rig.play_to(1300, |_, frame| romp(frame, 1200));

    let stats = rig.owner(0).stats();
    assert!(stats.predicted_spawns > 60 && stats.predicted_spawns == stats.predicted_spawns_kept);
    assert!(rig.server.world().get::<Bumps>(walker).unwrap().0 > 30);
}

#[test]
fn the_server_commits_the_same_bits_whether_inputs_come_late_or_on_time() {
    let [on_time, late] = [ON_TIME, LATE].map(|margin| {
        let mut rig = open();
        furnish(&mut rig);
        rig.join(link(150), margin);
        rig.play_to(530, |_, frame| Hands {
            gust: Button::new(false, frame == 333),
            ..romp(frame, 500)
        });
        (rig.authority().stats().rollbacks, rig.state())
    });

    assert!(on_time.0 == 0 && late.0 > 200, "{} and {} rollbacks", on_time.0, late.0);
    assert_eq!(on_time.1, late.1);
}

#[test]
fn a_force_that_is_applied_after_physics_wakes_a_body_in_the_next_frame() {
    let mut rig = open();
    let lone = spawn(&mut rig, (Crate, at(0.0, 0.5), PredictedByAll));
    rig.join(link(50), LATE);

    rig.play_to(215, |_, frame| Hands { gust: Button::new(false, frame == 200), ..default() });

    assert!(place(&rig.server, lone).y > 0.7);
}

#[test]
fn an_echo_stands_in_the_way_and_is_not_pushed_by_the_prediction() {
    let mut rig = open();
    let heavy = spawn(&mut rig, (Crate, at(-2.0, 0.5), Mass(1e6), LockedAxes::ALL_LOCKED));
    rig.join(link(300), ON_TIME);
    rig.rest_to(200);
    let (walker, echo) = (only::<Walker>(&mut rig.clients[0]), twin(&rig, 0, heavy));
    assert!(rig.clients[0].world().entity(echo).contains::<Echo>());

    for frame in 200..300 {
        rig.play_to(frame, |_, _| Hands { walk: 3, ..default() });
        assert!(place(&rig.clients[0], walker).x < -2.95);
        assert_eq!(place(&rig.clients[0], echo).x, -2.0);
    }
    assert!(place(&rig.clients[0], walker).x > -3.05);
}

#[test]
fn a_clients_own_debris_falls_at_its_usual_speed_and_disturbs_nothing() {
    let mut rig = open();
    furnish(&mut rig);
    rig.join(link(150), ON_TIME);
    rig.rest_to(200);
    let drop_at = |rig: &mut Rig, y: f32| {
        rig.clients[0].world_mut().spawn((RigidBody::Dynamic, ball(0.4), at(0.2, y))).id()
    };
    let on_walker = (RigidBody::Dynamic, ball(0.4), at(-4.0, 1.5));
    rig.clients[0].world_mut().spawn(on_walker);
    let (low, high) = (drop_at(&mut rig, 4.0), drop_at(&mut rig, 100.0));
    forbid_corrections(&mut rig.clients[0]);
    let replayed = rig.owner(0).stats().frames_replayed;

    // Each new entity to predict takes a replay.
    for frame in 201..=260 {
        if frame % 10 == 0 {
            spawn(&mut rig, (Shelf, at(0.0, 200.0 + frame as f32)));
        }
        rig.rest_to(frame);
    }

    assert!(rig.owner(0).stats().frames_replayed > replayed + 30);
    assert!((place(&rig.clients[0], high).y - (100.0 - 9.81 / 2.0)).abs() < 0.3);
    assert!((place(&rig.clients[0], low).y - 0.4).abs() < 0.2);
}

#[test]
fn a_recording_of_physics_verifies() {
    let file = std::env::temp_dir().join(format!(
        "revenant-{}-{}.rvnt",
        module_path!().replace("::", "-"),
        std::process::id()
    ));
    let mut rig = Rig::new(rules, Settings::default(), 1);
    let mut server = rig.server.world_mut().resource_mut::<Server<Strip>>();
    server.authority_mut().record(std::fs::File::create(&file).unwrap()).unwrap();
    furnish(&mut rig);
    rig.join(link(100), LATE);
    rig.play_to(300, |_, frame| romp(frame, 300));
    rig.server
        .world_mut()
        .resource_mut::<Server<Strip>>()
        .authority_mut()
        .finish_recording()
        .unwrap();

    let mut app = crate::rig::app(PublishPlugin::<Strip>::default(), rules);
    app.update();
    let mut playback =
        Playback::new(Strip::new(app.world()), std::fs::read(&file).unwrap()).unwrap();
    std::fs::remove_file(file).unwrap();
    let end = playback.replay().frames().end;
    playback.advance_to(app.world_mut(), end).unwrap();

    assert!(end.number() > 280);
    assert_eq!(playback.replay().first_difference(), None);
}
