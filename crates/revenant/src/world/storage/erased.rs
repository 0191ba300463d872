//! A column seen without its type, as history and the network use it.
//!
//! The calls on the snapshot path take a page or a block at a time, so that the loop over values
//! is compiled for the type and pays for one dynamic call.

use std::{
    any::{Any, TypeId},
    ops::Range,
};

use super::{
    coding::codec::{Codec, Derived},
    coding::layers::{LayerRequest, LayerWriter},
    column::Column,
    journal::{HistoryMode, Stored},
    lives::Lives,
    paging::sparse::IndexSet,
};
use crate::{
    bits::{DecodeError, PAGE, Put, Quad, bit_of, indexes, offset_of, page_of, vectorised},
    id::{CONSTRUCTS, Entity, Epoch, is_construct},
    schema::{Component, Precision, ValueError},
    world::{
        calls::{DroppedCall, OutsideCall},
        types::{ChildOf, Encoded},
    },
};

/// An `at` of `None` reads the present.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn present(&self, page: u32) -> u64;
    fn has(&self, index: u32, at: Option<Epoch>) -> bool;
    /// The lowest index from `first` on that has a value.
    fn next_present(&self, first: u32) -> Option<u32>;
    /// Each page that has values, with a bit for each, ascending.
    fn masks(&self) -> Vec<(u32, u64)>;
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
    /// Each page that the last flush found written, with a bit for each index, ascending.
    fn changed_masks(&self) -> Vec<(u32, u64)>;
    /// See [`Column::take_stale`].
    fn take_stale(&mut self) -> IndexSet;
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

    /// A value, if the column keeps its values packed and has one.
    fn packed(&self, index: u32, at: Option<Epoch>) -> Option<&[u8]>;
    /// Stores a checked value in such a column.
    fn put_packed(&mut self, index: u32, packed: &[u8]);
    /// The same for values of `size` bytes each. It stops at the first id that is no living entity, and returns it.
    fn put_packed_batch(
        &mut self,
        lives: &Lives,
        entities: &[Entity],
        values: &[u8],
        size: usize,
    ) -> Result<(), Entity>;
}

impl dyn AnyColumn {
    /// The column as one of `T`, if it is.
    #[inline]
    pub(in crate::world) fn typed<T: Component>(&self) -> Option<&Column<T>> {
        Some(&(self as &dyn Any).downcast_ref::<Coded<Derived<T>>>()?.column)
    }

    #[inline]
    pub(in crate::world) fn typed_mut<T: Component>(&mut self) -> Option<&mut Column<T>> {
        Some(&mut (self as &mut dyn Any).downcast_mut::<Coded<Derived<T>>>()?.column)
    }
}

/// A column with the codec of its values.
pub(super) struct Coded<C: Codec> {
    pub(super) column: Column<C::Value>,
    codec: C,
}

impl<C: Codec> Coded<C> {
    pub(super) fn new(codec: C) -> Self {
        Self { column: Column::new(), codec }
    }

    /// Sets indexes that follow one another from their lanes, a page at a time.
    #[inline(always)]
    fn put_neighbours(&mut self, mut indexes: &[u32], mut quads: &[Quad]) {
        let Self { column, codec } = self;
        while let Some(&first) = indexes.first() {
            let count = indexes.len().min(PAGE - offset_of(first));
            let (values, rest) = quads.split_at(count * codec.quads());
            let values = values.chunks_exact(codec.quads()).map(|quads| codec.dequantise(quads));
            column.page_writer(page_of(first)).put_run(first, values);
            indexes = &indexes[count..];
            quads = rest;
        }
    }

    /// Takes a value through the encoding that an Echo gets, and returns the result's exact bytes.
    fn receive(
        &self,
        value: &C::Value,
        keep: &mut dyn FnMut(Entity) -> bool,
    ) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
        let codec = &self.codec;
        let received = if codec.is_frequent() {
            let mut quads: Vec<Quad> = vec![[0; 4]; codec.quads()];
            codec.quantise(value, &mut quads);
            let Some(received) = codec.dequantise(&quads) else { return Ok(None) };
            received
        } else {
            let mut encoded = Encoded::default();
            codec.encode(value, Precision::Declared, &mut encoded)?;
            encoded.mask(keep);
            codec.decode(&encoded.bytes, Precision::Declared)?
        };
        Ok(Some(codec.exact_bytes(&received)?))
    }
}

impl<C: Codec> AnyColumn for Coded<C> {
    fn present(&self, page: u32) -> u64 {
        self.column.present(page)
    }

    fn has(&self, index: u32, at: Option<Epoch>) -> bool {
        self.column.get_maybe_at(index, at).is_some()
    }

    fn next_present(&self, first: u32) -> Option<u32> {
        self.column.next_present(first)
    }

    fn masks(&self) -> Vec<(u32, u64)> {
        self.column.masks().collect()
    }

    fn erase(&mut self, index: u32) {
        self.column.remove(index);
    }

