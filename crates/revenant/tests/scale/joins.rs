//! A big world streams in, and those who are playing do not notice.

use revenant::{Delivery, OwnerNotice, OwnerSettings, Settings, Status};
use revenant_sim::{Rng, Sent};

use crate::game::*;

/// Ten megabytes of labels, and one of 100 kB.
fn big_world() -> Play {
    let mut play = start(Settings::default());
    for number in 0..25_000 {
        spawn(&mut play, Label(format!("{number:400}")));
    }
    spawn(&mut play, Label("x".repeat(100_000)));
    play
}

#[test]
fn a_big_join_over_a_bad_link_completes_with_bounded_queues() {
    let mut play = big_world();
    let bad = link(80).loss(0.02).stream_full(0.5).stream_room(256 << 10);
    let player = play.add(OwnerSettings::default(), bad);

    let mut backlog_max = 0;
    let loaded = play.run_until(120 * SECOND, |play| {
        let stats = play.owner(player).id().and_then(|id| play.authority().owner_stats(id));
        backlog_max = backlog_max.max(stats.map_or(0, |stats| stats.backlog_bytes));
        play.owner(player).status() == Status::Playing
    });

    assert!(loaded && bytes_down(&play, player) > 10_000_000);
    assert!((1..=24 << 10).contains(&backlog_max), "{backlog_max} bytes waited");
    assert_eq!((play.disagreement(), play.take_errors(player)), (None, vec![]));
    let notices = play.take_owner_notices(player);
    assert_eq!(notices.iter().filter(|notice| **notice == OwnerNotice::Loaded).count(), 1);
}

#[test]
fn a_big_join_changes_no_byte_that_another_owner_is_sent() {
    let watch = |joins: bool| -> Vec<Sent> {
        let mut play = big_world();
        spawn_restless(&mut play, 50);
        let player = play.join(link(50));
        spawn_ship(&mut play, player);
        record(&play, player);
        let slow = link(200).loss(0.02).stream_full(0.5).bandwidth(1_000_000);
        let joiner = joins.then(|| play.add(OwnerSettings::default(), slow));
        let mut rng = Rng::new(1);
        for _ in 0..3 * SECOND {
            play.set_input(player, rng.below(9) as i8 - 4);
            play.tick();
            assert_eq!(play.authority().stats().horizon_lag_frames, 0);
        }
        assert!(joiner.is_none_or(|joiner| bytes_down(&play, joiner) > 500_000));
        recorded(&play, player)
    };

    assert!(watch(true) == watch(false));
}

#[test]
fn a_join_ends_while_entities_come_and_go() {
    let mut play = start(Settings::default().budget(30_000));
    let mut crowd: std::collections::VecDeque<_> = spawn_restless(&mut play, 300).into();
    let player = play.add(OwnerSettings::default(), link(50));

    for _ in 0..5 * SECOND {
        for old in crowd.drain(..30) {
            world(&mut play).despawn(old);
        }
        crowd.extend(spawn_restless(&mut play, 30));
        play.tick();
    }

    assert_eq!(play.owner(player).status(), Status::Playing);
}

#[test]
fn what_is_too_big_to_send_is_refused_by_the_call_that_makes_it() {
    let mut play = start(Settings::default());
    let player = play.join(link(20));
    let (id, huge) = (play.id(player), "x".repeat(2 << 20));
    let entity = spawn(&mut play, Label("small".into()));

    let errors = [
        world(&mut play).spawn(Label(huge.clone())).unwrap_err().to_string(),
        world(&mut play).insert(entity, Label(huge.clone())).unwrap_err().to_string(),
        play.authority_mut().send([id], &Chat(huge), Delivery::Reliable).unwrap_err().to_string(),
    ];
    play.run(20);

    for (error, name) in errors.iter().zip(["Label", "Label", "Chat"]) {
        assert!(error.contains(name), "{error}");
    }
    assert_eq!(value(&play, player, entity), Some(Label("small".into())));
    assert_eq!(play.disagreement(), None);
}
