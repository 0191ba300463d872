//! The checkers that fit any game.

use std::time::Duration;

use revenant::{Button, ControlledBy, OwnerSettings, Settings};
use revenant_sim::{Checker, Conditions, Match, Player};

use crate::game::{Gallery, Round, Score};

fn joined(checker: &mut Checker) -> (Match<Gallery>, Player) {
    let mut game = Match::new(Gallery, Settings::default(), 3);
    let link = Conditions::default().rtt(Duration::from_millis(120)).loss(0.1);
    let player = game.add(OwnerSettings::default().input_margin(-3.0), link);
    checker.run(&mut game, 120).unwrap();
    (game, player)
}

#[test]
fn a_sound_game_passes_through_loss_rollbacks_and_a_freeze() {
    let mut checker = Checker::new();
    let (mut game, player) = joined(&mut checker);
    let pilot = ControlledBy(game.id(player));
    game.authority_mut().world_mut().spawn(pilot).unwrap();
    game.authority_mut().world_mut().create(Round(1)).unwrap();

    for shot in 0..30 {
        game.set_input(player, Button::tap());
        game.freeze(player, shot == 20);
        checker.run(&mut game, 7).unwrap();
    }

    assert_eq!(checker.settle(&mut game, 600), Ok(()));
    assert!(game.authority().stats().rollbacks > 0);
}

#[test]
fn a_world_that_stays_different_is_a_violation() {
    let mut checker = Checker::new();
    let (mut game, player) = joined(&mut checker);
    let target = game.authority_mut().world_mut().spawn(Score(1)).unwrap();
    checker.settle(&mut game, 600).unwrap();

    game.owner_mut(player).world_mut().insert(target, Score(2)).unwrap();

    let violation = checker.settle(&mut game, 60).unwrap_err();
    assert_eq!(violation.claim, "all worlds agree at rest");
    assert!(violation.detail.contains("Score"), "{violation}");
}
