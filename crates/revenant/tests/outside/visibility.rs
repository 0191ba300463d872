//! What is said of an entity for one Owner follows its birth.

use revenant::{Change, Entity, Grid, Notice, OutsideCall, Settings, Viewpoint};

use crate::{
    lair::{ALWAYS, Cue, Deed, Name, Place},
    scene::{BORN, BOSS, DISPLACED, REDONE, Scene, UNDONE},
};

/// The names of all that has ever appeared to the watcher, in order.
fn appeared(scene: &mut Scene) -> Vec<String> {
    let changes = scene.game.take_changes(scene.watcher).into_iter();
    let names = changes.filter_map(|change| match change {
        Change::Appeared(entity) => Some(scene.truth().get::<Name>(entity)?.0.clone()),
        _ => None,
    });
    names.collect()
}

/// A finished match in which the boss was hidden before it committed, and its id at the time.
fn with_hidden_boss(script: &[Cue], presses: u64) -> (Scene, Entity) {
    let mut scene = Scene::new(script, presses);
    let watcher = scene.watcher_id();
    let boss = scene.id("boss");
    scene.authority().hide(watcher, boss).unwrap();
    scene.finish();
    (scene, boss)
}

#[test]
fn a_hide_follows_its_birth() {
    for (script, presses, other) in [(DISPLACED, 1, "decoy"), (REDONE, 2, "rock")] {
        let (mut scene, _) = with_hidden_boss(script, presses);

        assert_eq!(appeared(&mut scene), [other]);
        assert_eq!(scene.dropped(), []);
    }
}

#[test]
fn a_show_and_a_reset_follow_their_births() {
    let script = [DISPLACED, &[(BORN, ALWAYS, Deed::Rock)]].concat();
    let mut scene = Scene::with(Settings::default().visible_by_default(false), &script, 1);
    let watcher = scene.watcher_id();
    let [boss, rock] = ["boss", "rock"].map(|name| scene.id(name));
    scene.authority().show(watcher, boss).unwrap();
    scene.authority().show(watcher, rock).unwrap();
    scene.authority().reset_visibility(watcher, boss).unwrap();

    scene.finish();

    assert_eq!(appeared(&mut scene), ["rock"]);
}

#[test]
fn a_hide_in_doubt_hides_every_birth_that_might_have_been_meant() {
    let twins = [(BORN, &[1][..], Deed::Monster("boss", 0)), BOSS, (BORN, &[1], Deed::Rock)];
    let sooner = [
        (BORN, &[0][..], Deed::Monster("boss", 0)),
        (BORN - 1, &[1], Deed::Monster("boss", 0)),
        (BORN, &[1], Deed::Rock),
    ];
    for (script, count) in [(twins, 2), (sooner, 1)] {
        let (mut scene, boss) = with_hidden_boss(&script, 1);

        assert_eq!(appeared(&mut scene), ["rock"]);
        assert_eq!(scene.dropped(), [(boss, OutsideCall::Visibility)]);
        let doubts = scene.notices().iter().filter_map(|notice| match *notice {
            Notice::HiddenInDoubt { owner, entity, instead_of, .. } => {
                Some((owner, entity, instead_of))
            }
            _ => None,
        });
        for (owner, entity, instead_of) in doubts.collect::<Vec<_>>() {
            assert_eq!(instead_of, boss);
            scene.authority().reset_visibility(owner, entity).unwrap();
        }
        scene.game.run(20);
        assert_eq!(appeared(&mut scene), vec!["boss"; count]);
    }
}

#[test]
fn the_hide_of_an_undone_birth_spares_a_like_birth_that_was_there_before() {
    let script =
        [(BORN, &[0][..], Deed::Monster("boss", 0)), (BORN + 1, ALWAYS, Deed::Monster("guard", 0))];

    let (mut scene, _) = with_hidden_boss(&script, 1);

    assert_eq!(appeared(&mut scene), ["guard"]);
}

#[test]
fn a_viewpoint_follows_its_birth() {
    let script = [(BORN, &[1][..], Deed::Monster("decoy", 5000)), BOSS];
    let grid = Grid::new(50.0, |place: &Place| [place.0 as f32, 0.0]);
    let mut scene = Scene::with(Settings::default().grid(grid), &script, 1);
    let watcher = scene.watcher_id();
    let boss = scene.id("boss");
    scene.authority().set_viewpoint(watcher, Viewpoint::Entity(boss)).unwrap();

    scene.finish();

    assert_eq!(appeared(&mut scene), ["boss"]);
}

#[test]
fn a_priority_follows_its_birth() {
    let mut script = vec![(BORN, &[1][..], Deed::Monster("decoy", 0)); 300];
    script.push(BOSS);
    let mut scene = Scene::new(&script, 1);
    let watcher = scene.watcher_id();
    let boss = scene.id("boss");
    scene.authority().set_budget(watcher, Some(2000)).unwrap();
    scene.authority().set_priority(watcher, boss, 10.0).unwrap();

    scene.press_arrives();
    scene.game.run(20);

    let appeared = appeared(&mut scene);
    assert!(appeared.len() < 200, "the budget must hold most of them back");
    assert!(appeared.contains(&"boss".to_owned()));
}

#[test]
fn what_was_said_of_an_undone_birth_is_dropped_and_reported() {
    let mut scene = Scene::new(UNDONE, 1);
    let watcher = scene.watcher_id();
    let boss = scene.id("boss");
    scene.authority().hide(watcher, boss).unwrap();
    scene.authority().set_priority(watcher, boss, 1.0).unwrap();
    scene.authority().set_viewpoint(watcher, Viewpoint::Entity(boss)).unwrap();

    scene.finish();

    assert_eq!(appeared(&mut scene), ["rock"]);
    let calls = [OutsideCall::Visibility, OutsideCall::Priority, OutsideCall::Viewpoint];
    assert_eq!(scene.dropped(), calls.map(|call| (boss, call)));
}
