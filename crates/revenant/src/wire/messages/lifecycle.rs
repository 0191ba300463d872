//! The stream messages that begin and end tenancies, and those that go with them.

use super::{handshake::read_frame, stream::Kind};
use crate::{
    bits::{DecodeError, Put, Reader},
    evolution::Payloads,
    game::{Event, EventKey},
    id::{Entity, Frame},
    wire::{
        Slot, SnapshotNumber, Space, TableId,
        codec::{block::BlockWriter, read_slots},
    },
    world::PayloadClass,
};

impl Space {
    pub(crate) fn spawn_kind(self) -> Kind {
        match self {
            Self::Entities => Kind::EntitySpawn,
            Self::Constructs => Kind::ConstructSpawn,
        }
    }

    pub(crate) fn destroy_kind(self) -> Kind {
        match self {
            Self::Entities => Kind::EntityDestroy,
            Self::Constructs => Kind::ConstructDestroy,
        }
    }
}

/// One entity of a spawn batch. Blocks with all its values follow the batch's head.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub(crate) entity: Entity,
    /// The frame that the values are from, which for a new entity is that of its birth.
    pub(crate) from: Frame,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SpawnHead {
    /// When the tenancies start.
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) frame: Frame,
    /// Whether the Owner predicts these, and so takes their values from its group.
    pub(crate) predicted: bool,
}

impl SpawnHead {
    pub(crate) fn write(&self, handles: &[u32], arrivals: &[Arrival], out: &mut BlockWriter) {
        out.bytes.put_varint(u64::from(self.snapshot.0) << 1 | u64::from(self.predicted));
        out.bytes.put_varint(self.frame.number());
        out.handles(handles);
        let mut index: i64 = 0;
        for &Arrival { entity, from } in arrivals {
            let before = std::mem::replace(&mut index, entity.index().into());
            let plain = entity.version() == 0 && from == self.frame;
            out.bytes.put_signed((index - before) * 2 + i64::from(!plain));
            if !plain {
                out.bytes.put_varint(entity.version().into());
                out.bytes.put_varint(self.frame.since(from));
            }
        }
    }

    pub(crate) fn read(
        reader: &mut Reader<'_>,
        space: Space,
        slots: &mut Vec<Slot>,
        arrivals: &mut Vec<Arrival>,
    ) -> Result<Self, DecodeError> {
        const INVALID: DecodeError = DecodeError::Invalid("spawn");
        let head = reader.varint()?;
        let frame = read_frame(reader)?;
        let snapshot = u32::try_from(head >> 1).ok().filter(|&number| number > 1).ok_or(INVALID)?;
        slots.clear();
        arrivals.clear();
        read_slots(reader, space, slots)?;
        let mut index: u32 = 0;
        for _ in 0..slots.len() {
            let head = reader.signed()?;
            index = u32::try_from(i64::from(index) + (head >> 1)).map_err(|_| INVALID)?;
            let (version, age) =
                if head & 1 == 1 { (reader.narrow()?, reader.varint()?) } else { (0, 0) };
            let entity = Entity::new(index, version);
            if Space::of(entity) != space {
                return Err(INVALID);
            }
            arrivals.push(Arrival { entity, from: frame - age });
        }
        Ok(Self { snapshot: SnapshotNumber(snapshot), frame, predicted: head & 1 == 1 })
    }
}

/// Why tenancies end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Despawned,
    OutOfView,
}

impl Ending {
    pub(super) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let ending = [Self::Despawned, Self::OutOfView].get(usize::from(reader.u8()?)).copied();
        ending.ok_or(DecodeError::Invalid("reason"))
    }
}

/// The head of a destroy batch. Handles follow, four bytes each, to the end of the message.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DestroyHead {
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) frame: Frame,
    pub(crate) ending: Ending,
}

impl DestroyHead {
    pub(crate) fn write(&self, slots: impl Iterator<Item = Slot>, out: &mut Vec<u8>) {
        out.put_varint(self.snapshot.0.into());
        out.put_varint(self.frame.number());
        out.push(self.ending as u8);
        for slot in slots {
            out.put(&slot.handle().0.to_le_bytes());
        }
    }

    pub(crate) fn read(
        mut reader: Reader<'_>,
        space: Space,
        slots: &mut Vec<Slot>,
    ) -> Result<Self, DecodeError> {
        let snapshot = SnapshotNumber(reader.narrow()?);
        let frame = read_frame(&mut reader)?;
        let ending = Ending::read(&mut reader)?;
        slots.clear();
        while !reader.is_empty() {
            slots.push(space.slot(reader.u32()?.into())?);
        }
        Ok(Self { snapshot, frame, ending })
    }
}

/// The head of a value that is too large for a datagram. The value follows, behind its length.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LargeHead {
    pub(crate) table: TableId,
    pub(crate) handle: u32,
    pub(crate) snapshot: SnapshotNumber,
}

impl LargeHead {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        for number in [self.table.0.into(), self.handle, self.snapshot.0] {
            out.put_varint(number.into());
        }
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let table = TableId(reader.narrow()?);
        let handle = reader.narrow()?;
        Ok(Self { table, handle, snapshot: SnapshotNumber(reader.narrow()?) })
    }
}

pub(crate) fn write_event(event: &Event, out: &mut Vec<u8>, keep: impl FnMut(Entity) -> bool) {
    let EventKey { frame, source, ordinal, .. } = event.key;
    for number in [frame.number(), source.to_bits(), ordinal.into()] {
        out.put_varint(number);
    }
    event.payload.write(out, keep);
}

/// `None` for an event of a type that only the Authority has.
pub(crate) fn read_event(
    reader: &mut Reader<'_>,
    payloads: Payloads<'_>,
) -> Result<Option<Event>, DecodeError> {
    let frame = read_frame(reader)?;
    let source = Entity::from_bits(reader.varint()?).ok_or(DecodeError::Invalid("entity"))?;
    let ordinal = reader.narrow()?;
    let payload = payloads.read_if_known(PayloadClass::Event, reader)?;
    Ok(payload.map(|payload| Event {
        key: EventKey { frame, source, kind: payload.kind, ordinal },
        payload,
    }))
}
