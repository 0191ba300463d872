//! How a link's sending rate is shared between datagrams and the stream.
//!
//! Each has a bucket that earns half the rate, and a full bucket spills into the other. So either
//! may use the whole link, and neither can starve the other.

use std::time::{Duration, Instant};

use crate::protocol::DATAGRAM_BYTES_MAX;

/// How much of the rate may be sent at once, which is the longest queue a burst causes.
const BURST: Duration = Duration::from_millis(50);
const FRAME: Duration = Duration::from_millis(17);
/// What QUIC adds to each packet. The rate is measured with it included.
const OVERHEAD_BYTES: f64 = 32.0;
const PACKET_BYTES: f64 = DATAGRAM_BYTES_MAX as f64 + OVERHEAD_BYTES;

pub(crate) struct SendBudget {
    bytes_per_second: f64,
    /// The bytes in each bucket. Below zero, a bucket is in debt.
    datagrams: f64,
    stream: f64,
    filled_at: Instant,
}

impl SendBudget {
    pub(crate) fn new(now: Instant, bytes_per_second: f64) -> Self {
        let full = capacity(bytes_per_second);
        Self { bytes_per_second, datagrams: full, stream: full, filled_at: now }
    }

    pub(crate) fn set_rate(&mut self, bytes_per_second: f64) {
        debug_assert!(bytes_per_second > 0.0, "a link with no rate would never recover");
        self.bytes_per_second = bytes_per_second;
    }

    pub(crate) fn datagram_room(&mut self, now: Instant) -> usize {
        self.fill(now);
        payload(self.datagrams)
    }

    /// Pays for a datagram, or refuses it. A little debt is allowed, so that many small datagrams
    /// within the room offered are not refused for their overhead.
    pub(crate) fn take_datagram(&mut self, now: Instant, bytes: usize) -> bool {
        self.fill(now);
        let allowed = self.datagrams > -capacity(self.bytes_per_second) / 2.0;
        if allowed {
            self.datagrams -= bytes as f64 + OVERHEAD_BYTES;
        }
        allowed
    }

    pub(crate) fn stream_room(&mut self, now: Instant) -> usize {
        self.fill(now);
        payload(self.stream)
    }

    pub(crate) fn take_stream(&mut self, bytes: usize) {
        self.stream -= bytes as f64 + OVERHEAD_BYTES * bytes.div_ceil(DATAGRAM_BYTES_MAX) as f64;
    }

    fn fill(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.filled_at);
        self.filled_at += elapsed;
        let full = capacity(self.bytes_per_second);
        let half = elapsed.as_secs_f64() * self.bytes_per_second / 2.0;
        let spill = |bucket: f64| (bucket + half - full).clamp(0.0, half);
        let from_stream = spill(self.stream);
        let from_datagrams = spill(self.datagrams);
        self.datagrams = (self.datagrams + half + from_stream).min(full);
        self.stream = (self.stream + half + from_datagrams).min(full);
    }
}

/// However low the rate, a bucket holds one whole datagram and what it earns while that waits for
/// the next frame.
fn capacity(bytes_per_second: f64) -> f64 {
    let earned = |time: Duration| bytes_per_second * time.as_secs_f64();
    earned(BURST).max(PACKET_BYTES + earned(FRAME))
}

/// What is left of a bucket for data, sent in full packets and one part.
fn payload(bucket: f64) -> usize {
    let full = bucket / PACKET_BYTES;
    let part = bucket % PACKET_BYTES;
    full as usize * DATAGRAM_BYTES_MAX + (part - OVERHEAD_BYTES).max(0.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The kilobytes of datagrams and of stream that pass in ten seconds at 100 kB/s.
    fn shares(datagrams_wanted: bool, stream_wanted: bool) -> (usize, usize) {
        let start = Instant::now();
        let mut budget = SendBudget::new(start, 100_000.0);
        let (mut datagrams, mut stream) = (0, 0);
        for now in (0..1000).map(|step| start + Duration::from_millis(10) * step) {
            while datagrams_wanted && budget.datagram_room(now) >= 1000 {
                assert!(budget.take_datagram(now, 1000));
                datagrams += 1;
            }
            while stream_wanted && budget.stream_room(now) >= 1000 {
                budget.take_stream(1000);
                stream += 1;
            }
        }
        (datagrams, stream)
    }

    #[test]
    fn either_may_use_the_whole_rate_and_together_they_halve_it() {
        assert!(matches!(shares(true, false), (960..=980, 0)));
        assert!(matches!(shares(false, true), (0, 960..=980)));
        assert!(matches!(shares(true, true), (480..=495, 480..=495)));
    }

    #[test]
    fn an_idle_link_has_room_for_a_whole_datagram_at_any_rate() {
        let now = Instant::now();
        for rate in (1..1000).map(|step| f64::from(step) * 100.0) {
            assert!(SendBudget::new(now, rate).datagram_room(now) >= DATAGRAM_BYTES_MAX, "{rate}");
        }
    }

    #[test]
    fn a_sender_that_ignores_its_room_is_refused() {
        let now = Instant::now();
        let mut budget = SendBudget::new(now, 100_000.0);
        assert_eq!((0..1000).filter(|_| budget.take_datagram(now, 1000)).count(), 8);
    }
}
