//! The simulator's own runs.

use revenant_sim::simulate;

#[test]
fn three_hundred_seeds_pass_and_reach_every_rare_situation() {
    let summary = simulate(0..300);

    if let Some(failure) = summary.failures.first() {
        panic!("{failure}");
    }
    let missed: Vec<_> = summary.reached.iter().filter(|(_, count)| *count == 0).collect();
    assert_eq!(missed, []);
}

#[test]
fn the_same_seeds_give_the_same_digest_in_any_order() {
    let mut backwards = simulate(5..10);
    backwards.merge(simulate(0..5));

    assert_eq!(backwards, simulate(0..10));
    assert_ne!(backwards.digest, simulate(1..11).digest);
}

#[test]
fn an_echo_waits_for_its_large_value_though_a_mispredicted_spawn_had_its_id() {
    // About one seed in ten thousand comes to this.
    let summary = simulate(7305..7306);

    assert_eq!(summary.failures.first().map(ToString::to_string), None);
}

#[test]
fn a_frames_checksum_leaves_out_the_changes_from_outside_step_that_follow_it() {
    assert_eq!(simulate([407, 511]).failures, []);
}

#[test]
fn a_standby_has_all_the_history_that_a_distant_players_shot_reads() {
    assert_eq!(simulate([499, 1109]).failures, []);
}

#[test]
fn writes_keep_their_order_across_a_reconnection() {
    assert_eq!(simulate([1_001_844, 1_004_774]).failures, []);
}

#[test]
fn a_spawn_that_was_let_go_from_outside_step_stays_so_in_a_replay() {
    assert_eq!(simulate([1_004_751]).failures, []);
}

#[test]
fn a_change_of_parents_and_its_place_outlast_two_losses_under_a_budget() {
    assert_eq!(simulate([1_005_492, 1_006_815]).failures, []);
}

#[test]
fn a_leftover_is_released_though_a_predicted_spawn_takes_its_index_during_a_reconnection() {
    assert_eq!(simulate([2_000_544, 2_034_853]).failures, []);
}

#[test]
fn the_picture_does_not_halt_when_turns_grow_quickly() {
    assert_eq!(simulate([2_001_137]).failures, []);
}

#[test]
fn a_slow_entitys_held_back_value_does_not_follow_a_newer_one_in_its_spawn() {
    assert_eq!(simulate([2_017_930]).failures, []);
}

#[test]
fn a_predicted_entity_ends_though_the_stream_is_two_versions_ahead_of_the_groups() {
    assert_eq!(simulate([2_073_260]).failures, []);
}

#[test]
fn an_entity_may_die_with_a_secret_that_a_replay_has_revealed() {
    assert_eq!(simulate([3_006_644]).failures, []);
}

#[test]
fn a_slow_crates_place_outlasts_two_losses_without_a_budget() {
    assert_eq!(simulate([3_007_229]).failures, []);
}
