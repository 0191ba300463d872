//! What the user has sent on one link and the network thread has not taken yet.
//!
//! Both parts are bounded, and both keep to the link's sending rate: a datagram pays as it enters,
//! and the stream as it leaves.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::native::congestion::{RATE_INITIAL, SendBudget};
use crate::protocol::{DATAGRAM_BYTES_MAX, UNSENT_STREAM_BYTES_MAX};

/// Bounds what a loop that never flushes can queue on one link.
const UNFLUSHED_DATAGRAMS_MAX: usize = 1024;
/// How often a stream that has used its budget is given more.
const STREAM_PACE: Duration = Duration::from_millis(10);
/// A smaller write is mostly overhead, so a backlog waits for this much budget.
const STREAM_WRITE_BYTES_MIN: usize = 512;

/// Why a datagram from the user is dropped.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Dropped {
    #[error("it is larger than {DATAGRAM_BYTES_MAX} bytes")]
    TooLarge,
    #[error("{UNFLUSHED_DATAGRAMS_MAX} others are waiting for a flush")]
    NotFlushed,
    #[error("it exceeds the link's sending rate")]
    OverRate,
}

pub(crate) struct Outbox {
    datagrams: Vec<Bytes>,
    stream: VecDeque<u8>,
    budget: SendBudget,
    /// quinn has datagrams that it cannot send yet, so there is no room for more.
    blocked: bool,
}

impl Outbox {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            datagrams: Vec::new(),
            stream: VecDeque::new(),
            budget: SendBudget::new(now, RATE_INITIAL),
            blocked: false,
        }
    }

    pub(super) fn datagram_room(&mut self, now: Instant) -> usize {
        if self.blocked { 0 } else { self.budget.datagram_room(now) }
    }

    /// Queues `bytes` behind `prefix`, which counts towards no limit.
    pub(super) fn push_datagram(
        &mut self,
        now: Instant,
        prefix: &[u8],
        bytes: &[u8],
    ) -> Result<(), Dropped> {
        if bytes.len() > DATAGRAM_BYTES_MAX {
            return Err(Dropped::TooLarge);
        }
        if self.datagrams.len() >= UNFLUSHED_DATAGRAMS_MAX {
            return Err(Dropped::NotFlushed);
        }
        if !self.budget.take_datagram(now, bytes.len()) {
            return Err(Dropped::OverRate);
        }
        self.datagrams.push([prefix, bytes].concat().into());
        Ok(())
    }

    /// Queues as many of `bytes` as there is room for, and returns that number.
    pub(super) fn push_stream(&mut self, bytes: &[u8]) -> usize {
        debug_assert!(self.stream.len() <= UNSENT_STREAM_BYTES_MAX);
        let taken = bytes.len().min(UNSENT_STREAM_BYTES_MAX - self.stream.len());
        self.stream.extend(&bytes[..taken]);
        taken
    }

    pub(super) fn set_blocked(&mut self, blocked: bool) {
        self.blocked = blocked;
    }

    pub(crate) fn set_rate(&mut self, bytes_per_second: f64) {
        self.budget.set_rate(bytes_per_second);
    }

    pub(crate) fn has_datagrams(&self) -> bool {
        !self.datagrams.is_empty()
    }

    pub(crate) fn has_stream(&self) -> bool {
        !self.stream.is_empty()
    }

    pub(crate) fn take_datagrams(&mut self) -> impl Iterator<Item = Bytes> {
        self.datagrams.drain(..)
    }

    /// Offers `write` as much of the stream as the budget covers, until it takes nothing.
    ///
    /// If the budget runs out first, this returns when to try again.
    pub(crate) fn take_stream(
        &mut self,
        now: Instant,
        mut write: impl FnMut(&[u8]) -> usize,
    ) -> Option<Instant> {
        while !self.stream.is_empty() {
            let room = self.budget.stream_room(now);
            if room < self.stream.len().min(STREAM_WRITE_BYTES_MIN) {
                return Some(now + STREAM_PACE);
            }
            let (bytes, _) = self.stream.as_slices();
            let written = write(&bytes[..room.min(bytes.len())]);
            debug_assert!(written <= room, "more was written than was offered");
            if written == 0 {
                break;
            }
            self.budget.take_stream(written);
            self.stream.drain(..written);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_datagram_of_the_largest_size_gets_its_prefix_and_a_larger_one_is_dropped() {
        let now = Instant::now();
        let mut outbox = Outbox::new(now);
        let bytes = [7; DATAGRAM_BYTES_MAX + 1];

        assert_eq!(outbox.push_datagram(now, &[0], &bytes), Err(Dropped::TooLarge));
        assert_eq!(outbox.push_datagram(now, &[0], &bytes[1..]), Ok(()));

        let queued: Vec<_> = outbox.take_datagrams().collect();
        assert_eq!(queued, [[&[0], &bytes[1..]].concat()]);
    }

    #[test]
    fn datagrams_are_dropped_beyond_the_rate_and_when_nothing_flushes_them() {
        let start = Instant::now();
        let mut outbox = Outbox::new(start);

        let burst = (0..100).find_map(|_| outbox.push_datagram(start, &[], &[0; 1000]).err());
        assert_eq!(burst, Some(Dropped::OverRate));

        let mut seconds = (1..2000).map(|second| start + Duration::from_secs(second));
        let trickle = seconds.find_map(|now| outbox.push_datagram(now, &[], &[0]).err());
        assert_eq!(trickle, Some(Dropped::NotFlushed));
        assert_eq!(outbox.take_datagrams().count(), UNFLUSHED_DATAGRAMS_MAX);
    }

    #[test]
    fn a_blocked_link_offers_no_room() {
        let now = Instant::now();
        let mut outbox = Outbox::new(now);
        assert!(outbox.datagram_room(now) >= DATAGRAM_BYTES_MAX);

        outbox.set_blocked(true);

        assert_eq!(outbox.datagram_room(now), 0);
    }

    #[test]
    fn a_full_stream_leaves_whole_and_at_the_sending_rate() {
        let start = Instant::now();
        let mut outbox = Outbox::new(start);
        let bytes: Vec<u8> = (0..=250).cycle().take(2 * UNSENT_STREAM_BYTES_MAX).collect();
        assert_eq!(outbox.push_stream(&bytes), UNSENT_STREAM_BYTES_MAX);
        assert_eq!(outbox.take_stream(start, |_| 0), None, "a full writer sets no timer");

        let mut written = Vec::new();
        let mut write = |piece: &[u8]| {
            written.extend_from_slice(piece);
            piece.len()
        };
        let mut now = start;
        while let Some(later) = outbox.take_stream(now, &mut write) {
            now = later;
        }

        assert_eq!(written, bytes[..UNSENT_STREAM_BYTES_MAX]);
        let rate = written.len() as f64 / (now - start).as_secs_f64();
        assert!((0.9..1.1).contains(&(rate / RATE_INITIAL)), "{rate}");
    }
}
