//! The statistics agree with what the network and the notices saw.

use std::{collections::BTreeMap, time::Duration};

use revenant::{Delivery, Hidden, Notice, OwnerSettings, Settings};
use revenant_sim::Direction;

use crate::game::*;

#[test]
fn bytes_are_those_that_the_transport_took() {
    let mut play = start(Settings::default());
    spawn_restless(&mut play, 3000);
    spawn(&mut play, (Label("x".repeat(20_000)), Beacon(revenant::Entity::NONE)));
    let player = play.add(OwnerSettings::default(), link(0).stream_full(0.7));
    assert!(play.run_until(SECOND, |play| play.owner(player).id().is_some()));
    let id = play.id(player);

    for _ in 0..2 * SECOND {
        play.authority_mut().send([id], &Chat("hello".into()), Delivery::Unreliable).unwrap();
        let up = play.network().traffic(play.link(player), Direction::Up).datagram_bytes;
        play.tick();
        let stats = play.authority().owner_stats(id).unwrap();
        assert_eq!((stats.bytes_sent, stats.bytes_received), (bytes_down(&play, player), up));
    }
}

#[test]
fn round_trip_and_loss_follow_the_link() {
    let mut play = start(Settings::default());
    spawn_restless(&mut play, 10);
    let player = play.join(link(0));

    for (rtt_ms, loss) in [(40, 0.0), (200, 0.2), (100, 0.05), (40, 0.0)] {
        for direction in [Direction::Up, Direction::Down] {
            play.network().set_conditions(play.link(player), direction, link(rtt_ms).loss(loss));
        }
        play.run(20 * SECOND);

        let stats = play.authority().owner_stats(play.id(player)).unwrap();
        // Each end reads its link once a tick.
        let expected = Duration::from_millis(rtt_ms - 1)..Duration::from_millis(rtt_ms + 45);
        assert!(expected.contains(&stats.round_trip), "{stats:?}");
        assert!((f64::from(stats.loss) - loss).abs() < 0.005 + loss / 2.0, "{stats:?}");
    }
}

#[test]
fn lateness_and_rollbacks_are_counted() {
    let mut play = start(Settings::default());
    let (punctual, late) = (play.join(link(40)), join_late(&mut play));
    let stats_of = |play: &Play, player| play.authority().owner_stats(play.id(player)).unwrap();
    let (before, late_before) = (play.authority().stats(), stats_of(&play, late).inputs_late);
    play.take_notices();

    for tick in 0..100 {
        play.set_input(late, tick / 10);
        play.tick();
    }

    let depths = play.take_notices().into_iter().filter_map(|notice| match notice {
        Notice::RolledBack { from, to } => Some(to.number() - from.number()),
        _ => None,
    });
    let (depths, after) = (depths.collect::<Vec<u64>>(), play.authority().stats());
    assert_eq!((depths.len(), after.rollbacks - before.rollbacks), (9, 9));
    assert_eq!(after.frames_replayed - before.frames_replayed, depths.iter().sum::<u64>());
    assert_eq!(after.frames - before.frames, 100);
    let lag = play.authority().present().number() - play.authority().horizon().number();
    assert_eq!(after.horizon_lag_frames, lag);
    let [punctual, late] = [punctual, late].map(|player| stats_of(&play, player));
    assert_eq!((punctual.inputs_late, late.inputs_late - late_before), (0, 100));
    assert!(punctual.lead_frames >= 0.0 && (-5.0..=-3.0).contains(&late.lead_frames), "{late:?}");
}

#[test]
fn slots_and_entities_are_counted() {
    let mut play = start(Settings::default());
    let player = play.join(link(20));
    let seen: Vec<_> = (0..10).map(|_| spawn(&mut play, Health(1))).collect();
    spawn(&mut play, Hidden);
    world(&mut play).spawn_local(Health(1)).unwrap();
    play.run(10);
    seen[..4].iter().for_each(|&entity| assert!(world(&mut play).despawn(entity)));
    play.run(10);
    spawn(&mut play, Health(1));
    play.run(10);

    let stats = play.authority().stats();
    assert_eq!(
        (stats.spawns, stats.despawns, stats.slots_in_use, stats.slots_reused),
        (12, 4, 8, 1)
    );
    assert_eq!(play.authority().owner_stats(play.id(player)).unwrap().entities, 7);
}

#[test]
fn component_bytes_account_for_all_but_the_headers() {
    let mut play = start(Settings::default());
    let crowd = spawn_restless(&mut play, 2000);
    let players = [(); 2].map(|()| play.join(link(0)));
    let read = |play: &Play| -> (BTreeMap<String, u64>, u64) {
        let named = play.authority().component_bytes().map(|(name, bytes)| (name.into(), bytes));
        (named.collect(), players.iter().map(|&player| bytes_down(play, player)).sum())
    };
    let (before, sent_before) = read(&play);

    world(&mut play).insert(crowd[0], Label("x".repeat(300))).unwrap();
    play.run(SECOND);

    let (after, sent) = read(&play);
    let (grown, sent) = (|name: &str| after[name] - before[name], sent - sent_before);
    assert!((2 * 300..2 * 320).contains(&grown("Label")), "{after:?}");
    assert_eq!(grown("Health"), 0);
    assert!((sent * 95 / 100..sent).contains(&(grown("Position") + grown("Label"))));
}
