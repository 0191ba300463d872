//! How many bytes may be on their way, so that no queue grows between the two ends.
//!
//! TCP hides its queues, and so does each proxy. So the other end says how much it has read, and the
//! window is kept at what the path delivers in its shortest round trip and [`QUEUE_DELAY`] more.

use std::collections::VecDeque;
use std::time::Duration;

/// It also covers the wait for the other end's next frame, in which that reads and answers.
const QUEUE_DELAY: Duration = Duration::from_millis(100);
const BYTES_MIN: u64 = 2200;
/// One datagram. On a slow link, a larger flush would leave a long gap before the next snapshot.
const FLUSH_BYTES_MIN: u64 = 1100;
/// A sender of whole datagrams leaves up to this much of its window unused.
const SLACK_BYTES: u64 = 1100;
const UNEXPLAINED_DELAYS_MAX: u8 = 4;
const BYTES_AT_FIRST: u64 = 8 << 10;
pub(super) const BYTES_MAX: u64 = 1 << 20;

/// Bytes since the link opened.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    all: u64,
    stream: u64,
}

/// One flush that has not been acknowledged.
#[derive(Debug)]
struct Flush {
    at: Duration,
    sent: Totals,
    /// Its own bytes, and those that were ahead of it.
    in_flight: u64,
    /// Whether it was as large as a flush may be.
    was_full: bool,
}

#[derive(Debug)]
pub(super) struct Window {
    bytes: u64,
    sent: Totals,
    acknowledged: Totals,
    flushes: VecDeque<Flush>,
    round_trip_min: Duration,
    /// How many answers in a row were late although little was ahead of their flush.
    unexplained_delays: u8,
}

impl Window {
    pub(super) fn new() -> Self {
        Self {
            bytes: BYTES_AT_FIRST,
            sent: Totals::default(),
            acknowledged: Totals::default(),
            flushes: VecDeque::new(),
            round_trip_min: Duration::MAX,
            unexplained_delays: 0,
        }
    }

    fn in_flight(&self) -> u64 {
        self.sent.all - self.acknowledged.all
    }

    fn stream_in_flight(&self) -> u64 {
        self.sent.stream - self.acknowledged.stream
    }

    fn flushed(&self) -> u64 {
        self.flushes.back().map_or(self.acknowledged.all, |flush| flush.sent.all)
    }

    /// A flush is acknowledged as a whole. If it took all of the window, the link would idle until then.
    fn flush_room(&self) -> u64 {
        (self.bytes / 8).max(FLUSH_BYTES_MIN).saturating_sub(self.sent.all - self.flushed())
    }

    /// Either kind may use all of the window. It can count on half, so neither starves the other.
    fn room(&self, own_in_flight: u64) -> usize {
        let free = self.bytes.saturating_sub(self.in_flight());
        let room = free.max((self.bytes / 2).saturating_sub(own_in_flight));
        room.min(self.flush_room()) as usize
    }

    pub(super) fn datagram_room(&self) -> usize {
        self.room(self.in_flight() - self.stream_in_flight())
    }

    pub(super) fn stream_room(&self) -> usize {
        self.room(self.stream_in_flight())
    }

    pub(super) fn note_datagram(&mut self, bytes: usize) {
        self.sent.all += bytes as u64;
    }

    pub(super) fn note_stream(&mut self, bytes: usize) {
        self.sent.all += bytes as u64;
        self.sent.stream += bytes as u64;
    }

    pub(super) fn note_flush(&mut self, now: Duration) {
        if self.sent.all > self.flushed() {
            let was_full = self.flush_room() < SLACK_BYTES;
            self.flushes.push_back(Flush {
                at: now,
                sent: self.sent,
                in_flight: self.in_flight(),
                was_full,
            });
        }
    }

