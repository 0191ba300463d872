//! One replicated component as the network sees it: each changed value quantised or encoded once
//! a snapshot, by slot, whatever the number of Owners.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{changes::Changes, referrers::Referrers, slots::Slots};
use crate::{
    bits::{PAGE, Quad, bit_of, indexes, page_of},
    id::Entity,
    schema::{Precision, ValueError},
    wire::{Slot, SnapshotNumber, TableInfo, Tracks, limits::INLINE_BYTES_MAX},
    world::{AnyColumn, Encoded, reference_at},
};

/// A set of handles.
#[derive(Debug, Default)]
pub(super) struct Masks(Vec<u64>);

impl Masks {
    #[inline]
    pub(super) fn mask(&self, page: u32) -> u64 {
        self.0.get(page as usize).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn contains(&self, handle: u32) -> bool {
        self.mask(page_of(handle)) & bit_of(handle) != 0
    }

    #[inline]
    fn set(&mut self, handle: u32, on: bool) {
        if self.contains(handle) != on {
            let page = page_of(handle) as usize;
            self.0.resize(self.0.len().max(page + 1), 0);
            self.0[page] ^= bit_of(handle);
        }
    }
}

/// Values that were over a limit when they were to be sent.
pub(super) type Refusals = Vec<(Entity, ValueError)>;

pub(super) struct Table {
    pub(super) info: TableInfo,
    pub(super) present: Masks,
    pub(super) changes: Changes,
    /// The values of a frequent component. An absent one is zero.
    pub(super) tracks: Tracks,
    /// The values of a rare one.
    values: Vec<SmallVec<[u8; 24]>>,
    references: FxHashMap<u32, SmallVec<[u32; 4]>>,
    referrers: Referrers,
    /// The values that go on the stream, and those of them that changed in this snapshot.
    pub(super) large: Masks,
    pub(super) large_changes: Vec<Slot>,
    /// Pages of entity indexes with changes that are not yet captured.
    pending: Vec<(u32, u64)>,
    /// Whether this snapshot is one that the component's rate asks for.
    due: bool,
    /// The slots of up to a page of values that are quantised and not yet stored, and the values.
    handles: Vec<u32>,
    quads: Vec<Quad>,
    encoded: Encoded,
}

impl Table {
    pub(super) fn new(info: TableInfo) -> Self {
        let quads = info.lanes.as_ref().map_or(0, |lanes| lanes.quads());
        Self {
            info,
            present: Masks::default(),
            changes: Changes::new(),
            tracks: Tracks::new(quads),
            values: Vec::new(),
            references: FxHashMap::default(),
            referrers: Referrers::default(),
            large: Masks::default(),
            large_changes: Vec::new(),
            pending: Vec::new(),
            due: true,
            handles: Vec::new(),
            quads: vec![[0; 4]; quads * PAGE],
            encoded: Encoded::default(),
        }
    }

    pub(super) fn begin(&mut self, now: SnapshotNumber) {
        self.changes.begin(now);
        self.large_changes.clear();
        self.due = now.0.is_multiple_of(self.info.every);
    }

    /// Whether snapshot `now` carries this component.
    pub(super) fn is_in(&self, now: SnapshotNumber) -> bool {
        self.due || self.changes.newest == now
    }

    fn slot(&self, handle: u32) -> Slot {
        Slot(self.info.space.first().0 + handle)
    }

    /// A rare value, and the offsets of its references.
    #[inline]
    pub(super) fn value(&self, handle: u32) -> (&[u8], &[u32]) {
        let references = self.info.has_references.then(|| self.references.get(&handle)).flatten();
        (self.values.get(handle as usize).map_or(&[], |v| v), references.map_or(&[], |r| r))
    }

