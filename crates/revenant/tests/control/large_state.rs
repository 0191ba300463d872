//! Predicted state that is larger than one send arrives, and costs no input.

use std::time::Duration;

use revenant::Settings;
use revenant_sim::Conditions;

use crate::{
    game::Field,
    rig::{MBIT_1, Rig, SECOND, link},
};

/// Like the QUIC transport, it drops what is sent beyond its room.
fn megabit() -> Conditions {
    link(100).bandwidth(MBIT_1).datagram_wait_max(Duration::from_millis(50))
}

#[track_caller]
fn assert_every_input_counts(mut rig: Rig, arrival: Result<(), String>) {
    rig.play(6 * SECOND);

    let report = rig.report();
    assert_eq!(arrival, Ok(()), "in the end, {report}");
    assert!(report.inputs.given > 340 && report.inputs.share() == 1.0, "{report}");
}

#[track_caller]
fn assert_joins_with(units: usize, bytes_each: usize) {
    let mut rig = Rig::joining(Field::default(), Settings::default(), megabit(), 1);

    let units = rig.spawn_units(units, bytes_each);
    let arrival = rig.wait_for(&units, 2 * SECOND);

    // A new Owner's input clock takes a few round trips to find its place.
    rig.play(SECOND);
    rig.checker.clear();
    assert_every_input_counts(rig, arrival);
}

#[track_caller]
fn assert_is_given(units: usize, bytes_each: usize) {
    let mut rig = Rig::on(megabit());

    let units = rig.spawn_units(units, bytes_each);
    let arrival = rig.wait_for(&units, 2 * SECOND);

    assert_every_input_counts(rig, arrival);
}

#[test]
fn a_player_joins_with_four_hundred_small_units() {
    assert_joins_with(400, 16);
}

#[test]
fn a_player_joins_with_a_value_of_twelve_kilobytes() {
    assert_joins_with(1, 12_000);
}

#[test]
fn four_hundred_small_units_arrive_in_play_and_every_input_counts() {
    assert_is_given(400, 16);
}

#[test]
fn a_value_of_twelve_kilobytes_arrives_in_play_and_every_input_counts() {
    assert_is_given(1, 12_000);
}
