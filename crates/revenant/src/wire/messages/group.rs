//! The group that an Owner reconciles against: its Predicted entities bit for bit, its range's
//! allocator and its input as applied, all as one committed frame begins.
//!
//! It is coded against a group that the Owner has acknowledged, by the bytes that differ.

use std::{collections::VecDeque, ops::Range};

use super::handshake::read_frame;
use crate::{
    bits::{DecodeError, Put, Reader},
    id::{Entity, Frame, Resting, Seat},
    schema::Precision,
    timeline::InputBytes,
    wire::{
        SnapshotNumber, TableId, TableInfo,
        limits::{GROUP_BYTES_MAX, INPUT_BYTES_MAX},
    },
    world::{Life, World},
};

/// How many of the newest groups both ends keep, beside the baseline in use.
pub(crate) const GROUPS_KEPT: usize = 32;

/// The most ids that rest in one seat's range. Each group may add to its baseline's.
const RESTING_MAX: u64 = 1 << 19;
/// A record with no values.
const RECORD_BYTES_MIN: usize = 9;

// How a record is written, in the two bits below the gap from the index before.
const UNCHANGED: u64 = 0;
const AS_DIFFERENCE: u64 = 1;
const WHOLE: u64 = 2;

const INVALID: DecodeError = DecodeError::Invalid("group");

#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) frame: Frame,
    /// How many stream messages the Owner must have applied before it uses the group.
    pub(crate) gate: u64,
    pub(crate) fresh: u64,
    pub(crate) resting: VecDeque<Resting>,
    /// The input applied in the frame before.
    pub(crate) input: InputBytes,
    /// Each entity's index and its part of `bytes`, ascending.
    records: Vec<(u32, Range<usize>)>,
    bytes: Vec<u8>,
}

/// One entity of a group.
pub(crate) struct Record<'a> {
    pub(crate) entity: Entity,
    pub(crate) life: Life,
    /// Whether the Owner controls it, so that it has its `ControllerOnly` components too.
    pub(crate) controlled: bool,
    values: Reader<'a>,
}

impl<'a> Record<'a> {
    fn read(index: u32, bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut values = Reader::new(bytes);
        let life = Life { version: values.u16()?, kind: values.u16()?, born: values.u32()? };
        Ok(Self {
            entity: Entity::new(index, life.version),
            life,
            controlled: values.u8()? != 0,
            values,
        })
    }

    fn next_value(&mut self) -> Result<(TableId, &'a [u8]), DecodeError> {
        Ok((TableId(self.values.narrow()?), self.values.sized()?))
    }

    /// Each table that the record speaks for, with the value or its absence.
    pub(crate) fn values<'t>(
        mut self,
        tables: &'t [TableInfo],
    ) -> impl Iterator<Item = (&'t TableInfo, Option<&'a [u8]>)> {
        let mut next = self.next_value().ok();
        let controlled = self.controlled;
        tables.iter().filter(move |table| controlled || !table.private).map(move |table| {
            let found = next.take_if(|(id, _)| *id == table.id);
            if found.is_some() {
                next = self.next_value().ok();
            }
            (table, found.map(|(_, bytes)| bytes))
        })
    }
}

impl Group {
    pub(crate) fn clear_records(&mut self) {
        self.records.clear();
        self.bytes.clear();
    }

    /// Starts the record of an entity whose index is above those so far.
    pub(crate) fn add_record(&mut self, index: u32, life: Life, controlled: bool) {
        let start = self.bytes.len();
        self.bytes.put(&life.version.to_le_bytes());
        self.bytes.put(&life.kind.to_le_bytes());
        self.bytes.put(&life.born.to_le_bytes());
        self.bytes.push(controlled.into());
        self.records.push((index, start..self.bytes.len()));
    }

    /// Adds a value to the last record. Tables must ascend.
    pub(crate) fn add_value(&mut self, table: TableId, bytes: &[u8]) {
        self.bytes.put_varint(table.0.into());
        self.bytes.put_sized(bytes);
        if let Some((_, range)) = self.records.last_mut() {
            range.end = self.bytes.len();
        }
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.records
            .iter()
            .filter_map(|(index, range)| Record::read(*index, &self.bytes[range.clone()]).ok())
    }

