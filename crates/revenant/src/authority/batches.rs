//! Encoding the values that go with the start and the end of tenancies.
//!
//! A spawn carries every value. They are the newest, but for a birth in an earlier frame, which
//! has those it was born with, and for a tentative death, which has those of the last committed
//! frame. Whatever then differs from the newest counts as changed, and follows in datagrams.

use std::time::Duration;

use super::{
    cache::Cache,
    interest::{Gaze, Interest, was_born_apart},
    section::{put_value, write_whole},
    slot_set::{SlotSet, slots_in},
    slots::{Occupant, Slots},
    table::Table,
};
use crate::{
    bits::{PAGE, Put, Quad},
    id::{Epoch, Frame},
    schema::Precision,
    wire::{
        Slot, SnapshotNumber, Space,
        block::{BlockWriter, Entries, Kind},
        lifecycle::{Arrival, SpawnHead},
        limits::INLINE_BYTES_MAX,
    },
    world::{Encoded, World},
};

/// What spawns are made from.
pub(super) struct Source<'a> {
    pub(super) now: SnapshotNumber,
    /// The last frame simulated.
    pub(super) frame: Frame,
    pub(super) horizon: Frame,
    pub(super) time: Duration,
    pub(super) world: &'a World,
    pub(super) tables: &'a mut [Table],
    pub(super) slots: &'a Slots,
    pub(super) interest: &'a Interest,
    pub(super) seat: u16,
}

impl<'a> Source<'a> {
    pub(super) fn gaze(&self) -> Gaze<'a> {
        Gaze { interest: self.interest, slots: self.slots, seat: self.seat }
    }

    fn arrival(&self, slot: Slot) -> Arrival {
        let Occupant { entity, born, first_snapshot, .. } = self.slots.occupant(slot);
        let from = match (self.world.lives.is_alive(entity), first_snapshot == self.now) {
            (false, _) => self.horizon - 1,
            (true, true) if born == self.frame || !was_born_apart(self.world, entity, born) => born,
            (true, _) => self.frame,
        };
        Arrival { entity, from }
    }
}

/// Up to 64 slots of one space, as pages and masks.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a>(pub(super) &'a [(u32, u64)]);

impl<'a> Batch<'a> {
    /// Splits off as many whole pages as make a batch.
    pub(super) fn take(pages: &mut &'a [(u32, u64)]) -> Option<Self> {
        let (space, mut count) = (Slot(pages.first()?.0 << 6).space(), 0);
        let fits = |&&(page, mask): &&(u32, u64)| {
            count += mask.count_ones() as usize;
            count <= PAGE && Slot(page << 6).space() == space
        };
        pages.split_off(..pages.iter().take_while(fits).count()).map(Self)
    }

    pub(super) fn space(self) -> Space {
        Slot(self.0[0].0 << 6).space()
    }

    pub(super) fn slots(self) -> impl Iterator<Item = Slot> {
        self.0.iter().flat_map(|&(page, mask)| slots_in(page, mask))
    }
}

/// Encodes batches, once for all the Owners that need the same one.
#[derive(Debug, Default)]
pub(super) struct Batches {
    pub(super) slots: SlotSet,
    writer: BlockWriter,
    cache: Cache,
    key: Vec<u64>,
    handles: Vec<u32>,
    arrivals: Vec<Arrival>,
    present: Vec<u32>,
    awaited: Vec<u32>,
    quads: Vec<Quad>,
    old: Encoded,
    /// Where each of `old`'s values and references end.
    old_ends: Vec<(usize, usize)>,
}

impl Batches {
    pub(super) fn begin_snapshot(&mut self) {
        self.cache.clear();
    }

    pub(super) fn scratch(&mut self) -> &mut Vec<u8> {
        self.writer.bytes.clear();
        &mut self.writer.bytes
    }

    /// Looks a batch up, or has `write` encode it. That returns whether other Owners may have the
    /// same bytes.
    fn shared(
        &mut self,
        tag: u64,
        batch: Batch<'_>,
        write: impl FnOnce(&mut Self) -> bool,
    ) -> &[u8] {
        self.key.clear();
        self.key.push(tag);
        self.key.extend(batch.0.iter().flat_map(|&(page, mask)| [page.into(), mask]));
        let hash = Cache::hash(&self.key);
        if let Some(found) = self.cache.find(hash, &self.key) {
            return self.cache.bytes(found);
        }
        self.writer.bytes.clear();
        self.handles.clear();
        self.handles.extend(batch.slots().map(|slot| slot.handle().0));
        if write(self) {
            self.cache.insert(hash, &self.key, &self.writer.bytes);
        }
        &self.writer.bytes
    }

    /// The values that interpolate, as the entities died with them.
    pub(super) fn last_values(&mut self, batch: Batch<'_>, source: &Source<'_>) -> Option<&[u8]> {
        let body = self.shared(2, batch, |this| {
            this.writer.bytes.put_varint(source.now.0.into());
            let head = this.writer.bytes.len();
            let shown = |t: &&Table| {
                t.info.interpolates && t.info.lanes.is_some() && t.info.space == batch.space()
            };
            for table in source.tables.iter().filter(shown) {
                this.write_newest(table, source.gaze());
            }
            if this.writer.bytes.len() == head {
                this.writer.bytes.clear();
            }
            true
        });
        (!body.is_empty()).then_some(body)
    }

