//! A transport on which some links carry nothing for now.

use crate::{
    id::Frame,
    transport::{Incoming, LinkId, Transport},
};

/// A new member's welcome tells it of its seat. So that waits, like any news of a birth, until its frame has committed.
pub(crate) struct Withheld<'a> {
    pub(crate) transport: &'a mut dyn Transport,
    /// Each with the frame that its member joined in.
    pub(crate) links: &'a [(LinkId, Frame)],
}

impl Withheld<'_> {
    fn is_open(&self, link: LinkId) -> bool {
        self.links.iter().all(|&(other, _)| other != link)
    }
}

impl Transport for Withheld<'_> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        self.transport.receive()
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if self.is_open(link) {
            self.transport.send_datagram(link, bytes);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        if self.is_open(link) { self.transport.send_stream(link, bytes) } else { 0 }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.transport.close(link, reason);
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.transport.datagram_bytes_max(link)
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.transport.datagram_room(link)
    }
}
