//! What is tagged crosses, however flecs wrote it, and nothing else does.

use std::{cell::Cell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::{Button, ControlledBy, ControllerOnly};
use revenant_flecs::{FlecsGame, Mirror, Publisher, Replicate, from_flecs, to_flecs};
use revenant_sim::{Conditions, Direction, Match, Rng};

use crate::harness::*;

#[test]
fn two_worlds_agree_over_a_lossy_link() {
    for seed in 0..4 {
        let (mut pair, mut rng, mut ships) = (Pair::new(seed), Rng::new(seed), Vec::new());
        pair.server.system::<&mut Position>().each(|position| position.0 += 0.25);
        for round in 0..600 {
            if round % 3 == 0 {
                ships.push(pair.spawn().set(Position(0.0)).id());
            }
            let ship = pair.on_server(ships[rng.index(ships.len())]);
            match rng.below(8) {
                0 | 1 => _ = ship.set(label(round)),
                2 => _ = ship.remove(Label::id()),
                3 => _ = ship.add(Shielded::id()),
                4 => _ = ship.remove(Shielded::id()),
                5 => _ = ship.remove(Position::id()),
                6 => _ = ship.set(Position(-8.0)),
                _ if ships.len() > 1 => ship.destruct(),
                _ => {}
            }
            ships.retain(|&ship| pair.server.is_alive(ship));
            pair.server.progress();
            assert_eq!(pair.run(1), []);
        }
        pair.assert_comes_to_agree();
        assert_eq!(rows(&pair.client).len(), ships.len());
        assert!(ships.len() > 100);
    }
}

#[test]
fn what_is_not_tagged_or_not_published_stays_on_the_server() {
    let mut pair = Pair::new(0);
    let ship = pair.spawn().set(label("ship")).set(Spark(1)).id();
    pair.server.entity().set(label("local"));
    pair.assert_comes_to_agree();
    assert!(!pair.on_client(ship).has(Spark::id()));
    assert_eq!(pair.client.count(Label::id()), 1);
}

#[test]
fn rare_data_is_seen_through_set_modified_and_a_system() {
    let mut pair = Pair::new(0);
    let ship = pair.spawn().set(label("set")).id();
    let expect = |pair: &mut Pair, text| {
        pair.assert_comes_to_agree();
        assert_eq!(pair.on_client(ship).cloned::<&Label>(), label(text));
    };
    expect(&mut pair, "set");

    pair.on_server(ship).set(label("set again"));
    expect(&mut pair, "set again");

    pair.on_server(ship).get::<&mut Label>(|held| *held = label("modified"));
    pair.on_server(ship).modified(Label::id());
    expect(&mut pair, "modified");

    pair.server.system::<&mut Label>().each(|held| *held = label("system"));
    pair.server.progress();
    expect(&mut pair, "system");
}

#[test]
fn a_system_that_only_borrows_rare_data_sends_nothing() {
    let mut pair = Pair::new(0);
    let sets = Rc::new(Cell::new(0));
    let counted = Rc::clone(&sets);
    pair.client.observer::<flecs::OnSet, &Label>().each(move |_| counted.set(counted.get() + 1));
    pair.spawn().set(label("still"));
    pair.server.system::<&mut Label>().each(|_| {});
    pair.assert_comes_to_agree();

    let bytes = |pair: &Pair| pair.game.authority().component_bytes().map(|(_, n)| n).sum::<u64>();
    let before = bytes(&pair);
    for _ in 0..60 {
        pair.server.progress();
        assert_eq!(pair.run(1), []);
    }
    assert_eq!((bytes(&pair), sets.get()), (before, 1));
}

#[test]
fn data_outside_tables_is_published() {
    for storage in [flecs::Sparse::ID, flecs::DontFragment::ID] {
        let [server, client] = [(); 2].map(|()| {
            let world = World::new();
            world.component::<Label>().replicate().add(storage);
            world
        });
        let mut pair = Pair::of(server, client, FlecsGame::settings(), 0);

        let ship = pair.spawn().id();
        for text in ["first", "second"] {
            pair.on_server(ship).set(label(text));
            assert_eq!(pair.settle(), []);
            assert_eq!(pair.on_client(ship).cloned::<&Label>(), label(text));
        }
        pair.on_server(ship).remove(Label::id());
        assert_eq!(pair.settle(), []);
        assert!(!pair.on_client(ship).has(Label::id()));
    }
}

#[test]
fn a_reference_needs_no_translation() {
    let mut pair = Pair::new(0);
    let prey = pair.spawn().set(label("prey")).id();
    let hunter = pair.spawn().set(Target(from_flecs(prey))).id();
    pair.assert_comes_to_agree();
    let target = to_flecs(pair.on_client(hunter).cloned::<&Target>().0);
    assert_eq!(pair.on_client(target).cloned::<&Label>(), label("prey"));
}

#[test]
fn a_cleared_entity_stays_published() {
    let mut pair = Pair::new(0);
    let ship = pair.spawn().set(label("old")).add(Shielded::id()).id();
    pair.assert_comes_to_agree();
    pair.on_server(ship).clear();
    pair.on_server(ship).set(Position(2.0));
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(ship).try_cloned::<&Label>(), None);
    assert_eq!(pair.on_client(ship).cloned::<&Position>(), Position(2.0));
}