    fn discard(&mut self, index: u32) {
        self.column.discard(index);
    }

    fn take_boxed(&mut self, index: u32) -> Option<Box<dyn Any + Send + Sync>> {
        Some(Box::new(self.column.remove(index)?))
    }

    fn put_boxed(&mut self, index: u32, value: Box<dyn Any + Send + Sync>) {
        self.column.put(index, *value.downcast().expect("a value goes back to its own column"));
    }

    fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        self.column.begin(epoch, mode);
    }

    fn rewind(&mut self, epoch: Epoch) {
        self.column.rewind(epoch);
    }

    fn forget_before(&mut self, epoch: Epoch) {
        self.column.forget_before(epoch);
    }

    fn edits_since(&mut self, epoch: Epoch, lives: &Lives) -> Option<Box<dyn ColumnEdits>> {
        let values = self.column.copy_written_since(epoch, |index| lives.holder(index));
        if values.is_empty() {
            return None;
        }
        Some(Box::new(CopiedValues { codec: self.codec.clone(), values, may_name_undone: false }))
    }

    fn is_used(&self) -> bool {
        self.column.is_used()
    }

    fn write_layers(
        &self,
        request: &LayerRequest,
        out: &mut LayerWriter,
    ) -> Result<(), ValueError> {
        out.write_column(&self.codec, &self.column, request)
    }

    fn flush(&mut self, lives: &Lives) {
        self.column.flush_and_notify(|index| lives.entity_at(index));
    }

    fn has_changes(&self) -> bool {
        self.column.has_changes()
    }

    fn changed_masks(&self) -> Vec<(u32, u64)> {
        self.column.changes().map(|(number, page)| (number, page.changed())).collect()
    }

    fn take_stale(&mut self) -> IndexSet {
        self.column.take_stale()
    }

    fn written_among(&self, among: &IndexSet, epochs: Range<Epoch>, out: &mut Vec<u32>) {
        self.column.written_among(among, epochs, out);
    }

    fn written_in(&self, epochs: Range<Epoch>, out: &mut Vec<u32>) {
        out.extend(self.column.written_between(epochs.start, epochs.end));
    }

    fn unflushed_among(&self, among: &IndexSet, out: &mut Vec<u32>) {
        self.column.unflushed_among(among, out);
    }

    fn start_sending(&mut self) {
        self.column.start_sending();
    }

    fn take_unsent(&mut self, pages: &mut Vec<(u32, u64)>) {
        self.column.take_unsent(pages);
    }

    fn quantise_pages(&self, pages: &[(u32, u64)], quads: &mut [Quad]) {
        // This keeps the loops from being compiled for a component that has no lanes.
        if !C::MAY_BE_FREQUENT {
            return;
        }
        let Self { column, codec } = self;
        // A short loop first lets the cache misses of scattered values overlap.
        let mut fetched: usize = 0;
        for &(page, mask) in pages.iter().filter(|&&(_, mask)| mask != !0) {
            let Some(values) = column.values_of(page) else { continue };
            fetched += indexes(0, mask).filter(|&at| values[offset_of(at)].is_some()).count();
        }
        std::hint::black_box(fetched);
        vectorised(
            #[inline(always)]
            || {
                let mut rest = quads;
                for &(page, mask) in pages {
                    debug_assert_eq!(
                        mask & !column.present(page),
                        0,
                        "only present values have lanes"
                    );
                    let count = mask.count_ones() as usize * codec.quads();
                    let Some(quads) = rest.split_off_mut(..count) else { return };
                    if let Some(values) = column.values_of(page) {
                        codec.quantise_page(values, mask, quads);
                    }
                }
            },
        );
    }

    fn quantise(&self, index: u32, at: Option<Epoch>, quads: &mut [Quad]) -> bool {
        let Some(value) = self.column.get_maybe_at(index, at) else { return false };
        self.codec.quantise(value, quads);
        true
    }

    fn put_lanes(&mut self, indexes: &[u32], quads: &[Quad]) {
        debug_assert!(self.codec.is_frequent(), "only a frequent component has lanes");
        // This keeps the loop from being compiled for any other.
        if !C::MAY_BE_FREQUENT {
            return;
        }
        let Some(&first) = indexes.first() else { return };
        // Unlike `all`, this has no branch, and so compares many at once.
        let skips = indexes.iter().zip(0..).map(|(index, step)| index.wrapping_sub(step) ^ first);
        if skips.fold(0, |any, skip| any | skip) == 0 {
            return vectorised(
                #[inline(always)]
                || self.put_neighbours(indexes, quads),
            );
        }
        let Self { column, codec } = self;
        let is_same_page = |a: &u32, b: &u32| page_of(*a) == page_of(*b);
        // A short loop first lets the cache misses of scattered values overlap.
        let firsts = indexes.chunk_by(is_same_page).map(|run| run[0]);
        std::hint::black_box(firsts.filter(|&index| column.get(index).is_some()).count());
        vectorised(
            #[inline(always)]
            || {
                let mut values = quads.chunks_exact(codec.quads());
                for run in indexes.chunk_by(is_same_page) {
                    let mut writer = column.page_writer(page_of(run[0]));
                    for (&index, quads) in run.iter().zip(&mut values) {
                        if let Some(value) = codec.dequantise(quads) {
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
        let Some(value) = self.column.get_maybe_at(index, at) else { return Ok(false) };
        self.codec.encode(value, precision, out)?;
        Ok(true)
    }

    fn as_received(&self, index: u32, keep: &mut dyn FnMut(Entity) -> bool) -> Option<Vec<u8>> {
        self.receive(self.column.get(index)?, keep).unwrap_or_else(|error| {
            let name = self.codec.name();
            tracing::warn!(%error, name, index, "a value cannot be sent, so it counts as absent");
            None
        })
    }

    fn check(&self, bytes: &[u8], precision: Precision) -> Result<(), DecodeError> {
        self.codec.decode(bytes, precision)?;
        Ok(())
    }

    fn put_bytes(
        &mut self,
        index: u32,
        bytes: &[u8],
        precision: Precision,
    ) -> Result<(), DecodeError> {
        self.column.put(index, self.codec.decode(bytes, precision)?);
        Ok(())
    }

    fn packed(&self, index: u32, at: Option<Epoch>) -> Option<&[u8]> {
        self.codec.as_packed(self.column.get_maybe_at(index, at)?)
    }

    fn put_packed(&mut self, index: u32, packed: &[u8]) {
        debug_assert!(C::IS_PACKED);
        if let Some(value) = self.codec.pack(packed) {
            self.column.put(index, value);
        }
    }

    fn put_packed_batch(
        &mut self,
        lives: &Lives,
        entities: &[Entity],
        values: &[u8],
        size: usize,
    ) -> Result<(), Entity> {
        debug_assert!(C::IS_PACKED && values.len() == entities.len() * size);
        // This keeps the loop from being compiled for a derived type.
        if !C::IS_PACKED {
            return Ok(());
        }
        let Self { column, codec } = self;
        let mut position: usize = 0;
        while let Some(&first) = entities.get(position) {
            let page = page_of(first.index());
            let alive = lives.page(page);
            if is_construct(first.index()) || !alive.has(first) {
                return Err(first);
            }
            let mut writer = column.page_writer(page);
            while let Some(&entity) = entities.get(position)
                && page_of(entity.index()) == page
                && alive.has(entity)
            {
                writer.put(entity.index(), codec.pack(&values[position * size..]).ok_or(entity)?);
                position += 1;
            }
        }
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
struct CopiedValues<C: Codec> {
    codec: C,
    values: Vec<(Entity, Option<C::Value>)>,
    /// Whether a reference in them has ever become the stand-in of an undone birth.
    may_name_undone: bool,
}

impl<C: Codec> CopiedValues<C> {
    /// A copy of a value to write, with none for each reference to an undone birth. `None` if the
    /// write is dropped for such a reference.
    fn resolve(&self, value: &C::Value, dropped: &mut Vec<DroppedCall>) -> Option<C::Value> {
        let mut value = value.copied()?;
        if !self.may_name_undone {
            return Some(value);
        }
        let is_parent = TypeId::of::<C::Value>() == TypeId::of::<ChildOf>();
        let call = if is_parent { OutsideCall::SetParent } else { OutsideCall::ValueReference };
        let before = dropped.len();
        self.codec.visit_references(&mut value, &mut |target| {
            if target.is_stand_in() {
                dropped.push(DroppedCall { entity: std::mem::take(target), call });
            }
        });
        if is_parent && dropped.len() > before { None } else { Some(value) }
    }
}

impl<C: Codec> ColumnEdits for CopiedValues<C> {
    fn follow(&mut self, follow: &dyn Fn(Entity) -> Entity) {
        for (entity, value) in &mut self.values {
            *entity = follow(*entity);
            let Some(value) = value else { continue };
            self.codec.visit_references(value, &mut |target| {
                *target = follow(*target);
                self.may_name_undone |= target.is_stand_in();
            });
        }
    }

    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives, dropped: &mut Vec<DroppedCall>) {
        let coded: &mut Coded<C> =
            (column as &mut dyn Any).downcast_mut().expect("edits go to their own column");
        for &(entity, ref value) in &self.values {
            if !takes_edit(coded, lives, entity) {
                dropped.push(DroppedCall { entity, call: OutsideCall::Write });
                continue;
            }
            match value {
                Some(value) => {
                    if let Some(value) = self.resolve(value, dropped) {
                        coded.column.put(entity.index(), value);
                    }
                }
                // A Construct never loses its value.
                None if is_construct(entity.index()) => {}
                None => {
                    coded.column.remove(entity.index());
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
                self.codec.encode(&value, Precision::Exact, &mut scratch)?;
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
