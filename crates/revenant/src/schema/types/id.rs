//! The library's own ids. An `Entity` has a fixed size, so that it can be masked in place.

use crate::bits::Put;
use crate::id::{Entity, Frame, OwnerId};
use crate::schema::shape::Kind;
use crate::schema::{
    DecodeError, Decoder, Encoder, Hints, Net, REFERENCE_BYTES, Shape, ValueError, derived,
};

impl Net for Entity {
    const NULLABLE: bool = true;

    fn shape(hints: Hints) -> Shape {
        Shape::new(Kind::Entity, hints)
    }

    #[inline]
    fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        out.references.push(out.bytes.len() as u32);
        out.bytes.put(&self.to_bits().to_le_bytes()[..REFERENCE_BYTES]);
        Ok(())
    }

    #[inline]
    fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(Self::new(input.reader.u32()?, input.reader.u16()?))
    }

    #[inline]
    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut Entity)) {
        visit(self);
    }
}

/// Implements an id by converting it to and from plain integers.
macro_rules! as_integers {
    ($id:ty as $plain:ty, shape: $shape:expr, split: $split:expr, join: $join:expr) => {
        impl Net for $id {
            const LANES: Option<usize> = <$plain>::LANES;

            fn shape(_: Hints) -> Shape {
                $shape
            }

            #[inline]
            fn encode(&self, _: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
                $split(*self).encode(Hints::NONE, out)
            }

            #[inline]
            fn decode(_: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
                <$plain>::decode(Hints::NONE, input).map($join)
            }

            fn lane_bits(_: Hints, bits: &mut [u8]) {
                <$plain>::lane_bits(Hints::NONE, bits);
            }

            #[inline(always)]
            fn quantise(&self, _: Hints, lanes: &mut [i32]) {
                $split(*self).quantise(Hints::NONE, lanes);
            }

            #[inline(always)]
            fn dequantise(_: Hints, lanes: &[i32]) -> Option<Self> {
                <$plain>::dequantise(Hints::NONE, lanes).map($join)
            }
        }
    };
}

as_integers!(
    Frame as u64,
    shape: u64::shape(Hints::NONE).renamed("Frame"),
    split: Frame::number,
    join: Frame::new
);

as_integers!(
    OwnerId as (u16, u16),
    shape: derived::struct_shape::<OwnerId>("OwnerId", &[], || {
        vec![("seat", u16::shape(Hints::NONE)), ("generation", u16::shape(Hints::NONE))]
    }),
    split: |id: OwnerId| (id.seat(), id.generation()),
    join: |(seat, generation)| OwnerId::new(seat, generation)
);
