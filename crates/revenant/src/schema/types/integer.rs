//! Integers. One or two bytes are written as they are, and wider types as varints.

use crate::bits::{Put, Reader};
use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

const OUT_OF_RANGE: DecodeError = DecodeError::Invalid("number");

/// Writes an integer of `width` bits. A signed one that is wider than 16 comes zigzagged.
#[inline(always)]
fn put(bytes: &mut Vec<u8>, width: u32, value: u128) {
    match width {
        8 => bytes.push(value as u8),
        16 => bytes.put(&(value as u16).to_le_bytes()),
        32 | 64 => bytes.put_varint(value as u64),
        _ => {
            bytes.put_varint(value as u64);
            bytes.put_varint((value >> 64) as u64);
        }
    }
}

#[inline(always)]
fn take(reader: &mut Reader<'_>, width: u32) -> Result<u128, DecodeError> {
    Ok(match width {
        8 => reader.u8()?.into(),
        16 => reader.u16()?.into(),
        32 | 64 => reader.varint()?.into(),
        _ => u128::from(reader.varint()?) | u128::from(reader.varint()?) << 64,
    })
}

/// The part of a jump to add, or `None` if the field does not glide.
#[inline]
fn advance(hints: Hints, jump: i128, amount: f32) -> Option<i128> {
    let jump = jump as f64;
    (hints.glides(jump.abs()) && amount.is_finite())
        .then(|| (jump * f64::from(amount)).round() as i128)
}

/// Implements an unsigned type, which is `$width` bits wide on the wire on every platform.
macro_rules! unsigned {
    ($($int:ty: $width:literal),*) => {$(
        impl Net for $int {
            const LANES: Option<usize> = Some(usize::div_ceil($width, 32));
            const ACCEPTS: Accepts =
                Accepts { bits_max: $width, lerp: $width <= 64, ..Accepts::NOTHING };

            fn shape(hints: Hints) -> Shape {
                Shape::new(Kind::Integer { signed: false, bits: $width }, hints)
            }

            #[inline]
            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                let value = *self as u128 & out.applied(hints).mask();
                put(out.bytes, $width, value);
                Ok(())
            }

            #[inline]
            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let value = take(&mut input.reader, $width)?;
                if value > input.applied(hints).mask() {
                    return Err(OUT_OF_RANGE);
                }
                Self::try_from(value).map_err(|_| OUT_OF_RANGE)
            }

            fn lane_bits(hints: Hints, bits: &mut [u8]) {
                let kept = hints.bits.unwrap_or($width);
                for (index, lane) in (0..).zip(&mut bits[..usize::div_ceil($width, 32)]) {
                    *lane = kept.saturating_sub(32 * index).clamp(1, 32) as u8;
                }
            }

            #[inline(always)]
            fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
                let value = *self as u128 & hints.mask();
                for (index, lane) in lanes[..usize::div_ceil($width, 32)].iter_mut().enumerate() {
                    *lane = (value >> (32 * index)) as i32;
                }
            }

            #[inline(always)]
            fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
                let lanes = lanes.get(..usize::div_ceil($width, 32))?.iter();
                let value = lanes.rfold(0, |high, lane| high << 32 | u128::from(*lane as u32));
                let kept = value & hints.mask() & u128::MAX >> (128 - $width);
                Some(Self::try_from(kept).unwrap_or(Self::MAX))
            }

            #[inline]
            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                let mut jump = (*to as i128).wrapping_sub(*from as i128);
                if let Some(bits @ 1..=64) = hints.bits {
                    jump = jump << (128 - bits) >> (128 - bits);
                }
                if let Some(step) = advance(hints, jump, amount) {
                    let moved = (*self as i128).saturating_add(step);
                    *self = match hints.bits {
                        Some(_) => (moved as u128 & hints.mask()) as Self,
                        None => Self::try_from(moved.max(0)).unwrap_or(Self::MAX),
                    };
                }
            }
        }
    )*};
}

unsigned!(u8: 8, u16: 16, u32: 32, u64: 64, usize: 64, u128: 128);

/// Implements a signed type, which is `$width` bits wide on the wire on every platform.
macro_rules! signed {
    ($($int:ty: $width:literal as $wire:ty),*) => {$(
        impl Net for $int {
            const LANES: Option<usize> = Some(usize::div_ceil($width, 32));
            const ACCEPTS: Accepts = Accepts { lerp: $width <= 64, ..Accepts::NOTHING };

            fn shape(hints: Hints) -> Shape {
                Shape::new(Kind::Integer { signed: true, bits: $width }, hints)
            }

            #[inline]
            fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                let value = *self as i128;
                let coded = if $width <= 16 { value } else { value << 1 ^ value >> 127 };
                put(out.bytes, $width, coded as u128);
                Ok(())
            }

            #[inline]
            fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                let coded = take(&mut input.reader, $width)?;
                if $width <= 16 {
                    return Ok(coded as Self);
                }
                Self::try_from((coded >> 1) as i128 ^ -((coded & 1) as i128))
                    .map_err(|_| OUT_OF_RANGE)
            }

            fn lane_bits(_: Hints, bits: &mut [u8]) {
                bits[..usize::div_ceil($width, 32)].fill(32);
            }

            #[inline(always)]
            fn quantise(&self, _: Hints, lanes: &mut [i32]) {
                // Each lane is signed, so the high ones stay zero while a small value crosses zero.
                let mut rest = *self as $wire;
                for lane in &mut lanes[..usize::div_ceil($width, 32)] {
                    *lane = rest as i32;
                    rest = rest.wrapping_sub(<$wire>::from(*lane)).unbounded_shr(32);
                }
            }

            #[inline(always)]
            fn dequantise(_: Hints, lanes: &[i32]) -> Option<Self> {
                let lanes = lanes.get(..usize::div_ceil($width, 32))?.iter();
                let value = lanes.rfold(0, |high: $wire, lane| {
                    high.unbounded_shl(32).wrapping_add(<$wire>::from(*lane))
                });
                Some(value.clamp(Self::MIN as $wire, Self::MAX as $wire) as Self)
            }

            #[inline]
            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                let jump = (*to as i128).wrapping_sub(*from as i128);
                if let Some(step) = advance(hints, jump, amount) {
                    let moved = (*self as i128).saturating_add(step);
                    *self = moved.clamp(Self::MIN as i128, Self::MAX as i128) as Self;
                }
            }
        }
    )*};
}

signed!(i8: 8 as i32, i16: 16 as i32, i32: 32 as i32);
signed!(i64: 64 as i64, isize: 64 as i64, i128: 128 as i128);
