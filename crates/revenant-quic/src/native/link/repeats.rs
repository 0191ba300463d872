//! Sends a handshake's packets again, at a steady pace, until it is done.
//!
//! QUIC doubles its wait after each loss, which leaves it five tries in five seconds. Where half of
//! all packets are lost, most handshakes need more. A packet that arrives twice is discarded, so an
//! exact copy is safe with any peer.
//!
//! A server must not send an unproved address more than three times what came from it (RFC 9000,
//! section 8.1). quinn keeps to that for the packets that it sees. So a server pays for its copies
//! only with the client's own copies, which quinn is not shown.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use quinn_proto::{Side, Transmit};

/// Most handshakes are answered sooner, and send no copy.
const FIRST_WAIT: Duration = Duration::from_millis(200);
/// A client's copies then take 12 kB/s, which is the lowest sending rate of a link.
const INTERVAL: Duration = Duration::from_millis(100);
const AMPLIFICATION_MAX: usize = 3;
/// A datagram with a client's first message is padded to this (RFC 9000, section 14.1).
const FIRST_DATAGRAM_BYTES_MIN: usize = 1200;
/// Holds a long chain of certificates. QUIC alone repeats what lies beyond.
const SERVER_DATAGRAMS_MAX: usize = 8;

pub(super) struct Repeats {
    side: Side,
    /// The datagrams to copy, with the next one first.
    kept: VecDeque<(Transmit, Vec<u8>)>,
    /// quinn's count of the TLS frames that it has sent, as of the last datagram.
    tls_frames: u64,
    next_at: Instant,
    /// On a server, the client's last padded datagram, by which a copy is known.
    last_received: Vec<u8>,
    /// On a server, how many bytes of copies the client has paid for.
    credit: usize,
    has_repeated: bool,
}

impl Repeats {
    pub(super) fn new(now: Instant, side: Side) -> Self {
        Self {
            side,
            kept: VecDeque::new(),
            tls_frames: 0,
            next_at: now + FIRST_WAIT,
            last_received: Vec::new(),
            credit: 0,
            has_repeated: false,
        }
    }

    /// Notes a datagram that quinn has sent, and keeps it if it raised the count of TLS frames.
    pub(super) fn note_sent(&mut self, transmit: Transmit, buffer: &[u8], tls_frames: u64) {
        if tls_frames == self.tls_frames {
            return;
        }
        self.tls_frames = tls_frames;
        // Each of a client's messages fits one datagram, and shows that the one before is done.
        if self.side.is_client() {
            self.kept.clear();
        }
        if self.kept.len() < SERVER_DATAGRAMS_MAX {
            let bytes = buffer[..transmit.size].to_vec();
            self.kept.push_back((transmit, bytes));
        }
    }

    /// Notes a datagram from the peer. If it is a copy that pays for ours, quinn must not see it.
    pub(super) fn takes_as_payment(&mut self, datagram: &[u8]) -> bool {
        if self.side.is_client() || datagram.len() < FIRST_DATAGRAM_BYTES_MIN {
            return false;
        }
        if datagram != self.last_received {
            self.last_received = datagram.to_vec();
            return false;
        }
        self.credit = self.credit.saturating_add(AMPLIFICATION_MAX * datagram.len());
        true
    }

    /// When copies are due, if there are any to send.
    pub(super) fn due_at(&self) -> Option<Instant> {
        let (_, next) = self.kept.front()?;
        (self.side.is_client() || next.len() <= self.credit).then_some(self.next_at)
    }

    /// Hands `send` the copies that are due, and says whether there were any.
    pub(super) fn send_due(
        &mut self,
        now: Instant,
        mut send: impl FnMut(&Transmit, &[u8]),
    ) -> bool {
        let mut sent = 0;
        while sent < self.kept.len().min(AMPLIFICATION_MAX)
            && self.due_at().is_some_and(|due| due <= now)
        {
            let (transmit, bytes) = &self.kept[0];
            send(transmit, bytes);
            self.credit = self.credit.saturating_sub(bytes.len());
            self.kept.rotate_left(1);
            sent += 1;
        }
        if sent > 0 {
            self.next_at = now + INTERVAL;
            self.has_repeated = true;
        }
        sent > 0
    }

    /// Whether any copy has been sent.
    pub(super) fn has_repeated(&self) -> bool {
        self.has_repeated
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    /// Notes a full datagram of this byte.
    fn note_sent(repeats: &mut Repeats, byte: u8, tls_frames: u64) {
        let destination = (Ipv4Addr::LOCALHOST, 1).into();
        let transmit =
            Transmit { destination, ecn: None, size: 1200, segment_size: None, src_ip: None };
        repeats.note_sent(transmit, &[byte; 1200], tls_frames);
    }

    /// The first byte of each copy that is sent in this span of milliseconds.
    fn copies(repeats: &mut Repeats, start: Instant, span: std::ops::Range<u64>) -> Vec<u8> {
        let mut copies = Vec::new();
        for millisecond in span {
            let now = start + Duration::from_millis(millisecond);
            repeats.send_due(now, |_, bytes| copies.push(bytes[0]));
        }
        copies
    }

    #[test]
    fn a_client_repeats_its_newest_message_at_a_steady_pace() {
        let start = Instant::now();
        let mut repeats = Repeats::new(start, Side::Client);
        note_sent(&mut repeats, 1, 1);
        assert!(copies(&mut repeats, start, 0..200).is_empty());
        assert_eq!(copies(&mut repeats, start, 200..500), [1; 3]);

        note_sent(&mut repeats, 2, 2);
        let only_an_acknowledgement = 3;
        note_sent(&mut repeats, only_an_acknowledgement, 2);

        assert_eq!(copies(&mut repeats, start, 500..4500), [2; 40]);
    }

    #[test]
    fn a_server_sends_its_datagrams_in_turn_and_three_for_each_copy_that_it_gets() {
        let start = Instant::now();
        let mut repeats = Repeats::new(start, Side::Server);
        assert!(!repeats.takes_as_payment(&[9; 1200]), "quinn counts the first one");
        for number in 1..=4 {
            note_sent(&mut repeats, number, number.into());
        }
        assert_eq!(repeats.due_at(), None);

        assert!(repeats.takes_as_payment(&[9; 1200]));
        assert!(!repeats.takes_as_payment(&[8; 50]));
        assert!(repeats.takes_as_payment(&[9; 1200]));

        assert_eq!(copies(&mut repeats, start, 0..5000), [1, 2, 3, 4, 1, 2]);
    }
}
