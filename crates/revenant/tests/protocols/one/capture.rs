//! Making `match.capture`, which takes a library whose Owners speak protocol 1.

use std::time::Duration;

use revenant::{Button, Delivery, EventStatus, Owner, OwnerSettings, disagreement};
use revenant_sim::{Conditions, Network};

use super::game::{self, Bang, Chat, Controls, Map, Range, Rename, TICKS};
use crate::traffic::{Kind, Logged, to_file};

const LEAVE_TICK: u16 = 270;

/// The player walks for 120 ticks, fires five times, takes a name and says two things.
fn play(player: &mut Owner<Range>, tick: u16) -> Controls {
    match tick {
        70 => player.command(&Rename("Ada".into())).unwrap(),
        90 => player.send(&Chat("hello".into()), Delivery::Reliable).unwrap(),
        100 => player.send(&Chat("psst".into()), Delivery::Unreliable).unwrap(),
        _ => {}
    }
    let fires = [60, 75, 110, 140, 190].contains(&tick);
    Controls { walk: (50..170).contains(&tick), fire: Button::new(false, fires) }
}

#[test]
#[ignore = "it writes the capture, and needs Owners that speak protocol 1"]
fn the_owners_accept_all_that_is_captured() {
    let network = Network::new(1);
    let link = Conditions::default().rtt(Duration::from_millis(50)).loss(0.03);
    let mut authority = game::authority();
    let mut listener = Logged::new(network.listener());
    let mut player = Owner::new(Range, OwnerSettings::default()).unwrap();
    let mut player_end = network.connect(link);
    let mut spectator = Owner::new(Range, OwnerSettings::default().spectator(true)).unwrap();
    let mut spectator_end = network.connect(link);
    let (mut bangs, mut chats, mut drove_the_cart) = (0, 0, false);

    for tick in 0..TICKS {
        let now = game::time_of(tick);
        network.advance_to(now);
        listener.begin(tick);
        game::serve(&mut authority, tick, &mut listener);
        spectator.update(now, &mut spectator_end, Controls::default()).unwrap();
        bangs += spectator.events::<Bang>().filter(|e| e.status == EventStatus::Confirmed).count();
        chats += spectator.messages::<Chat>().count();
        if tick < LEAVE_TICK {
            let controls = play(&mut player, tick);
            player.update(now, &mut player_end, controls).unwrap();
            drove_the_cart |= game::cart(player.world()).is_some_and(|c| player.is_predicted(c));
        } else if tick == LEAVE_TICK {
            assert_eq!(disagreement(&authority, &player), None);
            player.leave(&mut player_end);
        }
    }

    assert_eq!(disagreement(&authority, &spectator), None);
    assert_eq!((bangs, chats, drove_the_cart), (5, 2, true));
    assert_eq!(player.stats().predicted_spawns_kept, 5);
    for owner in [&player, &spectator] {
        assert_eq!(owner.stats().datagrams_refused, 0);
        assert_eq!(owner.world().read::<&Map>().count(), 1);
    }
    let entries = listener.into_entries();
    let sent = entries.iter().filter(|entry| entry.kind == Kind::StreamIn && entry.link == 0);
    let hello: Vec<u8> = sent.flat_map(|entry| entry.bytes.clone()).take(10).collect();
    assert!(hello.windows(5).any(|bytes| bytes == b"RVNT\x01"), "this is not protocol 1");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/protocols/one/match.capture");
    std::fs::write(path, to_file(&entries)).unwrap();
}
