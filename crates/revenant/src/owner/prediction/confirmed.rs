//! The Predicted state as the Authority has confirmed it: all the groups so far, applied in turn.

use std::{borrow::Cow, collections::VecDeque, ops::Range};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    bits::{DecodeError, Reader},
    evolution::Dialect,
    id::{Entity, Frame, OwnerId, Resting, Seat, is_construct},
    schema::Precision,
    timeline::{InputBytes, InputRun, Timeline},
    wire::{
        SnapshotNumber, Space, TableId, TableInfo,
        group::{
            self, Departure, GroupHead, GroupStart, INVALID, Joining, RECORD_OVERHEAD_BYTES,
            RecordHead, Records, VALUE_OVERHEAD_BYTES, ValueChange,
        },
        handshake::Welcome,
        lifecycle::Ending,
        limits::GROUP_BYTES_MAX,
        relayed::RelayedRuns,
    },
    world::{IndexSet, Life},
};

const OVER_THE_LIMIT: DecodeError = DecodeError::Invalid("group, which is over the limit");

/// One Predicted entity as of the confirmed frame.
#[derive(Debug)]
pub(super) struct Record {
    entity: Entity,
    life: Life,
    is_controlled: bool,
    /// In the order of their tables.
    values: Vec<(TableId, SmallVec<[u8; 24]>)>,
}

impl Record {
    pub(super) fn entity(&self) -> Entity {
        self.entity
    }

    pub(super) fn life(&self) -> Life {
        self.life
    }

    pub(super) fn is_controlled(&self) -> bool {
        self.is_controlled
    }

    /// Whether the record says if the entity has this component.
    pub(super) fn speaks_for(&self, table: &TableInfo) -> bool {
        table.space == Space::Entities
            && table.is_known()
            && (self.is_controlled || !table.is_controller_only)
    }

    /// A value in the form that this build gives it.
    pub(super) fn own_value(&self, table: &TableInfo) -> Option<Cow<'_, [u8]>> {
        let own = table.own_form(self.value(table.id)?, Precision::Exact);
        own.inspect_err(|error| tracing::error!(%error, "a confirmed value is damaged")).ok()
    }

    pub(super) fn value(&self, table: TableId) -> Option<&[u8]> {
        let position = self.values.binary_search_by_key(&table, |(table, _)| *table).ok()?;
        Some(&self.values[position].1)
    }

    /// Returns whether that is a change.
    fn set(&mut self, table: TableId, new: Option<&[u8]>) -> bool {
        match (self.values.binary_search_by_key(&table, |(table, _)| *table), new) {
            (Ok(position), Some(new)) => {
                let old = &mut self.values[position].1;
                if old[..] == *new {
                    return false;
                }
                old.clear();
                old.extend_from_slice(new);
                // A value of about the same size as the last keeps its memory.
                if old.capacity() > 4 * old.len() {
                    old.shrink_to_fit();
                }
            }
            (Ok(position), None) => {
                self.values.remove(position);
            }
            (Err(position), Some(new)) => {
                self.values.insert(position, (table, SmallVec::from_slice(new)))
            }
            (Err(_), None) => return false,
        }
        true
    }

    fn size_bytes(&self) -> usize {
        let values = self.values.iter().map(|(_, bytes)| VALUE_OVERHEAD_BYTES + bytes.len());
        RECORD_OVERHEAD_BYTES + values.sum::<usize>()
    }
}

/// A place where the prediction may differ from the confirmed state. A whole entity sorts before its
/// values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub(super) index: u32,
    /// `None` stands for the entity's life, its control and every value.
    pub(super) table: Option<TableId>,
}

impl Place {
    pub(super) fn entity(index: u32) -> Self {
        Self { index, table: None }
    }
}

/// Hears what a group changes, as it is applied.
pub(super) trait GroupListener {
    fn depart(&mut self, departure: Departure, head: GroupHead);
    fn join(&mut self, entity: Entity, joining: Joining, head: GroupHead);
    fn change(&mut self, place: Place);
}

/// What a group is checked against.
#[derive(Clone, Copy)]
pub(super) struct GroupCheck<'a> {
    pub(super) welcome: &'a Welcome,
    pub(super) tables: &'a [TableInfo],
    pub(super) dialect: Option<&'a Dialect>,
    pub(super) timeline: &'a Timeline,
}

/// A group that has been read and checked, with each patch worked into a whole value.
#[derive(Debug, Default)]
pub(super) struct ReadGroup {
    start: GroupStart,
    relayed: RelayedRuns,
    /// Each with its part of `values`.
    records: Vec<(RecordHead, Range<usize>)>,
    values: Vec<(TableId, ValueChange)>,
    bytes: Vec<u8>,
}

impl ReadGroup {
    /// How many entities it has that the confirmed state lacks.
    pub(super) fn count_new(&self, confirmed: &Confirmed) -> usize {
        self.records.iter().filter(|(head, _)| !confirmed.indexes.contains(head.index)).count()
    }
}

