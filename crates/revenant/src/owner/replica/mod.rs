//! All that has been received of the Authority's world, and the Echoes that are made from it.
//!
//! Each message is read and checked whole before any of it is applied, so one that is refused
//! changes nothing. [`EntityState`] says what an entity is on an Owner.

// Each module imports only those above it.
mod state;

mod log;

mod frequent;

mod rare;

mod store;

mod rows;

mod snapshots;

mod sampling;

mod steady;

mod turns;

mod models;

mod apply;

mod reviews;

mod collisions;

mod entities;

pub(crate) use entities::Entities;
pub(crate) use reviews::Reviews;
pub(crate) use state::EntityState;
pub(crate) use steady::Steady;

use self::{
    apply::{Applier, Arrivals, Origin},
    rare::Dated,
    rows::RowId,
    sampling::{NextStay, Series},
    snapshots::Snapshots,
    store::Store,
    turns::Turns,
};
use crate::{
    bits::{DecodeError, Reader},
    id::{Entity, Frame},
    schema::Precision,
    wire::{
        Catalog, RING, Slot, SnapshotNumber, Space, TableId,
        edits::apply_edits,
        handshake::Welcome,
        lifecycle::{Arrival, DestroyHead, LargeHead, SpawnHead},
        limits::DOWNSTREAM_BYTES_MAX,
        model::ModelHead,
        snapshot::{Close, Head},
    },
    world::{Cadence, ChildOf, ColumnId, Past, Sample, World},
};

/// Room for predicted spawns, however low `entities_max` is.
///
/// The link ends if the Authority leaves more unsettled than twice `entities_max` and this many.
const LINGERING_SPARE: usize = 1 << 13;
/// Frequent values begin to outlast their tracks when the view reaches this many snapshots back, and
/// cease to at the second.
const KEEP_OLDER_FROM: u32 = RING - 6;
const KEEP_OLDER_UNTIL: u32 = RING - 12;

#[derive(Debug)]
pub(crate) struct Replica {
    catalog: Catalog,
    entities: Entities,
    snapshots: Snapshots,
    applier: Applier,
    turns: Turns,
    /// How far past its newest value an Echo is guessed, in frames.
    extrapolation_limit: f64,
    /// By column: the table of a `Replicated` component.
    tables: Vec<Option<TableId>>,
    /// The tables whose changes are cuts.
    cut_tables: [Option<TableId>; 2],
    /// Whether frequent values are kept for longer than their tracks have them.
    keeps_older: bool,
    /// The oldest snapshot that the last picture could be drawn from.
    oldest_shown: SnapshotNumber,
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
    pub(crate) fn new(catalog: Catalog, entities_max: u32, world: &World) -> Self {
        let mut replica = Self {
            entities: Entities::new(&catalog),
            applier: Applier::default(),
            catalog,
            snapshots: Snapshots::new(Cadence::EVERY_FRAME, SnapshotNumber::NONE, Frame::default()),
            turns: Turns::default(),
            extrapolation_limit: 0.0,
            tables: Vec::new(),
            cut_tables: [None; 2],
            keeps_older: false,
            oldest_shown: SnapshotNumber::NEWEST,
            entities_max: entities_max as usize,
            entities_in_view: 0,
            slots: Vec::new(),
            arrivals: Vec::new(),
        };
        replica.find_tables(world);
        replica
    }

    /// Takes the catalog of the session that is about to start.
    pub(crate) fn set_catalog(&mut self, catalog: &Catalog, world: &mut World) {
        if catalog.dialect().or(self.catalog.dialect()).is_some() {
            self.catalog = catalog.clone();
            self.find_tables(world);
        }
        world.ignores_bundles = catalog.dialect().is_some();
    }

    fn find_tables(&mut self, world: &World) {
        self.tables = vec![None; world.registry.columns().count()];
        for table in self.catalog.replicated().iter().filter(|table| table.is_known()) {
            self.tables[table.column.0 as usize] = Some(table.id);
        }
        let mut cuts = world.cut_columns().filter_map(|column| self.tables[column.0 as usize]);
        self.cut_tables = [cuts.next(), cuts.next()];
        self.applier = Applier::new(self.catalog.replicated(), world);
    }

