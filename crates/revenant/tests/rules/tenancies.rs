//! State belongs to one stay of one entity in one slot.

use revenant_sim::Direction;

use crate::{
    scene::{Scene, Stamps},
    yard::{Position, label},
};

#[test]
fn a_datagram_from_before_an_entity_left_view_is_not_applied_after_its_return() {
    for spawn_confirmed in [true, false] {
        let mut scene = Scene::new();
        let watcher = scene.watcher();
        scene.lose(watcher, Direction::Up, !spawn_confirmed);
        let rock = scene.spawn(Position(1));
        scene.run(3);
        scene.put(rock, (Position(2), label("first stay")));
        let stale = scene.capture(watcher);
        scene.set_visible(watcher, rock, false);
        scene.put(rock, (Position(30), label("second stay")));
        scene.tick();
        scene.set_visible(watcher, rock, true);
        scene.tick();

        scene.deliver(watcher, &stale);
        scene.tick();

        assert_eq!(scene.position(watcher, rock), Some(30));
        scene.assert_agreed();
    }
}

/// No baseline is from before the tenancy. Without this rule, the Owner decodes against a value that it never had,
/// or has dropped.
#[test]
fn a_value_is_not_coded_against_a_baseline_from_before_its_tenancy() {
    let mut scene = Scene::new();
    let rock = scene.spawn_stamped(1)[0];
    let watcher = scene.watcher();
    scene.set_visible(watcher, rock, false);
    scene.run(3);

    // The Owner confirms the spawn, while the newest snapshot that it holds is from before.
    scene.lose(watcher, Direction::Down, true);
    scene.set_visible(watcher, rock, true);
    scene.run(3);
    scene.lose(watcher, Direction::Down, false);

    for _ in 0..10 {
        scene.tick();
        assert_eq!(scene.position(watcher, rock), scene.true_position(rock));
    }
}

#[test]
fn a_stalled_stream_does_not_freeze_the_echoes_that_are_known() {
    let mut scene = Scene::new();
    let mut crowd = scene.spawn_stamped(100);
    let known: Vec<_> = crowd.iter().copied().step_by(2).collect();
    let mut passing: Vec<_> = crowd.iter().copied().skip(1).step_by(2).collect();
    let (player, mut stamps) = (scene.player(), Stamps::default());

    scene.stall(player, true);
    for tick in 0..300 {
        scene.despawn(passing.remove(0));
        passing.extend(scene.spawn_stamped(1));
        crowd.extend(passing.last());
        scene.put(known[0], label(&tick.to_string()));
        scene.tick();

        stamps.check(&scene, player, &crowd);
        assert_eq!(scene.label(player, known[0]), Some(&*tick.to_string()));
        for &entity in &known {
            assert_eq!(scene.position(player, entity), scene.true_position(entity));
        }
    }

    assert!(!scene.has(player, passing[0]));
    scene.stall(player, false);
    scene.run(5);
    scene.assert_agreed();
}
