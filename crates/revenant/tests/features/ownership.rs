//! An Owner writes the values of what it owns, and the game checks them.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
};

use revenant::{Entity, Error, OwnedBy, Ownership, PredictedByAll, Replay, Settings, WorldError};
use revenant_sim::{Conditions, Direction, Match, Player};

use crate::game::*;

fn own_a_hand(conditions: Conditions, seed: u64) -> (Play, Player, Entity) {
    let mut play = Match::new(Depot, Settings::default(), seed);
    let player = play.join(conditions);
    let owned = OwnedBy(play.id(player));
    let hand = spawn(&mut play, (Hand(0.0), owned));
    play.run(60);
    (play, player, hand)
}

fn write(play: &mut Play, player: Player, hand: Entity, value: f32) {
    play.owner_mut(player).write(hand, Hand(value)).unwrap();
    play.tick();
}

#[test]
fn a_write_shows_at_once_reaches_the_others_and_is_not_corrected_on_a_lossy_link() {
    for seed in 0..4 {
        let (mut play, player, hand) = own_a_hand(link(120).loss(0.1), seed);
        let watcher = play.join(link(40));
        for tick in 0..600 {
            write(&mut play, player, hand, 20.0 + (tick % 70) as f32);
        }
        assert!(held::<Hand>(&play, player, hand).unwrap().0 >= 58.0);
        play.run(60);

        assert_eq!(held(&play, watcher, hand), Some(Hand(59.0)));
        assert_eq!(corrections(&play, player), 0, "seed {seed}");
    }
}

#[test]
fn a_clamp_and_a_refusal_each_correct_the_owner_once() {
    let (mut play, player, hand) = own_a_hand(link(100), 1);
    for (written, count) in [(500.0, 1), (13.0, 2)] {
        write(&mut play, player, hand, written);
        assert_eq!(held(&play, player, hand), Some(Hand(written)));
        play.run(30);

        assert_eq!(held(&play, player, hand), Some(Hand(100.0)));
        assert_eq!(corrections(&play, player), count);
    }
}

#[test]
fn the_newest_write_arrives_however_long_the_link_is_cut_and_never_falls_back() {
    let (mut play, player, hand) = own_a_hand(link(60), 1);
    let link = play.link(player);
    write(&mut play, player, hand, 1.0);
    play.run(20);

    play.network().drop_datagrams(link, Direction::Up, true);
    write(&mut play, player, hand, 2.0);
    write(&mut play, player, hand, 3.0);
    play.run(200);
    assert_eq!(truth(&play, hand), Some(Hand(1.0)));
    play.network().drop_datagrams(link, Direction::Up, false);
    play.run(60);

    assert_eq!([truth(&play, hand), held(&play, player, hand)], [Some(Hand(3.0)); 2]);
}

#[test]
fn a_write_that_a_lost_connection_swallowed_is_sent_on_the_next() {
    let (mut play, player, hand) = own_a_hand(link(60), 1);
    play.network().drop_datagrams(play.link(player), Direction::Up, true);
    write(&mut play, player, hand, 4.0);

    play.reconnect(player, link(60));
    play.run(120);

    assert_eq!(truth(&play, hand), Some(Hand(4.0)));
}

#[test]
fn a_write_is_applied_once_so_the_game_can_move_the_entity_afterwards() {
    let (mut play, player, hand) = own_a_hand(link(200), 1);
    write(&mut play, player, hand, 5.0);
    assert!(play.run_until(60, |play| truth(play, hand) == Some(Hand(5.0))));

    world(&mut play).insert(hand, Hand(-1.0)).unwrap();
    play.run(60);

    assert_eq!(held(&play, player, hand), Some(Hand(-1.0)));
}

#[test]
fn ownership_is_requested_granted_released_and_freed_by_a_leave() {
    let mut play = start();
    let [first, second] = [(); 2].map(|()| play.join(link(80)));
    let hand = spawn(&mut play, Hand(0.0));
    let bolted = spawn(&mut play, (Hand(0.0), Bolted));
    play.run(20);
    let ask = |play: &mut Play, player, command: Ownership| {
        play.owner_mut(player).command(&command).unwrap();
        play.run(30);
        [first, second].map(|player| play.owner(player).owns(hand))
    };

    assert_eq!(ask(&mut play, first, Ownership::Request(bolted)), [false, false]);
    assert_eq!(play.owner_mut(first).write(bolted, Hand(1.0)), Err(Error::NotOwned(bolted)));
    assert_eq!(ask(&mut play, first, Ownership::Request(hand)), [true, false]);
    assert_eq!(ask(&mut play, second, Ownership::Request(hand)), [true, false]);
    assert_eq!(ask(&mut play, second, Ownership::Release(hand)), [true, false]);
    assert_eq!(ask(&mut play, first, Ownership::Release(hand)), [false, false]);
    assert_eq!(ask(&mut play, second, Ownership::Request(hand)), [false, true]);
    play.leave(second);
    play.run(30);
    assert_eq!(truth::<OwnedBy>(&play, hand), None);
}

