//! How a simulated link misbehaves.

use std::time::Duration;

/// The quality of a link. The default is perfect: immediate, lossless and in order.
///
/// Fractions run from 0 to 1. One above 1 acts as 1, and a negative one or NaN as 0.
///
/// ```
/// # use std::time::Duration;
/// let mobile = revenant_sim::Conditions::default()
///     .rtt(Duration::from_millis(120))
///     .jitter(Duration::from_millis(30))
///     .loss(0.05);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) rtt: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    pub(super) burst_start: f64,
    pub(super) burst_packets: u32,
    pub(super) duplication: f64,
    pub(super) reordering: f64,
    pub(super) reordering_delay: Duration,
    pub(super) bytes_per_second: Option<u64>,
    pub(super) datagram_wait_max: Duration,
    pub(super) stream_room: usize,
    pub(super) stream_full: f64,
    pub(super) datagram_bytes_max: usize,
}

impl Default for Conditions {
    fn default() -> Self {
        Self {
            rtt: Duration::ZERO,
            jitter: Duration::ZERO,
            loss: 0.0,
            burst_start: 0.0,
            burst_packets: 0,
            duplication: 0.0,
            reordering: 0.0,
            reordering_delay: Duration::ZERO,
            bytes_per_second: None,
            datagram_wait_max: Duration::from_millis(250),
            stream_room: 1 << 20,
            stream_full: 0.0,
            datagram_bytes_max: 1100,
        }
    }
}

impl Conditions {
    /// The round trip. Each direction takes half.
    pub fn rtt(self, rtt: Duration) -> Self {
        Self { rtt, ..self }
    }

    /// Each packet takes up to this much longer, so datagrams sent close together change places.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The fraction of packets lost. A lost piece of the stream arrives a retransmission later,
    /// and holds up what follows it.
    pub fn loss(self, fraction: f64) -> Self {
        Self { loss: fraction, ..self }
    }

    /// This fraction of packets starts a burst in which `packets` in a row are lost.
    pub fn burst_loss(self, fraction: f64, packets: u32) -> Self {
        Self { burst_start: fraction, burst_packets: packets, ..self }
    }

    /// The fraction of datagrams that arrive twice.
    pub fn duplication(self, fraction: f64) -> Self {
        Self { duplication: fraction, ..self }
    }

    /// This fraction of datagrams is held back by up to `delay`, while later ones pass.
    pub fn reordering(self, fraction: f64, delay: Duration) -> Self {
        Self { reordering: fraction, reordering_delay: delay, ..self }
    }

    /// What each direction carries, shared evenly when datagrams and the stream both want it.
    ///
    /// `datagram_room` then offers what leaves within 50 ms, and a datagram that would wait longer
    /// than [`datagram_wait_max`](Self::datagram_wait_max) is dropped.
    pub fn bandwidth(self, bytes_per_second: u64) -> Self {
        Self { bytes_per_second: Some(bytes_per_second.max(1)), ..self }
    }

    /// How long a datagram may wait for a link with a [`bandwidth`](Self::bandwidth) before it is
    /// dropped. The default is 250 ms. `revenant-quic` drops one after 50 ms.
    pub fn datagram_wait_max(self, time: Duration) -> Self {
        Self { datagram_wait_max: time, ..self }
    }

    /// How many stream bytes may be sent and not yet read, after which `send_stream` takes no
    /// more. The default is 1 MiB.
    pub fn stream_room(self, bytes: usize) -> Self {
        Self { stream_room: bytes, ..self }
    }

    /// The fraction of `send_stream` calls that take only a part or nothing, whatever the room.
    pub fn stream_full(self, fraction: f64) -> Self {
        Self { stream_full: fraction, ..self }
    }

    /// The largest datagram; a larger one is dropped. The default is 1,100 bytes, and anything
    /// under the 1,000 that every transport must carry acts as 1,000.
    pub fn datagram_bytes_max(self, bytes: usize) -> Self {
        Self { datagram_bytes_max: bytes.max(1000), ..self }
    }
}
