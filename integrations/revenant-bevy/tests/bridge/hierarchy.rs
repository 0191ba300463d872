//! Bevy's parents and children.

use bevy_ecs::prelude::*;
use revenant_bevy::*;

use crate::rig::*;

#[test]
fn a_family_arrives_whole_and_goes_whole_with_what_the_client_hung_on_it() {
    let mut rig = Rig::yard();
    let ship = rig.spawn(());
    let turret = rig.spawn(ChildOf(ship));
    let gun = rig.spawn(ChildOf(turret));
    rig.settle();
    let twins = [ship, turret, gun].map(|entity| rig.twin(0, entity).unwrap());
    assert_eq!(rig.seen::<Children>(0, ship).unwrap()[..], [twins[1]]);
    assert_eq!(rig.seen(0, gun), Some(&ChildOf(twins[1])));

    let glow = rig.world(0).spawn((Sprite(1), ChildOf(twins[2]))).id();
    rig.truth().despawn(ship);
    rig.settle();
    assert!(twins.into_iter().chain([glow]).all(|entity| rig.world(0).get_entity(entity).is_err()));
}

#[test]
fn a_child_that_leaves_as_its_parent_dies_lives_on() {
    let mut rig = Rig::yard();
    let [ship, raft] = [(); 2].map(|()| rig.spawn(()));
    let [swimmer, rower] = [(); 2].map(|()| rig.spawn(ChildOf(ship)));
    rig.settle();
    let twins = [swimmer, rower].map(|entity| rig.twin(0, entity));

    rig.truth().entity_mut(swimmer).remove::<ChildOf>();
    rig.truth().entity_mut(rower).insert(ChildOf(raft));
    rig.truth().despawn(ship);
    rig.settle();
    assert_eq!([swimmer, rower].map(|entity| rig.twin(0, entity)), twins);
    assert_eq!(rig.remote(0).len(), 3);
    assert_eq!(rig.seen::<ChildOf>(0, swimmer), None);
    assert_eq!(rig.seen(0, rower).map(ChildOf::parent), rig.twin(0, raft));
}

#[test]
fn a_child_is_a_root_on_the_client_while_its_parent_is_not_replicated() {
    let mut rig = Rig::yard();
    let level = rig.truth().spawn_empty().id();
    let rock = rig.spawn(ChildOf(level));
    rig.settle();
    let twin = rig.twin(0, rock).unwrap();
    assert_eq!(rig.seen::<ChildOf>(0, rock), None);

    rig.truth().entity_mut(level).insert(Replicate);
    rig.settle();
    assert_eq!(rig.seen::<Children>(0, level).unwrap()[..], [twin]);

    rig.truth().entity_mut(level).remove::<Replicate>();
    rig.settle();
    assert_eq!(rig.remote(0), [twin]);
    assert_eq!(rig.seen::<ChildOf>(0, rock), None);
}

#[test]
fn a_child_keeps_its_parent_until_they_vanish_together() {
    for frames_lived in [1, 2, 3, 30] {
        let mut rig = Rig::new(list, Yard::new, revenant::Settings::default(), 1);
        rig.join(lossy());
        let ship = rig.spawn(Position(9.0));
        rig.settle();
        rig.spawn((Health(1), ChildOf(ship)));
        let mut pictures = 0;
        for frame in 0..90 {
            if frame == frames_lived {
                rig.truth().despawn(ship);
            }
            rig.run(1);
            let world = rig.world(0);
            for has_parent in world.query_filtered::<Has<ChildOf>, With<Health>>().iter(world) {
                assert!(has_parent, "in frame {frame}, of a child that lives for {frames_lived}");
                pictures += 1;
            }
        }
        assert!(pictures > 0);
    }
}

#[test]
fn a_new_parent_a_new_place_and_a_rare_value_reach_bevy_in_the_same_update() {
    let mut rig = Rig::yard();
    let ship = rig.spawn(Position(100.0));
    let cargo = rig.spawn((Position(101.0), Health(1)));
    rig.settle();

    rig.truth().entity_mut(cargo).insert((ChildOf(ship), Position(1.0), Health(2)));
    let mut looks = Vec::from_iter((0..30).map(|_| {
        rig.run(1);
        let is_aboard = rig.seen::<ChildOf>(0, cargo).is_some();
        let place = rig.seen::<Position>(0, cargo).unwrap().0;
        (is_aboard, place, rig.seen::<Health>(0, cargo).unwrap().0)
    }));

    looks.dedup();
    assert_eq!(looks, [(false, 101.0, 1), (true, 1.0, 2)]);
}
