//! Whoever predicts an entity can be sent the inputs that drive it.

use revenant::{Button, ControlledBy, Entity, Hidden, PredictedBy, RelayedInputs, Settings};
use revenant_sim::{Conditions, Match, Player};

use crate::game::*;

struct Ride {
    play: Play,
    driver: Player,
    passenger: Player,
    cart: Entity,
}

fn ride(conditions: Conditions, seed: u64) -> Ride {
    let mut play = Match::new(Depot, Settings::default(), seed);
    let [driver, passenger] = [(); 2].map(|()| play.join(conditions));
    let crew = (ControlledBy(play.id(driver)), PredictedBy(vec![play.id(passenger)]));
    let relayed = RelayedInputs(vec![play.id(driver)]);
    let cart = spawn(&mut play, (Position([0.0; 3]), crew, relayed));
    play.run(60);
    Ride { play, driver, passenger, cart }
}

fn heard(ride: &Ride) -> Controls {
    held::<Heard>(&ride.play, ride.passenger, ride.cart).unwrap().0
}

#[test]
fn a_passenger_predicts_a_held_input_exactly_and_without_it_is_corrected_in_every_frame() {
    let Ride { mut play, driver, passenger, cart } = ride(link(120), 1);
    play.set_input(driver, Controls { push: 50, ..Controls::default() });
    play.run(30);
    let before = play.owner(passenger).stats();

    play.run(120);

    assert_eq!(play.owner(passenger).stats().frames_replayed, before.frames_replayed);
    let [ours, theirs] =
        [passenger, driver].map(|player| held::<Position>(&play, player, cart).unwrap().0[0]);
    assert!((ours - theirs).abs() <= 0.5, "{ours} is more than a frame from {theirs}");

    world(&mut play).remove::<RelayedInputs>(cart);
    play.run(120);
    assert!(corrections(&play, passenger) > before.corrections + 100);
}

#[test]
fn an_input_that_keeps_changing_is_replayed_and_seldom_corrected() {
    for seed in 0..4 {
        let Ride { mut play, driver, passenger, .. } = ride(link(120).loss(0.05), seed);
        for tick in 0..600 {
            play.set_input(driver, Controls { push: (tick % 100) as i8, ..Controls::default() });
            play.tick();
        }
        play.set_input(driver, Controls::default());
        play.run(60);

        assert!(corrections(&play, passenger) < 60, "{:?}", play.owner(passenger).stats());
        assert_eq!(play.disagreement(), None);
    }
}

#[test]
fn a_held_input_costs_no_bytes_once_it_has_arrived() {
    let [idle, holding] =
        [Controls::default(), Controls { toggle: Button::hold(true), ..Controls::default() }].map(
            |controls| {
                let Ride { mut play, driver, passenger, .. } = ride(link(60), 1);
                play.set_input(driver, controls);
                play.run(30);
                bytes_in(&mut play, passenger, 60)
            },
        );
    let Ride { mut play, passenger, cart, .. } = ride(link(60), 1);
    world(&mut play).remove::<RelayedInputs>(cart);
    play.run(30);

    assert_eq!([idle, holding], [bytes_in(&mut play, passenger, 60); 2]);
}

#[test]
fn a_field_that_the_game_clears_and_a_hidden_reference_never_change_what_is_sent() {
    let [one, other] = [0, 1].map(|choice| {
        let mut ride = ride(link(60), 1);
        let hidden = [(); 2].map(|()| spawn(&mut ride.play, Hidden));
        let controls = Controls {
            push: 1,
            secret: 7 + choice,
            target: hidden[usize::from(choice)],
            ..Controls::default()
        };
        let sent = overhear(&mut ride.play, ride.passenger, |play| {
            play.set_input(ride.driver, controls);
            play.run(30);
        });
        assert_eq!(heard(&ride), Controls { push: 1, ..Controls::default() });
        sent
    });

    assert!(one == other);
}

#[test]
fn a_masked_reference_arrives_once_its_target_is_in_view() {
    let mut ride = ride(link(60), 1);
    let target = spawn(&mut ride.play, Hidden);
    ride.play.set_input(ride.driver, Controls { target, ..Controls::default() });
    ride.play.run(30);
    assert_eq!(heard(&ride).target, Entity::NONE);

    world(&mut ride.play).remove::<Hidden>(target);
    ride.play.run(30);

    assert_eq!(heard(&ride).target, target);
}

#[test]
fn a_relayed_press_happens_once_and_is_never_repeated_into_the_future() {
    let mut ride = ride(link(120), 1);
    let predictors = PredictedBy(vec![ride.play.id(ride.passenger)]);
    let door = spawn(&mut ride.play, (Door(false), predictors));
    ride.play.run(30);

    ride.play.set_input(
        ride.driver,
        Controls { target: door, toggle: Button::tap(), ..Controls::default() },
    );
    let mut states = Vec::new();
    for _ in 0..60 {
        ride.play.tick();
        states.push(held::<Door>(&ride.play, ride.passenger, door).unwrap().0);
    }

    states.dedup();
    assert_eq!(states, [false, true]);
    assert_eq!(corrections(&ride.play, ride.passenger), 0);
}

#[test]
fn a_command_is_not_relayed() {
    let Ride { mut play, driver, passenger, .. } = ride(link(120), 1);

    play.owner_mut(driver).command(&Boost).unwrap();
    play.run(60);

    assert_eq!([corrections(&play, driver), corrections(&play, passenger)], [0, 1]);
}

#[test]
fn one_who_only_watches_an_entity_is_sent_none_of_its_inputs() {
    let [one, other] = [false, true].map(|is_held| {
        let Ride { mut play, driver, .. } = ride(link(60), 1);
        let bystander = play.join(link(60));
        overhear(&mut play, bystander, |play| {
            play.set_input(
                driver,
                Controls { toggle: Button::hold(is_held), ..Controls::default() },
            );
            play.run(30);
        })
    });

    assert!(one == other);
}

#[test]
fn the_inputs_of_a_driver_who_leaves_stop() {
    let mut ride = ride(link(60), 1);
    ride.play.set_input(ride.driver, Controls { push: 9, ..Controls::default() });
    ride.play.run(30);
    assert_eq!(heard(&ride).push, 9);

    ride.play.leave(ride.driver);
    ride.play.run(60);

    assert_eq!(heard(&ride).push, 0);
    assert_eq!(ride.play.disagreement(), None);
}
