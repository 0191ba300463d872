//! Passing between the Echo and Predicted timelines.

use std::time::Duration;

use revenant::*;
use revenant_sim::Conditions;

use crate::{game::*, rig::*};

#[test]
fn a_rolling_car_glides_when_control_is_given_and_taken() {
    // At the longer round trip, the two timelines are further apart than the field's `teleport`.
    for (send_rate, rtt) in SEND_RATES.into_iter().flat_map(|rate| [(rate, 100), (rate, 300)]) {
        let link = Conditions::default().rtt(Duration::from_millis(rtt));
        let mut rig = Rig::with(Settings::default().send_rate(send_rate), link, 60);
        let driver = ControlledBy(rig.game.id(rig.player));
        let car = rig.show((Position(0.0), Speed(0.5)));

        rig.insert(car, driver);
        let mut places = rig.follow(150, car);
        assert!(rig.owner().is_predicted(car));
        rig.world().remove::<ControlledBy>(car);
        places.extend(rig.follow(150, car));
        assert!(!rig.owner().is_predicted(car));

        assert_even(&places, 0.5, 0.4);
    }
}

#[test]
fn a_car_that_was_never_an_echo_glides_to_being_one() {
    for send_rate in SEND_RATES {
        let mut rig = Rig::new(send_rate);
        let driver = ControlledBy(rig.game.id(rig.player));
        let car = rig.show((Position(0.0), Speed(0.5), driver));

        rig.world().remove::<ControlledBy>(car);

        assert_even(&rig.follow(150, car), 0.5, 0.4);
    }
}

#[test]
fn control_that_is_taken_back_in_the_middle_of_a_glide_leaves_no_jump() {
    let mut rig = Rig::new(20);
    let driver = ControlledBy(rig.game.id(rig.player));
    let car = rig.show((Position(0.0), Speed(0.5)));
    let mut places = Vec::new();

    for _ in 0..4 {
        rig.insert(car, driver);
        places.extend(rig.follow(15, car));
        rig.world().remove::<ControlledBy>(car);
        places.extend(rig.follow(15, car));
    }

    assert_even(&places, 0.5, 0.75);
}
