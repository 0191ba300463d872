//! Values that go in turns.

use revenant::*;

use crate::{game::*, rig::*};

/// A thousand movers under a budget that carries a tenth of them in a snapshot.
fn crowded() -> (Rig, Vec<Entity>) {
    let mut rig = Rig::with(Settings::default().budget(20_000), at_100_ms(), 60);
    let crowd = Vec::from_iter((0..1000).map(|_| rig.spawn((Noise(0), Health(0)))));
    rig.game.run(400);
    (rig, crowd)
}

#[test]
fn an_event_waits_for_the_value_that_was_written_with_it() {
    let (mut rig, crowd) = crowded();
    let mut found = Vec::new();

    for tick in 0..700 {
        if tick % 7 == 0 && tick < 560 {
            rig.insert(crowd[tick * 13 % 1000], Heal);
        }
        rig.game.tick();
        let view = rig.owner().view();
        found.extend(
            rig.owner()
                .events::<Healed>()
                .map(|report| view.get(report.source) == Some(Health(report.event.0))),
        );
    }

    assert_eq!((found.iter().filter(|&&is_new| is_new).count(), found.len()), (80, 80));
}

#[test]
fn a_runner_moves_evenly_and_is_drawn_dead_at_the_mine() {
    let (mut rig, _) = crowded();
    let mines = [60.0, 60.75, 61.5, 62.25];
    let runners = mines.map(|mine| rig.spawn((Position(0.0), Speed(0.25), Mine(mine), Health(9))));
    rig.game.run(120);

    assert_even(&rig.follow(100, runners[0]), 0.25, 0.11);
    let drawn = rig
        .film(100, |view| runners.map(|runner| (view.get(runner), place(view, runner).unwrap())));

    for picture in &drawn {
        for ((health, x), mine) in picture.iter().zip(mines) {
            assert!(
                *x <= mine && (*health == Some(Health(0))) == (*x == mine),
                "{health:?} at {x}"
            );
        }
    }
    assert_eq!(drawn[99].map(|(_, x)| x), mines);
}

#[test]
fn a_mover_that_sets_off_after_a_long_rest_does_not_leap() {
    let (mut rig, _) = crowded();
    let sleeper = rig.show(Position(0.0));
    rig.game.run(300);

    rig.insert(sleeper, Speed(0.25));
    let places = rig.follow(120, sleeper);

    let (least, most) = steps(&places);
    assert!(least >= 0.0 && most <= 0.28 && places[119] > 20.0, "{places:?}");
}

#[test]
fn a_favoured_entity_is_not_delayed_with_the_rest() {
    let (mut rig, crowd) = crowded();
    let rival = rig.show((Position(0.0), Speed(0.25)));
    let owner = rig.game.id(rig.player);

    rig.game.authority_mut().set_priority(owner, rival, 1.0).unwrap();
    let places = rig.follow(300, rival);

    assert_even(&places, 0.25, 0.26);
    let view = rig.owner().view();
    assert_eq!(view.time_of(rival), Some(view.time()));
    assert!(view.time_of(crowd[0]).unwrap() < view.time() - 5.0);
}

#[test]
fn the_delay_ends_when_everything_fits_again() {
    let (mut rig, crowd) = crowded();
    let walker = rig.show((Position(0.0), Speed(0.25)));

    for entity in crowd {
        rig.world().remove::<Noise>(entity);
    }
    let places = rig.follow(360, walker);

    assert_even(&places, 0.25, 0.26);
    assert_eq!(rig.owner().view().time_of(walker), Some(rig.owner().view().time()));
}

#[test]
fn a_favoured_entity_that_stops_and_goes_is_never_delayed() {
    let (mut rig, _) = crowded();
    let rival = rig.show((Position(0.0), Health(0)));
    let owner = rig.game.id(rig.player);
    rig.game.authority_mut().set_priority(owner, rival, 100.0).unwrap();
    for _ in 0..40 {
        rig.insert(rival, Heal);
        rig.game.run(10);
    }

    for speed in [0.0, 0.25, 0.0, -0.25, 0.0, 0.25].repeat(4) {
        rig.insert(rival, Speed(speed));
        let delays = rig.film(9, |view| view.time() - view.time_of(rival).unwrap());

        assert_eq!(delays, [0.0; 9]);
    }
}

#[test]
fn a_favoured_entity_that_jumps_after_a_rest_is_not_delayed() {
    let (mut rig, _) = crowded();
    let rival = rig.show((Position(0.0), Speed(0.25)));
    let owner = rig.game.id(rig.player);
    rig.game.authority_mut().set_priority(owner, rival, 100.0).unwrap();
    rig.game.run(400);
    rig.insert(rival, Speed(0.0));

    for place in [5.0, 10.0, 15.0, 20.0] {
        let delays = rig.film(20, |view| view.time() - view.time_of(rival).unwrap());
        rig.insert(rival, Position(place));
        rig.world().jump(rival).unwrap();

        assert_eq!(delays, [0.0; 20]);
    }
}

#[test]
fn a_favoured_child_is_not_shown_ahead_of_its_parent() {
    let (mut rig, _) = crowded();
    let ship = rig.spawn((Position(0.0), Speed(0.25)));
    let sailor = rig.show((Position(0.0), Speed(0.25), ChildOf(ship)));
    let owner = rig.game.id(rig.player);

    rig.game.authority_mut().set_priority(owner, sailor, 1.0).unwrap();
    let leads = rig.film(300, |view| view.time_of(sailor).unwrap() - view.time_of(ship).unwrap());

    assert!(leads.iter().all(|&lead| lead <= 0.3), "{leads:?}");
}
