//! What a value is coded against, what an acknowledgement means, and when sending may stop.

use revenant::Entity;
use revenant_sim::{Conditions, Direction, Rng};

use crate::{
    scene::{Scene, Stamps, rtt_ms, spectator},
    yard::{Controls, Deed, Position, Pushed, Velocity, label},
};

/// Baselines are named by snapshot. Without this rule, after a replay the two ends mean different values by the
/// same frame.
#[test]
fn a_baseline_outlasts_a_replay_of_its_frame() {
    let mut scene = Scene::new();
    let barrel = scene.spawn((Position(0), Velocity(1), Pushed));
    let (late, watcher, mut rng) = (scene.player(), scene.watcher(), Rng::new(1));

    for _ in 0..100 {
        scene.set_input(late, Controls::push(rng.below(100) as i8));
        scene.tick_in_bursts(late, 5);
        assert_eq!(scene.position(watcher, barrel), scene.true_position(barrel));
    }

    assert!(scene.authority().stats().rollbacks >= 19);
}

/// The Owner decodes against the stored baseline. Without this rule, values received since are counted twice.
#[test]
fn a_value_is_decoded_against_its_baseline_and_not_the_newest() {
    let mut scene = Scene::new();
    let rock = scene.spawn_stamped(1);
    let (watcher, mut stamps) = (scene.join_with(spectator(), rtt_ms(150)), Stamps::default());

    for _ in 0..60 {
        scene.tick();
        stamps.check(&scene, watcher, &rock);
    }

    assert!(stamps.ages[&rock[0]] > 120);
}

/// A value that equals its baseline is sent and applied. Without this rule, after A, B, A the Owner is left with B.
#[test]
fn a_value_that_returns_to_its_baseline_is_sent_and_applied() {
    let mut scene = Scene::new();
    let rock = scene.spawn(Position(0));
    let watcher = scene.watcher();
    scene.put(rock, (Position(1), label("home")));
    scene.run(2);

    scene.lose(watcher, Direction::Up, true);
    for (position, text) in [(2, "away"), (1, "home")] {
        scene.put(rock, (Position(position), label(text)));
        scene.tick();
        assert_eq!(scene.position(watcher, rock), Some(position));
        assert_eq!(scene.label(watcher, rock), Some(text));
    }
}

/// An entry that overtakes its spawn is stored. Without this rule, it is acknowledged and lost. Not acknowledging
/// it would hold up the rest of its datagram.
#[test]
fn a_value_that_overtakes_its_spawn_is_stored() {
    let mut scene = Scene::new();
    let watcher = scene.watcher();
    scene.stall(watcher, true);
    let rock = scene.spawn((Position(1), label("born")));
    scene.tick();
    scene.put(rock, (Position(2), label("changed")));
    scene.run(5);
    assert!(!scene.has(watcher, rock));

    // The change is acknowledged, so it is never sent again.
    scene.stall(watcher, false);
    scene.run(5);

    assert_eq!(scene.position(watcher, rock), Some(2));
    scene.assert_agreed();
}

#[test]
fn a_datagram_that_overtakes_the_welcome_is_not_acknowledged() {
    let mut scene = Scene::new();
    let rock = scene.spawn(Position(1));
    let watcher = scene.add(spectator(), Conditions::default());
    scene.stall(watcher, true);
    scene.run(5);
    scene.put(rock, Position(2));
    scene.run(5);

    scene.lose(watcher, Direction::Down, true);
    scene.stall(watcher, false);
    scene.run(5);
    assert_eq!(scene.position(watcher, rock), Some(1));
    scene.lose(watcher, Direction::Down, false);
    scene.run(5);

    assert_eq!(scene.position(watcher, rock), Some(2));
}

/// Only what is stored is acknowledged. Without this rule, the Authority stops sending a value that the Owner
/// lacks.
#[test]
fn a_datagram_that_is_too_old_to_store_is_not_acknowledged() {
    let mut scene = Scene::new();
    let crowd: Vec<Entity> = (0..300).map(|_| scene.spawn(label("before"))).collect();
    let watcher = scene.watcher();
    crowd.iter().for_each(|&entity| scene.put(entity, label("after the change")));
    let oldest = scene.capture(watcher);
    scene.run(40);
    let newest = scene.capture(watcher);

    scene.deliver(watcher, &newest[..1]);
    scene.deliver(watcher, &oldest);
    scene.run(3);
    assert!(oldest.len() > 1);
    assert_eq!(scene.owner(watcher).stats().datagrams_refused, oldest.len() as u64);
    scene.hold(watcher, Direction::Down, false);
    scene.run(3);

    scene.assert_agreed();
}

/// An older value is not applied. Without this rule, reordering leaves an old value in place, after the new one is
/// acknowledged.
#[test]
fn an_older_value_does_not_replace_a_newer() {
    let mut scene = Scene::new();
    let rock = scene.spawn(Position(0));
    let watcher = scene.watcher();
    scene.put(rock, (Position(1), label("older")));
    let older = scene.capture(watcher);
    scene.put(rock, (Position(2), label("newer")));
    let newer = scene.capture(watcher);

    for datagrams in [&newer, &older, &older] {
        scene.deliver(watcher, datagrams);
        scene.tick();
        assert_eq!(scene.position(watcher, rock), Some(2));
        assert_eq!(scene.label(watcher, rock), Some("newer"));
    }
}

/// A value is sent until it is acknowledged. Without this rule, one lost datagram loses it for good.
#[test]
fn a_change_is_sent_until_it_is_acknowledged_and_no_longer() {
    let mut scene = Scene::new();
    let (rock, bare) = (scene.spawn(Position(0)), scene.spawn((Position(0), label("going"))));
    let watcher = scene.watcher();
    let bytes = |scene: &Scene| -> u64 {
        scene.authority().component_bytes().map(|(_, bytes)| bytes).sum()
    };

    scene.lose(watcher, Direction::Down, true);
    scene.put(rock, (Position(1), label("once")));
    scene.edit().remove::<Position>(bare);
    scene.plan(30, Deed::Unname(bare));
    scene.run(100);
    scene.lose(watcher, Direction::Down, false);
    scene.tick();
    scene.assert_agreed();

    let sent = bytes(&scene);
    scene.run(50);
    assert_eq!(bytes(&scene), sent);
}

/// A value that a rollback reverts is sent. Without this rule, if the replay does not write it, the Owner keeps the
/// value from the abandoned frames.
#[test]
fn a_value_that_a_rollback_reverts_is_sent_again() {
    let mut scene = Scene::new();
    let (rock, bare) = (scene.spawn(Position(1)), scene.spawn(label("kept")));
    scene.plan_unless_vetoed(99, Deed::Move(rock, 2));
    scene.plan_unless_vetoed(99, Deed::Name(rock, label("undone")));
    scene.plan_unless_vetoed(99, Deed::Unname(bare));
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::veto());
    scene.run_to(103);
    assert_eq!((scene.position(watcher, rock), scene.label(watcher, bare)), (Some(2), None));

    // The replay does not write these values at all.
    scene.release_inputs(late);
    scene.tick();

    assert_eq!((scene.position(watcher, rock), scene.label(watcher, rock)), (Some(1), None));
    assert_eq!(scene.label(watcher, bare), Some("kept"));
}
