//! Blocks into rows, and the newest values from there into the world.
//!
//! Every entry is decoded against the stored baseline and stored, in whatever order it comes,
//! because the Authority may code against anything that was acknowledged. It reaches the world only
//! if it is the newest of an Echo.

use super::rows::{Row, RowId, Rows};
use crate::{
    bits::{DecodeError, PAGE, Quad, Reader},
    wire::{
        LaneScratch, SnapshotNumber, TableInfo,
        block::{Block, BlockKind, Blocks},
        copy_quads,
    },
    world::World,
};

/// Where blocks have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A datagram, or the last values before a despawn.
    Snapshot,
    Spawn,
}

/// Reads the blocks of one message, so that the caller can check them, and then applies them.
#[derive(Debug, Default)]
pub(super) struct Applier {
    blocks: Blocks,
    /// The snapshot that `blocks` are of.
    at: SnapshotNumber,
    /// The rows whose last awaited value has come.
    completed: Vec<RowId>,
    values: Vec<Quad>,
    scratch: Box<LaneScratch>,
}

impl Applier {
    /// Reads blocks of snapshot `at`. Nothing else changes until they are applied.
    pub(super) fn read(
        &mut self,
        body: Reader<'_>,
        at: SnapshotNumber,
        tables: &[TableInfo],
        world: &World,
    ) -> Result<(), DecodeError> {
        self.at = at;
        self.blocks.read(body, at, tables, world)
    }

    pub(super) fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// The oldest snapshot that the blocks need a place in the tracks for: their own, or a baseline.
    pub(super) fn oldest_snapshot(&self) -> SnapshotNumber {
        let blocks = self.blocks.blocks.iter();
        let baselines = blocks.flat_map(|block| [block.baselines.newer, block.baselines.older]);
        baselines.filter(|&baseline| baseline != SnapshotNumber::NONE).fold(self.at, Ord::min)
    }

    /// A row whose last awaited value was among those applied.
    pub(super) fn pop_completed(&mut self) -> Option<RowId> {
        self.completed.pop()
    }

    /// Applies the blocks that were read last.
    pub(super) fn apply(&mut self, origin: Origin, rows: &mut Rows, world: &mut World) {
        for position in 0..self.blocks.blocks.len() {
            let block = &self.blocks.blocks[position];
            let slots = &self.blocks.slots[block.entries.clone()];
            let starts = &self.blocks.starts[block.starts.clone()];
            let mut numbers = [RowId::NONE.0; PAGE];
            let numbers = &mut numbers[..slots.len()];
            rows.find_all(slots, starts, self.at, numbers);
            if rows.stores()[block.table.place()].info().lanes.is_some() {
                self.apply_frequent(position, numbers, origin, rows, world);
            } else {
                self.apply_rare(position, numbers, origin, rows, world);
            }
        }
    }

    fn apply_frequent(
        &mut self,
        position: usize,
        numbers: &[u32],
        origin: Origin,
        rows: &mut Rows,
        world: &mut World,
    ) {
        let block: &Block = &self.blocks.blocks[position];
        let (store, rows) = rows.store_mut(block.table);
        store.reach(numbers.iter().copied().max().unwrap_or(RowId::NONE.0));
        let lanes = store.info().lanes.as_ref().expect("a frequent component has lanes");
        let quads = lanes.quads();
        let present = block.kind == BlockKind::Lanes;
        if self.values.len() < PAGE * quads {
            self.values.resize(PAGE * quads, [0; 4]);
        }
        let values = &mut self.values[..numbers.len() * quads];
        if present {
            lanes.restore(
                &self.blocks.residuals[block.data.clone()],
                (store.tracks(), numbers),
                (self.at, block.baselines),
                (values, &mut self.scratch),
            );
        } else {
            values.fill([0; 4]);
        }

        if origin == Origin::Spawn {
            // The world gets these when the entity enters it.
            for (&number, value) in numbers.iter().zip(values.chunks_exact(quads)) {
                if present && number != RowId::NONE.0 {
                    store.put_first_lanes(number, self.at - 1, value);
                }
            }
            return;
        }

        let newest = store.put_lanes(numbers, self.at, values, present);
        let mut indexes = [0; PAGE];
        let count = keep_for_world(rows, numbers, newest, values, quads, &mut indexes);
        let column = world.any_column_mut(store.info().column);
        if present {
            column.put_lanes(&indexes[..count], values);
        } else {
            for &index in &indexes[..count] {
                column.erase(index);
            }
        }
    }

    fn apply_rare(
        &mut self,
        position: usize,
        numbers: &[u32],
        origin: Origin,
        rows: &mut Rows,
        world: &mut World,
    ) {
        let block = &self.blocks.blocks[position];
        // A spawn's values are older than any in a datagram of the same snapshot.
        let at = if origin == Origin::Spawn { self.at - 1 } else { self.at };
        // A block that removes the component has no values.
        let mut ranges = self.blocks.values[block.data.clone()].iter();
        for id in numbers.iter().copied().map(RowId) {
            let value = ranges.next().map(|range| &self.blocks.bytes[range.clone()]);
            if id == RowId::NONE {
                continue;
            }
            if block.kind == BlockKind::Awaited {
                if origin == Origin::Spawn {
                    rows.await_value(block.table, id);
                }
            } else if rows.put_rare(block.table, id, at, value, world) {
                self.completed.push(id);
            }
        }
    }
}

/// Moves to the front the values that are the newest of an Echo, notes the index of each, and
/// returns how many there are. `newest` has a bit for each entry.
#[inline(never)]
fn keep_for_world(
    rows: &[Row],
    numbers: &[u32],
    newest: u64,
    values: &mut [Quad],
    quads: usize,
    indexes: &mut [u32; PAGE],
) -> usize {
    // Nearly always all are kept, which this loop finds without a branch.
    let mut keeps_all = newest.count_ones() as usize == numbers.len();
    for (index, &number) in indexes.iter_mut().zip(numbers) {
        let row = &rows[number as usize];
        *index = row.entity().index();
        keeps_all &= row.takes_values();
    }
    if keeps_all {
        return numbers.len();
    }
    let mut count: usize = 0;
    for (position, &number) in numbers.iter().enumerate() {
        if rows[number as usize].takes_values() && newest >> position & 1 == 1 {
            if count < position {
                let (front, rest) = values.split_at_mut(position * quads);
                copy_quads(&mut front[count * quads..][..quads], &rest[..quads]);
                indexes[count] = indexes[position];
            }
            count += 1;
        }
    }
    count
}