#[derive(Debug, Default)]
pub(super) struct Confirmed {
    /// The last group's. Its snapshot is `NONE` before the first.
    head: GroupHead,
    /// The input applied in the frame before.
    input: InputBytes,
    /// The inputs of other Owners from the frame on, by seat.
    relayed: Vec<(OwnerId, InputRun)>,
    fresh: u64,
    resting: VecDeque<Resting>,
    records: FxHashMap<u32, Record>,
    indexes: IndexSet,
    size_bytes: usize,
    spare: Vec<Vec<(TableId, SmallVec<[u8; 24]>)>>,
}

impl Confirmed {
    /// The snapshot of the last group, or `NONE`.
    pub(super) fn snapshot(&self) -> SnapshotNumber {
        self.head.snapshot
    }

    /// The state is as this frame begins.
    pub(super) fn frame(&self) -> Frame {
        self.head.frame
    }

    /// How many stream messages have all the events from before the frame.
    pub(super) fn events_gate(&self) -> u64 {
        self.head.events_gate
    }

    pub(super) fn input(&self) -> &InputBytes {
        &self.input
    }

    pub(super) fn relayed(&self) -> impl Iterator<Item = (OwnerId, &InputRun)> {
        self.relayed.iter().map(|(owner, run)| (*owner, run))
    }

    /// The first fresh index of the seat's range.
    pub(super) fn fresh(&self) -> u64 {
        self.fresh
    }

    pub(super) fn resting(&self) -> &VecDeque<Resting> {
        &self.resting
    }

    pub(super) fn record(&self, index: u32) -> Option<&Record> {
        self.records.get(&index)
    }

    /// The indexes that have a record.
    pub(super) fn indexes(&self) -> &IndexSet {
        &self.indexes
    }

    /// Reads a group into `read`. Fails unless all of it could be written into the world.
    pub(super) fn read(
        &self,
        bytes: &[u8],
        snapshot: SnapshotNumber,
        check: GroupCheck<'_>,
        read: &mut ReadGroup,
    ) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        read.start.read(&mut reader, snapshot, check.welcome.frame)?;
        if read.start.head.frame < self.head.frame {
            return Err(DecodeError::Invalid("frame"));
        }
        self.check_ids(&read.start, check.welcome)?;
        read.relayed.read(&read.start.relayed)?;
        if let Some(dialect) = check.dialect {
            let relayed = read.relayed.runs.iter_mut().flat_map(|(_, run)| run);
            for input in relayed.chain(&mut read.start.input) {
                dialect.translate_input(input)?;
            }
        }
        self.check_relayed(&read.relayed, check)?;

