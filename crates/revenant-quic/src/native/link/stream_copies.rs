//! Sends the first packets of the stream again, while a new link has nothing else to carry.
//!
//! They hold the greeting and the user's hello, for which the other end waits only a few seconds.
//! QUIC needs a round trip to find each loss, and on a long or very lossy path a few losses would
//! use up that time. A packet that arrives twice is discarded.

use quinn_proto::{FrameStats, Transmit};

/// More than this at once is no hello, and QUIC alone repeats it.
const KEPT_BYTES_MAX: usize = 4 << 10;
/// All that a link ever spends on copies.
const ALLOWANCE_BYTES: usize = 16 << 10;

pub(super) struct StreamCopies {
    /// The stream's packets whose fate is not known yet.
    kept: Vec<(Transmit, Vec<u8>)>,
    /// quinn's count of the stream frames that it has sent, as of the last packet.
    stream_frames: u64,
    allowance: usize,
}

impl StreamCopies {
    pub(super) fn new() -> Self {
        Self { kept: Vec::new(), stream_frames: 0, allowance: ALLOWANCE_BYTES }
    }

    /// Whether the link is past its start, so that nothing more needs noting.
    pub(super) fn is_over(&self) -> bool {
        self.allowance == 0
    }

    /// Notes what quinn has sent, with its counts since the link began.
    pub(super) fn note_sent(&mut self, transmit: Transmit, buffer: &[u8], frames: &FrameStats) {
        if frames.datagram > 0 {
            return self.stop();
        }
        if frames.stream == self.stream_frames {
            return;
        }
        self.stream_frames = frames.stream;
        if self.kept_bytes() + transmit.size > KEPT_BYTES_MAX {
            return self.stop();
        }
        let bytes = buffer[..transmit.size].to_vec();
        self.kept.push((transmit, bytes));
    }

    /// Forgets the packets so far, since QUIC knows whether they arrived.
    pub(super) fn settle(&mut self) {
        self.kept.clear();
    }

    /// Hands `send` a copy of each packet that may have been lost.
    pub(super) fn send(&mut self, mut send: impl FnMut(&Transmit, &[u8])) {
        let Some(left) = self.allowance.checked_sub(self.kept_bytes()) else { return self.stop() };
        self.allowance = left;
        for (transmit, bytes) in &self.kept {
            send(transmit, bytes);
        }
    }

    fn kept_bytes(&self) -> usize {
        self.kept.iter().map(|(_, bytes)| bytes.len()).sum()
    }

    fn stop(&mut self) {
        self.kept = Vec::new();
        self.allowance = 0;
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    /// Notes a packet of 1,000 bytes, after which quinn has sent this many frames in all.
    fn note_sent(copies: &mut StreamCopies, stream_frames: u64, datagram_frames: u64) {
        let destination = (Ipv4Addr::LOCALHOST, 1).into();
        let transmit =
            Transmit { destination, ecn: None, size: 1000, segment_size: None, src_ip: None };
        let mut frames = FrameStats::default();
        frames.stream = stream_frames;
        frames.datagram = datagram_frames;
        copies.note_sent(transmit, &[0; 1000], &frames);
    }

    fn count(copies: &mut StreamCopies, rounds: usize) -> usize {
        let mut count = 0;
        for _ in 0..rounds {
            copies.send(|_, _| count += 1);
        }
        count
    }

    #[test]
    fn the_streams_packets_are_copied_until_they_are_settled_or_the_allowance_is_spent() {
        let mut copies = StreamCopies::new();
        for stream_frames in [1, 1, 2] {
            note_sent(&mut copies, stream_frames, 0);
        }
        assert_eq!(count(&mut copies, 3), 6);

        copies.settle();
        assert_eq!(count(&mut copies, 3), 0);

        note_sent(&mut copies, 3, 0);
        assert_eq!(count(&mut copies, 100), 10);
        assert!(copies.is_over());
    }

    #[test]
    fn nothing_is_copied_once_datagrams_or_a_long_stream_flow() {
        let mut playing = StreamCopies::new();
        note_sent(&mut playing, 1, 0);
        note_sent(&mut playing, 1, 1);
        let mut loading = StreamCopies::new();
        for stream_frames in 1..=5 {
            note_sent(&mut loading, stream_frames, 0);
        }

        for mut copies in [playing, loading] {
            assert_eq!(count(&mut copies, 1), 0);
            assert!(copies.is_over());
        }
    }
}
