//! When each slot's value of one component last changed, and which have since a baseline.

use crate::{
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    wire::{BASELINE_AGE_MAX, RING, SnapshotNumber},
};

#[derive(Debug)]
struct ChangePage {
    newest: SnapshotNumber,
    at: [SnapshotNumber; PAGE],
}

/// Everything here is by handle.
#[derive(Debug)]
pub(super) struct Changes {
    pub(super) newest: SnapshotNumber,
    pages: Vec<ChangePage>,
    /// For each recent snapshot, the pages and masks that changed in it.
    log: [Vec<(u32, u64)>; RING as usize],
    /// For each age in `prepared`, by page, what has changed since the snapshot of that age.
    since: [Vec<u64>; RING as usize],
    prepared: u32,
    now: SnapshotNumber,
}

/// What has changed since one baseline.
#[derive(Clone, Copy)]
pub(super) enum ChangedSince<'a> {
    /// Worked out once, for every Owner with this baseline.
    Prepared(&'a [u64]),
    Old(&'a Changes, SnapshotNumber),
}

impl ChangedSince<'_> {
    /// Narrows pages of slots to what has changed, in `found`, and returns how many are left.
    /// `space_page` is the first page of their space.
    #[inline(never)]
    pub(super) fn filter<const N: usize>(
        self,
        pages: &[(u32, u64)],
        space_page: u32,
        found: &mut [(u32, u64); N],
    ) -> usize {
        // Whether a page has changes is hard to predict, so this writes all and counts.
        let mut keep = |count: usize, page: u32, mask: u64| {
            found[count % N] = (page, mask);
            count + usize::from(mask != 0)
        };
        match self {
            Self::Prepared(masks) => pages.iter().fold(0, |count, &(page, among)| {
                keep(count, page, among & masks.get((page - space_page) as usize).unwrap_or(&0))
            }),
            Self::Old(changes, baseline) => pages.iter().fold(0, |count, &(page, among)| {
                keep(count, page, changes.after(baseline, page - space_page, among))
            }),
        }
    }
}

impl Changes {
    pub(super) fn new() -> Self {
        let (newest, pages, log, since, now) = Default::default();
        Self { newest, pages, log, since, prepared: 0, now }
    }

    pub(super) fn begin(&mut self, now: SnapshotNumber) {
        (self.now, self.prepared) = (now, 0);
        self.log[(now.0 % RING) as usize].clear();
    }

    pub(super) fn now(&self) -> SnapshotNumber {
        self.now
    }

    /// Notes that the handles in `mask` have changed in this snapshot.
    #[inline]
    pub(super) fn note(&mut self, page: u32, mask: u64) {
        if mask == 0 {
            return;
        }
        if page as usize >= self.pages.len() {
            let unchanged =
                || ChangePage { newest: SnapshotNumber::NONE, at: [SnapshotNumber::NONE; PAGE] };
            self.pages.resize_with(page as usize + 1, unchanged);
        }
        let (now, changes) = (self.now, &mut self.pages[page as usize]);
        (self.newest, changes.newest) = (now, now);
        let (first, last) = (mask.trailing_zeros() as usize, mask.ilog2() as usize);
        if last - first >= 8 && (mask >> first).trailing_ones() as usize > last - first {
            changes.at[first..=last].fill(now);
        } else {
            indexes(0, mask).for_each(|offset| changes.at[offset_of(offset)] = now);
        }
        self.log[(now.0 % RING) as usize].push((page, mask));
    }

    pub(super) fn note_one(&mut self, handle: u32) {
        self.note(page_of(handle), bit_of(handle));
    }

    /// Forgets the changes of a slot's last occupant.
    pub(super) fn forget(&mut self, handle: u32) {
        if let Some(changes) = self.pages.get_mut(page_of(handle) as usize) {
            changes.at[offset_of(handle)] = SnapshotNumber::NONE;
        }
    }

    /// Those of `among` that changed after `baseline`.
    #[inline]
    pub(super) fn after(&self, baseline: SnapshotNumber, page: u32, among: u64) -> u64 {
        let Some(changes) = self.pages.get(page as usize).filter(|page| page.newest > baseline)
        else {
            return 0;
        };
        let changed =
            |mask: u64, at: u32| mask | u64::from(changes.at[offset_of(at)] > baseline) << at;
        indexes(0, among).fold(0, changed)
    }

    /// Works out what has changed since each baseline whose age has its bit set in `ages`.
    pub(super) fn prepare(&mut self, ages: u32) {
        self.prepared = ages & ((2 << BASELINE_AGE_MAX) - 2);
        let mut done: u32 = 0;
        for age in indexes(0, self.prepared.into()) {
            let (younger, rest) = self.since.split_at_mut(age as usize);
            let masks = &mut rest[0];
            masks.clone_from(&younger[done as usize]);
            masks.resize(self.pages.len(), 0);
            for back in done..age {
                for &(page, mask) in &self.log[((self.now - back).0 % RING) as usize] {
                    masks[page as usize] |= mask;
                }
            }
            done = age;
        }
    }

    pub(super) fn since(&self, baseline: SnapshotNumber) -> ChangedSince<'_> {
        let age = self.now.since(baseline);
        match self.prepared.checked_shr(age) {
            Some(ages) if ages & 1 == 1 => ChangedSince::Prepared(&self.since[age as usize]),
            _ => ChangedSince::Old(self, baseline),
        }
    }
}
