//! Reading and checking the blocks of one message.

use std::ops::Range;

use super::layout::{
    AGE_BITS_MASK, AGE_BITS_SHIFT, AGE_MASK, BASELINES_SHIFT, BlockKind, CHAINED, EXTENDED,
    FAVOURED, Favour, HAS_THIRD, MODEL_SHIFT, MODELLED, PROMPT, TABLE_ESCAPE, TAGGED,
};
use crate::{
    bits::{BitReader, DecodeError, Put, Reader, pack::Small},
    schema::Precision,
    wire::{
        Slot, SnapshotNumber,
        codec::{Baselines, LaneScratch, TableId, TableInfo, compact::ModelNumber, read_slots},
        limits::DATAGRAM_BYTES_MAX,
    },
    world::World,
};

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
    pub(crate) favour: Favour,
    /// The model, if its values are range coded. They are then decoded only as they are applied.
    pub(crate) model: Option<ModelNumber>,
    /// Its part of the residuals, of the values, or with a model of the bytes.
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
    /// How many quads the blocks with a model stand for.
    modelled_quads: usize,
    scratch: Box<LaneScratch>,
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
            modelled_quads: 0,
            scratch: Box::default(),
        }
    }
}

/// The most quads that one message may unpack to. A few bytes can stand for many zeros.
const RESIDUALS_MAX: usize = 1 << 20;
/// How many of those a range coded quad counts as, since it takes longer.
const MODELLED_COST: usize = 4;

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
        self.modelled_quads = 0;
        while !reader.is_empty() {
            if self.residuals.len() + self.slots.len() + MODELLED_COST * self.modelled_quads
                > RESIDUALS_MAX
            {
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
        let is_chained = extension & 3 == CHAINED;
        let baseline_count = if is_chained { 0 } else { extension & 3 };
        let (baselines, model) = read_baselines(reader, baseline_count, now)?;

        let first = self.slots.len();
        let first_start = self.starts.len();
        read_slots(reader, table.space, &mut self.slots)?;
        let count = self.slots.len() - first;
        let ages =
            self.read_ages(reader, count, (extension >> AGE_BITS_SHIFT & AGE_BITS_MASK).into())?;
        if head & TAGGED != 0 {
            self.read_starts(reader, count, now)?;
        }
        let data = match (kind, &table.lanes) {
            (BlockKind::Lanes, Some(lanes)) if model.is_some() && head & TAGGED == 0 => {
                self.modelled_quads += count * lanes.quads();
                let start = self.bytes.len();
                self.bytes.put(reader.sized()?);
                start..self.bytes.len()
            }
            _ if model.is_some() => return Err(DecodeError::Invalid("kind of block")),
            (BlockKind::Lanes, Some(lanes)) => {
                let start = self.residuals.len();
                let mut bits = BitReader::new(reader.rest());
                let Self { residuals, scratch, .. } = self;
                if is_chained {
                    lanes.unpack_chained(&mut bits, count, residuals, scratch)?;
                } else {
                    lanes.unpack(&mut bits, count, baselines, residuals, scratch)?;
                }
                reader.take(bits.finish()?)?;
                start..self.residuals.len()
            }
            _ if is_chained => return Err(DecodeError::Invalid("kind of block")),
            (BlockKind::Bytes, None) => self.read_values(reader, count, table, world)?,
            (BlockKind::Removed, _) | (BlockKind::Awaited, None) => 0..0,
            _ => return Err(DecodeError::Invalid("kind of block")),
        };
        let entries = first..first + count;
        let starts = first_start..self.starts.len();
        let favour = match extension & (FAVOURED | PROMPT) {
            0 => Favour::None,
            FAVOURED => Favour::Ahead,
            _ => Favour::Prompt,
        };
        Ok(Block { table: table.id, kind, baselines, entries, starts, ages, favour, model, data })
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
        for value in &self.values[first..] {
            table.check(world, &self.bytes[value.clone()], Precision::Declared)?;
        }
        Ok(first..first + count)
    }
}

/// The baselines, and the model if the values are range coded.
fn read_baselines(
    reader: &mut Reader<'_>,
    count: u8,
    now: SnapshotNumber,
) -> Result<(Baselines, Option<ModelNumber>), DecodeError> {
    const INVALID: DecodeError = DecodeError::Invalid("baseline");
    let mut named: [u8; 2] = [0; 2];
    for byte in named.get_mut(..count.into()).ok_or(INVALID)? {
        *byte = reader.u8()?;
    }
    let [newer, older] = named;
    let baselines =
        Baselines::of_ages(now, named.map(|byte| byte & AGE_MASK), older & HAS_THIRD != 0)?;
    let model = (newer & MODELLED != 0).then(|| ModelNumber::from_bits(newer >> MODEL_SHIFT));
    let has_other_bits = older >> MODEL_SHIFT != 0 || (model.is_none() && newer > AGE_MASK);
    if baselines.count().min(2) != count
        || has_other_bits
        || (model.is_some() && !baselines.has_third)
    {
        return Err(INVALID);
    }
    Ok((baselines, model))
}
