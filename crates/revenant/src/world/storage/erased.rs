//! A column seen without its type, as history and the network use it.
//!
//! The calls on the snapshot path take a page or a block at a time, so that the loop over values
//! is compiled for the type and pays for one dynamic call.

use std::{
    any::{Any, TypeId, type_name},
    ops::Range,
};

use super::{
    column::Column,
    journal::HistoryMode,
    layers::{LayerRequest, LayerWriter},
    lives::Lives,
    sparse::IndexSet,
};
use crate::{
    bits::{DecodeError, PAGE, Put, Quad, bit_of, indexes, offset_of, page_of, vectorised},
    id::{CONSTRUCTS, Entity, Epoch, is_construct},
    schema::{Component, Hints, Precision, ValueError, decode_from, to_bytes},
    world::{
        calls::{DroppedCall, OutsideCall},
        types::{ChildOf, Encoded, quads_of},
    },
};

/// An `at` of `None` reads the present.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn present(&self, page: u32) -> u64;
    fn has(&self, index: u32, at: Option<Epoch>) -> bool;
    /// Removes a value, as a write that history and the change masks see.
    fn erase(&mut self, index: u32);
    /// Removes a value without a trace.
    fn discard(&mut self, index: u32);
    /// Removes a value and returns it, for [`AnyColumn::put_boxed`] on the same column.
    fn take_boxed(&mut self, index: u32) -> Option<Box<dyn Any + Send + Sync>>;
    fn put_boxed(&mut self, index: u32, value: Box<dyn Any + Send + Sync>);

    fn begin(&mut self, epoch: Epoch, mode: HistoryMode);
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    /// The present values of all that was written since `epoch` began.
    fn edits_since(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn ColumnEdits>>;
    /// Whether it has a value, now or in its history.
    fn is_used(&self) -> bool;

    fn write_layers(&self, request: &LayerRequest, out: &mut LayerWriter)
    -> Result<(), ValueError>;

    fn flush(&mut self, lives: &Lives);
    fn has_changes(&self) -> bool;
    /// Appends those of `among` that were written in these epochs, which have ended.
    fn written_among(&self, among: &IndexSet, epochs: Range<Epoch>, out: &mut Vec<u32>);
    /// The same for all indexes, of which some may be repeated.
    fn written_in(&self, epochs: Range<Epoch>, out: &mut Vec<u32>);
    /// Appends those of `among` that were written since the last flush.
    fn unflushed_among(&self, among: &IndexSet, out: &mut Vec<u32>);

    fn start_sending(&mut self);
    /// Moves out the pages and masks of what has changed since the last call.
    fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>);
    /// Writes the lanes of each value in these pages' masks, all of which are present, one after another.
    fn quantise_pages(&self, pages: &[(u32, u64)], quads: &mut [Quad]);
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

#[inline(always)]
fn quantise<T: Component>(value: &T, quads: &mut [Quad]) {
    quads.fill([0; 4]);
    value.quantise(Hints::NONE, &mut quads.as_flattened_mut()[..T::LANES.unwrap_or(0)]);
}

#[inline(always)]
pub(crate) fn dequantise<T: Component>(quads: &[Quad]) -> Option<T> {
    T::dequantise(Hints::NONE, quads.as_flattened().get(..T::LANES?)?)
}

/// Writes the lanes of each value in `mask`, one after another.
#[inline(always)]
fn quantise_page<T: Component>(column: &Column<T>, page: u32, mask: u64, quads: &mut [Quad]) {
    debug_assert_eq!(mask & !column.present(page), 0, "only present values have lanes");
    let Some(values) = column.values_of(page) else { return };
    for (index, quads) in indexes(page, mask).zip(quads.chunks_exact_mut(quads_of::<T>())) {
        if let Some(value) = &values[offset_of(index)] {
            quantise(value, quads);
        }
    }
}

