//! Feeds quinn's acknowledgements to [`Rate`], in place of its own congestion controllers.
//!
//! The link keeps to the rate before it hands anything to quinn, so nothing waits there. The window
//! is only a backstop for when acknowledgements stop coming.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory};

use super::delay::size_class;
use super::rate::{RATE_INITIAL, Rate};

const WINDOW_BYTES_MIN: u64 = 16 << 10;

/// A link's view of its controller, which quinn owns and replaces when the peer's address changes.
pub(crate) struct SharedRate {
    bytes_per_second: AtomicU32,
    window_removed: AtomicBool,
    window_lifted: AtomicBool,
    created: Instant,
    /// When the newest acknowledged packet was sent, in nanoseconds since `created`.
    newest_acked: AtomicU64,
}

impl SharedRate {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self {
            bytes_per_second: (RATE_INITIAL as u32).into(),
            window_removed: false.into(),
            window_lifted: false.into(),
            created: Instant::now(),
            newest_acked: 0.into(),
        })
    }

    pub(crate) fn bytes_per_second(&self) -> f64 {
        self.bytes_per_second.load(Relaxed).into()
    }

    /// When the newest packet that the peer has acknowledged was sent.
    pub(crate) fn newest_acked(&self) -> Instant {
        self.created + Duration::from_nanos(self.newest_acked.load(Relaxed))
    }

    /// Lets the next batch of packets pass, however full the window is.
    pub(crate) fn lift_window(&self) {
        self.window_lifted.store(true, Relaxed);
    }

    /// Removes the window: when it is full, quinn holds even a close behind the waiting data.
    pub(crate) fn remove_window(&self) {
        self.window_removed.store(true, Relaxed);
    }
}

impl ControllerFactory for SharedRate {
    fn build(self: Arc<Self>, now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(DelayController {
            shared: self,
            rate: Rate::new(),
            start: now,
            acked: None,
            previous: None,
        })
    }
}

#[derive(Clone)]
struct DelayController {
    shared: Arc<SharedRate>,
    rate: Rate,
    start: Instant,
    /// The newest packet of the acknowledgement being processed, and of the one before.
    acked: Option<Acked>,
    previous: Option<Acked>,
}

#[derive(Clone, Copy)]
struct Acked {
    bytes: u64,
    rtt: Duration,
    /// quinn's estimates, which do not include this packet yet.
    smoothed: Duration,
    lowest: Duration,
}

impl Acked {
    /// A round trip includes up to 25 ms in which the peer held its acknowledgement, which would
    /// pass for a queue. quinn subtracts that but shows only the smoothed result. Each sample
    /// enters it with a weight of 1/8 (RFC 9002, section 5.3), so the last one can be recovered.
    fn best_rtt(self, previous: Option<Self>) -> Duration {
        let comparable = previous.filter(|previous| {
            previous.smoothed != self.smoothed
                && size_class(previous.bytes) == size_class(self.bytes)
        });
        // Below quinn's lowest it is no sample, but the jump from its initial guess.
        let recovered = comparable
            .map(|previous| (8 * self.smoothed).saturating_sub(7 * previous.smoothed))
            .filter(|&recovered| recovered >= self.lowest);
        recovered.map_or(self.rtt, |recovered| recovered.min(self.rtt))
    }
}

impl Controller for DelayController {
    fn on_sent(&mut self, _: Instant, _: u64, _: u64) {
        self.shared.window_lifted.store(false, Relaxed);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _: bool, quinn: &RttEstimator) {
        self.rate.acked(bytes as f64);
        let since_created = sent.saturating_duration_since(self.shared.created);
        self.shared.newest_acked.fetch_max(since_created.as_nanos() as u64, Relaxed);
        let rtt = now.saturating_duration_since(sent);
        self.acked = Some(Acked { bytes, rtt, smoothed: quinn.get(), lowest: quinn.min() });
    }

    fn on_end_acks(&mut self, now: Instant, _: u64, _: bool, _: Option<u64>) {
        let Some(acked) = self.acked.take() else { return };
        let rtt = acked.best_rtt(self.previous.replace(acked));
        let now = now.saturating_duration_since(self.start);
        self.rate.sample(now.as_secs_f64(), rtt.as_secs_f64(), acked.bytes);
        self.shared.bytes_per_second.store(self.rate.bytes_per_second() as u32, Relaxed);
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, lost_bytes: u64) {
        self.rate.lost(lost_bytes as f64);
    }

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.shared.window_removed.load(Relaxed) || self.shared.window_lifted.load(Relaxed) {
            return u64::MAX;
        }
        let window = 2.0 * self.rate.bytes_per_second() * (self.rate.base_rtt() + 0.1);
        (window as u64).max(WINDOW_BYTES_MIN)
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(self.clone())
    }

    fn initial_window(&self) -> u64 {
        WINDOW_BYTES_MIN
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acked(bytes: u64, smoothed_ms: u64) -> Acked {
        Acked {
            bytes,
            rtt: Duration::from_millis(130),
            smoothed: Duration::from_millis(smoothed_ms),
            lowest: Duration::from_millis(100),
        }
    }

    #[test]
    fn the_time_that_a_peer_held_its_acknowledgement_is_left_out() {
        // A sample of 108 ms moves an estimate of 100 ms to 101 ms.
        let rtt = acked(1000, 101).best_rtt(Some(acked(1000, 100)));
        assert_eq!(rtt, Duration::from_millis(108));
    }

    #[test]
    fn the_measured_round_trip_stands_where_no_sample_can_be_recovered() {
        let other_size = acked(50, 100);
        let no_new_sample = acked(1000, 101);
        let initial_guess = acked(1000, 333);
        for previous in [None, Some(other_size), Some(no_new_sample), Some(initial_guess)] {
            assert_eq!(acked(1000, 101).best_rtt(previous), Duration::from_millis(130));
        }
    }
}
