//! References between entities, and parents and children.

use revenant::{
    Change, ChildOf, Entity, Hidden, Notice, OwnerSettings, Settings, Status, Why, WorldError,
};
use revenant_sim::Match;

use crate::sandbox::*;

#[test]
fn a_late_command_never_lands_on_the_next_holder_of_a_slot_or_index() {
    let mut game = sandbox();
    let player = game.join(rtt(200));
    let old = game.edit().spawn(Uses(0)).unwrap();
    game.settle();
    let (handle, owner) = (game.authority().handle(old), game.id(player));

    let (mut heirs, mut used) = (Vec::new(), 0);
    for tick in 0..200 {
        game.owner_mut(player).command(&Use(old)).unwrap();
        if tick == 30 {
            used = game.truth().get::<Uses>(old).unwrap().0;
            game.edit().despawn(old);
        }
        heirs.extend((tick > 30).then(|| game.edit().spawn(Uses(0)).unwrap()));
        game.tick();
    }
    game.settle();

    assert!(heirs.iter().any(|&heir| game.authority().handle(heir) == handle));
    assert!(heirs.contains(&Entity::new(old.index(), 1)));
    assert!(game.truth().read::<&Uses>().all(|(_, uses)| uses.0 == 0));
    let stale = |notice: &Notice| matches!(*notice, Notice::StaleReference { owner: from, target, .. } if (from, target) == (owner, old));
    assert!(used > 0);
    assert_eq!(game.take_notices().into_iter().filter(stale).count() as u32, 200 - used);
}

#[test]
fn mutual_references_hold_for_a_late_joiner_whichever_arrives_first() {
    for pet_first in [false, true] {
        let mut game = Match::new(Sandbox, Settings::default().budget(20_000), 1);
        let world = game.edit();
        let first = world.spawn(()).unwrap();
        for _ in 0..600 {
            world.spawn(label(&"filler".repeat(6))).unwrap();
        }
        let last = world.spawn(()).unwrap();
        let (keeper, pet) = if pet_first { (last, first) } else { (first, last) };
        world.insert(keeper, Inventory(vec![pet, Entity::NONE])).unwrap();
        world.insert(pet, Target(keeper)).unwrap();
        game.run(60);

        let player = game.add(OwnerSettings::default(), rtt(60));
        let mut ticks_apart = 0;
        while game.owner(player).status() != Status::Playing {
            game.tick();
            let world = game.seen_by(player);
            let (has_keeper, has_pet) = (world.is_alive(keeper), world.is_alive(pet));
            let inventory = Inventory(vec![pet, Entity::NONE]);
            assert_eq!(world.get(keeper), has_keeper.then_some(&inventory));
            assert_eq!(world.get(pet), has_pet.then_some(&Target(keeper)));
            ticks_apart += u32::from(world.is_alive(first) && !world.is_alive(last));
            assert!(game.authority().present().number() < 1000);
        }
        assert!(ticks_apart > 10 && game.seen_by(player).is_alive(last));
    }
}

#[test]
fn a_reference_to_an_uncommitted_entity_is_none_until_it_commits() {
    let mut game = patient_sandbox();
    let (laggard, watcher) = (game.join(rtt(0)), game.join(rtt(0)));
    let hunter = game.edit().spawn(Health(1)).unwrap();
    game.settle();
    game.hold(laggard);
    game.run(5);

    let prey = game.edit().spawn(()).unwrap();
    game.edit().insert(hunter, Target(prey)).unwrap();
    game.run(10);
    assert_eq!(game.seen_by(watcher).get(hunter), Some(&Target(Entity::NONE)));

    game.release(laggard);
    game.settle();
    assert_eq!(game.seen_by(watcher).get(hunter), Some(&Target(prey)));
}

#[test]
fn a_reference_is_none_for_as_long_as_its_target_is_hidden_local_or_dead() {
    let mut game = sandbox();
    let (friend, foe) = (game.join(rtt(40).loss(0.1)), game.join(rtt(40)));
    let (spy, note) = (game.edit().spawn(Hidden).unwrap(), game.edit().spawn_local(()).unwrap());
    let holders = [game.edit().spawn(()).unwrap(), game.ship_of(friend)];
    for holder in holders {
        game.edit().insert(holder, Inventory(vec![spy, note])).unwrap();
    }
    let check = |game: &mut Match<Sandbox>, known_to_friend| {
        game.settle();
        for (player, known) in [(friend, known_to_friend), (foe, Entity::NONE)] {
            for holder in holders {
                let expected = Inventory(vec![known, Entity::NONE]);
                assert_eq!(game.seen_by(player).get(holder), Some(&expected));
            }
        }
    };
    let id = game.id(friend);

    check(&mut game, Entity::NONE);
    game.authority_mut().show(id, spy).unwrap();
    check(&mut game, spy);
    game.authority_mut().hide(id, spy).unwrap();
    game.settle();
    assert_eq!(game.seen_by(friend).get(holders[0]), Some(&Inventory(vec![Entity::NONE; 2])));
    game.authority_mut().show(id, spy).unwrap();
    check(&mut game, spy);
    game.edit().despawn(spy);
    game.settle();
    assert_eq!(game.seen_by(friend).get(holders[0]), Some(&Inventory(vec![Entity::NONE; 2])));
}

#[test]
fn a_despawn_cascades_to_the_children_that_a_parent_has_by_then() {
    let mut game = sandbox();
    let player = game.join(rtt(60).loss(0.1));
    let world = game.edit();
    let (root, other) = (world.spawn(()).unwrap(), world.spawn(()).unwrap());
    let branch = world.spawn(ChildOf(root)).unwrap();
    let [leaf, moved] = [(); 2].map(|()| world.spawn(ChildOf(branch)).unwrap());
    assert_eq!(world.set_parent(root, leaf), Err(WorldError::Cycle(root, leaf)));
    game.settle();
    assert_eq!(game.seen_by(player).children(branch).collect::<Vec<_>>(), [leaf, moved]);
    let glow = game.owner_mut(player).world_mut().spawn(ChildOf(leaf)).unwrap();
    game.take_changes(player);

    game.edit().set_parent(moved, other).unwrap();
    game.edit().despawn(root);
    game.settle();

    let ends = |id| [Change::Vanished(id, Why::Despawned), Change::Released(id)];
    assert_eq!(game.take_changes(player), [root, branch, leaf].map(ends).concat());
    assert_eq!(game.seen_by(player).parent(moved), Some(other));
    assert!(!game.seen_by(player).is_alive(glow));
}
