//! Which entities an Owner predicts can change while it plays.

use revenant::{Button, Change, ControlledBy, Hidden, PredictedByAll, Settings, Why};

use crate::{game::*, rig::*};

#[test]
fn control_passes_between_owners_without_the_entity_blinking() {
    let mut game = new_game(Settings::default());
    let [giver, taker] = [100, 200].map(|round_trip_ms| game.join(link(round_trip_ms)));
    let car = game.spawn((Position::default(), Score(3), ControlledBy(game.id(giver))));
    game.run(30);
    game.set_input(giver, Controls::thrust(0.25));
    game.run(60);
    for player in [giver, taker] {
        game.owner_mut(player).world_mut().insert(car, Sprite(7)).unwrap();
        game.take_changes(player);
    }
    assert!(game.owner(giver).is_predicted(car) && !game.owner(taker).is_predicted(car));

    game.insert(car, ControlledBy(game.id(taker)));
    game.run(60);
    game.set_input(giver, Controls::default());
    let x = game.true_x(car);
    game.set_input(taker, Controls::thrust(-1.0));
    game.tick();
    assert_eq!(x_in(game.owner(taker).world(), car), x - 1.0);
    game.set_input(taker, Controls::default());
    game.run(60);

    assert!(!game.owner(giver).is_predicted(car) && game.owner(taker).is_predicted(car));
    assert_eq!(game.owner(giver).world().get::<Score>(car), None);
    assert_eq!(game.owner(taker).world().get(car), Some(&Score(3)));
    for player in [giver, taker] {
        assert_eq!(game.take_changes(player), []);
        assert_eq!(game.take_corrections(player), []);
        assert_eq!(game.owner(player).world().get(car), Some(&Sprite(7)));
    }
    assert_eq!(game.disagreement(), None);
}

#[test]
fn control_that_keeps_changing_hands_on_a_bad_link_comes_to_rest() {
    let mut game = new_game(Settings::default());
    let players = [(); 2].map(|()| game.join(link(150).jitter(ms(40)).loss(0.15)));
    let car = game.spawn((Position::default(), Score(0)));
    game.run(60);
    for turn in 0..60 {
        let player = players[turn % 2];
        game.insert(car, ControlledBy(game.id(player)));
        game.set_input(player, Controls { thrust: 0.1, ..Controls::fire(1, 9) });
        game.run(1 + turn as u64 % 13);
        game.set_input(player, Controls::default());
    }
    game.run(200);

    assert_eq!(game.disagreement(), None);
    for player in players {
        assert_eq!(story_of(car, &game.take_changes(player)), [Change::Appeared(car)]);
    }
}

#[test]
fn a_ball_is_predicted_by_all_and_only_those_who_did_not_kick_it_are_corrected() {
    let mut game = new_game(Settings::default());
    let [kicker, other] = [(); 2].map(|()| game.join(link(150)));
    let ball = game.spawn((Position::default(), Speed(1.0), PredictedByAll));
    game.run(60);
    for player in [kicker, other] {
        let ahead = game.owner(player).present().since(game.authority().present());
        assert!(ahead > 0);
        assert_eq!(x_in(game.owner(player).world(), ball), game.true_x(ball) + ahead as f32);
    }

    game.set_input(kicker, Controls { kick: Button::tap(), ..Controls::default() });
    game.tick();
    assert_eq!(game.owner(kicker).world().get::<Speed>(ball).unwrap().0, -1.0);
    game.run(60);

    assert_eq!(game.take_corrections(kicker), []);
    let [correction] = &game.take_corrections(other)[..] else { panic!("one correction") };
    assert_eq!(correction.difference.entity, ball);
    let ahead = game.owner(other).present().since(game.authority().present());
    assert_eq!(x_in(game.owner(other).world(), ball), game.true_x(ball) - ahead as f32);
}

#[test]
fn a_ball_that_goes_out_of_view_is_no_correction() {
    let (mut game, player, _) = alone(150);
    let ball = game.spawn((Position::default(), Speed(1.0), PredictedByAll));
    game.run(30);
    game.insert(ball, Hidden);
    game.run(30);

    let story =
        [Change::Appeared(ball), Change::Vanished(ball, Why::OutOfView), Change::Released(ball)];
    assert_eq!(game.take_changes(player), story);
    assert_eq!(game.take_corrections(player), []);
}
