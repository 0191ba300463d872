//! A block: up to 64 entries of one component. Snapshots and spawns are both made of blocks.
//!
//! A block starts and ends on a byte, so the same bytes can go into any Owner's datagram.

use std::ops::Range;

use super::{BASELINE_AGE_MAX, Baselines, LaneScratch, Lanes, TableId, TableInfo, Tracks};
use crate::{
    bits::{
        BitReader, BitWriter, DecodeError, PAGE, Put, Quad, Reader,
        pack::{SMALL_BYTES_MAX, Small},
    },
    schema::Precision,
    wire::{Slot, SnapshotNumber, Space, limits::DATAGRAM_BYTES_MAX},
    world::World,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BlockKind {
    /// Frequent values, with no baseline, one or two.
    Lanes = 0,
    /// Rare values.
    Bytes = 1,
    /// The entities lack the component.
    Removed = 2,
    /// In a spawn: the values are large, and follow on the stream.
    Awaited = 3,
}

const BASELINES_SHIFT: u8 = 2;
/// In place of the number of baselines: a byte follows with that number, `FAVOURED` and the width of
/// the ages. Protocol 1 lacks it.
const EXTENDED: u8 = 3;
const FAVOURED: u8 = 1 << 2;
const AGE_BITS_SHIFT: u8 = 3;
const TAGGED: u8 = 1 << 4;
/// The highest three bits hold the table's number, unless it is this or more.
const TABLE_ESCAPE: u16 = 7;
const CONTIGUOUS: u8 = 1 << 6;
/// Holds the longest bit section: 64 gaps, or 64 values of 16 quads.
const BITS_BYTES_MAX: usize = 16 * (PAGE + 1) * SMALL_BYTES_MAX + 16;

/// The entries of a block, in ascending order of handle.
#[derive(Clone, Copy)]
pub(crate) struct Entries<'a> {
    pub(crate) table: &'a TableInfo,
    pub(crate) now: SnapshotNumber,
    pub(crate) handles: &'a [u32],
    /// For each entry, when its tenancy started, or `NONE` if the Owner is known to have it.
    /// Empty if that holds for all.
    pub(crate) starts: &'a [SnapshotNumber],
    /// For each entry, how many snapshots ago it changed. Empty if that is not told.
    pub(crate) ages: &'a [u8],
    /// Whether they are sent ahead of their turn.
    pub(crate) is_favoured: bool,
}

impl<'a> Entries<'a> {
    /// Entries of which nothing is told but their values.
    #[inline]
    pub(crate) fn plain(table: &'a TableInfo, now: SnapshotNumber, handles: &'a [u32]) -> Self {
        Self { table, now, handles, starts: &[], ages: &[], is_favoured: false }
    }

    /// The lanes of a table that the caller knows to be frequent.
    #[inline]
    fn lanes(self) -> Option<&'a Lanes> {
        let lanes = self.table.lanes.as_ref();
        if lanes.is_none() {
            debug_assert!(false, "only a frequent component has blocks of lanes");
            tracing::error!(table = self.table.id.0, "a rare component's block is left out");
        }
        lanes
    }
}

/// Appends blocks to `bytes`.
#[derive(Debug)]
pub(crate) struct BlockWriter {
    pub(crate) bytes: Vec<u8>,
    bits: Box<[u8]>,
    scratch: Box<LaneScratch>,
}

impl Default for BlockWriter {
    fn default() -> Self {
        Self { bytes: Vec::new(), bits: vec![0; BITS_BYTES_MAX].into(), scratch: Box::default() }
    }
}

