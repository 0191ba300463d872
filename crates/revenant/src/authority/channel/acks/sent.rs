//! The datagrams that one Owner has not acknowledged, and what each of them covered.

use std::{collections::VecDeque, ops::Range, time::Duration};

use crate::wire::{Slot, SnapshotNumber, TableId};

/// A datagram that this many later snapshots have overtaken is lost.
const OVERTAKEN_SNAPSHOTS: u32 = 8;
/// The most datagrams on record. Forgetting one only has its values sent again.
const DATAGRAMS_MAX: usize = 1 << 14;
/// About how many datagrams the share of losses is taken over.
const LOSS_DATAGRAMS: f32 = 256.0;

/// A run of slots for which a datagram has every change of one component that the Owner may lack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Covered {
    pub(super) table: TableId,
    pub(super) slots: Range<Slot>,
    pub(super) snapshot: SnapshotNumber,
}

impl Covered {
    /// Grows by `next` if that goes on where this ends, and returns whether it did.
    fn absorb(&mut self, next: &Self) -> bool {
        let continues = self.table == next.table
            && self.snapshot == next.snapshot
            && self.slots.end == next.slots.start;
        if continues {
            self.slots.end = next.slots.end;
        }
        continues
    }
}

#[derive(Debug)]
struct SentDatagram {
    snapshot: SnapshotNumber,
    at: Duration,
    /// Its part of the covered runs, counted from the start of the connection.
    covered: Range<u64>,
    is_acknowledged: bool,
}

#[derive(Debug, Default)]
pub(super) struct SentDatagrams {
    /// The sequence number of the oldest on record.
    first: u64,
    sent: VecDeque<SentDatagram>,
    covered: VecDeque<Covered>,
    /// How many covered runs have left the front of `covered`.
    covered_dropped: u64,
    newest_acknowledged: SnapshotNumber,
    /// When the newest datagram that has arrived was sent.
    newest_sent_at: Duration,
    round_trip: Duration,
    loss: f32,
}

impl SentDatagrams {
    /// Opens the record of a datagram, and returns its sequence number.
    pub(super) fn open(&mut self, snapshot: SnapshotNumber, at: Duration) -> u64 {
        if self.sent.len() == DATAGRAMS_MAX {
            self.retire_oldest();
        }
        let sequence = self.next_sequence();
        let next = self.covered_dropped + self.covered.len() as u64;
        self.sent.push_back(SentDatagram {
            snapshot,
            at,
            covered: next..next,
            is_acknowledged: false,
        });
        sequence
    }

    fn next_sequence(&self) -> u64 {
        self.first + self.sent.len() as u64
    }

    /// Notes that the open datagram has all that the Owner may lack of these slots.
    #[inline]
    pub(super) fn cover(&mut self, table: TableId, slots: Range<Slot>) {
        let Some(open) = self.sent.back_mut().filter(|_| !slots.is_empty()) else { return };
        let covered = Covered { table, slots, snapshot: open.snapshot };
        let last_of_open = self.covered.back_mut().filter(|_| !open.covered.is_empty());
        if !last_of_open.is_some_and(|last| last.absorb(&covered)) {
            self.covered.push_back(covered);
            open.covered.end += 1;
        }
    }

    /// Whether every one of these sequence numbers has been used.
    pub(super) fn has_sent(&self, sequences: &[Range<u64>]) -> bool {
        sequences.iter().all(|range| range.end <= self.next_sequence())
    }

