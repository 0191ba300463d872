//! `Option` and `Box`, which pass their field's hints to what they hold.

use crate::id::Entity;
use crate::schema::derived::sum_lanes;
use crate::schema::hints::Accepts;
use crate::schema::net::width;
use crate::schema::shape::Kind;
use crate::schema::{DecodeError, Decoder, Encoder, Hints, Net, Shape, ValueError};

impl<T: Net> Net for Option<T> {
    const LANES: Option<usize> = sum_lanes(&[Some(1), T::LANES]);
    const ACCEPTS: Accepts = T::ACCEPTS;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Option { inner: Box::new(T::shape(hints)), nullable: T::NULLABLE }, hints)
    }

    #[inline]
    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        if !T::NULLABLE {
            out.bytes.push(u8::from(self.is_some()));
        }
        match self {
            Some(value) => value.encode(hints, out),
            None if T::NULLABLE => Entity::NONE.encode(hints, out),
            None => Ok(()),
        }
    }

    #[inline]
    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.is_some(T::NULLABLE)?.then(|| T::decode(hints, input)).transpose()
    }

    fn lane_bits(hints: Hints, bits: &mut [u8]) {
        if T::LANES.is_some() {
            bits[0] = 1;
            T::lane_bits(hints, &mut bits[1..]);
        }
    }

    #[inline(always)]
    fn quantise(&self, hints: Hints, lanes: &mut [i32]) {
        if T::LANES.is_some() {
            lanes[0] = i32::from(self.is_some());
            match self {
                Some(value) => value.quantise(hints, &mut lanes[1..]),
                None => lanes[1..=width::<T>()].fill(0),
            }
        }
    }

    #[inline(always)]
    fn dequantise(hints: Hints, lanes: &[i32]) -> Option<Self> {
        let (tag, lanes) = lanes.get(..Self::LANES?)?.split_first()?;
        if tag & 1 == 1 { T::dequantise(hints, lanes).map(Some) } else { Some(None) }
    }

    #[inline]
    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        if let (Some(value), Some(from), Some(to)) = (self, from, to) {
            value.nudge(hints, from, to, amount);
        }
    }

    #[inline]
    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        let Some(value) = self else { return };
        if !T::NULLABLE {
            return value.visit_references(visit);
        }
        let mut cleared = false;
        value.visit_references(&mut |entity| {
            visit(entity);
            cleared = entity.is_none();
        });
        if cleared {
            *self = None;
        }
    }

    #[inline]
    fn latch(&mut self, earlier: &Self) {
        if let (Some(value), Some(earlier)) = (self, earlier) {
            value.latch(earlier);
        }
    }

    #[inline]
    fn subtract_sums(&mut self, other: &Self) {
        if let (Some(value), Some(other)) = (self, other) {
            value.subtract_sums(other);
        }
    }

    #[inline]
    fn release(&mut self) {
        if let Some(value) = self {
            value.release();
        }
    }
}

// A box has no lanes: asking `T` for its own would never end for a recursive type.
impl<T: Net> Net for Box<T> {
    const ACCEPTS: Accepts = T::ACCEPTS;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Box(Box::new(T::shape(hints))), hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        out.nested(size_of::<T>(), |out| T::encode(self, hints, out))
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        input.nested(size_of::<T>(), |input| T::decode(hints, input).map(Self::new))
    }

    fn nudge(&mut self, hints: Hints, from: &Self, to: &Self, amount: f32) {
        T::nudge(self, hints, from, to, amount);
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        T::visit_references(self, visit);
    }

    fn latch(&mut self, earlier: &Self) {
        T::latch(self, earlier);
    }

    fn subtract_sums(&mut self, other: &Self) {
        T::subtract_sums(self, other);
    }

    fn release(&mut self) {
        T::release(self);
    }
}
