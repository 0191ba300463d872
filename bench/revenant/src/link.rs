//! The harness's link as a Revenant transport.

use meter::replication::Message;
use revenant::transport::{Incoming, LinkId, Transport};
use workload::DATAGRAM;

pub enum Packet {
    Opened,
    Datagram(Vec<u8>),
    Stream(Vec<u8>),
}

impl Packet {
    pub fn incoming(&self) -> Incoming<'_> {
        match self {
            Self::Opened => Incoming::Opened,
            Self::Datagram(bytes) => Incoming::Datagram(bytes),
            Self::Stream(bytes) => Incoming::Stream(bytes),
        }
    }
}

impl Message for Packet {
    fn size(&self) -> usize {
        match self {
            Self::Opened => 0,
            Self::Datagram(bytes) | Self::Stream(bytes) => bytes.len(),
        }
    }

    fn reliable(&self) -> bool {
        !matches!(self, Self::Datagram(_))
    }
}

/// The packets of one update, each with its client.
pub struct Link<'a, I> {
    inbox: I,
    current: Option<Packet>,
    outbox: &'a mut Vec<(usize, Packet)>,
    /// The buffers of datagrams that have been read. A real transport reuses its buffers too.
    spare: &'a mut Vec<Vec<u8>>,
}

impl<'a, I> Link<'a, I> {
    pub fn new(
        inbox: I,
        outbox: &'a mut Vec<(usize, Packet)>,
        spare: &'a mut Vec<Vec<u8>>,
    ) -> Self {
        Self { inbox, current: None, outbox, spare }
    }
}

impl<I: Iterator<Item = (usize, Packet)>> Transport for Link<'_, I> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if let Some(Packet::Datagram(buffer)) = self.current.take() {
            self.spare.push(buffer);
        }
        let (client, packet) = self.inbox.next()?;
        Some((LinkId::new(client as u64), self.current.insert(packet).incoming()))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        let mut buffer = self.spare.pop().unwrap_or_else(|| Vec::with_capacity(DATAGRAM));
        bytes.clone_into(&mut buffer);
        self.outbox.push((link.number() as usize, Packet::Datagram(buffer)));
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.outbox.push((link.number() as usize, Packet::Stream(bytes.to_vec())));
        bytes.len()
    }

    fn close(&mut self, _: LinkId, reason: &str) {
        panic!("a link was closed: {reason}");
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM
    }
}
