//! A replay is the committed match again.

use std::time::Duration;

use revenant::{Button, Frame, Notice, RecordingError, Replay, Settings};
use revenant_sim::{Conditions, Direction, Match};

use crate::{
    game::{Controls, Duel, Place, Shot, finished, play, recorded},
    tape::Tape,
};

#[test]
fn a_match_full_of_rollbacks_verifies_and_ends_in_the_same_world() {
    for seed in 0..12 {
        let settings = Settings::default().seed(seed).first_frame(Frame::new(seed * 30_000));
        let (mut game, tape) = recorded(settings.send_rate([60, 20][seed as usize % 2]), seed);
        play(&mut game, seed, 500);
        game.players().for_each(|player| game.leave(player));
        game.run(120);
        game.authority_mut().finish_recording().unwrap();

        let (authority, mut replay) =
            (game.authority(), Replay::new(Duel::default(), tape.bytes()).unwrap());
        assert!(authority.stats().rollbacks > 10, "seed {seed}: {:?}", authority.stats());
        assert_eq!(replay.verify().unwrap(), None, "seed {seed}");
        assert_eq!(replay.frames(), Frame::new(seed * 30_000)..authority.present());
        assert_eq!(replay.world().checksum(), authority.world().checksum(), "seed {seed}");
        assert!(!replay.is_truncated());
    }
}

#[test]
fn a_frame_that_one_late_input_both_changes_and_commits_is_recorded_as_replayed() {
    let (mut game, tape) = recorded(Settings::default().window(Duration::from_millis(500)), 1);
    let player = game.join(Conditions::default().rtt(Duration::from_millis(20)));
    game.network().drop_datagrams(game.link(player), Direction::Up, true);
    game.set_input(player, Controls { walk: 0, fire: Button::new(false, true) });
    game.run(12);
    let mispredicted = game.authority().present() - 1;
    assert!(game.authority().horizon() < mispredicted);
    assert_eq!(game.authority().world().read::<&Shot>().count(), 0);

    game.network().drop_datagrams(game.link(player), Direction::Up, false);
    assert!(game.run_until(10, |game| game.authority().stats().rollbacks == 1));

    // The update that replayed has also committed and written those frames.
    assert!(game.authority().horizon() > mispredicted);
    let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();
    assert_eq!(replay.frames().end, game.authority().horizon());
    replay.seek(mispredicted + 1).unwrap();
    let shots = |world: &revenant::World| world.read::<&Shot>().map(|(id, _)| id).collect();
    let (recorded, live): (Vec<_>, Vec<_>) =
        (shots(replay.world()), shots(game.authority().world()));
    assert_eq!((recorded.len(), &recorded), (1, &live));
    assert_eq!(replay.verify().unwrap(), None);
}

#[test]
fn a_changed_game_is_caught_in_the_first_frame_that_differs() {
    let mut replay = Replay::new(Duel { patched_from: Some(77) }, finished(2, 200)).unwrap();

    replay.seek(Frame::new(77)).unwrap();
    assert_eq!(replay.first_difference(), None);
    assert_eq!(replay.verify().unwrap(), Some(Frame::new(77)));
}

#[test]
fn seeking_either_way_gives_the_world_of_that_frame() {
    let mut replay = Replay::new(Duel::default(), finished(3, 200)).unwrap();
    let mut checksum_at = |frame: u64| {
        replay.seek(Frame::new(frame)).unwrap();
        replay.world().checksum()
    };
    let forwards: Vec<u64> = (0..150).map(&mut checksum_at).collect();

    assert_ne!(forwards[90], forwards[149]);
    for frame in [149, 90, 91, 0, 120] {
        assert_eq!(checksum_at(frame), forwards[frame as usize], "frame {frame}");
    }
    replay.seek(Frame::new(u64::MAX)).unwrap();
    assert_eq!(replay.present(), replay.frames().end);
}

#[test]
fn recording_does_not_change_the_match() {
    let (mut with, _tape) = recorded(Settings::default(), 4);
    let mut without = Match::new(Duel::default(), Settings::default(), 4);

    play(&mut with, 4, 300);
    play(&mut without, 4, 300);

    assert_eq!(with.authority().world().checksum(), without.authority().world().checksum());
}

#[test]
fn a_full_disk_stops_the_recording_and_the_match_goes_on() {
    let (mut game, tape) =
        (Match::new(Duel::default(), Settings::default(), 5), Tape::with_room_for(3000));
    game.authority_mut().record(tape.clone()).unwrap();

    play(&mut game, 5, 300);

    let stops = game.take_notices().into_iter().filter_map(|notice| match notice {
        Notice::RecordingStopped { reason } => Some(reason),
        _ => None,
    });
    assert_eq!(stops.collect::<Vec<_>>(), ["the recording cannot be written: no storage space"]);
    assert!(game.authority().horizon() > Frame::new(290));
    let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();
    assert!(replay.is_truncated() && replay.frames().end > Frame::new(30));
    assert_eq!(replay.verify().unwrap(), None);
}

#[test]
fn a_match_is_recorded_once_at_a_time() {
    let (mut game, _) = recorded(Settings::default(), 6);
    game.run(1);

    let refusal = game.authority_mut().record(Tape::default());

    assert!(matches!(refusal, Err(RecordingError::Late)));
}

#[test]
fn a_world_built_before_the_recording_starts_is_in_it() {
    let (mut game, tape) = (Match::new(Duel::default(), Settings::default(), 7), Tape::default());
    let rock = game.authority_mut().world_mut().spawn(Place(7.0)).unwrap();
    game.authority_mut().record(tape.clone()).unwrap();
    game.run(5);

    let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();

    assert_eq!(replay.verify().unwrap(), None);
    assert_eq!(replay.world().get::<Place>(rock).map(|place| place.0), Some(7.0));
}
