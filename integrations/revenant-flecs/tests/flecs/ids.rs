//! Replicated and local ids stay apart, and what is forced to clash is handled.

use std::{cell::RefCell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Layout, Settings};
use revenant_flecs::{Error, FlecsGame, LOCAL_IDS_FIRST, Networked, from_flecs, to_flecs};
use revenant_sim::Rng;

use crate::harness::*;

/// The lowest that a layout allows, so that a world without a bridge would soon reach it.
const IDS_FIRST: u32 = 1024;

pub(crate) fn low_ids() -> Settings {
    let layout = Layout::default().outside(IDS_FIRST..=9999).authority(10_000..=19_999);
    FlecsGame::settings().layout(layout)
}

fn low_pair(seed: u64) -> Pair {
    Pair::of(new_world(), new_world(), low_ids(), seed)
}

#[track_caller]
fn spark(world: &World) -> Entity {
    let entity = world.entity();
    let id = from_flecs(entity);
    assert!(!(IDS_FIRST..LOCAL_IDS_FIRST).contains(&id.index()), "a local entity got {id}");
    entity.set(Spark(*entity.id())).id()
}

#[track_caller]
fn assert_is_untouched(world: &World, spark: Entity) {
    assert!(world.is_alive(spark));
    let entity = world.entity_from_id(spark);
    assert_eq!(entity.try_cloned::<&Spark>(), Some(Spark(*spark)));
    assert!(!entity.has(Label::id()) && !entity.has(Networked::id()));
}

/// Deletes one of `entities` at random, more often the more there are.
fn thin(world: &World, entities: &mut Vec<Entity>, rng: &mut Rng) {
    if rng.index(60) < entities.len() {
        let victim = world.entity_from_id(entities.swap_remove(rng.index(entities.len())));
        // A system's deletion is deferred like this.
        if rng.chance(0.5) { world.defer(|| victim.destruct()) } else { victim.destruct() }
    }
}

#[test]
fn ten_thousand_rounds_of_spawning_and_deleting_on_both_sides_cause_no_collision() {
    let (mut pair, mut rng) = (low_pair(1), Rng::new(1));
    let (mut ships, mut sparks, mut version_max) = (Vec::new(), [Vec::new(), Vec::new()], 0);
    for round in 0..10_000 {
        let ship = pair.spawn();
        ships.push(ship.set(label(from_flecs(ship))).id());
        version_max = version_max.max(from_flecs(ship).version());
        thin(&pair.server, &mut ships, &mut rng);
        for (world, sparks) in [&pair.server, &pair.client].into_iter().zip(&mut sparks) {
            sparks.push(spark(world));
            thin(world, sparks, &mut rng);
        }
        assert_eq!(pair.run(1), [], "in round {round}");

        for (world, sparks) in [&pair.server, &pair.client].into_iter().zip(&sparks) {
            sparks.iter().for_each(|&spark| assert_is_untouched(world, spark));
        }
        pair.client.each_entity::<&Label>(|ship, name| assert_eq!(*name, label(from_flecs(ship))));
    }
    pair.assert_comes_to_agree();
    assert_eq!(rows(&pair.client).len(), ships.len());
    assert!(version_max > 20, "indexes were reused only {version_max} times");
}

#[test]
fn a_system_spawns_and_deletes_under_recycled_ids() {
    let Pair { publisher, mirror, game, player, server, client } = low_pair(2);
    let shared = Rc::new(RefCell::new((publisher, mirror, game)));
    let in_system = Rc::clone(&shared);
    server.system::<&Label>().each_entity(move |old, _| {
        let (publisher, _, game) = &mut *in_system.borrow_mut();
        let ship = publisher.spawn(game.authority_mut()).unwrap();
        ship.set(label(from_flecs(ship)));
        old.destruct();
        spark(&old.world());
    });
    {
        let (publisher, _, game) = &mut *shared.borrow_mut();
        publisher.spawn(game.authority_mut()).unwrap().set(label("first"));
    }
    for tick in 0..800 {
        if tick < 600 {
            server.progress();
        }
        let (publisher, mirror, game) = &mut *shared.borrow_mut();
        publisher.publish(game.authority_mut()).unwrap();
        game.tick();
        mirror.apply(game.owner(player)).unwrap();
    }
    let rows = rows(&server);
    assert_eq!(crate::harness::rows(&client), rows);
    assert!(rows.len() == 1 && rows.keys().all(|id| id.version() > 1), "{rows:?}");
}

#[test]
fn ids_that_were_freed_before_the_bridge_go_to_no_local_entity() {
    let [server, client] = [(); 2].map(|()| {
        let world = new_world();
        let early: Vec<_> = (0..5000).map(|_| world.entity()).collect();
        early.into_iter().for_each(EntityView::destruct);
        world
    });
    let mut pair = Pair::of(server, client, low_ids(), 0);
    let sparks: Vec<_> = (0..6000).map(|_| spark(&pair.client)).collect();
    (0..20).for_each(|number| _ = pair.spawn().set(label(number)));
    pair.assert_comes_to_agree();
    assert_eq!(rows(&pair.client).len(), 20);
    sparks.into_iter().for_each(|spark| assert_is_untouched(&pair.client, spark));
}

/// The client makes an entity of its own at the index of a ship that is on its way.
fn squat(version: u16) -> (Pair, Entity, Entity) {
    let mut pair = low_pair(0);
    let ship = pair.spawn().set(label("ship")).id();
    let squatter = to_flecs(Id::new(from_flecs(ship).index(), version));
    pair.client.make_alive(squatter).set(Spark(*squatter));
    (pair, ship, squatter)
}