impl BlockWriter {
    fn with_bits(&mut self, write: impl FnOnce(&mut BitWriter<'_>, &mut LaneScratch)) {
        let mut writer = BitWriter::new(&mut self.bits);
        write(&mut writer, &mut self.scratch);
        let used = writer.finish();
        self.bytes.put(&self.bits[..used]);
    }

    /// Writes one to 64 ascending handles: the first, and the gaps as Rice codes.
    pub(crate) fn handles(&mut self, handles: &[u32]) {
        debug_assert!((1..=PAGE).contains(&handles.len()) && handles.is_sorted_by(|a, b| a < b));
        let gaps = handles.len() as u32 - 1;
        let skipped = handles[gaps as usize] - handles[0] - gaps;
        self.bytes.push(gaps as u8 | if skipped == 0 { CONTIGUOUS } else { 0 });
        self.bytes.put_varint(handles[0].into());
        if skipped != 0 {
            // A Rice code is shortest when its low bits hold about the mean gap.
            let low_bits = (skipped / gaps).checked_ilog2().unwrap_or(0);
            self.with_bits(|out, _| {
                out.put(low_bits.into(), 5);
                for pair in handles.windows(2) {
                    let gap = pair[1] - pair[0] - 1;
                    out.put_rice(gap, low_bits);
                }
            });
        }
    }

    /// Writes all of a block but its values: the flags, the table, the ages of the baselines, the
    /// handles, the ages of the changes, and the starts of the tenancies as runs.
    fn head(&mut self, kind: BlockKind, entries: Entries<'_>, baselines: Baselines) {
        let Entries { table, now, handles, starts, ages, is_favoured } = entries;
        debug_assert!(ages.is_empty() || ages.len() == handles.len());
        debug_assert!(starts.is_empty() || starts.len() == handles.len());
        let named = [baselines.newer, baselines.older].map(|at| at != SnapshotNumber::NONE);
        let count = u8::from(named[0]) + u8::from(named[1]);
        let tagged = starts.iter().any(|&start| start != SnapshotNumber::NONE);
        let age_bits = u8::BITS - ages.iter().fold(0, |all, age| all | age).leading_zeros();
        let is_extended = age_bits > 0 || is_favoured;
        let baselines_field = if is_extended { EXTENDED } else { count };
        let flags =
            kind as u8 | baselines_field << BASELINES_SHIFT | if tagged { TAGGED } else { 0 };
        self.bytes.push(flags | (table.id.0.min(TABLE_ESCAPE) as u8) << 5);
        if table.id.0 >= TABLE_ESCAPE {
            self.bytes.put_varint(table.id.0.into());
        }
        if is_extended {
            let favoured = if is_favoured { FAVOURED } else { 0 };
            self.bytes.push(count | favoured | (age_bits as u8) << AGE_BITS_SHIFT);
        }
        let baseline_ages = [now.since(baselines.newer) as u8, now.since(baselines.older) as u8];
        self.bytes.put(&baseline_ages[..count.into()]);
        self.handles(handles);
        if age_bits > 0 {
            self.with_bits(|out, _| {
                for &age in ages {
                    out.put(age.into(), age_bits);
                }
            });
        }
        if !tagged {
            return;
        }
        for run in starts.chunk_by(|a, b| a == b) {
            let age = if run[0] == SnapshotNumber::NONE { 0 } else { now.since(run[0]) + 1 };
            self.bytes.put_varint(age.into());
            self.bytes.push(run.len() as u8);
        }
    }

    /// A block with no values: `Removed` or `Awaited`.
    pub(crate) fn bare(&mut self, kind: BlockKind, entries: Entries<'_>) {
        self.head(kind, entries, Baselines::default());
    }

    /// Frequent values, which lie one after another, with no baseline.
    pub(crate) fn absolute(&mut self, entries: Entries<'_>, values: &[Quad]) {
        let Some(lanes) = entries.lanes() else { return };
        self.head(BlockKind::Lanes, entries, Baselines::default());
        self.with_bits(|out, _| lanes.pack_absolute(values, out));
    }

    /// The newest values in `tracks`, against one baseline or two.
    pub(crate) fn relative(&mut self, entries: Entries<'_>, tracks: &Tracks, baselines: Baselines) {
        let Some(lanes) = entries.lanes() else { return };
        self.head(BlockKind::Lanes, entries, baselines);
        self.with_bits(|out, scratch| {
            lanes.pack_relative(tracks, entries.handles, entries.now, baselines, out, scratch);
        });
    }

    /// Starts a block of rare values with these lengths. The caller appends the values.
    pub(crate) fn rare(
        &mut self,
        entries: Entries<'_>,
        lengths: impl Iterator<Item = usize> + Clone,
    ) {
        self.head(BlockKind::Bytes, entries, Baselines::default());
        let first = lengths.clone().next().unwrap_or(0);
        if lengths.clone().all(|length| length == first) {
            self.bytes.put_varint(first as u64 + 1);
        } else {
            self.bytes.push(0);
            for length in lengths {
                self.bytes.put_varint(length as u64);
            }
        }
    }
}

/// Appends the slots whose handles [`BlockWriter::handles`] wrote.
pub(crate) fn read_slots(
    reader: &mut Reader<'_>,
    space: Space,
    slots: &mut Vec<Slot>,
) -> Result<(), DecodeError> {
    let head = reader.u8()?;
    let gaps = u32::from(head & !CONTIGUOUS);
    if gaps as usize >= PAGE {
        return Err(DecodeError::Invalid("count"));
    }
    let first = space.slot(reader.varint()?)?;
    let mut handle = u64::from(first.handle().0);
    if head & CONTIGUOUS != 0 {
        space.slot(handle + u64::from(gaps))?;
        slots.extend((first.0..first.0 + gaps + 1).map(Slot));
        return Ok(());
    }
    slots.push(first);
    let mut bits = BitReader::new(reader.rest());
    let low_bits = bits.get(5) as u32;
    for _ in 0..gaps {
        handle += (u64::from(bits.get_unary()?) << low_bits | bits.get(low_bits)) + 1;
        slots.push(space.slot(handle)?);
    }
    reader.take(bits.finish()?)?;
    Ok(())
}

/// One block of [`Blocks`].
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) table: TableId,
    pub(crate) kind: BlockKind,
    pub(crate) baselines: Baselines,
    /// Its part of the slots.
    pub(crate) entries: Range<usize>,
    /// Its part of the starts, which is empty if it has no tags.
    pub(crate) starts: Range<usize>,
    /// Its part of the ages, which is empty if all are zero or none is told.
    pub(crate) ages: Range<usize>,
    pub(crate) is_favoured: bool,
    /// Its part of the residuals, or of the values.
    pub(crate) data: Range<usize>,
}

