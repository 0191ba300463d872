//! Blocks into rows, and the newest values from there into the world.
//!
//! Every entry is decoded against the stored baseline and stored, in whatever order it comes,
//! because the Authority may code against anything that was acknowledged. It reaches the world only
//! if it is the newest of an Echo.

use super::{
    models::Models,
    rare::Dated,
    rows::{Destination, Row, RowId, Rows},
    snapshots::Snapshots,
    store::Store,
    turns::Turns,
};
use crate::{
    bits::{DecodeError, PAGE, Quad, Reader},
    id::Entity,
    schema::Precision,
    wire::{
        Against, LaneScratch, RING, SnapshotNumber, TableInfo,
        block::{Block, BlockKind, Blocks, Favour},
        compact::CompactScratch,
        copy_quads,
    },
    world::{ChildOf, World},
};

/// Where blocks have come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// A datagram with its [turn](crate::wire::snapshot::Head::turn), or the last values before a
    /// despawn.
    Snapshot {
        turn: u8,
    },
    Spawn,
}

/// What is known of how values have been arriving.
pub(super) struct Arrivals<'a> {
    pub(super) turns: &'a mut Turns,
    pub(super) snapshots: &'a Snapshots,
}

/// Reads the blocks of one message, so that the caller can check them, and then applies them.
#[derive(Debug, Default)]
pub(super) struct Applier {
    blocks: Blocks,
    /// The snapshot that `blocks` are of.
    at: SnapshotNumber,
    /// The rows whose last awaited value has come.
    completed: Vec<RowId>,
    /// By table: whether a change to it can change an entity's delay.
    sets_delay: Vec<bool>,
    /// The entities of such changes.
    delays_changed: Vec<Entity>,
    values: Vec<Quad>,
    scratch: Box<LaneScratch>,
    models: Models,
    /// By entry, for the blocks with a model: the row that has its baselines.
    baseline_rows: Vec<u32>,
    compact: CompactScratch,
}

impl Applier {
    pub(super) fn new(tables: &[TableInfo], world: &World) -> Self {
        let slow = world.drawing.slow_types();
        let parents = world.registry.column_of::<ChildOf>().filter(|_| slow.can_delay());
        let sets_delay =
            |table: &TableInfo| slow.sets_delay(table.column) || Some(table.column) == parents;
        Self { sets_delay: tables.iter().map(sets_delay).collect(), ..Self::default() }
    }

    /// The entities whose delay may change when the view reaches what has arrived since the last call.
    pub(super) fn take_delays_changed(&mut self) -> impl Iterator<Item = Entity> {
        self.delays_changed.drain(..)
    }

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

    /// The same for a stream message, whose values have no baselines.
    pub(super) fn read_from_stream(
        &mut self,
        body: Reader<'_>,
        at: SnapshotNumber,
        tables: &[TableInfo],
        world: &World,
    ) -> Result<(), DecodeError> {
        self.read(body, at, tables, world)?;
        if self.blocks.blocks.iter().any(|block| block.baselines.count() > 0) {
            return Err(DecodeError::Invalid("baseline"));
        }
        Ok(())
    }

    pub(super) fn models_mut(&mut self) -> &mut Models {
        &mut self.models
    }

    /// Finds the model of each block that has one, and the baselines of all its entries. An entry whose
    /// tenancy has ended is not applied, but those behind it cannot be decoded without its baselines.
    pub(super) fn prepare_models(&mut self, rows: &mut Rows) -> Result<(), DecodeError> {
        for block in &self.blocks.blocks {
            let Some(number) = block.model else { continue };
            self.models.require(rows.stores()[block.table.place()].info(), number, self.at)?;
            rows.remember_ended();
            self.baseline_rows.resize(self.blocks.slots.len(), RowId::NONE.0);
            let oldest = block.baselines.oldest();
            let values = rows.stores()[block.table.place()].frequent();
            // An entity's last values come on the stream, and may have taken a baseline's place.
            let has_baselines =
                |id: &RowId| values.last_told(id.0).is_none_or(|last| last.since(oldest) < RING);
            for entry in block.entries.clone() {
                let slot = self.blocks.slots[entry];
                let id = rows.find_with_baselines(slot, oldest, self.at).filter(has_baselines);
                self.baseline_rows[entry] =
                    id.ok_or(DecodeError::Invalid("snapshot, which is too old"))?.0;
            }
        }
        Ok(())
    }

