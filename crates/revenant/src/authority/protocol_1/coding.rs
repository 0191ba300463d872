//! A group in protocol 1: every Predicted entity as one record of bytes, coded against the same
//! record in a group that the Owner has acknowledged.

use std::{collections::VecDeque, ops::Range};

use crate::{
    bits::Put,
    id::{Frame, Resting},
    timeline::InputBytes,
    wire::{SnapshotNumber, TableId},
    world::Life,
};

// How a record is coded, in the low bits of the gap from the index before.
const UNCHANGED: u64 = 0;
const DIFFERENCE: u64 = 1;
const WHOLE: u64 = 2;

#[derive(Clone, Debug, Default)]
pub(super) struct WholeGroup {
    pub(super) snapshot: SnapshotNumber,
    pub(super) frame: Frame,
    /// How many stream messages the Owner must have applied before it uses the group.
    pub(super) gate: u64,
    pub(super) fresh: u64,
    pub(super) resting: VecDeque<Resting>,
    /// The input applied in the frame before.
    pub(super) input: InputBytes,
    /// Each entity's index and its part of `bytes`, ascending.
    records: Vec<(u32, Range<usize>)>,
    bytes: Vec<u8>,
}

impl WholeGroup {
    pub(super) fn clear_records(&mut self) {
        self.records.clear();
        self.bytes.clear();
    }

    /// Starts the record of an entity whose index is above those so far.
    pub(super) fn add_record(&mut self, index: u32, life: Life, is_controlled: bool) {
        let start = self.bytes.len();
        self.bytes.put(&life.version.to_le_bytes());
        self.bytes.put(&life.kind.to_le_bytes());
        self.bytes.put(&life.born.to_le_bytes());
        self.bytes.push(is_controlled.into());
        self.records.push((index, start..self.bytes.len()));
    }

    /// Adds a value to the last record. Tables must ascend.
    pub(super) fn add_value(&mut self, table: TableId, bytes: &[u8]) {
        self.bytes.put_varint(table.0.into());
        self.bytes.put_sized(bytes);
        if let Some((_, range)) = self.records.last_mut() {
            range.end = self.bytes.len();
        }
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.bytes.len()
    }

    fn record_bytes(&self, index: u32) -> Option<&[u8]> {
        let position = self.records.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        Some(&self.bytes[self.records[position].1.clone()])
    }

    /// Writes this group as its difference from `baseline`, which may be the empty group.
    pub(super) fn write(&self, baseline: &Self, out: &mut Vec<u8>) {
        let has_baseline = baseline.snapshot != SnapshotNumber::NONE;
        out.put_varint(if has_baseline {
            self.snapshot.since(baseline.snapshot).into()
        } else {
            0
        });
        out.put_varint(self.frame.since(baseline.frame));
        out.put_varint(self.gate - baseline.gate);
        let has_ids = self.fresh != baseline.fresh || self.resting != baseline.resting;
        let has_input = self.input != baseline.input;
        out.put_varint(
            (self.records.len() as u64) << 2 | u64::from(has_ids) << 1 | u64::from(has_input),
        );
        if has_input {
            out.put_sized(&self.input);
        }
        if has_ids {
            self.write_ids(baseline, out);
        }
        let mut previous: u32 = 0;
        for (index, range) in &self.records {
            let gap = u64::from(index - previous) << 2;
            previous = *index;
            let bytes = &self.bytes[range.clone()];
            match baseline.record_bytes(*index) {
                Some(old) if old == bytes => out.put_varint(gap | UNCHANGED),
                Some(old) if old.len() == bytes.len() => {
                    out.put_varint(gap | DIFFERENCE);
                    write_difference(old, bytes, out);
                }
                _ => {
                    out.put_varint(gap | WHOLE);
                    out.put_sized(bytes);
                }
            }
        }
    }

    /// The resting ids are a queue, so they are written as how many have stayed and what has joined.
    fn write_ids(&self, baseline: &Self, out: &mut Vec<u8>) {
        out.put_varint(self.fresh);
        let old = &baseline.resting;
        let gone = match self.resting.front() {
            Some(front) => old.partition_point(|resting| resting < front),
            None => old.len(),
        };
        let continues = old.range(gone..).eq(self.resting.iter().take(old.len() - gone));
        let kept = if continues { old.len() - gone } else { 0 };
        out.put_varint(kept as u64);
        out.put_varint((self.resting.len() - kept) as u64);
        for Resting { died, entity } in self.resting.range(kept..) {
            out.put_varint(self.frame.since(*died));
            out.put_varint(entity.to_bits());
        }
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
