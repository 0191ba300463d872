//! A bad setting is refused by name, and those at the bounds work.

use std::time::Duration;

use revenant::{
    Authority, Error, Frame, Layout, Owner, OwnerSettings, RangeError, Settings, WorldError,
};
use revenant_sim::Conditions;

use crate::{
    scene::Scene,
    yard::{Controls, Position, Yard},
};

#[track_caller]
fn assert_names(error: Error, setting: &str) {
    assert!(matches!(error, Error::Setting { name, .. } if name == setting), "{setting}: {error}");
    assert!(error.to_string().contains(setting));
}

#[test]
fn an_authority_names_the_setting_that_is_out_of_bounds() {
    let base = Settings::default;
    for (settings, name) in [
        (base().frame_rate(0), "frame_rate"),
        (base().frame_rate(1001), "frame_rate"),
        (base().send_rate(0), "send_rate"),
        (base().send_rate(61), "send_rate"),
        (base().window(Duration::MAX), "window"),
        (base().input_hold(Duration::from_secs(17)), "input_hold"),
        (base().lag_compensation(Duration::MAX), "lag_compensation"),
        (base().prediction_limit(Duration::ZERO), "prediction_limit"),
        (base().timeout(Duration::ZERO), "timeout"),
        (base().timeout(Duration::MAX), "timeout"),
        (base().budget(0), "budget"),
        (base().first_frame(Frame::new(u64::MAX)), "first_frame"),
    ] {
        assert_names(Authority::new(Yard, settings).unwrap_err(), name);
    }
}

#[test]
fn an_owner_names_the_setting_that_is_out_of_bounds() {
    let base = OwnerSettings::default;
    for (settings, name) in [
        (base().token(vec![0; 4097]), "token"),
        (base().input_delay(31), "input_delay"),
        (base().input_margin(f32::NAN), "input_margin"),
        (base().interpolation_margin(-1.0), "interpolation_margin"),
        (base().extrapolation_limit(Duration::MAX), "extrapolation_limit"),
        (base().smoothing(Duration::MAX), "smoothing"),
        (base().entities_max(u32::MAX), "entities_max"),
    ] {
        assert_names(Owner::new(Yard, settings).unwrap_err(), name);
    }
}

#[test]
fn a_layout_whose_ranges_overlap_or_are_empty_is_refused() {
    let base = Layout::default;
    let refusal = |layout: Layout| match Authority::new(Yard, Settings::default().layout(layout)) {
        Err(Error::World(WorldError::Range(error))) => error,
        other => panic!("{other:?}"),
    };

    for layout in [
        base().authority(0..=5000),
        base().outside(0x1000..=0x1000),
        base().local(0xC0_0000..=0xC0_0001),
        base().seat_ids(0x2000, 16),
        base().seat_ids(0xC0_0000, u32::MAX),
    ] {
        assert!(matches!(refusal(layout), RangeError::Overlap(..)));
    }
    let (first, last) = (5000, 4999);
    for layout in [base().authority(first..=last), base().seats(0), base().seat_ids(0xC0_0000, 0)] {
        assert!(matches!(refusal(layout), RangeError::Empty(_)));
    }
}

#[test]
fn a_match_plays_with_settings_at_their_bounds() {
    let (base, second) = (Settings::default, Duration::from_secs(1));
    let no_history = base().window(Duration::ZERO).lag_compensation(Duration::ZERO);
    for (settings, ticks_a_second) in [
        (base().frame_rate(1000).window(second), 1000),
        (base().frame_rate(2), 2),
        (base().frame_rate(1).prediction_limit(5 * second), 1),
        (base().send_rate(1).prediction_limit(3 * second), 60),
        (base().window(16 * second).reconnect_time(Duration::MAX), 60),
        (no_history.input_hold(Duration::ZERO).check_determinism(true), 60),
    ] {
        let mut scene = Scene::with(settings.clone());
        scene.set_tick_time(second / ticks_a_second);
        let player = scene.join(Conditions::default());
        let (ship, rock) = (scene.spawn_ship(player), scene.spawn(Position(0)));
        scene.run(200);

        scene.set_input(player, Controls::push(1));
        scene.run(100);
        scene.set_input(player, Controls::default());
        scene.despawn(rock);
        scene.run(200);

        assert!(scene.true_position(ship) > Some(90), "{settings:?}");
        scene.assert_agreed();
    }
}