    /// Takes acknowledgements, newest first, and gives `held` what those datagrams covered. Each
    /// datagram counts once, however often it is acknowledged. Returns whether any was news.
    pub(super) fn acknowledge(
        &mut self,
        sequences: &[Range<u64>],
        now: Duration,
        mut held: impl FnMut(Covered),
    ) -> bool {
        // Neighbouring datagrams mostly cover neighbouring slots, and are handed over as one.
        let mut joined: Option<Covered> = None;
        let mut newest_sent_at = None;
        let place_of_datagram = |sequence: u64| sequence.saturating_sub(self.first) as usize;
        let place_of_run = |run: u64| (run - self.covered_dropped) as usize;
        for range in sequences.iter().rev() {
            let places = place_of_datagram(range.start)..place_of_datagram(range.end);
            for sent in self.sent.range_mut(places).filter(|sent| !sent.is_acknowledged) {
                sent.is_acknowledged = true;
                self.newest_acknowledged = self.newest_acknowledged.max(sent.snapshot);
                newest_sent_at = Some(sent.at);
                let runs = place_of_run(sent.covered.start)..place_of_run(sent.covered.end);
                for covered in self.covered.range(runs) {
                    if !joined.as_mut().is_some_and(|joined| joined.absorb(covered))
                        && let Some(before) = joined.replace(covered.clone())
                    {
                        held(before);
                    }
                }
            }
        }
        if let Some(last) = joined {
            held(last);
        }
        if let Some(sent_at) = newest_sent_at {
            self.newest_sent_at = self.newest_sent_at.max(sent_at);
            self.sample_round_trip(now.saturating_sub(sent_at));
        }
        let lost_before = self.newest_acknowledged - OVERTAKEN_SNAPSHOTS;
        while self
            .sent
            .front()
            .is_some_and(|sent| sent.is_acknowledged || sent.snapshot < lost_before)
        {
            self.retire_oldest();
        }
        newest_sent_at.is_some()
    }

    pub(super) fn newest_sent_at(&self) -> Duration {
        self.newest_sent_at
    }

    fn sample_round_trip(&mut self, sample: Duration) {
        self.round_trip =
            if self.round_trip.is_zero() { sample } else { (self.round_trip * 7 + sample) / 8 };
    }

    fn retire_oldest(&mut self) {
        let Some(sent) = self.sent.pop_front() else { return };
        self.first += 1;
        self.covered.drain(..(sent.covered.end - self.covered_dropped) as usize);
        self.covered_dropped = sent.covered.end;
        let lost = if sent.is_acknowledged { 0.0 } else { 1.0 };
        self.loss += (lost - self.loss) / LOSS_DATAGRAMS;
    }

    /// How many datagrams are neither acknowledged nor given up, with those behind the oldest such.
    pub(super) fn len(&self) -> usize {
        self.sent.len()
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.round_trip
    }

    pub(super) fn loss(&self) -> f32 {
        self.loss
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SNAPSHOT: SnapshotNumber = SnapshotNumber(100);

    /// Datagram `n` covers the slots from `10 * n` up to `10 * (n + 1)`.
    fn four_datagrams() -> SentDatagrams {
        let mut sent = SentDatagrams::default();
        for first in [0, 10, 20, 30] {
            sent.open(SNAPSHOT, Duration::ZERO);
            sent.cover(TableId(0), Slot(first)..Slot(first + 10));
        }
        sent
    }

    fn acknowledge(sent: &mut SentDatagrams, sequences: &[Range<u64>]) -> Vec<(u32, u32)> {
        let mut held = Vec::new();
        let now = Duration::from_millis(80);
        sent.acknowledge(sequences, now, |run| held.push((run.slots.start.0, run.slots.end.0)));
        held
    }

    #[test]
    fn a_lost_datagram_leaves_a_gap_in_what_is_held() {
        let mut sent = four_datagrams();

        assert_eq!(acknowledge(&mut sent, &[3..4, 0..2]), [(0, 20), (30, 40)]);
        assert_eq!(acknowledge(&mut sent, &[3..4, 0..3]), [(20, 30)]);
        assert_eq!((sent.len(), sent.round_trip()), (0, Duration::from_millis(80)));
    }

    #[test]
    fn a_datagram_that_is_long_overtaken_counts_as_lost() {
        let mut sent = four_datagrams();
        sent.open(SNAPSHOT + OVERTAKEN_SNAPSHOTS + 1, Duration::ZERO);

        acknowledge(&mut sent, &[4..5, 0..1]);

        assert_eq!(sent.len(), 0);
        assert!(sent.loss() > 2.0 / LOSS_DATAGRAMS);
    }
}