    /// Takes in the value of an entity that has just been given its slot. That is no change, since
    /// every Owner learns it from the spawn.
    pub(super) fn admit(
        &mut self,
        column: &dyn AnyColumn,
        entity: Entity,
        slot: Slot,
        refusals: &mut Refusals,
    ) {
        let handle = slot.handle().0;
        match &self.info.lanes {
            Some(lanes) => {
                let value = &mut self.quads[..lanes.quads()];
                if column.quantise(entity.index(), None, value) {
                    self.tracks.set_base(handle as usize, value);
                    self.present.set(handle, true);
                }
            }
            None => drop(self.capture_rare(column, entity, handle, refusals)),
        }
    }

    pub(super) fn evict(&mut self, slot: Slot) {
        let handle = slot.handle().0;
        self.tracks.clear(handle as usize);
        self.changes.forget(handle);
        if self.info.lanes.is_none() && self.present.contains(handle) {
            self.encoded.clear();
            self.set_rare(handle);
        }
        self.present.set(handle, false);
    }

    /// Takes in what has been written since the last snapshot.
    pub(super) fn capture(
        &mut self,
        column: &mut dyn AnyColumn,
        slots: &Slots,
        refusals: &mut Refusals,
    ) {
        let mut pending = std::mem::take(&mut self.pending);
        let held = pending.len();
        column.take_unsent(&mut pending);
        for &(page, mask) in &pending[if self.due { 0 } else { held }..] {
            let Some(numbers) = slots.by_index.page(page) else { continue };
            let handle_of = |index: u32| Slot(numbers.get(index).unwrap_or(0)).handle().0;
            let mut mask = mask & numbers.present();
            if self.info.lanes.is_none() {
                for index in indexes(page, mask) {
                    let (handle, slot) = (handle_of(index), self.slot(handle_of(index)));
                    if self.capture_rare(column, slots.occupant(slot).entity, handle, refusals) {
                        self.touch(handle);
                    }
                }
                continue;
            }
            let present = column.present(page);
            if !self.due {
                // Which components an entity has goes out at once, whatever their rate.
                let had = |index: &u32| self.present.contains(handle_of(*index));
                mask &= present ^ indexes(page, mask).filter(had).fold(0, |had, i| had | bit_of(i));
            }
            if self.handles.len() + (mask & present).count_ones() as usize > PAGE {
                self.store_lanes();
            }
            let filled = self.handles.len() * self.quads.len() / PAGE;
            column.quantise_page(page, mask & present, &mut self.quads[filled..]);
            numbers.append(mask & present, &mut self.handles);
            indexes(page, mask & !present).for_each(|index| self.remove_lanes(handle_of(index)));
        }
        self.store_lanes();
        if self.due {
            pending.clear();
        }
        self.pending = pending;
    }

    /// Stores the values in `quads` that differ from the last ones.
    fn store_lanes(&mut self) {
        let first = self.info.space.first().0;
        let mut steps: u32 = 0;
        let start = self.handles.first().map_or(0, |slot| slot - first);
        for (position, handle) in (0..).zip(&mut self.handles) {
            *handle -= first;
            steps |= *handle ^ (start + position);
        }
        if self.handles.is_empty() {
            return;
        }
        let count = self.handles.len() as u32;
        let consecutive = steps == 0;
        let highest = if consecutive {
            start + count - 1
        } else {
            self.handles.iter().copied().fold(0, u32::max)
        };
        self.tracks.reach(highest as usize);
        let stored = self.tracks.store_all::<true>(&self.handles, self.changes.now(), &self.quads);
        if consecutive {
            // Neighbours mostly get neighbouring slots, so a shift turns positions into handles.
            let spread = |positions: u64| u128::from(positions) << (start % 64);
            let (all, stored) = (spread(u64::MAX >> (64 - count)), spread(stored));
            self.note_stored(page_of(start), all as u64, stored as u64);
            self.note_stored(page_of(start) + 1, (all >> 64) as u64, (stored >> 64) as u64);
        } else {
            let (mut page, mut all, mut changed): (u32, u64, u64) = (page_of(start), 0, 0);
            for position in 0..count {
                let handle = self.handles[position as usize];
                if page_of(handle) != page {
                    self.note_stored(page, all, changed);
                    (page, all, changed) = (page_of(handle), 0, 0);
                }
                all |= bit_of(handle);
                changed |= (stored >> position & 1) << (handle % 64);
            }
            self.note_stored(page, all, changed);
        }
        self.handles.clear();
    }