    /// Takes the other end's word that it has read this many bytes in all.
    pub(super) fn acknowledge(&mut self, read: u64, now: Duration) {
        let count = self.flushes.partition_point(|flush| flush.sent.all <= read);
        // The newest has waited least for the other end's frame.
        let Some(flush) = self.flushes.drain(..count).next_back() else { return };
        self.acknowledged = flush.sent;
        let round_trip = now.saturating_sub(flush.at).max(Duration::from_millis(1));
        self.round_trip_min = self.round_trip_min.min(round_trip);

        let allowed = self.round_trip_min + QUEUE_DELAY;
        let ratio = allowed.div_duration_f64(round_trip).min(16.0);
        let fitting = (flush.in_flight as f64 * ratio) as u64;
        self.bytes = if round_trip <= allowed {
            // Answers lag behind the window, so growth that went on up to the limit would overshoot it.
            let has_short_queue = round_trip <= self.round_trip_min + QUEUE_DELAY / 2;
            let growth = if flush.was_full && has_short_queue { SLACK_BYTES } else { 0 };
            (self.bytes + growth).max(fitting + SLACK_BYTES).min(BYTES_MAX)
        } else {
            fitting.clamp(BYTES_MIN, self.bytes)
        };
        // A delay that lasts with so little ahead is the path's own. One such answer may only have
        // waited behind what was sent after it.
        let is_unexplained = round_trip > allowed && flush.in_flight <= BYTES_MIN + SLACK_BYTES;
        self.unexplained_delays = if is_unexplained { self.unexplained_delays + 1 } else { 0 };
        if self.unexplained_delays == UNEXPLAINED_DELAYS_MAX {
            self.unexplained_delays = 0;
            self.round_trip_min = round_trip;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Duration = Duration::from_micros(16_667);

    /// Fills the window in each frame for 30 s, through a queue of any length before a link of this
    /// rate. Returns the share of the link that the last 10 s used, and the greatest age after the first.
    fn saturate(bytes_per_second: f64, one_way: impl Fn(Duration) -> Duration) -> (f64, Duration) {
        let mut window = Window::new();
        let mut link_free_at = Duration::ZERO;
        let mut answers: VecDeque<(Duration, u64)> = VecDeque::new();
        let (mut late_bytes, mut age_max) = (0, Duration::ZERO);
        for now in (0..1800).map(|frame| FRAME * frame) {
            while let Some((_, read)) = answers.pop_front_if(|(at, _)| *at <= now) {
                window.acknowledge(read, now);
            }
            let bytes = window.datagram_room().min(20_000) / 1000 * 1000;
            window.note_datagram(bytes);
            window.note_flush(now);
            link_free_at =
                link_free_at.max(now) + Duration::from_secs_f64(bytes as f64 / bytes_per_second);
            answers.push_back((link_free_at + 2 * one_way(now), window.sent.all));
            late_bytes += if now >= FRAME * 1200 { bytes } else { 0 };
            if now > FRAME * 60 {
                age_max = age_max.max(link_free_at + one_way(now) - now);
            }
        }
        (late_bytes as f64 / (10.0 * bytes_per_second), age_max)
    }

    #[test]
    fn a_link_is_filled_and_no_queue_grows() {
        for (bytes_per_second, one_way_ms) in [(32e3, 5), (32e3, 50), (128e3, 150), (1e6, 20)] {
            let one_way = Duration::from_millis(one_way_ms);

            let (used, age_max) = saturate(bytes_per_second, |_| one_way);

            assert!(used > 0.85, "{used} of {bytes_per_second} bytes a second");
            assert!(
                age_max < one_way + Duration::from_millis(200),
                "{age_max:?} at {bytes_per_second}"
            );
        }
    }

    #[test]
    fn the_stream_alone_opens_the_window_on_a_long_path() {
        let mut window = Window::new();
        let mut sent: Vec<u64> = vec![0; 18];
        for frame in 0..900 {
            window.acknowledge(sent[frame as usize], FRAME * frame);
            window.note_stream(window.stream_room());
            window.note_flush(FRAME * frame);
            sent.push(window.sent.all);
        }

        assert_eq!(window.bytes, BYTES_MAX);
    }

    #[test]
    fn a_path_that_becomes_longer_is_filled_again() {
        let one_way =
            |now: Duration| Duration::from_millis(if now.as_secs() < 5 { 10 } else { 200 });

        let (used, _) = saturate(128e3, one_way);

        assert!(used > 0.85, "{used}");
    }
}
