//! Sixteen bots and a spectator play a whole battle.

use std::{
    io::{self, Write},
    sync::{Arc, Mutex},
};

use outpost::{Battle, Bot, Outpost, Seat, Soldier};
use revenant::{Notice, Replay};
use revenant_sim::{Direction, Player};

use crate::{field::*, hits::Hits};

const SECONDS: u64 = 40;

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

/// One bot's time on foot.
#[derive(Default)]
struct OnFoot {
    ticks: u64,
    corrections: u64,
}

fn bytes_sent(field: &Field, player: Player) -> u64 {
    field.network().traffic(field.link(player), Direction::Down).bytes()
}

#[test]
fn a_battle_is_lean_fair_seldom_corrected_and_replays() {
    let mut field = open(Outpost::default(), 1);
    let tape = Tape::default();
    field.authority_mut().record(tape.clone()).unwrap();
    let players = [(); 16].map(|()| field.add(logged_in(), poor_link()));
    field.join_with(logged_in().spectator(true), poor_link());
    let before = players.map(|player| bytes_sent(&field, player));
    let mut bots = players.map(|_| Bot::default());
    let mut on_foot = players.map(|_| OnFoot::default());
    let mut hits = Hits::default();

    for _ in 0..SECONDS * 60 {
        let corrections = players.map(|player| field.owner(player).stats().corrections);
        for (player, bot) in players.into_iter().zip(&mut bots) {
            let controls = bot.play(field.owner_mut(player));
            field.set_input(player, controls);
        }
        field.tick();
        hits.watch(&field, &players);
        for ((player, on_foot), before) in players.into_iter().zip(&mut on_foot).zip(corrections) {
            let world = field.owner(player).world();
            if Soldier::of(world, field.id(player))
                .is_none_or(|soldier| !world.has::<Seat>(soldier))
            {
                on_foot.ticks += 1;
                on_foot.corrections += field.owner(player).stats().corrections - before;
            }
        }
        assert_eq!(coins(field.authority().world()), 1000);
    }

    let bytes = players
        .into_iter()
        .zip(before)
        .map(|(player, before)| (bytes_sent(&field, player) - before) / SECONDS);
    let bytes_max = bytes.max().unwrap();
    let long_on_foot = on_foot.iter().filter(|on_foot| on_foot.ticks > SECONDS * 30);
    let corrections_max = long_on_foot
        .map(|on_foot| on_foot.corrections as f64 * 60.0 / on_foot.ticks as f64)
        .fold(0.0, f64::max);
    let battle = Battle::of(field.authority().world()).unwrap();
    println!("{bytes_max} B/s, {corrections_max:.2} corrections a second on foot, {battle:?}");
    println!("{:?}", hits.tally);
    assert!(bytes_max <= 16_000 && corrections_max <= 1.0);
    assert!(hits.tally.confirmed > 500 && hits.tally.share_confirmed() >= 0.95);
    assert!(
        battle.losses.iter().all(|&losses| losses > 0)
            && on_foot.iter().any(|on_foot| on_foot.ticks < SECONDS * 50)
    );

    let ends = field.authority().present() + 30;
    Battle::end_at(field.authority_mut().world_mut(), ends);
    field.run(240);
    assert_eq!(field.disagreement(), None);
    assert!(!field.take_notices().iter().any(|notice| matches!(notice, Notice::Warning(_))));
    field.authority_mut().finish_recording().unwrap();
    let mut replay = Replay::new(Outpost::default(), tape.0.lock().unwrap().clone()).unwrap();
    assert_eq!(replay.verify().unwrap(), None);
    assert_eq!(
        Battle::of(replay.world()).unwrap().losses,
        Battle::of(field.authority().world()).unwrap().losses
    );
}
