//! Payloads: events, commands and messages, which travel encoded and are no components.

use std::any::{TypeId, type_name};

use super::encoded::{Encoded, put_masked};
use crate::{
    bits::{DecodeError, Put},
    id::Entity,
    schema::{Hints, Net, Precision, RuntimeType, Shape, TypeKey, decode_from},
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
    recoder: Recoder,
    key: TypeKey,
}

#[derive(Clone, Debug)]
enum Recoder {
    Derived(fn(&[u8]) -> Result<Encoded, DecodeError>),
    Described(RuntimeType),
}

impl PayloadInfo {
    pub(super) fn of<T: Net>(class: PayloadClass) -> Self {
        let shape = T::shape(Hints::NONE);
        let recode = |bytes: &[u8]| {
            let value: T = decode_from(bytes, Precision::Declared)?;
            Encoded::of(&value).map_err(|_| DecodeError::Invalid("value"))
        };
        let key = TypeKey::Derived(TypeId::of::<T>());
        Self { class, name: shape.name(), shape, recoder: Recoder::Derived(recode), key }
    }

    pub(super) fn described(class: PayloadClass, described: &RuntimeType) -> Self {
        let shape = described.shape().clone();
        let recoder = Recoder::Described(described.clone());
        Self { class, name: shape.name(), shape, recoder, key: described.key() }
    }

    pub(in crate::world) fn key(&self) -> TypeKey {
        self.key
    }

    pub(in crate::world) fn is<T: Net>(&self) -> bool {
        self.key == TypeKey::Derived(TypeId::of::<T>())
    }

    /// Decodes a value and encodes it again, which checks it and finds its references.
    pub(super) fn recode(&self, bytes: &[u8]) -> Result<Encoded, DecodeError> {
        match &self.recoder {
            Recoder::Derived(recode) => recode(bytes),
            Recoder::Described(described) => {
                let packed = described.decode(bytes, Precision::Declared)?;
                Encoded::of_packed(described, &packed, Precision::Declared)
                    .map_err(|_| DecodeError::Invalid("value"))
            }
        }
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

    /// The packed value, if `kind` is this payload's type.
    pub(crate) fn unpack(
        &self,
        kind: Option<PayloadId>,
        described: &RuntimeType,
    ) -> Option<Vec<u8>> {
        if kind != Some(self.kind) {
            return None;
        }
        let packed = described.decode(&self.value.bytes, Precision::Declared);
        let name = described.name();
        let log = |error: &_| tracing::error!(%error, name, "a payload cannot be decoded, and is passed over");
        Some(packed.inspect_err(log).ok()?.into_vec())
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