    fn record_bytes(&self, index: u32) -> Option<&[u8]> {
        let position = self.records.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        Some(&self.bytes[self.records[position].1.clone()])
    }

    pub(crate) fn has(&self, index: u32) -> bool {
        self.record_bytes(index).is_some()
    }

    /// Writes this group as its difference from `baseline`, which may be the empty group.
    pub(crate) fn write(&self, baseline: &Self, out: &mut Vec<u8>) {
        let age = if baseline.snapshot == SnapshotNumber::NONE {
            0
        } else {
            self.snapshot.since(baseline.snapshot)
        };
        out.put_varint(age.into());
        out.put_varint(self.frame.since(baseline.frame));
        out.put_varint(self.gate - baseline.gate);
        let same_ids = self.fresh == baseline.fresh && self.resting == baseline.resting;
        let same_input = self.input == baseline.input;
        out.put_varint(
            (self.records.len() as u64) << 2 | u64::from(!same_ids) << 1 | u64::from(!same_input),
        );
        if !same_input {
            out.put_sized(&self.input);
        }
        if !same_ids {
            self.write_ids(baseline, out);
        }
        let mut previous: u32 = 0;
        for (index, range) in &self.records {
            let gap = u64::from(index - std::mem::replace(&mut previous, *index)) << 2;
            let bytes = &self.bytes[range.clone()];
            match baseline.record_bytes(*index) {
                Some(old) if old == bytes => out.put_varint(gap | UNCHANGED),
                Some(old) if old.len() == bytes.len() => {
                    out.put_varint(gap | AS_DIFFERENCE);
                    write_difference(old, bytes, out);
                }
                _ => {
                    out.put_varint(gap | WHOLE);
                    out.put_sized(bytes);
                }
            }
        }
    }

    /// The recycle list is a queue, so it is written as how many left its front and what joined.
    fn write_ids(&self, baseline: &Self, out: &mut Vec<u8>) {
        out.put_varint(self.fresh);
        let old = &baseline.resting;
        let gone =
            self.resting.front().map_or(old.len(), |front| old.partition_point(|r| r < front));
        let continues = old.range(gone..).eq(self.resting.iter().take(old.len() - gone));
        let kept = if continues { old.len() - gone } else { 0 };
        out.put_varint(kept as u64);
        out.put_varint((self.resting.len() - kept) as u64);
        for Resting { died, entity } in self.resting.range(kept..) {
            out.put_varint(self.frame.since(*died));
            out.put_varint(entity.to_bits());
        }
    }

    /// The snapshot of the group that the one in `bytes` is coded against, or `NONE`.
    pub(crate) fn baseline_of(
        snapshot: SnapshotNumber,
        bytes: &[u8],
    ) -> Result<SnapshotNumber, DecodeError> {
        let age: u32 = Reader::new(bytes).narrow()?;
        Ok(if age == 0 { SnapshotNumber::NONE } else { snapshot - age })
    }

