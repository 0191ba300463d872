//! When inputs arrive, what a late one costs, and what stands in for a missing one.

use std::time::Duration;

use revenant::{Button, Frame, Notice, Settings};
use revenant_sim::{Direction, Rng};

use crate::{
    scene::{Scene, rtt_ms},
    yard::{Controls, Position, Pushed},
};

#[test]
fn inputs_arrive_on_time_whatever_the_round_trip() {
    for rtt in [0, 50, 250, 600] {
        let mut scene = Scene::new();
        let player = scene.join(rtt_ms(rtt));
        scene.run(60);

        for push in 1..100 {
            scene.set_input(player, Controls::push(push));
            scene.tick();
        }
        scene.run(60);

        assert!(scene.log().inputs.len() >= 99, "{rtt} ms");
        assert_eq!(scene.authority().stats().rollbacks, 0, "{rtt} ms");
    }
}

#[test]
fn a_late_input_that_was_predicted_right_replays_nothing() {
    let mut scene = Scene::new();
    let player = scene.player();
    scene.set_input(player, Controls::push(2));
    scene.run(5);

    for _ in 0..50 {
        scene.tick_in_bursts(player, 5);
    }

    assert!(scene.authority().owner_stats(scene.id(player)).unwrap().inputs_late > 10);
    assert_eq!(scene.authority().stats().rollbacks, 0);
}

#[test]
fn late_inputs_from_several_owners_cost_one_replay_from_the_earliest() {
    let mut scene = Scene::new();
    let barrel = scene.spawn((Position(0), Pushed));
    let (first, second) = (scene.player(), scene.player());
    scene.give_late(second, 98, Controls::push(1));
    scene.give_late(first, 100, Controls::push(10));
    scene.run_to(103);
    scene.take_notices();

    scene.release_inputs(first);
    scene.release_inputs(second);
    scene.run(5);

    let replay = Notice::RolledBack { from: Frame::new(98), to: Frame::new(103) };
    assert_eq!(scene.take_notices(), [replay]);
    assert_eq!(scene.true_position(barrel), Some(11));
}

#[test]
fn traffic_does_not_grow_with_the_depth_of_rollbacks() {
    let measure = |burst_ticks: u64| {
        let mut scene = Scene::with(Settings::default().window(Duration::from_millis(500)));
        scene.spawn_stamped(200);
        let (player, watcher, mut rng) = (scene.player(), scene.watcher(), Rng::new(1));
        for _ in 0..240 {
            scene.set_input(player, Controls::push(rng.below(100) as i8));
            scene.tick_in_bursts(player, burst_ticks);
        }
        let stats = scene.authority().stats();
        let traffic = scene.network().traffic(scene.link(watcher), Direction::Down);
        (stats.frames_replayed / stats.rollbacks, traffic.bytes())
    };

    let ((shallow, shallow_bytes), (deep, deep_bytes)) = (measure(4), measure(24));

    assert!(deep >= 5 * shallow, "{shallow} and {deep}");
    assert_eq!(deep_bytes, shallow_bytes);
}

#[test]
fn a_held_input_repeats_for_a_bounded_time_and_a_press_never_does() {
    let mut scene = Scene::with(Settings::default().input_hold(Duration::from_millis(200)));
    let player = scene.player();
    let frame = scene.owner(player).present().number();

    scene.set_input(player, Controls { veto: Button::new(true, true), ..Controls::push(1) });
    scene.tick();
    scene.freeze(player, true);
    scene.run(60);

    let inputs = scene.log().inputs.iter();
    let inputs: Vec<_> =
        inputs.map(|(at, _, input)| (at - frame, input.push, input.veto)).collect();
    let expected: Vec<_> = (0..=12).map(|age| (age, 1, Button::new(true, age == 0))).collect();
    assert_eq!(inputs, expected);
}

#[test]
fn a_press_is_consumed_by_exactly_one_frame_at_any_update_rate() {
    for updates_a_second in [20, 60, 240] {
        let mut scene = Scene::new();
        scene.set_tick_time(Duration::from_secs(1) / updates_a_second);
        let player = scene.join(rtt_ms(50));

        for _ in 0..20 {
            scene.set_input(player, Controls::veto());
            scene.run(9);
        }
        scene.run(60);

        assert_eq!(scene.log().inputs.len(), 20, "{updates_a_second} a second");
    }
}
