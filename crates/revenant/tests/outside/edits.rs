//! Each kind of change to the world follows its birth, or is dropped with a notice.

use revenant::{Entity, OutsideCall};

use crate::{
    lair::{ALWAYS, Bag, Deed, Health, Place, Sprite, Targets, Team, named},
    scene::{BORN, BOSS, DISPLACED, REDONE, Scene, UNDONE},
};

#[test]
fn writes_and_removals_follow_their_birth() {
    let mut scene = Scene::new(DISPLACED, 1);
    let boss = scene.id("boss");
    scene.edit().get_mut::<Health>(boss).unwrap().0 = 7;
    scene.edit().remove::<Bag>(boss);
    scene.game.tick();
    for (_, mut place) in scene.edit().query::<&mut Place>() {
        place.0 = 9;
    }

    scene.finish();

    let world = scene.truth();
    let describe = |entity| (world.get(entity), world.has::<Bag>(entity), world.get(entity));
    assert_eq!(describe(scene.id("boss")), (Some(&Health(7)), false, Some(&Place(9))));
    assert_eq!(describe(scene.id("decoy")), (Some(&Health(100)), true, Some(&Place(0))));
    assert_eq!(scene.dropped(), []);
}

#[test]
fn a_despawn_follows_its_birth() {
    let mut scene = Scene::new(DISPLACED, 1);
    let boss = scene.id("boss");
    scene.edit().despawn(boss);

    scene.finish();

    assert_eq!(["boss", "decoy"].map(|name| named(scene.truth(), name)), [None, Some(boss)]);
}

#[test]
fn references_and_parents_follow_their_birth() {
    for (script, presses) in [(DISPLACED, 1), (REDONE, 2)] {
        let mut scene = Scene::new(script, presses);
        let before = scene.id("boss");
        let hunter = scene.edit().spawn(Targets(vec![before])).unwrap();
        scene.edit().set_parent(hunter, before).unwrap();

        scene.finish();

        let boss = scene.id("boss");
        assert_ne!(boss, before);
        assert_eq!(scene.seen().get(hunter), Some(&Targets(vec![boss])));
        assert_eq!(scene.seen().parent(hunter), Some(boss));
        assert_eq!(scene.dropped(), []);
    }
}

#[test]
fn a_local_component_follows_its_birth() {
    for (script, presses) in [(DISPLACED, 1), (REDONE, 2)] {
        let mut scene = Scene::new(script, presses);
        let boss = scene.id("boss");
        scene.edit().insert(boss, Sprite("boss.png")).unwrap();

        scene.finish();

        let sprites: Vec<_> = scene.truth().read::<&Sprite>().collect();
        assert_eq!(sprites, [(scene.id("boss"), &Sprite("boss.png"))]);
    }
}

#[test]
fn a_local_component_of_an_undone_birth_is_dropped_with_a_notice() {
    let mut scene = Scene::new(UNDONE, 1);
    let boss = scene.id("boss");
    scene.edit().insert(boss, Sprite("boss.png")).unwrap();

    scene.finish();

    assert_eq!(scene.truth().read::<&Sprite>().count(), 0);
    assert_eq!(scene.dropped(), [(boss, OutsideCall::Write)]);
}

#[test]
fn changes_to_constructs_follow_their_births() {
    let script = [
        (BORN, &[1][..], Deed::Team("green")),
        (BORN, ALWAYS, Deed::Team("red")),
        (BORN, ALWAYS, Deed::Team("blue")),
    ];
    let mut scene = Scene::new(&script, 1);
    let teams: Vec<_> = scene.truth().constructs::<Team>().map(|(team, _)| team).collect();
    scene.edit().resolve_mut(teams[0]).unwrap().score = 3;
    scene.edit().destroy(teams[1]);

    scene.finish();

    let teams = scene.truth().constructs::<Team>().map(|(_, team)| (&*team.name, team.score));
    assert_eq!(teams.collect::<Vec<_>>(), [("green", 0), ("red", 3)]);
}

#[test]
fn every_change_that_names_an_undone_birth_is_dropped_and_reported_once() {
    let mut scene = Scene::new(UNDONE, 1);
    let boss = scene.id("boss");
    let world = scene.edit();
    let den = world.spawn(()).unwrap();
    let hunter = world.spawn(Targets(vec![den, boss])).unwrap();
    world.set_parent(hunter, den).unwrap();
    scene.game.tick();
    let world = scene.edit();
    world.insert(boss, (Health(1), Place(1))).unwrap();
    world.set_parent(hunter, boss).unwrap();
    world.despawn(boss);

    scene.finish();

    assert_eq!(scene.id("rock"), boss);
    assert!(!scene.truth().has::<Health>(boss));
    assert_eq!(scene.truth().get(hunter), Some(&Targets(vec![den, Entity::NONE])));
    assert_eq!(scene.truth().parent(hunter), Some(den));
    let mut dropped = scene.dropped();
    dropped.sort();
    use OutsideCall::*;
    assert_eq!(dropped, [Write, Despawn, SetParent, ValueReference].map(|call| (boss, call)));
}

#[test]
fn a_write_to_an_entity_that_the_replay_has_killed_is_reported() {
    let mut scene = Scene::new(&[BOSS, (BORN + 1, &[1], Deed::Kill("boss"))], 1);
    let boss = scene.id("boss");
    scene.edit().insert(boss, Health(1)).unwrap();
    scene.edit().despawn(boss);

    scene.finish();

    assert_eq!(scene.dropped(), [(boss, OutsideCall::Write)]);
}
