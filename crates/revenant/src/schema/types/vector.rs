//! glam's vectors. They are arrays, except that `teleport` measures the whole vector's jump.

use glam::{IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4};

use crate::schema::hints::Accepts;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

pub(super) fn shape<T: Net>(name: &'static str, length: usize, hints: Hints) -> Shape {
    const AXES: &[&str] = &["x", "y", "z", "w"];
    let element = Box::new(T::shape(hints));
    Shape::new(Kind::Array { element, length, axes: &AXES[..length] }, hints).renamed(name)
}

/// The length of a jump. Along an axis with `bits`, it is the short way round.
#[inline(always)]
fn distance<T: Into<f64>, const N: usize>(hints: Hints, from: [T; N], to: [T; N]) -> f64 {
    let squares = from.into_iter().zip(to).map(|(from, to)| {
        let mut jump = (to.into() - from.into()).abs();
        if hints.bits.is_some() {
            let turn = hints.mask() as f64 + 1.0;
            jump = (jump % turn).min(turn - jump % turn);
        }
        jump * jump
    });
    squares.sum::<f64>().sqrt()
}

macro_rules! vectors {
    ($element:ty, $accepts:expr, $($vector:ident: $length:literal),+) => {$(
        impl Net for $vector {
            const LANES: Option<usize> = Some($length);
            const ACCEPTS: Accepts = $accepts;

            fn shape(hints: Hints) -> Shape {
                shape::<$element>(stringify!($vector), $length, hints)
            }

            #[inline]
            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                self.to_array().encode(hints, out)
            }

            #[inline]
            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                Net::decode(hints, input).map(Self::from_array)
            }

            fn lane_bits(hints: Hints, bits: &mut [u8]) {
                <[$element; $length]>::lane_bits(hints, bits);
            }

            #[inline(always)]
            fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
                self.to_array().quantise(hints, lanes);
            }

            #[inline(always)]
            fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
                Net::dequantise(hints, lanes).map(Self::from_array)
            }

            #[inline(always)]
            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                let mut moved = self.to_array();
                let from = from.to_array();
                let to = to.to_array();
                if hints.glides(distance(hints, from, to)) {
                    moved.nudge(hints, &from, &to, amount);
                    *self = Self::from_array(moved);
                }
            }
        }
    )+};
}

vectors!(f32, Accepts::FLOAT, Vec2: 2, Vec3: 3, Vec3A: 3, Vec4: 4);
vectors!(i32, i32::ACCEPTS, IVec2: 2, IVec3: 3, IVec4: 4);
vectors!(u32, u32::ACCEPTS, UVec2: 2, UVec3: 3, UVec4: 4);
