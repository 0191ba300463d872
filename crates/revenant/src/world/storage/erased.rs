//! A column seen without its type, as history and the network use it.
//!
//! The calls on the snapshot path take a page or a block at a time, so that the loop over values
//! is compiled for the type and pays for one dynamic call.

use std::any::Any;

use super::{column::Column, encoded::Encoded, journal::HistoryMode, lives::Lives};
use crate::{
    bits::{DecodeError, Quad, indexes, offset_of, page_of},
    id::{Entity, Epoch},
    schema::{Component, Hints, Precision, ValueError, decode_from, encode_into, to_bytes},
    world::history::edits::{Patch, TypedPatch},
};

/// An `at` of `None` reads the present.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn present(&self, page: u32) -> u64;
    fn erase(&mut self, index: u32);
    fn discard(&mut self, index: u32);

    fn begin(&mut self, epoch: Epoch, recording: HistoryMode);
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    /// The present values of all that was written since `epoch` began.
    fn patch(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn Patch>>;
    fn flush(&mut self, lives: &Lives);
    fn has_changes(&self) -> bool;

    fn start_sending(&mut self);
    /// Moves out the pages and masks of what has changed since the last call.
    fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>);
    /// Writes the lanes of each value in `mask`, all of which are present, one after another.
    fn quantise_page(&self, page: u32, mask: u64, quads: &mut [Quad]);
    /// Writes one value's lanes, if there is a value.
    fn quantise(&self, index: u32, at: Option<Epoch>, quads: &mut [Quad]) -> bool;
    /// Sets each index from its lanes, which are one after another.
    fn put_lanes(&mut self, indexes: &[u32], quads: &[Quad]);

    /// Appends one value, if there is one.
    fn encode(
        &self,
        index: u32,
        at: Option<Epoch>,
        precision: Precision,
        out: &mut Encoded,
    ) -> Result<bool, ValueError>;
    /// The exact bytes of what an Echo would get for the value, if there is one.
    fn as_received(&self, index: u32, keep: &mut dyn FnMut(Entity) -> bool) -> Option<Vec<u8>>;
    fn check(&self, bytes: &[u8], precision: Precision) -> Result<(), DecodeError>;
    fn put_bytes(
        &mut self,
        index: u32,
        bytes: &[u8],
        precision: Precision,
    ) -> Result<(), DecodeError>;
}

/// How many quads hold one value of `T`. A type without lanes still takes one, to keep strides
/// above zero.
pub(crate) const fn quads_of<T: Component>() -> usize {
    match T::LANES {
        Some(lanes @ 1..) => lanes.div_ceil(4),
        _ => 1,
    }
}

#[inline]
fn quantise<T: Component>(value: &T, quads: &mut [Quad]) {
    quads.fill([0; 4]);
    value.quantise(Hints::NONE, &mut quads.as_flattened_mut()[..T::LANES.unwrap_or(0)]);
}

#[inline]
pub(crate) fn dequantise<T: Component>(quads: &[Quad]) -> Option<T> {
    T::dequantise(Hints::NONE, quads.as_flattened().get(..T::LANES?)?)
}

impl<T: Component> Column<T> {
    fn get_maybe_at(&self, index: u32, at: Option<Epoch>) -> Option<&T> {
        at.map_or_else(|| self.get(index), |epoch| self.get_at(index, epoch))
    }
}

impl<T: Component> AnyColumn for Column<T> {
    fn present(&self, page: u32) -> u64 {
        Column::present(self, page)
    }

    fn erase(&mut self, index: u32) {
        self.remove(index);
    }

    fn discard(&mut self, index: u32) {
        Column::discard(self, index);
    }

    fn begin(&mut self, epoch: Epoch, recording: HistoryMode) {
        Column::begin(self, epoch, recording);
    }

    fn rewind(&mut self, epoch: Epoch) {
        Column::rewind(self, epoch);
    }

    fn forget_before(&mut self, epoch: Epoch) {
        Column::forget_before(self, epoch);
    }

