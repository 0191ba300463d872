//! The recent values of a frequent component, quantised.
//!
//! New values are staged, and stored up to a page at a time, so that the loops over them vectorise.

use smallvec::SmallVec;

use crate::{
    authority::lives::PageMask,
    bits::{PAGE, Quad, bit_of, page_of},
    wire::{NetHandle, SnapshotNumber, Space, Tracks},
    world::{AnyColumn, IndexMap},
};

/// What storing the staged values came to, in one page of handles.
#[derive(Clone, Copy, Debug)]
pub(super) struct StoredPage {
    pub(super) page: u32,
    pub(super) stored: u64,
    /// Those that differ from their last values.
    pub(super) changed: u64,
}

#[derive(Debug)]
pub(super) struct FrequentValues {
    space: Space,
    /// How many quads one value takes.
    quads: usize,
    /// An absent value is zero.
    tracks: Tracks,
    /// The entity indexes of the staged values, and their slot numbers.
    staged_pages: Vec<PageMask>,
    staged_slots: Vec<u32>,
    staged: Vec<Quad>,
}

impl FrequentValues {
    pub(super) fn new(space: Space, quads: usize) -> Self {
        Self {
            space,
            quads,
            tracks: Tracks::new(quads),
            staged_pages: Vec::new(),
            staged_slots: Vec::new(),
            staged: vec![[0; 4]; quads * PAGE],
        }
    }

    pub(super) fn tracks(&self) -> &Tracks {
        &self.tracks
    }

    /// Takes the value at `index` as the one from before any change. Returns whether there is one.
    pub(super) fn admit(&mut self, handle: NetHandle, column: &dyn AnyColumn, index: u32) -> bool {
        let value = &mut self.staged[..self.quads];
        let is_present = column.quantise(index, None, value);
        if is_present {
            self.tracks.set_base(handle.0 as usize, value);
        }
        is_present
    }

    /// Stores the value at `index` for snapshot `now`, if there is one.
    pub(super) fn store_one(
        &mut self,
        handle: NetHandle,
        column: &dyn AnyColumn,
        index: u32,
        now: SnapshotNumber,
    ) {
        debug_assert!(self.staged_slots.is_empty(), "this overwrites the staged values");
        let value = &mut self.staged[..self.quads];
        if column.quantise(index, None, value) {
            self.tracks.reach(handle.0 as usize);
            self.tracks.store(handle.0 as usize, now, value);
        }
    }

    pub(super) fn store_absence(&mut self, handle: NetHandle, now: SnapshotNumber) {
        let zero: SmallVec<[Quad; 16]> = SmallVec::from_elem([0; 4], self.quads);
        self.tracks.store(handle.0 as usize, now, &zero);
    }

    pub(super) fn forget(&mut self, handle: NetHandle) {
        self.tracks.clear(handle.0 as usize);
    }

    /// Whether the values in `mask` can be staged beside those that are already.
    #[inline]
    pub(super) fn has_room_for(&self, mask: u64) -> bool {
        self.staged_slots.len() + mask.count_ones() as usize <= PAGE
    }

    /// Stages some values of a page of indexes. Each is present, and its entity has a slot.
    #[inline]
    pub(super) fn stage(&mut self, page: u32, mask: u64, slots: &IndexMap) {
        let Some(slots) = slots.page(page) else { return };
        self.staged_pages.push((page, mask));
        slots.append(mask, &mut self.staged_slots);
    }

    /// Quantises the staged values, stores them for snapshot `now`, and tells `note` of each page of handles.
    #[inline]
    pub(super) fn store_staged(
        &mut self,
        column: &dyn AnyColumn,
        now: SnapshotNumber,
        mut note: impl FnMut(StoredPage),
    ) {
        column.quantise_pages(&self.staged_pages, &mut self.staged);
        self.staged_pages.clear();
        let first_slot = self.space.first().0;
        let handles = &mut self.staged_slots;
        let Some(start) = handles.first().map(|slot| slot - first_slot) else { return };
        let mut out_of_step: u32 = 0;
        for (position, handle) in (0..).zip(&mut *handles) {
            *handle -= first_slot;
            out_of_step |= *handle ^ (start + position);
        }
        let count = handles.len() as u32;
        let is_consecutive = out_of_step == 0;
        let highest = if is_consecutive {
            start + count - 1
        } else {
            handles.iter().copied().fold(0, u32::max)
        };
        self.tracks.reach(highest as usize);
        // A bit for each position in `handles`.
        let changed = self.tracks.store_all::<true>(handles, now, &self.staged);

        if is_consecutive {
            // Neighbours mostly get neighbouring slots, so a shift turns positions into handles.
            let stored = u128::from(u64::MAX >> (64 - count)) << (start % 64);
            let changed = u128::from(changed) << (start % 64);
            for (page, shift) in [(page_of(start), 0), (page_of(start) + 1, 64)] {
                let stored = (stored >> shift) as u64;
                note(StoredPage { page, stored, changed: (changed >> shift) as u64 });
            }
        } else {
            let mut run = StoredPage { page: page_of(start), stored: 0, changed: 0 };
            for (position, &handle) in handles.iter().enumerate() {
                if page_of(handle) != run.page {
                    note(run);
                    run = StoredPage { page: page_of(handle), stored: 0, changed: 0 };
                }
                run.stored |= bit_of(handle);
                run.changed |= (changed >> position & 1) << (handle % 64);
            }
            note(run);
        }
        handles.clear();
    }
}
