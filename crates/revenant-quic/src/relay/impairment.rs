//! What a relay does to packets, and its count of what it did.

use std::time::Duration;

/// A longer delay is an outage, and this keeps the arithmetic on it in range.
const DELAY_MAX: Duration = Duration::from_secs(60);

/// How a [`Relay`](super::Relay) treats each client's packets, each way. The default passes them on
/// untouched. Delays over a minute act as a minute.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Impairment {
    pub(super) rtt: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    pub(super) bottleneck: Option<(u64, Duration)>,
}

impl Impairment {
    /// The round trip to add. Each direction takes half.
    pub fn rtt(self, rtt: Duration) -> Self {
        Self { rtt: rtt.min(DELAY_MAX), ..self }
    }

    /// Each packet takes up to this much longer, but stays behind the one before it.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter: jitter.min(DELAY_MAX), ..self }
    }

    /// The fraction of packets lost, from 0 to 1. NaN loses none.
    pub fn loss(self, fraction: f64) -> Self {
        Self { loss: fraction, ..self }
    }

    /// A narrow link, counting IP and UDP headers. A packet that would wait longer than `queue`
    /// for it is dropped.
    pub fn bottleneck(self, bits_per_second: u64, queue: Duration) -> Self {
        Self { bottleneck: Some((bits_per_second.max(1), queue.min(DELAY_MAX))), ..self }
    }
}

/// What a [`Relay`](super::Relay) has done, over all its clients and both directions.
#[derive(Clone, Debug, Default)]
pub struct RelayStats {
    pub(super) lost: u64,
    pub(super) overflowed: u64,
    pub(super) forwarded_bytes: u64,
    /// For each direction, how many packets waited for each whole number of milliseconds.
    waits: [Vec<u64>; 2],
}

impl RelayStats {
    /// How many packets were passed on.
    pub fn forwarded(&self) -> u64 {
        self.waits.iter().flatten().sum()
    }

    /// How many bytes were passed on, counting IP and UDP headers as a bottleneck does.
    pub fn forwarded_bytes(&self) -> u64 {
        self.forwarded_bytes
    }

    /// How many packets were lost by chance.
    pub fn lost(&self) -> u64 {
        self.lost
    }

    /// How many packets found the queue full.
    pub fn overflowed(&self) -> u64 {
        self.overflowed
    }

    /// The wait for the bottleneck that this fraction of forwarded packets kept within, in whole
    /// milliseconds: 0.5 gives the median and 1.0 the longest. It is that of the worse direction.
    pub fn queue_delay(&self, fraction: f64) -> Duration {
        let within = |waits: &Vec<u64>| {
            let wanted = waits.iter().sum::<u64>() as f64 * fraction.clamp(0.0, 1.0);
            let mut seen = 0;
            waits.iter().position(|count| {
                seen += count;
                seen as f64 >= wanted
            })
        };
        Duration::from_millis(self.waits.iter().filter_map(within).max().unwrap_or(0) as u64)
    }

    pub(super) fn count_forwarded(&mut self, direction: usize, wait: Duration) {
        let (waits, milliseconds) = (&mut self.waits[direction], wait.as_millis() as usize);
        waits.resize(waits.len().max(milliseconds + 1), 0);
        waits[milliseconds] += 1;
    }
}
