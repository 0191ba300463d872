//! What each feature costs in bytes. `--show-output` prints the figures of docs/recipes.md.

use std::collections::BTreeMap;

use revenant::{ControlledBy, Entity, OwnedBy, PredictedBy, RelayedInputs, VisibleTo};
use revenant_sim::{Direction, Player};

use crate::game::*;

const FRAMES: u64 = 300;

/// The bytes a frame on the first of two players' links, once `prepare` has made an entity and `act` has
/// run for a while.
fn bytes_a_frame(
    direction: Direction,
    prepare: impl FnOnce(&mut Play, [Player; 2]) -> Entity,
    mut act: impl FnMut(&mut Play, [Player; 2], Entity, u64),
) -> f64 {
    let mut play = start();
    let players = [(); 2].map(|()| play.join(link(100)));
    let entity = prepare(&mut play, players);
    play.run(60);
    let [before, after] = [0, FRAMES].map(|first| {
        for frame in first..first + FRAMES {
            act(&mut play, players, entity, frame);
            play.tick();
        }
        play.network().traffic(play.link(players[0]), direction).bytes()
    });
    (after - before) as f64 / FRAMES as f64
}

#[test]
fn predicting_a_cart_and_being_sent_its_inputs_each_cost_tens_of_bytes() {
    let [echo, predicted, relayed] = [0, 1, 2].map(|level| {
        let prepare = |play: &mut Play, players: [Player; 2]| {
            let [passenger, driver] = players.map(|player| play.id(player));
            let predictors = PredictedBy(Vec::from_iter((level >= 1).then_some(passenger)));
            let relayed = RelayedInputs(Vec::from_iter((level >= 2).then_some(driver)));
            spawn(play, (Position([0.0; 3]), ControlledBy(driver), predictors, relayed))
        };
        bytes_a_frame(Direction::Down, prepare, |play, [_, driver], _, frame| {
            play.set_input(
                driver,
                Controls { push: 1 + (frame % 99) as i8, ..Controls::default() },
            );
        })
    });

    println!("as an Echo {echo:.0}, Predicted {predicted:.0}, with inputs {relayed:.0}");
    assert!(predicted < echo + 20.0 && predicted < relayed && relayed < predicted + 60.0);
}

#[test]
fn a_restricted_value_costs_those_who_cannot_see_it_nothing() {
    let [absent, hidden, shown] = [None, Some(VisibleTo::no_one()), Some(VisibleTo::everyone())]
        .map(|viewers: Option<VisibleTo<Fuel>>| {
            let prepare = |play: &mut Play, _| match viewers {
                Some(viewers) => spawn(play, (Fuel(0), viewers)),
                None => spawn(play, ()),
            };
            bytes_a_frame(Direction::Down, prepare, |play, _, truck, frame| {
                if let Some(fuel) = world(play).get_mut::<Fuel>(truck) {
                    fuel.0 = frame as i32;
                }
            })
        });

    println!("absent {absent:.0}, hidden {hidden:.0}, shown {shown:.0}");
    assert!(hidden == absent && shown > absent);
}

#[test]
fn a_write_in_every_frame_costs_tens_of_bytes_upstream() {
    let [resting, writing] = [false, true].map(|writes| {
        let prepare = |play: &mut Play, [player, _]: [Player; 2]| {
            let owned = OwnedBy(play.id(player));
            spawn(play, (Hand(0.0), owned))
        };
        bytes_a_frame(Direction::Up, prepare, |play, [player, _], hand, frame| {
            if writes {
                play.owner_mut(player).write(hand, Hand(20.0 + (frame % 70) as f32)).unwrap();
            }
        })
    });

    println!("resting {resting:.0}, writing {writing:.0}");
    assert!(resting < writing && writing < resting + 60.0);
}

#[test]
fn predicted_bytes_are_counted_under_their_component_for_each_who_shares_them() {
    let [alone, shared] = [1, 2].map(|predictors| {
        let mut play = start();
        let players = [(); 2].map(|()| play.join(link(100)));
        let owners = players.map(|player| play.id(player))[..predictors].to_vec();
        spawn(&mut play, (Position([0.0; 3]), Drift(0.1), Door(false), PredictedBy(owners)));
        let counted = |play: &Play| {
            let bytes = BTreeMap::from_iter(play.authority().predicted_component_bytes());
            [bytes["Position"], bytes["Door"]]
        };
        play.run(60);
        let before = counted(&play);

        play.run(FRAMES);

        let [position, door] = counted(&play);
        assert_eq!(door, before[1], "a value at rest takes no bytes");
        position - before[0]
    });

    assert!((FRAMES * 6..FRAMES * 16).contains(&alone), "{alone}");
    assert!(shared.abs_diff(2 * alone) < alone / 20, "{shared} and {alone}");
}
