//! Recordings that start in the middle of a match, and seeking from keyframes.

use std::time::Duration;

use revenant::{Button, Frame, Replay, Settings};
use revenant_sim::{Conditions, Match};

use crate::{
    game::{Controls, Duel, play, recorded},
    tape::Tape,
};

#[test]
fn a_recording_that_starts_mid_match_has_the_checksums_of_that_match() {
    for seed in 0..4 {
        let (mut game, tape) =
            (Match::new(Duel::default(), Settings::default(), seed), Tape::default());
        play(&mut game, seed, 200);

        game.authority_mut().record(tape.clone()).unwrap();
        play(&mut game, seed + 1, 200);
        game.authority_mut().finish_recording().unwrap();

        let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();
        assert!((180..=201).contains(&replay.frames().start.number()), "{:?}", replay.frames());
        assert!(replay.frames().end.number() > 380);
        assert_eq!(replay.verify().unwrap(), None);
    }
}

#[test]
fn a_keyframe_has_the_history_that_lag_compensation_reads_however_far_back() {
    for rtt_ms in (0..=360).step_by(40) {
        let (mut game, tape) =
            (Match::new(Duel::default(), Settings::default(), 1), Tape::default());
        let link = Conditions::default().rtt(Duration::from_millis(rtt_ms));
        let players = [game.join(link), game.join(link)];
        for tick in 0..90 {
            if tick == 60 {
                game.authority_mut().record(tape.clone()).unwrap();
            }
            for player in players {
                game.set_input(player, Controls { walk: 1, fire: Button::tap() });
            }
            game.tick();
        }
        game.authority_mut().finish_recording().unwrap();

        let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();
        assert_eq!(replay.verify().unwrap(), None, "at {rtt_ms} ms");
    }
}

#[test]
fn a_player_may_leave_in_any_frame_around_a_keyframe() {
    for kicked_at in 0..10 {
        let (mut game, tape) =
            (Match::new(Duel::default(), Settings::default(), 1), Tape::default());
        let player = game.join(Conditions::default());
        let id = game.id(player);
        for tick in 0..20 {
            if tick == 5 {
                game.authority_mut().record(tape.clone()).unwrap();
            }
            if tick == kicked_at {
                game.authority_mut().kick(id, "it is late").unwrap();
            }
            game.tick();
        }
        game.authority_mut().finish_recording().unwrap();

        let mut replay = Replay::new(Duel::default(), tape.bytes()).unwrap();
        assert_eq!(replay.verify().unwrap(), None, "kicked at {kicked_at}");
    }
}

fn with_keyframes() -> Vec<u8> {
    let (mut game, tape) =
        recorded(Settings::default().keyframe_interval(Some(Duration::from_secs(2))), 5);
    play(&mut game, 5, 700);
    game.authority_mut().finish_recording().unwrap();
    tape.bytes()
}

#[test]
fn a_seek_either_way_gives_the_world_that_playing_does() {
    let bytes = with_keyframes();
    let [mut played, mut sought] =
        [(); 2].map(|()| Replay::new(Duel::default(), &bytes[..]).unwrap());
    let checksums = Vec::from_iter((0..680).map(|frame| {
        played.seek(Frame::new(frame)).unwrap();
        played.world().checksum()
    }));

    for frame in [650, 130, 500, 499, 3, 679, 241] {
        sought.seek(Frame::new(frame)).unwrap();
        assert_eq!(sought.world().checksum(), checksums[frame as usize], "frame {frame}");
        assert!(Frame::new(frame).since(sought.keyframe_before(Frame::new(frame))) < 150);
    }
}

#[test]
fn a_long_seek_leaps_over_frames_and_verifying_goes_back_for_them() {
    let mut replay = Replay::new(Duel { patched_from: Some(100) }, with_keyframes()).unwrap();

    replay.seek(Frame::new(650)).unwrap();
    assert!(replay.first_difference().is_none_or(|frame| frame.number() > 500));

    assert_eq!(replay.verify().unwrap(), Some(Frame::new(100)));
}
