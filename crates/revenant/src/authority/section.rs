//! A section: the changed values of one component in one run of slots, as up to a few blocks.
//!
//! Its description holds all that its bytes depend on, so it is also the key under which Owners
//! with the same baselines and the same view share them.

use std::ops::Range;

use super::{cache::Cache, interest::Gaze, table::Table};
use crate::{
    bits::{Put, Quad, indexes, page_of},
    wire::{
        Baselines, Slot, SnapshotNumber,
        block::{BlockWriter, Entries, Kind},
    },
    world::mask_references,
};

/// What the values of some tenancies may be coded against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footing {
    /// They are older than both baselines.
    Both,
    Newer,
    Neither,
    /// The spawn may not have arrived, so each entry names the start of its tenancy.
    Unconfirmed(SnapshotNumber),
}

impl Footing {
    /// The footing of a tenancy that started in `start`.
    #[inline]
    pub(super) fn of(
        start: SnapshotNumber,
        baselines: Baselines,
        confirmed_before: SnapshotNumber,
    ) -> Self {
        let serves =
            |baseline: SnapshotNumber| baseline != SnapshotNumber::NONE && baseline >= start;
        if start >= confirmed_before {
            Self::Unconfirmed(start)
        } else if serves(baselines.older) {
            Self::Both
        } else if serves(baselines.newer) {
            Self::Newer
        } else {
            Self::Neither
        }
    }

