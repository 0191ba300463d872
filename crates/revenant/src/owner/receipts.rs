//! Which datagrams have been stored: what the Owner acknowledges, and how it knows a duplicate.

use std::{collections::VecDeque, ops::Range};

use crate::wire::report::ACK_RANGES_MAX;

const RANGES_KEPT: usize = 256;
/// In how many reports a range is repeated after it last grew.
const REPEATS: u16 = 12;

#[derive(Debug, Default)]
pub(super) struct Receipts {
    /// Ascending and apart, each with how many more reports it goes in.
    ranges: VecDeque<(Range<u64>, u16)>,
    /// Nothing is known of those before this.
    floor: u64,
}

impl Receipts {
    pub(super) fn is_new(&self, sequence: u64) -> bool {
        let next = self.ranges.partition_point(|(range, _)| range.end <= sequence);
        sequence >= self.floor
            && self.ranges.get(next).is_none_or(|(range, _)| sequence < range.start)
    }

    /// Notes a sequence number that is new.
    pub(super) fn add(&mut self, sequence: u64) {
        let position = self.ranges.partition_point(|(range, _)| range.end < sequence);
        let mut joined = sequence..sequence + 1;
        while self.ranges.get(position).is_some_and(|(range, _)| range.start <= joined.end) {
            let Some((range, _)) = self.ranges.remove(position) else { break };
            joined = joined.start.min(range.start)..joined.end.max(range.end);
        }
        self.ranges.insert(position, (joined, REPEATS));
        if self.ranges.len() > RANGES_KEPT {
            self.floor = self.ranges.pop_front().map_or(0, |(range, _)| range.end);
        }
    }

    /// The ranges for the next report, newest first.
    pub(super) fn take_for_report(&mut self) -> impl Iterator<Item = Range<u64>> {
        let fresh = self.ranges.iter_mut().rev().filter(|(_, repeats)| *repeats > 0);
        fresh.take(ACK_RANGES_MAX).map(|(range, repeats)| {
            *repeats -= 1;
            range.clone()
        })
    }
}
