//! Inputs act at once, presses act once, and a right prediction is never corrected.

use std::collections::BTreeSet;

use revenant::{Button, Change, Error, OwnerSettings, Settings, Why};
use revenant_sim::{Direction, Rng};

use crate::{game::*, rig::*};

#[test]
fn ten_thousand_frames_alone_at_150_ms_need_no_correction() {
    let (mut game, player, ship) = alone(150);
    let (mut rng, start) = (Rng::new(4), game.owner(player).present());
    let mut born_on_the_authority = BTreeSet::new();

    for tick in 0..10_100 {
        let playing = tick < 10_000;
        let thrust = rng.fraction() as f32 - 0.5;
        let fire = Button::new(false, playing && rng.chance(0.2));
        game.set_input(
            player,
            Controls { thrust, fire, ..Controls::fire(1, 1 + rng.below(60) as u8) },
        );
        let (x, present) = (x_in(game.owner(player).world(), ship), game.owner(player).present());
        game.tick();

        assert_eq!(game.owner(player).present(), present + 1);
        assert_eq!(x_in(game.owner(player).world(), ship), x + thrust);
        assert_eq!(
            game.owner(player).changes().any(|c| matches!(c, Change::Appeared(_))),
            fire.pressed()
        );
        born_on_the_authority.extend(game.authority().world().read::<&Dies>().map(|(id, _)| id));
    }

    let (stats, changes) = (game.owner(player).stats(), game.take_changes(player));
    assert!(game.owner(player).present().since(start) >= 10_000);
    assert_eq!((stats.corrections, stats.frames_replayed), (0, 0));
    assert!(stats.predicted_spawns > 1800);
    assert_eq!(stats.predicted_spawns_kept, stats.predicted_spawns);
    assert_eq!(appeared(&changes).len(), born_on_the_authority.len());
    for bullet in born_on_the_authority {
        let life = [
            Change::Appeared(bullet),
            Change::Vanished(bullet, Why::Despawned),
            Change::Released(bullet),
        ];
        assert_eq!(story_of(bullet, &changes), life);
    }
}

#[test]
fn prediction_is_right_at_any_frame_rate() {
    for frame_rate in [5, 20, 128, 240, 1000] {
        let mut game = new_game(Settings::default().frame_rate(frame_rate));
        let echo = game.spawn((Position::default(), Speed(0.125)));
        let player = game.join(link(150));
        game.run(120);
        let mut last = game.drawn_x(player, echo).unwrap();
        for tick in 0..300 {
            let (thrust, fire) = ((tick % 7) as f32, Button::new(false, tick % 20 == 0));
            game.set_input(player, Controls { thrust, fire, ..Controls::fire(1, 9) });
            game.tick();
            let drawn = game.drawn_x(player, echo).unwrap();
            assert!(drawn > last, "{frame_rate} Hz: from {last} to {drawn}");
            last = drawn;
        }
        game.run(60);

        let stats = game.owner(player).stats();
        assert_eq!((stats.corrections, stats.predicted_spawns_kept), (0, 15), "{frame_rate} Hz");
    }
}

#[test]
fn precision_neither_alters_movement_nor_causes_corrections() {
    for thrust in [0.004, 0.017] {
        let (mut game, player, ship) = alone(100);
        game.set_input(player, Controls::thrust(thrust));
        game.run(1000);
        game.set_input(player, Controls::default());
        game.run(30);

        assert_eq!(game.true_x(ship), (0..1000).fold(0.0, |x, _| x + thrust));
        assert_eq!(game.owner(player).stats().corrections, 0);
    }
}

#[test]
fn a_tap_fires_once_when_its_datagrams_are_lost() {
    let (mut game, player, ship) = alone(100);
    game.network().drop_next(game.link(player), Direction::Up, 2);
    game.set_input(player, Controls { thrust: 1.0, ..Controls::fire(1, 200) });
    game.run(60);
    game.set_input(player, Controls::default());
    game.run(30);

    assert_eq!(game.authority().stats().spawns, 2, "the ship and one bullet");
    assert_eq!(game.true_x(ship), 60.0);
}

