//! Payloads: events, commands and messages, which travel encoded and are no components.

use std::any::{TypeId, type_name};

use super::encoded::{Encoded, put_masked};
use crate::{
    bits::{DecodeError, Put},
    id::Entity,
    schema::{Hints, Net, Precision, Shape, decode_from},
};

/// What a type that is no component is registered as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PayloadClass {
    Event,
    Command,
    Message,
    /// It is never sent. It sorts last, so that it changes the number of no type that is.
    AuthorityCommand,
}

impl PayloadClass {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Command => "command",
            Self::Message => "message",
            Self::AuthorityCommand => "authority_command",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PayloadInfo {
    pub(crate) class: PayloadClass,
    pub(crate) name: String,
    pub(crate) shape: Shape,
    recode: fn(&[u8]) -> Result<Encoded, DecodeError>,
    type_id: TypeId,
}

impl PayloadInfo {
    pub(super) fn of<T: Net>(class: PayloadClass) -> Self {
        let shape = T::shape(Hints::NONE);
        let recode = |bytes: &[u8]| {
            let value: T = decode_from(bytes, Precision::Declared)?;
            Encoded::of(&value).map_err(|_| DecodeError::Invalid("value"))
        };
        Self { class, name: shape.name(), shape, recode, type_id: TypeId::of::<T>() }
    }

    pub(in crate::world) fn is<T: Net>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }

    pub(in crate::world) fn type_id(&self) -> TypeId {
        self.type_id
    }

    /// Decodes a value and encodes it again, which checks it and finds its references.
    pub(super) fn recode(&self, bytes: &[u8]) -> Result<Encoded, DecodeError> {
        (self.recode)(bytes)
    }
}

/// A payload type's number on the wire. Both ends agree on it once their schemas match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PayloadId(pub(crate) u16);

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
        if kind != Some(self.kind) {
            return None;
        }
        match decode_from(&self.value.bytes, Precision::Declared) {
            Ok(value) => Some(value),
            // A hand-written `Net` may refuse its own bytes, so this is no invariant of ours.
            Err(error) => {
                let name = type_name::<T>();
                tracing::error!(%error, name, "a payload cannot be decoded, and is passed over");
                None
            }
        }
    }
}