    pub(super) fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// The oldest snapshot that the blocks need a place in the tracks for: their own, or a baseline.
    pub(super) fn oldest_snapshot(&self) -> SnapshotNumber {
        let baselines = self.blocks.blocks.iter().map(|block| block.baselines.oldest());
        baselines.filter(|&baseline| baseline != SnapshotNumber::NONE).fold(self.at, Ord::min)
    }

    /// A row whose last awaited value was among those applied.
    pub(super) fn pop_completed(&mut self) -> Option<RowId> {
        self.completed.pop()
    }

    /// Applies the blocks that were read last.
    pub(super) fn apply(
        &mut self,
        origin: Origin,
        rows: &mut Rows,
        arrivals: &mut Arrivals<'_>,
        world: &mut World,
    ) {
        for position in 0..self.blocks.blocks.len() {
            let block = &self.blocks.blocks[position];
            let slots = &self.blocks.slots[block.entries.clone()];
            let starts = &self.blocks.starts[block.starts.clone()];
            let mut numbers = [RowId::NONE.0; PAGE];
            let numbers = &mut numbers[..slots.len()];
            rows.find_all(slots, starts, self.at, numbers);
            if self.sets_delay[block.table.place()] && origin != Origin::Spawn {
                self.note_delays_changed(position, numbers, rows);
            }
            let block = &self.blocks.blocks[position];
            if rows.stores()[block.table.place()].is_frequent() {
                self.apply_frequent(position, numbers, origin, (rows, arrivals), world);
            } else {
                if block.favour == Favour::Prompt {
                    for &number in numbers.iter() {
                        arrivals.turns.note_prompt(rows.get(RowId(number)).entity());
                    }
                }
                self.apply_rare(position, numbers, origin, rows, world);
            }
        }
    }

    /// Of a frequent component, only its coming and going matters.
    fn note_delays_changed(&mut self, position: usize, numbers: &[u32], rows: &Rows) {
        let block = &self.blocks.blocks[position];
        let frequent = rows.stores()[block.table.place()].frequent();
        for &number in numbers {
            if block.kind != BlockKind::Lanes || frequent.present_since(number).is_none() {
                self.delays_changed.push(rows.get(RowId(number)).entity());
            }
        }
    }

