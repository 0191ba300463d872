//! When each slot's value of one component last changed, and which have since a baseline.

use crate::{
    authority::lives::PageMask,
    bits::{PAGE, bit_of, indexes, offset_of, page_of},
    wire::{BASELINE_AGE_MAX, NetHandle, RING, SnapshotNumber},
};

#[derive(Debug)]
struct ChangePage {
    newest: SnapshotNumber,
    at: [SnapshotNumber; PAGE],
}

/// Every page here is one of handles.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    /// The last snapshot in which anything changed.
    newest: SnapshotNumber,
    pages: Vec<ChangePage>,
    /// For each recent snapshot, the pages and masks that changed in it.
    log: [Vec<PageMask>; RING as usize],
    /// How many of those, from the first, are changes in the world.
    captured: [usize; RING as usize],
    /// For each age in `prepared`, by page, what has changed since the snapshot of that age.
    since: [Vec<u64>; RING as usize],
    /// A bit for each age.
    prepared: u32,
    /// How many changes this snapshot has.
    count: usize,
    now: SnapshotNumber,
}

/// What has changed since one baseline.
#[derive(Clone, Copy)]
pub(crate) enum ChangedSince<'a> {
    /// Worked out once, for every Owner with this baseline.
    Prepared(&'a [u64]),
    Old(&'a Changes, SnapshotNumber),
}

impl ChangedSince<'_> {
    /// Narrows pages of slots to what has changed, in `found`, and returns how many are left.
    /// `space_page` is the first page of their space.
    #[inline(never)]
    pub(crate) fn filter<const N: usize>(
        self,
        pages: &[PageMask],
        space_page: u32,
        found: &mut [PageMask; N],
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
    pub(super) fn begin(&mut self, now: SnapshotNumber) {
        debug_assert!(now > self.now, "a snapshot is taken once");
        self.now = now;
        self.prepared = 0;
        self.count = 0;
        self.log[(now.0 % RING) as usize].clear();
    }

    #[inline]
    pub(super) fn now(&self) -> SnapshotNumber {
        self.now
    }

    /// The last snapshot in which anything changed.
    #[inline]
    pub(crate) fn newest(&self) -> SnapshotNumber {
        self.newest
    }

    /// How many values have changed in this snapshot.
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// How many pages have ever had a change, with those between them.
    pub(super) fn pages(&self) -> u32 {
        self.pages.len() as u32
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
        let now = self.now;
        let changes = &mut self.pages[page as usize];
        self.newest = now;
        self.count += mask.count_ones() as usize;
        changes.newest = now;
        let first = mask.trailing_zeros() as usize;
        let last = mask.ilog2() as usize;
        let is_unbroken = (mask >> first).trailing_ones() as usize > last - first;
        if is_unbroken && last - first >= 8 {
            changes.at[first..=last].fill(now);
        } else {
            for offset in indexes(0, mask) {
                changes.at[offset_of(offset)] = now;
            }
        }
        self.log[(now.0 % RING) as usize].push((page, mask));
    }

    pub(super) fn note_one(&mut self, handle: NetHandle) {
        self.note(page_of(handle.0), bit_of(handle.0));
    }

    /// Forgets the changes of a slot's last occupant.
    pub(super) fn forget(&mut self, handle: NetHandle) {
        if let Some(changes) = self.pages.get_mut(page_of(handle.0) as usize) {
            changes.at[offset_of(handle.0)] = SnapshotNumber::NONE;
        }
    }

    /// How many snapshots ago a value last changed, as far as a byte can say.
    #[inline]
    pub(crate) fn age(&self, handle: NetHandle) -> u8 {
        let page = self.pages.get(page_of(handle.0) as usize);
        let at = page.map_or(SnapshotNumber::NONE, |page| page.at[offset_of(handle.0)]);
        self.now.since(at).try_into().unwrap_or(u8::MAX)
    }

    /// Notes that the world's changes are in. Any others in this snapshot only have a value sent again.
    pub(super) fn end_capture(&mut self) {
        let place = (self.now.0 % RING) as usize;
        self.captured[place] = self.log[place].len();
    }

    /// The world's changes of the last few snapshots, as far as they are remembered. A page may come twice.
    pub(crate) fn captured_in_last(&self, snapshots: u32) -> impl Iterator<Item = PageMask> {
        let places = (0..snapshots.min(RING)).map(|age| ((self.now - age).0 % RING) as usize);
        places.flat_map(|place| self.log[place].iter().take(self.captured[place])).copied()
    }

    /// Those of `among` that changed after `baseline`.
    #[inline]
    pub(crate) fn after(&self, baseline: SnapshotNumber, page: u32, among: u64) -> u64 {
        let Some(changes) = self.pages.get(page as usize).filter(|page| page.newest > baseline)
        else {
            return 0;
        };
        let changed =
            |mask: u64, at: u32| mask | u64::from(changes.at[offset_of(at)] > baseline) << at;
        indexes(0, among).fold(0, changed)
    }

    /// Works out what has changed since each baseline whose age has its bit set in `ages`.
    ///
    /// Ages are taken youngest first, so that each is the one before and a few more logs.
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

    pub(crate) fn since(&self, baseline: SnapshotNumber) -> ChangedSince<'_> {
        let age = self.now.since(baseline);
        match self.prepared.checked_shr(age) {
            Some(ages) if ages & 1 == 1 => ChangedSince::Prepared(&self.since[age as usize]),
            _ => ChangedSince::Old(self, baseline),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Handle `n` changes in snapshot `100 + n`, up to snapshot 109.
    fn one_change_a_snapshot() -> Changes {
        let mut changes = Changes::default();
        for handle in 0..10 {
            changes.begin(SnapshotNumber(100 + handle));
            changes.note_one(NetHandle(handle));
        }
        changes
    }

    fn changed_since(changes: &Changes, baseline: u32) -> u64 {
        let mut found = [(0, 0); 1];
        changes.since(SnapshotNumber(baseline)).filter(&[(0, !0)], 0, &mut found);
        found[0].1
    }

    #[test]
    fn a_prepared_baseline_gives_what_an_unprepared_one_does() {
        let mut changes = one_change_a_snapshot();
        let unprepared = [107, 104].map(|baseline| changed_since(&changes, baseline));

        changes.prepare(1 << 2 | 1 << 5);

        assert!(matches!(changes.since(SnapshotNumber(104)), ChangedSince::Prepared(_)));
        assert_eq!([107, 104].map(|baseline| changed_since(&changes, baseline)), unprepared);
        assert_eq!(unprepared, [0b11_0000_0000, 0b11_1110_0000]);
    }

    #[test]
    fn a_freed_slot_has_no_changes() {
        let mut changes = one_change_a_snapshot();

        changes.forget(NetHandle(9));

        assert_eq!(changed_since(&changes, 107), 1 << 8);
    }
}
