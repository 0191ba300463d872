//! All that has been received of the Authority's world, and the Echoes that are made from it.
//!
//! Each message is read and checked whole before any of it is applied, so one that is refused
//! changes nothing. [`EntityState`] says what an entity is on an Owner.

// Each module imports only those above it.
mod state;

mod store;

mod rows;

mod snapshots;

mod sampling;

mod apply;

mod reviews;

mod collisions;

mod entities;

pub(crate) use entities::Entities;
pub(crate) use reviews::Reviews;
pub(crate) use sampling::SampleTiming;
pub(crate) use state::EntityState;

use self::{
    apply::{Applier, Origin},
    sampling::Series,
    snapshots::Snapshots,
};
use crate::{
    bits::{DecodeError, Reader},
    game::{ReceivedValues, Sample},
    id::{Entity, Frame},
    schema::Precision,
    wire::{
        Catalog, Slot, SnapshotNumber, Space,
        lifecycle::{Arrival, DestroyHead, LargeHead, SpawnHead},
        snapshot::Head,
    },
    world::{ColumnId, World},
};

/// Room for predicted spawns, however low `entities_max` is.
const LINGERING_SPARE: usize = 1 << 13;

#[derive(Debug)]
pub(crate) struct Replica {
    catalog: Catalog,
    entities: Entities,
    snapshots: Snapshots,
    applier: Applier,
    timing: SampleTiming,
    entities_max: usize,
    /// How many entities the view remembers.
    entities_in_view: usize,

    // Kept for their capacity.
    slots: Vec<Slot>,
    arrivals: Vec<Arrival>,
}

/// Proves that the blocks of a datagram have been read and can be stored.
pub(crate) struct CheckedBlocks(());

impl Replica {
    pub(crate) fn new(catalog: Catalog, entities_max: u32) -> Self {
        Self {
            entities: Entities::new(&catalog),
            catalog,
            snapshots: Snapshots::default(),
            applier: Applier::default(),
            timing: SampleTiming::default(),
            entities_max: entities_max as usize,
            entities_in_view: 0,
            slots: Vec::new(),
            arrivals: Vec::new(),
        }
    }