    fn apply_frequent(
        &mut self,
        position: usize,
        numbers: &[u32],
        origin: Origin,
        (rows, arrivals): (&mut Rows, &mut Arrivals<'_>),
        world: &mut World,
    ) {
        let block: &Block = &self.blocks.blocks[position];
        let (store, rows, destinations) = rows.store_mut(block.table);
        let model = block.model.and_then(|number| self.models.get(block.table, number));
        let keys =
            if model.is_some() { &self.baseline_rows[block.entries.clone()] } else { numbers };
        store.frequent_mut().reach(keys.iter().copied().max().unwrap_or(RowId::NONE.0));
        let lanes = store.info().lanes.as_ref().expect("a frequent component has lanes");
        let quads = lanes.quads();
        let present = block.kind == BlockKind::Lanes;
        if self.values.len() < PAGE * quads {
            self.values.resize(PAGE * quads, [0; 4]);
        }
        let values = &mut self.values[..numbers.len() * quads];
        let against = Against {
            tracks: store.frequent().tracks(),
            keys,
            now: self.at,
            baselines: block.baselines,
        };
        if let Some(model) = model {
            model.decode(
                &self.blocks.bytes[block.data.clone()],
                against,
                values,
                &mut self.compact,
            );
        } else if present {
            lanes.restore(
                &self.blocks.residuals[block.data.clone()],
                against,
                values,
                &mut self.scratch,
            );
        } else {
            values.fill([0; 4]);
        }

        let Origin::Snapshot { turn } = origin else {
            // The world gets these when the entity enters it.
            let mut ages = self.blocks.ages[block.ages.clone()].iter();
            for (&number, value) in numbers.iter().zip(values.chunks_exact(quads)) {
                let age = ages.next().copied().unwrap_or(0);
                if present && number != RowId::NONE.0 {
                    store.frequent_mut().put_first(number, self.at - 1, value, age);
                }
            }
            return;
        };

        if turn > 0 || !block.ages.is_empty() {
            let ages = &self.blocks.ages[block.ages.clone()];
            let entries = numbers.iter().zip(values.chunks_exact(quads)).enumerate();
            for (position, (&number, value)) in
                entries.filter(|(_, (number, _))| **number != RowId::NONE.0)
            {
                let dated = dated(self.at, ages.get(position));
                let entry = InTurn {
                    number,
                    row: &rows[number as usize],
                    dated,
                    turn,
                    favour: block.favour,
                };
                entry.fill_gap(value, present, store, arrivals);
            }
        }

        let newest = store.frequent_mut().put(numbers, self.at, values, present);
        let mut indexes = [0; PAGE];
        let count = keep_for_world(destinations, numbers, newest, values, quads, &mut indexes);
        if present {
            store.info().put_lanes(world, &indexes[..count], values);
        } else {
            for &index in &indexes[..count] {
                store.info().put(world, index, None, Precision::Declared);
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
        let mut ages = self.blocks.ages[block.ages.clone()].iter();
        // A block that removes the component has no values.
        let mut ranges = self.blocks.values[block.data.clone()].iter();
        for id in numbers.iter().copied().map(RowId) {
            let value = ranges.next().map(|range| &self.blocks.bytes[range.clone()]);
            let dated = dated(self.at, ages.next());
            match (origin, block.kind) {
                _ if id == RowId::NONE => {}
                (Origin::Spawn, BlockKind::Awaited) => rows.await_value(block.table, id),
                (Origin::Spawn, _) => rows.put_first_rare(block.table, id, value),
                (_, BlockKind::Awaited) => {}
                _ => {
                    if rows.put_rare(block.table, id, dated, value, world) {
                        self.completed.push(id);
                    }
                }
            }
        }
    }
}

#[inline]
fn dated(at: SnapshotNumber, age: Option<&u8>) -> Dated {
    Dated { at, since: at - age.map_or(0, |&age| age.into()) }
}

/// A frequent value that has arrived while values go in turns.
struct InTurn<'a> {
    number: u32,
    row: &'a Row,
    dated: Dated,
    turn: u8,
    favour: Favour,
}

impl InTurn<'_> {
    /// Stores what the arrival tells of the snapshots since the row's last value: that the old one
    /// held until the turn before, and that the new one has held since it changed. Both are what the
    /// Authority had in those snapshots, or else in snapshots that it will never use as baselines.
    fn fill_gap(
        self,
        value: &[Quad],
        present: bool,
        store: &mut Store,
        arrivals: &mut Arrivals<'_>,
    ) {
        let Dated { at, since } = self.dated;
        let Arrivals { turns, snapshots } = arrivals;
        let every = store.info().every;
        let values = store.frequent_mut();
        let last = values.last_told(self.number).unwrap_or(self.row.start() - 1);
        if at <= last {
            return;
        }
        let wait = turns.note_arrival(self.row.entity(), at.since(last), self.turn, self.favour);
        // A snapshot that was lost says nothing of a rest.
        let wait = if self.favour == Favour::Prompt {
            at.since(snapshots.last_entire(at - wait, last))
        } else {
            wait
        };
        if self.turn > 0 && at - wait < since {
            values.note_rest(self.number, snapshots.last_due(at - wait, every));
        }
        if last < since && since < at {
            values.put(&[self.number], since, value, present);
        }
    }
}

/// Moves to the front the values that are the newest of an Echo, notes the index of each, and
/// returns how many there are. `newest` has a bit for each entry.
#[inline(never)]
fn keep_for_world(
    destinations: &[Destination],
    numbers: &[u32],
    newest: u64,
    values: &mut [Quad],
    quads: usize,
    indexes: &mut [u32; PAGE],
) -> usize {
    // Nearly always all are kept, which this loop finds without a branch.
    let mut keeps_all = newest.count_ones() as usize == numbers.len();
    for (index, &number) in indexes.iter_mut().zip(numbers) {
        let destination = destinations[number as usize];
        *index = destination.map_or(0, u32::from);
        keeps_all &= destination.is_some();
    }
    if keeps_all {
        return numbers.len();
    }
    let mut count: usize = 0;
    for (position, &number) in numbers.iter().enumerate() {
        if destinations[number as usize].is_some() && newest >> position & 1 == 1 {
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
