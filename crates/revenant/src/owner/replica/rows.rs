//! A row for each tenancy, with all that has been received of it.
//!
//! A row outlives its slot: the slot is reused as soon as the despawn arrives, while the view still
//! has the entity's last moments to show. A row may also come before its spawn, since a datagram
//! can overtake the stream. A free row has nothing in any store.

use std::{
    collections::BTreeMap,
    num::NonZeroU32,
    ops::{Deref, DerefMut},
};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    rare::Dated,
    state::{End, EntityState},
    store::Store,
};
use crate::{
    bits::PAGE,
    id::{Entity, Frame},
    wire::{RING, Slot, SnapshotNumber, TableId, TableInfo, lifecycle::Arrival},
    world::{IndexMap, World},
};

/// The number of a row. Blocks are applied with slices of the bare numbers, which are the keys of
/// the tracks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RowId(pub(super) u32);

impl RowId {
    /// Takes the entries that are passed over, which saves a branch for each. It is no tenancy.
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn place(self) -> usize {
        self.0 as usize
    }
}

/// `entity` and the tag of `state` are mostly read together. The fixed order keeps them side by side, so
/// that they nearly always share a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Row {
    first_frame: Frame,
    /// How many large values its spawn promised that have not come.
    values_awaited: u16,
    /// Whether the groups alone tell of its entity. It then has no slot and no values.
    is_carried: bool,
    start: SnapshotNumber,
    entity: Entity,
    state: EntityState,
}

impl Row {
    /// `NONE` until the spawn arrives.
    #[inline]
    pub(crate) fn entity(&self) -> Entity {
        self.entity
    }

    /// The snapshot in which the tenancy started.
    pub(crate) fn start(&self) -> SnapshotNumber {
        self.start
    }

    /// The frame that the spawn's values are from.
    pub(crate) fn first_frame(&self) -> Frame {
        self.first_frame
    }

    pub(crate) fn state(&self) -> EntityState {
        self.state
    }

    pub(crate) fn end(&self) -> Option<End> {
        self.state.end()
    }

    /// Whether its new values are written to the world.
    #[inline]
    pub(super) fn takes_values(&self) -> bool {
        matches!(self.state, EntityState::Echo)
    }

    pub(super) fn is_carried(&self) -> bool {
        self.is_carried
    }

    pub(super) fn awaits_values(&self) -> bool {
        self.values_awaited > 0
    }
}

/// The index in the world that a row's new values are written to, if they are. No replicated entity has
/// index zero.
pub(super) type Destination = Option<NonZeroU32>;

/// A row's state to change. Its destination is brought up to date when this is dropped.
pub(super) struct StateMut<'a> {
    row: &'a mut Row,
    destination: &'a mut Destination,
}

impl Deref for StateMut<'_> {
    type Target = EntityState;

    fn deref(&self) -> &EntityState {
        &self.row.state
    }
}

impl DerefMut for StateMut<'_> {
    fn deref_mut(&mut self) -> &mut EntityState {
        &mut self.row.state
    }
}

impl Drop for StateMut<'_> {
    fn drop(&mut self) {
        *self.destination =
            NonZeroU32::new(self.row.entity.index()).filter(|_| self.row.takes_values());
    }
}

/// The row of an entity's stay in view, after which it has gone and come back.
#[derive(Clone, Copy, Debug)]
pub(super) struct Earlier {
    pub(super) id: RowId,
    /// The time that it was shown at when the next stay became known. It had stood at its last value.
    pub(super) shown_until: Option<f64>,
}

#[derive(Debug)]
pub(super) struct Rows {
    rows: Vec<Row>,
    /// By row. It is all that most arriving values need of one, in an eighth of the memory.
    destinations: Vec<Destination>,
    free: Vec<RowId>,
    /// The rows whose tenancies have started and not ended.
    by_slot: IndexMap,
    /// The last row that each slot had before, with its entity. It is kept once a block has needed it.
    ended: Option<FxHashMap<Slot, (RowId, Entity)>>,
    /// The newest row of each entity index.
    by_index: IndexMap,
    /// For an entity that has come back into view: its earlier rows that the view may still show, oldest first.
    earlier: FxHashMap<Entity, SmallVec<[Earlier; 2]>>,
    /// The rows of entries that have overtaken their spawns, by start and slot.
    early: BTreeMap<(SnapshotNumber, Slot), RowId>,
    /// Every spawn from before this snapshot has arrived.
    stream_snapshot: SnapshotNumber,
    /// No tenancy that has a slot started after this.
    newest_start: SnapshotNumber,
    /// By table.
    stores: Vec<Store>,
}

