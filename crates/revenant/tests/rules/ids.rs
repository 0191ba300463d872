//! Ranges, the rest of a freed index, retirement, and the reuse of a seat.

use revenant::{
    Entity, Error, Layout, OwnerId, OwnerSettings, RangeError, Settings, Spawner, WorldError,
};
use revenant_sim::Conditions;

use crate::{
    scene::{Scene, WINDOW_FRAMES},
    yard::{BULLET_FRAMES, Bullet, Controls, Deed, Position, label},
};

const FIRST: u32 = 0x40_0000;

/// A match in which the Authority has only `count` ids for spawns from outside `step`.
fn with_ids(count: u32) -> Scene {
    Scene::with(Settings::default().layout(Layout::default().outside(FIRST..=FIRST + count - 1)))
}

#[test]
fn an_id_tells_every_machine_who_spawned_it() {
    let mut scene = Scene::new();
    scene.plan(5, Deed::Spawn(label("planned")));
    let (watcher, player) = (scene.watcher(), scene.player());
    let (ship, private) =
        (scene.spawn_ship(player), scene.edit().spawn_local(Position(0)).unwrap());
    let component = scene.edit().component::<Position>().entity();
    scene.run(5);
    scene.set_input(player, Controls::fire());
    scene.run(10);
    let (bullet, _) = scene.truth().read::<&Bullet>().next().unwrap();

    assert!(scene.has(watcher, bullet) && !scene.has(watcher, private));
    let ids = [component, scene.named("planned").unwrap(), ship, bullet, private];
    let spawners = [
        Spawner::Component,
        Spawner::Authority,
        Spawner::Authority,
        Spawner::Seat(1),
        Spawner::Local,
    ];
    for world in [scene.truth(), scene.owner(watcher).world(), scene.owner(player).world()] {
        assert_eq!(ids.map(|id| world.layout().unwrap().spawner(id)), spawners);
    }
}

#[test]
fn a_full_range_is_an_error_and_leaves_the_others_alone() {
    let mut scene = with_ids(2);
    scene.plan(5, Deed::Spawn(label("planned")));
    scene.spawn(());
    scene.spawn(());

    let error = scene.edit().spawn(()).unwrap_err();
    scene.watcher();

    assert_eq!(error, WorldError::Range(RangeError::Full(FIRST..=FIRST + 1)));
    assert!(scene.named("planned").is_some());
    scene.assert_agreed();
}

#[test]
fn a_freed_index_rests_and_is_then_reused_oldest_first_with_a_higher_version() {
    let mut scene = with_ids(3);
    let ids = [(); 3].map(|()| scene.spawn(Position(0)));
    scene.watcher();
    let mut deaths = Vec::new();
    for entity in [ids[2], ids[0], ids[1]] {
        deaths.push((scene.present(), entity));
        scene.despawn(entity);
        scene.run(3);
    }

    let mut births = Vec::new();
    for _ in 0..300 {
        births.extend(scene.edit().spawn(Position(1)).map(|entity| (scene.present(), entity)));
        scene.tick();
    }

    // The window, a second of prediction and a second of interpolation.
    let rest = births[0].0 - deaths[0].0;
    assert!(rest > WINDOW_FRAMES + 60 + 60, "{rest}");
    let reborn = |&(died, entity): &(u64, Entity)| (died + rest, Entity::new(entity.index(), 1));
    assert_eq!(births, deaths.iter().map(reborn).collect::<Vec<_>>());
    scene.assert_agreed();
}

#[test]
fn an_index_whose_version_would_wrap_is_retired() {
    let mut scene = with_ids(1);
    let watcher = scene.watcher();
    let old = Entity::new(FIRST, u16::MAX - 1);
    scene.edit().make_alive(old).unwrap();
    scene.tick();
    scene.despawn(old);
    scene.run(200);

    let last = scene.spawn(Position(1));
    scene.tick();
    assert_eq!(last, Entity::new(FIRST, u16::MAX));
    assert!(scene.has(watcher, last) && !scene.has(watcher, old));
    scene.despawn(last);
    scene.run(400);

    assert_eq!(scene.edit().spawn(()), Err(WorldError::Range(RangeError::Full(FIRST..=FIRST))));
    scene.assert_agreed();
}

#[test]
fn a_seat_is_not_reused_until_its_leave_has_committed() {
    let mut scene = Scene::new();
    let (late, leaver) = (scene.player(), scene.player());
    scene.give_late(late, 98, Controls::default());
    scene.run_to(99);

    scene.leave(leaver);
    scene.tick();
    let early = scene.add(OwnerSettings::default(), Conditions::default());
    scene.run(3);
    scene.release_inputs(late);
    let patient = scene.player();

    assert_eq!(scene.id(leaver), OwnerId::new(1, 0));
    assert_eq!([early, patient].map(|p| scene.id(p)), [OwnerId::new(2, 0), OwnerId::new(1, 1)]);
}

#[test]
fn a_seat_is_not_reused_until_its_entities_are_gone() {
    let mut scene = Scene::with(Settings::default().layout(Layout::default().seats(1)));
    let shoot = |scene: &mut Scene| {
        let player = scene.player();
        scene.spawn_ship(player);
        scene.run(5);
        scene.set_input(player, Controls::fire());
        scene.run(5);
        let (bullet, _) = scene.truth().read::<&Bullet>().next().unwrap();
        assert!(scene.owner(player).is_predicted(bullet));
        (player, bullet)
    };
    let (leaver, old_bullet) = shoot(&mut scene);

    scene.leave(leaver);
    let early = scene.add(OwnerSettings::default(), Conditions::default());
    scene.run(BULLET_FRAMES);
    let (heir, new_bullet) = shoot(&mut scene);

    assert_eq!(scene.take_errors(early), [Error::Disconnected("the match is full".to_owned())]);
    assert_eq!(scene.id(heir), OwnerId::new(0, 1));
    assert_ne!(new_bullet, old_bullet);
    assert_eq!(scene.owner(heir).stats().corrections, 0);
    scene.assert_agreed();
}
