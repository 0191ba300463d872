//! Rotations: four floats or, with `bits`, the smallest three parts and which one is left out.
//!
//! `q` and `-q` are one rotation, so the largest part is made positive and follows from the others,
//! which lie within ±1/√2.

use std::f64::consts::SQRT_2;

use glam::{Quat, Vec4};

use super::float::round;
use super::vector;
use crate::bits::Put;
use crate::schema::hints::Accepts;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

#[inline(always)]
fn part_bits(hints: Hints) -> Option<u32> {
    hints.bits.filter(|bits| (2..32).contains(bits))
}

/// The lane value of zero. The levels are symmetric about it, so the identity is exact.
#[inline(always)]
fn middle(bits: u32) -> i32 {
    (1 << (bits - 1)) - 1
}

#[inline(always)]
fn compress(rotation: Quat, bits: u32) -> [i32; 4] {
    let [x, y, z, w] = rotation.to_array().map(f64::from);
    let length = (x * x + y * y + z * z + w * w).sqrt();
    let usable = (length > 0.0) & (length < f64::INFINITY);
    let mut index = 3;
    let mut largest = w;
    for (candidate, part) in [(2, z), (1, y), (0, x)] {
        let larger = usable & (part.abs() > largest.abs());
        index = if larger { candidate } else { index };
        largest = if larger { part } else { largest };
    }
    // A quaternion that is no rotation scales every part to zero or NaN, which gives the identity.
    let limit = f64::from(middle(bits));
    let scale = (SQRT_2 * limit / length).copysign(largest);
    let lane = |part: f64| round(part * scale, limit) as i32 + middle(bits);
    [
        index,
        lane(if index < 1 { y } else { x }),
        lane(if index < 2 { z } else { y }),
        lane(if index < 3 { w } else { z }),
    ]
}

#[inline(always)]
fn expand([index, a, b, c]: [i32; 4], bits: u32) -> Quat {
    let middle = middle(bits);
    let part = |lane: i32| {
        f64::from(lane.clamp(0, 2 * middle) - middle) * (1.0 / (SQRT_2 * f64::from(middle)))
    };
    let a = part(a);
    let b = part(b);
    let c = part(c);
    let others = a * a + b * b + c * c;
    let largest = (1.0 - others).max(0.0).sqrt();
    let scale = 1.0 / others.max(1.0).sqrt();
    let parts = match index & 3 {
        0 => [largest, a, b, c],
        1 => [a, largest, b, c],
        2 => [a, b, largest, c],
        _ => [a, b, c, largest],
    };
    Quat::from_array(parts.map(|part| (part * scale) as f32))
}

fn packed_bytes(bits: u32) -> usize {
    (2 + 3 * bits as usize).div_ceil(8)
}

impl Net for Quat {
    const LANES: Option<usize> = Some(4);
    const ACCEPTS: Accepts = Accepts { bits_min: 2, bits_max: 31, ..Accepts::NUMBER };

    fn shape(hints: Hints) -> Shape {
        vector::shape::<f32>("Quat", 4, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        let Some(bits) = part_bits(out.applied(hints)) else {
            return self.to_array().encode(Hints::NONE, out);
        };
        let [index, parts @ ..] = compress(*self, bits).map(|lane| lane as u128);
        let packed = parts.iter().rfold(0, |high, part| high << bits | part) << 2 | index;
        out.bytes.put(&packed.to_le_bytes()[..packed_bytes(bits)]);
        Ok(())
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let Some(bits) = part_bits(input.applied(hints)) else {
            return Net::decode(Hints::NONE, input).map(Self::from_array);
        };
        let bytes = input.reader.take(packed_bytes(bits))?;
        let packed = bytes.iter().rfold(0, |high, byte| high << 8 | u128::from(*byte));
        if packed >> (2 + 3 * bits) != 0 {
            return Err(DecodeError::Invalid("rotation"));
        }
        let part = |place: u32| (packed >> (2 + place * bits) & hints.mask()) as i32;
        Ok(expand([packed as i32 & 3, part(0), part(1), part(2)], bits))
    }

    fn lane_bits(hints: Hints, bits: &mut [u8]) {
        let widths = part_bits(hints).map_or([32; 4], |part| [2, part, part, part]);
        bits[..4].copy_from_slice(&widths.map(|width| width as u8));
    }

    #[inline(always)]
    fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
        match part_bits(hints) {
            Some(bits) => lanes[..4].copy_from_slice(&compress(*self, bits)),
            None => self.to_array().quantise(Hints::NONE, lanes),
        }
    }

    #[inline(always)]
    fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
        match part_bits(hints) {
            Some(bits) => Some(expand(*lanes.first_chunk()?, bits)),
            None => Net::dequantise(Hints::NONE, lanes).map(Self::from_array),
        }
    }

    #[inline]
    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        if !hints.lerp {
            return;
        }
        let unit = |rotation: Quat| Vec4::from(rotation).try_normalize().map(Quat::from_vec4);
        let (Some(current), Some(from), Some(to)) = (unit(*self), unit(*from), unit(*to)) else {
            return;
        };
        let turn = to * from.conjugate();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        let angle = 2.0 * turn.xyz().length().atan2(turn.w);
        if let Some(axis) = turn.xyz().try_normalize()
            && hints.glides(angle.into())
            && (angle * amount).is_finite()
        {
            *self = Quat::from_axis_angle(axis, angle * amount) * current;
        }
    }
}
