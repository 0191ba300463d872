//! Real time: the clock that a loop runs on, and percentiles of what it measures.

use std::{
    thread,
    time::{Duration, Instant},
};

use hdrhistogram::Histogram;

const FRAME_RATE: u64 = 60;
/// The length of one of the arena's frames.
pub(crate) const FRAME: Duration = Duration::from_nanos(1_000_000_000 / FRAME_RATE);

/// How many of the arena's frames fill this time.
pub(crate) fn frames_in(time: Duration) -> u64 {
    (time.as_secs_f64() * FRAME_RATE as f64).round() as u64
}

pub(crate) struct Clock(Instant);

impl Clock {
    pub(crate) fn start() -> Self {
        Self(Instant::now())
    }

    pub(crate) fn now(&self) -> Duration {
        self.0.elapsed()
    }

    pub(crate) fn sleep_until(&self, time: Duration) {
        thread::sleep(time.saturating_sub(self.now()));
    }
}

/// Durations to three digits, in memory that does not grow with their number.
pub(crate) struct Durations(Histogram<u64>);

impl Default for Durations {
    fn default() -> Self {
        Self(Histogram::new(3).expect("three digits are within its limit"))
    }
}

impl Durations {
    pub(crate) fn add(&mut self, duration: Duration) {
        // It resizes itself, so it refuses only what would be centuries.
        _ = self.0.record(duration.as_micros() as u64);
    }

    /// The 99th percentile in milliseconds, if there are any.
    pub(crate) fn ms_p99(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.value_at_quantile(0.99) as f64 / 1000.0)
    }
}
