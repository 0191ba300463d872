//! Play goes on when a clock is set back, and settings that would spoil it are reported.

use revenant::{Notice, Settings};

use crate::{
    game::STRIDE,
    pair::Pair,
    rig::{SECOND, link},
};

#[track_caller]
fn assert_walks_on(set_back: fn(&mut Pair)) {
    let mut pair = Pair::new(Settings::default(), link(100));
    let before = pair.positions();

    set_back(&mut pair);
    pair.run(900);

    pair.assert_healthy();
    for (now, before) in pair.positions().into_iter().zip(before) {
        let frames = (now - before) / STRIDE;
        assert!((895.0..=902.0).contains(&frames), "it has walked for {frames} frames");
    }
}

#[test]
fn play_goes_on_when_the_clock_of_the_authority_is_set_back() {
    assert_walks_on(|pair| pair.authority_clock -= 11 * SECOND);
}

#[test]
fn play_goes_on_when_the_clock_of_the_owner_is_set_back() {
    assert_walks_on(|pair| pair.owner_clock -= 11 * SECOND);
}

#[test]
fn a_prediction_limit_that_does_not_last_between_snapshots_is_reported_once() {
    let warnings = |settings: Settings| {
        let is_warning = |notice: &&Notice| {
            matches!(notice, Notice::PoorSetting { name: "prediction_limit", .. })
        };
        Pair::new(settings, link(100)).notices.iter().filter(is_warning).count()
    };

    assert_eq!(warnings(Settings::default().send_rate(1).prediction_limit(SECOND)), 1);
    assert_eq!(warnings(Settings::default().send_rate(1)), 0);
}
