//! A budget holds over every second, follows the link, and starves nothing.

use std::time::Duration;

use revenant::{Delivery, OwnerSettings, Settings, Status};
use revenant_sim::{Direction, Rng};

use crate::game::*;

#[test]
fn a_budget_holds_over_every_second_and_is_used() {
    for (budget, send_rate) in [(3_000, 60), (20_000, 60), (20_000, 20), (60_000, 60)] {
        let mut play = start(Settings::default().budget(budget).send_rate(send_rate));
        let mut crowd = spawn_restless(&mut play, 1000);
        let board = spawn(&mut play, Label(String::new()));
        let player = play.add(OwnerSettings::default(), link(80).loss(0.05));
        let (mut meter, mut rng) = (Meter::default(), Rng::new(1));

        for tick in 0..10 * SECOND {
            if tick % 40 == 0 {
                let text = "x".repeat(600 + rng.index(6000));
                world(&mut play).insert(board, Label(text)).unwrap();
            }
            if tick % 10 == 0 {
                let old = crowd.swap_remove(rng.index(crowd.len()));
                world(&mut play).despawn(old);
                crowd.extend(spawn_restless(&mut play, 1));
            }
            play.tick();
            meter.read(&play, player);
        }

        meter.assert_within(budget, send_rate);
        assert!(meter.mean() > u64::from(budget) * 9 / 10, "{} of {budget}", meter.mean());
    }
}

#[test]
fn one_owners_budget_can_be_changed_and_outlasts_a_reconnection() {
    let mut play = start(Settings::default());
    spawn_restless(&mut play, 500);
    let [limited, free] = [(); 2].map(|()| play.join(link(40)));
    let id = play.id(limited);
    let measure = |play: &mut Play| {
        let mut meters = [(); 2].map(|()| Meter::default());
        for _ in 0..3 * SECOND {
            play.tick();
            meters.iter_mut().zip([limited, free]).for_each(|(meter, p)| meter.read(play, p));
        }
        meters
    };

    play.authority_mut().set_budget(id, Some(10_000)).unwrap();
    let [slow, fast] = measure(&mut play);
    slow.assert_within(10_000, 60);
    assert!(fast.mean() > 50_000);
    play.reconnect(limited, link(40));
    measure(&mut play)[0].assert_within(10_000, 60);
    play.authority_mut().set_budget(id, None).unwrap();
    assert!(measure(&mut play)[0].mean() > 50_000);
}

#[test]
fn without_a_budget_sending_follows_the_link() {
    let mut play = start(Settings::default());
    let crowd = spawn_restless(&mut play, 1000);
    let player = play.join(link(40));

    for bandwidth in [60_000, 10_000, 90_000] {
        let narrow = link(40).bandwidth(bandwidth);
        play.network().set_conditions(play.link(player), Direction::Down, narrow);
        play.run(2 * SECOND);
        let before = bytes_down(&play, player);
        let updates = count_updates(&mut play, player, &crowd, 3 * SECOND);

        let rate = (bytes_down(&play, player) - before) / 3;
        assert!((bandwidth * 9 / 10..=bandwidth * 21 / 20).contains(&rate), "{rate}/{bandwidth}");
        let stats = play.authority().owner_stats(play.id(player)).unwrap();
        assert!(stats.round_trip < Duration::from_millis(150) && stats.loss < 0.01, "{stats:?}");
        assert!(updates.iter().all(|&count| count > 0));
    }
}

#[test]
fn nothing_starves_however_late_the_acknowledgements() {
    for rtt_ms in [20, 1500] {
        let mut play = start(Settings::default().budget(10_000));
        let crowd = spawn_restless(&mut play, 1000);
        let player = play.join(link(rtt_ms).loss(0.05));
        play.run(3 * SECOND);
        world(&mut play).insert(crowd[700], Health(5)).unwrap();
        let newcomer = spawn(&mut play, Label("x".repeat(5000)));

        let updates = count_updates(&mut play, player, &crowd, 12 * SECOND);

        let (least, most) = (*updates.iter().min().unwrap(), *updates.iter().max().unwrap());
        assert!(least >= 5 && most <= 2 * least, "from {least} to {most} updates");
        assert_eq!(value(&play, player, crowd[700]), Some(Health(5)));
        assert!(has(&play, player, newcomer));
    }
}

#[test]
fn the_predicted_group_goes_before_echoes_spawns_and_large_values() {
    let mut play = start(Settings::default().budget(8_000));
    let player = play.join(link(50));
    let ship = spawn_ship(&mut play, player);
    play.run(SECOND);
    spawn_restless(&mut play, 3000);
    spawn(&mut play, Label("x".repeat(50_000)));

    let (mut rng, mut confirmations) = (Rng::new(1), 0);
    for _ in 0..10 * SECOND {
        let before = play.owner(player).horizon();
        play.set_input(player, rng.below(9) as i8 - 4);
        play.tick();
        confirmations += u64::from(play.owner(player).horizon() > before);
    }

    assert!(confirmations >= 10 * SECOND * 95 / 100, "{confirmations} groups");
    assert!(play.owner(player).is_predicted(ship));
    assert_eq!(play.owner(player).stats().corrections, 0);
    let entities = play.authority().owner_stats(play.id(player)).unwrap().entities;
    assert!(entities > 500, "{entities} spawns");
}

