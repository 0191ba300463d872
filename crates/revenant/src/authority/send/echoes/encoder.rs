//! Turning a section into blocks.

use super::section::{BaselineChoice, Dating, Form, Piece, Section};
use crate::{
    authority::{
        interest::OwnerVisibility,
        send::cache::{Cache, CacheKey, Cached},
        values::{Rates, Table},
    },
    bits::{Quad, indexes},
    wire::{
        NetHandle, SnapshotNumber,
        block::{BlockKind, BlockWriter, Coding, Entries, Favour},
    },
};

/// Entries with no baseline, each with the start of its tenancy if the Owner may not know of it.
#[derive(Debug, Default)]
struct TaggedEntries {
    pairs: Vec<(u32, SnapshotNumber)>,
    handles: Vec<u32>,
    starts: Vec<SnapshotNumber>,
}

impl TaggedEntries {
    #[inline]
    fn add(&mut self, piece: Piece) {
        let start = match piece.choice {
            BaselineChoice::Unconfirmed(start) => start,
            _ => SnapshotNumber::NONE,
        };
        self.pairs.extend(indexes(piece.page, piece.mask).map(|handle| (handle, start)));
    }

    fn take<'a>(&'a mut self, table: &'a Table) -> Option<Entries<'a>> {
        if self.pairs.is_empty() {
            return None;
        }
        if !self.pairs.is_sorted() {
            self.pairs.sort_unstable();
        }
        self.handles.clear();
        self.starts.clear();
        self.handles.extend(self.pairs.iter().map(|(handle, _)| handle));
        self.starts.extend(self.pairs.drain(..).map(|(_, start)| start));
        let entries = Entries::plain(table.info(), table.now(), &self.handles);
        Some(Entries { starts: &self.starts, ..entries })
    }
}

/// The same entries with their dates, for which `ages` is the memory.
#[inline]
fn dated<'a>(
    entries: Entries<'a>,
    table: &Table,
    dating: Dating,
    ages: &'a mut Vec<u8>,
) -> Entries<'a> {
    if dating == Dating::None {
        return entries;
    }
    ages.clear();
    ages.extend(entries.handles.iter().map(|&handle| table.changes().age(NetHandle(handle))));
    let favour = match dating {
        Dating::None | Dating::Ages => Favour::None,
        Dating::Favoured => Favour::Ahead,
        Dating::Prompt => Favour::Prompt,
    };
    Entries { ages, favour, ..entries }
}

/// All that decides how one Owner is sent the values of one table.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) table: &'a Table,
    pub(super) coding: Coding<'a>,
    pub(super) rates: &'a Rates,
    pub(super) visibility: OwnerVisibility<'a>,
}

impl Source<'_> {
    /// Of some slots in one page, those whose values the Owner did not keep up with in a snapshot that it
    /// has acknowledged: it could not see them, or they went at another rate.
    #[inline]
    fn lacking_baseline(self, page: u32, mask: u64, baseline: SnapshotNumber) -> u64 {
        if self.table.follows_rates() {
            self.rates.moved_among(page, mask, baseline)
        } else {
            self.visibility.sight_changed_among(self.table.info(), page, mask, baseline)
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct SectionEncoder {
    writer: BlockWriter,
    cache: Cache,
    // A section's handles, by the block that they go in.
    /// Those with one baseline, with two and with three.
    relative: [Vec<u32>; 3],
    whole: TaggedEntries,
    removed: TaggedEntries,
    quads: Vec<Quad>,
    ages: Vec<u8>,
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
        source: Source<'_>,
        share: bool,
    ) -> Option<Cached> {
        if !share || !OwnerVisibility::is_same_for_all(source.table.info()) {
            self.write(section, source);
            return None;
        }
        let key = CacheKey::new(section.description());
        if let Some(cached) = self.cache.find(key) {
            return Some(cached);
        }
        self.write(section, source);
        Some(self.cache.insert(key, &self.writer.bytes))
    }

    /// A section that is kept, or else the one that was encoded last.
    #[inline]
    pub(super) fn bytes(&self, cached: Option<Cached>) -> &[u8] {
        cached.map_or(&self.writer.bytes, |cached| self.cache.bytes(cached))
    }

    /// Sorts the entries into at most five blocks, by how they are coded, and writes those.
    fn write(&mut self, section: &Section, source: Source<'_>) {
        let Source { table, coding, visibility, .. } = source;
        let Form { baselines, dating, .. } = section.form();
        self.writer.bytes.clear();
        let first_page = table.info().space.first().page();
        for piece in section.pieces() {
            let present = piece.mask & table.present().mask(piece.page);
            let shown =
                visibility.sees_component_among(table.info(), first_page + piece.page, present);
            match piece.choice {
                BaselineChoice::Newest(count @ 1..) => {
                    let oldest = baselines.newest(count).oldest();
                    let whole = source.lacking_baseline(first_page + piece.page, shown, oldest);
                    push_handles(
                        &mut self.relative[usize::from(count) - 1],
                        piece.page,
                        shown & !whole,
                    );
                    if whole != 0 {
                        self.whole.add(Piece { mask: whole, ..piece });
                    }
                }
                _ => self.whole.add(Piece { mask: shown, ..piece }),
            }
            if shown != piece.mask {
                self.removed.add(Piece { mask: piece.mask & !shown, ..piece });
            }
        }

        for (count, handles) in (1..4).zip(&mut self.relative).rev() {
            if handles.is_empty() {
                continue;
            }
            // Two pieces of one page may be interleaved.
            if !handles.is_sorted() {
                handles.sort_unstable();
            }
            let entries = Entries::plain(table.info(), table.now(), handles);
            let entries = dated(entries, table, dating, &mut self.ages);
            self.writer.relative(entries, table.tracks(), baselines.newest(count), coding);
            handles.clear();
        }
        if let Some(entries) = self.whole.take(table) {
            let entries = dated(entries, table, dating, &mut self.ages);
            let may_chain = matches!(coding, Coding::Modelled(..));
            write_whole(&mut self.writer, &mut self.quads, entries, table, visibility, may_chain);
        }
        if let Some(entries) = self.removed.take(table) {
            self.writer.bare(BlockKind::Removed, dated(entries, table, dating, &mut self.ages));
        }
    }
}

#[inline]
fn push_handles(handles: &mut Vec<u32>, page: u32, mask: u64) {
    if mask == !0 {
        handles.extend(page << 6..(page + 1) << 6);
    } else {
        for handle in indexes(page, mask) {
            handles.push(handle);
        }
    }
}

/// Writes the newest values with no baseline. All are present, and none is large.
pub(crate) fn write_whole(
    writer: &mut BlockWriter,
    quads: &mut Vec<Quad>,
    entries: Entries<'_>,
    table: &Table,
    visibility: OwnerVisibility<'_>,
    may_chain: bool,
) {
    if table.is_frequent() {
        quads.clear();
        for &handle in entries.handles {
            // Most values are one quad, for which a copy of a slice would cost more.
            for &quad in table.tracks().value(handle as usize, SnapshotNumber::NEWEST) {
                quads.push(quad);
            }
        }
        if may_chain {
            writer.absolute_or_chained(entries, quads);
        } else {
            writer.absolute(entries, quads);
        }
    } else {
        let values = entries.handles.iter().map(|&handle| table.value(NetHandle(handle)));
        writer.rare(entries, values.clone().map(|value| value.bytes.len()));
        for value in values {
            visibility.put_value(value, &mut writer.bytes);
        }
    }
}
