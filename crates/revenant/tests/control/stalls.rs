//! A link that half works is reported on both ends, costs no input that arrives, and ends in time.

use revenant::{Cause, Delivery, Notice, OwnerNotice, Settings, Status, Trouble};
use revenant_sim::Direction;

use crate::{
    game::{Field, Letter},
    pair::Pair,
    rig::{Rig, SECOND, link},
};

/// Both ends report the stall within two seconds, and the link ends after the timeout.
#[track_caller]
fn assert_reported_and_ended(pair: &mut Pair) {
    pair.run(120);
    let stalled = |n: &Notice| matches!(n, Notice::Trouble { trouble: Trouble::Stalled, .. });
    assert!(pair.notices.iter().any(stalled), "{:?}", pair.notices);
    assert!(pair.owner_notices.contains(&OwnerNotice::Trouble(Trouble::Stalled)));

    pair.run(7 * 60);
    assert_eq!(pair.owner.status(), Status::Playing);
    pair.run(3 * 60);
    assert_eq!(
        (pair.owner.status(), pair.owner.cause()),
        (Status::Disconnected, Some(Cause::Stalled))
    );
    assert_eq!((&pair.causes[..], pair.errors.len()), (&[Cause::Stalled][..], 1));
}

#[test]
fn a_stalled_stream_to_the_owner_is_reported_and_ends_the_link() {
    let mut pair = Pair::new(Settings::default(), link(100));

    pair.network.stall_stream(pair.link(), Direction::Down, true);
    pair.authority.broadcast(&Letter(vec![1]), Delivery::Reliable).unwrap();

    assert_reported_and_ended(&mut pair);
}

#[test]
fn a_stalled_stream_from_the_owner_is_reported_and_ends_the_link() {
    let mut pair = Pair::new(Settings::default(), link(100));

    pair.network.stall_stream(pair.link(), Direction::Up, true);
    pair.owner.send(&Letter(vec![1]), Delivery::Reliable).unwrap();

    assert_reported_and_ended(&mut pair);
}

#[test]
fn a_stall_that_passes_is_reported_as_over() {
    let mut pair = Pair::new(Settings::default(), link(100));
    pair.network.stall_stream(pair.link(), Direction::Down, true);
    pair.authority.broadcast(&Letter(vec![1]), Delivery::Reliable).unwrap();
    pair.run(300);

    pair.network.stall_stream(pair.link(), Direction::Down, false);
    pair.run(60);

    pair.assert_healthy();
    assert!(matches!(pair.notices.last(), Some(Notice::Recovered { .. })));
    assert_eq!(pair.owner_notices.last(), Some(&OwnerNotice::Recovered));
}

#[test]
fn a_player_keeps_control_while_the_stream_stands_still() {
    let field = Field { sparks: true, bullets: true, ..Field::default() };
    let mut rig = Rig::new(field, Settings::default(), link(100), 1);

    rig.game.network().stall_stream(rig.game.link(rig.player), Direction::Down, true);
    rig.play(8 * SECOND);

    let report = rig.report();
    assert_eq!((report.inputs.share(), report.still_updates), (1.0, 0), "{report}");
}

#[test]
fn inputs_count_while_the_owner_hears_nothing() {
    let mut rig = Rig::on(link(100));
    rig.checker.set_pause_max(6 * SECOND);
    let (network, link) = (rig.game.network().clone(), rig.game.link(rig.player));

    network.drop_datagrams(link, Direction::Down, true);
    rig.play(4 * SECOND);
    network.drop_datagrams(link, Direction::Down, false);
    rig.play(2 * SECOND);

    let report = rig.report();
    assert!(report.presses.given >= 30 && report.presses.share() == 1.0, "{report}");
}

#[test]
fn play_resumes_within_a_second_of_a_hang_of_the_server() {
    let mut pair = Pair::new(Settings::default(), link(100));
    pair.hangs = true;
    pair.run(300);
    assert_eq!(pair.owner.health().unwrap().trouble, Some(Trouble::Silent));

    pair.hangs = false;
    pair.run(60);
    let stats = |pair: &Pair| pair.authority.owner_stats(pair.id()).unwrap();
    let (before, next_input) = (stats(&pair), pair.owner.next_input_frame());
    pair.run(6);
    assert!(pair.owner.next_input_frame() > next_input, "it takes no input");
    pair.run(240);

    assert_eq!(stats(&pair).inputs_missed, before.inputs_missed);
    assert!(stats(&pair).lead_frames < 6.0, "{:?}", stats(&pair));
    pair.assert_healthy();
}

#[test]
fn a_strict_match_goes_on_after_a_hitch_of_its_owner() {
    for seconds in [2, 3, 8] {
        let mut rig = Rig::new(Field::default(), Settings::default().strict(true), link(100), 1);
        rig.game.freeze(rig.player, true);
        rig.play(seconds * SECOND);

        rig.game.freeze(rig.player, false);
        rig.play(2 * SECOND);
        rig.checker.clear();
        rig.play(4 * SECOND);

        let report = rig.report();
        assert!(report.presses.counted >= 22, "after {seconds} s: {report}");
    }
}
