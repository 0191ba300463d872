//! Messages that a real Owner would not send, and a mock Owner to send them.

use std::time::Duration;

use revenant::{
    Cause, Net, Notice, OwnerId, OwnerSettings, OwnerStats, Settings, Status, disagreement,
    schema::to_bytes,
};

use crate::{
    game::{Chat, Controls, Scrap},
    mock::{Packet, Rig, hello, sized, varints},
};

/// The session of the first connection in a seat.
pub(crate) const SESSION: u8 = 1;
/// The numbers of the game's payload types.
pub(crate) const SHOT: u8 = 0;
const SCRAP: u8 = 1;
const CHAT: u8 = 2;

fn value(value: &impl Net) -> Vec<u8> {
    sized(&to_bytes(value).unwrap())
}

/// A report that acknowledges nothing, and has no input.
pub(crate) fn heartbeat() -> Vec<u8> {
    vec![SESSION, 0, 0, 0, 0, 0, 0]
}

/// A report with the same input for `count` frames up to `frame`.
pub(crate) fn report(frame: u64, input: &Controls, count: usize) -> Packet {
    let [low, high] = (frame as u16).to_le_bytes();
    Packet::Datagram(
        [heartbeat(), vec![0, low, high, 2], value(input), vec![0; count - 1]].concat(),
    )
}

/// The connection's command of this number, on the stream.
pub(crate) fn command(number: u64, frame: u64, command: &Scrap) -> Packet {
    Packet::Stream(sized(&[varints(&[2, number, frame, SCRAP.into()]), value(command)].concat()))
}

pub(crate) fn reliable(encoded_chat: &[u8]) -> Packet {
    Packet::Stream(sized(&[vec![3, CHAT], sized(encoded_chat)].concat()))
}

pub(crate) fn unreliable(number: u8, chat: &Chat) -> Packet {
    Packet::Datagram([vec![SESSION, 1, number, 0, CHAT], value(chat)].concat())
}

pub(crate) fn chat(length: usize) -> Chat {
    Chat("x".repeat(length), Vec::new())
}

/// Settings under which a mock that acknowledges nothing is not dropped as stalled.
pub(crate) fn patient() -> Settings {
    Settings::default().timeout(Duration::from_secs(500))
}

/// A match of a real Owner, the bystander, and a mock one.
pub(crate) struct Duel {
    pub(crate) rig: Rig,
    pub(crate) link: u64,
    pub(crate) id: OwnerId,
}

impl Duel {
    pub(crate) fn new(settings: Settings) -> Self {
        let mut rig = Rig::new(settings);
        let (_, bystander) = rig.join(OwnerSettings::default());
        let link = rig.open();
        rig.mock.deliver(link, Packet::Stream(sized(&hello(OwnerSettings::default()))));
        rig.run(10);
        rig.notices.clear();
        let id = rig.authority.owners().find(|&id| id != bystander).unwrap();
        Self { rig, link, id }
    }

    pub(crate) fn send(&mut self, packet: Packet) {
        self.rig.mock.deliver(self.link, packet);
    }

    /// Runs while the mock keeps its link alive.
    pub(crate) fn run(&mut self, ticks: u64) {
        for _ in 0..ticks {
            self.send(Packet::Datagram(heartbeat()));
            self.rig.run(1);
        }
    }

    #[track_caller]
    pub(crate) fn stats(&self) -> OwnerStats {
        let stats = self.rig.authority.owner_stats(self.id);
        stats.unwrap_or_else(|| panic!("the mock was dropped: {:?}", self.rig.notices))
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.rig.authority.owner_stats(self.id).is_some()
    }

    /// The last tick dropped the mock, it and the Authority's user were told why, and the
    /// bystander plays on.
    #[track_caller]
    pub(crate) fn assert_dropped_alone(&mut self, cause: Cause, words: &str) {
        let closed = self.rig.down.iter().filter(|(_, packet)| matches!(packet, Packet::Closed(_)));
        let [(link, Packet::Closed(reason))] = closed.collect::<Vec<_>>()[..] else {
            panic!("not exactly one link was closed: {:?}", self.rig.notices);
        };
        assert!(*link == self.link && reason.contains(words), "{link}: {reason}");
        let [ended] = &Vec::from_iter(self.rig.authority.disconnections())[..] else {
            panic!("not exactly one link has ended");
        };
        assert_eq!((ended.owner, ended.cause), (Some(self.id), cause));
        assert!(reason.ends_with(&ended.reason), "{reason} is not {ended:?}");
        let notice = Notice::Disconnected { owner: self.id, reason: ended.reason.clone() };
        assert!(self.rig.notices.contains(&notice), "{:?}", self.rig.notices);
        assert_plays_on(&mut self.rig);
    }
}

/// The first real Owner has had no error, and comes to agree with the Authority.
#[track_caller]
pub(crate) fn assert_plays_on(rig: &mut Rig) {
    rig.run(30);
    let peer = &rig.peers[0];
    assert_eq!((peer.owner.status(), &peer.errors[..]), (Status::Playing, &[][..]));
    assert_eq!(peer.owner.newest_frame(), Some(rig.authority.present() - 1));
    // The game never rests, but in some frames of its cycle nothing predicted is on the move.
    let agrees = (0..64).any(|_| {
        rig.run(1);
        disagreement(&rig.authority, &rig.peers[0].owner).is_none()
    });
    assert!(agrees, "{:?}", disagreement(&rig.authority, &rig.peers[0].owner));
}
