//! The limits on size and nesting: an error at the call, and a refusal if it is sent anyway.

use revenant::{
    Cause, Delivery, Error, Notice, Owner, OwnerSettings, Settings, Status, schema::to_bytes,
};

use crate::{
    forge::{Duel, assert_plays_on, chat, reliable, report, unreliable},
    game::{Chat, Controls, Label, Scrap, Skirmish},
    memory::within,
    mock::{Packet, Rig, sized, varints},
};

fn gestures(count: usize) -> Controls {
    Controls { gestures: vec![0; count], ..Controls::default() }
}

/// The input that takes exactly 256 bytes has this many gestures.
const GESTURES_MAX: usize = 246;

#[test]
fn what_is_too_large_to_send_is_an_error_at_the_call() {
    let mut rig = Rig::new(Settings::default());
    let (_, id) = rig.join(OwnerSettings::default());
    let peer = &mut rig.peers[0];
    let limit = |result: Result<(), Error>| match result {
        Err(Error::TooLarge { bytes, bytes_max, .. }) if bytes == bytes_max + 1 => bytes_max,
        other => panic!("{other:?}"),
    };

    assert_eq!(limit(peer.owner.update(rig.now, &mut peer.mock, gestures(GESTURES_MAX + 1))), 256);
    assert_eq!(limit(peer.owner.send(&chat(898), Delivery::Unreliable)), 900);
    assert_eq!(limit(peer.owner.send(&chat(65_533), Delivery::Reliable)), 64 << 10);
    assert_eq!(limit(peer.owner.command(&Scrap(None, "x".repeat(65_528)))), 64 << 10);
    assert_eq!(limit(rig.authority.send([id], &chat(898), Delivery::Unreliable)), 900);
    let too_long = rig.authority.send([id], &chat(1 << 20), Delivery::Reliable).unwrap_err();
    assert!(too_long.to_string().contains("Chat"), "{too_long}");
    assert!(rig.authority.world_mut().spawn(Label("x".repeat(1 << 20))).is_err());
    let token = Owner::new(Skirmish, OwnerSettings::default().token([0; 4097]));
    assert!(matches!(token, Err(Error::Setting { name: "token", .. })));
    assert_plays_on(&mut rig);
}

#[test]
fn what_is_exactly_as_large_as_allowed_arrives() {
    let mut rig = Rig::new(Settings::default());
    let (_, id) = rig.join(OwnerSettings::default().token([0; 4096]));
    let peer = &mut rig.peers[0];
    peer.input = gestures(GESTURES_MAX);
    peer.owner.send(&chat(897), Delivery::Unreliable).unwrap();
    peer.owner.send(&chat(65_532), Delivery::Reliable).unwrap();
    let rock = rig.authority.world_mut().spawn(()).unwrap();
    peer.owner.command(&Scrap(Some(rock), "x".repeat(65_527))).unwrap();
    rig.authority.send([id], &chat(897), Delivery::Unreliable).unwrap();
    rig.authority.send([id], &chat((1 << 20) - 4), Delivery::Reliable).unwrap();

    let (mut up, mut down) = (Vec::new(), Vec::new());
    for _ in 0..60 {
        rig.run(1);
        up.extend(rig.authority.messages::<Chat>().map(|(_, chat)| chat.0.len()));
        down.extend(rig.peers[0].owner.messages::<Chat>().map(|chat| chat.0.len()));
    }

    assert_eq!((up, down), (vec![897, 65_532], vec![897, (1 << 20) - 4]));
    assert!(!rig.authority.world().is_alive(rock));
    assert_eq!(rig.authority.owner_stats(id).unwrap().datagrams_refused, 0);
}

#[test]
fn a_message_over_the_limit_drops_its_sender_before_its_body_arrives() {
    for length in [65 << 10, u64::MAX] {
        let mut duel = Duel::new(Settings::default());
        duel.send(Packet::Stream(varints(&[length])));
        within(1 << 20, || duel.run(1));
        duel.assert_dropped_alone(Cause::Malformed, "over the limit");
    }
}

#[test]
fn a_datagram_over_a_limit_is_refused() {
    let mut duel = Duel::new(Settings::default().first_frame(revenant::Frame::new(1000)));
    let present = duel.rig.authority.present().number();
    let pairs = [
        [GESTURES_MAX, GESTURES_MAX + 1].map(|count| report(present, &gestures(count), 1)),
        [128, 129].map(|count| report(present, &Controls::default(), count)),
        [(1, 897), (2, 1400)].map(|(number, length)| unreliable(number, &chat(length))),
    ];
    for (refused, [largest, too_large]) in (0..).zip(pairs) {
        duel.send(largest);
        duel.run(1);
        assert_eq!(duel.stats().datagrams_refused, refused);
        duel.send(too_large);
        duel.run(1);
        assert_eq!(duel.stats().datagrams_refused, refused + 1);
    }
}

#[test]
fn a_message_nested_too_deep_drops_its_sender() {
    let nested = |depth: usize| [vec![0], vec![1; depth], vec![0]].concat();
    let mut duel = Duel::new(Settings::default());
    duel.send(reliable(&nested(31)));
    duel.run(1);
    let (_, deepest) = duel.rig.authority.messages::<Chat>().next().unwrap();
    assert_eq!(to_bytes(&deepest).unwrap(), nested(31));

    for depth in [33, 60_000] {
        let mut duel = Duel::new(Settings::default());
        duel.send(reliable(&nested(depth)));
        duel.run(1);
        duel.assert_dropped_alone(Cause::Malformed, "cannot be read");
    }
}

#[test]
fn a_hello_over_a_limit_is_refused() {
    let long_token = [b"\0RVNT\x01\0".to_vec(), sized(&[0; 4097])].concat();
    for (stream, words) in
        [(varints(&[(256 << 10) + 1]), "over the limit"), (sized(&long_token), "token")]
    {
        let mut rig = Rig::new(Settings::default());
        let link = rig.open();
        rig.mock.deliver(link, Packet::Stream(stream));
        rig.run(1);
        assert!(
            matches!(&rig.notices[..], [Notice::Refused { reason }] if reason.contains(words)),
            "{:?}",
            rig.notices
        );
    }
}

#[test]
fn a_reason_that_quotes_a_peer_is_short_and_safe_to_log() {
    let title = format!("\n\x1b[2J{}", "é".repeat(2000));
    let mut greeting = crate::mock::hello(OwnerSettings::default());
    greeting.extend([sized(title.as_bytes()), vec![0]].concat());
    let mut rig = Rig::new(Settings::default());
    let link = rig.open();

    rig.mock.deliver(link, Packet::Stream(sized(&greeting)));
    rig.run(1);

    let [Notice::Refused { reason }] = &rig.notices[..] else { panic!("{:?}", rig.notices) };
    assert!(reason.contains("[2Jé") && reason.len() <= 800, "{reason:?}");
    assert!(!reason.contains(char::is_control), "{reason:?}");
}

#[test]
fn an_owner_whose_predicted_entities_are_too_large_is_dropped() {
    let mut duel = Duel::new(Settings::default());
    for _ in 0..9 {
        let heavy = (Label("x".repeat(1_000_000)), revenant::ControlledBy(duel.id));
        duel.rig.authority.world_mut().spawn((heavy.0, heavy.1, revenant::Hidden)).unwrap();
    }
    for _ in 0..10 {
        if duel.is_connected() {
            duel.run(1);
        }
    }
    duel.assert_dropped_alone(Cause::OverLimit, "Predicted entities are over");
    assert_eq!(duel.rig.peers[0].owner.status(), Status::Playing);
}