/// The blocks of one message, read and checked but not yet applied.
#[derive(Debug)]
pub(crate) struct Blocks {
    pub(crate) blocks: Vec<Block>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) starts: Vec<SnapshotNumber>,
    pub(crate) ages: Vec<u8>,
    pub(crate) residuals: Vec<Small>,
    /// Where each rare value is in `bytes`.
    pub(crate) values: Vec<Range<usize>>,
    pub(crate) bytes: Vec<u8>,
}

/// About as many entries as a full datagram has.
const ENTRIES_USUAL: usize = 1024;

impl Default for Blocks {
    /// Starts with room for a full datagram, so that a match whose datagrams are mostly small does not
    /// allocate at its first large one.
    fn default() -> Self {
        Self {
            blocks: Vec::new(),
            slots: Vec::with_capacity(ENTRIES_USUAL),
            starts: Vec::with_capacity(ENTRIES_USUAL),
            ages: Vec::with_capacity(ENTRIES_USUAL),
            residuals: Vec::with_capacity(ENTRIES_USUAL),
            values: Vec::with_capacity(ENTRIES_USUAL),
            bytes: Vec::with_capacity(DATAGRAM_BYTES_MAX),
        }
    }
}

/// The most quads that one message may unpack to. A few bytes can stand for many zeros.
const RESIDUALS_MAX: usize = 1 << 20;

impl Blocks {
    /// Reads blocks to the end. `tables` are the `Replicated` ones.
    pub(crate) fn read(
        &mut self,
        mut reader: Reader<'_>,
        now: SnapshotNumber,
        tables: &[TableInfo],
        world: &World,
    ) -> Result<(), DecodeError> {
        self.blocks.clear();
        self.slots.clear();
        self.starts.clear();
        self.ages.clear();
        self.residuals.clear();
        self.values.clear();
        self.bytes.clear();
        while !reader.is_empty() {
            if self.residuals.len() + self.slots.len() > RESIDUALS_MAX {
                return Err(DecodeError::Invalid("count"));
            }
            let block = self.read_block(&mut reader, now, tables, world)?;
            self.blocks.push(block);
        }
        Ok(())
    }

