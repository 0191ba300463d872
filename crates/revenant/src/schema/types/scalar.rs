//! Booleans, characters and strings.

use crate::bits::Put;
use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

impl Net for bool {
    const LANES: Option<usize> = Some(1);

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Bool, hints)
    }

    #[inline]
    fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        out.bytes.push(u8::from(*self));
        Ok(())
    }

    #[inline]
    fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        match input.reader.u8()? {
            byte @ 0..2 => Ok(byte == 1),
            _ => Err(DecodeError::Invalid("flag")),
        }
    }

    fn lane_bits(_: Hints, bits: &mut [u8]) {
        bits[0] = 1;
    }

    #[inline(always)]
    fn quantise(&self, _: Hints, lanes: &mut [i32]) {
        lanes[0] = i32::from(*self);
    }

    #[inline(always)]
    fn dequantise(_: Hints, lanes: &[i32]) -> Option<Self> {
        Some(lanes.first()? & 1 == 1)
    }
}

impl Net for char {
    const LANES: Option<usize> = Some(1);

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Char, hints)
    }

    #[inline]
    fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        u32::from(*self).encode(Hints::NONE, out)
    }

    #[inline]
    fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Self::from_u32(input.reader.narrow()?).ok_or(DecodeError::Invalid("character"))
    }

    fn lane_bits(_: Hints, bits: &mut [u8]) {
        bits[0] = 21;
    }

    #[inline(always)]
    fn quantise(&self, _: Hints, lanes: &mut [i32]) {
        lanes[0] = *self as i32;
    }

    #[inline(always)]
    fn dequantise(_: Hints, lanes: &[i32]) -> Option<Self> {
        Some(Self::from_u32(*lanes.first()? as u32).unwrap_or(Self::REPLACEMENT_CHARACTER))
    }
}

impl Net for String {
    const ACCEPTS: Accepts = Accepts::NOTHING.with_max();
    const MAY_REFER: bool = false;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::String, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        out.length(hints, self.len())?;
        out.bytes.put(self.as_bytes());
        Ok(())
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let length = input.length(hints)?;
        let text = str::from_utf8(input.reader.take(length)?);
        text.map(str::to_owned).map_err(|_| DecodeError::Invalid("text"))
    }
}
