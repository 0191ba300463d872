//! An entity can be sent less often than snapshots, and is still drawn and judged rightly.

use revenant::{Button, Entity, EventStatus, SentEvery, Settings};
use revenant_sim::{Conditions, Match, Player, Rng};

use crate::game::*;

fn herd(
    settings: Settings,
    conditions: Conditions,
    count: usize,
    frames: u8,
) -> (Play, Player, Vec<Entity>) {
    let mut play = Match::new(Depot, settings, 1);
    let player = play.join(conditions);
    let herd = (0..count).map(|_| (Position([0.0; 3]), Drift(0.1), SentEvery(frames)));
    let herd = world(&mut play).spawn_batch(herd).unwrap();
    play.run(240);
    (play, player, herd)
}

/// How far along x an entity is drawn to move in each of this many ticks.
fn strides(play: &mut Play, player: Player, entity: Entity, ticks: usize) -> Vec<f32> {
    let drawn = |play: &Play| play.owner(player).view().get::<Position>(entity).unwrap().0[0];
    let stride = |_| {
        let before = drawn(play);
        play.tick();
        drawn(play) - before
    };
    (0..ticks).map(stride).collect()
}

#[test]
fn a_slow_rate_saves_bytes_even_when_the_round_trip_is_longer_than_its_period() {
    let [full, fourth, sixteenth] = [1, 4, 16].map(|frames| {
        let (mut play, player, _) = herd(Settings::default(), link(150), 500, frames);
        bytes_in(&mut play, player, 160)
    });

    println!("bytes a frame: {:?}", [full, fourth, sixteenth].map(|bytes| bytes / 160));
    assert!(fourth * 3 < full && sixteenth * 5 < full);
}

#[test]
fn a_slow_entity_moves_evenly() {
    for (send_rate, frames) in [(60, 2), (60, 8), (60, 255), (20, 12), (20, 2)] {
        let (mut play, player, herd) =
            herd(Settings::default().send_rate(send_rate), link(100), 1, frames);

        let strides = strides(&mut play, player, herd[0], 200);

        assert!(
            strides.iter().all(|stride| (stride - 0.1).abs() < 0.012),
            "{send_rate}, {frames}: {strides:?}"
        );
    }
}

#[test]
fn an_entity_whose_rate_changes_neither_stops_nor_leaps() {
    for send_rate in [60, 20] {
        let (mut play, player, herd) =
            herd(Settings::default().send_rate(send_rate), link(100), 1, 1);
        for frames in [8, 16, 4, 1, 16, 1] {
            world(&mut play).insert(herd[0], SentEvery(frames)).unwrap();

            let strides = strides(&mut play, player, herd[0], 123);

            assert!(
                strides.iter().all(|stride| (0.06..0.14).contains(stride)),
                "{send_rate}, {frames}: {strides:?}"
            );
        }
    }
}

#[test]
fn the_authority_judges_a_slow_entity_where_the_owner_saw_it() {
    let (mut play, player, herd) = herd(Settings::default(), link(100), 1, 16);
    let mut reports = Vec::new();
    for tick in 0..400 {
        let look = if tick < 350 && tick % 7 == 0 { Button::tap() } else { Button::default() };
        play.set_input(player, Controls { target: herd[0], look, ..Controls::default() });
        play.tick();
        reports.extend(play.owner(player).events::<Spotted>());
    }

    let of = |status| {
        reports.iter().filter(move |report| report.status == status).map(|report| report.event.0)
    };
    assert_eq!([of(EventStatus::Predicted).count(), of(EventStatus::Confirmed).count()], [50, 50]);
    for (predicted, confirmed) in of(EventStatus::Predicted).zip(of(EventStatus::Confirmed)) {
        assert!(
            (0..3).all(|axis| (predicted[axis] - confirmed[axis]).abs() < 0.011),
            "{predicted:?}, {confirmed:?}"
        );
    }
}

#[test]
fn worlds_agree_after_rates_change_at_random_on_a_bad_link() {
    for seed in 0..10 {
        let mut settings =
            Settings::default().compact(seed % 2 == 1).send_rate([60, 30][seed as usize % 4 / 2]);
        if seed >= 6 {
            settings = settings.budget(5000);
        }
        let (mut play, first, herd) = herd(settings, bad_link(), 100, 4);
        let second = play.join(bad_link());
        let mut rng = Rng::new(seed);
        for _ in 0..500 {
            let entity = herd[rng.below(100) as usize];
            match rng.below(8) {
                0 => world(&mut play).remove_bundle::<Position>(entity),
                1 => world(&mut play).remove_bundle::<Drift>(entity),
                2 | 3 => world(&mut play).insert(entity, (Position([1.0; 3]), Drift(0.2))).unwrap(),
                _ => world(&mut play).insert(entity, SentEvery(1 << rng.below(5))).unwrap(),
            }
            play.tick();
            // A value that is decoded against a wrong baseline goes astray on the axis that never moves.
            for player in [first, second] {
                assert!(
                    play.owner(player)
                        .world()
                        .read::<&Position>()
                        .all(|(_, at)| [0.0, 1.0].contains(&at.0[2]) && at.0[1].abs() <= 3.01)
                );
            }
        }
        for entity in herd {
            world(&mut play).remove::<Drift>(entity);
        }
        play.run(240);

        assert_eq!(play.disagreement(), None, "seed {seed}");
    }
}

#[test]
fn an_entity_that_comes_back_into_view_without_its_rate_is_drawn_at_its_own_time() {
    for ticks_away in 1..12 {
        let (mut play, player, herd) = herd(Settings::default(), link(100), 1, 16);
        let id = play.id(player);
        let drawn = |play: &Play| {
            let view = play.owner(player).view();
            Some(view.get::<Position>(herd[0])?.0[0] - 0.1 * view.time_of(herd[0])? as f32)
        };
        let offset = drawn(&play).unwrap();

        world(&mut play).remove::<SentEvery>(herd[0]);
        play.run(4);
        play.authority_mut().hide(id, herd[0]).unwrap();
        play.run(ticks_away);
        play.authority_mut().show(id, herd[0]).unwrap();
        play.run(35);

        for _ in 0..40 {
            play.tick();
            assert!((drawn(&play).unwrap() - offset).abs() < 0.05, "{ticks_away} ticks away");
        }
    }
}