/// Sets indexes that follow one another from their lanes, a page at a time.
#[inline(always)]
fn put_neighbours<T: Component>(column: &mut Column<T>, mut indexes: &[u32], mut quads: &[Quad]) {
    while let Some(&first) = indexes.first() {
        let count = indexes.len().min(PAGE - offset_of(first));
        let (values, rest) = quads.split_at(count * quads_of::<T>());
        let values = values.chunks_exact(quads_of::<T>()).map(dequantise);
        column.page_writer(page_of(first)).put_run(first, values);
        indexes = &indexes[count..];
        quads = rest;
    }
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

    fn has(&self, index: u32, at: Option<Epoch>) -> bool {
        self.get_maybe_at(index, at).is_some()
    }

    fn erase(&mut self, index: u32) {
        self.remove(index);
    }

    fn discard(&mut self, index: u32) {
        Column::discard(self, index);
    }

    fn take_boxed(&mut self, index: u32) -> Option<Box<dyn Any + Send + Sync>> {
        Some(Box::new(self.remove(index)?))
    }

    fn put_boxed(&mut self, index: u32, value: Box<dyn Any + Send + Sync>) {
        self.put(index, *value.downcast().expect("a value goes back to its own column"));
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
        if values.is_empty() {
            return None;
        }
        Some(Box::new(CopiedValues { values, may_name_undone: false }))
    }

    fn is_used(&self) -> bool {
        Column::is_used(self)
    }

    fn write_layers(
        &self,
        request: &LayerRequest,
        out: &mut LayerWriter,
    ) -> Result<(), ValueError> {
        out.write_column(self, request)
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

    fn written_in(&self, epochs: Range<Epoch>, out: &mut Vec<u32>) {
        out.extend(self.written_between(epochs.start, epochs.end));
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

    fn quantise_pages(&self, pages: &[(u32, u64)], quads: &mut [Quad]) {
        // This keeps the loops from being compiled for a component that has no lanes.
        if !T::FREQUENT {
            return;
        }
        // A short loop first lets the cache misses of scattered values overlap.
        let mut fetched: usize = 0;
        for &(page, mask) in pages.iter().filter(|&&(_, mask)| mask != !0) {
            let Some(values) = self.values_of(page) else { continue };
            fetched += indexes(0, mask).filter(|&at| values[offset_of(at)].is_some()).count();
        }
        std::hint::black_box(fetched);
        vectorised(
            #[inline(always)]
            || {
                let mut rest = quads;
                for &(page, mask) in pages {
                    let count = mask.count_ones() as usize * quads_of::<T>();
                    let Some(quads) = rest.split_off_mut(..count) else { return };
                    quantise_page(self, page, mask, quads);
                }
            },
        );
    }

    fn quantise(&self, index: u32, at: Option<Epoch>, quads: &mut [Quad]) -> bool {
        let Some(value) = self.get_maybe_at(index, at) else { return false };
        quantise(value, quads);
        true
    }

    fn put_lanes(&mut self, indexes: &[u32], quads: &[Quad]) {
        debug_assert!(T::FREQUENT, "only a frequent component has lanes");
        // This keeps the loop from being compiled for any other.
        if !T::FREQUENT {
            return;
        }
        let Some(&first) = indexes.first() else { return };
        // Unlike `all`, this has no branch, and so compares many at once.
        let skips = indexes.iter().zip(0..).map(|(index, step)| index.wrapping_sub(step) ^ first);
        if skips.fold(0, |any, skip| any | skip) == 0 {
            return vectorised(
                #[inline(always)]
                || put_neighbours(self, indexes, quads),
            );
        }
        let is_same_page = |a: &u32, b: &u32| page_of(*a) == page_of(*b);
        // A short loop first lets the cache misses of scattered values overlap.
        let firsts = indexes.chunk_by(is_same_page).map(|run| run[0]);
        std::hint::black_box(firsts.filter(|&index| self.get(index).is_some()).count());
        vectorised(
            #[inline(always)]
            || {
                let mut values = quads.chunks_exact(quads_of::<T>());
                for run in indexes.chunk_by(is_same_page) {
                    let mut writer = self.page_writer(page_of(run[0]));
                    for (&index, quads) in run.iter().zip(&mut values) {
                        if let Some(value) = dequantise(quads) {
                            writer.put(index, value);
                        }
                    }
                }
            },
        );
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
    /// Replaces each id with what `follow` gives, in the values too.
    fn follow(&mut self, follow: &dyn Fn(Entity) -> Entity);

    /// Writes to the column that they were made for. What has no place in this timeline is passed
    /// over, and appended to `dropped`.
    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives, dropped: &mut Vec<DroppedCall>);

    /// Appends them as a recording holds them: a count, and each entity with its exact value.
    fn encode(&self, out: &mut Vec<u8>) -> Result<(), ValueError>;
}

/// Edits that were copied out of a column.
struct CopiedValues<T> {
    values: Vec<(Entity, Option<T>)>,
    /// Whether a reference in them has ever become the stand-in of an undone birth.
    may_name_undone: bool,
}

impl<T: Component> CopiedValues<T> {
    /// A copy of a value to write, with none for each reference to an undone birth. `None` if the
    /// write is dropped for such a reference.
    fn resolve(&self, value: &T, dropped: &mut Vec<DroppedCall>) -> Option<T> {
        let mut value = value.duplicate()?;
        if !self.may_name_undone {
            return Some(value);
        }
        let is_parent = TypeId::of::<T>() == TypeId::of::<ChildOf>();
        let call = if is_parent { OutsideCall::SetParent } else { OutsideCall::ValueReference };
        let before = dropped.len();
        value.visit_references(&mut |target| {
            if target.is_stand_in() {
                dropped.push(DroppedCall { entity: std::mem::take(target), call });
            }
        });
        if is_parent && dropped.len() > before { None } else { Some(value) }
    }
}

impl<T: Component> ColumnEdits for CopiedValues<T> {
    fn follow(&mut self, follow: &dyn Fn(Entity) -> Entity) {
        for (entity, value) in &mut self.values {
            *entity = follow(*entity);
            let Some(value) = value else { continue };
            value.visit_references(&mut |target| {
                *target = follow(*target);
                self.may_name_undone |= target.is_stand_in();
            });
        }
    }

    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives, dropped: &mut Vec<DroppedCall>) {
        let column: &mut Column<T> =
            (column as &mut dyn Any).downcast_mut().expect("edits go to their own column");
        for &(entity, ref value) in &self.values {
            if !takes_edit(column, lives, entity) {
                dropped.push(DroppedCall { entity, call: OutsideCall::Write });
                continue;
            }
            match value {
                Some(value) => {
                    if let Some(value) = self.resolve(value, dropped) {
                        column.put(entity.index(), value);
                    }
                }
                // A Construct never loses its value.
                None if is_construct(entity.index()) => {}
                None => {
                    column.remove(entity.index());
                }
            }
        }
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), ValueError> {
        let mut count = 0;
        let mut changes = Vec::new();
        let mut scratch = Encoded::default();
        for (entity, value) in self.values.iter().filter(|(entity, _)| !entity.is_stand_in()) {
            let head = entity.to_bits() << 1;
            if let Some(value) = value {
                // These drops were noted when the values were applied.
                let Some(value) = self.resolve(value, &mut Vec::new()) else { continue };
                scratch.clear();
                scratch.append(&value, Precision::Exact)?;
                changes.put_varint(head | 1);
                changes.put_sized(&scratch.bytes);
            } else {
                changes.put_varint(head);
            }
            count += 1;
        }
        out.put_varint(count);
        out.put(&changes);
        Ok(())
    }
}

/// Whether a value from outside `step` has a place in this timeline. In a recording, it may be
/// for the id of a Construct of another type.
pub(in crate::world) fn takes_edit(column: &dyn AnyColumn, lives: &Lives, entity: Entity) -> bool {
    let index = entity.index();
    let has_one = || column.present(page_of(index)) & bit_of(index) != 0;
    lives.is_alive(entity) && (!CONSTRUCTS.contains(&index) || has_one())
}
