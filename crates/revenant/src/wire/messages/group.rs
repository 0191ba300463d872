//! The group that an Owner reconciles against: its Predicted entities bit for bit, its range's
//! allocator, its input as applied and the inputs relayed to it, all as one committed frame begins.
//!
//! A group has only what changed after its *base*, an earlier group. It has every byte that changed
//! in between, even one that changed back. So it can be applied to any group from the base on, and
//! neither end keeps old values.
//!
//! After the head come the departures, and then the records in the order of their indexes.

use std::ops::Range;

use super::{handshake::read_frame, lifecycle::Ending};
use crate::{
    bits::{DecodeError, Put, Reader},
    id::{Entity, Frame, Resting},
    timeline::InputBytes,
    wire::{
        SnapshotNumber, TableId,
        edits::apply_edits,
        limits::{DOWNSTREAM_BYTES_MAX, EDIT_CHAIN_MAX, INPUT_BYTES_MAX},
    },
    world::Life,
};

pub(crate) const INVALID: DecodeError = DecodeError::Invalid("group");

/// What each record counts for towards the limit on Predicted state, and each value.
pub(crate) const RECORD_OVERHEAD_BYTES: usize = 9;
pub(crate) const VALUE_OVERHEAD_BYTES: usize = 2;

// The parts that a head has.
const GATE: u8 = 1;
const EVENTS_GATE: u8 = 1 << 1;
const INPUT: u8 = 1 << 2;
const IDS: u8 = 1 << 3;
const DEPARTURES: u8 = 1 << 4;
const RELAYED: u8 = 1 << 5;

/// What must be known of a group before it can be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct GroupHead {
    pub(crate) snapshot: SnapshotNumber,
    /// `NONE` if the group has everything.
    pub(crate) base: SnapshotNumber,
    pub(crate) frame: Frame,
    /// How many stream messages the Owner must have applied before it uses the group. They are
    /// about entities that pass between Echo and Predicted. Zero if it is known to have them.
    pub(crate) gate: u64,
    /// The same for the events from before `frame`. Only cancelling predicted events waits for it.
    pub(crate) events_gate: u64,
}

/// A seat's allocator, as far as it differs from the base's.
///
/// The resting ids are a queue in order of death. The reader drops those of its own that are not
/// before the first in `newly_resting`, appends these, and keeps the last `resting_count`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct IdsChange {
    pub(crate) fresh: u64,
    pub(crate) resting_count: usize,
    pub(crate) newly_resting: Vec<Resting>,
}

/// An entity that the Owner no longer predicts. One that lives on as an Echo has left the view as
/// far as the group is concerned, and has a spawn on the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Departure {
    pub(crate) entity: Entity,
    pub(crate) ending: Ending,
}

/// All of a group but its records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct GroupStart {
    pub(crate) head: GroupHead,
    /// The input applied in the frame before, if it has changed.
    pub(crate) input: Option<InputBytes>,
    pub(crate) has_ids: bool,
    pub(crate) ids: IdsChange,
    pub(crate) departures: Vec<Departure>,
    /// What has changed of the [relayed](super::relayed) inputs, if anything has.
    pub(crate) relayed: Vec<u8>,
}

impl GroupHead {
    /// Reads the head of the group of `snapshot`, in a session whose first frame is `first_frame`.
    pub(crate) fn read(
        bytes: &[u8],
        snapshot: SnapshotNumber,
        first_frame: Frame,
    ) -> Result<Self, DecodeError> {
        Self::read_with_parts(&mut Reader::new(bytes), snapshot, first_frame).map(|(head, _)| head)
    }

    fn read_with_parts(
        reader: &mut Reader<'_>,
        snapshot: SnapshotNumber,
        first_frame: Frame,
    ) -> Result<(Self, u8), DecodeError> {
        let parts = reader.u8()?;
        let age: u32 = reader.narrow()?;
        if parts >= RELAYED << 1 || age >= snapshot.0 {
            return Err(INVALID);
        }
        let head = Self {
            snapshot,
            base: if age == 0 { SnapshotNumber::NONE } else { snapshot - age },
            frame: first_frame + read_frame(reader)?.number(),
            gate: if parts & GATE != 0 { reader.varint()? } else { 0 },
            events_gate: if parts & EVENTS_GATE != 0 { reader.varint()? } else { 0 },
        };
        Ok((head, parts))
    }
}

