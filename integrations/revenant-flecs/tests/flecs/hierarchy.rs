//! `ChildOf` crosses, and flecs' cascade of deletions frees no replicated id.

use flecs_ecs::prelude::*;
use revenant_flecs::{Error, LOCAL_IDS_FIRST, from_flecs};

use crate::harness::*;

#[test]
fn parents_cross_and_may_swap_places_with_their_children() {
    let mut pair = Pair::new(0);
    let hull = pair.spawn().id();
    let gun = pair.spawn().child_of(hull).id();
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(gun).parent().map(|parent| parent.id()), Some(hull));

    pair.on_server(gun).remove((flecs::ChildOf::ID, hull));
    pair.on_server(hull).child_of(gun);
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(hull).parent().map(|parent| parent.id()), Some(gun));
}

#[test]
fn a_parent_takes_its_children_along_but_not_one_that_has_moved_out() {
    let mut pair = Pair::new(0);
    let hull = pair.spawn().id();
    let [gun, pilot] = [(); 2].map(|()| pair.spawn().child_of(hull).id());
    let barrel = pair.spawn().child_of(gun).id();
    pair.assert_comes_to_agree();
    let flame = pair.client.entity().child_of(gun).id();

    pair.on_server(pilot).remove((flecs::ChildOf::ID, hull));
    pair.on_server(hull).destruct();
    pair.assert_comes_to_agree();
    let alive = [hull, gun, barrel, flame, pilot].map(|entity| pair.client.is_alive(entity));
    assert_eq!(alive, [false, false, false, false, true]);

    for world in [&pair.server, &pair.client] {
        let mut indexes = (0..20).map(|_| from_flecs(world.entity()).index());
        assert!(indexes.all(|index| !(1024..LOCAL_IDS_FIRST).contains(&index)));
    }
}

#[test]
fn a_chain_too_deep_for_flecs_is_cut_with_an_error() {
    let mut pair = Pair::new(0);
    let net = pair.game.authority_mut().world_mut();
    let chain: Vec<_> = (0..200).map(|_| net.spawn(()).unwrap()).collect();
    let linked = chain.windows(2).filter(|link| net.set_parent(link[1], link[0]).is_ok()).count();
    assert_eq!(linked, 199);

    let errors = pair.settle();
    assert!(!errors.is_empty());
    assert!(errors.iter().all(|error| matches!(error, Error::Hierarchy { .. })), "{errors:?}");
    assert_eq!(rows(&pair.client).len(), 200);
}

#[test]
fn a_new_parent_a_new_place_and_a_rare_value_reach_flecs_in_the_same_update() {
    let mut pair = Pair::new(0);
    let link = pair.game.link(pair.player);
    let flawless = revenant_sim::Conditions::default();
    pair.game.network().set_conditions(link, revenant_sim::Direction::Down, flawless);
    let ship = pair.spawn().set(Position(100.0)).id();
    let cargo = pair.spawn().set(Position(101.0)).set(label("ashore")).id();
    pair.assert_comes_to_agree();

    pair.on_server(cargo).child_of(ship).set(Position(1.0)).set(label("aboard"));
    let mut looks = Vec::from_iter((0..30).map(|_| {
        assert_eq!(pair.run(1), []);
        let cargo = pair.on_client(cargo);
        (cargo.parent().is_some(), cargo.cloned::<&Position>().0, cargo.cloned::<&Label>())
    }));

    looks.dedup();
    assert_eq!(looks, [(false, 101.0, label("ashore")), (true, 1.0, label("aboard"))]);
}
