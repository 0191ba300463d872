//! The binary form's cursors, entry points and limits.
//!
//! The encoder enforces every limit that the decoder does, so what encodes also decodes.

use super::{DecodeError, Hints, Net, ValueCause, ValueError};
use crate::bits::{Put, Reader};

/// The most bytes that one value may take.
pub(crate) const VALUE_BYTES_MAX: usize = 1 << 20;
/// The size of an encoded `Entity`. All zeroes is `Entity::NONE`.
pub(crate) const REFERENCE_BYTES: usize = 6;
/// How deep boxes and collections may nest. A type can only contain itself through them.
pub(super) const DEPTH_MAX: u32 = 32;

/// The most heap memory that a value of this many encoded bytes may ask for. One byte can stand for
/// a large element, such as a `None` or a struct of skipped fields, so counts alone bound nothing.
fn memory_max(encoded_bytes: usize) -> usize {
    64 * encoded_bytes + (64 << 10)
}

/// Whether the binary form applies `precision` and `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Every bit survives.
    Exact,
    /// Fields are rounded as their attributes declare.
    Declared,
}

/// Where [`Net::encode`] writes.
#[derive(Debug)]
pub struct Encoder<'a> {
    pub(super) bytes: &'a mut Vec<u8>,
    pub(super) references: &'a mut Vec<u32>,
    pub(super) precision: Precision,
    start: usize,
    depth: u32,
    memory: usize,
}

impl Encoder<'_> {
    /// Whether it writes every bit, as for a Predicted entity, or what an Echo is given.
    #[inline]
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The hints that shape the bytes in this mode.
    #[inline(always)]
    pub(super) fn applied(&self, hints: Hints) -> Hints {
        if self.precision == Precision::Declared { hints } else { Hints::NONE }
    }

    /// Writes the length of a string or collection.
    #[inline]
    pub(super) fn length(&mut self, hints: Hints, length: usize) -> Result<(), ValueError> {
        match hints.max {
            Some(max) if length > max => Err(ValueError::new(ValueCause::OverMax { length, max })),
            _ if length > VALUE_BYTES_MAX => Err(ValueError::new(ValueCause::TooLarge)),
            _ => {
                self.bytes.put_varint(length as u64);
                Ok(())
            }
        }
    }

    /// Writes the contents of a box or collection that holds `memory` bytes on the heap.
    #[inline]
    pub(super) fn nested(
        &mut self,
        memory: usize,
        write: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        if self.depth == DEPTH_MAX {
            return Err(ValueError::new(ValueCause::TooDeep));
        }
        self.memory = self.memory.saturating_add(memory);
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }

    /// Writes one element of a collection, padded to a byte so that the input bounds every count.
    #[inline]
    pub(super) fn element(
        &mut self,
        write: impl FnOnce(&mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        let before = self.bytes.len();
        write(self)?;
        if self.bytes.len() == before {
            self.bytes.push(0);
        }
        self.check_size()
    }

    #[inline]
    fn check_size(&self) -> Result<(), ValueError> {
        if self.bytes.len() - self.start > VALUE_BYTES_MAX {
            return Err(ValueError::new(ValueCause::TooLarge));
        }
        Ok(())
    }

    #[inline]
    fn finish(&self) -> Result<(), ValueError> {
        self.check_size()?;
        if self.memory > memory_max(self.bytes.len() - self.start) {
            return Err(ValueError::new(ValueCause::TooSparse));
        }
        Ok(())
    }
}

/// Where [`Net::decode`] reads.
#[derive(Debug)]
pub struct Decoder<'a> {
    pub(super) reader: Reader<'a>,
    precision: Precision,
    depth: u32,
    memory_left: usize,
}

