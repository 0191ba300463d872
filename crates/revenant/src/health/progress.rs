//! Noticing that something which was sent does not arrive, while the other end is still heard.

use std::time::Duration;

/// The least wait that is called a stall, however short the round trip.
const STALL_MIN: Duration = Duration::from_secs(1);
/// A few losses in a row take this many round trips to mend, and are no stall.
const STALL_ROUND_TRIPS: u32 = 4;
/// The most that one sign of life adds to a wait. A longer gap is silence, or this program's own
/// hang, and says nothing about progress.
const STEP_MAX: Duration = Duration::from_millis(250);

/// What one sign of life from the other end says about something that is on its way there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    /// More of it has arrived, or nothing is on its way.
    Made,
    Awaited,
}

impl Progress {
    pub(crate) fn made_if(condition: bool) -> Self {
        if condition { Self::Made } else { Self::Awaited }
    }
}

/// How long the other end has been heard without any progress.
#[derive(Debug, Default)]
pub(crate) struct ProgressWatch {
    last_heard: Duration,
    waited: Duration,
}

impl ProgressWatch {
    /// Notes a sign of life from an end that gives one in each `interval`.
    pub(crate) fn note(&mut self, progress: Progress, now: Duration, interval: Duration) {
        let passed = now.saturating_sub(self.last_heard).min(STEP_MAX.max(interval));
        self.last_heard = now;
        self.waited = match progress {
            Progress::Made => Duration::ZERO,
            Progress::Awaited => self.waited + passed,
        };
    }

    /// Whether the wait is long enough to report.
    pub(crate) fn is_stalled(&self, round_trip: Duration) -> bool {
        self.waited > STALL_MIN.max(round_trip * STALL_ROUND_TRIPS)
    }

    /// Whether it is long enough to end the link. A timeout below a few round trips would end links
    /// for one lost packet, so a stall must have been reported first.
    pub(crate) fn has_timed_out(&self, timeout: Duration, round_trip: Duration) -> bool {
        self.waited > timeout && self.is_stalled(round_trip)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(100);

    fn waiting_for(ticks: u32) -> ProgressWatch {
        let mut watch = ProgressWatch::default();
        for tick in 1..=ticks {
            watch.note(Progress::Awaited, TICK * tick, TICK);
        }
        watch
    }

    #[test]
    fn a_long_round_trip_is_given_longer() {
        let watch = waiting_for(11);

        assert!(watch.is_stalled(Duration::from_millis(100)));
        assert!(!watch.is_stalled(Duration::from_millis(600)));
    }

    #[test]
    fn silence_does_not_count_as_waiting() {
        let mut watch = waiting_for(1);

        watch.note(Progress::Awaited, Duration::from_secs(9), TICK);

        assert!(!watch.is_stalled(Duration::ZERO));
    }

    #[test]
    fn any_progress_ends_a_stall() {
        let mut watch = waiting_for(50);

        watch.note(Progress::Made, TICK * 51, TICK);

        assert!(!watch.is_stalled(Duration::ZERO));
    }
}
