//! Transports that count the Authority's bytes and time its datagrams, without changing either.

use std::{
    cell::RefCell,
    collections::HashMap,
    hash::{DefaultHasher, Hasher},
    mem,
    rc::Rc,
    time::Instant,
};

use revenant::transport::{Incoming, LinkId, Transport};

use crate::timing::Durations;

/// At least this many of the newest datagrams are remembered: 20 s of a thousand Owners'.
const REMEMBERED: usize = 1_200_000;

#[derive(Default)]
pub(super) struct Readings {
    pub(super) bytes_sent: u64,
    pub(super) ages: Durations,
    /// When each datagram was handed over, by the hash of its bytes. The second map is the older.
    sent: [HashMap<u64, Instant>; 2],
}

impl Readings {
    fn note_sent(&mut self, datagram: &[u8]) {
        if self.sent[0].len() == REMEMBERED {
            self.sent[1] = mem::take(&mut self.sent[0]);
        }
        self.sent[0].insert(hash(datagram), Instant::now());
        self.bytes_sent += datagram.len() as u64;
    }

    fn note_received(&mut self, datagram: &[u8]) {
        let key = hash(datagram);
        if let Some(sent) = self.sent.iter().find_map(|sent| sent.get(&key)) {
            self.ages.add(sent.elapsed());
        }
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Authority,
    Owner,
    /// An Owner whose datagrams are not timed.
    Untimed,
}

pub(super) struct Metered<T> {
    inner: T,
    end: End,
    readings: Rc<RefCell<Readings>>,
}

impl<T> Metered<T> {
    pub(super) fn new(inner: T, end: End, readings: &Rc<RefCell<Readings>>) -> Self {
        Self { inner, end, readings: Rc::clone(readings) }
    }
}

impl<T: Transport> Transport for Metered<T> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let received = self.inner.receive();
        if let (End::Owner, Some((_, Incoming::Datagram(bytes)))) = (self.end, received) {
            self.readings.borrow_mut().note_received(bytes);
        }
        received
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if self.end == End::Authority {
            self.readings.borrow_mut().note_sent(bytes);
        }
        self.inner.send_datagram(link, bytes);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        let taken = self.inner.send_stream(link, bytes);
        if self.end == End::Authority {
            self.readings.borrow_mut().bytes_sent += taken as u64;
        }
        taken
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.inner.close(link, reason);
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.inner.datagram_bytes_max(link)
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.inner.datagram_room(link)
    }

    fn close_cause(&self, link: LinkId) -> Option<revenant::Cause> {
        self.inner.close_cause(link)
    }

    fn peer_address(&self, link: LinkId) -> Option<std::net::SocketAddr> {
        self.inner.peer_address(link)
    }

    fn flush(&mut self) {
        self.inner.flush();
    }
}
