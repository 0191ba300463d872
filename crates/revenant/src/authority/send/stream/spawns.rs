//! Encoding the values that go with the start and the end of tenancies.
//!
//! A spawn carries every value. They are the newest, but for a birth in an earlier frame, which
//! has those it was born with, and for a tentative death, which has those of the last committed
//! frame. Whatever then differs from the newest counts as changed, and follows in datagrams.

use super::batch::Batch;
use crate::{
    authority::{
        interest::{OwnerVisibility, Unmasked, was_born_elsewhere},
        lives::{Occupant, Slots},
        send::{
            cache::{Cache, CacheKey},
            echoes::write_whole,
            snapshot::Snapshot,
        },
        values::Table,
    },
    bits::{Put, Quad},
    id::Epoch,
    schema::Precision,
    wire::{
        NetHandle, Slot,
        block::{BlockKind, BlockWriter, Entries},
        lifecycle::{Arrival, SpawnHead},
        limits::INLINE_BYTES_MAX,
        versions::Protocol,
    },
    world::{AnyColumn, Encoded, World},
};

/// The frame whose values an entity is spawned with.
fn arrival_of(slot: Slot, snapshot: Snapshot<'_>) -> Arrival {
    let world = &snapshot.timeline.world;
    let Occupant { entity, born, first_snapshot, .. } = snapshot.slots.occupant(slot);
    let is_newborn = first_snapshot == snapshot.number;
    let may_have_had_secrets = || {
        was_born_elsewhere(world, entity, born)
            || snapshot.interest.restrictions().differed_at_birth(world, entity, born)
    };
    let from = if !world.lives.is_alive(entity) {
        snapshot.timeline.horizon() - 1
    } else if is_newborn && (born == snapshot.frame() || !may_have_had_secrets()) {
        born
    } else {
        snapshot.frame()
    };
    Arrival { entity, from }
}

/// What a batch is encoded as.
#[derive(Clone, Copy)]
enum Purpose {
    Spawns { predicted: bool, protocol: Protocol },
    LastValues,
}

impl Purpose {
    fn key(self) -> u64 {
        match self {
            Self::Spawns { predicted, protocol } => protocol.number() << 1 | u64::from(predicted),
            Self::LastValues => 0,
        }
    }
}

/// Encodes batches, once for all the Owners that need the same one.
#[derive(Debug, Default)]
pub(crate) struct BatchEncoder {
    cache: Cache,
    key: Vec<u64>,
    writer: BatchWriter,
}

impl BatchEncoder {
    pub(crate) fn begin_snapshot(&mut self) {
        self.cache.clear();
    }

    /// An empty buffer for the body of some other message.
    pub(super) fn scratch(&mut self) -> &mut Vec<u8> {
        self.writer.blocks.bytes.clear();
        &mut self.writer.blocks.bytes
    }

    /// Looks a batch up, or has `write` encode it.
    fn find_or_write(
        &mut self,
        purpose: Purpose,
        batch: &Batch,
        write: impl FnOnce(&mut BatchWriter),
    ) -> &[u8] {
        self.key.clear();
        self.key.push(purpose.key());
        self.key.extend(batch.pages().iter().flat_map(|&(page, mask)| [page.into(), mask]));
        let key = CacheKey::new(&self.key);
        if let Some(cached) = self.cache.find(key) {
            return self.cache.bytes(cached);
        }
        self.writer.begin(batch);
        write(&mut self.writer);
        if self.writer.is_same_for_all {
            self.cache.insert(key, &self.writer.blocks.bytes);
        }
        &self.writer.blocks.bytes
    }

    /// The values that interpolate, as the entities died with them, if they have any.
    pub(super) fn last_values(
        &mut self,
        batch: &Batch,
        snapshot: Snapshot<'_>,
        tables: &[Table],
        visibility: OwnerVisibility<'_>,
    ) -> Option<&[u8]> {
        let body = self.find_or_write(Purpose::LastValues, batch, |writer| {
            writer.blocks.bytes.put_varint(snapshot.number.0.into());
            let head_bytes = writer.blocks.bytes.len();
            for table in tables {
                let info = table.info();
                if !info.interpolates || !table.is_frequent() || info.space != batch.space() {
                    continue;
                }
                if table.is_up_to_date() {
                    writer.write_newest(table, None, visibility);
                } else {
                    writer.write_remains(table, snapshot, visibility);
                }
            }
            if writer.blocks.bytes.len() == head_bytes {
                writer.blocks.bytes.clear();
            }
        });
        (!body.is_empty()).then_some(body)
    }

