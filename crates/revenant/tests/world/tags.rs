//! Choosing what is sent, and to whom.

use std::sync::Arc;

use revenant::{
    Change, Component, ControlledBy, ControllerOnly, Entity, Local, Notice, Replicated, With,
    World, WorldError, schema::ValueCause,
};

use crate::sandbox::*;

#[derive(Component, Clone, Default)]
struct Stranger;

fn replicated_names(world: &World) -> Vec<&str> {
    let tagged = world.read::<With<Replicated>>();
    tagged.map(|(component, ())| world.component_name(component).unwrap()).collect()
}

#[test]
fn a_query_lists_the_replicated_components() {
    let mut world = World::new();
    world.component::<Health>().add::<Replicated>().unwrap();
    world.component::<Ammo>().add::<ControllerOnly>().unwrap();
    world.component::<Label>().add::<Replicated>().unwrap().remove::<Replicated>().unwrap();
    world.component::<Uses>();

    assert_eq!(replicated_names(&world), ["ControlledBy", "PredictedByAll", "ChildOf", "Health"]);
}

#[test]
fn a_tag_cannot_be_changed_behind_the_registrys_back() {
    let mut world = world();
    let (uses, health) = (world.component::<Uses>().entity(), world.component::<Health>().entity());

    let refused = Err(WorldError::TagAsComponent("Replicated".to_owned()));
    assert_eq!(world.insert(uses, Replicated), refused);
    assert_eq!(world.spawn((Health(1), Replicated)).map(drop), refused);
    assert_eq!(world.toggle::<Replicated>(health, false), refused);
    assert_eq!(world.remove::<Replicated>(health), None);
    assert!(!world.despawn(health));
    assert_eq!(replicated_names(&world), replicated_names(&crate::sandbox::world()));
}

#[test]
fn a_type_has_one_tag_which_is_fixed_in_a_match() {
    let clash = world().component::<Health>().add::<Local>().map(drop).unwrap_err();
    assert_eq!(clash.to_string(), "Health cannot be tagged Local: it is Replicated");

    let mut world = world();
    world.spawn(Uses(1)).unwrap();
    let late = world.component::<Uses>().add::<Local>().map(drop).unwrap_err();
    assert_eq!(late.to_string(), "Uses cannot be tagged Local: it is on an entity already");

    let mut game = sandbox();
    let sealed = |result| matches!(result, Err(WorldError::Sealed(_)));
    assert!(sealed(game.edit().component::<Uses>().add::<Replicated>().map(drop)));
    assert!(sealed(game.edit().component::<Health>().remove::<Replicated>().map(drop)));
    assert!(sealed(game.edit().message::<Stranger>()));
    assert!(sealed(game.edit().construct::<Stranger>()));
}

#[test]
fn an_unregistered_type_or_a_value_over_its_max_changes_nothing() {
    let mut world = world();
    let entity = world.spawn(label("short")).unwrap();
    let (before, long) = (world.checksum(), Label("x".repeat(41)));

    for error in [
        world.spawn((Health(1), Stranger)).unwrap_err(),
        world.insert(entity, (Health(1), Stranger)).unwrap_err(),
        world.toggle::<Stranger>(entity, true).unwrap_err(),
        world.observe(|_, _: &Stranger| {}).unwrap_err(),
        world.create(Stranger).unwrap_err(),
    ] {
        assert!(error.to_string().contains("Stranger is not registered"), "{error}");
    }
    for error in [
        world.spawn((Health(1), long.clone())).unwrap_err(),
        world.insert(entity, (Health(1), long)).unwrap_err(),
    ] {
        let WorldError::Value(error) = error else { panic!("{error}") };
        assert_eq!(error.cause(), &ValueCause::OverMax { length: 41, max: 40 });
        assert!(error.path().starts_with("Label"));
    }
    assert_eq!(world.checksum(), before);
    assert_eq!(world.spawn(()), Ok(Entity::new(entity.index() + 1, 0)));
}

#[test]
fn a_value_grown_past_its_max_in_place_is_reported_and_owners_keep_the_last() {
    let mut game = sandbox();
    let player = game.join(rtt(40));
    let sign = game.edit().spawn(label("short")).unwrap();
    game.settle();

    game.edit().get_mut::<Label>(sign).unwrap().0 = "x".repeat(41);
    game.run(30);
    let not_sent =
        |notice: &Notice| matches!(notice, Notice::NotSent { entity, .. } if *entity == sign);
    assert_eq!(game.take_notices().into_iter().filter(not_sent).count(), 1);
    assert_eq!(game.seen_by(player).get(sign), Some(&label("short")));

    game.edit().get_mut::<Label>(sign).unwrap().0.truncate(2);
    game.settle();
    assert_eq!(game.seen_by(player).get(sign), Some(&label("xx")));
}

