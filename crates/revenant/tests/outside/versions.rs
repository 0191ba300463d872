//! `spawn` never gives an id again, whatever versions have been chosen by hand.

use revenant::{Entity, Layout, RangeError, Settings, World};
use revenant_sim::Match;

use crate::lair::Lair;

const INDEX: u32 = 5000;

fn version(version: u16) -> Entity {
    Entity::new(INDEX, version)
}

/// A world that spawns from a range of one index, whose versions 0, 1 and 2 have died.
fn after_three_lives() -> World {
    let mut world = World::new();
    let range = world.new_range(INDEX..=INDEX).unwrap();
    world.set_range(range).unwrap();
    for _ in 0..3 {
        let entity = world.spawn(()).unwrap();
        world.despawn(entity);
    }
    world
}

fn live_and_die(world: &mut World, entity: Entity) {
    world.make_alive(entity).unwrap();
    assert!(world.despawn(entity));
}

#[test]
fn making_older_versions_alive_does_not_bring_a_given_id_back() {
    let mut world = after_three_lives();

    live_and_die(&mut world, version(0));
    live_and_die(&mut world, version(1));

    assert_eq!(world.spawn(()), Ok(version(3)));
}

#[test]
fn setting_an_older_version_does_not_bring_a_given_id_back() {
    let mut world = after_three_lives();
    world.spawn(()).unwrap();

    for chosen in [1, 9, 0] {
        world.set_version(version(chosen)).unwrap();
    }
    world.despawn(version(0));

    assert_eq!(world.spawn(()), Ok(version(10)));
}

#[test]
fn a_retired_index_stays_retired() {
    let mut world = after_three_lives();
    live_and_die(&mut world, version(u16::MAX));

    live_and_die(&mut world, version(0));

    assert_eq!(world.spawn(()), Err(RangeError::Full(INDEX..=INDEX).into()));
}

#[test]
fn a_rewind_restores_the_highest_version() {
    let mut world = after_three_lives();
    world.make_alive(version(0)).unwrap();
    let frame = world.checkpoint().unwrap();
    world.set_version(version(9)).unwrap();
    world.set_version(version(1)).unwrap();
    world.despawn(version(1));

    world.rewind(frame).unwrap();
    world.despawn(version(0));

    assert_eq!(world.spawn(()), Ok(version(3)));
}

#[test]
fn the_authority_never_gives_an_id_twice() {
    let settings = Settings::default().layout(Layout::default().outside(2000..=2000));
    let mut game = Match::new(Lair::default(), settings, 1);

    for version in [2, 0] {
        live_and_die(game.authority_mut().world_mut(), Entity::new(2000, version));
        game.run(400);
    }

    assert_eq!(game.authority_mut().world_mut().spawn(()), Ok(Entity::new(2000, 3)));
}