    fn read_block(
        &mut self,
        reader: &mut Reader<'_>,
        now: SnapshotNumber,
        tables: &[TableInfo],
        world: &World,
    ) -> Result<Block, DecodeError> {
        let head = reader.u8()?;
        let kind = [BlockKind::Lanes, BlockKind::Bytes, BlockKind::Removed, BlockKind::Awaited]
            [usize::from(head & 3)];
        let id = match u16::from(head >> 5) {
            TABLE_ESCAPE => reader.narrow()?,
            id => id,
        };
        let table = tables.get(usize::from(id)).ok_or(DecodeError::Invalid("component number"))?;
        let extension = match head >> BASELINES_SHIFT & 3 {
            EXTENDED => reader.u8()?,
            count => count,
        };
        let baselines = read_baselines(reader, extension & 3, now)?;

        let first = self.slots.len();
        let first_start = self.starts.len();
        read_slots(reader, table.space, &mut self.slots)?;
        let count = self.slots.len() - first;
        let ages = self.read_ages(reader, count, (extension >> AGE_BITS_SHIFT).into())?;
        if head & TAGGED != 0 {
            self.read_starts(reader, count, now)?;
        }
        let data = match (kind, &table.lanes) {
            (BlockKind::Lanes, Some(lanes)) => {
                let start = self.residuals.len();
                let mut bits = BitReader::new(reader.rest());
                lanes.unpack(&mut bits, count, baselines, &mut self.residuals)?;
                reader.take(bits.finish()?)?;
                start..self.residuals.len()
            }
            (BlockKind::Bytes, None) => self.read_values(reader, count, table, world)?,
            (BlockKind::Removed, _) | (BlockKind::Awaited, None) => 0..0,
            _ => return Err(DecodeError::Invalid("kind of block")),
        };
        let entries = first..first + count;
        let starts = first_start..self.starts.len();
        let is_favoured = extension & FAVOURED != 0;
        Ok(Block { table: table.id, kind, baselines, entries, starts, ages, is_favoured, data })
    }

    #[inline]
    fn read_ages(
        &mut self,
        reader: &mut Reader<'_>,
        count: usize,
        age_bits: u32,
    ) -> Result<Range<usize>, DecodeError> {
        if age_bits == 0 {
            return Ok(0..0);
        }
        if age_bits > u8::BITS {
            return Err(DecodeError::Invalid("age"));
        }
        let first = self.ages.len();
        let mut bits = BitReader::new(reader.rest());
        self.ages.extend((0..count).map(|_| bits.get(age_bits) as u8));
        reader.take(bits.finish()?)?;
        Ok(first..first + count)
    }

    fn read_starts(
        &mut self,
        reader: &mut Reader<'_>,
        mut left: usize,
        now: SnapshotNumber,
    ) -> Result<(), DecodeError> {
        while left > 0 {
            let age: u32 = reader.narrow()?;
            let run = usize::from(reader.u8()?);
            if run == 0 || run > left || age > now.0 {
                return Err(DecodeError::Invalid("tenancy"));
            }
            let start = if age == 0 { SnapshotNumber::NONE } else { now - (age - 1) };
            self.starts.extend(std::iter::repeat_n(start, run));
            left -= run;
        }
        Ok(())
    }

    fn read_values(
        &mut self,
        reader: &mut Reader<'_>,
        count: usize,
        table: &TableInfo,
        world: &World,
    ) -> Result<Range<usize>, DecodeError> {
        let first = self.values.len();
        let start = self.bytes.len();
        let uniform = reader.narrow::<u16>()?.checked_sub(1);
        let mut end = start;
        for _ in 0..count {
            let length = uniform.map_or_else(|| reader.narrow(), Ok)?;
            self.values.push(end..end + usize::from(length));
            end += usize::from(length);
        }
        self.bytes.put(reader.take(end - start)?);
        let column = world.any_column(table.column);
        for value in &self.values[first..] {
            column.check(&self.bytes[value.clone()], Precision::Declared)?;
        }
        Ok(first..first + count)
    }
}

