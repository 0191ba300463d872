//! Names cross when they are asked for, and two that clash never reach flecs.

use flecs_ecs::prelude::*;
use revenant::{
    Net,
    schema::{Hints, Shape},
};
use revenant_flecs::{Error, Replicated};

use crate::harness::*;

fn named_pair() -> Pair {
    Pair::with(|world| _ = world.entity_from_id(flecs::Name::ID).add(Replicated::id()), 0)
}

fn name(pair: &Pair, entity: Entity) -> Option<String> {
    pair.on_client(entity).get_name()
}

#[test]
fn names_stay_on_the_server_unless_they_are_replicated() {
    let mut pair = Pair::new(0);
    let ship = pair.spawn().set_name("Kestrel").id();
    pair.assert_comes_to_agree();
    assert_eq!(name(&pair, ship), None);
}

#[test]
fn names_cross_and_may_be_swapped_or_removed() {
    let mut pair = named_pair();
    let [a, b] = ["Kestrel", "Osprey"].map(|name| pair.spawn().set_name(name).id());
    let guns = [a, b].map(|ship| pair.spawn().child_of(ship).set_name("Gun").id());
    pair.assert_comes_to_agree();
    assert_eq!(["Kestrel::Gun", "Osprey::Gun"].map(|path| pair.client.lookup(path).id()), guns);

    pair.on_server(a).set_name("Spare");
    pair.on_server(b).set_name("Kestrel");
    pair.on_server(a).set_name("Osprey");
    pair.assert_comes_to_agree();
    assert_eq!(["Osprey::Gun", "Kestrel::Gun"].map(|path| pair.client.lookup(path).id()), guns);

    pair.on_server(a).remove_name();
    pair.assert_comes_to_agree();
    assert_eq!(name(&pair, a), None);
}

#[test]
fn children_with_one_name_may_swap_parents() {
    let mut pair = named_pair();
    let [a, b, dock] = [(); 3].map(|()| pair.spawn().id());
    let guns = [a, b].map(|ship| pair.spawn().child_of(ship).set_name("Gun").id());
    pair.assert_comes_to_agree();

    pair.on_server(guns[0]).child_of(dock);
    pair.on_server(guns[1]).child_of(a);
    pair.on_server(guns[0]).child_of(b);
    pair.assert_comes_to_agree();

    assert_eq!([b, a].map(|ship| pair.on_client(ship).lookup("Gun").id()), guns);
}

#[test]
fn a_successor_takes_the_name_of_an_entity_that_has_vanished() {
    let mut pair = named_pair();
    let old = pair.spawn().set_name("Flagship").id();
    pair.assert_comes_to_agree();
    pair.on_server(old).destruct();
    let new = pair.spawn().set_name("Flagship").id();
    pair.assert_comes_to_agree();
    assert_eq!(pair.client.lookup("Flagship").id(), new);
}

#[test]
fn a_name_that_a_local_entity_has_is_reported_and_comes_once_it_is_free() {
    let mut pair = named_pair();
    let local = pair.client.entity_named("Camera").id();
    let ship = pair.spawn().set_name("Camera").id();
    let errors = pair.settle();
    assert!(matches!(&errors[..], [Error::Name { name, .. }] if name == "Camera"), "{errors:?}");
    assert_eq!(pair.client.lookup("Camera").id(), local);

    pair.on_client(local).destruct();
    pair.assert_comes_to_agree();
    assert_eq!(pair.client.lookup("Camera").id(), ship);
}

#[test]
fn a_name_that_flecs_cannot_take_is_reported() {
    let mut pair = named_pair();
    for sent in ["", "#12", "a\0b", "flecs"] {
        let ship = pair.spawn().id();
        assert_eq!(pair.run(1), []);
        let shape = Shape::record("flecs::Name", [("0", String::shape(Hints::NONE))]);
        send_packed(&mut pair, shape, ship, &packed_text(sent));

        let errors = pair.settle();

        assert!(matches!(&errors[..], [Error::Name { name, .. }] if name == sent), "{errors:?}");
        assert_eq!(name(&pair, ship), None);
    }
}
