//! A column seen without its type, as history and the network use it.
//!
//! The calls on the snapshot path take a page or a block at a time, so that the loop over values
//! is compiled for the type and pays for one dynamic call.

use std::{
    any::{Any, type_name},
    ops::Range,
};

use super::{column::Column, journal::HistoryMode, lives::Lives, sparse::IndexSet};
use crate::{
    bits::{DecodeError, Put, Quad, bit_of, indexes, offset_of, page_of},
    id::{CONSTRUCTS, Entity, Epoch, is_construct},
    schema::{Component, Hints, Precision, ValueError, decode_from, to_bytes},
    world::types::{Encoded, quads_of},
};

/// An `at` of `None` reads the present.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn present(&self, page: u32) -> u64;
    /// Removes a value, as a write that history and the change masks see.
    fn erase(&mut self, index: u32);
    /// Removes a value without a trace.
    fn discard(&mut self, index: u32);

    fn begin(&mut self, epoch: Epoch, mode: HistoryMode);
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    /// The present values of all that was written since `epoch` began.
    fn edits_since(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn ColumnEdits>>;
    fn flush(&mut self, lives: &Lives);
    fn has_changes(&self) -> bool;
    /// Appends those of `among` that were written in these epochs, which have ended.
    fn written_among(&self, among: &IndexSet, epochs: Range<Epoch>, out: &mut Vec<u32>);
    /// Appends those of `among` that were written since the last flush.
    fn unflushed_among(&self, among: &IndexSet, out: &mut Vec<u32>);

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

#[inline]
fn quantise<T: Component>(value: &T, quads: &mut [Quad]) {
    quads.fill([0; 4]);
    value.quantise(Hints::NONE, &mut quads.as_flattened_mut()[..T::LANES.unwrap_or(0)]);
}

#[inline]
pub(crate) fn dequantise<T: Component>(quads: &[Quad]) -> Option<T> {
    T::dequantise(Hints::NONE, quads.as_flattened().get(..T::LANES?)?)
}

/// Takes a value through the encoding that an Echo gets, and returns the result's exact bytes.
fn as_received<T: Component>(
    value: &T,
    keep: &mut dyn FnMut(Entity) -> bool,
) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
    let received: T = if T::FREQUENT {
        let mut quads: Vec<Quad> = vec![[0; 4]; quads_of::<T>()];
        quantise(value, &mut quads);
        let Some(received) = dequantise(&quads) else { return Ok(None) };
        received
    } else {
        let mut encoded = Encoded::of(value)?;
        encoded.mask(keep);
        decode_from(&encoded.bytes, Precision::Declared)?
    };
    Ok(Some(to_bytes(&received)?))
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

    fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        Column::begin(self, epoch, mode);
    }

    fn rewind(&mut self, epoch: Epoch) {
        Column::rewind(self, epoch);
    }

    fn forget_before(&mut self, epoch: Epoch) {
        Column::forget_before(self, epoch);
    }

    fn edits_since(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn ColumnEdits>> {
        let values = self.copy_written_since(epoch, |index| lives.holder(index));
        if values.is_empty() { None } else { Some(Box::new(CopiedValues(values))) }
    }

    fn flush(&mut self, lives: &Lives) {
        self.flush_and_notify(|index| lives.entity_at(index));
    }

    fn has_changes(&self) -> bool {
        Column::has_changes(self)
    }

    fn written_among(&self, among: &IndexSet, epochs: Range<Epoch>, out: &mut Vec<u32>) {
        Column::written_among(self, among, epochs, out);
    }

    fn unflushed_among(&self, among: &IndexSet, out: &mut Vec<u32>) {
        Column::unflushed_among(self, among, out);
    }

    fn start_sending(&mut self) {
        Column::start_sending(self);
    }

    fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>) {
        Column::take_unsent(self, pages);
    }

    fn quantise_page(&self, page: u32, mask: u64, quads: &mut [Quad]) {
        debug_assert_eq!(mask & !Column::present(self, page), 0, "only present values have lanes");
        let Some(values) = self.values_of(page) else { return };
        let each = |(value, quads): (&Option<T>, &mut [Quad])| {
            if let Some(value) = value {
                quantise(value, quads);
            }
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
        let Some(value) = self.get_maybe_at(index, at) else { return false };
        quantise(value, quads);
        true
    }

    fn put_lanes(&mut self, indexes: &[u32], quads: &[Quad]) {
        let values = indexes.iter().zip(quads.chunks_exact(quads_of::<T>()));
        let mut values =
            values.filter_map(|(&index, quads)| Some((index, dequantise::<T>(quads)?)));
        let mut next = values.next();
        // Each run of indexes in one page shares a writer.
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
        out.append(value, precision)?;
        Ok(true)
    }

    fn as_received(&self, index: u32, keep: &mut dyn FnMut(Entity) -> bool) -> Option<Vec<u8>> {
        as_received(self.get(index)?, keep).unwrap_or_else(|error| {
            let name = type_name::<T>();
            tracing::warn!(%error, name, index, "a value cannot be sent, so it counts as absent");
            None
        })
    }

    fn check(&self, bytes: &[u8], precision: Precision) -> Result<(), DecodeError> {
        decode_from::<T>(bytes, precision)?;
        Ok(())
    }

    fn put_bytes(
        &mut self,
        index: u32,
        bytes: &[u8],
        precision: Precision,
    ) -> Result<(), DecodeError> {
        self.put(index, decode_from(bytes, precision)?);
        Ok(())
    }
}

/// New values for one column, to be written again after a rollback. `None` removes a value.
pub(crate) trait ColumnEdits: Send + Sync {
    /// Writes to the column that they were made for. Entities that are dead are passed over.
    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives);

    /// Appends them as a recording holds them: a count, and each entity with its exact value.
    fn encode(&self, out: &mut Vec<u8>) -> Result<(), ValueError>;
}

/// Edits that were copied out of a column.
struct CopiedValues<T>(Vec<(Entity, Option<T>)>);

impl<T: Component> ColumnEdits for CopiedValues<T> {
    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives) {
        let column: &mut Column<T> =
            (column as &mut dyn Any).downcast_mut().expect("edits go to their own column");
        for (entity, value) in &self.0 {
            match value.as_ref().and_then(T::duplicate) {
                Some(value) if takes_edit(column, lives, *entity) => {
                    column.put(entity.index(), value)
                }
                // A Construct never loses its value.
                None if lives.is_alive(*entity) && !is_construct(entity.index()) => {
                    column.remove(entity.index());
                }
                _ => {}
            }
        }
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), ValueError> {
        out.put_varint(self.0.len() as u64);
        let mut scratch = Encoded::default();
        for (entity, value) in &self.0 {
            out.put_varint(entity.to_bits() << 1 | u64::from(value.is_some()));
            if let Some(value) = value {
                scratch.clear();
                scratch.append(value, Precision::Exact)?;
                out.put_sized(&scratch.bytes);
            }
        }
        Ok(())
    }
}

/// Whether a value from outside `step` has a place in this timeline. A replay may have given the
/// id of a Construct that `step` created to one of another type.
pub(in crate::world) fn takes_edit(column: &dyn AnyColumn, lives: &Lives, entity: Entity) -> bool {
    let index = entity.index();
    let has_one = || column.present(page_of(index)) & bit_of(index) != 0;
    lives.is_alive(entity) && (!CONSTRUCTS.contains(&index) || has_one())
}
