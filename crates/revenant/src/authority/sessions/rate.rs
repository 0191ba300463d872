//! The limit on how fast one link may send.
//!
//! An Owner holds itself to less. What it sent at that pace can arrive all at once, after the link
//! or the Authority has stood still, so a link saves up for as long as it may be silent.
//!
//! The stream and the datagrams each have this allowance. A link that passes it is dropped.

use std::time::Duration;

use crate::{transport::Cause, wire::closing::Closing};

const BYTES_PER_SECOND: f64 = 512.0 * 1024.0;
/// What a new link may send at once.
const BURST_BYTES: f64 = 2048.0 * 1024.0;
/// What each message, datagram or delivery of stream bytes counts for beside its bytes.
const OVERHEAD_BYTES: usize = 128;

#[derive(Debug)]
pub(super) struct RateLimit {
    /// The bytes that may still be sent, as of `refilled`.
    allowance: f64,
    allowance_max: f64,
    refilled: Duration,
}

impl RateLimit {
    pub(super) fn new(now: Duration, timeout: Duration) -> Self {
        let allowance_max = BURST_BYTES + timeout.as_secs_f64() * BYTES_PER_SECOND;
        Self { allowance: BURST_BYTES, allowance_max, refilled: now }
    }

    pub(super) fn charge(&mut self, bytes: usize, now: Duration) -> Result<(), Closing> {
        let earned = now.saturating_sub(self.refilled).as_secs_f64() * BYTES_PER_SECOND;
        self.refilled = now;
        self.allowance = (self.allowance + earned).min(self.allowance_max);
        self.allowance -= (bytes + OVERHEAD_BYTES) as f64;
        if self.allowance < 0.0 {
            return Err(Closing::new(
                Cause::TooFast,
                "the Owner sent more than the rate limit allows",
            ));
        }
        Ok(())
    }
}
