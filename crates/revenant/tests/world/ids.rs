//! Versions, ranges, and choosing an id by hand.

use std::time::Duration;

use revenant::{
    Authority, Entity, Error, Frame, Layout, MadeAlive, OwnerSettings, RangeError, Settings,
    Spawner, WorldError,
};
use revenant_sim::Match;

use crate::sandbox::*;

#[test]
fn each_range_recycles_its_own_indexes_with_a_higher_version() {
    let mut world = world();
    let (low, high) = (world.new_range(5000..5002).unwrap(), world.new_range(6000..).unwrap());
    world.set_range(low).unwrap();
    let first = world.spawn(()).unwrap();
    world.despawn(first);

    assert_eq!(world.set_range(high), Ok(low));
    assert_eq!(world.spawn(()), Ok(Entity::new(6000, 0)));
    world.set_range(low).unwrap();
    assert_eq!(world.spawn(()), Ok(Entity::new(5000, 1)));
    assert!(!world.is_alive(first));
    assert_eq!(world.range_of(first), Some(low));
    assert_eq!(world.range_of(Entity::new(4_000_000_000, 0)), Some(high));
}

#[test]
fn a_range_that_overlaps_is_empty_or_is_full_is_refused_with_nothing_changed() {
    let mut world = world();
    world.spawn(()).unwrap();
    let range = world.new_range(5000..=5000).unwrap();
    world.set_range(range).unwrap();
    world.spawn(Health(1)).unwrap();
    let before = world.checksum();

    let overlap = |ids, taken| Err(RangeError::Overlap(ids, taken).into());
    assert_eq!(world.new_range(4000..=5000), overlap(4000..=5000, 5000..=5000));
    assert_eq!(world.new_range(900..=2000), overlap(900..=2000, 1..=1023));
    assert_eq!(world.new_range(1024..=2000), overlap(1024..=2000, 1024..=1024));
    assert!(matches!(world.new_range(7000..7000), Err(WorldError::Range(RangeError::Empty(_)))));
    let full = world.spawn(Health(2)).unwrap_err();
    assert_eq!(full, RangeError::Full(5000..=5000).into());
    assert!(full.to_string().contains("5000..=5000 is full"));
    assert_eq!(world.checksum(), before);
    assert!(world.new_range(4000..5000).is_ok());
}

#[test]
fn a_layout_whose_ranges_overlap_is_refused() {
    let layout = Layout::default().local(5000..=6000);
    let error = Authority::new(Sandbox, Settings::default().layout(layout)).unwrap_err();
    assert!(matches!(error, Error::World(WorldError::Range(RangeError::Overlap(..)))), "{error}");
}

#[test]
fn set_version_moves_an_entity_with_its_components() {
    let mut world = world();
    let old = world.spawn((Health(7), Sprite::default())).unwrap();
    let new = Entity::new(old.index(), 9);

    assert_eq!(world.make_alive(new), Err(WorldError::VersionClash { wanted: new, alive: old }));
    world.set_version(new).unwrap();

    assert_eq!(world.make_alive(new), Ok(MadeAlive::AlreadyAlive));
    assert_eq!((world.get(new), world.has::<Sprite>(new)), (Some(&Health(7)), true));
    assert!(!world.is_alive(old) && !world.has::<Sprite>(old));
    let nowhere = Entity::new(9999, 1);
    assert_eq!(world.set_version(nowhere), Err(WorldError::NoSuchEntity(nowhere)));
}

#[test]
fn an_index_whose_version_would_wrap_is_retired() {
    let mut world = world();
    let range = world.new_range(5000..=5000).unwrap();
    world.set_range(range).unwrap();
    for version in 0..=u16::MAX {
        assert_eq!(world.spawn(()), Ok(Entity::new(5000, version)));
        world.despawn(Entity::new(5000, version));
    }
    assert_eq!(world.spawn(()), Err(RangeError::Full(5000..=5000).into()));
}

#[test]
fn committing_a_death_spares_a_later_life_of_the_same_id() {
    let mut world = world();
    let entity = world.spawn(Health(1)).unwrap();
    world.checkpoint().unwrap();
    world.despawn(entity);
    world.make_alive(entity).unwrap();
    world.insert(entity, Health(2)).unwrap();
    let second_life = world.checkpoint().unwrap();
    world.despawn(entity);

    world.commit(second_life).unwrap();
    world.rewind(second_life).unwrap();

    assert_eq!(world.get(entity), Some(&Health(2)));
}

#[test]
fn a_recycled_index_inherits_nothing_from_a_page_that_was_saved_whole() {
    let mut world = world();
    let crowd: Vec<Entity> = (0..40).map(|_| world.spawn(Health(1)).unwrap()).collect();
    let heal = |world: &mut revenant::World| {
        world.query::<&mut Health>().for_each(|(_, mut health)| health.0 += 1);
    };
    world.checkpoint().unwrap();
    heal(&mut world);
    world.despawn(crowd[0]);
    let frame = world.checkpoint().unwrap();
    heal(&mut world);
    world.commit(frame).unwrap();
    world.spawn(Health(9)).unwrap();

    world.rewind(frame).unwrap();
    let heir = world.spawn(()).unwrap();

    assert_eq!((heir.index(), world.get::<Health>(heir)), (crowd[0].index(), None));
}