impl GroupStart {
    pub(crate) fn write(&self, first_frame: Frame, out: &mut Vec<u8>) {
        let GroupHead { snapshot, base, frame, gate, events_gate } = self.head;
        let part = |is_there: bool, part: u8| if is_there { part } else { 0 };
        out.push(
            part(gate > 0, GATE)
                | part(events_gate > 0, EVENTS_GATE)
                | part(self.input.is_some(), INPUT)
                | part(self.has_ids, IDS)
                | part(!self.departures.is_empty(), DEPARTURES)
                | part(!self.relayed.is_empty(), RELAYED),
        );
        out.put_varint(if base == SnapshotNumber::NONE { 0 } else { snapshot.since(base).into() });
        out.put_varint(frame.since(first_frame));
        for gate in [gate, events_gate].into_iter().filter(|&gate| gate > 0) {
            out.put_varint(gate);
        }
        if let Some(input) = &self.input {
            out.put_sized(input);
        }
        if self.has_ids {
            out.put_varint(self.ids.fresh);
            out.put_varint(self.ids.resting_count as u64);
            out.put_varint(self.ids.newly_resting.len() as u64);
            let mut entities = EntityList::default();
            for resting in &self.ids.newly_resting {
                out.put_varint(frame.since(resting.died));
                entities.write(resting.entity, out);
            }
        }
        if !self.departures.is_empty() {
            out.put_varint(self.departures.len() as u64);
            let mut entities = EntityList::default();
            for departure in &self.departures {
                out.push(departure.ending as u8);
                entities.write(departure.entity, out);
            }
        }
        if !self.relayed.is_empty() {
            out.put_sized(&self.relayed);
        }
    }

    /// Reads up to the records, and keeps its memory.
    pub(crate) fn read(
        &mut self,
        reader: &mut Reader<'_>,
        snapshot: SnapshotNumber,
        first_frame: Frame,
    ) -> Result<(), DecodeError> {
        let (head, parts) = GroupHead::read_with_parts(reader, snapshot, first_frame)?;
        self.head = head;
        self.input = None;
        if parts & INPUT != 0 {
            let input = Some(reader.sized()?).filter(|input| input.len() <= INPUT_BYTES_MAX);
            self.input = Some(InputBytes::from_slice(input.ok_or(INVALID)?));
        }
        self.has_ids = parts & IDS != 0;
        self.ids.newly_resting.clear();
        if self.has_ids {
            self.ids.fresh = reader.varint()?;
            self.ids.resting_count = reader.narrow()?;
            let mut entities = EntityList::default();
            for _ in 0..reader.varint()? {
                let died = head.frame - reader.varint()?;
                self.ids.newly_resting.push(Resting { died, entity: entities.read(reader)? });
            }
        }
        self.departures.clear();
        if parts & DEPARTURES != 0 {
            let mut entities = EntityList::default();
            for _ in 0..reader.varint()? {
                let ending = Ending::read(reader)?;
                self.departures.push(Departure { entity: entities.read(reader)?, ending });
            }
        }
        self.relayed.clear();
        if parts & RELAYED != 0 {
            self.relayed.put(reader.sized()?);
        }
        Ok(())
    }
}

/// Codes each entity of a list by its distance from the one before.
#[derive(Default)]
struct EntityList {
    index: u32,
}

impl EntityList {
    fn write(&mut self, entity: Entity, out: &mut Vec<u8>) {
        out.put_signed(i64::from(entity.index()) - i64::from(self.index));
        out.put_varint(entity.version().into());
        self.index = entity.index();
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Result<Entity, DecodeError> {
        let index = i64::from(self.index).checked_add(reader.signed()?);
        self.index = index.and_then(|index| u32::try_from(index).ok()).ok_or(INVALID)?;
        Ok(Entity::new(self.index, reader.narrow()?))
    }
}

/// How an entity came into the group. A record has this if the base lacks the entity, and then it
/// has every value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Joining {
    pub(crate) life: Life,
    /// Whether the Owner has it from the stream too, as it was an Echo before. If not, the groups
    /// alone tell of its birth and death.
    pub(crate) has_tenancy: bool,
}

/// The start of one entity's record. Its values follow, in the order of their tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RecordHead {
    pub(crate) index: u32,
    /// Whether the Owner controls it, so that it has its `ControllerOnly` components too.
    pub(crate) is_controlled: bool,
    pub(crate) joining: Option<Joining>,
}

// The low bits of a record's first number. The others are the gap from the index before.
const CONTROLLED: u64 = 1;
const JOINS: u64 = 1 << 1;
const RECORD_FLAG_BITS: u32 = 2;
// The byte that follows for an entity that joins.
const HAS_TENANCY: u8 = 1;
const OTHER_LIFE: u8 = 1 << 1;

// The low bits of a value's first number. The others are its table's number plus one, since a zero
// ends the record.
const REMOVED: u64 = 0;
const WHOLE: u64 = 1;
const PATCH: u64 = 2;
const RESIZING_PATCH: u64 = 3;
const VALUE_KIND_BITS: u32 = 2;

/// What the records so far leave for the next to be coded against. Many entities that are born
/// together then take a few bytes each.
#[derive(Debug, Default)]
pub(crate) struct Records {
    index: u32,
    life: Option<Life>,
}

