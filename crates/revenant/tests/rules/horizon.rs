//! Where the horizon stands, who holds it back, and what becomes of an input on either side of it.

use std::time::Duration;

use revenant::{OwnerSettings, Settings, Status};
use revenant_sim::{Conditions, Direction};

use crate::{
    scene::{Scene, WINDOW_FRAMES, rtt_ms, spectator},
    yard::{Controls, Deed, Position, Pushed},
};

#[test]
fn the_horizon_is_the_first_frame_that_any_player_has_not_confirmed() {
    let mut scene = Scene::new();
    let (first, second) = (scene.player(), scene.player());
    assert_eq!(scene.horizon(), scene.present());

    scene.give_late(first, 98, Controls::default());
    scene.give_late(second, 100, Controls::default());
    scene.run_to(102);
    assert_eq!(scene.horizon(), 98);

    scene.release_inputs(first);
    scene.tick();
    assert_eq!(scene.horizon(), 100);

    scene.release_inputs(second);
    scene.tick();
    assert_eq!((scene.horizon(), scene.present()), (104, 104));
}

#[test]
fn the_horizon_moves_only_after_the_replay() {
    let mut scene = Scene::new();
    let barrel = scene.spawn((Position(0), Pushed));
    let player = scene.player();
    scene.give_late(player, 98, Controls::push(5));
    scene.run_to(103);

    // One datagram both proves frame 98 wrong and confirms it.
    scene.release_inputs(player);
    scene.tick();

    assert_eq!(scene.horizon(), 104);
    assert_eq!(scene.true_position(barrel), Some(5));
}

#[test]
fn the_horizon_trails_by_at_most_the_window() {
    let mut scene = Scene::new();
    let victim = scene.spawn(Position(0));
    scene.plan(100, Deed::Despawn(victim));
    let (silent, watcher) = (scene.player(), scene.watcher());
    scene.give_late(silent, 98, Controls::default());

    scene.run_to(100 + WINDOW_FRAMES);
    assert_eq!(scene.horizon(), 100);
    assert!(scene.has(watcher, victim));

    scene.tick();
    assert_eq!(scene.horizon(), 101);
    assert!(!scene.has(watcher, victim));
}

#[test]
fn an_input_counts_at_the_horizon_and_is_discarded_below_it() {
    for (arrival, counts) in [(98 + WINDOW_FRAMES, true), (99 + WINDOW_FRAMES, false)] {
        let mut scene = Scene::new();
        let barrel = scene.spawn((Position(0), Pushed));
        let player = scene.player();
        scene.give_late(player, 98, Controls::push(5));
        scene.run_to(arrival);

        scene.release_inputs(player);
        scene.run(10);

        assert_eq!(scene.true_position(barrel), Some(if counts { 5 } else { 0 }));
        assert_eq!(scene.authority().stats().rollbacks, u64::from(counts));
        scene.assert_agreed();
    }
}

#[test]
fn a_silent_spectator_does_not_hold_the_horizon() {
    let mut scene = Scene::with(Settings::default().strict(true));
    let watcher = scene.join_with(spectator(), rtt_ms(300));
    let start = scene.present();

    scene.freeze(watcher, true);
    for passed in 1..60 {
        scene.tick();
        assert_eq!((scene.horizon(), scene.present()), (start + passed, start + passed));
    }
}

#[test]
fn a_loading_owner_does_not_hold_the_horizon() {
    let mut scene = Scene::with(Settings::default().budget(3000));
    for position in 0..5000 {
        scene.spawn(Position(position));
    }
    let player = scene.add(OwnerSettings::default(), rtt_ms(300));
    assert!(scene.run_until(60, |game| game.owner(player).status() == Status::Loading));

    for _ in 0..90 {
        scene.tick();
        assert_eq!(scene.horizon(), scene.present());
    }

    assert_eq!(scene.owner(player).status(), Status::Loading);
}

#[test]
fn a_persistently_late_owner_stops_holding_the_horizon_until_it_is_back() {
    let mut scene = Scene::new();
    let barrel = scene.spawn((Position(0), Pushed));
    let player = scene.player();

    // Its inputs take twice as long as it may run ahead.
    scene.set_link(player, Direction::Up, rtt_ms(8000));
    scene.run(20);
    assert_eq!(scene.horizon(), scene.present() - WINDOW_FRAMES);
    scene.run(40);
    for _ in 0..300 {
        scene.tick();
        assert_eq!(scene.horizon(), scene.present());
    }
    assert!(scene.authority().owner_stats(scene.id(player)).unwrap().inputs_refused > 100);

    scene.set_link(player, Direction::Up, Conditions::default());
    scene.run(900);
    let frame = scene.owner(player).present().number();
    scene.give_late(player, frame, Controls::push(5));
    scene.run_to(frame + 4);
    assert_eq!(scene.horizon(), frame);
    scene.release_inputs(player);
    scene.tick();
    assert_eq!(scene.true_position(barrel), Some(5));
}

#[test]
fn an_owner_that_aims_late_but_inside_the_window_is_waited_for() {
    for rtt in [0, 30, 150] {
        let mut scene = Scene::new();
        let barrel = scene.spawn((Position(0), Pushed));
        let player = scene.join_with(OwnerSettings::default().input_margin(-3.0), rtt_ms(rtt));

        scene.set_input(player, Controls::push(1));
        scene.run(20);
        scene.set_input(player, Controls::default());
        scene.run(30);

        assert_eq!(scene.true_position(barrel), Some(20), "{rtt} ms");
        assert_eq!(scene.authority().stats().rollbacks, 2, "{rtt} ms");
    }
}

#[test]
fn a_window_of_zero_turns_rollback_off() {
    let mut scene = Scene::with(Settings::default().window(Duration::ZERO));
    let victim = scene.spawn(Position(0));
    scene.plan_unless_vetoed(100, Deed::Despawn(victim));
    let player = scene.player();
    scene.give_late(player, 100, Controls::veto());

    scene.run_to(101);
    assert_eq!(scene.horizon(), 101);
    assert!(!scene.has(player, victim));

    scene.release_inputs(player);
    scene.run(10);
    assert_eq!(scene.authority().stats().rollbacks, 0);
    assert!(!scene.truth().is_alive(victim));
    scene.assert_agreed();
}