    pub(crate) fn start_session(
        &mut self,
        welcome: &Welcome,
        extrapolation_limit: f64,
        world: &mut World,
    ) {
        self.entities.start_session(&self.catalog, world);
        self.applier.models_mut().start_session();
        self.snapshots = Snapshots::new(welcome.rules.cadence(), welcome.snapshot, welcome.frame);
        self.turns = Turns::new(welcome.rules.frame_rate);
        self.extrapolation_limit = extrapolation_limit;
        self.keeps_older = false;
        self.oldest_shown = SnapshotNumber::NEWEST;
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

    /// Whether the Authority stands at that frame.
    pub(crate) fn is_paused(&self) -> bool {
        self.snapshots.is_paused()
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
        self.applier.prepare_models(self.entities.rows_mut())?;
        Ok(CheckedBlocks(()))
    }

    /// Stores the datagram that was read last, and writes what is newest in it to the world.
    pub(crate) fn apply_snapshot(
        &mut self,
        _: CheckedBlocks,
        head: &Head,
        close: Close,
        world: &mut World,
    ) {
        // After an outage, this one would push out the values that the view has stopped at.
        if !self.keeps_older && head.snapshot.since(self.oldest_shown) >= KEEP_OLDER_FROM {
            self.forget_until(SnapshotNumber::NONE, true);
        }
        self.snapshots.note(head, close);
        self.turns.note_datagram(head, close);
        self.apply_blocks(Origin::Snapshot { turn: head.turn }, world);
    }

    fn apply_blocks(&mut self, origin: Origin, world: &mut World) {
        let mut arrivals = Arrivals { turns: &mut self.turns, snapshots: &self.snapshots };
        self.applier.apply(origin, self.entities.rows_mut(), &mut arrivals, world);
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
        self.applier.read_from_stream(body, head.snapshot, self.catalog.replicated(), world)?;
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

    pub(crate) fn read_model(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let head = ModelHead::read(&mut body)?;
        self.applier.models_mut().read(head, body, self.catalog.replicated())
    }

    pub(crate) fn read_large_value(
        &mut self,
        mut body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let head = LargeHead::read(&mut body)?;
        self.put_large(head, body.rest(), world)
    }

    /// Reads a large value as edits of the last that the stream brought.
    pub(crate) fn read_large_edit(
        &mut self,
        mut body: Reader<'_>,
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let head = LargeHead::read(&mut body)?;
        let Some(id) = self.find_large(head)? else { return Ok(()) };
        let values = self.entities.rows().stores()[head.table.place()].rare();
        // The value may have shrunk since, and a datagram with that may have overtaken the stream.
        if values.last_told(id.0) >= head.snapshot {
            return Ok(());
        }
        let old = values.newest(id.0).bytes.ok_or(DecodeError::Invalid("edit"))?;
        let mut value: Vec<u8> = Vec::with_capacity(old.len() + body.rest().len());
        apply_edits(old, body.rest(), DOWNSTREAM_BYTES_MAX, &mut value)?;
        self.put_large(head, &value, world)
    }

    /// The row that a large value is for, unless its tenancy has ended.
    fn find_large(&self, head: LargeHead) -> Result<Option<RowId>, DecodeError> {
        let info =
            self.catalog.replicated().get(head.table.place()).filter(|info| info.lanes.is_none());
        let info = info.ok_or(DecodeError::Invalid("component number"))?;
        Ok(self.entities.rows().find_as_of(info.space.slot(head.handle.into())?, head.snapshot))
    }

    fn put_large(
        &mut self,
        head: LargeHead,
        value: &[u8],
        world: &mut World,
    ) -> Result<(), DecodeError> {
        let id = self.find_large(head)?;
        self.catalog.replicated()[head.table.place()].check(world, value, Precision::Declared)?;
        let dated = Dated { at: head.snapshot, since: head.snapshot };
        if let Some(id) = id
            && self.entities.rows_mut().put_rare(head.table, id, dated, Some(value), world)
        {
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
        self.applier.read_from_stream(body, at, self.catalog.replicated(), world)?;
        self.check_room(self.applier.blocks().starts.len())?;
        self.apply_blocks(Origin::Snapshot { turn: 0 }, world);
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

/// What the view asks.
impl Replica {
    pub(crate) fn cadence(&self) -> Cadence {
        self.snapshots.cadence()
    }

    /// Brings the delay of values that go in turns up to a new view time.
    pub(crate) fn advance_turns(&mut self, view_time: f64, world: &World) {
        let is_known = |entity: Entity| self.entities.row_of(entity).is_some();
        let parent_of = |child: Entity| {
            let &ChildOf(parent) = world.value_at(child.index(), None)?;
            (is_known(parent) && !world.is_predicted_index(parent.index())).then_some(parent)
        };
        self.turns.advance(view_time, &self.snapshots, is_known, parent_of);
    }

    /// How many frames later an entity is shown because its values come in turns.
    #[inline]
    pub(crate) fn turn_delay(&self, entity: Entity) -> f64 {
        self.turns.delay_of(entity)
    }

    /// The entities whose declared delay may change when the view reaches what has just arrived.
    pub(crate) fn take_delays_changed(&mut self) -> impl Iterator<Item = Entity> {
        self.applier.take_delays_changed()
    }

    /// The frame of the first snapshot that has the state after `frame`, or a later one.
    pub(crate) fn first_sent_from(&self, frame: Frame) -> f64 {
        let before = self.snapshots.at(frame.number() as f64 - 0.5);
        self.snapshots.time_of(before + 1).max(frame.number() as f64)
    }

    /// Whether every change up to a time has arrived, or waits for a turn that the view allows for.
    pub(crate) fn has_all_until(&self, time: f64) -> bool {
        self.turns.settled().is_some()
            || self.snapshots.time_of(self.snapshots.newest_whole()) >= time
    }

    /// Forgets what neither the view nor a replay can ask for any more. The view draws from values
    /// up to `reach` frames before its time, and a replay goes `replay` frames further back.
    pub(crate) fn forget_shown(&mut self, view_time: f64, reach: f64, replay: f64) {
        let Some((newest, _)) = self.snapshots.newest() else { return };
        // A value that goes in turns may be a whole turn older than the time that it is shown at.
        let oldest = view_time - reach - 2.0 * self.turns.longest_delay();
        self.oldest_shown = self.snapshots.last_received(self.snapshots.at(oldest));
        let depth_max = if self.keeps_older { KEEP_OLDER_UNTIL } else { KEEP_OLDER_FROM };
        let keeps_older = newest.since(self.oldest_shown) >= depth_max;
        self.forget_until(self.snapshots.at(oldest - replay), keeps_older);
        self.entities.rows_mut().free_earlier(oldest - replay);
    }

    fn forget_until(&mut self, snapshot: SnapshotNumber, keeps_older: bool) {
        self.keeps_older = keeps_older;
        for store in self.entities.rows_mut().stores_mut() {
            store.forget_until(snapshot, keeps_older);
        }
    }

    /// The entities that may have a component in the view though the world lacks it, in no order.
    pub(crate) fn lately_lost(&self, column: ColumnId) -> impl Iterator<Item = Entity> {
        let rows = self.store_of(column).into_iter().flat_map(Store::lately_lost);
        rows.map(|row| self.entities.rows().get(RowId(row)).entity())
    }

    /// Whether anything of a component has been received for an entity that has a row.
    #[inline]
    pub(crate) fn has_ever_had(&self, entity: Entity, column: Option<ColumnId>) -> bool {
        let row = self.entities.rows().of_entity(entity);
        row.zip(column.and_then(|column| self.store_of(column))).is_some_and(|(id, store)| {
            store.frequent().may_have_had(id.0)
                || store.rare().last_told(id.0) != SnapshotNumber::NONE
        })
    }

    /// Whether an entity's values are received as an Echo's are, even if it is Predicted.
    pub(crate) fn has_values(&self, entity: Entity) -> bool {
        self.series(entity, f64::INFINITY).is_some()
    }

    /// What the Echoes that are shown at `time` have in common, unless values go in turns.
    pub(crate) fn steady_at(&self, time: f64) -> Option<Steady> {
        Steady::at(time, &self.snapshots).filter(|_| !self.turns.is_active())
    }

    /// The Echo at an index and its value of a frequent component without `every`, if they are simple to find.
    #[inline(always)]
    pub(crate) fn sample_steady(
        &self,
        steady: Steady,
        index: u32,
        column: ColumnId,
    ) -> Option<(Entity, Sample<'_>)> {
        steady.sample(index, self.store_of(column)?, self.cut_stores(), self.entities.rows())
    }

    #[inline(always)]
    fn cut_stores(&self) -> [Option<&Store>; 2] {
        let store = |table: Option<TableId>| Some(&self.entities.rows().stores()[table?.place()]);
        [store(self.cut_tables[0]), store(self.cut_tables[1])]
    }

    /// Whether a component stays as it is at `time` until more of it arrives.
    pub(crate) fn is_at_rest(&self, entity: Entity, column: ColumnId, time: f64) -> bool {
        let Some((series, store)) = self.series(entity, time).zip(self.store_of(column)) else {
            return true;
        };
        series.next.is_none()
            && store.last_change(series.id.0) <= series.snapshot_at(time)
            && series.sample(store, time).is_none_or(|sample| sample.to.is_none())
    }

    #[inline]
    fn store_of(&self, column: ColumnId) -> Option<&Store> {
        let table = (*self.tables.get(column.0 as usize)?)?;
        Some(&self.entities.rows().stores()[table.place()])
    }

    /// The row that has an entity's values of a time. `None` if only the world has any.
    #[inline]
    fn series(&self, entity: Entity, time: f64) -> Option<Series<'_>> {
        let rows = self.entities.rows();
        let mut id = rows.of_entity(entity).filter(|&id| !rows.get(id).is_carried())?;
        let mut next = None;
        for &earlier in rows.earlier_of(entity).iter().rev() {
            if time >= rows.get(id).first_frame().number() as f64 {
                break;
            }
            let shown_until = earlier.shown_until.unwrap_or(f64::MIN);
            next = Some(NextStay { id, row: rows.get(id), shown_until });
            id = earlier.id;
        }
        Some(Series {
            id,
            next,
            row: rows.get(id),
            snapshots: &self.snapshots,
            cuts: self.cut_stores(),
            // Nothing tells a value that waits for its turn from one that has come to rest.
            extrapolation_limit: if self.turns.is_active() {
                0.0
            } else {
                self.extrapolation_limit
            },
        })
    }
}

impl Past for Replica {
    fn clamp_to_known(&self, entity: Entity, time: f64) -> f64 {
        let Some(row) = self.entities.row_of(entity) else { return time };
        let last = row.end().map(|end| end.frame()).or(self.newest_frame()).unwrap_or_default();
        let rows = self.entities.rows();
        let first = rows.earlier_of(entity).first().map_or(row, |earlier| rows.get(earlier.id));
        time.min(last.number() as f64).max(first.first_frame().number() as f64)
    }

    fn has_ended(&self, entity: Entity) -> bool {
        self.entities.row_of(entity).is_some_and(|row| row.end().is_some())
    }

    fn has(&self, entity: Entity, column: ColumnId, time: f64) -> bool {
        self.series(entity, time)
            .zip(self.store_of(column))
            .is_some_and(|(series, store)| series.has(store, time))
    }

    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>> {
        match self.series(entity, time).zip(self.store_of(column)) {
            Some((series, store)) => {
                Some(Sample { map: store.info().map.as_deref(), ..series.sample(store, time)? })
            }
            None => Some(Sample::PRESENT),
        }
    }

    fn is_cut(&self, entity: Entity, from: f64, to: f64) -> bool {
        let Some(series) = self.series(entity, from) else { return false };
        let back_at = series
            .next
            .map(|next| next.row.first_frame().number() as f64)
            .filter(|&back_at| back_at <= to);
        series.is_cut(series.snapshot_at(from), series.snapshot_at(to))
            || back_at.is_some_and(|back_at| {
                series.is_cut_while_away() || self.is_cut(entity, back_at, to)
            })
    }
}
