//! Mistakes that the simulator has found, each in its smallest form.

use std::time::Duration;

use revenant::{Button, Change, ControlledBy, OwnerSettings, PredictedByAll, Settings, Why};
use revenant_sim::{Conditions, Direction, Match};

use crate::game::{Ammo, Gallery, Map, Score};

/// Its stream takes seconds over a large value.
fn narrow() -> Conditions {
    Conditions::default().rtt(Duration::from_millis(100)).stream_room(300)
}

#[test]
fn an_echo_that_returns_to_view_at_once_is_not_announced_dead() {
    let mut game = Match::new(Gallery, Settings::default(), 0);
    let player = game.join_with(OwnerSettings::default().interpolation_margin(12.0), narrow());
    let sign = game.authority_mut().world_mut().spawn(Map("x".repeat(4000))).unwrap();
    game.run(300);
    game.take_changes(player);
    let id = game.id(player);

    game.authority_mut().hide(id, sign).unwrap();
    game.tick();
    game.authority_mut().show(id, sign).unwrap();
    game.run(300);

    let changes = [Change::Vanished(sign, Why::OutOfView), Change::Revived(sign)];
    assert_eq!(game.take_changes(player), changes);
}

#[test]
fn an_entity_that_becomes_an_echo_follows_the_authority_before_its_large_value_arrives() {
    let mut game = Match::new(Gallery, Settings::default(), 0);
    let player = game.join(narrow());
    let bundle = (ControlledBy(game.id(player)), Score(1), Map("x".repeat(10_000)));
    let ship = game.authority_mut().world_mut().spawn(bundle).unwrap();
    assert!(game.run_until(60, |game| game.owner(player).is_predicted(ship)));

    game.authority_mut().world_mut().remove::<ControlledBy>(ship);
    assert!(game.run_until(60, |game| !game.owner(player).is_predicted(ship)));
    game.authority_mut().world_mut().insert(ship, Score(2)).unwrap();
    game.run(10);

    let world = game.owner(player).world();
    assert_eq!(world.get::<Score>(ship), Some(&Score(2)));
    assert_eq!(world.get::<Map>(ship).map(|map| map.0.len()), Some(10_000));
}

#[test]
fn control_that_is_lost_while_disconnected_takes_the_private_components() {
    let mut game = Match::new(Gallery, Settings::default(), 0);
    let player = game.join(Conditions::default());
    let bundle = (ControlledBy(game.id(player)), PredictedByAll, Ammo(3));
    let ball = game.authority_mut().world_mut().spawn(bundle).unwrap();
    game.run(30);
    assert!(game.owner(player).world().has::<Ammo>(ball));

    game.network().cut(game.link(player));
    game.authority_mut().world_mut().remove::<ControlledBy>(ball);
    game.run(30);
    game.reconnect(player, Conditions::default());
    game.run(30);

    assert!(game.owner(player).is_predicted(ball));
    assert!(!game.owner(player).world().has::<Ammo>(ball));
}

#[test]
fn an_echo_is_released_when_a_predicted_entity_has_taken_its_index() {
    let mut game = Match::new(Gallery, Settings::default(), 0);
    let player = game.join(Conditions::default());
    let (pilot, world) = (ControlledBy(game.id(player)), game.authority_mut().world_mut());
    let rock = world.spawn(Score(1)).unwrap();
    game.run(30);

    game.network().cut(game.link(player));
    game.authority_mut().world_mut().despawn(rock);
    game.run(200);
    let ship = game.authority_mut().world_mut().spawn(pilot).unwrap();
    game.run(10);
    game.reconnect(player, Conditions::default());
    game.run(30);

    assert_eq!(ship.index(), rock.index());
    let mut changes = game.take_changes(player);
    changes.retain(|change| change.entity() == rock);
    assert_eq!(changes[1..], [Change::Vanished(rock, Why::Despawned), Change::Released(rock)]);
}

#[test]
fn a_reconnection_takes_back_the_births_that_were_never_confirmed() {
    let mut game = Match::new(Gallery, Settings::default(), 0);
    let player = game.join(Conditions::default().rtt(Duration::from_millis(100)));
    let pilot = ControlledBy(game.id(player));
    game.authority_mut().world_mut().spawn(pilot).unwrap();
    game.run(30);
    game.take_changes(player);

    game.network().drop_datagrams(game.link(player), Direction::Up, true);
    game.set_input(player, Button::tap());
    game.run(2);
    let [Change::Appeared(bullet)] = game.take_changes(player)[..] else { panic!("no bullet") };
    game.reconnect(player, Conditions::default());
    game.run(30);

    let changes = [Change::Vanished(bullet, Why::Mispredicted), Change::Released(bullet)];
    assert_eq!(game.take_changes(player), changes);
}
