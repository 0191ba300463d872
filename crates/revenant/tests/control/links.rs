//! Presses count and the own entity moves on long and lossy links, and at a low send rate.

use revenant::Settings;
use revenant_sim::Conditions;

use crate::{
    game::Field,
    rig::{Rig, SECOND, link},
};

/// Plays for a minute on each of three seeds.
#[track_caller]
fn assert_playable(field: fn() -> Field, link: Conditions) {
    for seed in 1..=3 {
        let mut rig = Rig::new(field(), Settings::default(), link, seed);

        rig.play(60 * SECOND);

        let (report, pictures) = (rig.report(), rig.pictures);
        let figures = format!("seed {seed}: {report}; {pictures}");
        assert!(report.presses.given >= 350 && report.presses.share() >= 0.99, "{figures}");
        assert!(report.still_share() < 0.01 && pictures.frozen_share() < 0.01, "{figures}");
    }
}

fn sparks() -> Field {
    Field { sparks: true, ..Field::default() }
}

fn sparks_and_bullets() -> Field {
    Field { bullets: true, ..sparks() }
}

#[test]
fn an_empty_field_is_playable_at_600_ms_and_5_percent_loss() {
    assert_playable(Field::default, link(600).loss(0.05));
}

#[test]
fn unrelated_births_cost_no_control_at_600_ms_and_5_percent_loss() {
    assert_playable(sparks, link(600).loss(0.05));
}

#[test]
fn unrelated_births_cost_no_control_at_250_ms_and_20_percent_loss() {
    assert_playable(sparks, link(250).loss(0.2));
}

#[test]
fn unrelated_births_cost_no_control_at_1500_ms_and_2_percent_loss() {
    assert_playable(sparks, link(1500).loss(0.02));
}

#[test]
fn predicted_bullets_cost_no_control_at_600_ms_and_5_percent_loss() {
    assert_playable(sparks_and_bullets, link(600).loss(0.05));
}

#[test]
fn predicted_bullets_cost_no_control_at_250_ms_and_20_percent_loss() {
    assert_playable(sparks_and_bullets, link(250).loss(0.2));
}

#[test]
fn predicted_bullets_cost_no_control_at_1500_ms_and_2_percent_loss() {
    assert_playable(sparks_and_bullets, link(1500).loss(0.02));
}

#[track_caller]
fn assert_every_press_counts_smoothly(mut rig: Rig) {
    rig.play(20 * SECOND);

    let (report, pictures) = (rig.report(), rig.pictures);
    let figures = format!("{report}; {pictures}");
    assert!(report.presses.given >= 110 && report.presses.share() == 1.0, "{figures}");
    assert!(pictures.frozen_share() < 0.01 && pictures.longest_move < 2.0, "{figures}");
}

#[test]
fn every_press_counts_at_a_round_trip_of_1100_ms() {
    assert_every_press_counts_smoothly(Rig::on(link(1100)));
}

#[test]
fn every_press_counts_at_a_round_trip_of_two_seconds() {
    assert_every_press_counts_smoothly(Rig::on(link(2000)));
}

#[test]
fn the_own_entity_moves_smoothly_at_one_snapshot_a_second() {
    let settings = Settings::default().send_rate(1);
    assert_every_press_counts_smoothly(Rig::new(Field::default(), settings, link(100), 1));
}

#[test]
fn a_round_trip_of_two_seconds_leaves_room_for_jitter() {
    assert_playable(sparks, link(2000).jitter(std::time::Duration::from_millis(20)));
}