    pub(super) fn spawns(
        &mut self,
        batch: Batch<'_>,
        predicted: bool,
        source: &mut Source<'_>,
    ) -> &[u8] {
        self.shared(predicted.into(), batch, |this| {
            this.arrivals.clear();
            this.arrivals.extend(batch.slots().map(|slot| source.arrival(slot)));
            let head = SpawnHead { snapshot: source.now, frame: source.frame, predicted };
            head.write(&this.handles, &this.arrivals, &mut this.writer);
            let newest = this.arrivals.iter().all(|arrival| arrival.from == source.frame);
            let (gaze, mut shareable) = (source.gaze(), true);
            for table in source.tables.iter_mut().filter(|table| table.info.space == batch.space())
            {
                let any = match newest {
                    true => this.write_newest(table, gaze),
                    false => this.write_older(table, source.world, gaze),
                };
                shareable &= !(any && table.info.has_references);
            }
            shareable
        })
    }

    /// Writes one table's values for the batch, and returns whether there were any.
    fn write_newest(&mut self, table: &Table, gaze: Gaze<'_>) -> bool {
        self.present.clear();
        self.awaited.clear();
        for &handle in self.handles.iter().filter(|&&handle| table.present.contains(handle)) {
            if table.large.contains(handle) { &mut self.awaited } else { &mut self.present }
                .push(handle);
        }
        let entries = Entries {
            table: &table.info,
            now: table.changes.now(),
            handles: &self.present,
            starts: &[],
        };
        if !self.present.is_empty() {
            write_whole(&mut self.writer, &mut self.quads, entries, table, gaze);
        }
        if !self.awaited.is_empty() {
            self.writer.bare(Kind::Awaited, Entries { handles: &self.awaited, ..entries });
        }
        !self.present.is_empty()
    }

    /// The same from the world's history, noting each value that has changed since.
    fn write_older(&mut self, table: &mut Table, world: &World, gaze: Gaze<'_>) -> bool {
        self.present.clear();
        self.awaited.clear();
        self.quads.clear();
        self.old.clear();
        self.old_ends.clear();
        for position in 0..self.handles.len() {
            let (handle, Arrival { entity, from }) =
                (self.handles[position], self.arrivals[position]);
            if table.large.contains(handle) {
                self.awaited.push(handle);
                continue;
            }
            let same =
                self.read_older(table, handle, world, (entity.index(), Epoch::outside(from + 1)));
            self.present.extend(same.map(|_| handle));
            if same.map_or(table.present.contains(handle), |same| {
                !same || !table.present.contains(handle)
            }) {
                table.touch_newest(world.any_column(table.info.column), entity, handle);
            }
        }
        let entries = Entries {
            table: &table.info,
            now: table.changes.now(),
            handles: &self.present,
            starts: &[],
        };
        if !self.awaited.is_empty() {
            self.writer.bare(Kind::Awaited, Entries { handles: &self.awaited, ..entries });
        }
        if self.present.is_empty() {
            return false;
        }
        if table.info.lanes.is_some() {
            self.writer.absolute(entries, &self.quads);
        } else {
            let starts = [0].into_iter().chain(self.old_ends.iter().map(|(end, _)| *end));
            self.writer
                .rare(entries, starts.zip(&self.old_ends).map(|(start, (end, _))| end - start));
            put_value(&mut self.writer.bytes, (&self.old.bytes, &self.old.references), gaze);
        }
        true
    }

    /// Keeps the value at an index as an epoch began, if there was one, and returns whether it equals
    /// the table's. The table's stands in for one that is too large for a block.
    fn read_older(
        &mut self,
        table: &Table,
        handle: u32,
        world: &World,
        (index, at): (u32, Epoch),
    ) -> Option<bool> {
        let column = world.any_column(table.info.column);
        if let Some(lanes) = &table.info.lanes {
            let start = self.quads.len();
            self.quads.resize(start + lanes.quads(), [0; 4]);
            if !column.quantise(index, Some(at), &mut self.quads[start..]) {
                self.quads.truncate(start);
                return None;
            }
            return Some(
                table.present.contains(handle)
                    && table.tracks.holds(handle as usize, &self.quads[start..]),
            );
        }
        let (start, references) = self.old_ends.last().copied().unwrap_or_default();
        let found = column.encode(index, Some(at), Precision::Declared, &mut self.old) == Ok(true);
        if !found || self.old.bytes.len() - start > INLINE_BYTES_MAX {
            self.old.bytes.truncate(start);
            self.old.references.truncate(references);
            if !found || !table.present.contains(handle) {
                return None;
            }
            let (bytes, offsets) = table.value(handle);
            self.old.bytes.put(bytes);
            self.old.references.extend(offsets.iter().map(|offset| offset + start as u32));
        }
        self.old_ends.push((self.old.bytes.len(), self.old.references.len()));
        Some(table.value(handle).0 == &self.old.bytes[start..])
    }
}