#[test]
fn indexes_stay_in_their_ranges_whatever_their_versions() {
    let layout = Layout::default().outside(2000..=2003).local(3000..=3003);
    let mut game = Match::new(Sandbox, Settings::default().frame_rate(10).layout(layout), 1);
    game.set_tick_time(Duration::from_millis(100));
    let player = game.join(rtt(100));

    for round in 0..250 {
        let ours = [(); 4].map(|()| game.edit().spawn(Health(round)).unwrap());
        let theirs = [(); 4].map(|()| game.owner_mut(player).world_mut().spawn(()).unwrap());
        assert_eq!(ours, [2000, 2001, 2002, 2003].map(|index| Entity::new(index, round)));
        assert_eq!(theirs, [3000, 3001, 3002, 3003].map(|index| Entity::new(index, round)));
        game.run(5);
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            assert_eq!(game.seen_by(player).get(ours), Some(&Health(round)));
            assert!(
                game.edit().despawn(ours) && game.owner_mut(player).world_mut().despawn(theirs)
            );
        }
        assert!(game.edit().spawn(()).is_err(), "a freed index rests");
        game.run(30);
    }

    let five = [(); 5].map(|()| game.edit().spawn(()));
    assert!(five[..4].iter().all(Result::is_ok));
    assert_eq!(five[4], Err(RangeError::Full(2000..=2003).into()));
    game.settle();
}

#[test]
fn an_id_alone_tells_who_spawned_it() {
    let mut game = sandbox();
    let (_, player) = (game.join(rtt(20)), game.join(rtt(20)));
    game.set_input(player, fire());
    let (rock, cache) = (game.edit().spawn(()).unwrap(), game.edit().spawn_local(()).unwrap());
    let component = game.edit().component::<Health>().entity();
    game.settle();

    let world = game.seen_by(player);
    let bullet = world.read::<&Bullet>().next().unwrap().0;
    let spawners = [game.ship_of(player), rock, bullet, cache, component]
        .map(|entity| world.layout().unwrap().spawner(entity));
    use Spawner::*;
    assert_eq!(spawners, [Authority, Authority, Seat(1), Local, Component]);
    assert!(!world.is_alive(cache), "the Authority's local entities stay with it");
}

#[test]
fn a_match_keeps_its_ids_and_history_to_itself() {
    let mut game = sandbox();
    let player = game.join(rtt(20));
    let ship = game.ship_of(player);
    let (next_ship, first_bullet) = (Entity::new(ship.index() + 1, 0), Entity::new(0xC0_0000, 0));
    let reserved = |made| matches!(made, Err(WorldError::Reserved { .. }));

    assert!(reserved(game.edit().make_alive(next_ship)));
    assert!(reserved(game.edit().make_alive(first_bullet)));
    assert_eq!(game.edit().checkpoint(), Err(WorldError::Managed("checkpoint")));
    assert_eq!(game.edit().rewind(Frame::new(1)), Err(WorldError::Managed("rewind")));
    let world = game.owner_mut(player).world_mut();
    assert!(reserved(world.make_alive(first_bullet)), "a predicted spawn would replace it");
    assert_eq!(world.set_version(ship), Err(WorldError::Managed("set_version")));
    assert!(!world.despawn(ship));
}

#[test]
fn every_replicated_id_that_meets_a_local_entity_is_an_error_and_never_a_merge() {
    let mut game = sandbox();
    let player = game.join(rtt(20));
    let spawn_two = |world: &mut revenant::World, health| {
        let range = world.new_range(2000..3000).unwrap();
        world.set_range(range).unwrap();
        [(); 2].map(|()| world.spawn(Health(health)).unwrap())
    };
    let local = spawn_two(game.owner_mut(player).world_mut(), 1);
    let replicated = spawn_two(game.edit(), 2);
    game.edit().insert(replicated[0], Burning).unwrap();
    game.run(30);

    let collision = |entity| Error::IdCollision { replicated: entity, local: entity };
    assert_eq!(game.take_errors(player), local.map(collision));
    assert_eq!(game.seen_by(player).get(local[0]), Some(&Health(1)));
    assert!(!game.seen_by(player).has::<Burning>(local[0]));

    game.edit().despawn(replicated[1]);
    game.owner_mut(player).world_mut().despawn(local[0]);
    game.settle();
    assert_eq!(game.seen_by(player).get(replicated[0]), Some(&Health(2)));
    assert_eq!(game.seen_by(player).get(local[1]), Some(&Health(1)));
    assert_eq!(game.take_errors(player), []);
}

#[test]
fn local_entities_from_before_joining_are_kept() {
    let mut game = sandbox();
    let player = game.add(OwnerSettings::default(), rtt(20));
    let menu = game.owner_mut(player).world_mut().spawn(Health(5)).unwrap();
    game.settle();

    assert_eq!(game.seen_by(player).get(menu), Some(&Health(5)));
    assert!(game.owner(player).view().contains(menu));
}

#[test]
fn a_spectator_recycles_its_local_ids() {
    let layout = Layout::default().local(3000..=3003);
    let mut game = Match::new(Sandbox, Settings::default().layout(layout), 1);
    let spectator = game.join_with(OwnerSettings::default().spectator(true), rtt(20));

    for version in 0..10 {
        let world = game.owner_mut(spectator).world_mut();
        assert_eq!(world.spawn(()), Ok(Entity::new(3000, version)));
        world.despawn(Entity::new(3000, version));
        game.run(200);
    }
}
