//! The exact values of the entities that some Owner predicts, as of the horizon.
//!
//! Each is encoded when a committed frame has written it, once for all who predict it. Each byte
//! keeps the snapshot in which it last changed, so what any Owner lacks can be read off, and an
//! entity at rest costs nothing.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{edit_log::EditLog, referrers::Referrers, table::Refusals};
use crate::{
    authority::{
        interest::{Interest, Unmasked, WorldAtSend},
        lives::Slots,
    },
    id::{Entity, Epoch, Frame},
    schema::{Precision, REFERENCE_BYTES, ValueError},
    wire::{Slot, SnapshotNumber, Space, TableId, TableInfo, limits::INLINE_BYTES_MAX},
    world::{Encoded, IndexSet, Life, World, reference_at},
};

/// Changed bytes this close together go in one part, as a new part would cost as much.
const PART_GAP_MAX: usize = 2;

/// One component of a Predicted entity. It stays when it is removed, to say when that was.
#[derive(Debug, Default)]
pub(crate) struct PredictedValue {
    table: TableId,
    is_present: bool,
    bytes: SmallVec<[u8; 24]>,
    references: SmallVec<[u32; 2]>,
    added_at: SnapshotNumber,
    resized_at: SnapshotNumber,
    changed_at: SnapshotNumber,
    /// When each byte last changed. It is empty until one has.
    byte_changed_at: SmallVec<[SnapshotNumber; 24]>,
    /// Kept while the value is large and has no references, which differ from Owner to Owner.
    edits: Option<Box<EditLog>>,
}

/// What an Owner who has an earlier group lacks of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lack {
    Nothing,
    Removal,
    Everything,
    Parts { is_resized: bool },
}

impl PredictedValue {
    pub(crate) fn table(&self) -> TableId {
        self.table
    }

    /// The value, if the entity has the component.
    pub(crate) fn get(&self) -> Option<Unmasked<'_>> {
        self.is_present.then(|| Unmasked { bytes: &self.bytes, references: &self.references })
    }

    pub(crate) fn lack_since(&self, base: SnapshotNumber) -> Lack {
        if self.changed_at <= base {
            Lack::Nothing
        } else if !self.is_present {
            Lack::Removal
        } else if self.added_at > base {
            Lack::Everything
        } else {
            Lack::Parts { is_resized: self.resized_at > base }
        }
    }

    /// Fills `parts` with ranges that cover every byte that has changed after `base`.
    pub(crate) fn parts_since(&self, base: SnapshotNumber, parts: &mut Vec<Range<usize>>) {
        parts.clear();
        for (place, _) in self.byte_changed_at.iter().enumerate().filter(|(_, at)| **at > base) {
            match parts.last_mut() {
                Some(last) if place - last.end <= PART_GAP_MAX => last.end = place + 1,
                _ => parts.push(place..place + 1),
            }
        }
    }

    pub(crate) fn edits(&self) -> Option<&EditLog> {
        self.edits.as_deref()
    }

    fn targets(&self) -> impl Iterator<Item = Entity> {
        self.references.iter().map(|&offset| reference_at(&self.bytes, offset))
    }

    fn holds(&self, new: Option<&Encoded>) -> bool {
        self.get().map(|old| old.bytes) == new.map(|new| &new.bytes[..])
    }

    fn set(&mut self, new: Option<&Encoded>, now: SnapshotNumber) {
        let has_edits = |new: &&Encoded| {
            self.is_present
                && new.bytes.len() > INLINE_BYTES_MAX
                && self.references.is_empty()
                && new.references.is_empty()
        };
        match new.filter(has_edits) {
            Some(new) => self
                .edits
                .get_or_insert_with(|| Box::new(EditLog::new(self.changed_at)))
                .note(&self.bytes, &new.bytes, now),
            None => self.edits = None,
        }
        self.changed_at = now;
        match new {
            Some(new) if self.is_present => self.note_differences(new, now),
            _ => {
                self.added_at = now;
                self.byte_changed_at.clear();
            }
        }
        self.is_present = new.is_some();
        self.bytes.clear();
        self.references.clear();
        if let Some(new) = new {
            self.bytes.extend_from_slice(&new.bytes);
            self.references.extend_from_slice(&new.references);
        }
        // A value of about the same size as the last keeps its memory.
        if self.bytes.capacity() > 4 * self.bytes.len() {
            self.bytes.shrink_to_fit();
            self.byte_changed_at.shrink_to_fit();
        }
    }

    /// An Owner may have zeros where a reference is, so one is never sent in part: that would
    /// leave a mixture, and tell which bytes of a hidden id have changed.
    fn note_differences(&mut self, new: &Encoded, now: SnapshotNumber) {
        self.byte_changed_at.resize(self.bytes.len(), SnapshotNumber::NONE);
        self.byte_changed_at.resize(new.bytes.len(), now);
        if new.bytes.len() != self.bytes.len() {
            self.resized_at = now;
        }
        for (at, (old, new)) in
            self.byte_changed_at.iter_mut().zip(self.bytes.iter().zip(&new.bytes))
        {
            if old != new {
                *at = now;
            }
        }
        let have_moved = self.references[..] != new.references[..];
        for &offset in self.references.iter().chain(&new.references) {
            if have_moved || reference_at(&self.bytes, offset) != reference_at(&new.bytes, offset) {
                mark_reference(&mut self.byte_changed_at, offset, now);
            }
        }
    }

    fn resend_references_to(&mut self, target: Entity, now: SnapshotNumber) {
        self.changed_at = now;
        self.byte_changed_at.resize(self.bytes.len(), SnapshotNumber::NONE);
        for &offset in &self.references {
            if reference_at(&self.bytes, offset) == target {
                mark_reference(&mut self.byte_changed_at, offset, now);
            }
        }
    }
}

