//! Blocks into rows, and the newest values from there into the world.
//!
//! Every entry is decoded against the stored baseline and stored, in whatever order it comes.
//! It reaches the world only if it is the newest of the tenancy that it was sent for.

use super::mirror::{Mirror, NO_ROW};
use crate::{
    bits::{PAGE, Quad},
    wire::{
        SnapshotNumber, TableId,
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
                values,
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

        // The values for the world are moved to the front, and written in one call.
        let (mut indexes, mut count) = ([0; PAGE], 0);
        for (position, &row) in rows.iter().enumerate().filter(|(_, row)| **row != NO_ROW) {
            let (front, rest) = values.split_at_mut(position * quads);
            let tenancy = &mirror.rows[row as usize];
            if store.put_lanes(row, at, &rest[..quads], present) && tenancy.in_world {
                if count < position {
                    copy_quads(&mut front[count * quads..][..quads], &rest[..quads]);
                }
                indexes[count] = tenancy.entity.index();
                count += 1;
            }
        }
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
    let mut page = (u32::MAX, None);
    for (row, slot) in rows.iter_mut().zip(slots) {
        if page.0 != slot.page() {
            page = (slot.page(), mirror.by_slot.page(slot.page()));
        }
        *row = mirror.confirmed_row(page.1.and_then(|numbers| numbers.get(slot.0)), at);
    }
    for ((row, &slot), &start) in
        rows.iter_mut().zip(slots).zip(&blocks.starts[block.starts.clone()])
    {
        if start != SnapshotNumber::NONE {
            *row = mirror.tagged_row(slot, start);
        }
    }
}
