//! The three ways to know what changed.

use std::sync::{Arc, Mutex};

use revenant::{Changed, Entity, World};

use crate::sandbox::*;

/// Observes `Health`, and returns a way to take what was heard.
fn listen(world: &mut World) -> impl Fn() -> Vec<(Entity, u16)> + use<> {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&heard);
    world
        .observe(move |entity, health: &Health| log.lock().unwrap().push((entity, health.0)))
        .unwrap();
    move || std::mem::take(&mut heard.lock().unwrap())
}

#[test]
fn an_observer_hears_each_kind_of_write_once_a_flush() {
    let mut world = world();
    let heard = listen(&mut world);
    let [set, borrowed, queried, declared, read] =
        [(); 5].map(|()| world.spawn(Health(0)).unwrap());
    world.flush();
    assert_eq!(heard().len(), 5);

    world.insert(set, Health(9)).unwrap();
    world.insert(set, Health(1)).unwrap();
    world.get_mut::<Health>(borrowed).unwrap().0 = 2;
    for (entity, mut health) in world.query::<&mut Health>() {
        if entity == queried && health.0 == 0 {
            health.0 = 3;
        }
    }
    assert!(world.modified::<Health>(declared) && !world.modified::<Label>(read));
    assert_eq!(heard(), []);
    world.flush();

    assert_eq!(heard(), [(set, 1), (borrowed, 2), (queried, 3), (declared, 0)]);
    world.flush();
    assert_eq!(heard(), []);
}

#[test]
fn changes_are_known_by_query_by_page_and_by_entity() {
    let mut world = world();
    let all: Vec<Entity> = (0..200).map(|_| world.spawn((Health(0), Heat(0))).unwrap()).collect();
    world.flush();
    world.get_mut::<Health>(all[130]).unwrap().0 = 1;
    world.remove::<Health>(all[3]);
    world.flush();

    assert!(world.changed::<(&Heat, &Health)>() && !world.changed::<&Heat>());
    let pages = [(all[0].index(), 1 << 3), (all[128].index(), 1 << 2)];
    assert_eq!(world.changed_pages::<Health>().collect::<Vec<_>>(), pages);
    assert_eq!(world.read::<Changed<Health>>().collect::<Vec<_>>(), [(all[130], &Health(1))]);
    assert_eq!(world.removed::<Health>().collect::<Vec<_>>(), [all[3]]);
    world.flush();
    assert!(!world.changed::<&Health>());
}

#[test]
fn toggling_a_marker_moves_and_changes_no_other_component() {
    let mut world = world();
    let entity = world.spawn(Health(1)).unwrap();
    let address = |world: &World| std::ptr::from_ref(world.get::<Health>(entity).unwrap());
    let before = address(&world);
    world.flush();

    for on in [true, true, false, false] {
        world.toggle::<Burning>(entity, on).unwrap();
        world.flush();
        assert_eq!((world.has::<Burning>(entity), address(&world)), (on, before));
        assert!(!world.changed::<&Health>());
    }
}

#[test]
fn a_rollbacks_revert_is_heard_once_and_the_replay_is_not() {
    let mut game = patient_sandbox();
    let (pilot, watcher) = (game.join(rtt(0)), game.join(rtt(0)));
    let victim = game.edit().spawn(Health(10)).unwrap();
    game.edit()
        .insert_resource(Plan(vec![(CUE, Deed::Hurt(victim)), (CUE + 1, Deed::Hurt(victim))]));
    game.settle();
    let heard = [listen(game.edit()), listen(game.owner_mut(watcher).world_mut())];

    call_late_truce(&mut game, pilot, CUE + 5);
    heard.iter().for_each(|heard| assert_eq!(heard().last(), Some(&(victim, 8))));
    game.release(pilot);
    game.tick();

    assert_eq!(game.rollbacks(), [CUE - 2]);
    assert_eq!(game.truth().read::<Changed<Health>>().count(), 1);
    game.settle();
    heard.iter().for_each(|heard| assert_eq!(heard(), [(victim, 10)]));
}

#[test]
fn an_owner_hears_once_of_all_that_one_update_brings() {
    let mut game = sandbox();
    let player = game.join(rtt(0));
    let victim = game.edit().spawn(Health(0)).unwrap();
    game.settle();
    let heard = listen(game.owner_mut(player).world_mut());

    game.freeze(player, true);
    for health in 1..=5 {
        game.edit().insert(victim, Health(health)).unwrap();
        game.tick();
    }
    game.freeze(player, false);
    game.tick();

    assert_eq!(heard(), [(victim, 5)]);
}

#[test]
fn a_value_that_is_sent_again_until_acknowledged_is_heard_once() {
    let mut game = sandbox();
    let player = game.join(rtt(200));
    let victim = game.edit().spawn(Health(0)).unwrap();
    game.settle();
    let heard = listen(game.owner_mut(player).world_mut());

    game.edit().insert(victim, Health(1)).unwrap();
    game.settle();

    assert_eq!(heard(), [(victim, 1)]);
}