    /// The body of a spawn message.
    pub(super) fn spawns(
        &mut self,
        batch: &Batch,
        predicted: bool,
        protocol: Protocol,
        snapshot: Snapshot<'_>,
        tables: &mut [Table],
        visibility: OwnerVisibility<'_>,
    ) -> &[u8] {
        // Protocol 1 cannot be told how old a value is.
        let dated_by = (protocol > Protocol::V1).then_some(snapshot.slots);
        self.find_or_write(Purpose::Spawns { predicted, protocol }, batch, |writer| {
            writer.arrivals.clear();
            writer.arrivals.extend(batch.slots().map(|slot| arrival_of(slot, snapshot)));
            let frame = snapshot.frame();
            let head = SpawnHead { snapshot: snapshot.number, frame, predicted };
            head.write(&writer.handles, &writer.arrivals, &mut writer.blocks);

            let is_all_newest = writer.arrivals.iter().all(|arrival| arrival.from == frame);
            for table in tables.iter_mut().filter(|table| table.info().space == batch.space()) {
                if is_all_newest {
                    writer.write_newest(table, dated_by, visibility);
                } else {
                    writer.write_older(table, &snapshot.timeline.world, visibility);
                }
            }
        })
    }
}

/// Writes the blocks of one batch, a table at a time.
#[derive(Debug, Default)]
struct BatchWriter {
    blocks: BlockWriter,
    /// Whether nothing written so far depends on who the Owner is.
    is_same_for_all: bool,
    slots: Vec<Slot>,
    handles: Vec<u32>,
    arrivals: Vec<Arrival>,
    /// The handles whose values are in this table's block, and those whose large values follow.
    inline: Vec<u32>,
    large: Vec<u32>,
    ages: Vec<u8>,
    quads: Vec<Quad>,
    /// Rare values from history, one after another.
    older: Encoded,
    older_lengths: Vec<usize>,
}

impl BatchWriter {
    fn begin(&mut self, batch: &Batch) {
        self.blocks.bytes.clear();
        self.is_same_for_all = true;
        self.slots.clear();
        self.slots.extend(batch.slots());
        self.handles.clear();
        self.handles.extend(self.slots.iter().map(|slot| slot.handle().0));
    }

    /// Whether this Owner gets a component that an entity of the batch has.
    fn is_shown(&mut self, table: &Table, slot: Slot, visibility: OwnerVisibility<'_>) -> bool {
        self.is_same_for_all &= OwnerVisibility::is_same_for_all(table.info());
        visibility.sees_component(table.info(), slot)
    }

    /// Writes the table's own values. With `dated_by`, which protocol 1 lacks, those that wait for their
    /// turn have their ages, and those of a compact match may be chained.
    fn write_newest(
        &mut self,
        table: &Table,
        dated_by: Option<&Slots>,
        visibility: OwnerVisibility<'_>,
    ) {
        self.inline.clear();
        self.large.clear();
        self.ages.clear();
        for position in 0..self.slots.len() {
            let slot = self.slots[position];
            let handle = slot.handle();
            if !table.present().contains(handle) || !self.is_shown(table, slot, visibility) {
                continue;
            }
            if table.large().contains(handle) {
                self.large.push(handle.0);
            } else {
                self.inline.push(handle.0);
                if let Some(slots) = dated_by.filter(|_| !table.is_up_to_date()) {
                    self.ages.push(table.staleness(handle, slots.occupant(slot).first_snapshot));
                }
            }
        }
        if !self.inline.is_empty() {
            let entries = Entries { ages: &self.ages, ..entries_of(table, &self.inline) };
            let may_chain = dated_by.is_some() && table.models().is_some();
            write_whole(&mut self.blocks, &mut self.quads, entries, table, visibility, may_chain);
        }
        if !self.large.is_empty() {
            self.blocks.bare(BlockKind::Awaited, entries_of(table, &self.large));
        }
    }

    /// Writes the frequent values that the dead have left in the world, which have not had their turn.
    fn write_remains(
        &mut self,
        table: &Table,
        snapshot: Snapshot<'_>,
        visibility: OwnerVisibility<'_>,
    ) {
        self.inline.clear();
        self.quads.clear();
        let column = snapshot.timeline.world.any_column(table.info().column);
        let quads = table.info().lanes.as_ref().map_or(0, |lanes| lanes.quads());
        for position in 0..self.slots.len() {
            let slot = self.slots[position];
            let index = snapshot.slots.occupant(slot).entity.index();
            if column.has(index, None) && self.is_shown(table, slot, visibility) {
                let start = self.quads.len();
                self.quads.resize(start + quads, [0; 4]);
                column.quantise(index, None, &mut self.quads[start..]);
                self.inline.push(slot.handle().0);
            }
        }
        if !self.inline.is_empty() {
            self.blocks.absolute(entries_of(table, &self.inline), &self.quads);
        }
    }