        read.records.clear();
        read.values.clear();
        read.bytes.clear();
        let mut records = Records::default();
        while !reader.is_empty() {
            if read.records.len() * RECORD_OVERHEAD_BYTES > GROUP_BYTES_MAX {
                return Err(OVER_THE_LIMIT);
            }
            let mut head = records.read_head(&mut reader)?;
            if let Some(joining) =
                head.joining.as_mut().filter(|_| check.timeline.world.ignores_bundles)
            {
                joining.life.kind = 0;
            }
            let first_value = read.values.len();
            self.read_values(&mut reader, head, check, read)?;
            read.records.push((head, first_value..read.values.len()));
        }
        Ok(())
    }

    fn check_ids(&self, start: &GroupStart, welcome: &Welcome) -> Result<(), DecodeError> {
        if !start.has_ids {
            return if self.snapshot() == SnapshotNumber::NONE { Err(INVALID) } else { Ok(()) };
        }
        let range = welcome.layout.seat(Seat::of(welcome.key.owner));
        let ids = &start.ids;
        let is_reusable = |resting: &Resting| {
            range.contains(&resting.entity.index()) && resting.entity.version() < u16::MAX
        };
        let known = self.count_resting_before(&ids.newly_resting) + ids.newly_resting.len();
        let is_valid = (u64::from(*range.start())..=u64::from(*range.end()) + 1)
            .contains(&ids.fresh)
            && ids.resting_count <= known.min(welcome.layout.ids_per_seat as usize)
            && ids.newly_resting.is_sorted()
            && ids.newly_resting.iter().all(is_reusable);
        if is_valid { Ok(()) } else { Err(INVALID) }
    }

    fn place_of_relayed(&self, owner: OwnerId) -> Option<usize> {
        self.relayed.binary_search_by_key(&owner, |(owner, _)| *owner).ok()
    }

    fn check_relayed(
        &self,
        relayed: &RelayedRuns,
        check: GroupCheck<'_>,
    ) -> Result<(), DecodeError> {
        let is_valid = relayed.runs.iter().all(|(owner, run)| {
            owner.seat() < check.welcome.layout.seats
                && (relayed.is_whole || self.place_of_relayed(*owner).is_some())
                && run.iter().all(|input| check.timeline.is_input(input))
        });
        if is_valid { Ok(()) } else { Err(INVALID) }
    }

    fn apply_relayed(&mut self, relayed: &RelayedRuns) {
        if relayed.is_whole {
            return self.relayed.clone_from(&relayed.runs);
        }
        for (owner, run) in &relayed.runs {
            if let Some(place) = self.place_of_relayed(*owner) {
                self.relayed[place].1.clone_from(run);
            }
        }
    }

    fn count_resting_before(&self, newly_resting: &[Resting]) -> usize {
        match newly_resting.first() {
            Some(first) => self.resting.partition_point(|resting| resting < first),
            None => self.resting.len(),
        }
    }

    fn read_values(
        &self,
        reader: &mut Reader<'_>,
        head: RecordHead,
        check: GroupCheck<'_>,
        read: &mut ReadGroup,
    ) -> Result<(), DecodeError> {
        let old = self.records.get(&head.index).filter(|_| head.joining.is_none());
        let is_entity = check.welcome.layout.replicates(head.index) && !is_construct(head.index);
        if !is_entity || (old.is_none() && head.joining.is_none()) {
            return Err(INVALID);
        }
        let old_age = read.start.head.snapshot.since(self.snapshot());
        let mut last_table = None;
        loop {
            // What is read may all come on top of what there is, and neither is over the limit.
            let overhead = read.records.len() * RECORD_OVERHEAD_BYTES
                + read.values.len() * VALUE_OVERHEAD_BYTES;
            if self.size_bytes + read.bytes.len() + overhead > 3 * GROUP_BYTES_MAX {
                return Err(OVER_THE_LIMIT);
            }
            let value =
                group::read_value(reader, |table| old?.value(table), old_age, &mut read.bytes)?;
            let Some((id, change)) = value else { return Ok(()) };
            let table = check.tables.get(id.place()).ok_or(INVALID)?;
            let may_have =
                table.space == Space::Entities && (head.is_controlled || !table.is_controller_only);
            if !may_have || last_table.replace(id) >= Some(id) {
                return Err(INVALID);
            }
            if let ValueChange::Set(bytes) = &change {
                table.check(&check.timeline.world, &read.bytes[bytes.clone()], Precision::Exact)?;
            }
            read.values.push((id, change));
        }
    }

    /// Applies the group that was read last. The groups on the way repeat each other's changes, and
    /// `listener` hears of a value only if it differs.
    pub(super) fn apply(
        &mut self,
        read: &ReadGroup,
        tables: &[TableInfo],
        listener: &mut impl GroupListener,
    ) {
        let GroupStart { head, input, has_ids, ids, departures, .. } = &read.start;
        self.head = *head;
        self.apply_relayed(&read.relayed);
        if let Some(input) = input {
            self.input.clone_from(input);
        }
        if *has_ids {
            self.fresh = ids.fresh;
            self.resting.truncate(self.count_resting_before(&ids.newly_resting));
            self.resting.extend(&ids.newly_resting);
            self.resting.drain(..self.resting.len() - ids.resting_count);
        }
        for &departure in departures {
            self.remove(departure.entity);
            listener.depart(departure, *head);
        }
        for (record_head, values) in &read.records {
            if let Some(joining) = record_head.joining {
                self.join(record_head.index, joining, listener);
            }
            self.update(*record_head, &read.values[values.clone()], &read.bytes, tables, listener);
        }
    }

    fn remove(&mut self, entity: Entity) {
        if self.record(entity.index()).is_some_and(|record| record.entity == entity)
            && let Some(mut record) = self.records.remove(&entity.index())
        {
            self.indexes.remove(entity.index());
            self.size_bytes -= record.size_bytes();
            record.values.clear();
            self.spare.push(record.values);
        }
    }

    /// Starts a record with no values, in place of any that has the index.
    fn join(&mut self, index: u32, joining: Joining, listener: &mut impl GroupListener) {
        let entity = Entity::new(index, joining.life.version);
        if let Some(old) = self.record(index).map(Record::entity) {
            self.remove(old);
            if old != entity {
                listener.depart(Departure { entity: old, ending: Ending::Despawned }, self.head);
            }
        }
        let values = self.spare.pop().unwrap_or_default();
        self.records
            .insert(index, Record { entity, life: joining.life, is_controlled: false, values });
        self.indexes.insert(index);
        self.size_bytes += RECORD_OVERHEAD_BYTES;
        listener.join(entity, joining, self.head);
        listener.change(Place::entity(index));
    }

    fn update(
        &mut self,
        head: RecordHead,
        values: &[(TableId, ValueChange)],
        bytes: &[u8],
        tables: &[TableInfo],
        listener: &mut impl GroupListener,
    ) {
        // Only a malformed group changes an entity that it has just said goodbye to.
        let Some(record) = self.records.get_mut(&head.index) else { return };
        self.size_bytes -= record.size_bytes();
        if record.is_controlled != head.is_controlled {
            record.is_controlled = head.is_controlled;
            record.values.retain(|(table, _)| !tables[table.place()].is_controller_only);
            listener.change(Place::entity(head.index));
        }
        for (table, change) in values {
            let new = match change {
                ValueChange::Removed => None,
                ValueChange::Set(range) => Some(&bytes[range.clone()]),
            };
            if record.set(*table, new) {
                listener.change(Place { index: head.index, table: Some(*table) });
            }
        }
        self.size_bytes += record.size_bytes();
    }
}
