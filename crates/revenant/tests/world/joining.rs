//! Joining late, leaving, coming back and watching.

use std::{sync::Arc, time::Duration};

use revenant::{
    Change, Entity, Error, Layout, Notice, OwnerId, OwnerNotice, OwnerSettings, SeatKey, Settings,
    Status, World,
};
use revenant_sim::{Direction, Match};

use crate::sandbox::*;

#[test]
fn a_late_joiner_has_all_that_never_changed_by_its_one_loaded_notice() {
    let mut game = Match::new(Sandbox, Settings::default().budget(30_000), 1);
    let world = game.edit();
    for _ in 0..1000 {
        world.spawn(label("one of a crowd")).unwrap();
    }
    let rare = world.spawn(label("statue")).unwrap();
    let plain = world.spawn((Position::default(), Health::default())).unwrap();
    let bare = world.spawn(Uses(1)).unwrap();
    let large = world.spawn(Inventory(vec![rare; 2000])).unwrap();
    game.run(1000);

    let player = game.add(OwnerSettings::default(), rtt(80).loss(0.05));
    assert!(game.run_until(60, |game| game.owner(player).status() == Status::Loading));
    assert!(game.run_until(600, |g| g.owner(player).notices().any(|n| n == OwnerNotice::Loaded)));

    let world = game.seen_by(player);
    assert_eq!(world.get(rare), Some(&label("statue")));
    assert_eq!(
        (world.get(plain), world.get(plain)),
        (Some(&Position::default()), Some(&Health(0)))
    );
    assert!(world.is_alive(bare) && world.has::<Inventory>(large));
    assert_eq!(world.entities().filter(|&entity| entity != game.ship_of(player)).count(), 1004);
    game.settle();
    let connected = OwnerNotice::Connected(game.id(player));
    assert_eq!(game.take_owner_notices(player), [connected, OwnerNotice::Loaded]);
}

/// Every entity with its components, other than what only a controller gets.
fn contents(world: &World) -> Vec<(Entity, String)> {
    let json = |entity| {
        let mut json = world.to_json(entity).unwrap();
        json.remove("Ammo");
        (entity, format!("{json:?}"))
    };
    world.entities().map(json).collect()
}

#[test]
fn a_reconnected_owner_equals_a_fresh_one_and_keeps_what_it_attached() {
    let mut game = sandbox();
    let player = game.join(rtt(60));
    let [gone, replaced] = [(); 2].map(|()| game.edit().spawn(Health(1)).unwrap());
    let kept = game.edit().spawn((Health(2), Heat(2), Burning)).unwrap();
    let score = game.edit().create(Score(1)).unwrap();
    game.settle();
    let (id, ship, link) = (game.id(player), game.ship_of(player), game.link(player));
    let (slot, sprites) = (game.authority().handle(gone), [(); 3].map(|()| Arc::new(())));
    for (entity, sprite) in [kept, ship, replaced].into_iter().zip(&sprites) {
        game.owner_mut(player).world_mut().insert(entity, Sprite(sprite.clone())).unwrap();
    }
    game.network().hold_datagrams(link, Direction::Down, true);
    game.edit().insert(gone, Health(99)).unwrap();
    game.run(3);
    let old_packets = game.network().take_held(link, Direction::Down);
    game.network().cut(link);
    game.run(5);
    assert!(matches!(game.take_errors(player)[..], [Error::Disconnected(_)]));
    game.take_changes(player);

    let world = game.edit();
    assert!(world.despawn(replaced) && world.destroy(score));
    assert!(world.remove::<Burning>(kept).is_some() && world.remove::<Heat>(kept).is_some());
    game.run(200);
    game.edit().despawn(gone);
    game.run(5);
    let heirs = [(); 2].map(|()| game.edit().spawn(label("heir")).unwrap());
    game.run(5);
    assert_eq!(heirs[0], Entity::new(replaced.index(), 1));
    assert!(heirs.iter().any(|&heir| game.authority().handle(heir) == slot));
    game.reconnect(player, rtt(60));
    for _ in 0..30 {
        game.tick();
        let (network, link) = (game.network(), game.link(player));
        old_packets
            .iter()
            .for_each(|packet| network.inject_datagram(link, Direction::Down, packet));
    }
    let fresh = game.join_with(OwnerSettings::default().spectator(true), rtt(0));
    game.settle();

    assert_eq!(contents(game.seen_by(player)), contents(game.seen_by(fresh)));
    assert_eq!(game.seen_by(player).resolve(score), None);
    assert!(game.owner(player).stats().datagrams_refused > 0);
    assert_eq!(sprites.each_ref().map(Arc::strong_count), [2, 2, 1]);
    assert!(game.seen_by(player).has::<Sprite>(kept) && game.seen_by(player).has::<Sprite>(ship));
    let changes = game.take_changes(player);
    assert!(changes.iter().all(|change| ![kept, ship].contains(&change.entity())), "{changes:?}");
    for id in [gone, replaced, score.id()] {
        assert_eq!(changes.iter().filter(|&&change| change == Change::Released(id)).count(), 1);
    }
    assert!(game.id(player) == id && game.take_notices().contains(&Notice::Reconnected(id)));
    game.set_input(player, fire());
    game.settle();
    assert_eq!(game.seen_by(player).get(ship), Some(&Ammo(99)));
}

