//! Hashing what a run does, the same way on every machine.
//!
//! The digest covers every datagram, the length of every stream write, every committed world and every change
//! reported, and a steady match's last world and its traffic in bytes. The stream's bytes are left out, since they
//! carry the random seat keys.

use revenant::transport::{Incoming, LinkId, Transport};

use crate::Endpoint;

/// A hash of two words, in order.
pub(super) fn mix(first: u64, second: u64) -> u64 {
    let product = u128::from(first ^ 0x9e37_79b9_7f4a_7c15) * 0xbf58_476d_1ce4_e5b9;
    let folded = (product >> 64) as u64 ^ product as u64;
    let product = u128::from(folded ^ second) * 0x94d0_49bb_1331_11eb;
    (product >> 64) as u64 ^ product as u64
}

#[derive(Debug, Default)]
pub(super) struct Digest(u64);

impl Digest {
    pub(super) fn word(&mut self, word: u64) {
        self.0 = mix(self.0, word);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.word(u64::from_le_bytes(*word)));
        self.word(rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)));
    }

    pub(super) fn value(&self) -> u64 {
        self.0
    }
}

/// An endpoint that hashes what is sent. Of the stream it takes only the lengths, since the
/// handshakes there carry the seat keys.
pub(super) struct Tap<'a> {
    endpoint: &'a mut Endpoint,
    digest: &'a mut Digest,
    /// The datagrams that have come in.
    pub(super) received: Vec<Vec<u8>>,
}

impl<'a> Tap<'a> {
    pub(super) fn new(endpoint: &'a mut Endpoint, digest: &'a mut Digest) -> Self {
        Self { endpoint, digest, received: Vec::new() }
    }
}

impl Transport for Tap<'_> {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let incoming = self.endpoint.receive();
        if let Some((_, Incoming::Datagram(bytes))) = &incoming {
            self.received.push(bytes.to_vec());
        }
        incoming
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.digest.bytes(bytes);
        self.endpoint.send_datagram(link, bytes);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.digest.word(bytes.len() as u64);
        self.endpoint.send_stream(link, bytes)
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.digest.bytes(reason.as_bytes());
        self.endpoint.close(link, reason);
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.endpoint.datagram_bytes_max(link)
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.endpoint.datagram_room(link)
    }
}
