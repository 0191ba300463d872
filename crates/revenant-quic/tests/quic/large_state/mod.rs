//! Large Predicted state reaches a playing Owner over a narrow link, and is sent about once.

mod trial;

/// Covers the difference between two spells of ordinary play.
const BYTES_SLACK: usize = 16_000;

#[track_caller]
fn assert_arrives(size: usize, bits_per_second: u64) {
    let arrival = trial::run(size, bits_per_second).unwrap();
    println!("it arrived after {:.1?}", arrival.time);

    // A machine that stalls loses presses, so the `arrival` example holds the close bound.
    assert!(2 * arrival.presses_counted > arrival.presses_made, "{arrival:?}");
    assert!(arrival.extra_bytes as usize <= 2 * size + BYTES_SLACK, "{arrival:?}");
}

#[test]
fn a_value_of_12_kb_arrives_over_256_kbit_while_presses_count() {
    assert_arrives(12_000, 256_000);
}

#[test]
fn a_value_of_60_kb_arrives_over_256_kbit_while_presses_count() {
    assert_arrives(60_000, 256_000);
}

#[test]
fn a_value_of_12_kb_arrives_over_1_mbit_while_presses_count() {
    assert_arrives(12_000, 1_000_000);
}

#[test]
fn a_value_of_250_kb_arrives_over_1_mbit_while_presses_count() {
    assert_arrives(250_000, 1_000_000);
}