impl Rows {
    pub(super) fn new(tables: &[TableInfo]) -> Self {
        Self {
            rows: vec![Row::default()],
            destinations: vec![None],
            free: Vec::new(),
            by_slot: IndexMap::default(),
            ended: None,
            by_index: IndexMap::default(),
            earlier: FxHashMap::default(),
            early: BTreeMap::new(),
            stream_snapshot: SnapshotNumber::NONE,
            newest_start: SnapshotNumber::NONE,
            stores: tables.iter().cloned().map(Store::new).collect(),
        }
    }

    pub(super) fn in_use(&self) -> usize {
        self.rows.len() - 1 - self.free.len()
    }

    #[inline]
    pub(super) fn get(&self, id: RowId) -> &Row {
        &self.rows[id.place()]
    }

    pub(super) fn state_mut(&mut self, id: RowId) -> StateMut<'_> {
        StateMut {
            row: &mut self.rows[id.place()],
            destination: &mut self.destinations[id.place()],
        }
    }

    #[inline(always)]
    pub(super) fn at_slot(&self, slot: Slot) -> Option<RowId> {
        self.by_slot.get(slot.0).map(RowId)
    }

    #[inline(always)]
    pub(super) fn at_index(&self, index: u32) -> Option<RowId> {
        self.by_index.get(index).map(RowId)
    }

    #[inline]
    pub(super) fn of_entity(&self, entity: Entity) -> Option<RowId> {
        self.at_index(entity.index()).filter(|&id| self.get(id).entity == entity)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    pub(super) fn stores(&self) -> &[Store] {
        &self.stores
    }

    pub(super) fn stores_mut(&mut self) -> &mut [Store] {
        &mut self.stores
    }

    /// A store to write to, and all rows and their destinations by number.
    #[inline]
    pub(super) fn store_mut(&mut self, table: TableId) -> (&mut Store, &[Row], &[Destination]) {
        (&mut self.stores[table.place()], &self.rows, &self.destinations)
    }

    fn allocate(&mut self, start: SnapshotNumber) -> RowId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.rows.push(Row::default());
            self.destinations.push(None);
            RowId(self.rows.len() as u32 - 1)
        });
        self.rows[id.place()].start = start;
        id
    }

    /// Frees a row that has no slot.
    pub(super) fn free(&mut self, id: RowId) {
        debug_assert_ne!(id, RowId::NONE);
        let index = std::mem::take(&mut self.rows[id.place()]).entity.index();
        self.destinations[id.place()] = None;
        if self.at_index(index) == Some(id) {
            self.by_index.remove(index);
        }
        for store in &mut self.stores {
            store.clear(id.0);
        }
        self.free.push(id);
    }

    /// Starts the tenancy of a spawn, in the row of any entries that overtook it.
    pub(super) fn start_tenancy(
        &mut self,
        slot: Slot,
        start: SnapshotNumber,
        arrival: Arrival,
    ) -> RowId {
        let index = arrival.entity.index();
        debug_assert!(self.at_index(index).is_none(), "the row before is superseded first");
        let id = self.early.remove(&(start, slot)).unwrap_or_else(|| self.allocate(start));
        let row = &mut self.rows[id.place()];
        row.entity = arrival.entity;
        row.first_frame = arrival.from;
        self.by_slot.insert(slot.0, id.0);
        self.by_index.insert(index, id.0);
        self.newest_start = self.newest_start.max(start);
        id
    }

    /// Starts the row of an entity that the group of snapshot `start` carries.
    pub(super) fn start_carried(
        &mut self,
        entity: Entity,
        start: SnapshotNumber,
        frame: Frame,
    ) -> RowId {
        debug_assert!(
            self.at_index(entity.index()).is_none(),
            "the row before is superseded first"
        );
        let id = self.allocate(start);
        let row = &mut self.rows[id.place()];
        row.entity = entity;
        row.first_frame = frame;
        row.is_carried = true;
        self.by_index.insert(entity.index(), id.0);
        id
    }

    /// Takes the slot from its row, for the next spawn.
    pub(super) fn release_slot(&mut self, slot: Slot) -> Option<RowId> {
        let id = RowId(self.by_slot.remove(slot.0)?);
        if let Some(ended) = &mut self.ended {
            ended.insert(slot, (id, self.rows[id.place()].entity));
        }
        Some(id)
    }

    /// From now on, has [`Rows::find_with_baselines`] find the rows that have given up their slots.
    pub(super) fn remember_ended(&mut self) {
        self.ended.get_or_insert_default();
    }

    /// The row of the tenancy that a slot had from snapshot `oldest` to `at`, if it still has the values
    /// of those snapshots.
    pub(super) fn find_with_baselines(
        &self,
        slot: Slot,
        oldest: SnapshotNumber,
        at: SnapshotNumber,
    ) -> Option<RowId> {
        self.find_as_of(slot, at).or_else(|| {
            let &(id, entity) = self.ended.as_ref()?.get(&slot)?;
            let row = self.get(id);
            let end = row.end()?.snapshot();
            let is_that_tenancy =
                row.entity == entity && !row.is_carried && row.start <= at && at < end;
            (is_that_tenancy && end.since(oldest) < RING).then_some(id)
        })
    }

    /// Takes the index from its row, for the next spawn.
    pub(super) fn release_index(&mut self, index: u32) -> Option<RowId> {
        self.by_index.remove(index).map(RowId)
    }

    /// Keeps the row of an entity that has gone out of view, and is about to get another.
    pub(super) fn keep_as_earlier(&mut self, id: RowId) {
        self.earlier
            .entry(self.rows[id.place()].entity)
            .or_default()
            .push(Earlier { id, shown_until: None });
    }

    /// Notes the time that an entity is shown at, if it has just come back into view.
    #[inline]
    pub(super) fn note_time_shown(&mut self, entity: Entity, time: f64) {
        for earlier in self.earlier.get_mut(&entity).into_iter().flatten() {
            earlier.shown_until.get_or_insert(time);
        }
    }

    /// The rows that an entity had before it came back into view, oldest first.
    #[inline]
    pub(super) fn earlier_of(&self, entity: Entity) -> &[Earlier] {
        if self.earlier.is_empty() { &[] } else { self.earlier.get(&entity).map_or(&[], |ids| ids) }
    }

    /// Frees the earlier rows of each entity whose newest row has begun by `time`, or is gone, and any
    /// that is followed by one that has.
    pub(super) fn free_earlier(&mut self, time: f64) {
        let mut earlier = std::mem::take(&mut self.earlier);
        earlier.retain(|&entity, ids| {
            while let Some(&Earlier { id, .. }) = ids.first() {
                let next = ids.get(1).map(|next| next.id).or(self.of_entity(entity));
                if next.is_some_and(|next| self.get(next).first_frame.number() as f64 > time) {
                    break;
                }
                self.free(id);
                ids.remove(0);
            }
            !ids.is_empty()
        });
        self.earlier = earlier;
    }

    /// Notes that the stream has reached a snapshot. No earlier spawn can still come.
    pub(super) fn stream_reached(&mut self, snapshot: SnapshotNumber) {
        self.stream_snapshot = self.stream_snapshot.max(snapshot);
        while let Some(entry) = self.early.first_entry()
            && entry.key().0 < snapshot
        {
            let id = entry.remove();
            self.free(id);
        }
    }

    /// Finds the row of each entry in a block of snapshot `at`, or else [`RowId::NONE`].
    ///
    /// A value must never reach another tenancy than the one it was sent for: it would show on the
    /// wrong entity, and be a wrong baseline for what follows. An entry either names the start of
    /// its tenancy in `starts`, or was sent when the Owner was known to have that tenancy.
    #[inline]
    pub(super) fn find_all(
        &mut self,
        slots: &[Slot],
        starts: &[SnapshotNumber],
        at: SnapshotNumber,
        numbers: &mut [u32],
    ) {
        if let Some(page) = self.whole_page(slots) {
            numbers.copy_from_slice(page);
        } else {
            self.find_each(slots, numbers);
        }
        if at < self.newest_start {
            for number in numbers.iter_mut() {
                if self.get(RowId(*number)).start > at {
                    *number = RowId::NONE.0;
                }
            }
        }
        for ((number, &slot), &start) in numbers.iter_mut().zip(slots).zip(starts) {
            if start != SnapshotNumber::NONE {
                *number = self.find_by_start(slot, start).0;
            }
        }
    }

    /// Looks scattered slots up, each of which is likely to miss the cache. Compiled apart, the
    /// loop keeps the map in registers and is short enough for several misses to overlap.
    #[inline(never)]
    fn find_each(&self, slots: &[Slot], numbers: &mut [u32]) {
        for (number, &slot) in numbers.iter_mut().zip(slots) {
            *number = self.at_slot(slot).unwrap_or(RowId::NONE).0;
        }
    }

    /// The rows of ascending slots, if those are all of one page and each has a row.
    #[inline]
    fn whole_page(&self, slots: &[Slot]) -> Option<&[u32; PAGE]> {
        if slots.len() != PAGE || slots[0].page() != slots[PAGE - 1].page() {
            return None;
        }
        self.by_slot.page(slots[0].page())?.whole()
    }

    /// The row for an entry of snapshot `at` that names no tenancy. If the slot's present tenancy
    /// is newer than the entry, the entry is stale.
    pub(super) fn find_as_of(&self, slot: Slot, at: SnapshotNumber) -> Option<RowId> {
        self.at_slot(slot).filter(|&id| self.get(id).start <= at)
    }

    /// The row for an entry that names the start of its tenancy, made if the spawn is still to come.
    fn find_by_start(&mut self, slot: Slot, start: SnapshotNumber) -> RowId {
        if let Some(id) = self.at_slot(slot)
            && self.get(id).start == start
        {
            return id;
        }
        if start < self.stream_snapshot {
            // Its spawn has come, so the tenancy is over.
            return RowId::NONE;
        }
        if let Some(&id) = self.early.get(&(start, slot)) {
            return id;
        }
        let id = self.allocate(start);
        self.early.insert((start, slot), id);
        id
    }

    /// Notes that a spawn has promised a large value.
    pub(super) fn await_value(&mut self, table: TableId, id: RowId) {
        if self.stores[table.place()].rare_mut().await_value(id.0) {
            self.rows[id.place()].values_awaited += 1;
        }
    }

    /// Stores a rare value of a spawn. The world gets it when the entity enters.
    #[inline]
    pub(super) fn put_first_rare(&mut self, table: TableId, id: RowId, value: Option<&[u8]>) {
        let row = &mut self.rows[id.place()];
        if self.stores[table.place()].rare_mut().put_first(id.0, row.start - 1, value).was_awaited {
            row.values_awaited -= 1;
        }
    }

    /// Stores a rare value or its absence, and writes it to the world if it is news of an Echo.
    /// Returns whether it was the last value that the row waited for.
    #[inline]
    pub(super) fn put_rare(
        &mut self,
        table: TableId,
        id: RowId,
        dated: Dated,
        value: Option<&[u8]>,
        world: &mut World,
    ) -> bool {
        let store = &mut self.stores[table.place()];
        let row = &mut self.rows[id.place()];
        let stored = store.put_rare(id.0, dated, value);
        if stored.changed && row.takes_values() {
            store.write(id.0, world, row.entity.index());
        }
        if stored.was_awaited {
            row.values_awaited -= 1;
        }
        stored.was_awaited && row.values_awaited == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOT: Slot = Slot(3);

    fn start(rows: &mut Rows, snapshot: u32, index: u32) -> RowId {
        let arrival = Arrival { entity: Entity::new(index, 0), from: Frame::default() };
        rows.start_tenancy(SLOT, SnapshotNumber(snapshot), arrival)
    }

    /// The row of an entry of snapshot `at`, which names a start unless that is zero.
    fn find(rows: &mut Rows, start: u32, at: u32) -> RowId {
        let mut numbers = [0];
        rows.find_all(&[SLOT], &[SnapshotNumber(start)], SnapshotNumber(at), &mut numbers);
        RowId(numbers[0])
    }

    #[test]
    fn an_entry_that_overtakes_its_spawn_is_kept_for_it() {
        let mut rows = Rows::new(&[]);

        let early = find(&mut rows, 5, 6);

        assert_ne!(early, RowId::NONE);
        assert_eq!(start(&mut rows, 5, 1000), early);
        assert_eq!(rows.in_use(), 1);
    }

    #[test]
    fn an_entry_for_the_last_tenant_of_a_slot_never_reaches_the_next() {
        let mut rows = Rows::new(&[]);
        let first = start(&mut rows, 2, 1000);
        rows.release_slot(SLOT);
        rows.stream_reached(SnapshotNumber(8));
        let second = start(&mut rows, 8, 1001);

        assert_eq!(find(&mut rows, 0, 7), RowId::NONE);
        assert_eq!(find(&mut rows, 2, 7), RowId::NONE);
        assert_eq!(find(&mut rows, 0, 8), second);
        assert_eq!(rows.of_entity(Entity::new(1000, 0)), Some(first));
    }

    #[test]
    fn a_row_whose_spawn_cannot_come_any_more_is_freed() {
        let mut rows = Rows::new(&[]);
        find(&mut rows, 5, 6);

        rows.stream_reached(SnapshotNumber(5));
        assert_eq!(rows.in_use(), 1);

        rows.stream_reached(SnapshotNumber(6));
        assert_eq!(rows.in_use(), 0);
    }

    #[test]
    fn a_row_takes_at_most_forty_bytes() {
        assert!(size_of::<Row>() <= 40);
    }
}
