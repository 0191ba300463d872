//! Lives are committed and values are speculative, and a spawn is complete by itself.

use revenant::{Change, Entity, Hidden, Settings};
use revenant_sim::Direction;

use crate::{
    scene::Scene,
    yard::{Controls, Deed, Heat, Position, Velocity, label},
};

#[test]
fn a_birth_that_is_rolled_back_is_never_sent() {
    let mut scene = Scene::new();
    scene.plan_unless_vetoed(99, Deed::Spawn(label("phantom")));
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::veto());

    scene.run_to(103);
    assert!(!scene.has(watcher, scene.named("phantom").unwrap()));
    scene.release_inputs(late);
    scene.run(20);

    assert_eq!(scene.named("phantom"), None);
    assert_eq!(scene.take_changes(watcher), []);
    scene.assert_agreed();
}

#[test]
fn a_slot_is_given_when_the_birth_commits() {
    let mut scene = Scene::new();
    scene.plan(99, Deed::Spawn(label("child")));
    let late = scene.player();
    scene.give_late(late, 98, Controls::default());
    scene.run_to(103);
    let child = scene.named("child").unwrap();
    assert_eq!(scene.authority().handle(child), None);

    scene.release_inputs(late);
    scene.tick();

    assert!(scene.authority().handle(child).is_some() && scene.has(late, child));
}

#[test]
fn values_and_components_go_out_before_their_frames_commit() {
    let mut scene = Scene::new();
    let (named, unnamed) = (scene.spawn(Position(0)), scene.spawn(label("going")));
    scene.plan(101, Deed::Move(named, 9));
    scene.plan(101, Deed::Name(named, label("come")));
    scene.plan(101, Deed::Unname(unnamed));
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::default());

    scene.run_to(102);

    assert_eq!(scene.horizon(), 98);
    assert_eq!(
        (scene.position(watcher, named), scene.label(watcher, named)),
        (Some(9), Some("come"))
    );
    assert_eq!((scene.has(watcher, unnamed), scene.label(watcher, unnamed)), (true, None));
}

#[test]
fn a_despawn_is_applied_before_the_spawn_that_takes_its_slot() {
    let mut scene = Scene::new();
    let mut occupant = scene.spawn(Position(0));
    let (prompt, stalled) = (scene.watcher(), scene.watcher());
    scene.stall(stalled, true);

    for position in 1..30 {
        scene.despawn(occupant);
        occupant = scene.spawn(Position(position));
        scene.tick();
        assert_eq!(scene.take_errors(prompt), []);
    }
    scene.stall(stalled, false);
    scene.run(2);

    assert_eq!(scene.authority().stats().slots_reused, 28);
    scene.assert_agreed();
}

#[test]
fn a_spawn_and_a_return_to_view_carry_every_value() {
    let mut scene = Scene::new();
    let rock = scene.spawn((Position(1), Heat(2), label("rock")));
    scene.run(10);
    let watcher = scene.watcher();
    scene.assert_agreed();

    scene.lose(watcher, Direction::Down, true);
    scene.set_visible(watcher, rock, false);
    scene.put(rock, Position(5));
    scene.run(40);
    assert!(!scene.has(watcher, rock));
    scene.set_visible(watcher, rock, true);
    scene.tick();

    assert_eq!(
        (scene.position(watcher, rock), scene.label(watcher, rock)),
        (Some(5), Some("rock"))
    );
    scene.assert_agreed();
}

#[test]
fn the_spawn_of_a_tentatively_dead_entity_has_its_last_committed_values() {
    let mut scene = Scene::new();
    let victim = scene.spawn((Position(1), label("committed"), Hidden));
    scene.plan_unless_vetoed(99, Deed::Move(victim, 2));
    scene.plan_unless_vetoed(99, Deed::Name(victim, label("speculative")));
    scene.plan_unless_vetoed(100, Deed::Despawn(victim));
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::veto());
    scene.run_to(102);

    scene.lose(watcher, Direction::Down, true);
    scene.set_visible(watcher, victim, true);
    scene.tick();

    assert!(!scene.truth().is_alive(victim));
    assert_eq!(scene.position(watcher, victim), Some(1));
    assert_eq!(scene.label(watcher, victim), Some("committed"));

    scene.lose(watcher, Direction::Down, false);
    scene.release_inputs(late);
    scene.run(20);

    assert_eq!(scene.take_changes(watcher), [Change::Appeared(victim)]);
    scene.assert_agreed();
}

#[test]
fn what_changed_between_a_birth_and_its_commit_follows_the_spawn() {
    let mut scene = Scene::new();
    let (late, watcher) = (scene.player(), scene.watcher());
    scene.give_late(late, 98, Controls::default());
    scene.run_to(99);
    let (grown, shrunk) = (scene.spawn(Position(1)), scene.spawn((Position(1), label("born"))));
    scene.plan(101, Deed::Move(grown, 2));
    scene.plan(101, Deed::Name(grown, label("named")));
    scene.plan(101, Deed::Unname(shrunk));
    scene.run_to(103);

    scene.lose(watcher, Direction::Down, true);
    scene.release_inputs(late);
    scene.run(3);
    assert_eq!(
        (scene.position(watcher, grown), scene.label(watcher, shrunk)),
        (Some(1), Some("born"))
    );

    scene.lose(watcher, Direction::Down, false);
    scene.tick();
    scene.assert_agreed();
}

#[test]
fn a_life_that_falls_between_two_sends_leaves_nothing_behind() {
    let mut scene = Scene::with(Settings::default().send_rate(10));
    let watcher = scene.watcher();
    let mut alive: Vec<Entity> = Vec::new();

    for position in 0..100 {
        alive.push(scene.spawn((Position(position), Velocity(1))));
        if alive.len() > 2 {
            scene.despawn(alive.remove(0));
        }
        scene.tick();
    }
    alive.into_iter().for_each(|entity| scene.despawn(entity));
    scene.run(60);

    let changes = scene.take_changes(watcher);
    let appeared = changes.iter().filter(|change| matches!(change, Change::Appeared(_))).count();
    assert!((1..100).contains(&appeared), "{appeared}");
    assert_eq!((changes.len(), scene.authority().stats().slots_in_use), (3 * appeared, 0));
    scene.assert_agreed();
}