fn mark_reference(byte_changed_at: &mut [SnapshotNumber], offset: u32, now: SnapshotNumber) {
    for at in byte_changed_at.iter_mut().skip(offset as usize).take(REFERENCE_BYTES) {
        *at = now;
    }
}

#[derive(Debug)]
pub(crate) struct PredictedEntity {
    entity: Entity,
    life: Life,
    changed_at: SnapshotNumber,
    /// In the order of their tables.
    values: Vec<PredictedValue>,
}

impl PredictedEntity {
    pub(crate) fn life(&self) -> Life {
        self.life
    }

    pub(crate) fn values(&self) -> &[PredictedValue] {
        &self.values
    }

    fn value_mut(&mut self, table: TableId) -> &mut PredictedValue {
        let found = self.values.binary_search_by_key(&table, |value| value.table);
        let position = found.unwrap_or_else(|position| {
            self.values.insert(position, PredictedValue { table, ..PredictedValue::default() });
            position
        });
        &mut self.values[position]
    }
}

#[derive(Debug)]
pub(crate) struct PredictedValues {
    /// Those of entities. No Construct is predicted.
    tables: Vec<TableInfo>,
    by_slot: FxHashMap<Slot, PredictedEntity>,
    indexes: IndexSet,
    /// For each of `tables`.
    referrers: Vec<Referrers>,
    now: SnapshotNumber,
    /// The values are as this frame begins.
    horizon: Frame,
    /// The slots with a value that changed in this snapshot.
    changed: Vec<Slot>,

    // Kept for their capacity.
    written: Vec<u32>,
    encoded: Encoded,
    spare: Vec<Vec<PredictedValue>>,
}

impl PredictedValues {
    pub(super) fn new(tables: &[TableInfo]) -> Self {
        let tables: Vec<TableInfo> =
            tables.iter().filter(|table| table.space == Space::Entities).cloned().collect();
        Self {
            referrers: tables.iter().map(|_| Referrers::default()).collect(),
            tables,
            by_slot: FxHashMap::default(),
            indexes: IndexSet::default(),
            now: SnapshotNumber::NONE,
            horizon: Frame::default(),
            changed: Vec::new(),
            written: Vec::new(),
            encoded: Encoded::default(),
            spare: Vec::new(),
        }
    }

    /// The entity in a slot, if it was alive as the horizon began and someone predicts it.
    pub(crate) fn get(&self, slot: Slot) -> Option<&PredictedEntity> {
        self.by_slot.get(&slot)
    }

    /// The slots with a value that changed in this snapshot.
    pub(crate) fn changed(&self) -> &[Slot] {
        &self.changed
    }

    /// Catches up with the horizon, as snapshot `now`. The interest must be up to it.
    pub(super) fn capture(
        &mut self,
        now: SnapshotNumber,
        at_send: WorldAtSend<'_>,
        interest: &Interest,
        refusals: &mut Refusals,
    ) {
        let WorldAtSend { world, slots, horizon, .. } = at_send;
        let committed = Epoch::outside(self.horizon)..Epoch::outside(horizon);
        self.now = now;
        self.horizon = horizon;
        self.changed.clear();
        if !self.by_slot.is_empty() {
            self.read_written(committed, world, slots, refusals);
            self.resend_references_to(interest.seen_differently());
        }
        for change in interest.predictors().changes() {
            if !interest.predictors().of(change.slot).is_anyone() {
                self.remove(change.slot);
            } else if !self.by_slot.contains_key(&change.slot) {
                self.admit(change.entity, change.slot, world, refusals);
            }
        }
    }

    fn read_written(
        &mut self,
        epochs: Range<Epoch>,
        world: &World,
        slots: &Slots,
        refusals: &mut Refusals,
    ) {
        for place in 0..self.tables.len() {
            let column = world.any_column(self.tables[place].column);
            column.written_among(&self.indexes, epochs.clone(), &mut self.written);
            while let Some(index) = self.written.pop() {
                if let Some(slot) = slots.at_index(index) {
                    self.read(place, slot, world, refusals);
                }
            }
        }
    }