    fn patch(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn Patch>> {
        self.close_epoch();
        let written = self
            .history()
            .since(epoch)
            .flat_map(|undo| indexes(page_of(undo.index), undo.written()));
        let values: Vec<_> = written
            .filter_map(|index| {
                Some((lives.holder(index)?, self.get(index).and_then(T::duplicate)))
            })
            .collect();
        (!values.is_empty()).then(|| Box::new(TypedPatch(values)) as Box<dyn Patch>)
    }

    fn flush(&mut self, lives: &Lives) {
        Column::flush(self);
        self.prune_links();
        let mut observers = std::mem::take(&mut self.observers);
        for observer in &mut observers {
            for index in self.changes().flat_map(|(number, page)| indexes(number, page.changed)) {
                if let Some((entity, value)) = lives.entity_at(index).zip(self.get(index)) {
                    observer(entity, value);
                }
            }
        }
        self.observers = observers;
    }

    fn has_changes(&self) -> bool {
        !self.changed_pages.is_empty()
    }

    fn start_sending(&mut self) {
        self.sent = true;
    }

    fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>) {
        for number in self.unsent_pages.drain(..) {
            if let Some(page) = self.pages.get_mut(number) {
                pages.push((number, std::mem::take(&mut page.unsent)));
            }
        }
    }

    fn quantise_page(&self, page: u32, mask: u64, quads: &mut [Quad]) {
        let Some(values) = self.pages.get(page).and_then(|page| page.values.as_ref()) else {
            return;
        };
        let each = |(value, quads): (&Option<T>, &mut [Quad])| {
            value.iter().for_each(|value| quantise(value, quads))
        };
        let quads = quads.chunks_exact_mut(quads_of::<T>());
        match mask {
            u64::MAX => values.iter().zip(quads).for_each(each),
            _ => {
                indexes(page, mask).map(|index| &values[offset_of(index)]).zip(quads).for_each(each)
            }
        }
    }

    fn quantise(&self, index: u32, at: Option<Epoch>, quads: &mut [Quad]) -> bool {
        self.get_maybe_at(index, at).map(|value| quantise(value, quads)).is_some()
    }

    fn put_lanes(&mut self, indexes: &[u32], quads: &[Quad]) {
        let values = indexes.iter().zip(quads.chunks_exact(quads_of::<T>()));
        let mut values =
            values.filter_map(|(&index, quads)| Some((index, dequantise::<T>(quads)?)));
        let mut next = values.next();
        while let Some((first, value)) = next {
            let mut writer = self.page_writer(page_of(first));
            writer.put(first, value);
            next = loop {
                match values.next() {
                    Some((index, value)) if page_of(index) == page_of(first) => {
                        writer.put(index, value)
                    }
                    other => break other,
                }
            };
        }
    }

    fn encode(
        &self,
        index: u32,
        at: Option<Epoch>,
        precision: Precision,
        out: &mut Encoded,
    ) -> Result<bool, ValueError> {
        let Some(value) = self.get_maybe_at(index, at) else { return Ok(false) };
        encode_into(value, precision, &mut out.bytes, &mut out.references).map(|()| true)
    }

    fn as_received(&self, index: u32, keep: &mut dyn FnMut(Entity) -> bool) -> Option<Vec<u8>> {
        let value = self.get(index)?;
        let received: T = if T::FREQUENT {
            let mut quads: Vec<Quad> = vec![[0; 4]; quads_of::<T>()];
            quantise(value, &mut quads);
            dequantise(&quads)?
        } else {
            let mut encoded = Encoded::of(value).ok()?;
            encoded.mask(keep);
            decode_from(&encoded.bytes, Precision::Declared).ok()?
        };
        to_bytes(&received).ok()
    }

    fn check(&self, bytes: &[u8], precision: Precision) -> Result<(), DecodeError> {
        decode_from::<T>(bytes, precision).map(drop)
    }

    fn put_bytes(
        &mut self,
        index: u32,
        bytes: &[u8],
        precision: Precision,
    ) -> Result<(), DecodeError> {
        decode_from(bytes, precision).map(|value| self.put(index, value))
    }
}
