//! The view at any display rate, and over corrections.

use std::time::Duration;

use revenant::{OwnerSettings, Settings};
use revenant_sim::Player;

use crate::{game::*, rig::*};

/// Ticks a second, which every display rate below divides.
const TICK_RATE: u32 = 720;

/// Runs until an Owner whose display has this rate has updated once more.
fn draw(game: &mut Game, player: Player, display_rate: u32) {
    game.freeze(player, true);
    game.run(u64::from(TICK_RATE / display_rate) - 1);
    game.freeze(player, false);
    game.tick();
}

#[test]
fn motion_is_even_and_each_press_fires_once_at_any_display_rate() {
    for (rate, delay) in
        [(10, 0), (24, 0), (30, 0), (45, 0), (60, 0), (90, 0), (144, 0), (240, 0), (240, 14)]
    {
        let mut game = new_game(Settings::default());
        let echo = game.spawn((Position::default(), Speed(0.5)));
        let player = game.join_with(OwnerSettings::default().input_delay(delay), link(100));
        let ship = game.ship(player);
        game.set_tick_time(Duration::from_secs(1) / TICK_RATE);
        game.set_input(player, Controls::thrust(0.5));
        (0..8 * rate).for_each(|_| draw(&mut game, player, rate));
        let (stride, rollbacks) = (0.5 * 60.0 / rate as f32, game.authority().stats().rollbacks);

        for update in 0..4 * rate {
            if update % (rate / 2) == 0 {
                game.set_input(player, Controls { thrust: 0.5, ..Controls::fire(1, 3) });
            }
            let before = [ship, echo].map(|entity| game.drawn_x(player, entity).unwrap());
            draw(&mut game, player, rate);
            for (entity, before) in [ship, echo].into_iter().zip(before) {
                let moved = game.drawn_x(player, entity).unwrap() - before;
                assert!(
                    (moved / stride - 1.0).abs() < 0.11,
                    "{rate} Hz: {entity} moved {moved}, not {stride}"
                );
            }
        }
        (0..rate).for_each(|_| draw(&mut game, player, rate));

        let presses = u64::from((4 * rate).div_ceil(rate / 2));
        assert_eq!(game.authority().stats().spawns, 2 + presses, "{rate} Hz");
        assert_eq!(game.authority().stats().rollbacks, rollbacks, "{rate} Hz");
        assert_eq!(game.owner(player).stats().corrections, 0, "{rate} Hz");
    }
}

#[test]
fn the_world_takes_a_correction_at_once_and_the_view_glides_over_it() {
    let (mut game, player, ship) = alone(150);
    game.shove(ship, 6.0);
    assert!(game.run_until(30, |game| game.owner(player).stats().corrections == 1));
    assert_eq!(x_in(game.owner(player).world(), ship), 6.0);

    for tick in 0..12 {
        let expected = 6.0 * (tick as f32 / 60.0 / 0.120).min(1.0);
        assert_near(game.drawn_x(player, ship).unwrap(), expected, 0.01);
        game.tick();
    }
}

#[test]
fn the_view_does_not_glide_over_a_teleport_or_with_smoothing_off() {
    for (smoothing_ms, distance) in [(120, 500.0), (0, 6.0)] {
        let mut game = new_game(Settings::default());
        let player =
            game.join_with(OwnerSettings::default().smoothing(ms(smoothing_ms)), link(150));
        let ship = game.ship(player);
        game.shove(ship, distance);

        assert!(game.run_until(30, |game| game.owner(player).stats().corrections == 1));
        assert_eq!(game.drawn_x(player, ship), Some(distance));
    }
}
