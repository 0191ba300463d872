//! A wrong set-up or call is an error value that names its cause.

use flecs_ecs::prelude::*;
use revenant::{Layout, WorldError};
use revenant_flecs::{Error, FlecsGame, Mirror, Publisher, Replicate, Replicated};

use crate::harness::*;

#[derive(Component, revenant::Component, Clone, PartialEq)]
struct Cargo(u8);

#[test]
fn a_tag_on_an_unregistered_component_is_an_error() {
    let world = new_world();
    world.component::<Cargo>().add(Replicated::id());
    let error = FlecsGame::<()>::new(&world).unwrap_err();
    assert_eq!(error, Error::Unregistered("Cargo".into()));
    assert!(error.to_string().contains("world.component::<Cargo>().replicate()"));
}

#[test]
fn a_component_that_is_tagged_too_late_is_reported_once() {
    let mut pair = Pair::new(0);
    pair.server.component::<Cargo>().replicate();
    pair.spawn().set(Cargo(1)).set(label("ship"));
    assert_eq!(pair.settle(), [Error::Unregistered("Cargo".into())]);
    pair.assert_comes_to_agree();
}

#[test]
fn a_component_that_the_match_does_not_send_is_an_error() {
    let (mut pair, world) = (Pair::new(0), new_world());
    world.component::<Cargo>().replicate();
    let error = Mirror::new(&world, pair.game.owner_mut(pair.player)).unwrap_err();
    assert_eq!(error, Error::NotSent("Cargo".into()));
}

#[test]
fn a_value_over_its_limit_is_an_error_and_the_rest_is_published() {
    let mut pair = Pair::new(0);
    let ship = pair.spawn().set(label("short")).id();
    pair.assert_comes_to_agree();
    pair.on_server(ship).set(label("far too long for a label")).set(Position(1.0));
    let errors = pair.settle();
    assert!(matches!(errors[..], [Error::Value { .. }]), "{errors:?}");
    assert_eq!(pair.on_client(ship).cloned::<&Label>(), label("short"));
    assert_eq!(pair.on_client(ship).cloned::<&Position>(), Position(1.0));
}

#[test]
fn a_full_range_is_an_error() {
    let settings = FlecsGame::settings().layout(Layout::default().outside(0x40_0000..=0x40_0001));
    let mut pair = Pair::of(new_world(), new_world(), settings, 0);
    (0..2).for_each(|_| _ = pair.spawn());
    let third = pair.publisher.spawn(pair.game.authority_mut()).map(|entity| entity.id());
    assert!(matches!(third, Err(Error::World(WorldError::Range(_)))), "{third:?}");
}

#[test]
fn copying_while_flecs_defers_is_an_error_and_loses_nothing() {
    let mut pair = Pair::new(0);
    pair.assert_comes_to_agree();
    pair.spawn().set(label("ship"));
    pair.server.defer_begin();
    assert_eq!(pair.run(1), [Error::Deferred("publish")]);
    pair.server.defer_end();

    pair.client.defer_begin();
    assert_eq!(pair.settle(), vec![Error::Deferred("apply"); 240]);
    pair.client.defer_end();
    pair.assert_comes_to_agree();
}

#[test]
fn a_world_takes_one_bridge_at_a_time() {
    let mut pair = Pair::new(0);
    let error = Publisher::new(&pair.server, pair.game.authority_mut()).unwrap_err();
    assert_eq!(error, Error::AlreadyBridged);

    let gone = pair.spawn().set(label("gone")).id();
    pair.assert_comes_to_agree();
    drop(pair.mirror);
    pair.mirror = Mirror::new(&pair.client, pair.game.owner_mut(pair.player)).unwrap();
    pair.on_server(gone).destruct();
    pair.spawn().set(label("new"));
    pair.assert_comes_to_agree();
}
