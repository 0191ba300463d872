//! The handshake can grow: each end passes over what a later version adds.

use revenant::{Cause, Notice, OwnerSettings, Settings, Status};

use crate::mock::{Packet, Peer, Rig, TICK, hello, messages_in, sized, varints};

/// The kind, the greeting, the oldest and newest version, the capabilities and no extensions.
const HELLO_START: &[u8] = b"\0RVNT\x02\x02\0\0";

/// An extension with a number that no version has.
fn unknown_extension() -> Vec<u8> {
    [varints(&[900]), sized(b"from the future")].concat()
}

/// Greets an Authority as an Owner of these versions that has every capability, and an extension.
fn greet(versions: [u64; 2]) -> Rig {
    let today = hello(OwnerSettings::default());
    let rest = today.strip_prefix(HELLO_START).unwrap();
    let offer = varints(&[versions[0], versions[1], u64::MAX]);
    let greeting = [b"\0RVNT", &offer[..], &sized(&unknown_extension()), rest].concat();
    let mut rig = Rig::new(Settings::default());
    let link = rig.open();
    rig.mock.deliver(link, Packet::Stream(sized(&greeting)));
    rig.run(1);
    rig
}

fn welcome(rig: &mut Rig) -> Vec<u8> {
    for _ in 0..10 {
        if let Some((_, Packet::Stream(stream))) = rig.down.first() {
            return messages_in(stream).next().unwrap().to_vec();
        }
        rig.run(1);
    }
    panic!("no welcome was sent: {:?}", rig.notices);
}

#[test]
fn a_later_owner_is_welcomed_in_the_newest_common_version_with_no_unknown_capability() {
    let mut rig = greet([2, 9]);

    assert_eq!(welcome(&mut rig)[1..3], [2, 0]);
}

#[test]
fn an_owner_with_no_version_in_common_is_told_both_ranges() {
    let rig = greet([3, 9]);

    assert_eq!(rig.authority.disconnections().next().unwrap().cause, Cause::WrongVersion);
    let [Notice::Refused { reason }] = &rig.notices[..] else { panic!("{:?}", rig.notices) };
    assert!(reason.contains("3 to 9") && reason.contains("1 to 2"), "{reason}");
}

#[test]
fn an_owner_passes_over_an_extension_of_a_later_authority() {
    let today = welcome(&mut greet([2, 2]));
    let (start, area_bytes) = (&today[..3], usize::from(today[3]));
    let (area, rest) = today[4..].split_at(area_bytes);
    let later = [start, &sized(&[&unknown_extension(), area].concat()), rest].concat();
    let mut peer = Peer::new(OwnerSettings::default(), 1);

    peer.mock.deliver(1, Packet::Stream(sized(&later)));
    peer.update(TICK);

    assert_eq!((peer.owner.status(), &peer.errors[..]), (Status::Loading, &[][..]));
}

#[test]
fn an_owner_that_a_first_release_refuses_knows_that_it_is_for_the_version() {
    let mut peer = Peer::new(OwnerSettings::default(), 1);
    peer.update(TICK);

    let refusal = "the Authority speaks protocol 1 and the Owner speaks 2";
    peer.mock.deliver(1, Packet::Closed(refusal.into()));
    peer.update(TICK * 2);

    assert_eq!(peer.owner.cause(), Some(Cause::WrongVersion));
}
