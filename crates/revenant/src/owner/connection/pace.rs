//! Keeps an Owner's commands and messages under the Authority's rate limit, so that a user who
//! gives too many gets an error and not a disconnection.

use std::time::Duration;

use crate::error::Error;

/// A quarter of what the Authority lets through. The stream's bytes and the reports have the rest.
const BYTES_PER_SECOND: f64 = 128.0 * 1024.0;
const BURST_BYTES: f64 = 1024.0 * 1024.0;
/// What the Authority counts for each message, beside its bytes.
const OVERHEAD_BYTES: usize = 128;

#[derive(Debug, Default)]
pub(super) struct Pace {
    owed_bytes: f64,
    last_charged: Duration,
}

impl Pace {
    /// Charges for one command or message, and for the datagram that it takes if it takes one.
    pub(super) fn charge(&mut self, datagram_bytes: usize, now: Duration) -> Result<(), Error> {
        let passed = now.saturating_sub(self.last_charged);
        self.last_charged = now;
        self.owed_bytes = (self.owed_bytes - passed.as_secs_f64() * BYTES_PER_SECOND).max(0.0);
        if self.owed_bytes >= BURST_BYTES {
            return Err(Error::Backlog);
        }
        self.owed_bytes += (datagram_bytes + OVERHEAD_BYTES) as f64;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many reliable messages are let through at one moment.
    fn burst(pace: &mut Pace, now: Duration) -> usize {
        (0..100_000).take_while(|_| pace.charge(0, now).is_ok()).count()
    }

    #[test]
    fn a_burst_is_bounded_and_time_earns_more() {
        let mut pace = Pace::default();

        assert_eq!(burst(&mut pace, Duration::ZERO), 8192);
        assert_eq!(burst(&mut pace, Duration::from_secs(1)), 1024);
    }

    #[test]
    fn a_long_rest_earns_no_more_than_one_burst() {
        assert_eq!(burst(&mut Pace::default(), Duration::from_secs(3600)), 8192);
    }
}