#[test]
fn controller_only_follows_control_and_untagged_goes_to_no_one() {
    let mut game = sandbox();
    let (first, second) = (game.join(rtt(40)), game.join(rtt(80).loss(0.1)));
    let (first_id, second_id) = (game.id(first), game.id(second));
    let tank = game.edit().spawn((ControlledBy(first_id), Ammo(7), Uses(3))).unwrap();
    let ammo = |game: &revenant_sim::Match<Sandbox>| {
        [first, second].map(|player| game.seen_by(player).get::<Ammo>(tank).copied())
    };
    game.settle();
    assert_eq!(ammo(&game), [Some(Ammo(7)), None]);

    game.edit().insert(tank, (ControlledBy(second_id), Ammo(8))).unwrap();
    for _ in 0..120 {
        game.tick();
        assert_ne!(ammo(&game)[0], Some(Ammo(8)), "the value was never the first Owner's to see");
    }
    assert_eq!(ammo(&game), [None, Some(Ammo(8))]);

    game.edit().remove::<ControlledBy>(tank);
    game.settle();
    assert_eq!(ammo(&game), [None, None]);
    assert!(game.players().all(|player| !game.seen_by(player).has::<Uses>(tank)));
}

#[test]
fn components_come_and_go_on_living_entities() {
    let mut game = sandbox();
    let player = game.join(rtt(60).loss(0.2));
    let entities = [game.edit().spawn(()).unwrap(), game.ship_of(player)];
    game.settle();
    game.take_changes(player);

    for round in 1..=3 {
        for entity in entities {
            game.edit().insert(entity, (Heat(round), Health(round as u16), Burning)).unwrap();
        }
        game.settle();
        for entity in entities {
            assert_eq!(game.seen_by(player).get(entity), Some(&Heat(round)));
            assert!(game.seen_by(player).has::<Burning>(entity));
            let world = game.edit();
            world.toggle::<Burning>(entity, false).unwrap();
            assert!(
                world.remove::<Heat>(entity).is_some() && world.remove::<Health>(entity).is_some()
            );
        }
        game.settle();
        assert_eq!(game.seen_by(player).read::<&Heat>().count(), 0);
        assert_eq!(game.seen_by(player).read::<&Burning>().count(), 0);
    }
    assert_eq!(game.take_changes(player), []);
}

#[test]
fn a_local_component_is_read_at_released_and_dropped_after() {
    let mut game = sandbox();
    let player = game.join(rtt(40));
    let (rock, handle) = (game.edit().spawn(Sprite::default()).unwrap(), Arc::new(()));
    game.settle();
    assert!(!game.seen_by(player).has::<Sprite>(rock));
    game.owner_mut(player).world_mut().insert(rock, Sprite(handle.clone())).unwrap();

    game.edit().despawn(rock);
    assert!(game.run_until(60, |g| g.owner(player).changes().any(|c| c == Change::Released(rock))));

    assert!(Arc::ptr_eq(&game.seen_by(player).get::<Sprite>(rock).unwrap().0, &handle));
    game.tick();
    assert_eq!(Arc::strong_count(&handle), 1);
}

#[test]
fn a_local_component_is_not_rolled_back_and_outlasts_a_death_until_it_commits() {
    let (mut world, handle) = (world(), Arc::new(()));
    let rock = world.spawn(()).unwrap();
    let before = world.checkpoint().unwrap();
    world.insert(rock, Sprite(handle.clone())).unwrap();
    world.despawn(rock);

    world.rewind(before).unwrap();
    assert!(world.is_alive(rock) && world.has::<Sprite>(rock));

    world.despawn(rock);
    let after = world.checkpoint().unwrap();
    assert_eq!(Arc::strong_count(&handle), 2);
    world.commit(after).unwrap();
    assert_eq!(Arc::strong_count(&handle), 1);
}

#[test]
fn a_recycled_index_does_not_inherit_a_local_component() {
    let mut world = world();
    let rock = world.spawn(Sprite::default()).unwrap();
    world.checkpoint().unwrap();
    world.despawn(rock);

    assert_eq!(world.spawn(()).unwrap().index(), rock.index());

    assert_eq!(world.read::<&Sprite>().count(), 0);
}
