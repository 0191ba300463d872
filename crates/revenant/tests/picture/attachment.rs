//! Riders on vehicles.

use revenant::*;

use crate::{game::*, rig::*};

#[test]
fn a_rider_is_drawn_on_its_vehicle_whichever_is_predicted() {
    for predicted in [None, Some(0), Some(1)] {
        let mut rig = Rig::new(20);
        let car = rig.spawn((Position(0.0), Speed(0.5)));
        let rider = rig.spawn((Position(-1.0), Speed(0.5), AttachedTo(car)));
        if let Some(which) = predicted {
            let pilot = ControlledBy(rig.game.id(rig.player));
            rig.insert([car, rider][which], pilot);
        }
        rig.game.run(90);

        let gaps = rig.film(60, |view| place(view, car).unwrap() - place(view, rider).unwrap());

        assert!(gaps.iter().all(|gap| (gap - 1.0).abs() < 0.001), "{predicted:?}: {gaps:?}");
    }
}

#[test]
fn getting_on_a_predicted_car_and_off_it_glides() {
    let mut rig = Rig::new(20);
    let driver = ControlledBy(rig.game.id(rig.player));
    let car = rig.spawn((Position(0.0), Speed(0.25), driver));
    let rider = rig.show((Position(-1.0), Speed(0.25)));

    let mut places = rig.follow(5, rider);
    rig.insert(rider, AttachedTo(car));
    places.extend(rig.follow(100, rider));
    let view = rig.owner().view();
    assert_eq!(place(view, rider), place(view, car).map(|x| x - 1.0));
    rig.world().remove::<AttachedTo>(rider);
    places.extend(rig.follow(100, rider));

    assert_even(&places, 0.25, 0.4);
}

#[test]
fn a_rider_of_nothing_or_of_itself_is_still_drawn() {
    let mut rig = Rig::new(20);
    let wreck = rig.spawn(Position(50.0));
    let stranded = rig.spawn((Position(3.0), AttachedTo(wreck)));
    let knotted = rig.show(Position(9.0));

    rig.world().despawn(wreck);
    rig.insert(knotted, AttachedTo(knotted));
    rig.game.run(90);

    assert_eq!(place(rig.owner().view(), stranded), Some(3.0));
    assert!(place(rig.owner().view(), knotted).is_some());
}
