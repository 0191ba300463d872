//! Sixty-four values of one component, and the masks that say what happened to them.

use std::cell::Cell;

use crate::bits::{PAGE, bit_of};

pub(in crate::world::storage) type Values<T> = Box<[Option<T>; PAGE]>;

pub(in crate::world::storage) fn no_values<T>() -> Values<T> {
    Box::new([const { None }; PAGE])
}

/// One cache line, beside the values. Only a column and its journal write it.
#[repr(align(64))]
pub(in crate::world) struct Page<T> {
    /// `None` exactly when `present` is zero.
    pub(in crate::world::storage) values: Option<Values<T>>,
    pub(in crate::world::storage) present: u64,
    pub(in crate::world::storage) writes: Writes,
    /// Written before the last flush, and after the one before it.
    pub(in crate::world::storage) changed: u64,
    /// Written and flushed, and not yet taken for a snapshot.
    pub(in crate::world::storage) unsent: u64,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { values: None, present: 0, writes: Writes::default(), changed: 0, unsent: 0 }
    }
}

impl<T> Page<T> {
    #[inline(always)]
    pub(in crate::world) fn values(&self) -> Option<&[Option<T>; PAGE]> {
        self.values.as_deref()
    }

    /// A bit for each entry that has a value.
    #[inline(always)]
    pub(in crate::world) fn present(&self) -> u64 {
        self.present
    }

    /// A bit for each entry that the last flush found written.
    #[inline(always)]
    pub(in crate::world) fn changed(&self) -> u64 {
        self.changed
    }
}

/// The marks that every write keeps up. They are an array so that the items of a query can share
/// them as cells, while a page at rest stays `Sync`.
#[derive(Default)]
pub(in crate::world::storage) struct Writes([u64; 4]);

const WRITTEN: usize = 0;
const SAVED: usize = 1;
const TOUCHED: usize = 2;
const NEWEST_UNDO: usize = 3;

impl Writes {
    #[inline]
    pub(in crate::world::storage) fn cells(&mut self) -> WriteCells<'_> {
        WriteCells(Cell::from_mut(&mut self.0).as_array_of_cells())
    }

    #[inline]
    pub(in crate::world::storage) fn newest_undo(&self) -> u64 {
        self.0[NEWEST_UNDO]
    }

    pub(in crate::world::storage) fn touched(&self) -> u64 {
        self.0[TOUCHED]
    }
}

/// A page's [`Writes`], shared by all who write to the page.
#[derive(Clone, Copy)]
pub(in crate::world) struct WriteCells<'a>(&'a [Cell<u64>; 4]);

impl<'a> WriteCells<'a> {
    /// Whether the journal must hear of a write to `index`, in a page that it has opened: the old
    /// value is not saved yet, or the page is not yet listed as touched.
    #[inline]
    pub(in crate::world::storage) fn needs_journal(self, index: u32) -> bool {
        self.saved().get() & bit_of(index) == 0 || self.touched().get() == 0
    }

    /// Notes a write to `index`.
    #[inline]
    pub(in crate::world::storage) fn mark(self, index: u32) {
        self.written().update(|written| written | bit_of(index));
        self.touched().update(|touched| touched | bit_of(index));
    }

    /// Written in the last epoch that opened the page.
    #[inline]
    pub(in crate::world::storage) fn written(self) -> &'a Cell<u64> {
        &self.0[WRITTEN]
    }

    /// Needs no more saving in that epoch.
    #[inline]
    pub(in crate::world::storage) fn saved(self) -> &'a Cell<u64> {
        &self.0[SAVED]
    }

    /// Written since the last flush.
    #[inline]
    pub(in crate::world::storage) fn touched(self) -> &'a Cell<u64> {
        &self.0[TOUCHED]
    }

    /// The number of the page's newest undo record, or zero.
    #[inline]
    pub(in crate::world::storage) fn newest_undo(self) -> &'a Cell<u64> {
        &self.0[NEWEST_UNDO]
    }
}
