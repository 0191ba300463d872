//! A recording is replayed by simulating it, so it pins the arena's rules, id allocation, random
//! numbers, lag compensation and checksums.
//!
//! `arena-v1.rvnt` is `revenant demo --bots 5 --seconds 12 --seed 3 --record`, as built from
//! 7c25006. A change that fails this test is wrong: never record the file again.

use arena::{Arena, Player, Score};
use revenant::Replay;

#[test]
fn a_recording_of_the_first_release_still_verifies() {
    let mut replay = Replay::new(Arena::default(), &include_bytes!("arena-v1.rvnt")[..]).unwrap();

    assert_eq!(replay.verify().unwrap(), None);

    assert_eq!((replay.frames().end.number(), replay.is_truncated()), (731, false));
    let scores = replay.world().read::<(&Player, &Score)>().map(|(_, (_, score))| score.0);
    let scores: Vec<u32> = scores.collect();
    assert_eq!(scores.len(), 5);
    assert!(scores.iter().any(|&score| score > 0), "nothing happened in the match: {scores:?}");
}
