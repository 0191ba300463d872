//! Time that only goes forward, from a caller's clock that may be set back.

use std::time::Duration;

/// A step back of up to this much is waited out, since such a clock only wobbles. Taking each
/// wobble for a new start would make time run fast.
const WOBBLE_MAX: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub(crate) struct SteadyTime {
    /// The highest reading since the clock was last set back.
    reading: Duration,
    /// What is added to a reading.
    offset: Duration,
    /// The reading before the clock was last set back, and the offset then.
    before_setback: Option<(Duration, Duration)>,
}

impl SteadyTime {
    /// Takes the caller's clock, and returns the time. That is the reading itself until the clock
    /// is set back, and from there it goes on without a gap.
    pub(crate) fn read(&mut self, reading: Duration) -> Duration {
        let last = self.now();
        if self.reading.saturating_sub(reading) > WOBBLE_MAX {
            let by = self.reading - reading;
            tracing::warn!(?by, "the time given to `update` went back; it counts from here on");
            self.before_setback = Some((self.reading, self.offset));
            self.offset = last - reading;
            self.reading = reading;
        } else if let Some((_, offset)) = self.before_setback.take_if(|(old, _)| {
            reading >= *old && reading.saturating_sub(self.reading) > WOBBLE_MAX
        }) {
            // The clock has jumped forward again to where it was, so the time between never passed.
            self.offset = offset.max(last.saturating_sub(reading));
            self.reading = reading;
        } else {
            self.reading = self.reading.max(reading);
            self.before_setback.take_if(|(old, _)| reading >= *old);
        }
        self.now()
    }

    fn now(&self) -> Duration {
        self.reading.saturating_add(self.offset)
    }

    /// The reading that the caller's clock will have at `time`.
    pub(crate) fn reading_at(&self, time: Duration) -> Duration {
        time.saturating_sub(self.offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times_for<const N: usize>(readings: [u64; N]) -> [u128; N] {
        let mut time = SteadyTime::default();
        readings.map(|ms| time.read(Duration::from_millis(ms)).as_millis())
    }

    #[test]
    fn time_goes_on_from_where_the_clock_was_set_back() {
        assert_eq!(times_for([20_000, 9_000, 9_016]), [20_000, 20_000, 20_016]);
    }

    #[test]
    fn a_wobble_adds_no_time() {
        assert_eq!(times_for([1000, 990, 1010, 1000, 1020]), [1000, 1000, 1010, 1010, 1020]);
    }

    #[test]
    fn a_clock_that_is_put_right_again_adds_no_time() {
        let times = times_for([20_000, 9_000, 9_016, 20_048, 20_064]);

        assert_eq!(times, [20_000, 20_000, 20_016, 20_048, 20_064]);
    }
}
