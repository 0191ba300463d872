//! Pings a peer whose answer is missing, so that a lossy link neither stalls nor looks dead.
//!
//! QUIC finds that a packet was lost when a later one is acknowledged. With nothing more to send it
//! probes instead, and doubles its wait each time. A link that is busy, or whose peer answers, gets
//! few pings from here or none.
//!
//! An outage fills the congestion window, behind which quinn holds pings and acknowledgements too.
//! Each end would then wait for the other until the link timed out, so a few packets pass the window.

use std::time::{Duration, Instant};

use quinn_proto::ConnectionStats;

/// The longest pause in sending while the stream's newest packet may have been lost.
const STREAM_INTERVAL: Duration = Duration::from_millis(50);
/// A little longer than a keep-alive takes to be answered.
const SILENCE_TOLERATED: Duration = Duration::from_millis(1500);
const SILENCE_INTERVAL: Duration = Duration::from_millis(100);
/// The longest pause in sending while the window is full.
const BLOCKED_INTERVAL: Duration = Duration::from_millis(250);
/// Longer than any outage that a link survives. QUIC keeps a note of each packet that a peer does not acknowledge.
const UNACKNOWLEDGED_TIME_MAX: Duration = Duration::from_secs(10);

/// One of quinn's counters, and when it last grew.
struct Counter {
    count: u64,
    grew_at: Instant,
}

impl Counter {
    fn observe(&mut self, now: Instant, count: u64) {
        if count != self.count {
            *self = Self { count, grew_at: now };
        }
    }
}

pub(super) struct Probes {
    received: Counter,
    stream_sent: Counter,
    /// All that the peer must acknowledge.
    sent: Counter,
    packets_sent: Counter,
}

impl Probes {
    pub(super) fn new(now: Instant) -> Self {
        let counter = || Counter { count: 0, grew_at: now };
        Self {
            received: counter(),
            stream_sent: counter(),
            sent: counter(),
            packets_sent: counter(),
        }
    }

    /// Notes what has been sent and received. `now` is the time that quinn was given for sending.
    pub(super) fn observe(&mut self, now: Instant, stats: &ConnectionStats) {
        let frames = &stats.frame_tx;
        self.received.observe(now, stats.udp_rx.datagrams);
        self.packets_sent.observe(now, stats.udp_tx.datagrams);
        self.stream_sent.observe(now, frames.stream);
        self.sent.observe(now, frames.stream + frames.datagram + frames.ping);
    }

    /// Notes a ping, which quinn may have to hold back.
    pub(super) fn note_ping(&mut self, now: Instant) {
        self.sent.grew_at = now;
    }

    /// Whether QUIC knows the fate of all the stream, given when the newest packet that has been
    /// acknowledged was sent.
    pub(super) fn is_settled(&self, newest_acked: Instant) -> bool {
        self.stream_sent.count == 0 || self.stream_sent.grew_at <= newest_acked
    }

    /// Whether the next batch of packets may pass a full window.
    pub(super) fn may_pass_window(&self, now: Instant, newest_acked: Instant) -> bool {
        self.packets_sent.grew_at + BLOCKED_INTERVAL <= now
            && now < newest_acked + UNACKNOWLEDGED_TIME_MAX
    }

    /// When to ping at the latest, while datagrams wait for the window.
    pub(super) fn due_when_blocked(&self) -> Instant {
        self.sent.grew_at + BLOCKED_INTERVAL
    }

    /// When to ping.
    pub(super) fn due_at(&self, newest_acked: Instant) -> Instant {
        if !self.is_settled(newest_acked) {
            return self.sent.grew_at + STREAM_INTERVAL;
        }
        (self.received.grew_at + SILENCE_TOLERATED).max(self.sent.grew_at + SILENCE_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pings_follow_the_stream_until_it_or_a_later_packet_is_acknowledged() {
        let start = Instant::now();
        let written = start + Duration::from_millis(10);
        let mut probes = Probes::new(start);
        let mut stats = ConnectionStats::default();

        stats.frame_tx.stream += 1;
        probes.observe(written, &stats);
        assert_eq!(probes.due_at(start), written + STREAM_INTERVAL);

        let next_frame = written + Duration::from_millis(17);
        stats.frame_tx.datagram += 1;
        probes.observe(next_frame, &stats);
        assert_eq!(probes.due_at(start), next_frame + STREAM_INTERVAL, "a datagram does as well");
        assert_eq!(probes.due_at(written), start + SILENCE_TOLERATED);
    }

    #[test]
    fn a_silent_peer_is_pinged_steadily_until_it_is_heard() {
        let start = Instant::now();
        let mut probes = Probes::new(start);
        let first = probes.due_at(start);

        probes.note_ping(first);
        assert_eq!(probes.due_at(start), first + SILENCE_INTERVAL);

        let mut stats = ConnectionStats::default();
        stats.udp_rx.datagrams += 1;
        probes.observe(first, &stats);
        assert_eq!(probes.due_at(start), first + SILENCE_TOLERATED);
    }
}
