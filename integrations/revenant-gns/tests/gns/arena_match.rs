//! The sample game, played by bots over Valve's library.

use std::time::{Duration, Instant};

use arena::{Arena, Bot, Bullet, Player, Round};
use revenant::{Authority, Owner, OwnerSettings, Settings, Status, disagreement};
use revenant_gns::{Client, Server};
use revenant_quic::Impairment;

use crate::harness::{LOOPBACK, relay, until};

const BOTS: usize = 3;
const ROUND_FRAMES: u64 = 360;

#[test]
fn the_arena_agrees_over_gns_with_loss() {
    let mut server = Server::bind(LOOPBACK).unwrap();
    let ms = Duration::from_millis;
    let (relay, address) =
        relay(&server, Impairment::default().rtt(ms(60)).jitter(ms(10)).loss(0.1), 1);
    let mut authority = Authority::new(Arena::default(), Settings::default()).unwrap();
    let mut players: [_; BOTS] = std::array::from_fn(|number| {
        let owner = Owner::new(Arena::default(), OwnerSettings::default()).unwrap();
        (owner, Client::connect(address).unwrap(), Bot::new(number))
    });

    let (start, mut ends, mut bullets_seen, mut has_differed) = (Instant::now(), None, 0, false);
    until(|| {
        authority.update(start.elapsed(), &mut server).unwrap();
        for (owner, client, bot) in &mut players {
            let controls = bot.play(owner);
            owner.update(start.elapsed(), client, controls).unwrap();
            bullets_seen += owner.world().read::<&Bullet>().count();
        }
        if players.iter().any(|(owner, ..)| owner.status() != Status::Playing) {
            return false;
        }
        let ends = *ends.get_or_insert_with(|| {
            let ends = authority.present() + ROUND_FRAMES;
            assert!(Round::end_at(authority.world_mut(), ends));
            ends
        });
        let agree = players.iter().all(|(owner, ..)| disagreement(&authority, owner).is_none());
        has_differed |= !agree;
        agree && authority.horizon() > ends
    });

    assert!(has_differed && bullets_seen > 0);
    assert!(players.iter().all(|(owner, ..)| owner.world().read::<&Player>().count() == BOTS));
    assert!(relay.take_stats().lost() > 50);
}
