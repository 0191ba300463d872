//! Quantisation stays within its bounds for any value and any lanes, and `nudge` interpolates.

#![cfg(feature = "glam")]

use std::f32::consts::{PI, TAU};

use glam::{Quat, Vec2, Vec4};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use revenant::schema::{
    Component, Hints, Net, Precision, from_bytes_with, to_bytes, to_bytes_with,
};

#[derive(Net, Clone, Copy, Debug, PartialEq)]
struct Metres(#[net(precision = 0.01, lerp)] f32);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
struct Far(#[net(precision = 1.0 / 256.0)] f64);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
struct Yaw(#[net(angle, bits = 10, lerp)] f32);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
struct Heading(#[net(bits = 10, lerp)] u16);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
struct Facing(#[net(bits = 12, lerp)] Quat);

#[derive(Net, Clone, Copy, Debug, PartialEq)]
enum Gait {
    Stand,
    Walk,
    Run,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[net(frequent)]
struct Body {
    #[net(precision = 0.01, lerp, teleport = 5.0)]
    position: Vec2,
    yaw: Yaw,
    gait: Gait,
    health: i8,
    #[net(skip)]
    name: String,
}

fn lanes<T: Net>(value: &T) -> Vec<i32> {
    let mut lanes = vec![-1; T::LANES.unwrap()];
    value.quantise(Hints::NONE, &mut lanes);
    lanes
}

/// The value as an Echo has it, which is the same through lanes and through bytes.
fn rounded<T: Net>(value: T) -> T {
    let through_lanes = T::dequantise(Hints::NONE, &lanes(&value)).unwrap();
    let bytes = to_bytes_with(&value, Precision::Declared).unwrap();
    let through_bytes: T = from_bytes_with(&bytes, Precision::Declared).unwrap();
    assert_eq!(to_bytes(&through_lanes), to_bytes(&through_bytes));
    through_lanes
}

fn between<T: Net + Clone>(from: T, to: T, amount: f32) -> T {
    let mut value = from.clone();
    value.nudge(Hints::NONE, &from, &to, amount);
    value
}

fn apart(a: Quat, b: Quat) -> f32 {
    2.0 * (a * b.conjugate()).xyz().length()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_float_is_within_half_a_step_over_the_whole_range(unit in -1.0..1.0_f32, shift in 0..=30) {
        let value = unit * 0.01 * (1 << shift) as f32;
        let steps = lanes(&Metres(value))[0];
        prop_assert!((f64::from(steps) - f64::from(value) / 0.01).abs() <= 0.500_001);
        prop_assert!((rounded(Metres(value)).0 - value).abs() <= 0.005 + value.abs() * f32::EPSILON);
    }

    #[test]
    fn a_double_is_within_half_a_step(value in -4e12..4e12_f64) {
        prop_assert!((rounded(Far(value)).0 - value).abs() <= 1.0 / 512.0);
    }

    #[test]
    fn an_angle_wraps_to_within_half_a_step(radians in -50.0..50.0_f32) {
        let wrapped = rounded(Yaw(radians)).0;
        prop_assert!((-PI..PI).contains(&wrapped));
        prop_assert!((0..1024).contains(&lanes(&Yaw(radians))[0]));
        prop_assert!(((wrapped - radians + PI).rem_euclid(TAU) - PI).abs() <= TAU / 2048.0 + 1e-5);
    }

    #[test]
    fn a_rotation_is_within_its_bound(parts in proptest::array::uniform4(-1.0..1.0_f32)) {
        let rotation = Quat::from_vec4(Vec4::from(parts).normalize());
        prop_assert!(apart(rounded(Facing(rotation)).0, rotation) <= 5.0 / 4096.0);
        prop_assert_eq!(lanes(&Facing(rotation)), lanes(&Facing(-rotation)));
    }

    #[test]
    fn any_lanes_give_a_value(lanes: [i32; 8], shift in 0..32) {
        let lanes = lanes.map(|lane| lane >> shift);
        prop_assert!(Body::dequantise(Hints::NONE, &lanes).unwrap().position.is_finite());
        prop_assert!(Facing::dequantise(Hints::NONE, &lanes).unwrap().0.is_normalized());
        prop_assert!(Heading::dequantise(Hints::NONE, &lanes).unwrap().0 < 1024);
        prop_assert!(<(char, Far, Option<i128>)>::dequantise(Hints::NONE, &lanes).is_some());
    }
}

#[test]
fn values_out_of_range_clamp_and_nan_is_zero() {
    assert_eq!(lanes(&Metres(f32::INFINITY)), [1 << 30]);
    assert_eq!(lanes(&Metres(f32::MIN)), [-(1 << 30)]);
    assert_eq!(rounded(Metres(f32::NAN)), Metres(0.0));
    assert_eq!(rounded(Far(f64::NAN)), Far(0.0));
    assert_eq!(rounded(Far(f64::NEG_INFINITY)), Far(-2_f64.powi(42)));
    assert_eq!(rounded(Heading(1030)), Heading(6));
    for broken in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0] {
        assert_eq!(rounded(Yaw(broken)), Yaw(0.0));
        assert_eq!(rounded(Facing(Quat::from_xyzw(broken, 0.0, 0.0, 0.0))).0, Quat::IDENTITY);
    }
}

#[test]
fn fields_lie_side_by_side_in_lanes() {
    let position = Vec2::new(1.0, -2.0);
    let body = Body { position, yaw: Yaw(PI), gait: Gait::Run, health: -3, name: "Ada".into() };
    let mut widths = [0; 5];
    Body::lane_bits(Hints::NONE, &mut widths);
    assert_eq!(lanes(&body), [100, -200, 512, 2, -3]);
    assert_eq!(widths, [32, 32, 10, 2, 32]);
    assert_eq!(rounded(body).name, "");
    assert_eq!(Body::dequantise(Hints::NONE, &[0; 4]), None);
}

#[test]
fn the_high_lane_stays_still_while_a_wide_number_crosses_zero() {
    assert_eq!(lanes(&(-1_i64, Far(-1.0))), [-1, 0, -256, 0]);
}

#[test]
fn nudge_moves_only_lerp_fields_that_did_not_teleport() {
    let body = |x, y, yaw, health| Body {
        position: Vec2::new(x, y),
        yaw: Yaw(yaw),
        gait: Gait::Stand,
        health,
        name: String::new(),
    };
    let start = || body(0.0, 0.0, 0.0, 0);
    assert_eq!(between(start(), body(3.0, 4.0, 1.0, 100), 0.5), body(1.5, 2.0, 0.5, 0));
    assert_eq!(between(start(), body(4.0, 4.0, 1.0, 100), 0.5), body(0.0, 0.0, 0.5, 0));
}

#[test]
fn nudge_adds_to_the_current_value_and_may_overshoot() {
    let mut value = Metres(10.0);
    value.nudge(Hints::NONE, &Metres(1.0), &Metres(3.0), 2.0);
    assert_eq!(value, Metres(14.0));
}

#[test]
fn nudge_takes_the_short_way_round() {
    assert!((between(Yaw(3.0), Yaw(-3.0), 0.5).0 - PI).abs() < 1e-6);
    assert_eq!(between(Heading(1020), Heading(12), 0.5), Heading(4));
    let turned = |radians| Facing(Quat::from_rotation_z(radians));
    assert!(apart(between(turned(0.2), Facing(-turned(0.6).0), 0.5).0, turned(0.4).0) < 1e-5);
    assert!(apart(between(turned(0.2), turned(0.6), 2.0).0, turned(1.0).0) < 1e-5);
}

#[test]
fn nudge_ignores_what_is_not_finite() {
    for broken in [f32::NAN, f32::INFINITY] {
        assert_eq!(between(Metres(1.0), Metres(broken), 0.5), Metres(1.0));
        assert_eq!(between(Metres(1.0), Metres(2.0), broken), Metres(1.0));
        assert_eq!(between(Yaw(1.0), Yaw(broken), 0.5), Yaw(1.0));
        let nowhere = Facing(Quat::from_xyzw(broken, 0.0, 0.0, 1.0));
        assert_eq!(between(Facing(Quat::IDENTITY), nowhere, 0.5).0, Quat::IDENTITY);
    }
}

#[test]
fn nudge_needs_the_same_layout_on_both_sides() {
    assert_eq!(between(Some(Metres(0.0)), Some(Metres(2.0)), 0.5), Some(Metres(1.0)));
    assert_eq!(between(Some(Metres(0.0)), None, 0.5), Some(Metres(0.0)));
    assert_eq!(between(vec![Metres(0.0)], vec![Metres(2.0)], 0.5), [Metres(1.0)]);
    assert_eq!(between(vec![Metres(0.0)], vec![Metres(2.0); 2], 0.5), [Metres(0.0)]);
}
