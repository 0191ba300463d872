//! Showing, hiding, rooms and parents, one race at a time.

use revenant::{
    Change, ChildOf, ControlledBy, Error, Hidden, InRooms, Room, Settings, Viewpoint, Why,
    WorldError,
};
use revenant_sim::Direction;

use crate::game::*;

#[test]
fn old_acknowledgements_do_not_remove_an_entity_that_is_shown_again() {
    let mut play = start(Settings::default());
    let player = play.join(link(60));
    let (id, line) = (play.id(player), play.link(player));
    let entity = spawn(&mut play, (Health(1), Position([0.0; 2])));
    play.run(30);

    play.network().hold_datagrams(line, Direction::Up, true);
    play.authority_mut().hide(id, entity).unwrap();
    play.run(10);
    assert!(!has(&play, player, entity));
    play.authority_mut().show(id, entity).unwrap();
    play.run(2);
    play.network().hold_datagrams(line, Direction::Up, false);
    let held = play.network().take_held(line, Direction::Up);
    assert!(held.len() >= 10);
    for datagram in held.iter().chain(&held) {
        play.network().inject_datagram(line, Direction::Up, datagram);
    }

    for health in 2..6 {
        let values = (Health(health), Position([health as f32; 2]));
        world(&mut play).insert(entity, values).unwrap();
        play.run(10);
        assert_eq!(value(&play, player, entity), Some(Health(health)));
        assert_eq!(play.owner(player).world().read::<&Health>().count(), 1);
        assert_eq!(play.disagreement(), None);
    }
}

#[test]
fn an_entity_shown_and_despawned_in_one_frame_is_never_sent() {
    let mut play = start(Settings::default());
    let player = play.join(link(60));
    let (id, secret) = (play.id(player), spawn(&mut play, (Health(1), Hidden)));
    play.run(30);

    play.authority_mut().show(id, secret).unwrap();
    world(&mut play).despawn(secret);
    let other = spawn(&mut play, Health(2));
    play.run(30);

    assert_eq!(play.take_changes(player), [Change::Appeared(other)]);
    let stats = play.authority().owner_stats(id).unwrap();
    assert_eq!((stats.entities, stats.spawns_deferred, stats.backlog_bytes), (1, 0, 0));
    assert_eq!(play.authority().handle(secret), None);

    // The next entity in that slot does not inherit the show.
    spawn(&mut play, (Health(3), Hidden));
    play.run(30);
    assert_eq!(play.authority().stats().slots_reused, 1);
    assert_eq!(play.take_changes(player), []);
}

#[test]
fn an_entity_that_returns_to_view_is_what_a_fresh_joiner_gets() {
    let mut play = start(Settings::default());
    let [first, second] = [(); 2].map(|()| play.join(link(60)));
    let ship = spawn_ship(&mut play, first);
    world(&mut play).insert(ship, (Health(9), Label("old".into()), Fuel(5))).unwrap();
    play.run(30);
    assert!(play.owner(first).is_predicted(ship));

    let ids = [first, second].map(|player| play.id(player));
    ids.iter().for_each(|&id| play.authority_mut().hide(id, ship).unwrap());
    play.run(100);
    assert!(!has(&play, first, ship) && !has(&play, second, ship));
    world(&mut play).insert(ship, (ControlledBy(ids[1]), Health(4))).unwrap();
    world(&mut play).remove::<Label>(ship);
    play.run(100);
    ids.iter().for_each(|&id| play.authority_mut().reset_visibility(id, ship).unwrap());
    let fresh = play.join(link(60));

    let json = |player| play.owner(player).world().to_json(ship).unwrap();
    assert_eq!(json(first), json(fresh));
    assert_eq!(value(&play, first, ship), Some(Health(4)));
    assert_eq!(value(&play, first, ship), Some(ControlledBy(ids[1])));
    assert_eq!(value::<Label>(&play, first, ship), None);
    let role = |player| (play.owner(player).is_predicted(ship), value(&play, player, ship));
    assert_eq!([first, second].map(role), [(false, None), (true, Some(Fuel(5)))]);
    assert_eq!(play.disagreement(), None);
}

