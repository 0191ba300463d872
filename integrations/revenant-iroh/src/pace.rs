//! How many bytes of datagrams a link takes now, so that none grows old in a queue or starves the stream.
//!
//! QUIC sends datagrams ahead of the stream. So while the stream has bytes to send, datagrams get half the rate.

use std::time::{Duration, Instant};

/// How much of the rate may be sent at once.
const BURST: Duration = Duration::from_millis(50);
const BURST_BYTES_MIN: usize = 2400;
pub(crate) const BURST_BYTES_MAX: usize = 128 << 10;
const STREAM_WAIT_MAX: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Pace {
    bytes_per_second: f64,
    room: f64,
    filled_at: Instant,
    /// When the stream's bytes will have left, at half the rate.
    stream_sent_at: Instant,
}

impl Pace {
    pub(crate) fn new(now: Instant) -> Self {
        Self {
            bytes_per_second: 100e3,
            room: BURST_BYTES_MIN as f64,
            filled_at: now,
            stream_sent_at: now,
        }
    }

    /// Takes the rate of a path from its window and its round trip.
    pub(crate) fn set_path(&mut self, window_bytes: u64, round_trip: Duration) {
        let round_trip = round_trip.max(Duration::from_millis(1));
        self.bytes_per_second = window_bytes.max(1) as f64 / round_trip.as_secs_f64();
    }

    /// The most that may be sent at once, or wait to leave.
    pub(crate) fn burst(&self) -> usize {
        ((self.bytes_per_second * BURST.as_secs_f64()) as usize)
            .clamp(BURST_BYTES_MIN, BURST_BYTES_MAX)
    }

    fn room_at(&self, now: Instant) -> f64 {
        let share = if now < self.stream_sent_at { 0.5 } else { 1.0 };
        let earned = share * self.bytes_per_second * (now - self.filled_at).as_secs_f64();
        (self.room + earned).min(self.burst() as f64)
    }

    pub(crate) fn room(&self, now: Instant) -> usize {
        self.room_at(now) as usize
    }

    pub(crate) fn note_datagram(&mut self, now: Instant, bytes: usize) {
        self.room = self.room_at(now) - bytes as f64;
        self.filled_at = now;
    }

    pub(crate) fn note_stream(&mut self, now: Instant, bytes: usize) {
        let time = Duration::from_secs_f64(2.0 * bytes as f64 / self.bytes_per_second);
        self.stream_sent_at = (self.stream_sent_at.max(now) + time).min(now + STREAM_WAIT_MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn datagrams_get_the_whole_rate_alone_and_half_of_it_beside_the_stream() {
        let kilobytes = [0, 1_000_000].map(|stream_bytes| {
            let start = Instant::now();
            let mut pace = Pace::new(start);
            pace.set_path(10_000, Duration::from_millis(100));
            pace.note_stream(start, stream_bytes);
            let mut sent = 0;
            for now in (1..=500).map(|tick| start + Duration::from_millis(10) * tick) {
                sent += pace.room(now);
                pace.note_datagram(now, pace.room(now));
            }
            sent / 10_000 * 10
        });

        assert_eq!(kilobytes, [500, 250]);
    }
}