    pub(crate) fn start_session(&mut self, timing: SampleTiming, world: &mut World) {
        self.entities.start_session(&self.catalog, world);
        self.snapshots = Snapshots::default();
        self.timing = timing;
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub(crate) fn entities(&self) -> &Entities {
        &self.entities
    }

    pub(crate) fn entities_mut(&mut self) -> &mut Entities {
        &mut self.entities
    }

    pub(crate) fn catalog_and_entities_mut(&mut self) -> (&Catalog, &mut Entities) {
        (&self.catalog, &mut self.entities)
    }

    /// The newest snapshot that any datagram was of, and its frame.
    pub(crate) fn newest_snapshot(&self) -> Option<(SnapshotNumber, Frame)> {
        self.snapshots.newest()
    }

    pub(crate) fn newest_frame(&self) -> Option<Frame> {
        self.snapshots.newest().map(|(_, frame)| frame)
    }

    /// The frame that the view clock follows.
    pub(crate) fn frame_to_follow(&self) -> Option<Frame> {
        self.snapshots.frame_to_follow()
    }

    /// Notes how many entities the view remembers, which count against `entities_max`.
    pub(crate) fn set_entities_in_view(&mut self, count: usize) {
        self.entities_in_view = count;
    }

    /// Fails if this many more rows would be over the limit.
    pub(crate) fn check_room(&self, new_rows: usize) -> Result<(), DecodeError> {
        let rows = self.entities.rows().in_use() + new_rows;
        // These outlast their rows until a group comes, which an Authority need never send.
        let lingering = self.entities.count_awaiting_group() + self.entities_in_view;
        if rows > self.entities_max || lingering > 2 * self.entities_max + LINGERING_SPARE {
            return Err(DecodeError::Invalid("number of entities, which is over `entities_max`"));
        }
        Ok(())
    }

    /// Reads the blocks of a datagram. It fails if they need a place in the tracks that has been
    /// written over, since they could then be neither decoded nor kept as a baseline.
    pub(crate) fn read_snapshot(
        &mut self,
        head: &Head,
        blocks: Reader<'_>,
        world: &World,
    ) -> Result<CheckedBlocks, DecodeError> {
        self.applier.read(blocks, head.snapshot, self.catalog.replicated(), world)?;
        let oldest = self.applier.oldest_snapshot();
        if oldest == SnapshotNumber::NONE || !self.snapshots.holds(oldest) {
            return Err(DecodeError::Invalid("snapshot, which is too old"));
        }
        self.check_room(self.applier.blocks().starts.len())?;
        Ok(CheckedBlocks(()))
    }

    /// Stores the datagram that was read last, and writes what is newest in it to the world.
    pub(crate) fn apply_snapshot(
        &mut self,
        _: CheckedBlocks,
        head: &Head,
        completes: bool,
        world: &mut World,
    ) {
        self.snapshots.note(head, completes);
        self.apply_blocks(Origin::Snapshot, world);
    }

    fn apply_blocks(&mut self, origin: Origin, world: &mut World) {
        self.applier.apply(origin, self.entities.rows_mut(), world);
        while let Some(id) = self.applier.pop_completed() {
            self.entities.try_enter(id, world);
        }
    }

    pub(crate) fn read_spawns(
        &mut self,
        space: Space,
        mut body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let head = SpawnHead::read(&mut body, space, &mut self.slots, &mut self.arrivals)?;
        self.applier.read(body, head.snapshot, self.catalog.replicated(), world)?;
        self.check_room(self.slots.len())?;
        self.check_spawns(world)?;

        self.entities.rows_mut().stream_reached(head.snapshot);
        for (&slot, &arrival) in self.slots.iter().zip(&self.arrivals) {
            self.entities.spawn(slot, arrival, &head, world);
        }
        self.apply_blocks(Origin::Spawn, world);
        for &slot in &self.slots {
            if let Some(id) = self.entities.rows().at_slot(slot) {
                self.entities.try_enter(id, world);
            }
        }
        Ok(())
    }

    /// Fails unless the batch has replicated ids, free slots, and values for itself alone.
    fn check_spawns(&self, world: &World) -> Result<(), DecodeError> {
        let is_replicated = |arrival: &Arrival| {
            world.layout().is_some_and(|layout| layout.replicates(arrival.entity.index()))
        };
        let is_free = |&slot: &Slot| self.entities.rows().at_slot(slot).is_none();
        let is_in_batch = |slot: &Slot| self.slots.binary_search(slot).is_ok();
        let blocks = self.applier.blocks();
        let is_valid = self.arrivals.iter().all(is_replicated)
            && self.slots.iter().all(is_free)
            && blocks.starts.is_empty()
            && blocks.slots.iter().all(is_in_batch);
        if is_valid { Ok(()) } else { Err(DecodeError::Invalid("spawn")) }
    }

    pub(crate) fn read_large_value(
        &mut self,
        mut body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let LargeHead { table, handle, snapshot } = LargeHead::read(&mut body)?;
        let info = self.catalog.replicated().get(table.place()).filter(|info| info.lanes.is_none());
        let info = info.ok_or(DecodeError::Invalid("component number"))?;
        let value = body.rest();
        world.any_column(info.column).check(value, Precision::Declared)?;
        let slot = info.space.slot(handle.into())?;

        let rows = self.entities.rows_mut();
        let Some(id) = rows.find_as_of(slot, snapshot) else { return Ok(()) };
        let is_complete = rows.put_rare(table, id, snapshot, Some(value), world);
        if is_complete {
            self.entities.try_enter(id, world);
        }
        Ok(())
    }

    /// Reads the values that entities died with, which come just before their despawns.
    pub(crate) fn read_last_values(
        &mut self,
        mut body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let at = SnapshotNumber(body.narrow()?);
        self.applier.read(body, at, self.catalog.replicated(), world)?;
        self.check_room(self.applier.blocks().starts.len())?;
        self.apply_blocks(Origin::Snapshot, world);
        Ok(())
    }

    pub(crate) fn read_despawns(
        &mut self,
        space: Space,
        body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let head = DestroyHead::read(body, space, &mut self.slots)?;
        let is_taken = |&slot: &Slot| self.entities.rows().at_slot(slot).is_some();
        if !self.slots.is_sorted_by(|a, b| a < b) || !self.slots.iter().all(is_taken) {
            return Err(DecodeError::Invalid("despawn"));
        }
        self.entities.rows_mut().stream_reached(head.snapshot);
        for &slot in &self.slots {
            self.entities.despawn(slot, head.into(), world);
        }
        Ok(())
    }
}

impl ReceivedValues for Replica {
    fn is_to_come(&self, entity: Entity, time: f64) -> bool {
        self.entities.row_of(entity).is_some_and(|row| time < row.first_frame().number() as f64)
    }

    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>> {
        let rows = self.entities.rows();
        let id = rows.of_entity(entity)?;
        let store = rows.stores().iter().find(|store| store.info().column == column)?;
        let series = Series {
            id,
            row: rows.get(id),
            store,
            snapshots: &self.snapshots,
            timing: self.timing,
        };
        series.sample(time)
    }
}
