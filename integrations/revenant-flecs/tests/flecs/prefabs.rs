//! flecs puts an instance's children beside it, and none of them takes a replicated id.

use std::{cell::RefCell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant_flecs::{LOCAL_IDS_FIRST, Networked, from_flecs};

use crate::{harness::*, ids::low_ids};

/// A prefab with two children and a grandchild.
fn hull(world: &World) -> Entity {
    let hull = world.prefab();
    let turret = world.prefab().child_of(hull);
    world.prefab().child_of(turret);
    world.prefab().child_of(hull);
    hull.id()
}

#[track_caller]
fn assert_has_local_parts(instance: EntityView<'_>) {
    let (world, mut parts) = (instance.world(), Vec::new());
    instance.each_child(|child| parts.push(child.id()));
    for child in parts.clone() {
        world.entity_from_id(child).each_child(|grandchild| parts.push(grandchild.id()));
    }
    assert_eq!(parts.len(), 3);
    for part in parts.into_iter().map(from_flecs) {
        assert!(!(1024..LOCAL_IDS_FIRST).contains(&part.index()), "a part got {part}");
    }
}

#[test]
fn replication_goes_on_after_a_client_makes_a_mirrored_entity_an_instance() {
    for is_prefab_older in [true, false] {
        let client = new_world();
        let early = is_prefab_older.then(|| hull(&client));
        let mut pair = Pair::of(new_world(), client, low_ids(), 0);
        let ship = pair.spawn().set(label("first")).id();
        pair.assert_comes_to_agree();

        let prefab = early.unwrap_or_else(|| hull(&pair.client));
        pair.on_client(ship).is_a(prefab);
        (0..8).for_each(|number| _ = pair.spawn().set(label(number)));

        pair.assert_comes_to_agree();
        assert_has_local_parts(pair.on_client(ship));
    }
}

#[test]
fn an_observer_may_make_each_mirrored_entity_an_instance_of_a_variant() {
    let mut pair = Pair::new(1);
    let variant = pair.client.prefab().is_a(hull(&pair.client)).id();
    let mut observer = pair.client.observer::<flecs::OnSet, &Label>();
    observer.with(Networked::id()).each_entity(move |ship, _| _ = ship.is_a(variant));

    let ships = Vec::from_iter((0..20).map(|number| pair.spawn().set(label(number)).id()));

    pair.assert_comes_to_agree();
    ships.into_iter().for_each(|ship| assert_has_local_parts(pair.on_client(ship)));
}

#[test]
fn a_prefab_may_be_made_and_used_in_one_merge() {
    let mut pair = Pair::new(2);
    let ship = pair.spawn().id();
    pair.assert_comes_to_agree();

    pair.client.defer(|| _ = pair.on_client(ship).is_a(hull(&pair.client)));
    (0..8).for_each(|number| _ = pair.spawn().set(label(number)));

    pair.assert_comes_to_agree();
    assert_has_local_parts(pair.on_client(ship));
}

#[test]
fn a_servers_system_spawns_instances_under_consecutive_ids() {
    let Pair { publisher, game, server, .. } = Pair::new(3);
    let prefab = hull(&server);
    let shared = Rc::new(RefCell::new((publisher, game, Vec::new())));
    let in_system = Rc::clone(&shared);
    let system = server.system::<()>().run(move |_| {
        let (publisher, game, ships) = &mut *in_system.borrow_mut();
        for _ in 0..5 {
            ships.push(publisher.spawn(game.authority_mut()).unwrap().is_a(prefab).id());
        }
    });

    server.progress();
    server.progress();

    let ships = shared.borrow().2.clone();
    let first = from_flecs(ships[0]).index();
    assert!(ships.iter().map(|&ship| from_flecs(ship).index()).eq(first..first + 10));
    ships.into_iter().for_each(|ship| assert_has_local_parts(server.entity_from_id(ship)));
    system.destruct();
}

#[test]
fn a_local_entity_from_before_the_bridge_may_become_an_instance() {
    let client = new_world();
    let below = std::iter::repeat_with(|| client.entity().id());
    let last = below.take_while(|&entity| from_flecs(entity).index() < 1000).last().unwrap();
    let mut pair = Pair::of(new_world(), client, low_ids(), 4);

    let prefab = pair.client.prefab();
    (0..30).for_each(|_| _ = pair.client.entity());
    (0..3).for_each(|_| _ = pair.client.prefab().child_of(prefab));
    pair.on_client(last).is_a(prefab);
    (0..40).for_each(|number| _ = pair.spawn().set(label(number)));

    pair.assert_comes_to_agree();
    assert_has_local_parts(pair.on_client(last));
}

#[test]
fn flecs_is_the_version_whose_ids_the_bridge_knows() {
    use flecs_ecs::sys::{FLECS_VERSION_MAJOR, FLECS_VERSION_MINOR, FLECS_VERSION_PATCH};
    assert_eq!([FLECS_VERSION_MAJOR, FLECS_VERSION_MINOR, FLECS_VERSION_PATCH], [4, 1, 2]);
}