fn read_baselines(
    reader: &mut Reader<'_>,
    count: u8,
    now: SnapshotNumber,
) -> Result<Baselines, DecodeError> {
    let mut baselines = [SnapshotNumber::NONE; 2];
    let mut youngest = 0;
    for baseline in baselines.get_mut(..count.into()).ok_or(DecodeError::Invalid("baseline"))? {
        let age = u32::from(reader.u8()?);
        if age <= youngest || age > BASELINE_AGE_MAX || age >= now.0 {
            return Err(DecodeError::Invalid("baseline"));
        }
        *baseline = now - age;
        youngest = age;
    }
    Ok(Baselines { newer: baselines[0], older: baselines[1] })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::ColumnId;

    const NOW: SnapshotNumber = SnapshotNumber(9);
    const HANDLES: [u32; 3] = [2, 3, 700];
    const AGES: [u8; 3] = [0, 5, 1];

    /// A frequent component of five lanes, so that its second quad is partly used.
    fn table() -> TableInfo {
        TableInfo {
            id: TableId(0),
            column: ColumnId(0),
            space: Space::Entities,
            is_controller_only: false,
            lanes: Some(Lanes::new(&[16; 5], 2)),
            every: 1,
            interpolates: false,
            has_references: false,
        }
    }

    /// The value of each handle in a snapshot. Every lane but the second moves at a steady speed.
    fn values(at: u32) -> Vec<Quad> {
        let value = |handle: u32| {
            let moving = (handle + at * 1000) as i32;
            [[moving, 7, moving * 2, moving * 3], [moving * 4, 0, 0, 0]]
        };
        HANDLES.into_iter().flat_map(value).collect()
    }

    fn tracks_up_to(newest: u32) -> Tracks {
        let mut tracks = Tracks::new(2);
        tracks.reach(700);
        for at in 1..=newest {
            tracks.store_all::<false>(&HANDLES, SnapshotNumber(at), &values(at));
        }
        tracks
    }

    /// The block of `NOW` against two snapshots, of which zero is none.
    fn write(newer: u32, older: u32, starts: &[SnapshotNumber]) -> Vec<u8> {
        let table = table();
        let entries = Entries { starts, ages: &AGES, ..Entries::plain(&table, NOW, &HANDLES) };
        let baselines = Baselines { newer: SnapshotNumber(newer), older: SnapshotNumber(older) };
        let mut writer = BlockWriter::default();
        if newer == 0 {
            writer.absolute(entries, &values(NOW.0));
        } else {
            writer.relative(entries, &tracks_up_to(NOW.0), baselines);
        }
        writer.bytes
    }

    fn read(bytes: &[u8]) -> Result<Blocks, DecodeError> {
        let mut blocks = Blocks::default();
        blocks.read(Reader::new(bytes), NOW, &[table()], &World::new())?;
        Ok(blocks)
    }

    #[test]
    fn values_come_back_exactly_from_no_baseline_one_or_two() {
        for (newer, older) in [(0, 0), (6, 0), (6, 3), (6, 2)] {
            let blocks = read(&write(newer, older, &[])).unwrap();

            let mut restored = [[0; 4]; 6];
            table().lanes.unwrap().restore(
                &blocks.residuals,
                (&tracks_up_to(newer), &HANDLES),
                (NOW, blocks.blocks[0].baselines),
                (&mut restored, &mut LaneScratch::default()),
            );

            assert_eq!(blocks.slots, HANDLES.map(Slot));
            assert_eq!(blocks.ages, AGES);
            assert_eq!(restored[..], values(NOW.0), "against {newer} and {older}");
        }
    }

    #[test]
    fn steady_motion_leaves_no_residual_against_two_baselines() {
        let blocks = read(&write(6, 2, &[])).unwrap();

        // Each quad has its choice of lanes that follow the line, and then the three residuals.
        assert_eq!(blocks.residuals[..4], [[!0, 0, !0, !0], [0; 4], [0; 4], [0; 4]]);
    }

    #[test]
    fn the_starts_of_tenancies_read_back() {
        let starts = [SnapshotNumber(4), SnapshotNumber::NONE, NOW];

        assert_eq!(read(&write(0, 0, &starts)).unwrap().starts, starts);
    }

    #[test]
    fn a_block_that_is_cut_short_is_refused() {
        let bytes = write(6, 3, &[NOW; 3]);

        for length in 1..bytes.len() {
            assert!(read(&bytes[..length]).is_err(), "{length} bytes");
        }
    }
}
