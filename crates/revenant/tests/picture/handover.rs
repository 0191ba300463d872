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

#[test]
fn a_glide_follows_the_predicted_path_to_where_it_stopped() {
    // The car covers more than its `teleport` between the two timelines, and has stopped on one of them.
    for is_given in [true, false] {
        let mut rig = Rig::new(20);
        let driver = ControlledBy(rig.game.id(rig.player));
        let car = rig.spawn((Position(0.0), Speed(1.0), Mine(150.0)));
        if !is_given {
            rig.insert(car, driver);
        }
        while rig.world().get::<Position>(car).unwrap().0 < 147.0 {
            rig.game.tick();
        }

        if is_given {
            rig.insert(car, driver);
        } else {
            rig.world().remove::<ControlledBy>(car);
        }
        let places = rig.follow(90, car);

        let (least, most) = steps(&places);
        assert!(least > -0.1 && most < 1.5 && places.iter().all(|&x| x < 150.1), "{places:?}");
    }
}

#[test]
fn a_jump_in_the_middle_of_a_glide_lands_on_its_place() {
    let mut rig = Rig::new(20);
    let driver = ControlledBy(rig.game.id(rig.player));
    let hero = rig.show((Position(0.0), Speed(0.5), driver));
    rig.world().remove::<ControlledBy>(hero);
    rig.game.run(12);

    rig.insert(hero, (Position(1000.0), Speed(0.0)));
    rig.world().jump(hero).unwrap();
    let places = rig.follow(60, hero);

    assert!(places.iter().all(|&x| x < 100.0 || x == 1000.0) && places[59] == 1000.0, "{places:?}");
}
