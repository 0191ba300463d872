//! How the values of a column are encoded, quantised and blended: by the code that a derive wrote, or
//! by a description. Whatever is generic over a [`Codec`] is written once for both.

use std::{any::type_name, marker::PhantomData};

use crate::{
    bits::{DecodeError, PAGE, Quad, indexes, offset_of},
    id::Entity,
    schema::{Component, Hints, Precision, ValueError, decode_from},
    world::{
        storage::journal::Stored,
        types::{Encoded, quads_of},
    },
};

pub(crate) trait Codec: Clone + Send + Sync + 'static {
    type Value: Stored;

    /// False if no type with this codec is frequent, which keeps the snapshot path from being compiled.
    const MAY_BE_FREQUENT: bool;

    /// Whether values are kept packed.
    const IS_PACKED: bool = false;

    fn name(&self) -> &'static str;

    fn is_frequent(&self) -> bool;

    /// See [`Component::EVERY`].
    fn every(&self) -> u32;

    /// How many quads hold one value.
    fn quads(&self) -> usize;

    fn quantise(&self, value: &Self::Value, quads: &mut [Quad]);

    /// Writes the lanes of each value in `mask`, one after another.
    #[inline(always)]
    fn quantise_page(&self, values: &[Option<Self::Value>; PAGE], mask: u64, quads: &mut [Quad]) {
        for (index, quads) in indexes(0, mask).zip(quads.chunks_exact_mut(self.quads())) {
            if let Some(value) = &values[offset_of(index)] {
                self.quantise(value, quads);
            }
        }
    }

    fn dequantise(&self, quads: &[Quad]) -> Option<Self::Value>;

    /// Appends a value. An error appends nothing.
    fn encode(
        &self,
        value: &Self::Value,
        precision: Precision,
        out: &mut Encoded,
    ) -> Result<(), ValueError>;

    fn decode(&self, bytes: &[u8], precision: Precision) -> Result<Self::Value, DecodeError>;

    fn nudge(&self, value: &mut Self::Value, from: &Self::Value, to: &Self::Value, amount: f32);

    fn visit_references(&self, value: &mut Self::Value, visit: &mut dyn FnMut(&mut Entity));

    fn exact_bytes(&self, value: &Self::Value) -> Result<Vec<u8>, ValueError> {
        let mut encoded = Encoded::default();
        self.encode(value, Precision::Exact, &mut encoded)?;
        Ok(encoded.bytes)
    }

    /// The packed form of a value that is kept so.
    #[inline(always)]
    fn as_packed<'a>(&self, _value: &'a Self::Value) -> Option<&'a [u8]> {
        None
    }

    /// The reverse, for bytes that have been checked. If the type has a size, more bytes may follow.
    #[inline(always)]
    fn pack(&self, _bytes: &[u8]) -> Option<Self::Value> {
        None
    }
}

/// The codec of a Rust type.
pub(crate) struct Derived<T>(PhantomData<fn() -> T>);

impl<T> Derived<T> {
    pub(crate) const CODEC: Self = Self(PhantomData);
}

impl<T> Clone for Derived<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Derived<T> {}

impl<T: Component> Codec for Derived<T> {
    type Value = T;

    const MAY_BE_FREQUENT: bool = T::FREQUENT;

    fn name(&self) -> &'static str {
        type_name::<T>()
    }

    #[inline(always)]
    fn is_frequent(&self) -> bool {
        T::FREQUENT
    }

    #[inline(always)]
    fn every(&self) -> u32 {
        T::EVERY
    }

    #[inline(always)]
    fn quads(&self) -> usize {
        quads_of(T::LANES)
    }

    #[inline(always)]
    fn quantise(&self, value: &T, quads: &mut [Quad]) {
        quads.fill([0; 4]);
        value.quantise(Hints::NONE, &mut quads.as_flattened_mut()[..T::LANES.unwrap_or(0)]);
    }

    #[inline(always)]
    fn dequantise(&self, quads: &[Quad]) -> Option<T> {
        T::dequantise(Hints::NONE, quads.as_flattened().get(..T::LANES?)?)
    }

    #[inline]
    fn encode(&self, value: &T, precision: Precision, out: &mut Encoded) -> Result<(), ValueError> {
        out.append(value, precision)
    }

    #[inline]
    fn decode(&self, bytes: &[u8], precision: Precision) -> Result<T, DecodeError> {
        decode_from(bytes, precision)
    }

    #[inline(always)]
    fn nudge(&self, value: &mut T, from: &T, to: &T, amount: f32) {
        value.nudge(Hints::NONE, from, to, amount);
    }

    fn visit_references(&self, value: &mut T, visit: &mut dyn FnMut(&mut Entity)) {
        value.visit_references(visit);
    }
}
