//! All that an Owner has received of one component, by row. The world gets only the newest of it.
//!
//! A row is named by its bare number here, as it is in the tracks.

use super::{
    frequent::FrequentValues,
    log::Log,
    rare::{Dated, RareValues, Stored},
};
use crate::{
    schema::Precision,
    wire::{SnapshotNumber, TableInfo},
    world::World,
};

#[derive(Debug)]
pub(super) struct Store {
    info: TableInfo,
    /// One of these two has the values, as `info` says.
    frequent: FrequentValues,
    rare: RareValues,
    /// The removals of a rare component that the view may not have reached.
    rare_removals: Log<()>,
}

impl Store {
    pub(super) fn new(info: TableInfo) -> Self {
        let frequent = FrequentValues::new(info.lanes.as_ref().map_or(0, |lanes| lanes.quads()));
        Self { info, frequent, rare: RareValues::default(), rare_removals: Log::default() }
    }

    #[inline]
    pub(super) fn info(&self) -> &TableInfo {
        &self.info
    }

    #[inline]
    pub(super) fn is_frequent(&self) -> bool {
        self.info.lanes.is_some()
    }

    #[inline]
    pub(super) fn frequent(&self) -> &FrequentValues {
        &self.frequent
    }

    #[inline]
    pub(super) fn frequent_mut(&mut self) -> &mut FrequentValues {
        &mut self.frequent
    }

    #[inline]
    pub(super) fn rare(&self) -> &RareValues {
        &self.rare
    }

    #[inline]
    pub(super) fn rare_mut(&mut self) -> &mut RareValues {
        &mut self.rare
    }

    /// Stores a rare value from a datagram or the stream, or its absence.
    #[inline]
    pub(super) fn put_rare(&mut self, row: u32, dated: Dated, value: Option<&[u8]>) -> Stored {
        let stored = self.rare.put(row, dated, value);
        if stored.changed && value.is_none() {
            self.rare_removals.insert(row, (dated.since, dated.at), (), 0);
        }
        stored
    }

    pub(super) fn clear(&mut self, row: u32) {
        self.frequent.clear(row);
        self.rare.clear(row);
    }

    /// The rows that may have the component in the view though the world lacks it, in no order.
    pub(super) fn lately_lost(&self) -> impl Iterator<Item = u32> {
        self.frequent.lately_lost().chain(self.rare_removals.rows())
    }

    /// The last snapshot that may have changed a row's value.
    #[inline]
    pub(super) fn last_change(&self, row: u32) -> SnapshotNumber {
        self.frequent.last_told(row).unwrap_or(self.rare.newest(row).since)
    }

    /// Forgets what had ended by `snapshot`, and sets whether frequent values outlast their tracks.
    pub(super) fn forget_until(&mut self, snapshot: SnapshotNumber, keeps_older: bool) {
        if self.is_frequent() {
            self.frequent.forget_until(snapshot, keeps_older);
        } else {
            self.rare.forget_until(snapshot);
            while self.rare_removals.pop_ended_by(snapshot).is_some() {}
        }
    }

    /// Gives the entity at `index` the row's newest value, or takes the component off it.
    pub(super) fn write(&self, row: u32, world: &mut World, index: u32) {
        if self.frequent.present_since(row).is_some() {
            let lanes = self.frequent.tracks().value(row as usize, SnapshotNumber::NEWEST);
            self.info.put_lanes(world, &[index], lanes);
        } else {
            self.info.put(world, index, self.rare.newest(row).bytes, Precision::Declared);
        }
    }
}
