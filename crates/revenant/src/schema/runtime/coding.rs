//! From a packed value to the binary form, and back. Encoding is also what checks packed bytes.

use super::{
    Packed,
    layout::{COUNT_BYTES, Layout, Node},
    leaf::{Leaf, Plain, with_leaf},
};
use crate::{
    bits::Put,
    schema::{DecodeError, Decoder, Encoder, Net, ValueCause, ValueError, derived},
};

pub(super) fn mispacked(problem: &'static str) -> ValueError {
    ValueError::new(ValueCause::Mispacked(problem))
}

pub(super) const TOO_SHORT: &str = "the bytes end too soon";
pub(super) const TOO_LONG: &str = "bytes are left over";

fn take<'a>(packed: &mut &'a [u8], size: usize) -> Result<&'a [u8], ValueError> {
    packed.split_off(..size).ok_or_else(|| mispacked(TOO_SHORT))
}

fn take_count(packed: &mut &[u8]) -> Result<usize, ValueError> {
    Ok(u32::read(take(packed, COUNT_BYTES)?) as usize)
}

fn append<T: Plain>(value: &T, packed: &mut Packed) {
    let start = packed.len();
    packed.resize(start + T::SIZE, 0);
    value.write(&mut packed[start..]);
}

impl Layout {
    /// Encodes a value that takes up all of `packed`.
    pub(in crate::schema) fn encode_whole(
        &self,
        mut packed: &[u8],
        out: &mut Encoder<'_>,
    ) -> Result<(), ValueError> {
        self.encode(&mut packed, out)?;
        if packed.is_empty() { Ok(()) } else { Err(mispacked(TOO_LONG)) }
    }

    fn encode(&self, packed: &mut &[u8], out: &mut Encoder<'_>) -> Result<(), ValueError> {
        match &self.node {
            Node::Leaf { leaf, hints, .. } => {
                let bytes = take(packed, self.size_min)?;
                if !leaf.is_valid(bytes) {
                    return Err(mispacked("its bytes are no value of its type"));
                }
                with_leaf!(leaf, T => T::read(bytes).encode(*hints, out))
            }
            Node::Enum { variants, .. } => {
                let variant = take_count(packed)?;
                if variant >= *variants as usize {
                    return Err(mispacked("the enum holds none of its variants"));
                }
                derived::encode_variant(variant, out);
                Ok(())
            }
            Node::String { hints } => {
                let length = take_count(packed)?;
                let text = take(packed, length)?;
                str::from_utf8(text).map_err(|_| mispacked("the text is not UTF-8"))?;
                out.length(*hints, length)?;
                out.bytes.put(text);
                Ok(())
            }
            Node::Array { element, length } => (0..*length)
                .try_for_each(|index| element.encode(packed, out).map_err(|error| error.at(index))),
            Node::List { element, hints } => {
                let length = take_count(packed)?;
                out.length(*hints, length)?;
                out.nested(length.saturating_mul(element.size_min), |out| {
                    (0..length).try_for_each(|index| {
                        out.element(|out| element.encode(packed, out))
                            .map_err(|error| error.at(index))
                    })
                })
            }
            Node::Record(fields) => fields.iter().try_for_each(|(name, field)| {
                field.encode(packed, out).map_err(|error| error.within(name).within("."))
            }),
        }
    }

    /// Appends the packed form of the next value.
    pub(super) fn decode(
        &self,
        input: &mut Decoder<'_>,
        packed: &mut Packed,
    ) -> Result<(), DecodeError> {
        match &self.node {
            Node::Leaf { leaf, hints, .. } => {
                with_leaf!(leaf, T => append(&T::decode(*hints, input)?, packed));
            }
            Node::Enum { variants, .. } => {
                append(&(derived::decode_variant(*variants as usize, input)? as u32), packed);
            }
            Node::String { hints } => {
                let text = String::decode(*hints, input)?;
                append(&(text.len() as u32), packed);
                packed.extend_from_slice(text.as_bytes());
            }
            Node::Array { element, length } => {
                for _ in 0..*length {
                    element.decode(input, packed)?;
                }
            }
            Node::List { element, hints } => {
                let length = input.length(*hints)?;
                append(&(length as u32), packed);
                input.nested(length.saturating_mul(element.size_min), |input| {
                    (0..length)
                        .try_for_each(|_| input.element(|input| element.decode(input, packed)))
                })?;
            }
            Node::Record(fields) => {
                for (_, field) in fields {
                    field.decode(input, packed)?;
                }
            }
        }
        Ok(())
    }
}