impl<'a> Decoder<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8], precision: Precision) -> Result<Self, DecodeError> {
        if bytes.len() > VALUE_BYTES_MAX {
            return Err(DecodeError::Invalid("size"));
        }
        let memory_left = memory_max(bytes.len());
        Ok(Self { reader: Reader::new(bytes), precision, depth: 0, memory_left })
    }

    /// The hints that shape the bytes in this mode.
    #[inline(always)]
    pub(super) fn applied(&self, hints: Hints) -> Hints {
        if self.precision == Precision::Declared { hints } else { Hints::NONE }
    }

    /// Reads the length of a string or collection, which is never more than the bytes left.
    #[inline]
    pub(super) fn length(&mut self, hints: Hints) -> Result<usize, DecodeError> {
        let length: usize = self.reader.narrow()?;
        match hints.max {
            Some(max) if length > max => Err(DecodeError::Invalid("length")),
            _ if length > self.reader.rest().len() => Err(DecodeError::Truncated),
            _ => Ok(length),
        }
    }

    /// Reads the contents of a box or collection that holds `memory` bytes on the heap.
    #[inline]
    pub(super) fn nested<T>(
        &mut self,
        memory: usize,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        if self.depth == DEPTH_MAX {
            return Err(DecodeError::Invalid("nesting depth"));
        }
        self.memory_left =
            self.memory_left.checked_sub(memory).ok_or(DecodeError::Invalid("size in memory"))?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads one element of a collection, and its padding.
    #[inline]
    pub(super) fn element<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let before = self.reader.rest().len();
        let element = read(self)?;
        if self.reader.rest().len() == before && self.reader.u8()? != 0 {
            return Err(DecodeError::Invalid("padding"));
        }
        Ok(element)
    }

    /// Reads whether an `Option` holds a value, which is then what comes next.
    #[inline]
    pub(super) fn is_some(&mut self, nullable: bool) -> Result<bool, DecodeError> {
        if !nullable {
            return bool::decode(Hints::NONE, self);
        }
        let none = self.reader.rest().starts_with(&[0; REFERENCE_BYTES]);
        if none {
            self.reader.take(REFERENCE_BYTES)?;
        }
        Ok(!none)
    }
}

/// Appends `value` to `bytes`, and the offset in `bytes` of each `Entity` in it to `references`, in
/// rising order. On an error both are left as they were.
#[inline]
pub(crate) fn encode_into<T: Net>(
    value: &T,
    precision: Precision,
    bytes: &mut Vec<u8>,
    references: &mut Vec<u32>,
) -> Result<(), ValueError> {
    encode_parts_into(precision, bytes, references, |out| value.encode(Hints::NONE, out))
        .map_err(|error| error.within(&T::shape(Hints::NONE).name()))
}

/// [`encode_into`] for the value that `write` gives.
#[inline(always)]
pub(super) fn encode_parts_into(
    precision: Precision,
    bytes: &mut Vec<u8>,
    references: &mut Vec<u32>,
    write: impl FnOnce(&mut Encoder<'_>) -> Result<(), ValueError>,
) -> Result<(), ValueError> {
    let start = bytes.len();
    let references_start = references.len();
    let mut out = Encoder { bytes, references, precision, start, depth: 0, memory: 0 };
    write(&mut out).and_then(|()| out.finish()).inspect_err(|_| {
        bytes.truncate(start);
        references.truncate(references_start);
    })
}

/// The bytes that `write` gives.
pub(super) fn encode_with(
    precision: Precision,
    write: impl FnOnce(&mut Encoder<'_>) -> Result<(), ValueError>,
) -> Result<Vec<u8>, ValueError> {
    let mut bytes: Vec<u8> = Vec::new();
    let references = &mut Vec::new();
    write(&mut Encoder {
        bytes: &mut bytes,
        references,
        precision,
        start: 0,
        depth: 0,
        memory: 0,
    })?;
    Ok(bytes)
}

/// Reads a value that takes up all of `bytes`.
#[inline]
pub(crate) fn decode_from<T: Net>(bytes: &[u8], precision: Precision) -> Result<T, DecodeError> {
    let mut input = Decoder::new(bytes, precision)?;
    let value = T::decode(Hints::NONE, &mut input)?;
    input.reader.finish()?;
    Ok(value)
}

/// The exact binary form of a value.
pub fn to_bytes<T: Net>(value: &T) -> Result<Vec<u8>, ValueError> {
    to_bytes_with(value, Precision::Exact)
}

/// The reverse of [`to_bytes`]. The bytes need not be trusted, and must all be used.
pub fn from_bytes<T: Net>(bytes: &[u8]) -> Result<T, DecodeError> {
    decode_from(bytes, Precision::Exact)
}

/// The binary form of a value in either mode.
pub fn to_bytes_with<T: Net>(value: &T, precision: Precision) -> Result<Vec<u8>, ValueError> {
    let mut bytes = Vec::new();
    encode_into(value, precision, &mut bytes, &mut Vec::new())?;
    Ok(bytes)
}

/// The reverse of [`to_bytes_with`] in the same mode.
pub fn from_bytes_with<T: Net>(bytes: &[u8], precision: Precision) -> Result<T, DecodeError> {
    decode_from(bytes, precision)
}
