//! How many bytes a path may have on their way, in place of QUIC's usual congestion control.
//!
//! That takes a radio link's random loss for congestion, and fills a slow link's queue until datagrams are useless. This
//! window shrinks when a queue stands, and for loss only when more than a third is lost.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use iroh::endpoint::{Controller, ControllerFactory, ControllerMetrics, RttEstimator};

const BYTES_MIN: u64 = 3 * 1200;
/// A new path keeps the smallest window for this many of its first round trip. It often shares a narrow link with the
/// path before it, and would take that one's queue for its own delay.
const HELD_ROUND_TRIPS: u32 = 2;
const BYTES_MAX: u64 = 2 << 20;
/// How far over its shortest a round trip may be.
const QUEUE_DELAY: Duration = Duration::from_millis(50);
/// A delay that lasts this long with the smallest window is the path's own.
const OWN_DELAY_AFTER: Duration = Duration::from_secs(2);
/// After this long with nothing sent, the window is [`OPEN`] for one packet. iroh holds even acknowledgements
/// behind a full window. So after an outage each end would otherwise wait for the other's next probe, and those grow ever rarer.
const PAUSE_MAX: Duration = Duration::from_millis(500);
pub(crate) const OPEN: u64 = 2 * BYTES_MAX;

#[derive(Debug)]
pub(crate) struct Windows;

impl ControllerFactory for Windows {
    fn build(self: Arc<Self>, _: Instant, _: u16) -> Box<dyn Controller> {
        Box::new(Window::new())
    }
}

#[derive(Clone, Debug)]
struct Window {
    bytes: u64,
    held_until: Option<Instant>,
    shortest_round_trip: Duration,
    smallest_since: Option<Instant>,
    last_sent: Option<Instant>,
    /// Of the acknowledgement that is being read.
    acknowledged_bytes: u64,
    round_trip: Duration,
}

impl Window {
    fn new() -> Self {
        Self {
            bytes: BYTES_MIN,
            held_until: None,
            shortest_round_trip: Duration::MAX,
            smallest_since: None,
            last_sent: None,
            acknowledged_bytes: 0,
            round_trip: Duration::ZERO,
        }
    }

    fn adjust(
        &mut self,
        now: Instant,
        acknowledged_bytes: u64,
        in_flight: u64,
        round_trip: Duration,
    ) {
        self.shortest_round_trip = self.shortest_round_trip.min(round_trip);
        if now < *self.held_until.get_or_insert(now + round_trip * HELD_ROUND_TRIPS) {
            return;
        }
        if round_trip <= self.shortest_round_trip + QUEUE_DELAY {
            self.smallest_since = None;
            // A window that is hardly used has not been put to the test.
            if 3 * (in_flight + acknowledged_bytes) >= self.bytes {
                self.bytes = (self.bytes + acknowledged_bytes / 2).min(BYTES_MAX);
            }
            return;
        }
        self.shrink(acknowledged_bytes / 3);
        if self.bytes > BYTES_MIN {
            return;
        }
        // On a very slow link, the smallest window is itself a queue.
        let may_be_our_queue = in_flight + acknowledged_bytes > BYTES_MIN / 2
            && round_trip < self.shortest_round_trip + 3 * QUEUE_DELAY;
        if may_be_our_queue {
            self.smallest_since = None;
        } else if now - *self.smallest_since.get_or_insert(now) >= OWN_DELAY_AFTER {
            self.shortest_round_trip = round_trip;
        }
    }

    fn shrink(&mut self, bytes: u64) {
        self.bytes = self.bytes.saturating_sub(bytes).max(BYTES_MIN);
    }
}

impl Controller for Window {
    fn on_packet_sent(&mut self, now: Instant, _: u16, _: u64) {
        self.last_sent = Some(now);
    }

    fn on_ack(
        &mut self,
        now: Instant,
        sent: Instant,
        bytes: u64,
        _: u64,
        _: bool,
        _: &RttEstimator,
    ) {
        self.acknowledged_bytes += bytes;
        self.round_trip = now.saturating_duration_since(sent);
    }

    fn on_end_acks(&mut self, now: Instant, in_flight: u64, _: bool, _: Option<u64>) {
        let bytes = std::mem::take(&mut self.acknowledged_bytes);
        if bytes > 0 {
            self.adjust(now, bytes, in_flight, self.round_trip);
        }
    }

    fn on_congestion_event(
        &mut self,
        _: Instant,
        _: Instant,
        _: bool,
        _: bool,
        lost_bytes: u64,
        _: u64,
    ) {
        self.shrink(lost_bytes);
    }

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.last_sent.is_some_and(|sent| sent.elapsed() >= PAUSE_MAX) {
            OPEN
        } else {
            self.bytes
        }
    }

    /// iroh paces by these, so they have the window's true size.
    fn metrics(&self) -> ControllerMetrics {
        let mut metrics = ControllerMetrics::default();
        metrics.congestion_window = self.bytes;
        metrics
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        BYTES_MIN
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps the window full for 30 s on a link with an endless queue. Returns the share of the link that
    /// is used at the end, and the wait in its queue.
    fn saturate(bytes_per_second: f64, loss: f64, path_ms: impl Fn(f64) -> u64) -> (f64, f64) {
        let (start, mut seconds, mut window) = (Instant::now(), 0.0, Window::new());
        let (mut used, mut queue) = (0.0, 0.0);
        while seconds < 30.0 {
            let path = path_ms(seconds) as f64 / 1000.0;
            let round_trip = path.max(window.bytes as f64 / bytes_per_second);
            let rate = window.bytes as f64 / round_trip;
            (used, queue) = (rate / bytes_per_second, round_trip - path);
            seconds += 1000.0 / rate;
            let now = start + Duration::from_secs_f64(seconds);
            let arrived = (1000.0 * (1.0 - loss)) as u64;
            let round_trip = Duration::from_secs_f64(if seconds < 0.2 { path } else { round_trip });
            window.adjust(now, arrived, window.bytes, round_trip);
            window.shrink(1000 - arrived);
        }
        (used, queue)
    }

    #[test]
    fn a_link_is_filled_through_random_loss_and_no_long_queue_stands() {
        for (bytes_per_second, loss) in [(32e3, 0.0), (128e3, 0.1), (1e6, 0.0), (1e6, 0.2)] {
            let (used, queue) = saturate(bytes_per_second, loss, |_| 100);

            assert!(used > 0.95 && queue < 0.07, "{used} and {queue} at {bytes_per_second}");
        }
    }

    #[test]
    fn a_new_path_does_not_grow_into_the_queue_of_the_path_before_it() {
        let (start, mut window) = (Instant::now(), Window::new());

        for ms in (0..400).step_by(30) {
            let now = start + Duration::from_millis(ms);
            window.adjust(now, 1000, window.bytes, Duration::from_millis(400));
        }

        assert_eq!(window.bytes, BYTES_MIN);
    }

    #[test]
    fn a_full_window_lets_one_packet_through_after_a_pause() {
        let mut window = Window::new();

        window.on_packet_sent(Instant::now() - PAUSE_MAX, 1200, 1);
        let after_pause = window.window();
        window.on_packet_sent(Instant::now() + Duration::from_secs(60), 1200, 2);

        assert!(after_pause > BYTES_MAX);
        assert_eq!(window.window(), BYTES_MIN);
    }

    #[test]
    fn a_path_that_has_become_much_longer_is_filled_again() {
        let (used, _) = saturate(500e3, 0.0, |seconds| if seconds < 5.0 { 20 } else { 250 });

        assert!(used > 0.95, "{used}");
    }
}
