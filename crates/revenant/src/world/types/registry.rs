//! The types that a world knows: components, and what travels beside them.

use std::any::{TypeId, type_name};

use rustc_hash::FxHashMap;

use crate::{
    bits::{DecodeError, Put, Reader},
    id::Entity,
    schema::{Component, Hints, Net, Precision, Shape, decode_from},
    world::{Encoded, WorldError, storage::encoded::put_masked, storage::erased::quads_of},
};

/// A component type's place among a world's columns. It differs between machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ColumnId(pub(crate) u32);

/// Who gets a component, as its tag says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    NoOne,
    Everyone,
    Controller,
    Local,
}

#[derive(Clone, Debug)]
pub(crate) struct ComponentInfo {
    pub(crate) type_id: TypeId,
    pub(crate) entity: Entity,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) audience: Audience,
    /// Whether this is the value of a Construct, and no component of entities.
    pub(crate) construct: bool,
    /// For frequent data, the width of each lane.
    pub(crate) lane_bits: Option<Vec<u8>>,
    pub(crate) quads: usize,
    pub(crate) every: u32,
}

impl ComponentInfo {
    pub(in crate::world) fn of<T: Component>(entity: Entity) -> Self {
        let shape = T::shape(Hints::NONE);
        let lane_bits = T::LANES.filter(|_| T::FREQUENT).map(|lanes| {
            let mut bits: Vec<u8> = vec![32; lanes];
            T::lane_bits(Hints::NONE, &mut bits);
            bits
        });
        Self {
            type_id: TypeId::of::<T>(),
            entity,
            name: shape.name(),
            shape,
            audience: Audience::NoOne,
            construct: false,
            lane_bits,
            quads: quads_of::<T>(),
            every: T::EVERY,
        }
    }

    pub(crate) fn is_sent(&self) -> bool {
        matches!(self.audience, Audience::Everyone | Audience::Controller)
    }
}

/// What a type that is no component is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PayloadClass {
    Event,
    Command,
    Message,
}

impl PayloadClass {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Command => "command",
            Self::Message => "message",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PayloadInfo {
    pub(crate) class: PayloadClass,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    /// Decodes a value and encodes it again, which finds its references.
    recode: fn(&[u8]) -> Result<Encoded, DecodeError>,
    type_id: TypeId,
}

/// A payload type's number on the wire. Both ends agree on it once their schemas match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PayloadId(pub(crate) u16);

#[derive(Clone, Debug, Default)]
pub struct Registry {
    pub(crate) components: Vec<ComponentInfo>,
    /// Sorted by class and name, so that the order of registration does not matter.
    pub(crate) payloads: Vec<PayloadInfo>,
    by_type: FxHashMap<TypeId, ColumnId>,
}

impl Registry {
    pub(crate) fn column_of<T: 'static>(&self) -> Option<ColumnId> {
        self.by_type.get(&TypeId::of::<T>()).copied()
    }

    pub(crate) fn require<T: 'static>(&self, call: &'static str) -> Result<ColumnId, WorldError> {
        self.column_of::<T>().ok_or(WorldError::Unregistered { name: type_name::<T>(), call })
    }

    #[inline]
    pub(crate) fn info(&self, column: ColumnId) -> &ComponentInfo {
        &self.components[column.0 as usize]
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        (0..).map(ColumnId).zip(&self.components)
    }

    pub(in crate::world) fn add_component(&mut self, info: ComponentInfo) -> ColumnId {
        let column = ColumnId(self.components.len() as u32);
        self.by_type.insert(info.type_id, column);
        self.components.push(info);
        column
    }

    pub(in crate::world) fn add_payload<T: Net>(&mut self, class: PayloadClass) {
        let shape = T::shape(Hints::NONE);
        let recode = |bytes: &[u8]| {
            let value: T = decode_from(bytes, Precision::Declared)?;
            Encoded::of(&value).map_err(|_| DecodeError::Invalid("value"))
        };
        let type_id = TypeId::of::<T>();
        self.payloads.push(PayloadInfo { class, name: shape.name(), shape, recode, type_id });
        self.payloads.sort_by(|a, b| (a.class, &a.name).cmp(&(b.class, &b.name)));
    }

    pub(crate) fn payload_of<T: Net>(&self, class: PayloadClass) -> Result<PayloadId, WorldError> {
        let is_it = |info: &PayloadInfo| info.type_id == TypeId::of::<T>() && info.class == class;
        let position = self.payloads.iter().position(is_it);
        position
            .map(|position| PayloadId(position as u16))
            .ok_or(WorldError::Unregistered { name: type_name::<T>(), call: class.word() })
    }

    pub(crate) fn encode_payload<T: Net>(
        &self,
        class: PayloadClass,
        value: &T,
    ) -> Result<Payload, WorldError> {
        Ok(Payload { kind: self.payload_of::<T>(class)?, value: Encoded::of(value)? })
    }

    /// Reads what [`Payload::write`] wrote, which must be a value of a type with this class.
    pub(crate) fn read_payload(
        &self,
        class: PayloadClass,
        reader: &mut Reader<'_>,
    ) -> Result<Payload, DecodeError> {
        let kind = PayloadId(reader.narrow()?);
        let info = self.payloads.get(usize::from(kind.0)).filter(|info| info.class == class);
        let recode = info.ok_or(DecodeError::Invalid("type number"))?.recode;
        Ok(Payload { kind, value: recode(reader.sized()?)? })
    }
}

/// An event, a command or a message, encoded.
#[derive(Clone, Debug)]
pub(crate) struct Payload {
    pub(crate) kind: PayloadId,
    pub(crate) value: Encoded,
}

impl Payload {
    /// Appends the type and the value, with "none" for each reference that `keep` refuses.
    pub(crate) fn write(&self, out: &mut Vec<u8>, keep: impl FnMut(Entity) -> bool) {
        out.put_varint(self.kind.0.into());
        put_masked(out, &self.value.bytes, self.value.references.iter().copied(), keep);
    }

    /// The value, if `kind` is this payload's type.
    pub(crate) fn decode<T: Net>(&self, kind: Option<PayloadId>) -> Option<T> {
        kind.filter(|&kind| kind == self.kind)?;
        decode_from(&self.value.bytes, Precision::Declared).ok()
    }
}