#[test]
fn reconnecting_at_any_moment_leaves_no_ghosts() {
    for seed in 0..20 {
        let (mut rng, mut game) =
            (revenant_sim::Rng::new(seed), Match::new(Sandbox, Settings::default(), seed));
        let player = game.join(rtt(60));
        let (mut rocks, mut shown) = (Vec::new(), std::collections::BTreeSet::new());
        for _ in 0..400 {
            rocks.push(game.edit().spawn((Health(1), Heat(1))).unwrap());
            rocks.retain(|&rock| !rng.chance(0.05) || !game.edit().despawn(rock));
            if let Some(&rock) = rocks.get(rng.index(40)) {
                game.edit().remove::<Heat>(rock);
            }
            if rng.chance(0.1) {
                game.set_input(player, fire());
            }
            match rng.below(60) {
                0 => game.network().cut(game.link(player)),
                1..=3 => game.reconnect(player, rtt(rng.below(200)).loss(0.1)),
                _ => {}
            }
            game.tick();
        }
        game.reconnect(player, rtt(60));
        game.run(200);

        assert_eq!(
            (game.owner(player).status(), game.disagreement()),
            (Status::Playing, None),
            "seed {seed}"
        );
        for change in game.take_changes(player) {
            let in_order = match change {
                Change::Appeared(entity) | Change::Revived(entity) => shown.insert(entity),
                Change::Vanished(entity, _) => shown.remove(&entity),
                Change::Released(entity) => !shown.contains(&entity),
            };
            assert!(in_order, "seed {seed}: {change:?}");
        }
        assert_eq!(shown, game.truth().entities().collect(), "seed {seed}");
    }
}

#[test]
fn the_late_hello_of_an_abandoned_attempt_does_not_take_the_seat() {
    let mut game = sandbox();
    let player = game.join(rtt(20));

    game.reconnect(player, rtt(600));
    game.tick();
    game.reconnect(player, rtt(20));
    game.settle();

    assert_eq!((game.owner(player).status(), game.take_errors(player)), (Status::Playing, vec![]));
}

#[test]
fn the_view_stands_still_while_an_owner_changes_links() {
    let mut game = sandbox();
    let player = game.join(rtt(100));
    game.reconnect(player, rtt(100));
    for _ in 0..60 {
        let before = game.owner(player).view().time();
        game.tick();
        assert!(game.owner(player).view().time() >= before);
    }
}