#[test]
fn a_mirror_catches_up_after_a_reconnection_and_after_missed_updates() {
    let mut pair = Pair::new(0);
    let [kept, first, second] = ["kept", "1", "2"].map(|text| pair.spawn().set(label(text)).id());
    pair.assert_comes_to_agree();
    pair.on_client(kept).set(Spark(7));

    pair.game.network().cut(pair.game.link(pair.player));
    pair.on_server(first).destruct();
    pair.on_server(kept).set(label("renamed"));
    assert_eq!(pair.run(30), []);
    pair.game.reconnect(pair.player, lossy());
    pair.assert_comes_to_agree();

    pair.on_server(second).destruct();
    pair.spawn().set(label("unseen"));
    pair.publisher.publish(pair.game.authority_mut()).unwrap();
    pair.game.run(240);
    pair.mirror.resync();
    pair.assert_comes_to_agree();
    assert_eq!(pair.on_client(kept).try_cloned::<&Spark>(), Some(Spark(7)));
}

#[test]
fn a_press_reaches_the_flecs_game_once() {
    let mut pair = Pair::new(0);
    pair.game.network().set_conditions(
        pair.game.link(pair.player),
        Direction::Up,
        Conditions::default(),
    );
    pair.game.set_input(pair.player, Controls { turn: 3, fire: Button::new(false, true) });
    pair.run(60);

    let take = || pair.game.authority().game().take_inputs();
    let ([(owner, first)], [(_, second)]) = (&take()[..], &take()[..]) else {
        panic!("there is one player");
    };
    assert_eq!(*owner, pair.game.id(pair.player));
    assert_eq!((first.turn, first.fire.pressed()), (3, true));
    assert_eq!((second.turn, second.fire.pressed()), (3, false));
}

#[test]
fn a_controller_only_component_reaches_one_clients_flecs_world() {
    let secret =
        |net: &mut revenant::World| net.component::<Label>().add::<ControllerOnly>().map(drop);
    let server = new_world();
    let rules = FlecsGame::<()>::new(&server).unwrap().with(secret);
    let mut game = Match::new(rules, FlecsGame::settings(), 0);
    let mut publisher = Publisher::new(&server, game.authority_mut()).unwrap();
    let mut clients = [(); 2].map(|()| {
        let (player, world) = (game.join(lossy()), new_world());
        (player, Mirror::new(&world, game.owner_mut(player)).unwrap(), world)
    });

    let ship = publisher.spawn(game.authority_mut()).unwrap().set(label("secret")).id();
    let pilot = ControlledBy(game.id(clients[0].0));
    game.authority_mut().world_mut().insert(from_flecs(ship), pilot).unwrap();
    for _ in 0..120 {
        publisher.publish(game.authority_mut()).unwrap();
        game.tick();
        for (player, mirror, _) in &mut clients {
            mirror.apply(game.owner(*player)).unwrap();
        }
    }
    let labels =
        clients.each_ref().map(|(.., world)| world.entity_from_id(ship).try_cloned::<&Label>());
    assert_eq!(labels, [Some(label("secret")), None]);
}