#[test]
fn moving_between_two_watched_rooms_sends_nothing() {
    let mut play = start(Settings::default());
    let player = join_late(&mut play);
    let (id, [p, q]) = (play.id(player), [Room(1), Room(2)]);
    [p, q].iter().for_each(|&room| play.authority_mut().enter_room(id, room).unwrap());
    let entity = spawn(&mut play, (Label("wanderer".into()), InRooms(vec![p])));
    play.run(30);
    assert_eq!(play.take_changes(player), [Change::Appeared(entity)]);
    let stream =
        |play: &Play| play.network().traffic(play.link(player), Direction::Down).stream_bytes;
    let before = stream(&play);

    for rooms in [vec![q], vec![p, q], vec![q], vec![p]] {
        world(&mut play).insert(entity, InRooms(rooms)).unwrap();
        play.run(20);
    }
    play.authority_mut().leave_room(id, p).unwrap();
    play.authority_mut().enter_room(id, p).unwrap();
    play.run(20);

    assert_eq!((play.take_changes(player), stream(&play)), (vec![], before));
}

#[test]
fn a_child_in_rooms_needs_both_its_parent_and_a_room() {
    let mut play = start(Settings::default());
    let [friend, foe] = [(); 2].map(|()| play.join(link(20)));
    let id = play.id(friend);
    play.authority_mut().enter_room(id, Room(1)).unwrap();
    let ship = spawn(&mut play, Health(1));
    let marker = spawn(&mut play, (ChildOf(ship), InRooms(vec![Room(1)])));
    play.run(10);
    assert_eq!([friend, foe].map(|player| has(&play, player, marker)), [true, false]);

    play.authority_mut().hide(id, ship).unwrap();
    play.run(10);
    assert!(!has(&play, friend, marker));
}

#[test]
fn a_cycle_of_parents_is_seen_by_no_one_until_it_is_broken() {
    let mut play = start(Settings::default());
    let players = [(); 3].map(|()| play.join(link(20)));
    let ring = [(); 3].map(|()| spawn(&mut play, (Health(1), Hidden)));
    for (player, entity) in players.into_iter().zip(ring) {
        let id = play.id(player);
        play.authority_mut().show(id, entity).unwrap();
    }
    play.run(10);

    for (position, (player, entity)) in players.into_iter().zip(ring).enumerate() {
        let id = play.id(player);
        play.authority_mut().reset_visibility(id, entity).unwrap();
        world(&mut play).remove::<Hidden>(entity);
        world(&mut play).insert(entity, ChildOf(ring[(position + 1) % 3])).unwrap();
    }
    play.run(10);
    assert!(players.iter().all(|&player| ring.iter().all(|&entity| !has(&play, player, entity))));

    world(&mut play).remove::<ChildOf>(ring[0]);
    play.run(10);
    assert!(players.iter().all(|&player| ring.iter().all(|&entity| has(&play, player, entity))));
}

#[test]
fn a_long_chain_follows_its_root_in_one_send() {
    let mut play = start(Settings::default());
    let player = play.join(link(0));
    let chain: Vec<_> = (0..20_000).map(|_| spawn(&mut play, ())).collect();
    for pair in chain.windows(2) {
        world(&mut play).insert(pair[0], ChildOf(pair[1])).unwrap();
    }
    play.run(10);
    let id = play.id(player);
    assert!(play.authority().is_visible(id, chain[0]));

    play.authority_mut().hide(id, chain[chain.len() - 1]).unwrap();
    play.tick();
    assert!(chain.iter().all(|&entity| !play.authority().is_visible(id, entity)));
}

