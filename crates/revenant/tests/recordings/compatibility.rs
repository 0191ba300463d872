//! Format version 1 stays readable. A change that fails this needs a new version, not a new file.

use revenant::Replay;

use crate::game::{Duel, Tally};

#[test]
fn a_recording_in_format_version_1_still_verifies() {
    let mut replay = Replay::new(Duel::default(), &include_bytes!("duel-v1.rvnt")[..]).unwrap();

    assert_eq!(replay.verify().unwrap(), None);

    let tallies: Vec<u32> = replay.world().constructs::<Tally>().map(|(_, t)| t.0).collect();
    assert_eq!(
        (replay.frames().end.number(), replay.is_truncated(), tallies),
        (297, false, vec![35])
    );
}
