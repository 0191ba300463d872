//! A replicated component with the `Singleton` trait crosses as a singleton.

use flecs_ecs::prelude::*;
use revenant_flecs::{Replicate, Replicated, from_flecs};

use crate::harness::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[flecs(meta)]
struct Wind {
    knots: u8,
}

#[derive(Component, revenant::Component, Clone, Copy, Debug, PartialEq)]
struct Round(u32);

fn register(world: &World) {
    world.component::<Wind>().add(flecs::Singleton::ID).add(Replicated::id());
    world.component::<Round>().replicate().add(flecs::Singleton::ID);
}

fn singletons(world: &World) -> (Option<Wind>, Option<Round>) {
    (world.try_cloned::<&Wind>(), world.try_cloned::<&Round>())
}

#[test]
fn singletons_are_set_changed_and_removed_and_their_holder_is_not_in_flecs() {
    let mut pair = Pair::with(register, 0);
    pair.server.set(Wind { knots: 12 });
    pair.server.set(Round(1));
    pair.assert_comes_to_agree();
    assert_eq!(singletons(&pair.client), (Some(Wind { knots: 12 }), Some(Round(1))));
    assert!(rows(&pair.client).is_empty());

    pair.server.get::<&mut Round>(|round| round.0 += 1);
    pair.server.remove(Wind::id());
    pair.assert_comes_to_agree();
    assert_eq!(singletons(&pair.client), (None, Some(Round(2))));
}

#[test]
fn a_singleton_that_arrives_on_another_entity_never_reaches_flecs() {
    let mut pair = Pair::with(register, 0);
    let ship = pair.spawn().id();
    pair.game.authority_mut().world_mut().insert(from_flecs(ship), Round(9)).unwrap();
    pair.assert_comes_to_agree();
    assert!(!pair.on_client(ship).has(Round::id()));
    assert_eq!(singletons(&pair.client), (None, None));
}