#[test]
fn a_collision_is_an_error_and_the_ship_never_lands_on_the_spark() {
    let (mut pair, ship, squatter) = squat(0);
    let other = pair.spawn().set(label("other")).id();
    assert_eq!(pair.settle(), [Error::Collision(from_flecs(ship))]);
    assert_is_untouched(&pair.client, squatter);
    assert_eq!(pair.mirror.blocked().collect::<Vec<_>>(), [from_flecs(ship)]);
    assert_eq!(pair.on_client(other).cloned::<&Label>(), label("other"));

    pair.on_client(squatter).destruct();
    spark(&pair.client);
    pair.assert_comes_to_agree();
    assert_eq!(pair.mirror.blocked().count(), 0);
    assert!(!pair.on_client(ship).has(Spark::id()));
}

#[test]
fn a_version_clash_with_a_local_entity_is_an_error() {
    let (mut pair, ship, squatter) = squat(5);
    let (replicated, local) = (from_flecs(ship), from_flecs(squatter));
    assert_eq!(pair.settle(), [Error::VersionClash { replicated, local }]);
    assert_is_untouched(&pair.client, squatter);

    pair.on_client(squatter).destruct();
    pair.assert_comes_to_agree();
}

#[test]
fn a_new_version_replaces_an_entity_whose_delete_was_lost() {
    let mut pair = low_pair(0);
    let old = pair.spawn().set(label("old")).id();
    pair.assert_comes_to_agree();
    pair.on_client(old).set(Spark(0));

    // The Mirror misses the updates in which the old ship dies, and is not told to resync.
    pair.on_server(old).destruct();
    pair.publisher.publish(pair.game.authority_mut()).unwrap();
    pair.game.run(300);
    let new = pair.spawn().set(label("new")).id();
    assert_eq!(from_flecs(new), Id::new(from_flecs(old).index(), 1));
    assert!(pair.client.is_alive(old));

    pair.assert_comes_to_agree();
    assert!(!pair.client.is_alive(old));
    assert!(!pair.on_client(new).has(Spark::id()));
}

#[test]
fn the_server_passes_over_an_index_that_a_local_entity_has() {
    let mut pair = low_pair(0);
    let squatter = to_flecs(Id::new(IDS_FIRST, 0));
    pair.server.make_alive(squatter).set(Spark(*squatter));
    let ship = pair.spawn().set(label("ship")).id();
    pair.assert_comes_to_agree();
    assert_eq!(from_flecs(ship).index(), IDS_FIRST + 1);
    assert_is_untouched(&pair.server, squatter);
}

#[test]
fn a_mirrored_entity_that_the_client_deletes_or_clears_comes_back() {
    let mut pair = low_pair(0);
    let [deleted, cleared] = [1, 2].map(|number| pair.spawn().set(label(number)).id());
    pair.assert_comes_to_agree();
    pair.on_client(deleted).destruct();
    pair.on_client(cleared).clear();
    spark(&pair.client);
    pair.assert_comes_to_agree();
}

/// Has each labelled entity leave a spark when it dies, and returns the sparks.
fn spark_on_death(world: &World) -> Rc<RefCell<Vec<Entity>>> {
    let sparks = Rc::<RefCell<Vec<Entity>>>::default();
    let made = Rc::clone(&sparks);
    let mut observer = world.observer::<flecs::OnRemove, &Label>();
    observer.query_flags(QueryFlags::MatchDisabled).each_entity(move |ship, _| {
        let world = ship.world();
        if !world.should_quit() {
            let spark = world.entity();
            made.borrow_mut().push(spark.set(Spark(*spark.id())).id());
        }
    });
    sparks
}

#[test]
fn what_an_observer_spawns_amid_deletions_collides_with_nothing() {
    let mut pair = low_pair(0);
    let sparks = [&pair.server, &pair.client].map(spark_on_death);
    let is_low =
        |spark: &Entity| (IDS_FIRST..LOCAL_IDS_FIRST).contains(&from_flecs(*spark).index());
    for _ in 0..3 {
        let ships: Vec<_> = (0..10).map(|number| pair.spawn().set(label(number)).id()).collect();
        pair.assert_comes_to_agree();
        pair.server.defer(|| ships.iter().for_each(|&ship| pair.on_server(ship).destruct()));
        pair.assert_comes_to_agree();
    }
    for (world, sparks) in [&pair.server, &pair.client].into_iter().zip(&sparks) {
        assert_eq!(sparks.borrow().len(), 30);
        sparks.borrow().iter().for_each(|&spark| assert_is_untouched(world, spark));
    }
    // Inside a merge flecs recycles an index before the bridge can take it. `spawn` passes over it.
    assert_eq!(sparks.each_ref().map(|sparks| sparks.borrow().iter().any(is_low)), [true, false]);

    sparks[0].take().into_iter().for_each(|spark| pair.on_server(spark).destruct());
    (0..40).for_each(|number| _ = pair.spawn().set(label(number)));
    (0..40).for_each(|_| _ = spark(&pair.server));
    pair.assert_comes_to_agree();
}

#[test]
fn a_huge_id_from_the_wire_never_reaches_flecs() {
    let huge = 0xF000_0000;
    let settings = FlecsGame::settings().layout(Layout::default().outside(huge..=huge + 99));
    let mut pair = Pair::of(new_world(), new_world(), settings, 0);
    let refused = pair.publisher.spawn(pair.game.authority_mut()).map(|entity| entity.id());
    assert_eq!(refused, Err(Error::IdTooLarge(Id::new(huge, 0))));

    let sent = pair.game.authority_mut().world_mut().spawn(label("huge")).unwrap();
    assert_eq!(pair.settle(), [Error::IdTooLarge(sent)]);
    assert!(!pair.client.exists(to_flecs(sent)));
    assert!(from_flecs(spark(&pair.client)).index() < LOCAL_IDS_FIRST + 100);
}
