//! Two transports joined into one.
//!
//! The lowest bit of a link's number says which transport it belongs to, so no table is needed.

use std::net::SocketAddr;

use super::{Cause, Incoming, LinkId, Transport};

/// Two transports as one: a Host serves its own Owner over [`Memory`](super::Memory) and the rest
/// over a socket.
///
/// Link `n` of the first is link `2n` here, and link `n` of the second is `2n + 1`, so both must
/// number their links below 2<sup>63</sup>.
///
/// ```
/// # use revenant::transport::{Both, Memory};
/// # let (quic, steam) = (Memory::new(), Memory::new());
/// let listener = Both::new(quic, steam);
/// ```
#[derive(Debug)]
pub struct Both<A, B> {
    first: A,
    second: B,
    second_leads: bool,
}

impl<A, B> Both<A, B> {
    /// Joins two transports.
    pub fn new(first: A, second: B) -> Self {
        Self { first, second, second_leads: false }
    }

    /// The first transport.
    pub fn first(&self) -> &A {
        &self.first
    }

    /// The second transport.
    pub fn second(&self) -> &B {
        &self.second
    }
}

enum Inner {
    First(LinkId),
    Second(LinkId),
}

fn inner(link: LinkId) -> Inner {
    let inner = LinkId::new(link.number() >> 1);
    if link.number() & 1 == 0 { Inner::First(inner) } else { Inner::Second(inner) }
}

fn receive_from(transport: &mut impl Transport, side: u64) -> Option<(LinkId, Incoming<'_>)> {
    let (link, incoming) = transport.receive()?;
    Some((LinkId::new(link.number() << 1 | side), incoming))
}

impl<A: Transport, B: Transport> Transport for Both<A, B> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        // They take turns, so that a busy one cannot starve the other.
        self.second_leads = !self.second_leads;
        if self.second_leads {
            receive_from(&mut self.second, 1).or_else(|| receive_from(&mut self.first, 0))
        } else {
            receive_from(&mut self.first, 0).or_else(|| receive_from(&mut self.second, 1))
        }
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        match inner(link) {
            Inner::First(link) => self.first.send_datagram(link, bytes),
            Inner::Second(link) => self.second.send_datagram(link, bytes),
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        match inner(link) {
            Inner::First(link) => self.first.send_stream(link, bytes),
            Inner::Second(link) => self.second.send_stream(link, bytes),
        }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        match inner(link) {
            Inner::First(link) => self.first.close(link, reason),
            Inner::Second(link) => self.second.close(link, reason),
        }
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        match inner(link) {
            Inner::First(link) => self.first.datagram_bytes_max(link),
            Inner::Second(link) => self.second.datagram_bytes_max(link),
        }
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        match inner(link) {
            Inner::First(link) => self.first.datagram_room(link),
            Inner::Second(link) => self.second.datagram_room(link),
        }
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        match inner(link) {
            Inner::First(link) => self.first.close_cause(link),
            Inner::Second(link) => self.second.close_cause(link),
        }
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        match inner(link) {
            Inner::First(link) => self.first.peer_address(link),
            Inner::Second(link) => self.second.peer_address(link),
        }
    }

    fn flush(&mut self) {
        self.first.flush();
        self.second.flush();
    }
}
