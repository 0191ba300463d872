//! Sixty-four values of one component, and the masks that say what happened to them.

use std::cell::Cell;

use crate::bits::PAGE;

pub(in crate::world) type Values<T> = Box<[Option<T>; PAGE]>;

pub(in crate::world) fn no_values<T>() -> Values<T> {
    Box::new([const { None }; PAGE])
}

/// One cache line, beside the values.
#[repr(align(64))]
pub(crate) struct Page<T> {
    /// `None` exactly when `present` is zero.
    pub(in crate::world) values: Option<Values<T>>,
    pub(in crate::world) present: u64,
    pub(in crate::world) writes: Writes,
    /// Written before the last flush, and after the one before it.
    pub(in crate::world) changed: u64,
    /// Written and flushed, and not yet taken for a snapshot.
    pub(in crate::world) unsent: u64,
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self { values: None, present: 0, writes: Writes::default(), changed: 0, unsent: 0 }
    }
}

/// The marks that every write keeps up. They are an array so that the items of a query can share
/// them as cells, while a page at rest stays `Sync`.
#[derive(Default)]
pub(in crate::world) struct Writes([u64; 4]);

impl Writes {
    #[inline]
    pub(in crate::world) fn cells(&mut self) -> WriteCells<'_> {
        WriteCells(Cell::from_mut(&mut self.0).as_array_of_cells())
    }

    #[inline]
    pub(in crate::world) fn newest_undo(&self) -> u64 {
        self.0[3]
    }

    pub(in crate::world) fn touched(&self) -> u64 {
        self.0[2]
    }
}

#[derive(Clone, Copy)]
pub(in crate::world) struct WriteCells<'a>(&'a [Cell<u64>; 4]);

impl<'a> WriteCells<'a> {
    /// Written in the last epoch that opened the page.
    #[inline]
    pub(in crate::world) fn written(self) -> &'a Cell<u64> {
        &self.0[0]
    }

    /// Needs no more saving in that epoch.
    #[inline]
    pub(in crate::world) fn saved(self) -> &'a Cell<u64> {
        &self.0[1]
    }

    /// Written since the last flush.
    #[inline]
    pub(in crate::world) fn touched(self) -> &'a Cell<u64> {
        &self.0[2]
    }

    /// The number of the page's newest undo record, or zero.
    #[inline]
    pub(in crate::world) fn newest_undo(self) -> &'a Cell<u64> {
        &self.0[3]
    }
}
