//! How many bytes of datagrams a link takes now, so that none grows old in a queue or starves the stream.
//!
//! QUIC sends datagrams ahead of the stream. So while the stream has bytes to send, datagrams get half the rate.

use std::time::{Duration, Instant};

/// How much of the rate may be sent at once.
const BURST: Duration = Duration::from_millis(50);
const BURST_BYTES_MIN: usize = 2400;
pub(crate) const BURST_BYTES_MAX: usize = 128 << 10;
/// The part of a window that datagrams get. Headers and acknowledgements need some of the rest, and a queue that
/// is filled as fast as it empties never gets shorter.
const WINDOW_SHARE: f64 = 0.8;

#[derive(Debug)]
pub(crate) struct Pace {
    bytes_per_second: f64,
    window_bytes: usize,
    room: f64,
    filled_at: Instant,
    unsent: Unsent,
}

/// An estimate of what QUIC has been given and has not sent, since it does not tell that of a stream.
#[derive(Debug, Default)]
struct Unsent {
    datagram_bytes: u64,
    stream_bytes: u64,
    sent_bytes: u64,
}

impl Pace {
    pub(crate) fn new(now: Instant) -> Self {
        Self {
            bytes_per_second: 100e3,
            window_bytes: BURST_BYTES_MAX,
            room: BURST_BYTES_MIN as f64,
            filled_at: now,
            unsent: Unsent::default(),
        }
    }

    /// Takes the rate of a path from its window and its round trip.
    pub(crate) fn set_path(&mut self, window_bytes: u64, round_trip: Duration) {
        let round_trip = round_trip.max(Duration::from_millis(1));
        self.bytes_per_second = WINDOW_SHARE * window_bytes as f64 / round_trip.as_secs_f64();
        self.window_bytes = window_bytes.try_into().unwrap_or(usize::MAX);
    }

    /// The most that may be sent at once, or wait to leave.
    ///
    /// An idle path has a short round trip however narrow it is, so its rate alone would allow far too much.
    pub(crate) fn burst(&self) -> usize {
        let by_rate = (self.bytes_per_second * BURST.as_secs_f64()) as usize;
        by_rate.min(self.window_bytes / 2).clamp(BURST_BYTES_MIN, BURST_BYTES_MAX)
    }

    fn room_at(&self, now: Instant) -> f64 {
        let share = if self.unsent.stream_bytes > 0 { 0.5 } else { 1.0 };
        let earned = share * self.bytes_per_second * (now - self.filled_at).as_secs_f64();
        (self.room + earned).min(self.burst() as f64)
    }

    pub(crate) fn room(&self, now: Instant) -> usize {
        self.room_at(now) as usize
    }

    pub(crate) fn note_datagram(&mut self, now: Instant, bytes: usize) {
        self.room = self.room_at(now) - bytes as f64;
        self.filled_at = now;
        self.unsent.datagram_bytes += bytes as u64;
    }

    pub(crate) fn note_stream(&mut self, bytes: usize) {
        self.unsent.stream_bytes += bytes as u64;
    }

    /// What the stream had still to send will never be sent.
    pub(crate) fn forget_stream(&mut self) {
        self.unsent.stream_bytes = 0;
    }

    /// Takes the count of all the bytes that the connection has sent. Those that were not datagrams count as the stream's.
    pub(crate) fn set_sent(&mut self, sent_bytes: u64) {
        let unsent = &mut self.unsent;
        let new = sent_bytes.saturating_sub(unsent.sent_bytes);
        let of_datagrams = new.min(unsent.datagram_bytes);
        unsent.datagram_bytes -= of_datagrams;
        unsent.stream_bytes = unsent.stream_bytes.saturating_sub(new - of_datagrams);
        unsent.sent_bytes = sent_bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends all the datagrams that there is room for, for a second on a path of 100 kB/s. Returns their kilobytes.
    fn flood(pace: &mut Pace, now: &mut Instant) -> usize {
        pace.set_path(10_000, Duration::from_millis(100));
        let mut sent = 0;
        for _ in 0..100 {
            *now += Duration::from_millis(10);
            sent += pace.room(*now);
            pace.note_datagram(*now, pace.room(*now));
            pace.set_sent(pace.unsent.sent_bytes + 1000);
        }
        sent / 10_000 * 10
    }

    #[test]
    fn datagrams_get_half_their_rate_until_the_stream_has_been_sent() {
        let mut now = Instant::now();
        let mut pace = Pace::new(now);
        // The stream is written while the idle path looks a hundred times wider than it is.
        pace.set_path(10_000, Duration::from_millis(1));
        pace.note_stream(117_000);

        let kilobytes = [(); 4].map(|()| flood(&mut pace, &mut now));

        assert_eq!(kilobytes[..2], [40, 40]);
        assert_eq!(kilobytes[3], 80);
    }

    #[test]
    fn a_short_round_trip_does_not_let_more_than_a_window_wait() {
        let mut pace = Pace::new(Instant::now());

        pace.set_path(12_000, Duration::from_millis(1));

        assert!(pace.burst() <= 12_000);
    }
}
