//! A transport whose other end is the test, and a match that runs over it.

use std::{collections::VecDeque, time::Duration};

use revenant::{
    Authority, Error, Notice, Owner, OwnerId, OwnerSettings, Settings, Status,
    transport::{Incoming, LinkId, Transport},
};

use super::game::{Controls, Skirmish};

pub(crate) const TICK: Duration = Duration::from_nanos(16_666_667);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Packet {
    #[default]
    Opened,
    Datagram(Vec<u8>),
    Stream(Vec<u8>),
    Closed(String),
}

#[derive(Default)]
pub(crate) struct Mock {
    incoming: VecDeque<(u64, Packet)>,
    lent: Packet,
    pub(crate) sent: Vec<(u64, Packet)>,
    /// The link whose stream takes nothing.
    pub(crate) stalled: Option<u64>,
}

impl Mock {
    pub(crate) fn deliver(&mut self, link: u64, packet: Packet) {
        self.incoming.push_back((link, packet));
    }

    pub(crate) fn undelivered(&self) -> usize {
        self.incoming.len()
    }
}

impl Transport for Mock {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let link;
        (link, self.lent) = self.incoming.pop_front()?;
        let incoming = match &self.lent {
            Packet::Opened => Incoming::Opened,
            Packet::Datagram(bytes) => Incoming::Datagram(bytes),
            Packet::Stream(bytes) => Incoming::Stream(bytes),
            Packet::Closed(reason) => Incoming::Closed(reason),
        };
        Some((LinkId::new(link), incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        assert!(bytes.len() <= self.datagram_bytes_max(link), "a datagram of {}", bytes.len());
        self.sent.push((link.number(), Packet::Datagram(bytes.to_vec())));
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        if self.stalled == Some(link.number()) {
            return 0;
        }
        self.sent.push((link.number(), Packet::Stream(bytes.to_vec())));
        bytes.len()
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.incoming.retain(|(other, _)| *other != link.number());
        self.sent.push((link.number(), Packet::Closed(reason.to_owned())));
    }
}

/// Numbers as LEB128, one after another.
pub(crate) fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for mut number in numbers.iter().copied() {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    bytes
}

/// Bytes behind their length, which is also how the stream frames a message.
pub(crate) fn sized(bytes: &[u8]) -> Vec<u8> {
    [&varints(&[bytes.len() as u64]), bytes].concat()
}

/// The whole messages at the start of `stream`, each with its kind first.
pub(crate) fn messages_in(mut stream: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let head = stream.split_off(..=stream.iter().take(4).position(|&byte| byte < 0x80)?)?;
        stream.split_off(..head.iter().rfold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)))
    })
}

/// The first message of an Owner with these settings.
pub(crate) fn hello(settings: OwnerSettings) -> Vec<u8> {
    let mut peer = Peer::new(settings, 0);
    peer.update(Duration::ZERO);
    let [(_, Packet::Stream(stream))] = &peer.mock.sent[..] else { panic!("no hello was sent") };
    messages_in(stream).flatten().copied().collect()
}

/// A real Owner on a mock transport.
pub(crate) struct Peer {
    pub(crate) owner: Owner<Skirmish>,
    pub(crate) mock: Mock,
    pub(crate) link: u64,
    pub(crate) input: Controls,
    pub(crate) errors: Vec<Error>,
}

impl Peer {
    pub(crate) fn new(settings: OwnerSettings, link: u64) -> Self {
        let (owner, mut mock) = (Owner::new(Skirmish, settings).unwrap(), Mock::default());
        mock.deliver(link, Packet::Opened);
        Self { owner, mock, link, input: Controls::default(), errors: Vec::new() }
    }

    pub(crate) fn update(&mut self, now: Duration) {
        self.errors.extend(self.owner.update(now, &mut self.mock, self.input.clone()).err());
    }
}

/// An Authority with real Owners on some links, and the test on any others.
pub(crate) struct Rig {
    pub(crate) authority: Authority<Skirmish>,
    pub(crate) mock: Mock,
    pub(crate) now: Duration,
    pub(crate) peers: Vec<Peer>,
    pub(crate) notices: Vec<Notice>,
    /// What the Authority and the real Owners sent in the last tick.
    pub(crate) down: Vec<(u64, Packet)>,
    pub(crate) up: Vec<(u64, Packet)>,
    pub(crate) loses_reports: bool,
    links: u64,
}

impl Rig {
    pub(crate) fn new(settings: Settings) -> Self {
        let authority = Authority::new(Skirmish, settings).unwrap();
        let (mock, now, peers, notices, down, up, links) = Default::default();
        Self { authority, mock, now, peers, notices, down, up, loses_reports: false, links }
    }

    pub(crate) fn open(&mut self) -> u64 {
        self.links += 1;
        self.mock.deliver(self.links, Packet::Opened);
        self.links
    }

    /// Adds a real Owner, and returns its place in `peers`.
    pub(crate) fn add(&mut self, settings: OwnerSettings) -> usize {
        let link = self.open();
        self.peers.push(Peer::new(settings, link));
        self.peers.len() - 1
    }

    /// Adds a real Owner, and runs until it plays.
    pub(crate) fn join(&mut self, settings: OwnerSettings) -> (usize, OwnerId) {
        let place = self.add(settings);
        self.run(30);
        assert_eq!(self.peers[place].owner.status(), Status::Playing);
        (place, self.peers[place].owner.id().unwrap())
    }

    pub(crate) fn run(&mut self, ticks: u64) {
        (0..ticks).for_each(|_| self.pass(TICK));
    }

    /// Lets time pass, and updates the Authority and then each real Owner.
    pub(crate) fn pass(&mut self, time: Duration) {
        self.now += time;
        self.authority.update(self.now, &mut self.mock).unwrap();
        self.notices.extend(self.authority.notices());
        self.down = std::mem::take(&mut self.mock.sent);
        self.up.clear();
        for peer in &mut self.peers {
            for (link, packet) in self.down.iter().filter(|(link, _)| *link == peer.link) {
                peer.mock.deliver(*link, packet.clone());
            }
            peer.update(self.now);
            self.up.append(&mut peer.mock.sent);
        }
        self.up
            .retain(|(_, packet)| !(self.loses_reports && matches!(packet, Packet::Datagram(_))));
        self.up.iter().for_each(|(link, packet)| self.mock.deliver(*link, packet.clone()));
    }
}