    /// Writes each value as of its entity's arrival, and has the newest follow where that differs.
    fn write_older(&mut self, table: &mut Table, world: &World, visibility: OwnerVisibility<'_>) {
        self.inline.clear();
        self.large.clear();
        self.quads.clear();
        self.older.clear();
        self.older_lengths.clear();
        let column = world.any_column(table.info().column);
        for position in 0..self.slots.len() {
            let slot = self.slots[position];
            let handle = slot.handle();
            let arrival = self.arrivals[position];
            if !visibility.sees_component(table.info(), slot) {
                let at = Some(Epoch::outside(arrival.from + 1));
                self.is_same_for_all &=
                    !table.present().contains(handle) && !column.has(arrival.entity.index(), at);
                continue;
            }
            let had = if table.large().contains(handle) {
                Older::Large
            } else if table.is_frequent() {
                self.read_frequent(table, handle, column, arrival)
            } else {
                self.read_rare(table, handle, column, arrival)
            };
            match had {
                Older::Absent => {}
                Older::Large => self.large.push(handle.0),
                Older::Same | Older::Different => self.inline.push(handle.0),
            }
            if had == Older::Different || (had == Older::Absent && table.present().contains(handle))
            {
                table.send_newest(column, arrival.entity, handle);
            }
        }

        if !self.large.is_empty() || !self.inline.is_empty() {
            self.is_same_for_all &= OwnerVisibility::is_same_for_all(table.info());
        }
        if !self.large.is_empty() {
            self.blocks.bare(BlockKind::Awaited, entries_of(table, &self.large));
        }
        if self.inline.is_empty() {
            return;
        }
        let entries = entries_of(table, &self.inline);
        if table.is_frequent() {
            self.blocks.absolute(entries, &self.quads);
        } else {
            self.blocks.rare(entries, self.older_lengths.iter().copied());
            visibility.put_value(Unmasked::of(&self.older), &mut self.blocks.bytes);
        }
    }

    /// Appends a frequent value to `quads`, if the entity arrives with one.
    fn read_frequent(
        &mut self,
        table: &Table,
        handle: NetHandle,
        column: &dyn AnyColumn,
        arrival: Arrival,
    ) -> Older {
        let start = self.quads.len();
        let quads = table.info().lanes.as_ref().map_or(0, |lanes| lanes.quads());
        self.quads.resize(start + quads, [0; 4]);
        let value = &mut self.quads[start..];
        if !column.quantise(arrival.entity.index(), Some(Epoch::outside(arrival.from + 1)), value) {
            self.quads.truncate(start);
            return Older::Absent;
        }
        if table.present().contains(handle) && table.tracks().holds(handle.0 as usize, value) {
            Older::Same
        } else {
            Older::Different
        }
    }

    /// Appends a rare value to `older`, if the entity arrives with one. The table's value stands in
    /// for one that is too large for a block.
    fn read_rare(
        &mut self,
        table: &Table,
        handle: NetHandle,
        column: &dyn AnyColumn,
        arrival: Arrival,
    ) -> Older {
        let start = self.older.bytes.len();
        let references = self.older.references.len();
        let at = Some(Epoch::outside(arrival.from + 1));
        let found = column.encode(arrival.entity.index(), at, Precision::Declared, &mut self.older);
        // If the table has a value in place of one that is over its limit, that follows as a change.
        let found = found.unwrap_or_else(|error| {
            tracing::warn!(entity = %arrival.entity, %error, "a spawn goes without a value");
            false
        });
        let has_newest = table.present().contains(handle);
        if !found || self.older.bytes.len() - start > INLINE_BYTES_MAX {
            self.older.bytes.truncate(start);
            self.older.references.truncate(references);
            if !found || !has_newest {
                return Older::Absent;
            }
            let newest = table.value(handle);
            self.older.bytes.put(newest.bytes);
            self.older.references.extend(newest.references.iter().map(|at| at + start as u32));
        }
        let value = &self.older.bytes[start..];
        self.older_lengths.push(value.len());
        if has_newest && table.value(handle).bytes == value {
            Older::Same
        } else {
            Older::Different
        }
    }
}

/// How the value that an entity arrives with stands against the table's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Older {
    Absent,
    Same,
    Different,
    /// The table's value is large. It follows on the stream, and no older one is sent.
    Large,
}

fn entries_of<'a>(table: &'a Table, handles: &'a [u32]) -> Entries<'a> {
    Entries::plain(table.info(), table.now(), handles)
}