    #[inline]
    fn to_bits(self) -> u32 {
        match self {
            Self::Both => 0,
            Self::Newer => 1,
            Self::Neither => 2,
            Self::Unconfirmed(start) => start.0,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Section {
    /// The table, the baselines, and then for each piece its page and footing, and its mask.
    words: Vec<u64>,
    pub(super) count: u32,
}

const HEAD_WORDS: usize = 2;

impl Section {
    #[inline]
    pub(super) fn begin(&mut self, table: &Table, baselines: Baselines) {
        self.words.clear();
        let baselines = u64::from(baselines.newer.0) << 32 | u64::from(baselines.older.0);
        self.words.extend([table.info.id.0.into(), baselines]);
        self.count = 0;
    }

    /// Adds some entries of a page of handles.
    #[inline]
    pub(super) fn add(&mut self, page: u32, footing: Footing, mask: u64) {
        if mask != 0 {
            self.words.extend([u64::from(footing.to_bits()) << 32 | u64::from(page), mask]);
        }
    }

    fn baselines(&self) -> Baselines {
        let [newer, older] = [self.words[1] >> 32, self.words[1]].map(|n| SnapshotNumber(n as u32));
        Baselines { newer, older }
    }

    /// Each piece's page, footing and mask.
    #[inline]
    fn pieces(&self) -> impl Iterator<Item = (u32, u32, u64)> {
        self.words[HEAD_WORDS..]
            .as_chunks()
            .0
            .iter()
            .map(|&[at, mask]| (at as u32, (at >> 32) as u32, mask))
    }

    /// Two sections with half the entries each, and the handle at which the second starts.
    pub(super) fn halve(&self, halves: [&mut Self; 2]) -> u32 {
        let below = |handle: u32, page: u32| range_mask(page, Slot(0)..Slot(handle));
        let count_below = |handle: u32| -> u32 {
            self.pieces().map(|(page, _, mask)| (mask & below(handle, page)).count_ones()).sum()
        };
        let handles = self.pieces().flat_map(|(page, _, mask)| indexes(page, mask));
        let middle = { handles }.find(|&handle| count_below(handle) == self.count / 2).unwrap_or(0);
        for (half, (flip, count)) in
            halves.into_iter().zip([(0, self.count / 2), (!0, self.count.div_ceil(2))])
        {
            half.words.clone_from(&self.words);
            half.count = count;
            for [at, mask] in half.words[HEAD_WORDS..].as_chunks_mut().0 {
                *mask &= below(middle, *at as u32) ^ flip;
            }
        }
        middle
    }
}

/// The bits of `page` that lie within `slots`.
#[inline]
pub(super) fn range_mask(page: u32, slots: Range<Slot>) -> u64 {
    let from = |slot: Slot| match page_of(slot.0).cmp(&page) {
        std::cmp::Ordering::Less => !0,
        std::cmp::Ordering::Equal => !0u64 << (slot.0 & 63),
        std::cmp::Ordering::Greater => 0,
    };
    from(slots.start) & !from(slots.end)
}

/// Entries with no baseline, which may come from several cohorts.
#[derive(Debug, Default)]
struct Tagged {
    pairs: Vec<(u32, SnapshotNumber)>,
    handles: Vec<u32>,
    starts: Vec<SnapshotNumber>,
}

impl Tagged {
    fn add(&mut self, page: u32, footing: u32, mask: u64) {
        let start = if footing > Footing::Neither.to_bits() {
            SnapshotNumber(footing)
        } else {
            SnapshotNumber::NONE
        };
        self.pairs.extend(indexes(page, mask).map(|handle| (handle, start)));
    }

    fn take<'a>(&'a mut self, table: &'a Table) -> Option<Entries<'a>> {
        self.pairs.first()?;
        if !self.pairs.is_sorted() {
            self.pairs.sort_unstable();
        }
        self.handles.clear();
        self.starts.clear();
        self.handles.extend(self.pairs.iter().map(|(handle, _)| handle));
        self.starts.extend(self.pairs.drain(..).map(|(_, start)| start));
        let (now, handles, starts) = (table.changes.now(), &self.handles[..], &self.starts[..]);
        Some(Entries { table: &table.info, now, handles, starts })
    }
}

#[derive(Debug, Default)]
pub(super) struct SectionEncoder {
    writer: BlockWriter,
    cache: Cache,
    relative: [Vec<u32>; 2],
    absolute: Tagged,
    removed: Tagged,
    quads: Vec<Quad>,
}

impl SectionEncoder {
    pub(super) fn begin_snapshot(&mut self) {
        self.cache.clear();
    }

    /// Encodes a section for one Owner. If `share` is set, the bytes are looked up first, and the
    /// result says where they are kept for the rest of the snapshot.
    #[inline]
    pub(super) fn encode(
        &mut self,
        section: &Section,
        table: &Table,
        gaze: Gaze<'_>,
        share: bool,
    ) -> Option<Range<usize>> {
        let hash = (share && !table.info.has_references).then(|| Cache::hash(&section.words));
        hash.and_then(|hash| self.cache.find(hash, &section.words)).or_else(|| {
            self.write(section, table, gaze);
            hash.map(|hash| self.cache.insert(hash, &section.words, &self.writer.bytes))
        })
    }

    /// A section that is kept, or else the one that was encoded last.
    #[inline]
    pub(super) fn bytes(&self, kept: Option<Range<usize>>) -> &[u8] {
        kept.map_or(&self.writer.bytes, |kept| self.cache.bytes(kept))
    }

    fn write(&mut self, section: &Section, table: &Table, gaze: Gaze<'_>) {
        self.writer.bytes.clear();
        for (page, footing, mask) in section.pieces() {
            let present = mask & table.present.mask(page);
            match self.relative.get_mut(footing as usize).filter(|_| table.info.lanes.is_some()) {
                Some(handles) if present == !0 => handles.extend(page << 6..(page + 1) << 6),
                Some(handles) => indexes(page, present).for_each(|handle| handles.push(handle)),
                None => self.absolute.add(page, footing, present),
            }
            if present != mask {
                self.removed.add(page, footing, mask & !present);
            }
        }
        let (now, both) = (table.changes.now(), section.baselines());
        let newer = Baselines { older: SnapshotNumber::NONE, ..both };
        for (handles, baselines) in self.relative.iter_mut().zip([both, newer]) {
            if !handles.is_empty() {
                // Two cohorts of one page may be interleaved.
                if !handles.is_sorted() {
                    handles.sort_unstable();
                }
                let entries = Entries { table: &table.info, now, handles, starts: &[] };
                self.writer.relative(entries, &table.tracks, baselines);
                handles.clear();
            }
        }
        if let Some(entries) = self.absolute.take(table) {
            write_whole(&mut self.writer, &mut self.quads, entries, table, gaze);
        }
        if let Some(entries) = self.removed.take(table) {
            self.writer.bare(Kind::Removed, entries);
        }
    }
}

/// Writes the newest values with no baseline. All are present, and none is large.
pub(super) fn write_whole(
    writer: &mut BlockWriter,
    quads: &mut Vec<Quad>,
    entries: Entries<'_>,
    table: &Table,
    gaze: Gaze<'_>,
) {
    if table.info.lanes.is_some() {
        quads.clear();
        for &handle in entries.handles {
            for &quad in table.tracks.value(handle as usize, SnapshotNumber::NEWEST) {
                quads.push(quad);
            }
        }
        return writer.absolute(entries, quads);
    }
    writer.rare(entries, entries.handles.iter().map(|&handle| table.value(handle).0.len()));
    for &handle in entries.handles {
        put_value(&mut writer.bytes, table.value(handle), gaze);
    }
}

/// Appends a rare value, with "none" for each reference that the Owner may not follow.
#[inline]
pub(super) fn put_value(out: &mut Vec<u8>, (bytes, references): (&[u8], &[u32]), gaze: Gaze<'_>) {
    let start = out.len();
    out.put(bytes);
    mask_references(&mut out[start..], references.iter().copied(), |target| {
        gaze.may_follow(target)
    });
}