impl Records {
    pub(crate) fn write_head(&mut self, head: RecordHead, out: &mut Vec<u8>) {
        debug_assert!(head.index > self.index, "records ascend");
        let flags = if head.is_controlled { CONTROLLED } else { 0 }
            | if head.joining.is_some() { JOINS } else { 0 };
        out.put_varint(u64::from(head.index - self.index) << RECORD_FLAG_BITS | flags);
        self.index = head.index;
        let Some(Joining { life, has_tenancy }) = head.joining else { return };
        let is_other_life = self.life.replace(life) != Some(life);
        out.push(
            if has_tenancy { HAS_TENANCY } else { 0 } | if is_other_life { OTHER_LIFE } else { 0 },
        );
        if is_other_life {
            out.put_varint(life.version.into());
            out.put(&life.kind.to_le_bytes());
            out.put_varint(life.born.into());
        }
    }

    pub(crate) fn read_head(&mut self, reader: &mut Reader<'_>) -> Result<RecordHead, DecodeError> {
        let number = reader.varint()?;
        let gap = u32::try_from(number >> RECORD_FLAG_BITS).ok().filter(|&gap| gap > 0);
        self.index = gap.and_then(|gap| self.index.checked_add(gap)).ok_or(INVALID)?;
        let mut head = RecordHead {
            index: self.index,
            is_controlled: number & CONTROLLED != 0,
            joining: None,
        };
        if number & JOINS != 0 {
            let flags = reader.u8()?;
            if flags & OTHER_LIFE != 0 {
                let version = reader.narrow()?;
                self.life = Some(Life { version, kind: reader.u16()?, born: reader.narrow()? });
            }
            let life = self.life.ok_or(INVALID)?;
            head.joining = Some(Joining { life, has_tenancy: flags & HAS_TENANCY != 0 });
        }
        Ok(head)
    }
}

fn write_value_head(table: TableId, kind: u64, out: &mut Vec<u8>) {
    out.put_varint((u64::from(table.0) + 1) << VALUE_KIND_BITS | kind);
}

pub(crate) fn write_removed(table: TableId, out: &mut Vec<u8>) {
    write_value_head(table, REMOVED, out);
}

pub(crate) fn write_whole(table: TableId, value: &[u8], out: &mut Vec<u8>) {
    write_value_head(table, WHOLE, out);
    out.put_sized(value);
}

/// Writes some parts of a value, which ascend and do not touch. If its length has changed, they
/// must cover all that it has grown by.
pub(crate) fn write_patch(
    table: TableId,
    value: &[u8],
    is_resized: bool,
    parts: &[Range<usize>],
    out: &mut Vec<u8>,
) {
    write_value_head(table, if is_resized { RESIZING_PATCH } else { PATCH }, out);
    if is_resized {
        out.put_varint(value.len() as u64 + 1);
    }
    let mut end: usize = 0;
    // A value that has only shrunk has one empty part.
    let parts = if parts.is_empty() { std::slice::from_ref(&(0..0)) } else { parts };
    for (position, part) in parts.iter().enumerate() {
        let is_last = position + 1 == parts.len();
        out.put_varint(((part.start - end) as u64) << 1 | u64::from(is_last));
        out.put_sized(&value[part.clone()]);
        end = part.end;
    }
}

/// Writes a value as the edits of some snapshots, oldest first. Each comes with its age in the group's
/// snapshot. They take the place of a patch's length.
pub(crate) fn write_edit_chain<'a>(
    table: TableId,
    chain: impl ExactSizeIterator<Item = (u32, &'a [u8])>,
    out: &mut Vec<u8>,
) {
    write_value_head(table, RESIZING_PATCH, out);
    out.push(0);
    out.put_varint(chain.len() as u64);
    for (age, edits) in chain {
        out.put_varint(age.into());
        out.put_sized(edits);
    }
}

/// Appends the value that comes of `old` and the edits that are younger than it.
fn read_edit_chain(
    reader: &mut Reader<'_>,
    old: &[u8],
    old_age: u32,
    out: &mut Vec<u8>,
) -> Result<(), DecodeError> {
    let count: usize = reader.narrow()?;
    if count > EDIT_CHAIN_MAX {
        return Err(INVALID);
    }
    let start = out.len();
    out.put(old);
    for _ in 0..count {
        let age: u32 = reader.narrow()?;
        let edits = reader.sized()?;
        if age < old_age {
            let before = out.split_off(start);
            apply_edits(&before, edits, DOWNSTREAM_BYTES_MAX, out)?;
        }
    }
    Ok(())
}

pub(crate) fn write_record_end(out: &mut Vec<u8>) {
    out.push(0);
}

/// What has become of one component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ValueChange {
    Removed,
    /// Its new bytes have been appended at this place.
    Set(Range<usize>),
}

