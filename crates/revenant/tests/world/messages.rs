//! Typed messages both ways, and what a command or message is refused for.

use revenant::{Delivery, Entity, Error, Notice, OwnerId, OwnerSettings, WorldError};
use revenant_sim::{Match, Player};

use crate::sandbox::*;

/// The numbers in the chat that each side gets while `send` runs once a tick, 100 times.
fn exchange(
    game: &mut Match<Sandbox>,
    mut send: impl FnMut(&mut Match<Sandbox>, &Chat),
) -> (Vec<(OwnerId, u32)>, Vec<Vec<u32>>) {
    let number = |Chat(text)| text.parse::<u32>().unwrap();
    let (mut up, mut down) = (Vec::new(), vec![Vec::new(); game.players().count()]);
    for tick in 0..300 {
        if tick < 100 {
            send(game, &Chat(tick.to_string()));
        }
        game.tick();
        up.extend(game.authority().messages().map(|(from, chat)| (from, number(chat))));
        for (player, got) in game.players().zip(&mut down) {
            got.extend(game.owner(player).messages().map(number));
        }
    }
    (up, down)
}

fn three_on_bad_links() -> (Match<Sandbox>, [Player; 3]) {
    let (mut game, link) = (sandbox(), rtt(80).loss(0.2).duplication(0.3));
    let link = link.jitter(std::time::Duration::from_millis(40));
    let spectator = OwnerSettings::default().spectator(true);
    let players = [game.join(link), game.join(link), game.join_with(spectator, link)];
    (game, players)
}

#[test]
fn reliable_messages_arrive_once_and_in_order_at_those_they_are_for() {
    let (mut game, [first, _, spectator]) = three_on_bad_links();
    let (chosen, all) = ([game.id(first), game.id(spectator)], Vec::from_iter(0..100));

    let (up, down) = exchange(&mut game, |game, chat| {
        game.authority_mut().send(chosen, chat, Delivery::Reliable).unwrap();
        game.owner_mut(spectator).send(chat, Delivery::Reliable).unwrap();
    });
    assert_eq!(up, Vec::from_iter((0..100).map(|number| (chosen[1], number))));
    assert_eq!(down, [all.clone(), Vec::new(), all.clone()]);

    let broadcast = |game: &mut Match<Sandbox>, chat: &Chat| {
        game.authority_mut().broadcast(chat, Delivery::Reliable).unwrap();
    };
    assert_eq!(exchange(&mut game, broadcast).1, vec![all; 3]);
}

#[test]
fn unreliable_messages_arrive_at_most_once() {
    let (mut game, [first, ..]) = three_on_bad_links();

    let (up, mut got) = exchange(&mut game, |game, chat| {
        game.authority_mut().broadcast(chat, Delivery::Unreliable).unwrap();
        game.owner_mut(first).send(chat, Delivery::Unreliable).unwrap();
    });

    got.push(up.into_iter().map(|(_, number)| number).collect());
    for mut got in got {
        got.sort_unstable();
        assert!(got.is_sorted_by(|a, b| a < b) && (60..100).contains(&got.len()), "{got:?}");
    }
}

#[test]
fn long_messages_cross_whole_and_one_sent_while_connecting_waits() {
    let mut game = sandbox();
    let player = game.add(OwnerSettings::default(), rtt(40).loss(0.05).stream_full(0.3));
    let (question, answer) = (Chat("?".repeat(60_000)), Chat("!".repeat(100_000)));

    game.owner_mut(player).send(&question, Delivery::Reliable).unwrap();
    assert!(
        game.run_until(600, |game| game.authority().messages::<Chat>().any(|m| m.1 == question))
    );
    game.authority_mut().broadcast(&answer, Delivery::Reliable).unwrap();
    assert!(game.run_until(600, |game| game.owner(player).messages::<Chat>().any(|m| m == answer)));
}

#[test]
fn references_in_messages_are_checked_both_ways() {
    let mut game = sandbox();
    let player = game.join(rtt(40));
    let (newborn, secret) =
        (game.edit().spawn(()).unwrap(), game.edit().spawn(revenant::Hidden).unwrap());
    let outdated = Entity::new(newborn.index(), 1);

    for target in [newborn, secret] {
        game.authority_mut().broadcast(&Look(target), Delivery::Reliable).unwrap();
    }
    for target in [newborn, outdated] {
        game.owner_mut(player).send(&Look(target), Delivery::Reliable).unwrap();
    }
    let (mut up, mut down) = (Vec::new(), Vec::new());
    for _ in 0..30 {
        game.tick();
        up.extend(game.authority().messages().map(|(_, Look(target))| target));
        down.extend(game.owner(player).messages().map(|Look(target)| target));
    }

    assert_eq!([up, down], [[newborn, Entity::NONE]; 2]);
    let stale =
        |n: &Notice| matches!(n, Notice::StaleReference { target, .. } if *target == outdated);
    assert_eq!(game.take_notices().into_iter().filter(stale).count(), 1);
}

#[test]
fn what_cannot_be_sent_is_an_error_at_the_call() {
    let mut game = sandbox();
    let player = game.join(rtt(0));
    let spectator = game.join_with(OwnerSettings::default().spectator(true), rtt(0));
    let chat = |length| Chat("x".repeat(length));
    let unregistered =
        |result| matches!(result, Err(Error::World(WorldError::Unregistered { .. })));
    let too_large = |result| matches!(result, Err(Error::TooLarge { .. }));

    let authority = game.authority_mut();
    assert!(unregistered(authority.broadcast(&Write('a'), Delivery::Reliable)));
    assert!(too_large(authority.broadcast(&chat(901), Delivery::Unreliable)));
    let over_max = authority.broadcast(&chat(100_001), Delivery::Reliable);
    assert!(matches!(over_max, Err(Error::World(WorldError::Value(_)))));
    assert!(matches!(game.owner_mut(spectator).command(&Write('a')), Err(Error::NotPlaying(_))));
    let owner = game.owner_mut(player);
    assert!(unregistered(owner.command(&chat(1))));
    assert!(too_large(owner.send(&chat(70_000), Delivery::Reliable)));
    (0..1024).for_each(|_| owner.command(&Use(Entity::NONE)).unwrap());
    assert_eq!(owner.command(&Use(Entity::NONE)), Err(Error::Backlog));

    assert_eq!(exchange(&mut game, |_, _| {}), (Vec::new(), vec![Vec::new(); 2]));
    assert_eq!(game.take_errors(player), []);
    assert_eq!(game.owner_mut(player).command(&Use(Entity::NONE)), Ok(()));
}