#[test]
fn a_missing_input_is_held_for_a_bounded_time_without_its_press() {
    let mut game = new_game(Settings::default().window(ms(0)).input_hold(ms(250)));
    let player = game.join(link(100));
    let ship = game.ship(player);
    game.set_input(player, Controls { thrust: 1.0, ..Controls::fire(1, 200) });
    game.tick();
    game.network().drop_next(game.link(player), Direction::Up, 20);

    let mut moves = Vec::new();
    for _ in 0..40 {
        let x = game.true_x(ship);
        game.tick();
        moves.push(game.true_x(ship) - x);
    }

    let runs: Vec<_> = moves.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    assert!(matches!(runs[..], [(0.0, _), (1.0, 16), (0.0, 1..=5), (1.0, _)]), "{runs:?}");
    assert_eq!(game.authority().stats().spawns, 2, "the ship and one bullet");
}

#[test]
fn a_press_during_a_hitch_goes_to_a_frame_that_is_still_open() {
    for hitch_ticks in [3, 8, 14, 20, 29, 60] {
        let (mut game, player, _) = alone(100);
        game.freeze(player, true);
        game.run(hitch_ticks);
        game.set_input(player, Controls::fire(1, 200));
        game.freeze(player, false);
        game.run(40);

        assert_eq!(game.authority().world().read::<&Dies>().count(), 1, "{hitch_ticks} ticks");
        assert_eq!(game.owner(player).stats().corrections, 0, "{hitch_ticks} ticks");
    }
}

#[test]
fn input_delay_holds_an_input_back_by_that_many_frames_at_any_latency() {
    for (round_trip_ms, delay) in [(150, 3), (150, 9), (0, 6), (20, 30)] {
        let mut game = new_game(Settings::default());
        let player =
            game.join_with(OwnerSettings::default().input_delay(delay), link(round_trip_ms));
        let ship = game.ship(player);
        game.run(60);
        let before = game.owner(player).stats();

        game.set_input(player, Controls::thrust(1.0));
        game.run(delay.into());
        assert_eq!(x_in(game.owner(player).world(), ship), 0.0, "a delay of {delay}");
        game.run(60);
        assert_eq!(x_in(game.owner(player).world(), ship), 60.0, "a delay of {delay}");

        let stats = game.owner(player).stats();
        assert_eq!(stats.frames - before.frames, 60 + u64::from(delay));
        assert_eq!((stats.corrections, game.authority().stats().rollbacks), (0, 0));
    }
}

#[test]
fn input_delay_shortens_the_prediction() {
    let mut game = new_game(Settings::default());
    let prompt = game.join(link(150));
    let delayed = game.join_with(OwnerSettings::default().input_delay(4), link(150));
    game.run(120);

    let [prompt, delayed] = [prompt, delayed].map(|p| game.owner(p).stats().frames_ahead);
    assert_eq!(prompt - delayed, 4);
}

#[test]
fn an_input_that_is_too_large_is_an_error_and_the_update_still_runs() {
    let (mut game, player, _) = alone(100);
    game.set_input(player, Controls::fire(1, 200));
    game.tick();
    let present = game.owner(player).present();

    game.set_input(player, Controls { chatter: vec![0; 300], ..Controls::default() });
    game.tick();

    assert!(matches!(game.take_errors(player)[..], [Error::TooLarge { bytes_max: 256, .. }]));
    assert_eq!(appeared(&game.take_changes(player)).len(), 1, "no change is reported twice");
    assert_eq!(game.owner(player).present(), present + 1);
}

#[test]
fn inputs_that_are_set_to_come_late_still_count_on_a_link_with_no_latency() {
    let mut game = new_game(Settings::default());
    let player = game.join_with(OwnerSettings::default().input_margin(-4.0), link(0));
    game.set_input(player, Controls::fire(1, 200));
    game.run(30);

    assert_eq!(game.authority().world().read::<&Dies>().count(), 1);
    assert!(game.authority().stats().rollbacks > 0);
}

#[test]
fn inputs_below_the_horizon_are_refused_and_counted() {
    let mut game = new_game(Settings::default());
    let player = game.join_with(OwnerSettings::default().input_margin(-12.0), link(300));
    game.set_input(player, Controls::fire(1, 200));
    game.run(60);

    assert!(game.authority().owner_stats(game.id(player)).unwrap().inputs_refused > 0);
    assert_eq!(game.authority().stats().spawns, 1, "only the ship");
}

#[test]
fn inputs_count_though_they_lead_by_more_than_the_prediction_limit() {
    let mut game = new_game(Settings::default().prediction_limit(ms(100)));
    let settings = OwnerSettings::default().input_margin(40.0).input_delay(30);
    let player = game.join_with(settings, link(0));
    game.run(60);

    let stats = game.authority().owner_stats(game.id(player)).unwrap();
    assert!(stats.inputs_counted >= 60 && stats.inputs_refused == 0, "{stats:?}");
}
