//! From one Owner's acknowledgements to the snapshots that it is known to hold.

mod coverage;
mod sent;

use std::{ops::Range, time::Duration};

pub(crate) use self::coverage::Wanted;
use self::{coverage::Coverage, sent::SentDatagrams};
use crate::{
    authority::stats::OwnerStats,
    wire::{Catalog, Slot, SnapshotNumber, TableId},
};

/// Up to this share of lost datagrams, a link counts as having no loss.
const LOSS_IGNORED: f32 = 0.002;

#[derive(Debug)]
pub(crate) struct Acks {
    sent: SentDatagrams,
    /// By rate and then by table. A slow rate of a table goes by the number of its place here.
    coverage: Vec<Coverage>,
}

impl Acks {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let tables = (0..catalog.rates).flat_map(|_| catalog.replicated());
        let coverage = tables.map(|table| Coverage::new(table.space)).collect();
        Self { sent: SentDatagrams::default(), coverage }
    }

    #[inline]
    pub(crate) fn coverage(&self, table: TableId) -> &Coverage {
        &self.coverage[table.place()]
    }

    /// Opens the record of a datagram, and returns its sequence number.
    pub(crate) fn open_datagram(&mut self, snapshot: SnapshotNumber, at: Duration) -> u64 {
        self.sent.open(snapshot, at)
    }

    /// Notes that the open datagram has all that the Owner may lack of these slots.
    #[inline]
    pub(crate) fn cover(&mut self, table: TableId, slots: Range<Slot>) {
        self.sent.cover(table, slots);
    }

    /// Notes that the Owner lacks nothing of these slots, so that it holds `now` without being told.
    pub(crate) fn note_unchanged(
        &mut self,
        table: TableId,
        slots: Range<Slot>,
        now: SnapshotNumber,
    ) {
        self.coverage[table.place()].add(slots, now);
    }

    pub(super) fn has_sent(&self, sequences: &[Range<u64>]) -> bool {
        self.sent.has_sent(sequences)
    }

    /// Returns whether any of these datagrams was not known to have arrived.
    pub(super) fn acknowledge(&mut self, sequences: &[Range<u64>], now: Duration) -> bool {
        self.sent.acknowledge(sequences, now, |covered| {
            self.coverage[covered.table.place()].add(covered.slots, covered.snapshot);
        })
    }

    /// When the newest datagram that has arrived was sent.
    pub(super) fn newest_sent_at(&self) -> Duration {
        self.sent.newest_sent_at()
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.sent.round_trip()
    }

    pub(crate) fn loss(&self) -> f32 {
        self.sent.loss()
    }

    /// Whether a loss is likely enough to be allowed for.
    pub(crate) fn has_loss(&self) -> bool {
        self.loss() > LOSS_IGNORED
    }

    pub(super) fn fill_stats(&self, stats: &mut OwnerStats) {
        stats.round_trip = self.sent.round_trip();
        stats.loss = self.sent.loss();
        stats.datagrams_in_flight = self.sent.len() as u64;
    }
}
