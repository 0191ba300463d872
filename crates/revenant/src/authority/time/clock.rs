//! Turning the caller's time into frames.

use std::time::Duration;

use crate::{health::SteadyTime, id::Frame};

/// Frame `n` falls due when the clock reads `n`. It starts at the first update.
#[derive(Debug)]
pub(super) struct Clock {
    frame_time: Duration,
    steady: SteadyTime,
    /// The time of this update, which never goes back.
    now: Option<Duration>,
    /// The newest frame that has fallen due, and the time since it did.
    frame: Frame,
    into_frame: Duration,
}

impl Clock {
    pub(super) fn new(frame_time: Duration, first: Frame) -> Self {
        Self {
            frame_time,
            steady: SteadyTime::default(),
            now: None,
            frame: first,
            into_frame: Duration::ZERO,
        }
    }

    pub(super) fn advance_to(&mut self, now: Duration) {
        let now = self.steady.read(now);
        let passed = now.saturating_sub(self.now.unwrap_or(now));
        self.now = Some(now);
        let total = self.into_frame.saturating_add(passed).as_nanos();
        let period = self.frame_time.as_nanos();
        self.frame = self.frame + u64::try_from(total / period).unwrap_or(u64::MAX);
        self.into_frame = Duration::from_nanos((total % period) as u64);
    }

    /// Lets go of any time past `frame`. The phase is kept, so frames stay evenly spaced.
    pub(super) fn hold_at(&mut self, frame: Frame) {
        self.frame = self.frame.min(frame);
    }

    pub(super) fn now(&self) -> Duration {
        self.now.unwrap_or_default()
    }

    pub(super) fn newest_due(&self) -> Frame {
        self.frame
    }

    pub(super) fn in_frames(&self) -> f64 {
        self.frame.number() as f64 + self.into_frame.div_duration_f64(self.frame_time)
    }

    /// By the caller's clock.
    pub(super) fn next_frame_at(&self) -> Duration {
        let Some(now) = self.now else { return Duration::ZERO };
        self.steady.reading_at(now.saturating_add(self.frame_time - self.into_frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_that_is_let_go_keeps_the_frames_evenly_spaced() {
        let ms = Duration::from_millis;
        let mut clock = Clock::new(ms(10), Frame::new(5));
        clock.advance_to(ms(1000));

        clock.advance_to(ms(1993));
        assert_eq!(clock.newest_due(), Frame::new(104));
        clock.hold_at(Frame::new(20));

        assert_eq!((clock.newest_due(), clock.next_frame_at()), (Frame::new(20), ms(2000)));
    }
}
