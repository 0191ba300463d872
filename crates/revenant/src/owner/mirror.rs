//! The Owner's record of tenancies. Each has a row, which outlives its slot: the slot is reused as
//! soon as the despawn arrives, while the view still has the entity's last moments to show.

use std::collections::BTreeMap;

use super::{snapshots::Snapshots, store::Store};
use crate::{
    id::{Entity, Frame},
    wire::{Catalog, Slot, SnapshotNumber, lifecycle::DestroyHead},
    world::IndexMap,
};

/// Stands for an entry that is passed over. It is never a tenancy.
pub(super) const NO_ROW: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    /// `NONE` until the spawn arrives.
    pub(super) entity: Entity,
    pub(super) start: SnapshotNumber,
    /// The frame that the spawn's values are from.
    pub(super) from: Frame,
    pub(super) end: Option<DestroyHead>,
    /// Whether it is an Echo in the world, so that new values are written there.
    pub(super) in_world: bool,
    /// Whether it waits for a group, to learn if it is Predicted.
    pub(super) awaits_group: bool,
    /// How many large values it waits for.
    pub(super) awaited: u16,
}

#[derive(Debug)]
pub(super) struct Mirror {
    pub(super) rows: Vec<Row>,
    free: Vec<u32>,
    /// The rows whose tenancies have started and not ended.
    pub(super) by_slot: IndexMap,
    /// The newest row of each entity index.
    pub(super) by_index: IndexMap,
    /// The rows of entries that have overtaken their spawns.
    early: BTreeMap<(SnapshotNumber, Slot), u32>,
    /// Every spawn from before this snapshot has arrived.
    stream_snapshot: SnapshotNumber,
    /// No tenancy that has a slot started after this.
    pub(super) newest_start: SnapshotNumber,
    /// By table.
    pub(super) stores: Vec<Store>,
    pub(super) snapshots: Snapshots,
    /// How far an Echo carries on past its newest value, in frames.
    pub(super) extrapolation_frames: f64,
}

impl Mirror {
    pub(super) fn new(catalog: &Catalog) -> Self {
        Self {
            rows: vec![Row::default()],
            free: Vec::new(),
            by_slot: IndexMap::default(),
            by_index: IndexMap::default(),
            early: BTreeMap::new(),
            stream_snapshot: SnapshotNumber::NONE,
            newest_start: SnapshotNumber::NONE,
            stores: catalog.public().iter().cloned().map(Store::new).collect(),
            snapshots: Snapshots::default(),
            extrapolation_frames: 0.0,
        }
    }

    pub(super) fn rows_in_use(&self) -> usize {
        self.rows.len() - 1 - self.free.len()
    }

    pub(super) fn row_of(&self, entity: Entity) -> Option<(u32, &Row)> {
        let number = self.by_index.get(entity.index())?;
        Some((number, &self.rows[number as usize])).filter(|(_, row)| row.entity == entity)
    }

    fn new_row(&mut self, start: SnapshotNumber) -> u32 {
        let number = self.free.pop().unwrap_or_else(|| {
            self.rows.push(Row::default());
            self.rows.len() as u32 - 1
        });
        self.rows[number as usize].start = start;
        number
    }

    pub(super) fn free_row(&mut self, number: u32) {
        let row = std::mem::take(&mut self.rows[number as usize]);
        if self.by_index.get(row.entity.index()) == Some(number) {
            self.by_index.remove(row.entity.index());
        }
        self.stores.iter_mut().for_each(|store| store.clear(number));
        self.free.push(number);
    }

    /// The row for an entry of snapshot `at` that names no tenancy. The Owner is known to have had
    /// that tenancy, so if the slot's present one is newer than the entry, the entry is stale.
    #[inline]
    pub(super) fn confirmed_row(&self, number: Option<u32>, at: SnapshotNumber) -> u32 {
        number.filter(|&number| self.rows[number as usize].start <= at).unwrap_or(NO_ROW)
    }

    /// The row for an entry that names the start of its tenancy, made if the spawn is still to come.
    pub(super) fn tagged_row(&mut self, slot: Slot, start: SnapshotNumber) -> u32 {
        match self.by_slot.get(slot.0).filter(|&number| self.rows[number as usize].start == start) {
            Some(number) => number,
            None if start < self.stream_snapshot => NO_ROW,
            None => self.early.get(&(start, slot)).copied().unwrap_or_else(|| {
                let number = self.new_row(start);
                self.early.insert((start, slot), number);
                number
            }),
        }
    }

    /// The row for a tenancy whose spawn has arrived, with any entries that overtook it.
    pub(super) fn start_tenancy(&mut self, slot: Slot, start: SnapshotNumber) -> u32 {
        let number = self.early.remove(&(start, slot)).unwrap_or_else(|| self.new_row(start));
        self.by_slot.insert(slot.0, number);
        self.newest_start = self.newest_start.max(start);
        number
    }

    /// Notes that the stream has reached a snapshot. No earlier spawn can still come.
    pub(super) fn stream_reached(&mut self, snapshot: SnapshotNumber) {
        self.stream_snapshot = self.stream_snapshot.max(snapshot);
        while let Some(entry) = self.early.first_entry().filter(|entry| entry.key().0 < snapshot) {
            let number = entry.remove();
            self.free_row(number);
        }
    }
}
