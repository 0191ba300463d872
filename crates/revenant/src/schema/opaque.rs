//! `#[net(serde)]` fields: postcard's bytes behind their length.

use super::shape::Kind;
use super::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError};

/// A type that a `#[net(serde)]` field can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a `#[net(serde)]` field",
    note = "it needs `Serialize`, `Deserialize`, and the `serde` feature of `revenant`"
)]
pub trait Opaque: Sized {
    /// As `Net::shape`.
    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Opaque, hints)
    }

    /// As `Net::encode`.
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError>;

    /// As `Net::decode`.
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError>;
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Opaque for T {
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        let start = out.bytes.len();
        postcard::to_io(self, &mut *out.bytes)
            .map_err(|error| ValueError::new(super::ValueCause::Serde(error.to_string())))?;
        // The length is known only now, so it is written last and moved to the front.
        let length = out.bytes.len() - start;
        out.length(hints, length)?;
        out.bytes[start..].rotate_left(length);
        Ok(())
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let length = input.length(hints)?;
        let value = super::guard::deserialise(input.reader.take(length)?);
        value.ok_or(DecodeError::Invalid("serde field"))
    }
}
