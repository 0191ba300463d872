//! The input clock stays just ahead, and the view clock just behind, whatever happens to time.

use std::time::Duration;

use revenant::{Authority, Owner, OwnerSettings, Settings};
use revenant_sim::{Direction, Network, Player};

use crate::{game::*, rig::*};

fn lead(game: &Game, player: Player) -> f32 {
    game.authority().owner_stats(game.id(player)).unwrap().lead_frames
}

fn reroute(game: &Game, player: Player, round_trip_ms: u64) {
    for direction in [Direction::Up, Direction::Down] {
        game.network().set_conditions(game.link(player), direction, link(round_trip_ms));
    }
}

#[test]
fn a_frozen_owner_holds_nothing_up_and_regains_control_within_a_second() {
    let mut game = new_game(Settings::default());
    let [sleeper, others @ ..] = [(); 3].map(|()| game.join(link(100)));
    let ship = game.ship(sleeper);

    game.freeze(sleeper, true);
    for _ in 0..60 {
        others.iter().for_each(|&player| game.set_input(player, Controls::fire(1, 10)));
        game.run(5);
        assert!(game.authority().stats().horizon_lag_frames <= 6);
    }
    let stats = game.authority().stats();
    assert!(stats.despawns > 100 && stats.slots_reused > 100, "{stats:?}");
    assert!(game.authority().world().entities().any(|entity| entity.version() > 0));

    game.freeze(sleeper, false);
    game.set_clock_rate(sleeper, 1.005);
    game.set_input(sleeper, Controls::thrust(0.01));
    assert!(game.run_until(60, |game| game.true_x(ship) > 0.0));
    game.run(60);
    let corrections = game.owner(sleeper).stats().corrections;
    for _ in 0..600 {
        game.run(60);
        assert!((0.0..=4.0).contains(&lead(&game, sleeper)), "{}", lead(&game, sleeper));
    }
    assert_eq!(game.owner(sleeper).stats().corrections, corrections);
}

#[test]
fn a_drifting_clock_keeps_inputs_on_time_and_echoes_interpolated() {
    for rate in [0.995, 1.005] {
        let (mut game, player, _) = alone(100);
        game.set_clock_rate(player, rate);
        game.run(6000);

        assert_eq!(game.authority().owner_stats(game.id(player)).unwrap().inputs_late, 0);
        let stats = game.owner(player).stats();
        assert!(lead(&game, player) <= 4.0 && stats.interpolation_frames < 4.0, "{stats:?}");
        assert_eq!(stats.updates_extrapolated, 0);
    }
}

#[test]
fn a_small_change_of_route_is_followed_by_stretching_time_gently() {
    for (from, to) in [(50, 150), (150, 50)] {
        let (mut game, player, ship) = alone(from);
        game.set_input(player, Controls::thrust(1.0));
        game.run(30);
        reroute(&game, player, to);

        for _ in 0..300 {
            let x = game.drawn_x(player, ship).unwrap();
            game.tick();
            assert_near(game.drawn_x(player, ship).unwrap() - x, 1.0, 0.101);
        }
        assert!((0.0..=3.0).contains(&lead(&game, player)), "{}", lead(&game, player));
        assert_eq!(game.owner(player).stats().corrections, 0);
    }
}

#[test]
fn both_clocks_settle_within_three_seconds_of_a_large_change_of_route() {
    for (from, to) in [(40, 600), (600, 40), (40, 250)] {
        let (mut game, player, _) = alone(from);
        game.run(300);
        reroute(&game, player, to);
        game.run(180);

        let extrapolated = game.owner(player).stats().updates_extrapolated;
        for _ in 0..120 {
            game.tick();
            assert!(
                (0.0..=4.0).contains(&lead(&game, player)),
                "to {to} ms: {}",
                lead(&game, player)
            );
        }
        assert_eq!(game.owner(player).stats().updates_extrapolated, extrapolated, "to {to} ms");
    }
}

#[test]
fn an_owner_is_back_in_step_within_three_seconds_of_a_stall_of_the_authority() {
    let network = Network::new(1);
    let (mut listener, mut endpoint) = (network.listener(), network.connect(link(100)));
    let mut authority = Authority::new(Skirmish::default(), Settings::default()).unwrap();
    let mut owner = Owner::new(Skirmish::default(), OwnerSettings::default()).unwrap();
    let (stall, mut usual, mut extrapolated) = (300..600, 0, 0);

    for tick in 0..1000 {
        let now = Duration::from_secs(1) / 60 * tick;
        network.advance_to(now);
        if !stall.contains(&tick) {
            authority.update(now, &mut listener).unwrap();
        }
        owner.update(now, &mut endpoint, Controls::default()).unwrap();

        let stats = owner.stats();
        if tick < stall.start {
            usual = stats.frames_ahead;
        } else if tick < stall.end + 90 {
            extrapolated = stats.updates_extrapolated;
        } else {
            assert_eq!(stats.updates_extrapolated, extrapolated, "at tick {tick}");
            assert!(
                tick < stall.end + 180 || stats.frames_ahead.abs_diff(usual) <= 2,
                "at tick {tick}: {stats:?}"
            );
        }
    }
}
