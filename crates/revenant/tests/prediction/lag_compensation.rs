//! A hitscan shot is judged against what its shooter saw.

use revenant::{Entity, OwnerSettings, Settings};
use revenant_sim::{Conditions, Match, Player};

use crate::{game::*, rig::*};

/// Fast enough that a tenth of a frame makes a miss.
const TARGET_SPEED: f32 = 0.5;

fn range(
    settings: Settings,
    owner: OwnerSettings,
    conditions: Conditions,
) -> (Game, Player, Entity) {
    let mut game = Match::new(Skirmish::default(), settings, 3);
    let target = game.spawn((Position::default(), Speed(TARGET_SPEED), Target));
    let shooter = game.join_with(owner, conditions);
    game.run(120);
    (game, shooter, target)
}

/// Fires at where the target is drawn, plus `offset`, and returns the Authority's count of hits.
fn shoot(game: &mut Game, shooter: Player, target: Entity, offset: f32, shots: u32) -> u32 {
    for _ in 0..shots {
        game.set_input(shooter, Controls::scan(game.drawn_x(shooter, target).unwrap() + offset));
        let frames = game.owner(shooter).stats().frames;
        game.tick();
        // A press that waits for a frame goes with the aim of the update that has one.
        while game.owner(shooter).stats().frames == frames {
            let aim = game.drawn_x(shooter, target).unwrap() + offset;
            game.set_input(shooter, Controls { aim, ..Controls::default() });
            game.tick();
        }
        game.run(6);
    }
    game.run(200);
    game.authority().world().get::<Score>(game.ship(shooter)).unwrap().0
}

#[test]
fn a_shot_that_hits_on_the_screen_at_200_ms_hits_on_the_authority() {
    let owner = OwnerSettings::default;
    let cases = [
        ("a clean link", Settings::default(), owner(), link(200)),
        ("loss and jitter", Settings::default(), owner(), link(200).jitter(ms(30)).loss(0.05)),
        ("20 snapshots a second", Settings::default().send_rate(20), owner(), link(200)),
        ("no window", Settings::default().window(ms(0)), owner(), link(200)),
        ("late inputs", Settings::default(), owner().input_margin(-3.0), link(200)),
        ("input delay", Settings::default(), owner().input_delay(4), link(200)),
    ];
    for (case, settings, owner, conditions) in cases {
        let (mut game, shooter, target) = range(settings, owner, conditions);
        assert_eq!(shoot(&mut game, shooter, target, 0.0, 100), 100, "{case}");
        assert_eq!(game.take_corrections(shooter), [], "{case}");
    }
}

#[test]
fn the_default_history_covers_200_ms_with_loss_and_jitter() {
    for (seed, send_rate) in (0..8).zip([60, 20].into_iter().cycle()) {
        let mut game =
            Match::new(Skirmish::default(), Settings::default().send_rate(send_rate), seed);
        let target = game.spawn((Position::default(), Speed(TARGET_SPEED), Target));
        let shooter = game.join(link(200).jitter(ms(30)).loss(0.05));
        assert_eq!(shoot(&mut game, shooter, target, 0.0, 100), 100, "seed {seed}");
    }
}

#[test]
fn a_shot_hits_between_frames_on_a_fast_display() {
    let (mut game, shooter, target) =
        range(Settings::default(), OwnerSettings::default(), link(200));
    game.set_tick_time(ms(7));
    assert_eq!(shoot(&mut game, shooter, target, 0.0, 100), 100);
}

#[test]
fn a_shot_that_misses_on_the_screen_misses_on_the_authority() {
    for offset in [-0.1, 0.1] {
        let (mut game, shooter, target) =
            range(Settings::default(), OwnerSettings::default(), link(200));
        assert_eq!(shoot(&mut game, shooter, target, offset, 20), 0);
        assert_eq!(game.take_corrections(shooter), []);
    }
}

#[test]
fn a_target_that_has_not_appeared_cannot_be_hit_on_either_side() {
    let mut game = new_game(Settings::default());
    let shooter = game.join_with(OwnerSettings::default().interpolation_margin(6.0), link(200));
    let target = game.spawn((Position { x: 9.0 }, Target));
    assert!(game.run_until(30, |game| game.owner(shooter).world().is_alive(target)));
    assert_eq!(game.drawn_x(shooter, target), None);

    game.set_input(shooter, Controls::scan(9.0));
    assert_eq!(game.run_for_events::<Hit>(shooter, 60), []);
}

#[test]
fn a_view_time_past_the_limit_is_clamped_alike_on_both_sides_and_counted() {
    let settings = Settings::default().lag_compensation(ms(100));
    let (mut game, shooter, target) = range(settings, OwnerSettings::default(), link(200));
    let frame = game.owner(shooter).present().number() as f64;

    assert_eq!(shoot(&mut game, shooter, target, 0.0, 1), 0);
    for world in [game.authority().world(), game.owner(shooter).world()] {
        assert_eq!(world.resource::<ScannedAt>().unwrap().0, frame - 1.0 - 6.0);
    }
    assert!(game.authority().owner_stats(game.id(shooter)).unwrap().view_times_clamped > 0);
}

#[test]
fn a_shot_is_judged_against_history_as_a_rollback_has_corrected_it() {
    let (mut game, shooter, _) = range(Settings::default(), OwnerSettings::default(), link(200));
    let runner = game.join_with(OwnerSettings::default().input_margin(-5.0), link(100));
    let body = game.ship(runner);
    game.insert(body, Target);
    game.run(60);

    // The runner dodges in a frame that the shooter is shown before the Authority knows of it.
    let dodge = game.owner(runner).present().number() as f64;
    game.set_input(runner, Controls::thrust(1.0));
    assert!(game.run_until(60, |game| game.owner(shooter).view().time() >= dodge));
    assert_eq!(game.drawn_x(shooter, body), Some(0.0));
    game.set_input(shooter, Controls::scan(0.0));

    let statuses: Vec<_> =
        game.run_for_events::<Hit>(shooter, 60).iter().map(|r| r.status).collect();
    assert_eq!(statuses, [revenant::EventStatus::Predicted, revenant::EventStatus::Cancelled]);
}
