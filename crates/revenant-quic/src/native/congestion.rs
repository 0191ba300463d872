//! Feeds quinn's acknowledgements to [`Rate`], in place of its own congestion controllers.
//!
//! The link keeps to the rate before it hands anything to quinn, so nothing waits there. The window
//! is only a backstop for when acknowledgements stop coming.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use quinn_proto::RttEstimator;
use quinn_proto::congestion::{Controller, ControllerFactory};

use super::delay::size_class;
use super::rate::{RATE_INITIAL, Rate};

const WINDOW_BYTES_MIN: u64 = 16 << 10;

/// A link's view of its controller, which quinn owns and replaces when the peer's address changes.
pub(super) struct Gauge {
    bytes_per_second: AtomicU32,
    lifted: AtomicBool,
}

impl Gauge {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self { bytes_per_second: (RATE_INITIAL as u32).into(), lifted: false.into() })
    }

    pub(super) fn bytes_per_second(&self) -> f64 {
        self.bytes_per_second.load(Relaxed).into()
    }

    /// Removes the window: when it is full, quinn holds even a close behind the waiting data.
    pub(super) fn lift(&self) {
        self.lifted.store(true, Relaxed);
    }
}

impl ControllerFactory for Gauge {
    fn build(self: Arc<Self>, now: Instant, _mtu: u16) -> Box<dyn Controller> {
        Box::new(ByDelay {
            gauge: self,
            rate: Rate::new(),
            start: now,
            acked: None,
            previous: None,
        })
    }
}

#[derive(Clone)]
struct ByDelay {
    gauge: Arc<Gauge>,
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

impl Controller for ByDelay {
    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, _: bool, quinn: &RttEstimator) {
        self.rate.acked(bytes as f64);
        let rtt = now.saturating_duration_since(sent);
        self.acked = Some(Acked { bytes, rtt, smoothed: quinn.get(), lowest: quinn.min() });
    }

    fn on_end_acks(&mut self, now: Instant, _: u64, _: bool, _: Option<u64>) {
        let Some(acked) = self.acked.take() else { return };
        let rtt = acked.best_rtt(self.previous.replace(acked));
        let now = now.saturating_duration_since(self.start);
        self.rate.sample(now.as_secs_f64(), rtt.as_secs_f64(), acked.bytes);
        self.gauge.bytes_per_second.store(self.rate.bytes_per_second() as u32, Relaxed);
    }

    fn on_congestion_event(&mut self, _: Instant, _: Instant, _: bool, lost_bytes: u64) {
        self.rate.lost(lost_bytes as f64);
    }

    fn on_mtu_update(&mut self, _: u16) {}

    fn window(&self) -> u64 {
        if self.gauge.lifted.load(Relaxed) {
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
