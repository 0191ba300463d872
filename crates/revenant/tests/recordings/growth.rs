//! Recordings made by other builds: with further sections, or with other commands.

use revenant::{Net, RecordingError, Replay};

use crate::{
    market::{Market, Pay, traded},
    tape::{bodies, sealed},
};

/// A recording with more bytes at the end of one record.
fn with_tail(record: usize, tail: &[u8]) -> Vec<u8> {
    let mut bodies = bodies(&traded(Market::default()));
    bodies[record].extend(tail);
    sealed(&bodies)
}

fn verify(market: Market, bytes: Vec<u8>) -> Result<(), RecordingError> {
    assert_eq!(Replay::new(market, bytes)?.verify()?, None);
    Ok(())
}

#[test]
fn an_unknown_section_is_skipped_if_its_tag_is_even_and_refused_if_odd() {
    for record in [0, 1] {
        verify(Market::default(), with_tail(record, &[100, 2, 7, 7])).unwrap();

        let refusal = verify(Market::default(), with_tail(record, &[101, 2, 7, 7]));
        assert!(
            matches!(refusal, Err(RecordingError::Unsupported { tag: 101, .. })),
            "{refusal:?}"
        );
    }
}

#[test]
fn a_section_that_is_repeated_cut_short_or_not_of_commands_is_malformed() {
    let tails: [&[u8]; 4] = [&[100, 0, 100, 0], &[100, 5, 7], &[3, 2, 9, 0], &[3, 3, 1, 1, 7]];
    let last_frame = bodies(&traded(Market::default())).len() - 2;
    for tail in tails {
        let refusal = verify(Market::default(), with_tail(last_frame, tail));
        assert!(matches!(refusal, Err(RecordingError::Malformed { .. })), "{tail:?}: {refusal:?}");
    }
}

#[test]
fn a_game_that_has_gained_a_command_replays_its_older_recordings() {
    /// It sorts before the others.
    #[derive(Net)]
    struct Audit;
    let newer = Market(|world| {
        world.authority_command::<Audit>()?;
        world.authority_command::<Pay>()
    });

    verify(newer, traded(Market::default())).unwrap();
}

#[test]
fn a_game_that_has_lost_or_changed_a_command_is_refused_with_its_name() {
    #[derive(Net)]
    #[net(name = "Pay")]
    struct PayAll(u32);
    let builds = [
        (Market(|_| Ok(())), "Pay is in the recording but not in this game"),
        (Market(|world| world.authority_command::<PayAll>()), "Pay has other fields"),
    ];
    for (market, cause) in builds {
        let message = verify(market, traded(Market::default())).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
