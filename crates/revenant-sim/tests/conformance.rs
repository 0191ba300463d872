//! The conformance suite passes sound transports and names the fault in broken ones.

use std::cell::RefCell;
use std::time::Duration;

use revenant::transport::{Both, Incoming, LinkId, Memory, Offline, Transport};
use revenant_sim::{Conditions, Network, Violation, conformance};

#[test]
fn memory_conforms() -> Result<(), Violation> {
    conformance::check(Memory::pair, |_| {})
}

#[test]
fn either_side_of_both_conforms() -> Result<(), Violation> {
    let as_first = |(listener, client)| (Both::new(listener, Offline), client);
    let as_second = |(listener, client)| (Both::new(Offline, listener), client);
    conformance::check(|| as_first(Memory::pair()), |_| {})?;
    conformance::check(|| as_second(Memory::pair()), |_| {})
}

#[test]
fn both_keeps_equally_numbered_links_apart() -> Result<(), Violation> {
    let (first, second) = (Memory::new(), Memory::new());
    let clients = vec![first.connect(), second.connect(), first.connect(), second.connect()];
    conformance::check_listener(Both::new(first, second), clients, |_| {})
}

fn hostile() -> Conditions {
    Conditions::default()
        .rtt(Duration::from_millis(100))
        .jitter(Duration::from_millis(30))
        .loss(0.1)
        .burst_loss(0.01, 5)
        .duplication(0.1)
        .reordering(0.1, Duration::from_millis(200))
        .bandwidth(32_000)
        .stream_room(16_000)
        .stream_full(0.3)
}

#[test]
fn the_network_conforms_when_perfect_and_when_hostile() -> Result<(), Violation> {
    for (seed, conditions) in (0..8).zip([Conditions::default(), hostile()].into_iter().cycle()) {
        let current = RefCell::new(Network::new(seed));
        let connect = || {
            current.replace(Network::new(seed));
            (current.borrow().listener(), current.borrow().connect(conditions))
        };
        let wait = |duration| current.borrow().advance_to(current.borrow().now() + duration);
        conformance::check(connect, wait)?;

        let (listener, first) = connect();
        let clients = vec![first, current.borrow().connect(conditions)];
        conformance::check_listener(listener, clients, wait)?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    TruncatesDatagrams,
    ReversesWrites,
    DiscardsWhenFull,
    ForgetsTheReason,
    HidesOpened,
    IgnoresTheLink,
    NeverHasRoom,
}

struct Broken(Memory, Fault);

impl Transport for Broken {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        self.0.receive().filter(|event| (self.1, event.1) != (Fault::HidesOpened, Incoming::Opened))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        let limit = if self.1 == Fault::TruncatesDatagrams { 1000 } else { usize::MAX };
        let link = if self.1 == Fault::IgnoresTheLink { LinkId::new(0) } else { link };
        self.0.send_datagram(link, &bytes[..bytes.len().min(limit)]);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        match self.1 {
            Fault::ReversesWrites => {
                self.0.send_stream(link, &bytes.iter().rev().copied().collect::<Vec<_>>())
            }
            Fault::DiscardsWhenFull => self.0.send_stream(link, bytes).max(bytes.len()),
            _ => self.0.send_stream(link, bytes),
        }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.0.close(link, if self.1 == Fault::ForgetsTheReason { "closed" } else { reason });
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        if self.1 == Fault::NeverHasRoom { 0 } else { self.0.datagram_room(link) }
    }
}

#[test]
fn each_broken_transport_fails_the_claim_it_breaks() {
    for (fault, claim) in [
        (Fault::HidesOpened, "a link opens once at each end"),
        (Fault::TruncatesDatagrams, "datagrams arrive whole"),
        (Fault::NeverHasRoom, "datagrams arrive whole"),
        (Fault::ReversesWrites, "the stream arrives complete and in order"),
        (Fault::DiscardsWhenFull, "an unread stream fills up and loses nothing"),
        (Fault::IgnoresTheLink, "calls on an unknown link do nothing"),
        (Fault::ForgetsTheReason, "the listener's reason reaches the client"),
    ] {
        let connect = || {
            let (listener, client) = Memory::pair();
            (Broken(listener, fault), client)
        };
        assert_eq!(conformance::check(connect, |_| {}).unwrap_err().claim, claim);
    }
}
