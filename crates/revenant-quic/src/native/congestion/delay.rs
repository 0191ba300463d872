//! How much of a round trip is spent in a queue.
//!
//! That is its excess over the lowest one seen lately for a packet of about the same size. Size
//! matters: at 256 kbit/s a full packet takes 35 ms longer than a small one, with no queue at all.
//!
//! Times here are seconds.

/// The delay that counts as a queue, on a link without jitter.
const QUEUE_TOLERATED: f64 = 0.02;
/// The lowest round trip is remembered for one to two of these.
const MEMORY: f64 = 10.0;
/// One outlier, such as a lag spike, adds no more than this to the jitter.
const JITTER_STEP_MAX: f64 = 0.05;
const SIZE_CLASSES: usize = 3;
const SIZE_CLASS_BYTES: u64 = 400;

pub(super) fn size_class(packet_bytes: u64) -> usize {
    ((packet_bytes / SIZE_CLASS_BYTES) as usize).min(SIZE_CLASSES - 1)
}

#[derive(Clone)]
pub(super) struct Delay {
    /// For each size, the lowest round trip in this period and in the one before.
    lowest: [[f64; 2]; SIZE_CLASSES],
    period_start: f64,
    /// The last two queues, newest first.
    latest: [f64; 2],
    jitter: f64,
}

impl Delay {
    pub(super) fn new() -> Self {
        let lowest = [[f64::INFINITY; 2]; SIZE_CLASSES];
        Self { lowest, period_start: 0.0, latest: [0.0; 2], jitter: 0.0 }
    }

    /// Notes a packet's round trip and returns its time in a queue.
    pub(super) fn sample(&mut self, now: f64, rtt: f64, packet_bytes: u64, rate: f64) -> f64 {
        if now - self.period_start > MEMORY {
            self.lowest = self.lowest.map(|[current, _]| [f64::INFINITY, current]);
            self.period_start = now;
        }
        let [current, before] = &mut self.lowest[size_class(packet_bytes)];
        *current = current.min(rtt);
        let same_size = current.min(*before);
        // A size first seen behind a queue must not hide that queue.
        let queue = rtt - same_size.min(self.base() + packet_bytes as f64 / rate);
        self.jitter += ((queue - self.latest[0]).abs().min(JITTER_STEP_MAX) - self.jitter) / 16.0;
        self.latest = [queue, self.latest[0]];
        queue
    }

    /// The round trip with no queue, or zero before the first sample.
    pub(super) fn base(&self) -> f64 {
        let seen = self.lowest.into_iter().flatten().filter(|rtt| rtt.is_finite());
        seen.reduce(f64::min).unwrap_or(0.0)
    }

    /// Counts this much more delay as the path's own.
    pub(super) fn accept(&mut self, delay: f64) {
        self.lowest = self.lowest.map(|periods| periods.map(|rtt| rtt + delay));
    }

    /// The longest queue that jitter could explain.
    pub(super) fn tolerated(&self) -> f64 {
        QUEUE_TOLERATED + 1.5 * self.jitter
    }

    /// Whether a queue seems to be starting.
    pub(super) fn is_rising(&self) -> bool {
        self.latest[0].min(self.latest[1]) > 0.6 * self.tolerated()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_to_send_a_large_packet_is_no_queue() {
        let mut delay = Delay::new();
        delay.sample(0.0, 0.1, 50, 30_000.0);
        assert_eq!(delay.sample(0.1, 0.135, 1150, 30_000.0), 0.0);
    }

    #[test]
    fn a_size_first_seen_behind_a_queue_still_shows_it() {
        let mut delay = Delay::new();
        delay.sample(0.0, 0.1, 50, 30_000.0);
        assert!(delay.sample(0.1, 0.5, 1150, 30_000.0) > 0.35);
    }
}
