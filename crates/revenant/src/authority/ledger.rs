//! The datagrams that one Owner has not acknowledged, and what each of them covered.

use std::{collections::VecDeque, ops::Range, time::Duration};

use super::coverage::Coverage;
use crate::wire::{Slot, SnapshotNumber, TableId};

/// A datagram that this many later snapshots have overtaken is lost.
const OVERTAKEN_SNAPSHOTS: u32 = 8;
/// The most datagrams on record. Forgetting one only has its values sent again.
const DATAGRAMS_MAX: usize = 1 << 14;

#[derive(Debug)]
struct Sent {
    snapshot: SnapshotNumber,
    at: Duration,
    /// Its part of the claims, counted from the start of the connection.
    claims: Range<u64>,
    acknowledged: bool,
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// The sequence number of the oldest on record.
    first: u64,
    sent: VecDeque<Sent>,
    claims: VecDeque<(TableId, Range<Slot>)>,
    claims_dropped: u64,
    newest_acknowledged: SnapshotNumber,
    pub(super) round_trip: Duration,
    pub(super) loss: f32,
}

impl Ledger {
    /// Opens the record of a datagram, and returns its sequence number.
    pub(super) fn open(&mut self, snapshot: SnapshotNumber, at: Duration) -> u64 {
        if self.sent.len() == DATAGRAMS_MAX {
            self.retire();
        }
        let claims = self.claims_dropped + self.claims.len() as u64;
        self.sent.push_back(Sent { snapshot, at, claims: claims..claims, acknowledged: false });
        self.first + self.sent.len() as u64 - 1
    }

    /// Notes that the open datagram has all that the Owner may lack of these slots.
    pub(super) fn claim(&mut self, table: TableId, slots: Range<Slot>) {
        let Some(sent) = self.sent.back_mut().filter(|_| !slots.is_empty()) else { return };
        match self.claims.back_mut().filter(|_| !sent.claims.is_empty()) {
            Some((last, before)) if *last == table && before.end == slots.start => {
                before.end = slots.end
            }
            _ => {
                self.claims.push_back((table, slots));
                sent.claims.end += 1;
            }
        }
    }

    /// Whether every one of these sequence numbers has been used.
    pub(super) fn has_sent(&self, sequences: &[Range<u64>]) -> bool {
        sequences.iter().all(|range| range.end <= self.first + self.sent.len() as u64)
    }

    pub(super) fn acknowledge(
        &mut self,
        sequences: &[Range<u64>],
        now: Duration,
        coverage: &mut [Coverage],
    ) {
        // Neighbouring datagrams mostly cover neighbouring slots, and are applied as one.
        let mut joined: Option<(TableId, Range<Slot>, SnapshotNumber)> = None;
        let mut apply = |run: Option<(TableId, Range<Slot>, SnapshotNumber)>| {
            if let Some((table, slots, snapshot)) = run {
                coverage[table.place()].add(slots, snapshot);
            }
        };
        let mut sample = None;
        for range in sequences.iter().rev() {
            let place = |sequence: u64| sequence.saturating_sub(self.first) as usize;
            for sent in self.sent.range_mut(place(range.start)..place(range.end)) {
                if std::mem::replace(&mut sent.acknowledged, true) {
                    continue;
                }
                self.newest_acknowledged = self.newest_acknowledged.max(sent.snapshot);
                sample = Some(now.saturating_sub(sent.at));
                let place = |claim: u64| (claim - self.claims_dropped) as usize;
                for (table, slots) in
                    self.claims.range(place(sent.claims.start)..place(sent.claims.end))
                {
                    match &mut joined {
                        Some((same, before, at))
                            if (*same, before.end, *at) == (*table, slots.start, sent.snapshot) =>
                        {
                            before.end = slots.end;
                        }
                        _ => apply(joined.replace((*table, slots.clone(), sent.snapshot))),
                    }
                }
            }
        }
        apply(joined);
        if let Some(sample) = sample {
            let smoothed = (self.round_trip * 7 + sample) / 8;
            self.round_trip = if self.round_trip.is_zero() { sample } else { smoothed };
        }
        let lost_before = self.newest_acknowledged - OVERTAKEN_SNAPSHOTS;
        while self.sent.front().is_some_and(|sent| sent.acknowledged || sent.snapshot < lost_before)
        {
            self.retire();
        }
    }

    fn retire(&mut self) {
        let Some(sent) = self.sent.pop_front() else { return };
        self.first += 1;
        self.claims.drain(..(sent.claims.end - self.claims_dropped) as usize);
        self.claims_dropped = sent.claims.end;
        self.loss += (f32::from(u8::from(!sent.acknowledged)) - self.loss) / 256.0;
    }

    pub(super) fn len(&self) -> usize {
        self.sent.len()
    }
}
