//! The codec of a type that is described at run time, and the cells that hold its packed values.
//!
//! A small value of a fixed size lies in its page, so history copies a page of them with one `memcpy`.
//! Any other is shared between the column and its history.

use std::{marker::PhantomData, sync::Arc};

use super::codec::Codec;
use crate::{
    bits::{DecodeError, PAGE, Quad, indexes, offset_of},
    id::Entity,
    schema::{Packed, Precision, RuntimeType, ValueError},
    world::{
        storage::journal::Stored,
        types::{Encoded, quads_of},
    },
};

/// Holds one packed value, and perhaps bytes that mean nothing after it.
pub(crate) trait Cell: Stored + AsRef<[u8]> {
    fn zeroed(size: usize) -> Self;

    fn bytes_mut(&mut self) -> &mut [u8];

    /// A cell with the first `size` of these bytes.
    fn holding(bytes: &[u8], size: usize) -> Self {
        copy_exactly(&bytes[..size])
    }
}

fn copy_exactly<C: Cell>(packed: &[u8]) -> C {
    let mut cell = C::zeroed(packed.len());
    cell.bytes_mut()[..packed.len()].copy_from_slice(packed);
    cell
}

impl<const N: usize> Stored for [u8; N] {
    #[inline(always)]
    fn copied(&self) -> Option<Self> {
        Some(*self)
    }

    #[inline]
    fn copy_all(from: &[Option<Self>], to: &mut [Option<Self>]) {
        to.copy_from_slice(from);
    }
}

impl<const N: usize> Cell for [u8; N] {
    #[inline(always)]
    fn zeroed(_: usize) -> Self {
        [0; N]
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        self
    }

    #[inline(always)]
    fn holding(bytes: &[u8], size: usize) -> Self {
        // A copy of a known size is far cheaper, and in a batch there is nearly always enough to copy.
        bytes.first_chunk().copied().unwrap_or_else(|| copy_exactly(&bytes[..size]))
    }
}

impl Stored for Arc<[u8]> {
    fn copied(&self) -> Option<Self> {
        Some(Self::clone(self))
    }
}

impl Cell for Arc<[u8]> {
    fn zeroed(size: usize) -> Self {
        std::iter::repeat_n(0, size).collect()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        Self::make_mut(self)
    }
}

impl Stored for Packed {
    #[inline]
    fn copied(&self) -> Option<Self> {
        Some(Self::from_slice(self))
    }
}

impl Cell for Packed {
    #[inline]
    fn zeroed(size: usize) -> Self {
        Self::from_elem(0, size)
    }

    #[inline]
    fn bytes_mut(&mut self) -> &mut [u8] {
        self
    }
}

/// The codec of a [`RuntimeType`] whose values are kept in cells of type `C`.
pub(crate) struct Described<C> {
    described: RuntimeType,
    size: Option<usize>,
    quads: usize,
    cell: PhantomData<fn() -> C>,
}

impl<C> Described<C> {
    pub(crate) fn new(described: &RuntimeType) -> Self {
        let quads = quads_of(described.lanes());
        Self { described: described.clone(), size: described.size(), quads, cell: PhantomData }
    }

    pub(crate) fn described(&self) -> &RuntimeType {
        &self.described
    }
}

impl<C> Clone for Described<C> {
    fn clone(&self) -> Self {
        Self::new(&self.described)
    }
}

impl<C: Cell> Described<C> {
    #[inline(always)]
    fn bytes<'a>(&self, cell: &'a C) -> &'a [u8] {
        let bytes = cell.as_ref();
        &bytes[..self.size.unwrap_or(bytes.len())]
    }
}

impl<C: Cell> Codec for Described<C> {
    type Value = C;

    const MAY_BE_FREQUENT: bool = true;
    const IS_PACKED: bool = true;

    fn name(&self) -> &'static str {
        self.described.name()
    }

    fn is_frequent(&self) -> bool {
        self.described.is_frequent()
    }

    fn every(&self) -> u32 {
        self.described.snapshots_per_send()
    }

    #[inline(always)]
    fn quads(&self) -> usize {
        self.quads
    }

    fn quantise(&self, value: &C, quads: &mut [Quad]) {
        quads.fill([0; 4]);
        let values = std::iter::once(value.as_ref());
        self.described.quantise(values, quads.as_flattened_mut(), 4 * self.quads);
    }

    #[inline(always)]
    fn quantise_page(&self, values: &[Option<C>; PAGE], mask: u64, quads: &mut [Quad]) {
        quads.fill([0; 4]);
        let lanes = quads.as_flattened_mut();
        if mask == !0 {
            return self.described.quantise(
                values.iter().flatten().map(C::as_ref),
                lanes,
                4 * self.quads,
            );
        }
        let present = indexes(0, mask).filter_map(|index| values[offset_of(index)].as_ref());
        self.described.quantise(present.map(C::as_ref), lanes, 4 * self.quads);
    }

    #[inline(always)]
    fn dequantise(&self, quads: &[Quad]) -> Option<C> {
        let mut cell = C::zeroed(self.size?);
        self.described.dequantise(quads.as_flattened(), cell.bytes_mut())?;
        Some(cell)
    }

    fn encode(&self, value: &C, precision: Precision, out: &mut Encoded) -> Result<(), ValueError> {
        self.described.encode(self.bytes(value), precision, &mut out.bytes, &mut out.references)
    }

    fn decode(&self, bytes: &[u8], precision: Precision) -> Result<C, DecodeError> {
        Ok(copy_exactly(&self.described.decode(bytes, precision)?))
    }

    fn nudge(&self, value: &mut C, from: &C, to: &C, amount: f32) {
        self.described.nudge(value.bytes_mut(), from.as_ref(), to.as_ref(), amount);
    }

    fn visit_references(&self, value: &mut C, visit: &mut dyn FnMut(&mut Entity)) {
        self.described.visit_references(value.bytes_mut(), visit);
    }

    #[inline(always)]
    fn as_packed<'a>(&self, value: &'a C) -> Option<&'a [u8]> {
        Some(self.bytes(value))
    }

    #[inline(always)]
    fn pack(&self, bytes: &[u8]) -> Option<C> {
        Some(C::holding(bytes, self.size.unwrap_or(bytes.len())))
    }
}
