//! Blocks into rows, and the newest values from there into the world.
//!
//! Every entry is decoded against the stored baseline and stored, in whatever order it comes.
//! It reaches the world only if it is the newest of the tenancy that it was sent for.

use super::mirror::{Mirror, NO_ROW, Row};
use crate::{
    bits::{PAGE, Quad},
    wire::{
        LaneScratch, SnapshotNumber, TableId,
        block::{Block, Blocks, Kind},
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

#[derive(Debug, Default)]
pub(super) struct Applier {
    pub(super) blocks: Blocks,
    values: Vec<Quad>,
    scratch: Box<LaneScratch>,
    /// The rows whose last awaited value has come.
    pub(super) completed: Vec<u32>,
}

impl Applier {
    /// Applies the blocks that were read last, which are of snapshot `at`.
    pub(super) fn apply(
        &mut self,
        origin: Origin,
        at: SnapshotNumber,
        mirror: &mut Mirror,
        world: &mut World,
    ) {
        let blocks = std::mem::take(&mut self.blocks);
        for block in &blocks.blocks {
            let mut rows = [NO_ROW; PAGE];
            let rows = &mut rows[..block.entries.len()];
            find_rows(&blocks, block, at, mirror, rows);
            if mirror.stores[block.table.place()].info.lanes.is_some() {
                self.apply_frequent((&blocks, block), rows, (origin, at), mirror, world);
                continue;
            }
            let mut values =
                blocks.values[block.data.clone()].iter().map(|value| &blocks.bytes[value.clone()]);
            for (&row, value) in
                rows.iter().map(|row| (row, values.next())).filter(|(row, _)| **row != NO_ROW)
            {
                match (block.kind, origin) {
                    (Kind::Awaited, Origin::Spawn) => {
                        let waits = mirror.stores[block.table.place()].await_rare(row);
                        mirror.rows[row as usize].awaited += u16::from(waits);
                    }
                    (Kind::Awaited, Origin::Snapshot) => {}
                    (_, Origin::Spawn) => {
                        self.apply_rare(block.table, (row, at - 1), value, mirror, world)
                    }
                    (_, Origin::Snapshot) => {
                        self.apply_rare(block.table, (row, at), value, mirror, world)
                    }
                }
            }
        }
        self.blocks = blocks;
    }

    fn apply_frequent(
        &mut self,
        (blocks, block): (&Blocks, &Block),
        rows: &[u32],
        (origin, at): (Origin, SnapshotNumber),
        mirror: &mut Mirror,
        world: &mut World,
    ) {
        let store = &mut mirror.stores[block.table.place()];
        store.reach(rows.iter().copied().max().unwrap_or(NO_ROW));
        let Some(lanes) = &store.info.lanes else { return };
        let (quads, present) = (lanes.quads(), block.kind == Kind::Lanes);
        self.values.resize(self.values.len().max(PAGE * quads), [0; 4]);
        let values = &mut self.values[..rows.len() * quads];
        if present {
            lanes.restore(
                &blocks.residuals[block.data.clone()],
                (&store.tracks, rows),
                (at, block.baselines),
                (values, &mut self.scratch),
            );
        } else {
            values.fill([0; 4]);
        }
        if origin == Origin::Spawn {
            let entries = rows
                .iter()
                .zip(values.chunks_exact(quads))
                .filter(|(row, _)| present && **row != NO_ROW);
            return entries.for_each(|(&row, value)| store.put_first_lanes(row, at - 1, value));
        }

        // Passed-over entries go to a row that stands for nothing.
        let newest = store.put_lanes(rows, at, values, present);
        let mut indexes = [0; PAGE];
        let count = keep_for_world(&mirror.rows, (rows, newest), (values, quads), &mut indexes);
        let column = world.any_column_mut(store.info.column);
        match present {
            true => column.put_lanes(&indexes[..count], values),
            false => indexes[..count].iter().for_each(|&index| column.erase(index)),
        }
    }

    pub(super) fn apply_rare(
        &mut self,
        table: TableId,
        (number, at): (u32, SnapshotNumber),
        value: Option<&[u8]>,
        mirror: &mut Mirror,
        world: &mut World,
    ) {
        let (store, row) = (&mut mirror.stores[table.place()], &mut mirror.rows[number as usize]);
        let taken = store.put_rare(number, at, value);
        if taken.changed && row.in_world {
            store.write(number, world.any_column_mut(store.info.column), row.entity.index());
        }
        if taken.was_awaited {
            row.awaited -= 1;
            self.completed.extend((row.awaited == 0).then_some(number));
        }
    }
}

fn find_rows(
    blocks: &Blocks,
    block: &Block,
    at: SnapshotNumber,
    mirror: &mut Mirror,
    rows: &mut [u32],
) {
    let slots = &blocks.slots[block.entries.clone()];
    let (first, last) = (slots[0], slots[slots.len() - 1]);
    let whole = mirror
        .by_slot
        .page(first.page())
        .filter(|_| slots.len() == PAGE && first.page() == last.page());
    match whole.and_then(|page| page.whole()) {
        Some(numbers) => rows.copy_from_slice(numbers),
        None => rows
            .iter_mut()
            .zip(slots)
            .for_each(|(row, slot)| *row = mirror.by_slot.get(slot.0).unwrap_or(NO_ROW)),
    }
    if at < mirror.newest_start {
        rows.iter_mut().for_each(|row| *row = mirror.confirmed_row(Some(*row), at));
    }
    for ((row, &slot), &start) in
        rows.iter_mut().zip(slots).zip(&blocks.starts[block.starts.clone()])
    {
        if start != SnapshotNumber::NONE {
            *row = mirror.tagged_row(slot, start);
        }
    }
}

/// Moves to the front the values that are the newest of an Echo in the world, notes the index of
/// each, and returns how many there are.
#[inline(never)]
fn keep_for_world(
    tenancies: &[Row],
    (rows, newest): (&[u32], u64),
    (values, quads): (&mut [Quad], usize),
    indexes: &mut [u32; PAGE],
) -> usize {
    let mut all = newest.count_ones() as usize == rows.len();
    for (index, &row) in indexes.iter_mut().zip(rows) {
        let tenancy = &tenancies[row as usize];
        (*index, all) = (tenancy.entity.index(), all & tenancy.in_world);
    }
    if all {
        return rows.len();
    }
    let mut count: usize = 0;
    for (position, &row) in rows.iter().enumerate() {
        if tenancies[row as usize].in_world && newest >> position & 1 == 1 {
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
