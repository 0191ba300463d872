//! Which birth of a replay is the one that a call named, and what the game is told.

use revenant::{Entity, Notice, OutsideCall, Settings};

use crate::{
    lair::{ALWAYS, Cue, Deed, Name, Place, Targets},
    scene::{BORN, BOSS, DISPLACED, REDONE, Scene, UNDONE},
};

/// Marks the entity with a name, and returns the name and place of each that has the mark in the
/// end. If none has, the call must have been reported as dropped.
#[track_caller]
fn marked(script: &[Cue], presses: u64, name: &str) -> Vec<(String, i32)> {
    let mut scene = Scene::new(script, presses);
    let named = scene.id(name);
    let mark = Targets(vec![Entity::NONE; 3]);
    scene.edit().insert(named, mark.clone()).unwrap();

    scene.finish();

    let all = scene.truth().read::<(&Targets, &Name, Option<&Place>)>();
    let found = all.filter(|(_, (targets, ..))| **targets == mark);
    let found: Vec<_> =
        found.map(|(_, (_, name, at))| (name.0.clone(), at.map_or(0, |at| at.0))).collect();
    let dropped = if found.is_empty() { vec![(named, OutsideCall::Write)] } else { Vec::new() };
    assert_eq!(scene.dropped(), dropped);
    found
}

fn only(name: &str, place: i32) -> [(String, i32); 1] {
    [(name.to_owned(), place)]
}

#[test]
fn a_call_follows_its_birth_past_whatever_a_late_input_spawns_before_it() {
    let intruders = [
        (BORN - 1, Deed::Rock),
        (BORN, Deed::Rock),
        (BORN, Deed::Monster("decoy", 0)),
        (BORN - 1, Deed::Monster("boss", 7)),
        (BORN, Deed::Monster("boss", 7)),
    ];
    for (frame, deed) in intruders {
        let found = marked(&[(frame, &[1], deed), BOSS], 1, "boss");
        assert_eq!(found, only("boss", 0), "{deed:?} in frame {frame}");
    }
}

#[test]
fn an_equal_birth_from_another_call_in_the_source_is_told_apart() {
    let mut scene = Scene::new(&[(BORN, &[1], Deed::Statue("boss", 0)), BOSS], 1);
    let before = scene.id("boss");
    scene.edit().despawn(before);

    scene.finish();

    // The statue has taken the id, and it is the one that lives.
    assert_eq!(scene.truth().entities().collect::<Vec<_>>(), [before]);
}

#[test]
fn a_call_follows_a_birth_that_the_late_input_has_also_moved() {
    let script = [
        (BORN, &[1][..], Deed::Monster("decoy", 0)),
        (BORN, &[0], Deed::Monster("boss", 0)),
        (BORN, &[1], Deed::Monster("boss", 9)),
    ];
    assert_eq!(marked(&script, 1, "boss"), only("boss", 9));
}

#[test]
fn a_call_follows_a_birth_that_refers_to_another_whose_id_has_changed() {
    let script = [DISPLACED, &[(BORN + 1, ALWAYS, Deed::Minion("minion", "boss"))]].concat();
    assert_eq!(marked(&script, 1, "minion"), only("minion", 0));
}

#[test]
fn a_call_follows_an_owners_spawn_whose_values_have_changed() {
    let script = [
        (BORN - 1, &[1][..], Deed::Shot(1)),
        (BORN, &[0], Deed::Shot(2)),
        (BORN, &[1], Deed::Shot(3)),
    ];
    let mut scene = Scene::new(&script, 1);
    let before = scene.id("shot");
    scene.edit().insert(before, Place(5)).unwrap();

    scene.finish();

    let placed: Vec<Entity> = scene.truth().read::<&Place>().map(|(entity, _)| entity).collect();
    assert_eq!(placed, [Entity::new(before.index() + 1, 0)]);
}

#[test]
fn a_call_is_dropped_if_its_birth_is_undone_replaced_or_one_of_twins() {
    let replaced =
        [(BORN, &[0][..], Deed::Monster("boss", 0)), (BORN, &[1], Deed::Monster("decoy", 0))];
    let twins = [(BORN, &[1][..], Deed::Monster("boss", 0)), BOSS];

    for script in [UNDONE, &replaced, &twins] {
        assert_eq!(marked(script, 1, "boss"), [], "{script:?}");
    }
}

#[test]
fn a_call_returns_with_a_birth_that_a_second_replay_brings_back() {
    assert_eq!(marked(REDONE, 2, "boss"), only("boss", 0));
}

#[test]
fn a_call_follows_its_birth_through_two_reassignments() {
    let script = [(BORN, &[1, 2][..], Deed::Rock), (BORN, &[2], Deed::Monster("decoy", 0)), BOSS];
    assert_eq!(marked(&script, 2, "boss"), only("boss", 0));
}

#[test]
fn the_determinism_check_keeps_a_call_with_its_birth() {
    let mut scene = Scene::with(Settings::default().check_determinism(true), REDONE, 2);
    let boss = scene.id("boss");
    scene.edit().insert(boss, Place(5)).unwrap();

    scene.finish();

    assert_eq!(scene.truth().get(scene.id("boss")), Some(&Place(5)));
    assert_eq!(scene.truth().get::<Place>(scene.id("rock")), None);
}

#[test]
fn each_change_to_a_birth_is_reported_though_no_call_named_it() {
    let mut scene = Scene::new(REDONE, 2);
    let [first, second] = ["boss", "rock"].map(|name| scene.id(name));

    scene.finish();

    let changes = scene.notices().iter().filter_map(|notice| match *notice {
        Notice::Unborn { entity, born, .. } => Some(("unborn", entity, None, born.number())),
        Notice::Reassigned { from, to, born, .. } => Some(("moved", from, Some(to), born.number())),
        Notice::Reborn { was, entity, born, .. } => {
            Some(("reborn", was, Some(entity), born.number()))
        }
        _ => None,
    });
    let expected = [
        ("unborn", first, None, BORN),
        ("moved", second, Some(first), BORN),
        ("reborn", first, Some(second), BORN),
    ];
    assert_eq!(changes.collect::<Vec<_>>(), expected);
}