#[test]
fn a_join_ends_on_a_budget_that_events_alone_exceed() {
    let mut play = start(Settings::default().budget(1_000));
    let player = play.join(link(40));
    for _ in 0..5 {
        spawn(&mut play, Beacon(revenant::Entity::NONE));
    }
    play.run(SECOND);
    let crowd = spawn_restless(&mut play, 20);
    play.reconnect(player, link(40));
    play.run(SECOND);

    assert!(play.run_until(20 * SECOND, |play| play.owner(player).status() == Status::Playing));
    assert!(crowd.iter().all(|&entity| has(&play, player, entity)));
}

#[test]
fn a_burst_of_despawns_holds_up_changes_for_about_a_second() {
    let mut play = start(Settings::default());
    let crowd = spawn_restless(&mut play, 50);
    let doomed: Vec<_> = (0..20_000).map(|_| spawn(&mut play, ())).collect();
    let player = play.join(link(40));
    let id = play.id(player);
    play.authority_mut().set_budget(id, Some(10_000)).unwrap();

    doomed.iter().for_each(|&entity| assert!(world(&mut play).despawn(entity)));
    play.run(SECOND + 10);

    assert!(!has(&play, player, doomed[0]));
    assert!(count_updates(&mut play, player, &crowd, SECOND).iter().all(|&count| count > 10));
}

#[test]
fn unreliable_messages_past_the_budget_are_dropped_and_counted() {
    let mut play = start(Settings::default().budget(20_000));
    let crowd = spawn_restless(&mut play, 20);
    let player = play.join(link(0));
    let (id, mut meter, mut received, mut moves) = (play.id(player), Meter::default(), 0, 0);

    for _ in 0..5 * SECOND {
        for _ in 0..10 {
            play.authority_mut().send([id], &Chat("x".repeat(100)), Delivery::Unreliable).unwrap();
        }
        moves += count_updates(&mut play, player, &crowd, 1).iter().sum::<u64>();
        received += play.owner(player).messages::<Chat>().count() as u64;
        meter.read(&play, player);
    }

    meter.assert_within(20_000, 60);
    let dropped = play.authority().owner_stats(id).unwrap().messages_dropped;
    assert_eq!(received + dropped, 10 * 5 * SECOND);
    assert!(received >= 5 * SECOND && moves > 10 * 5 * SECOND, "{received} and {moves}");
}

/// The bytes a second for each of eight Owners, one of whose inputs are this many frames early.
fn traffic_with_margin(margin: f32, seconds: u64) -> (Vec<u64>, revenant::Stats) {
    const BUDGET: u32 = 12_000;
    let settings = Settings::default().strict(true).window(Duration::from_millis(250));
    let mut play = start(settings.budget(BUDGET));
    let players: Vec<_> = [margin, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0]
        .map(|margin| play.join_with(OwnerSettings::default().input_margin(margin), link(150)))
        .into();
    players.iter().for_each(|&player| _ = spawn_ship(&mut play, player));
    let crowd = spawn_restless(&mut play, 20);
    play.run(SECOND);

    let mut meters: Vec<Meter> = players.iter().map(|_| Meter::default()).collect();
    for tick in 0..seconds * SECOND {
        play.set_input(players[0], (tick % 7) as i8 - 3);
        play.tick();
        meters.iter_mut().zip(&players).for_each(|(meter, &player)| meter.read(&play, player));
    }
    meters.iter().for_each(|meter| meter.assert_within(BUDGET, 60));

    play.set_input(players[0], 0);
    crowd.iter().for_each(|&entity| _ = world(&mut play).remove::<Restless>(entity));
    play.run(2 * SECOND);
    assert_eq!(play.disagreement(), None);
    (meters.iter().map(Meter::mean).collect(), play.authority().stats())
}

#[test]
fn traffic_does_not_grow_with_the_depth_of_rollbacks() {
    let (punctual, calm) = traffic_with_margin(2.0, 10);
    let (late, stats) = traffic_with_margin(-10.0, 60);

    assert_eq!(calm.rollbacks, 0);
    assert!(
        stats.rollbacks > 59 * SECOND && stats.frames_replayed >= 9 * stats.rollbacks,
        "{stats:?}"
    );
    // Both runs are well inside the budget, so it is not what keeps them close.
    assert!(punctual.iter().all(|&rate| rate < 9_000), "{punctual:?}");
    let close = late.iter().zip(&punctual).all(|(late, punctual)| *late <= punctual * 11 / 10);
    assert!(close, "{late:?} against {punctual:?}");
}