    /// A component that is new to its entity has changed even if its value is zero.
    #[inline]
    fn note_stored(&mut self, page: u32, all: u64, changed: u64) {
        let added = all & !self.present.mask(page);
        indexes(page, added).for_each(|handle| self.present.set(handle, true));
        self.changes.note(page, changed | added);
    }

    fn remove_lanes(&mut self, handle: u32) {
        if self.present.contains(handle) {
            let zero: SmallVec<[Quad; 16]> = SmallVec::from_elem([0; 4], self.quads.len() / PAGE);
            self.tracks.store(handle as usize, self.changes.now(), &zero);
            self.present.set(handle, false);
            self.changes.note_one(handle);
        }
    }

    /// Returns whether the value differs from the last one. One over a limit is left as it was.
    fn capture_rare(
        &mut self,
        column: &dyn AnyColumn,
        entity: Entity,
        handle: u32,
        refusals: &mut Refusals,
    ) -> bool {
        self.encoded.clear();
        let present =
            match column.encode(entity.index(), None, Precision::Declared, &mut self.encoded) {
                Ok(present) => present,
                Err(error) => {
                    refusals.push((entity, error));
                    return false;
                }
            };
        let same = present == self.present.contains(handle)
            && (!present || self.value(handle).0 == self.encoded.bytes);
        if !same {
            self.set_rare(handle);
            self.present.set(handle, present);
        }
        !same
    }

    /// Stores what is in `encoded`.
    fn set_rare(&mut self, handle: u32) {
        let (key, Encoded { bytes, references }) = (handle as usize, &self.encoded);
        if key >= self.values.len() {
            self.values.resize_with(key + 1, SmallVec::new);
        }
        if self.info.has_references {
            for offset in self.references.remove(&handle).unwrap_or_default() {
                self.referrers.remove(reference_at(&self.values[key], offset), handle);
            }
            for &offset in references {
                self.referrers.insert(reference_at(bytes, offset), handle);
            }
            if !references.is_empty() {
                self.references.insert(handle, SmallVec::from_slice(references));
            }
        }
        let value = &mut self.values[key];
        value.clear();
        value.extend_from_slice(bytes);
        // A value of about the same size as the last keeps its memory.
        if value.capacity() > 4 * value.len() {
            value.shrink_to_fit();
        }
        self.large.set(handle, bytes.len() > INLINE_BYTES_MAX);
    }

    /// Has a value sent again, as if it had changed.
    pub(super) fn touch(&mut self, handle: u32) {
        self.changes.note_one(handle);
        if self.large.contains(handle) {
            self.large_changes.push(self.slot(handle));
        }
    }

    /// Has a value sent to follow the one in a spawn. Between the snapshots that a component's rate
    /// asks for, the table's own may be older than that, so it is taken from the world again.
    pub(super) fn touch_newest(&mut self, column: &dyn AnyColumn, entity: Entity, handle: u32) {
        if let Some(lanes) = self.info.lanes.as_ref().filter(|_| !self.due) {
            let value = &mut self.quads[..lanes.quads()];
            if self.present.contains(handle) && column.quantise(entity.index(), None, value) {
                self.tracks.store(handle as usize, self.changes.now(), value);
            }
        }
        self.touch(handle);
    }

    /// Has every value that refers to `target` sent again, since who may see it has changed.
    pub(super) fn touch_referrers(&mut self, target: Entity, slots: &Slots) {
        let mut last = None;
        while let Some(handle) = self.referrers.next(target, last) {
            if slots.occupant(self.slot(handle)).first_snapshot < self.changes.now() {
                self.touch(handle);
            }
            last = Some(handle);
        }
    }

    pub(super) fn has_referrers(&self) -> bool {
        !self.referrers.is_empty()
    }
}