/// Reads a record's next value, or `None` at its end. The new bytes are appended to `out`. For a
/// patch, `old` gives the bytes that the Owner has, which are `old_age` snapshots older than the group.
pub(crate) fn read_value<'a>(
    reader: &mut Reader<'_>,
    old: impl FnOnce(TableId) -> Option<&'a [u8]>,
    old_age: u32,
    out: &mut Vec<u8>,
) -> Result<Option<(TableId, ValueChange)>, DecodeError> {
    let number = reader.varint()?;
    let Some(table) = (number >> VALUE_KIND_BITS).checked_sub(1) else { return Ok(None) };
    let table = TableId(table.try_into().map_err(|_| INVALID)?);
    let start = out.len();
    match number & ((1 << VALUE_KIND_BITS) - 1) {
        REMOVED => return Ok(Some((table, ValueChange::Removed))),
        WHOLE => out.put(reader.sized()?),
        kind => {
            let old = old(table).ok_or(INVALID)?;
            let length = if kind == RESIZING_PATCH {
                reader.narrow::<usize>()?.checked_sub(1)
            } else {
                Some(old.len())
            };
            let Some(length) = length else {
                read_edit_chain(reader, old, old_age, out)?;
                return Ok(Some((table, ValueChange::Set(start..out.len()))));
            };
            // A value grows only by bytes that were sent, so a short message cannot make a large one.
            if length > old.len() + reader.rest().len() {
                return Err(INVALID);
            }
            out.put(old);
            out.resize(start + length, 0);
            read_parts(reader, &mut out[start..])?;
        }
    }
    Ok(Some((table, ValueChange::Set(start..out.len()))))
}

fn read_parts(reader: &mut Reader<'_>, mut value: &mut [u8]) -> Result<(), DecodeError> {
    loop {
        let number: usize = reader.narrow()?;
        let part = reader.sized()?;
        value.split_off_mut(..number >> 1).ok_or(INVALID)?;
        value.split_off_mut(..part.len()).ok_or(INVALID)?.copy_from_slice(part);
        if number & 1 == 1 {
            return Ok(());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patched(old: &[u8], new: &[u8], parts: &[Range<usize>]) -> Result<Vec<u8>, DecodeError> {
        let mut written = Vec::new();
        write_patch(TableId(3), new, old.len() != new.len(), parts, &mut written);
        let mut value = Vec::new();
        let mut reader = Reader::new(&written);
        read_value(&mut reader, |_| Some(old), 1, &mut value)?;
        reader.finish().map(|()| value)
    }

    #[test]
    fn a_patch_changes_grows_and_shrinks_a_value() {
        assert_eq!(patched(b"abcdef", b"aXcdYZ", &[1..2, 4..6]).unwrap(), b"aXcdYZ");
        assert_eq!(patched(b"abc", b"Xbcde", &[0..1, 3..5]).unwrap(), b"Xbcde");
        assert_eq!(patched(b"abc", b"a", &[]).unwrap(), b"a");
    }

    #[test]
    fn a_patch_cannot_grow_a_value_by_more_than_it_carries() {
        assert_eq!(patched(b"abc", &[0; 5000], &[]), Err(INVALID));
    }

    #[test]
    fn a_chain_of_edits_has_a_limit() {
        let read = |count| {
            let mut written = Vec::new();
            write_edit_chain(
                TableId(3),
                std::iter::repeat_n((0, &[0, 0, 3][..]), count),
                &mut written,
            );
            read_value(&mut Reader::new(&written), |_| Some(&b"abc"[..]), 1, &mut Vec::new())
                .is_ok()
        };

        assert!(read(EDIT_CHAIN_MAX) && !read(EDIT_CHAIN_MAX + 1));
    }

    #[test]
    fn the_start_of_a_group_reads_as_it_was_written() {
        let first_frame = Frame::new(1 << 39);
        let entity = Entity::new(70_000, 2);
        let snapshot = SnapshotNumber(900);
        let frame = first_frame + 50;
        let newly_resting = vec![Resting { died: frame - 2, entity }];
        let start = GroupStart {
            head: GroupHead { snapshot, base: snapshot - 7, frame, gate: 0, events_gate: 12 },
            input: Some(InputBytes::from_slice(&[1, 2])),
            has_ids: true,
            ids: IdsChange { fresh: 70_010, resting_count: 4, newly_resting },
            departures: vec![Departure { entity, ending: Ending::Despawned }],
            relayed: vec![1, 0, 0, 1, 0],
        };
        let mut bytes = Vec::new();
        start.write(first_frame, &mut bytes);

        let mut read = GroupStart::default();
        read.read(&mut Reader::new(&bytes), snapshot, first_frame).unwrap();

        assert_eq!(read, start);
    }
}