#[test]
fn a_saved_key_takes_the_seat_in_a_new_process_and_a_wrong_one_does_not() {
    let mut game = sandbox();
    let (player, other) = (game.join(rtt(40)), game.join(rtt(40)));
    let [key, other_key] = [player, other].map(|p| game.owner(p).seat_key().unwrap().to_bytes());
    assert_ne!(key[4..], other_key[4..]);
    let mut mistyped = key;
    mistyped[19] ^= 1;
    let with = |key| OwnerSettings::default().seat_key(SeatKey::from_bytes(key));

    let stranger = game.add(with(mistyped), rtt(40));
    game.run(30);
    assert!(game.take_errors(stranger)[0].to_string().contains("its key is wrong"));
    assert_eq!(game.owner(player).status(), Status::Playing);

    let heir = game.join_with(with(key), rtt(40));
    assert_eq!(game.id(heir), game.id(player));
    assert!(game.take_errors(player)[0].to_string().contains("connected again elsewhere"));
    assert!(game.owner(heir).is_predicted(game.ship_of(heir)));
}

#[test]
fn a_seat_waits_for_the_reconnect_time_and_no_longer() {
    let settings = Settings::default().reconnect_time(Duration::from_secs(2));
    let mut game = Match::new(Sandbox, settings, 1);
    let player = game.join(rtt(40));
    let (id, ship) = (game.id(player), game.ship_of(player));
    game.take_notices();

    game.network().cut(game.link(player));
    game.run(115);
    assert!(matches!(game.take_notices()[..], [Notice::Disconnected { owner, .. }] if owner == id));
    assert!(game.truth().is_alive(ship));
    game.run(10);
    assert_eq!(game.take_notices(), [Notice::Left(id)]);
    assert!(!game.truth().is_alive(ship));

    game.reconnect(player, rtt(40));
    game.run(30);
    assert!(game.take_errors(player)[1].to_string().contains("the seat is no longer held"));
}

#[test]
fn a_seat_is_given_again_once_its_owner_has_left_and_its_entities_are_gone() {
    let mut game = Match::new(Sandbox, Settings::default().layout(Layout::default().seats(1)), 1);
    let first = game.join(rtt(40));
    game.set_input(first, fire());
    game.run(30);
    let bullet = game.truth().read::<&Bullet>().next().unwrap().0;
    game.leave(first);
    game.run(30);
    assert!(game.take_notices().contains(&Notice::Left(OwnerId::new(0, 0))));
    assert_eq!(
        (game.owner(first).status(), game.take_errors(first)),
        (Status::Disconnected, vec![])
    );

    let early = game.add(OwnerSettings::default(), rtt(40));
    game.run(30);
    assert_eq!(game.take_errors(early), [Error::Disconnected("the match is full".to_owned())]);
    game.edit().despawn(bullet);
    game.run(5);
    let second = game.join(rtt(40));
    game.set_input(second, fire());
    game.settle();

    assert_eq!(game.id(second), OwnerId::new(0, 1));
    assert_ne!(game.truth().read::<&Bullet>().next().unwrap().0, bullet);
    assert_eq!(game.owner(second).stats().corrections, 0);
}

#[test]
fn a_spectator_sees_the_match_and_has_no_part_in_it() {
    let mut game = sandbox();
    let player = game.join(rtt(20));
    let spectator = game.join_with(OwnerSettings::default().spectator(true), rtt(400));
    game.set_input(spectator, Controls { shove: PRESSED, ..fire() });
    game.settle();
    game.freeze(spectator, true);
    game.run(20);

    let (ship, owner) = (game.ship_of(player), game.id(spectator));
    assert!(game.take_notices().contains(&Notice::Joined { owner, spectator: true }));
    assert_eq!(game.truth().entities().collect::<Vec<_>>(), [ship]);
    assert_eq!(game.owner(spectator).view().get(ship), Some(Position([1.0, 0.0])));
    assert_eq!(game.authority().horizon(), game.authority().present());
}

#[test]
fn a_seat_key_decides_whether_its_holder_plays_or_watches() {
    for spectator in [false, true] {
        let mut game = sandbox();
        let first = game.join_with(OwnerSettings::default().spectator(spectator), rtt(20));
        let settings = OwnerSettings::default().seat_key(game.owner(first).seat_key().unwrap());
        let heir = game.join_with(settings.spectator(!spectator), rtt(20));

        assert_eq!(game.owner_mut(heir).command(&Write('a')).is_err(), spectator);
    }
}
