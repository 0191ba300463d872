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
    at: Duration,
}

impl Pace {
    /// Charges for one command or message, and for the datagram that it takes if it takes one.
    pub(super) fn charge(&mut self, datagram_bytes: usize, now: Duration) -> Result<(), Error> {
        let passed = now.saturating_sub(std::mem::replace(&mut self.at, now));
        self.owed_bytes = (self.owed_bytes - passed.as_secs_f64() * BYTES_PER_SECOND).max(0.0);
        if self.owed_bytes >= BURST_BYTES {
            return Err(Error::Backlog);
        }
        self.owed_bytes += (datagram_bytes + OVERHEAD_BYTES) as f64;
        Ok(())
    }
}