#[test]
fn a_hide_outlasts_a_reconnection_and_not_a_leave() {
    let mut play = start(Settings::default());
    let player = play.join(link(20));
    let (id, entity) = (play.id(player), spawn(&mut play, Health(1)));
    play.run(10);
    play.network().cut(play.link(player));
    play.run(5);
    play.authority_mut().hide(id, entity).unwrap();
    play.reconnect(player, link(20));
    play.run(SECOND);
    assert_eq!(changes_of(&mut play, player, entity).len(), 3);
    assert!(!has(&play, player, entity));

    play.leave(player);
    play.run(SECOND);
    let next = play.join(link(20));
    assert_eq!(play.id(next).seat(), id.seat());
    assert!(has(&play, next, entity));
}

#[test]
fn leaving_view_is_told_apart_from_dying() {
    let mut play = start(Settings::default());
    let player = play.join(link(20));
    let [hidden, dead] = [(); 2].map(|()| spawn(&mut play, Health(1)));
    play.run(20);

    world(&mut play).insert(hidden, Hidden).unwrap();
    world(&mut play).despawn(dead);
    play.run(20);

    let changes = play.take_changes(player);
    assert!(changes.contains(&Change::Vanished(hidden, Why::OutOfView)));
    assert!(changes.contains(&Change::Vanished(dead, Why::Despawned)));
}

#[test]
fn what_leaves_the_view_around_a_reconnection_is_not_said_to_have_died() {
    for ticks_before in 0..8 {
        let mut play = start(Settings::default());
        let player = play.join(link(20));
        let hidden = spawn(&mut play, Health(1));
        play.run(20);
        play.take_changes(player);

        world(&mut play).insert(hidden, Hidden).unwrap();
        play.run(ticks_before);
        play.reconnect(player, link(20));
        play.run(30);

        let expected = [Change::Vanished(hidden, Why::OutOfView), Change::Released(hidden)];
        assert_eq!(play.take_changes(player), expected, "after {ticks_before} ticks");
    }
}

#[test]
fn what_is_gone_after_a_reconnection_has_died_if_nothing_is_hidden() {
    let mut play = start(Settings::default());
    let player = play.join(link(20));
    let dead = spawn(&mut play, Health(1));
    play.run(20);

    world(&mut play).despawn(dead);
    play.reconnect(player, link(20));
    play.run(30);

    assert!(play.take_changes(player).contains(&Change::Vanished(dead, Why::Despawned)));
}

#[test]
fn bad_arguments_are_refused_by_name() {
    let mut play = start(Settings::default());
    let [stays, leaves] = [(); 2].map(|()| play.join(link(0)));
    let (id, gone) = (play.id(stays), play.id(leaves));
    let [alive, dead] = [(); 2].map(|()| spawn(&mut play, Health(1)));
    world(&mut play).despawn(dead);
    play.leave(leaves);
    play.run(20);

    let authority = play.authority_mut();
    let (no_owner, no_entity) = (WorldError::NoSuchOwner(gone), WorldError::NoSuchEntity(dead));
    assert_eq!(authority.show(gone, alive), Err(no_owner.clone().into()));
    assert_eq!(authority.enter_room(gone, Room(0)), Err(no_owner.into()));
    assert_eq!(authority.hide(id, dead), Err(no_entity.clone().into()));
    assert_eq!(authority.set_viewpoint(id, Viewpoint::Entity(dead)), Err(no_entity.into()));
    let refused = [
        (authority.set_viewpoint(id, Viewpoint::Point([f32::NAN, 0.0])), "set_viewpoint"),
        (authority.set_budget(id, Some(0)), "set_budget"),
        (authority.set_priority(id, alive, -1.0), "set_priority"),
        (authority.set_priority(id, alive, f32::NAN), "set_priority"),
        (authority.set_priority(id, alive, f32::INFINITY), "set_priority"),
    ];
    for (result, call) in refused {
        assert!(matches!(result, Err(Error::Setting { name, .. }) if name == call), "{result:?}");
    }
}