#[test]
fn a_late_request_that_was_first_takes_the_entity_and_undoes_the_others_writes() {
    let mut play = start();
    let [early, other] = [(); 2].map(|()| play.join(link(40)));
    let hand = spawn(&mut play, (Hand(0.0), PredictedByAll));
    play.run(30);
    let link = play.link(early);

    play.network().hold_datagrams(link, Direction::Up, true);
    play.owner_mut(early).command(&Ownership::Request(hand)).unwrap();
    play.tick();
    play.owner_mut(other).command(&Ownership::Request(hand)).unwrap();
    play.tick();
    write(&mut play, other, hand, 9.0);
    assert!(play.run_until(10, |play| truth(play, hand) == Some(Hand(9.0))));
    play.network().hold_datagrams(link, Direction::Up, false);
    play.run(60);

    assert_eq!(
        (truth(&play, hand), truth(&play, hand)),
        (Some(OwnedBy(play.id(early))), Some(Hand(0.0)))
    );
    assert_eq!(play.disagreement(), None);
}

#[test]
fn writes_for_the_frames_after_ownership_is_taken_back_are_dropped() {
    let (mut play, player, hand) = own_a_hand(link(200), 1);
    for value in 20..40u8 {
        write(&mut play, player, hand, value.into());
    }
    let last = truth::<Hand>(&play, hand);

    world(&mut play).remove::<OwnedBy>(hand);
    play.run(60);

    assert_eq!([truth(&play, hand), held(&play, player, hand)], [last; 2]);
    assert!(!play.owner(player).is_predicted(hand));
}

#[test]
fn a_write_that_cannot_be_made_says_why_and_the_others_still_go() {
    let (mut play, player, hand) = own_a_hand(link(60), 1);
    let owned = OwnedBy(play.id(player));
    let bare = spawn(&mut play, owned);
    let hands = world(&mut play).spawn_batch((0..40).map(|_| (Hand(0.0), owned))).unwrap();
    play.run(30);
    let owner = play.owner_mut(player);

    let not_ownable = owner.write(hand, Door(true));
    assert!(matches!(
        not_ownable,
        Err(Error::World(WorldError::Unregistered { call: "ownable", .. }))
    ));
    assert!(matches!(owner.write(bare, Hand(1.0)), Err(Error::NoSuchComponent { .. })));
    let results = Vec::from_iter(hands.iter().map(|&hand| owner.write(hand, Hand(1.0))));
    assert!(matches!(results[39], Err(Error::TooManyWrites { .. })));
    play.run(30);

    for (hand, result) in hands.iter().zip(results) {
        assert_eq!(truth(&play, *hand) == Some(Hand(1.0)), result.is_ok());
    }
    assert_eq!(play.owner_mut(player).write(hands[39], Hand(1.0)), Ok(()));
}

#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<u8>>>);

impl Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_recording_has_the_writes_late_ones_too() {
    let mut play = start();
    let tape = Tape::default();
    play.authority_mut().record(tape.clone()).unwrap();
    let player = join_late(&mut play);
    let owned = OwnedBy(play.id(player));
    let hand = spawn(&mut play, (Hand(0.0), owned));
    play.run(30);
    for value in 0..120u8 {
        write(&mut play, player, hand, value.into());
    }
    play.run(30);
    play.authority_mut().finish_recording().unwrap();

    let mut replay = Replay::new(Depot, tape.0.lock().unwrap().clone()).unwrap();

    assert!(play.authority().stats().rollbacks > 100);
    assert_eq!(replay.verify().unwrap(), None);
    assert_eq!(replay.world().get(hand), Some(&Hand(100.0)));
}

/// Leaves the Authority with frames to come for which it already has what `give` gave.
fn give_far_ahead(give: impl Fn(&mut Play, Player, Entity)) -> (Play, Player, Entity) {
    let (mut play, player, hand) = own_a_hand(link(800), 1);
    play.run(240);
    play.network().set_conditions(play.link(player), Direction::Up, link(0));
    give(&mut play, player, hand);
    play.run(3);
    (play, player, hand)
}

#[test]
fn a_write_on_a_new_connection_is_not_replaced_by_one_that_came_early_on_the_last() {
    let (mut play, player, hand) =
        give_far_ahead(|play, player, hand| write(play, player, hand, 1.0));

    play.reconnect(player, link(0));
    write(&mut play, player, hand, 2.0);
    play.run(120);

    assert_eq!(truth(&play, hand), Some(Hand(2.0)));
}

#[test]
fn a_command_on_a_new_connection_does_not_overtake_one_that_came_early_on_the_last() {
    let (mut play, player, hand) = give_far_ahead(|play, player, hand| {
        play.owner_mut(player).command(&Ownership::Release(hand)).unwrap();
    });

    play.reconnect(player, link(0));
    play.run(6);
    play.owner_mut(player).command(&Ownership::Request(hand)).unwrap();
    play.run(120);

    assert_eq!(truth(&play, hand), Some(OwnedBy(play.id(player))));
}
