//! Arrays: their elements one after another, each with the field's hints.

use crate::id::Entity;
use crate::schema::hints::Accepts;
use crate::schema::net::width;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

/// `array::from_fn` that stops at the first error.
#[inline(always)]
fn try_from_fn<T, E, const N: usize>(
    mut make: impl FnMut(usize) -> Result<T, E>,
) -> Result<[T; N], E> {
    let mut slots = [const { None }; N];
    for (index, slot) in slots.iter_mut().enumerate() {
        *slot = Some(make(index)?);
    }
    Ok(std::array::from_fn(|index| slots[index].take().expect("the loop fills every slot")))
}

impl<T: Net, const N: usize> Net for [T; N] {
    const LANES: Option<usize> = match T::LANES {
        Some(lanes) => Some(lanes * N),
        None => None,
    };
    const ACCEPTS: Accepts = T::ACCEPTS;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Array { element: Box::new(T::shape(hints)), length: N, axes: &[] }, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        for (index, element) in self.iter().enumerate() {
            element.encode(hints, out).map_err(|error| error.at(index))?;
        }
        Ok(())
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        try_from_fn(|_| T::decode(hints, input))
    }

    fn lane_bits(hints: Hints, bits: &mut [u8]) {
        for index in 0..N {
            T::lane_bits(hints, &mut bits[index * width::<T>()..]);
        }
    }

    #[inline(always)]
    fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
        let lanes = &mut lanes[..width::<Self>()];
        for (index, element) in self.iter().enumerate() {
            element.quantise(hints, &mut lanes[index * width::<T>()..]);
        }
    }

    #[inline(always)]
    fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
        let lanes = lanes.get(..Self::LANES?)?;
        try_from_fn(|index| T::dequantise(hints, &lanes[index * width::<T>()..]).ok_or(())).ok()
    }

    #[inline]
    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        for ((element, from), to) in self.iter_mut().zip(from).zip(to) {
            element.nudge(hints, from, to, amount);
        }
    }

    #[inline]
    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        for element in self {
            element.visit_references(visit);
        }
    }

    #[inline]
    fn latch(&mut self, earlier: &Self) {
        for (element, earlier) in self.iter_mut().zip(earlier) {
            element.latch(earlier);
        }
    }

    #[inline]
    fn subtract_sums(&mut self, other: &Self) {
        for (element, other) in self.iter_mut().zip(other) {
            element.subtract_sums(other);
        }
    }

    #[inline]
    fn release(&mut self) {
        for element in self {
            element.release();
        }
    }
}
