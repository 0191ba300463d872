//! Which datagrams have been stored: what the Owner acknowledges, and how it knows a duplicate.

use std::{collections::VecDeque, ops::Range};

use crate::wire::report::ACK_RANGES_MAX;

const RANGES_KEPT: usize = 256;
/// In how many reports a range is repeated after it last grew.
const REPEATS: u16 = 12;

/// Sequence numbers that were stored, with no gap.
#[derive(Debug)]
struct Run {
    sequences: Range<u64>,
    /// How many more reports it goes in.
    repeats: u16,
}

#[derive(Debug, Default)]
pub(super) struct Acks {
    /// Ascending, with a gap between any two.
    runs: VecDeque<Run>,
    /// Nothing is known of those before this, so they all count as duplicates.
    floor: u64,
}

impl Acks {
    pub(super) fn is_new(&self, sequence: u64) -> bool {
        let next = self.runs.partition_point(|run| run.sequences.end <= sequence);
        sequence >= self.floor
            && self.runs.get(next).is_none_or(|run| sequence < run.sequences.start)
    }

    pub(super) fn add(&mut self, sequence: u64) {
        debug_assert!(self.is_new(sequence), "a duplicate is never stored");
        let position = self.runs.partition_point(|run| run.sequences.end < sequence);
        let mut joined = sequence..sequence + 1;
        while let Some(run) = self.runs.get(position)
            && run.sequences.start <= joined.end
        {
            joined = joined.start.min(run.sequences.start)..joined.end.max(run.sequences.end);
            self.runs.remove(position);
        }
        self.runs.insert(position, Run { sequences: joined, repeats: REPEATS });
        if self.runs.len() > RANGES_KEPT
            && let Some(oldest) = self.runs.pop_front()
        {
            self.floor = oldest.sequences.end;
        }
    }

    /// The ranges for the next report, newest first.
    pub(super) fn take_for_report(&mut self) -> impl Iterator<Item = Range<u64>> {
        let fresh = self.runs.iter_mut().rev().filter(|run| run.repeats > 0);
        fresh.take(ACK_RANGES_MAX).map(|run| {
            run.repeats -= 1;
            run.sequences.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acks_of(sequences: impl IntoIterator<Item = u64>) -> Acks {
        let mut acks = Acks::default();
        for sequence in sequences {
            acks.add(sequence);
        }
        acks
    }

    #[test]
    fn a_late_datagram_joins_the_ranges_on_both_sides() {
        let mut acks = acks_of([0, 1, 3, 7]);
        assert!(acks.is_new(2) && !acks.is_new(3));

        acks.add(2);

        assert!(!acks.is_new(2));
        assert_eq!(Vec::from_iter(acks.take_for_report()), [7..8, 0..4]);
    }

    #[test]
    fn a_range_is_repeated_for_a_while_and_again_when_it_grows() {
        let mut acks = acks_of([5]);

        let reports = (0..100).filter(|_| acks.take_for_report().count() == 1).count();
        acks.add(6);

        assert_eq!(reports, usize::from(REPEATS));
        assert_eq!(acks.take_for_report().next(), Some(5..7));
    }

    #[test]
    fn a_gap_that_is_too_old_to_remember_counts_as_a_duplicate() {
        let mut acks = acks_of((0..RANGES_KEPT as u64 + 2).map(|run| run * 2));

        assert!(!acks.is_new(1));
        assert!(acks.is_new(3));
        assert_eq!(acks.take_for_report().count(), ACK_RANGES_MAX);
    }
}
