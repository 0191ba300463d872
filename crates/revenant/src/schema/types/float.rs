//! Floats: as their bits, as a count of `precision` steps, or as a fraction of a turn.
//!
//! Rounding uses only compares, a multiply and an add, so it vectorises without SSE4.1 and gives
//! the same result on every platform.

use std::f64::consts::TAU;

use crate::bits::Put;
use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

const F32_STEPS_MAX: i32 = 1 << 30;
const F64_STEPS_MAX: i64 = 1 << 50;

/// The nearest integer within `±limit`, or zero for NaN. `limit` is at most 2^50. Ties go up, so
/// that every step stands for an interval of the same shape.
#[inline(always)]
pub(super) fn round(value: f64, limit: f64) -> i64 {
    // Floats near this one are 1 apart, so adding it leaves the integer in the low bits.
    const SHIFT: f64 = (3_u64 << 51) as f64;
    let value = if value.is_nan() { 0.0 } else { value };
    let value = if value < limit { value } else { limit };
    let value = if value > -limit { value } else { -limit };
    let shifted = value + SHIFT;
    let tie_went_down = value - (shifted - SHIFT) == 0.5;
    shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i64 + i64::from(tie_went_down)
}

/// [`round`] for the snapshot path, in fewer instructions. Before it rounds to a whole step it
/// rounds to 2^-20 of one.
#[inline(always)]
fn round_to_lane(steps: f64) -> i32 {
    // Floats near this one are 2^-20 apart, so adding it leaves fixed point in the low bits.
    const SHIFT: f64 = (3_u64 << 31) as f64 + 0.5;
    const LIMIT: f64 = F32_STEPS_MAX as f64;
    let steps = if steps.is_nan() { 0.0 } else { steps };
    let steps = if steps < LIMIT { steps } else { LIMIT };
    let steps = if steps > -LIMIT { steps } else { -LIMIT };
    ((steps + SHIFT).to_bits() >> 20) as i32 ^ i32::MIN
}

/// The bits of an angle that is quantised.
#[inline(always)]
fn angle_bits(hints: Hints) -> Option<u32> {
    hints.bits.filter(|bits| hints.angle && (1..32).contains(bits))
}

#[inline(always)]
fn to_lane(value: f32, hints: Hints) -> i32 {
    if let Some(bits) = angle_bits(hints) {
        let steps = f64::from(value) * (f64::from(1_u32 << bits) / TAU);
        round(steps, F64_STEPS_MAX as f64) as i32 & hints.mask() as i32
    } else if let Some(step) = hints.precision {
        round_to_lane(f64::from(value) * (1.0 / step))
    } else {
        value.to_bits() as i32
    }
}

#[inline(always)]
fn from_lane(lane: i32, hints: Hints) -> f32 {
    if let Some(bits) = angle_bits(hints) {
        let signed = lane << (32 - bits) >> (32 - bits);
        (f64::from(signed) * (TAU / f64::from(1_u32 << bits))) as f32
    } else if let Some(step) = hints.precision {
        (f64::from(lane.clamp(-F32_STEPS_MAX, F32_STEPS_MAX)) * step) as f32
    } else {
        f32::from_bits(lane as u32)
    }
}

impl Net for f32 {
    const LANES: Option<usize> = Some(1);
    const ACCEPTS: Accepts = Accepts { angle: true, bits_max: 31, ..Accepts::FLOAT };

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::F32, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        if angle_bits(out.applied(hints)).is_some() {
            out.bytes.put_varint(to_lane(*self, hints) as u64);
        } else if out.applied(hints).precision.is_some() {
            out.bytes.put_signed(to_lane(*self, hints).into());
        } else {
            out.bytes.put(&self.to_le_bytes());
        }
        Ok(())
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        if angle_bits(input.applied(hints)).is_some() {
            Ok(from_lane(u32::decode(hints, input)? as i32, hints))
        } else if input.applied(hints).precision.is_some() {
            Ok(from_lane(steps(input, F32_STEPS_MAX.into())? as i32, hints))
        } else {
            input.reader.u32().map(Self::from_bits)
        }
    }

    fn lane_bits(hints: Hints, bits: &mut [u8]) {
        bits[0] = angle_bits(hints).unwrap_or(32) as u8;
    }

    #[inline(always)]
    fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
        lanes[0] = to_lane(*self, hints);
    }

    #[inline(always)]
    fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
        Some(from_lane(*lanes.first()?, hints))
    }

    #[inline(always)]
    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        let mut jump = f64::from(*to) - f64::from(*from);
        if hints.angle {
            jump -= TAU * round(jump / TAU, F64_STEPS_MAX as f64) as f64;
        }
        if hints.glides(jump.abs()) && amount.is_finite() {
            *self = (f64::from(*self) + jump * f64::from(amount)) as f32;
        }
    }
}

impl Net for f64 {
    const LANES: Option<usize> = Some(2);
    const ACCEPTS: Accepts = Accepts::FLOAT;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::F64, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        match out.applied(hints).precision {
            Some(step) => out.bytes.put_signed(round(self / step, F64_STEPS_MAX as f64)),
            None => out.bytes.put(&self.to_le_bytes()),
        }
        Ok(())
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        match input.applied(hints).precision {
            Some(step) => Ok(steps(input, F64_STEPS_MAX)? as f64 * step),
            None => input.reader.u64().map(Self::from_bits),
        }
    }

    fn lane_bits(_: Hints, bits: &mut [u8]) {
        i64::lane_bits(Hints::NONE, bits);
    }

    #[inline(always)]
    fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
        let integer = match hints.precision {
            Some(step) => round(self / step, F64_STEPS_MAX as f64),
            None => self.to_bits() as i64,
        };
        integer.quantise(Hints::NONE, lanes);
    }

    #[inline(always)]
    fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
        let integer = i64::dequantise(Hints::NONE, lanes)?;
        Some(match hints.precision {
            Some(step) => integer.clamp(-F64_STEPS_MAX, F64_STEPS_MAX) as f64 * step,
            None => Self::from_bits(integer as u64),
        })
    }

    #[inline(always)]
    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        let jump = to - from;
        if hints.glides(jump.abs()) && amount.is_finite() {
            *self += jump * f64::from(amount);
        }
    }
}

#[inline]
fn steps(input: &mut Decoder<'_>, limit: i64) -> Result<i64, DecodeError> {
    let steps = input.reader.signed()?;
    if (-limit..=limit).contains(&steps) { Ok(steps) } else { Err(DecodeError::Invalid("number")) }
}
