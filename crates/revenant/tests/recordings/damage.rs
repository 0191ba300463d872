//! Recordings that are cut short, damaged, foreign or hostile.

use revenant::{Game, RecordingError, Replay, Step, World, WorldError};
use revenant_sim::Rng;

use crate::{
    game::{Controls, Duel, finished},
    tape::{bodies, sealed, sealed_as},
};

fn open(bytes: &[u8]) -> Result<Replay<Duel>, RecordingError> {
    Replay::new(Duel::default(), bytes)
}

#[test]
fn a_recording_cut_at_any_byte_plays_to_its_last_whole_frame() {
    let whole = finished(1, 40);
    let bodies = bodies(&whole);
    let ends: Vec<usize> = (1..bodies.len()).map(|count| sealed(&bodies[..count]).len()).collect();

    for length in 0..whole.len() {
        match (open(&whole[..length]), ends.partition_point(|&end| end <= length)) {
            (Err(RecordingError::NoHeader), 0) => {}
            (Ok(mut replay), records @ 1..) => {
                assert!(replay.is_truncated());
                assert_eq!(replay.frames().end.number(), records as u64 - 1);
                assert_eq!(replay.verify().unwrap(), None);
            }
            (other, _) => panic!("cut at {length}: {other:?}"),
        }
    }
}

#[test]
fn a_tail_of_zeros_is_truncation() {
    let mut bytes = sealed(&bodies(&finished(1, 40))[..11]);
    bytes.extend([0; 500]);

    let replay = open(&bytes).unwrap();

    assert_eq!((replay.is_truncated(), replay.frames().end.number()), (true, 10));
}

#[test]
fn a_recording_zeroed_from_any_sector_on_plays_to_its_last_whole_frame() {
    let whole = finished(7, 300);
    for sector in (512..whole.len() - 12).step_by(512).filter(|&at| open(&whole[..at]).is_ok()) {
        let mut bytes = whole.clone();
        bytes[sector..].fill(0);

        let mut replay = open(&bytes).unwrap();

        assert!(replay.is_truncated());
        assert_eq!(replay.frames(), open(&whole[..sector]).unwrap().frames());
        assert_eq!(replay.verify().unwrap(), None);
    }
    assert!(open(&whole[..whole.len() - 1024]).is_ok());
}

#[test]
fn any_flipped_bit_is_refused_with_its_cause() {
    let whole = finished(2, 40);
    for bit in 0..whole.len() * 8 {
        let mut bytes = whole.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        match (open(&bytes), bit / 8) {
            (Err(RecordingError::Foreign), 0..8) | (Err(RecordingError::Version(_)), 8..12) => {}
            (Err(RecordingError::Damaged { offset }), byte) if offset <= byte => {}
            (other, byte) => panic!("byte {byte}: {other:?}"),
        }
    }
}

#[test]
fn a_missing_record_or_an_added_tail_is_damage() {
    let whole = finished(3, 40);
    let [from, to] = [10, 11].map(|count| sealed(&bodies(&whole)[..count]).len());

    for bytes in [[&whole[..from], &whole[to..]].concat(), [&whole[..], b"more"].concat()] {
        assert!(matches!(open(&bytes), Err(RecordingError::Damaged { .. })));
    }
}

#[test]
fn a_newer_format_is_refused_by_its_version() {
    let mut bytes = finished(4, 5);
    bytes[8] = 3;

    let message = open(&bytes).unwrap_err().to_string();

    assert!(
        message.contains("format version 3, and this build reads versions 1 to 2"),
        "{message}"
    );
}

#[test]
fn another_games_recording_is_refused_with_the_first_difference() {
    struct Bare;
    impl Game for Bare {
        type Input = Controls;
        fn register(_: &mut World) -> Result<(), WorldError> {
            Ok(())
        }
        fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    }

    let message = Replay::new(Bare, finished(5, 5)).unwrap_err().to_string();

    assert!(
        message.contains("command Shove is in the recording but not in this game"),
        "{message}"
    );
}

#[test]
fn hostile_records_with_valid_checks_never_panic() {
    check_hostile_records(1, include_bytes!("duel-v1.rvnt"));
    check_hostile_records(2, &finished(6, 120));
}

fn check_hostile_records(version: u32, recording: &[u8]) {
    let honest = bodies(recording);
    let (mut refused, mut differed) = (0, 0);
    for seed in 0..3000 {
        let (mut rng, mut bodies) = (Rng::new(seed), honest.clone());
        for _ in 0..=rng.below(3) {
            let record = if rng.chance(0.1) { 0 } else { rng.index(honest.len() - 1) };
            let body = &mut bodies[record];
            // The header's numbers come before its schema, and a frame's contents after its checksum.
            let span = if record == 0 { 0..48 } else { 8..body.len().max(9) };
            let at = (span.start + rng.index(span.len())).min(body.len() - 1);
            match rng.below(5) {
                0 => body[at] = rng.below(256) as u8,
                1 => body[at] ^= 1 << rng.below(8),
                2 => drop(body.splice(at..at, vec![0xFF; 1 + rng.index(9)])),
                3 => body.truncate(at + 1),
                _ => body.clone_from(&honest[1 + rng.index(honest.len() - 2)]),
            }
        }
        match open(&sealed_as(version, &bodies)).and_then(|mut replay| replay.verify()) {
            Err(RecordingError::Damaged { .. }) => panic!("seed {seed} did not reach the reader"),
            Err(_) => refused += 1,
            Ok(difference) => differed += u32::from(difference.is_some()),
        }
    }
    assert!(refused > 300 && differed > 100, "{refused} refused and {differed} differed");
}
