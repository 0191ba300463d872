//! Tuples: their members one after another, each with the field's hints.

use crate::id::Entity;
use crate::schema::derived::sum_lanes;
use crate::schema::hints::Accepts;
use crate::schema::net::width;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

impl Net for () {
    const LANES: Option<usize> = Some(0);

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Tuple(Vec::new()), hints)
    }

    #[inline]
    fn encode(&self, _: Hints, _: &mut Encoder<'_>) -> Result<(), ValueError> {
        Ok(())
    }

    #[inline]
    fn decode(_: Hints, _: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(())
    }

    #[inline(always)]
    fn dequantise(_: Hints, _: &[i32]) -> Option<Self> {
        Some(())
    }
}

/// Where the lanes of the next member start, which moves `next` past them.
#[inline(always)]
fn claim<T: Net>(next: &mut usize) -> usize {
    std::mem::replace(next, *next + width::<T>())
}

macro_rules! tuple {
    ($($member:ident $index:tt),+) => {
        impl<$($member: Net),+> Net for ($($member,)+) {
            const LANES: Option<usize> = sum_lanes(&[$($member::LANES),+]);
            const ACCEPTS: Accepts = A::ACCEPTS$(.and($member::ACCEPTS))+;

            fn shape(hints: Hints) -> Shape {
                Shape::new(Kind::Tuple(vec![$($member::shape(hints)),+]), hints)
            }

            #[inline]
            fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                $(self.$index.encode(hints, out).map_err(|e| e.within(concat!(".", $index)))?;)+
                Ok(())
            }

            #[inline]
            fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                Ok(($($member::decode(hints, input)?,)+))
            }

            fn lane_bits(hints: Hints, bits: &mut [u8]) {
                if Self::LANES.is_some() {
                    let mut next = 0;
                    $($member::lane_bits(hints, &mut bits[claim::<$member>(&mut next)..]);)+
                }
            }

            #[inline(always)]
            fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
                if let Some(count) = Self::LANES {
                    let lanes = &mut lanes[..count];
                    let mut next = 0;
                    $(self.$index.quantise(hints, &mut lanes[claim::<$member>(&mut next)..]);)+
                }
            }

            #[inline(always)]
            fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
                let lanes = lanes.get(..Self::LANES?)?;
                let mut next = 0;
                Some(($($member::dequantise(hints, &lanes[claim::<$member>(&mut next)..])?,)+))
            }

            #[inline]
            fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
                $(self.$index.nudge(hints, &from.$index, &to.$index, amount);)+
            }

            #[inline]
            fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
                $(self.$index.visit_references(visit);)+
            }

            #[inline]
            fn latch(&mut self, earlier: &Self) {
                $(self.$index.latch(&earlier.$index);)+
            }

            #[inline]
            fn subtract_sums(&mut self, other: &Self) {
                $(self.$index.subtract_sums(&other.$index);)+
            }

            #[inline]
            fn release(&mut self) {
                $(self.$index.release();)+
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
