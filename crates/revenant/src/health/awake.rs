//! The time for which a process has been listening.

use std::time::Duration;

/// A longer gap between two updates counts as this, or as two frames.
const GAP_MAX: Duration = Duration::from_millis(100);

/// Measures time without the process's own stalls. After one, the other end has not been silent: it
/// has not been read yet.
#[derive(Debug, Default)]
pub(crate) struct Awake {
    last: Option<Duration>,
}

impl Awake {
    /// The time since the last call.
    pub(crate) fn passed(&mut self, now: Duration, frame_time: Duration) -> Duration {
        let last = self.last.replace(now).unwrap_or(now);
        now.saturating_sub(last).min(GAP_MAX.max(frame_time * 2))
    }
}