    fn admit(&mut self, entity: Entity, slot: Slot, world: &World, refusals: &mut Refusals) {
        let Some(life) = world.lives.life_at(entity, Epoch::outside(self.horizon)) else { return };
        let values = self.spare.pop().unwrap_or_default();
        self.by_slot.insert(slot, PredictedEntity { entity, life, changed_at: self.now, values });
        self.indexes.insert(entity.index());
        for place in 0..self.tables.len() {
            self.read(place, slot, world, refusals);
        }
    }

    /// Takes one value from the world. One that is over a limit is left as it was.
    fn read(&mut self, place: usize, slot: Slot, world: &World, refusals: &mut Refusals) {
        let Some(predicted) = self.by_slot.get_mut(&slot) else { return };
        let table = &self.tables[place];
        let entity = predicted.entity;
        let column = world.any_column(table.column);
        let at = Some(Epoch::outside(self.horizon));
        let mut encode = |precision: Precision| -> Result<bool, ValueError> {
            self.encoded.clear();
            column.encode(entity.index(), at, precision, &mut self.encoded)
        };
        let is_present = match encode(Precision::Exact) {
            Ok(is_present) => is_present,
            Err(error) => {
                // Where Echoes cannot have the value either, their table has reported it.
                if table.is_controller_only || encode(Precision::Declared).is_ok() {
                    refusals.push((entity, error));
                }
                return;
            }
        };
        let new = is_present.then_some(&self.encoded);
        let old = predicted.values.iter().find(|value| value.table == table.id);
        if old.map_or(!is_present, |old| old.holds(new)) {
            return;
        }
        let value = predicted.value_mut(table.id);
        for target in value.targets() {
            self.referrers[place].remove(target, slot.handle());
        }
        value.set(new, self.now);
        for target in value.targets() {
            self.referrers[place].insert(target, slot.handle());
        }
        note_change(predicted, slot, self.now, &mut self.changed);
    }

    /// Has each reference to one of `targets` sent again, since who may see it has changed.
    fn resend_references_to(&mut self, targets: &[Entity]) {
        let tables = self.tables.iter().zip(&self.referrers);
        for (table, referrers) in tables.filter(|(_, referrers)| !referrers.is_empty()) {
            for &target in targets {
                let first = referrers.next(target, None);
                for handle in
                    std::iter::successors(first, |&last| referrers.next(target, Some(last)))
                {
                    let slot = Slot(Space::Entities.first().0 + handle.0);
                    if let Some(predicted) = self.by_slot.get_mut(&slot) {
                        predicted.value_mut(table.id).resend_references_to(target, self.now);
                        note_change(predicted, slot, self.now, &mut self.changed);
                    }
                }
            }
        }
    }

    pub(super) fn remove(&mut self, slot: Slot) {
        let Some(mut predicted) = self.by_slot.remove(&slot) else { return };
        self.indexes.remove(predicted.entity.index());
        for value in predicted.values.drain(..) {
            let place = self.tables.partition_point(|table| table.id < value.table);
            for target in value.targets() {
                self.referrers[place].remove(target, slot.handle());
            }
        }
        self.spare.push(predicted.values);
    }
}

fn note_change(
    predicted: &mut PredictedEntity,
    slot: Slot,
    now: SnapshotNumber,
    changed: &mut Vec<Slot>,
) {
    if predicted.changed_at != now {
        predicted.changed_at = now;
        changed.push(slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A value that has each of these states in turn, from snapshot 1 on.
    fn value_after(states: &[(&[u8], &[u32])]) -> PredictedValue {
        let mut value = PredictedValue::default();
        for (snapshot, (bytes, references)) in (1..).zip(states) {
            let encoded = Encoded { bytes: bytes.to_vec(), references: references.to_vec() };
            value.set(Some(&encoded), SnapshotNumber(snapshot));
        }
        value
    }

    fn parts_since(value: &PredictedValue, base: u32) -> Vec<(usize, usize)> {
        let mut parts = Vec::new();
        value.parts_since(SnapshotNumber(base), &mut parts);
        parts.into_iter().map(|part| (part.start, part.end)).collect()
    }

    #[test]
    fn a_byte_that_has_changed_back_is_still_sent() {
        let value = value_after(&[(b"abcdefgh", &[]), (b"Xbcdefgh", &[]), (b"abcdefgY", &[])]);

        assert_eq!(parts_since(&value, 1), [(0, 1), (7, 8)]);
        assert_eq!(value.lack_since(SnapshotNumber(3)), Lack::Nothing);
        assert_eq!(value.lack_since(SnapshotNumber::NONE), Lack::Everything);
    }

    #[test]
    fn bytes_that_were_cut_off_and_have_grown_back_are_sent() {
        let value = value_after(&[(b"abcdef", &[]), (b"ab", &[]), (b"abcdef", &[])]);

        assert_eq!(value.lack_since(SnapshotNumber(1)), Lack::Parts { is_resized: true });
        assert_eq!(parts_since(&value, 1), [(2, 6)]);
    }

    #[test]
    fn a_reference_is_sent_whole() {
        let value = value_after(&[(b"-abcdef-", &[1]), (b"-abXdef-", &[1])]);

        assert_eq!(parts_since(&value, 1), [(1, 1 + REFERENCE_BYTES)]);
    }
}
