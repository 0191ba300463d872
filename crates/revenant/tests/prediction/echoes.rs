//! Echoes are shown a little in the past, and smoothly.

use std::f32::consts::{PI, TAU};

use revenant::{OwnerSettings, Settings};
use revenant_sim::{Direction, Match, Rng};

use crate::{game::*, rig::*};

#[test]
fn a_steady_echo_never_steps_back_and_is_rarely_extrapolated_under_loss_and_jitter() {
    const TICKS: u32 = 3000;
    for (seed, send_rate) in (0..12).zip([60, 60, 30, 20].into_iter().cycle()) {
        let mut game =
            Match::new(Skirmish::default(), Settings::default().send_rate(send_rate), seed);
        let echo = game.spawn((Position::default(), Speed(0.125)));
        let player = game.join(link(150).jitter(ms(30)).loss(0.05));

        let (mut last, mut extrapolated) = (game.drawn_x(player, echo).unwrap(), 0);
        for _ in 0..TICKS {
            game.tick();
            let drawn = game.drawn_x(player, echo).unwrap();
            assert!(drawn >= last, "seed {seed}: from {last} back to {drawn}");
            extrapolated += u32::from(drawn > x_in(game.owner(player).world(), echo) + 1e-4);
            last = drawn;
        }

        let behind = (game.true_x(echo) - last) / 0.125;
        println!("seed {seed}, {send_rate} Hz: {extrapolated} of {TICKS}, {behind} frames behind");
        assert!(extrapolated < TICKS / 100, "seed {seed}: {extrapolated} of {TICKS}");
        assert!(behind < 20.0, "seed {seed}: {behind} frames behind");
    }
}

#[test]
fn a_steady_echo_is_as_smooth_when_snapshots_span_datagrams() {
    const TICKS: u32 = 1500;
    for seed in 0..2 {
        let (mut game, mut rng) =
            (Match::new(Skirmish::default(), Settings::default(), seed), Rng::new(seed));
        let crowd: Vec<_> = (0..1500).map(|_| game.spawn(Position::default())).collect();
        let echo = game.spawn((Position::default(), Speed(0.125)));
        let player = game.join(link(150).jitter(ms(30)).loss(0.05));

        let (mut last, mut extrapolated) = (game.drawn_x(player, echo).unwrap(), 0);
        for _ in 0..TICKS {
            crowd
                .iter()
                .for_each(|&other| game.shove(other, rng.fraction() as f32 * 900.0 - 450.0));
            game.tick();
            let drawn = game.drawn_x(player, echo).unwrap();
            assert!(drawn >= last, "seed {seed}: from {last} back to {drawn}");
            extrapolated += u32::from(drawn > x_in(game.owner(player).world(), echo) + 1e-4);
            last = drawn;
        }

        println!("seed {seed}: {extrapolated} of {TICKS}");
        assert!(
            game.network().traffic(game.link(player), Direction::Down).datagrams
                > 3 * u64::from(TICKS)
        );
        assert!(extrapolated < TICKS / 100, "seed {seed}: {extrapolated} of {TICKS}");
    }
}

#[test]
fn a_component_that_skips_snapshots_moves_evenly_between_them() {
    for send_rate in [60, 20] {
        let mut game = new_game(Settings::default().send_rate(send_rate));
        let tank = game.spawn((Fuel(0.0), Speed(0.5)));
        let player = game.join(link(100));
        game.run(300);

        let fuel = |game: &Game| game.owner(player).view().get::<Fuel>(tank).unwrap().0;
        for _ in 0..200 {
            let before = fuel(&game);
            game.tick();
            assert_near(fuel(&game) - before, 0.5, 0.06);
        }
    }
}

#[test]
fn the_delay_grows_with_jitter_and_shrinks_again() {
    let (mut game, player, _) = alone(100);
    let mut delay_with = |jitter_ms| {
        let conditions = link(100).jitter(ms(jitter_ms));
        game.network().set_conditions(game.link(player), Direction::Down, conditions);
        game.run(600);
        game.authority().present().number() as f64 - game.owner(player).view().time()
    };

    let [calm, rough, calm_again] = [0, 100, 0].map(&mut delay_with);
    assert!(rough > calm + 3.0 && (calm_again - calm).abs() < 0.5, "{calm} {rough} {calm_again}");
}

#[test]
fn a_remote_bullet_lives_on_the_view_clock_from_muzzle_to_impact() {
    let mut game = new_game(Settings::default());
    let shooter = game.join(link(100));
    let observer = game.join_with(OwnerSettings::default().interpolation_margin(6.0), link(100));
    game.set_tick_time(ms(2));
    game.take_changes(shooter);
    game.set_input(shooter, Controls::fire(1, 10));
    assert!(game.run_until(20, |game| game.owner(shooter).stats().predicted_spawns == 1));
    let born = game.owner(shooter).present().number() as f64 - 1.0;
    let [bullet] = appeared(&game.take_changes(shooter))[..] else { panic!("one bullet") };

    for _ in 0..500 {
        game.tick();
        let (age, drawn) =
            (game.owner(observer).view().time() - born, game.drawn_x(observer, bullet));
        assert_eq!(drawn.is_some(), (0.0..11.0).contains(&age), "at the age of {age}");
        if let Some(drawn) = drawn {
            assert_near(drawn, age.min(10.0) as f32 * 0.5, 0.01);
        }
    }
    assert!(game.owner(observer).view().time() > born + 11.0);
}

#[test]
fn an_angle_turns_the_short_way_round() {
    let mut game = new_game(Settings::default().send_rate(20));
    let wheel = game.spawn((Heading(0.0), Speed(0.2)));
    let player = game.join(link(100));
    game.run(300);

    let heading = |game: &Game| game.owner(player).view().get::<Heading>(wheel).unwrap().0;
    for _ in 0..200 {
        let before = heading(&game);
        game.tick();
        assert_near((heading(&game) - before + PI).rem_euclid(TAU) - PI, 0.2, 0.03);
    }
}

#[test]
fn a_teleport_is_never_drawn_half_way() {
    let mut game = new_game(Settings::default().send_rate(10));
    let echo = game.spawn(Position::default());
    let player = game.join(link(100));
    game.shove(echo, 500.0);

    let mut drawn = Vec::new();
    for _ in 0..60 {
        game.tick();
        drawn.push(game.drawn_x(player, echo).unwrap());
    }
    drawn.dedup();
    assert_eq!(drawn, [0.0, 500.0]);
}

#[test]
fn extrapolation_stops_at_its_limit() {
    let (mut game, player, _) = alone(100);
    let echo = game.spawn((Position::default(), Speed(1.0)));
    game.run(60);
    game.network().drop_datagrams(game.link(player), Direction::Down, true);

    let mut last = 0.0;
    for _ in 0..120 {
        game.tick();
        let drawn = game.drawn_x(player, echo).unwrap();
        assert!(drawn >= last);
        last = drawn;
    }
    assert_near(last, x_in(game.owner(player).world(), echo) + 6.0, 0.05);
}
