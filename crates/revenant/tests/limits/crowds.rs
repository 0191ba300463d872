//! The limits on handshakes, on Owners and on how fast each may send.

use std::time::Duration;

use revenant::{Cause, Error, Layout, Notice, OwnerSettings, Settings, Status, schema::to_bytes};

use crate::{
    forge::{Duel, assert_plays_on, chat, heartbeat, patient, reliable},
    mock::{Packet, Peer, Rig, TICK},
};

fn refusals(rig: &Rig, words: &str) -> usize {
    let matches = |n: &&Notice| matches!(n, Notice::Refused { reason } if reason.contains(words));
    rig.notices.iter().filter(matches).count()
}

#[test]
fn silent_handshakes_are_limited_in_number_and_in_time() {
    let mut rig = Rig::new(Settings::default());
    rig.join(OwnerSettings::default());

    (0..1030).for_each(|_| _ = rig.open());
    rig.run(299);
    assert_eq!((refusals(&rig, "too many handshakes"), refusals(&rig, "no hello")), (6, 0));
    rig.run(3);

    assert_eq!(refusals(&rig, "no hello arrived within 5s"), 1024);
    rig.join(OwnerSettings::default());
    assert_plays_on(&mut rig);
}

#[test]
fn a_hello_that_trickles_in_does_not_keep_its_place() {
    let mut rig = Rig::new(Settings::default());
    let link = rig.open();
    for _ in 0..302 {
        rig.mock.deliver(link, Packet::Stream(vec![0xe0]));
        rig.mock.deliver(link, Packet::Stream(vec![0x20]));
        rig.run(1);
    }
    assert_eq!(refusals(&rig, "no hello"), 1);
}

#[test]
fn a_full_match_refuses_players_and_spectators_until_a_seat_is_free() {
    let mut rig = Rig::new(Settings::default().layout(Layout::default().seats(2)));
    rig.join(OwnerSettings::default());
    let (second, _) = rig.join(OwnerSettings::default());

    let late = [false, true].map(|watches| rig.add(OwnerSettings::default().spectator(watches)));
    rig.run(5);
    for place in late {
        assert_eq!(rig.peers[place].errors, [Error::Disconnected("the match is full".into())]);
    }

    let Peer { owner, mock, .. } = &mut rig.peers[second];
    owner.leave(mock);
    rig.run(10);
    rig.join(OwnerSettings::default());
    assert_plays_on(&mut rig);
}

#[test]
fn the_admission_hook_refuses_a_token_with_its_own_reason() {
    let mut rig = Rig::new(Settings::default());
    rig.authority.admit(|applicant| match applicant.token() {
        b"ticket" => Ok(()),
        _ => Err("no ticket".into()),
    });

    let (_, id) = rig.join(OwnerSettings::default().token("ticket"));
    let stranger = rig.add(OwnerSettings::default().token("forgery"));
    rig.run(5);

    assert_eq!(rig.peers[stranger].errors, [Error::Disconnected("no ticket".into())]);
    assert_eq!(rig.authority.owners().collect::<Vec<_>>(), [id]);
}

#[test]
fn a_wrong_key_neither_takes_a_seat_nor_disturbs_its_owner() {
    let mut rig = Rig::new(Settings::default());
    rig.join(OwnerSettings::default());
    let mut key = rig.peers[0].owner.seat_key().unwrap().to_bytes();
    key[19] ^= 1;

    rig.add(OwnerSettings::default().seat_key(revenant::SeatKey::from_bytes(key)));
    rig.run(5);

    assert_eq!(refusals(&rig, "its key is wrong"), 1);
    assert_plays_on(&mut rig);
}

#[test]
fn an_owner_may_send_at_the_rate_limit_and_is_dropped_above_it() {
    let mut duel = Duel::new(patient());
    let message = |bytes: usize| reliable(&to_bytes(&chat(bytes)).unwrap());
    let ticks_until_dropped = |duel: &mut Duel, bytes: usize| {
        (0..600).position(|_| {
            duel.send(message(bytes));
            duel.run(1);
            !duel.is_connected()
        })
    };

    assert_eq!(ticks_until_dropped(&mut duel, 8 << 10), None);
    // Twice the rate spends the burst of 2 MiB, and the little that was saved, in four seconds.
    let ticks = ticks_until_dropped(&mut duel, 17 << 10);

    assert!(matches!(ticks, Some(250..=270)), "{ticks:?}");
    duel.assert_dropped_alone(Cause::TooFast, "rate limit");
}

#[test]
fn a_flood_of_tiny_packets_drops_its_sender() {
    let Packet::Stream(tiny) = reliable(&[0, 0]) else { unreachable!() };
    let floods = [
        vec![Packet::Datagram(heartbeat()); 18_000],
        vec![Packet::Datagram(Vec::new()); 18_000],
        vec![Packet::Stream(tiny.repeat(18_000))],
    ];
    for flood in floods {
        let mut duel = Duel::new(Settings::default());
        flood.into_iter().for_each(|packet| duel.send(packet));
        duel.run(1);
        duel.assert_dropped_alone(Cause::TooFast, "rate limit");
    }
}

#[test]
fn an_update_ends_however_much_is_waiting() {
    let (mut rig, mut peer) = (Rig::new(Settings::default()), Peer::new(Default::default(), 1));
    (0..300_000).for_each(|_| rig.mock.deliver(9, Packet::Datagram(Vec::new())));
    (1..100_000).for_each(|_| peer.mock.deliver(1, Packet::Datagram(Vec::new())));

    rig.run(1);
    peer.update(TICK);

    assert_eq!(rig.mock.undelivered(), 300_000 - (1 << 18));
    assert_eq!(peer.mock.undelivered(), 100_000 - (1 << 16));
}

#[test]
fn an_owner_that_sends_only_garbage_times_out_and_then_loses_its_seat() {
    let two_seconds = Duration::from_secs(2);
    let mut duel = Duel::new(Settings::default().timeout(two_seconds).reconnect_time(two_seconds));
    let ticks = (0..130).position(|_| {
        duel.send(Packet::Datagram(vec![0xff; 9]));
        duel.rig.run(1);
        !duel.is_connected()
    });

    assert!(matches!(ticks, Some(108..=112)), "{ticks:?}");
    duel.assert_dropped_alone(Cause::TimedOut, "silent for 2s");
    duel.rig.run(120);
    assert!(duel.rig.notices.contains(&Notice::Left(duel.id)));
}

#[test]
fn an_owner_that_holds_up_a_strict_match_is_dropped() {
    let mut duel = Duel::new(Settings::default().strict(true).timeout(Duration::from_millis(500)));
    let present = duel.rig.authority.present().number();
    duel.send(crate::forge::report(present, &Default::default(), 1));

    let dropped = (0..90).any(|_| {
        duel.run(1);
        !duel.is_connected()
    });

    assert!(dropped);
    duel.assert_dropped_alone(Cause::TooSlow, "held up a strict match");
}

#[test]
fn an_owner_gives_up_on_a_silent_authority() {
    let mut peer = Peer::new(OwnerSettings::default(), 1);
    for second in 0..=10 {
        peer.update(Duration::from_secs(second));
    }
    assert_eq!(peer.owner.status(), Status::Connecting);
    peer.update(Duration::from_secs(11));
    assert_eq!(peer.errors, [Error::Disconnected("the Authority was silent for 10s".into())]);
}
