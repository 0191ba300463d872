//! What is on its way to one end of the network, in order of arrival.
//!
//! Things due at the same time arrive in the order they were sent, which makes a run repeatable.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use revenant::transport::LinkId;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arrival {
    Opened,
    Datagram(Vec<u8>),
    /// This many more of the lane's stream bytes have arrived.
    Stream(usize),
    /// The other end's notice, which a partition holds up.
    Closed(String),
    /// The link's own failure, which nothing holds up.
    Cut,
}

#[derive(Default)]
pub(super) struct Arrivals {
    queue: BinaryHeap<Reverse<(Duration, u64, LinkId, Arrival)>>,
    pushed: u64,
    /// Emptied datagram buffers, kept to save an allocation per datagram.
    spare: Vec<Vec<u8>>,
}

impl Arrivals {
    pub(super) fn push(&mut self, due: Duration, link: LinkId, arrival: Arrival) {
        self.queue.push(Reverse((due, self.pushed, link, arrival)));
        self.pushed += 1;
    }

    pub(super) fn push_datagram(&mut self, due: Duration, link: LinkId, bytes: &[u8]) {
        let mut buffer = self.spare.pop().unwrap_or_default();
        buffer.extend_from_slice(bytes);
        self.push(due, link, Arrival::Datagram(buffer));
    }

    pub(super) fn pop(&mut self, now: Duration) -> Option<(LinkId, Arrival)> {
        self.queue.peek().filter(|Reverse((due, ..))| *due <= now)?;
        self.queue.pop().map(|Reverse((_, _, link, arrival))| (link, arrival))
    }

    pub(super) fn recycle(&mut self, mut buffer: Vec<u8>) {
        buffer.clear();
        self.spare.push(buffer);
    }
}