    /// Reads what [`Group::write`] wrote. The result needs [`Group::check`].
    pub(crate) fn read(
        &mut self,
        snapshot: SnapshotNumber,
        bytes: &[u8],
        baseline: &Self,
    ) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        reader.varint()?;
        self.snapshot = snapshot;
        self.frame = baseline.frame + read_frame(&mut reader)?.number();
        self.gate = baseline.gate.checked_add(reader.varint()?).ok_or(INVALID)?;
        let head = reader.varint()?;
        let input = if head & 1 == 1 { reader.sized()? } else { &baseline.input };
        if input.len() > INPUT_BYTES_MAX {
            return Err(INVALID);
        }
        self.input = InputBytes::from_slice(input);
        self.fresh = baseline.fresh;
        self.resting.clone_from(&baseline.resting);
        if head & 2 != 0 {
            self.read_ids(&mut reader)?;
        }
        self.clear_records();
        let mut index: u32 = 0;
        for _ in 0..head >> 2 {
            let head = reader.varint()?;
            let start = self.bytes.len();
            let gap = u32::try_from(head >> 2).ok().filter(|&gap| gap > 0);
            index = gap.and_then(|gap| index.checked_add(gap)).ok_or(INVALID)?;
            match head & 3 {
                WHOLE => self.bytes.put(reader.sized()?),
                _ => self.bytes.put(baseline.record_bytes(index).ok_or(INVALID)?),
            }
            if head & 3 == AS_DIFFERENCE {
                read_difference(&mut reader, &mut self.bytes[start..])?;
            }
            if self.bytes.len() > GROUP_BYTES_MAX || self.bytes.len() - start < RECORD_BYTES_MIN {
                return Err(INVALID);
            }
            self.records.push((index, start..self.bytes.len()));
        }
        reader.finish()
    }

    fn read_ids(&mut self, reader: &mut Reader<'_>) -> Result<(), DecodeError> {
        self.fresh = reader.varint()?;
        let gone = self.resting.len().checked_sub(reader.narrow()?).ok_or(INVALID)?;
        self.resting.drain(..gone);
        let joined = reader.varint()?;
        if joined.saturating_add(self.resting.len() as u64) > RESTING_MAX {
            return Err(INVALID);
        }
        for _ in 0..joined {
            let died = self.frame - reader.varint()?;
            let entity = Entity::from_bits(reader.varint()?).ok_or(INVALID)?;
            self.resting.push_back(Resting { died, entity });
        }
        Ok(())
    }

    /// Fails unless everything in the group could be written into `world` for this seat.
    /// What is as in `baseline` has been checked, and decoding it again could allocate.
    pub(crate) fn check(
        &self,
        baseline: &Self,
        seat: Seat,
        tables: &[TableInfo],
        world: &World,
    ) -> Result<(), DecodeError> {
        let layout = world.layout().ok_or(INVALID)?;
        let ids = layout.seat(seat);
        let in_range = (u64::from(*ids.start())..=u64::from(*ids.end()) + 1).contains(&self.fresh);
        let reusable =
            |r: &Resting| ids.contains(&r.entity.index()) && r.entity.version() < u16::MAX;
        let fits = self.resting.len() <= layout.ids_per_seat as usize;
        if !in_range || !fits || !self.resting.iter().all(reusable) {
            return Err(INVALID);
        }
        for (index, range) in &self.records {
            let mut record = Record::read(*index, &self.bytes[range.clone()])?;
            if !layout.replicates(*index) || crate::id::is_construct(*index) {
                return Err(INVALID);
            }
            let mut old = baseline.record_bytes(*index).and_then(|b| Record::read(*index, b).ok());
            while !record.values.is_empty() {
                let (table, bytes) = record.next_value()?;
                if old.as_mut().is_some_and(|old| old.next_value().ok() == Some((table, bytes))) {
                    continue;
                }
                let table = tables.get(table.place()).ok_or(INVALID)?;
                world.any_column(table.column).check(bytes, Precision::Exact)?;
            }
        }
        Ok(())
    }
}

/// For each eight bytes: a mask of those that differ, and their new values.
fn write_difference(old: &[u8], new: &[u8], out: &mut Vec<u8>) {
    for (old, new) in old.chunks(8).zip(new.chunks(8)) {
        let mask_at = out.len();
        out.push(0);
        for (position, (old, new)) in old.iter().zip(new).enumerate() {
            if old != new {
                out[mask_at] |= 1 << position;
                out.push(*new);
            }
        }
    }
}

fn read_difference(reader: &mut Reader<'_>, bytes: &mut [u8]) -> Result<(), DecodeError> {
    for chunk in bytes.chunks_mut(8) {
        let mask = reader.u8()?;
        for (position, byte) in chunk.iter_mut().enumerate() {
            if mask >> position & 1 == 1 {
                *byte = reader.u8()?;
            }
        }
    }
    Ok(())
}
