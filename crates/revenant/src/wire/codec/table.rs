//! A table: one sent component, as both ends number and code it.

use std::{borrow::Cow, sync::Arc};

use super::Lanes;
use crate::{
    bits::{DecodeError, Quad},
    schema::{Precision, ValueMap},
    wire::Space,
    world::{ColumnId, World},
};

/// A sent component's number on the wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(pub(crate) u16);

impl TableId {
    pub(crate) fn place(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TableInfo {
    pub(crate) id: TableId,
    pub(crate) column: ColumnId,
    pub(crate) space: Space,
    /// `ControllerOnly`, and so only ever in a group.
    pub(crate) is_controller_only: bool,
    /// For a restricted component, the column that says who sees each value.
    pub(crate) viewers: Option<ColumnId>,
    /// Present for frequent data.
    pub(crate) lanes: Option<Lanes>,
    /// How many snapshots there are to each that has it.
    pub(crate) every: u32,
    pub(crate) interpolates: bool,
    pub(crate) has_references: bool,
    /// On an older Owner, if the component has gained fields. Values are kept in the form in which they arrive.
    pub(crate) map: Option<Arc<ValueMap>>,
}

impl TableInfo {
    #[inline]
    pub(crate) fn is_restricted(&self) -> bool {
        self.viewers.is_some()
    }
}

/// An Owner's way from the values that arrive to its world. It passes over a component that it lacks.
impl TableInfo {
    #[inline]
    pub(crate) fn is_known(&self) -> bool {
        self.column != ColumnId::NONE
    }

    /// A value in the form that this build gives it.
    #[inline]
    pub(crate) fn own_form<'a>(
        &self,
        bytes: &'a [u8],
        precision: Precision,
    ) -> Result<Cow<'a, [u8]>, DecodeError> {
        match &self.map {
            None => Ok(Cow::Borrowed(bytes)),
            Some(map) => map.bytes.apply(bytes, precision).map(Cow::Owned),
        }
    }

    #[inline]
    pub(crate) fn check(
        &self,
        world: &World,
        bytes: &[u8],
        precision: Precision,
    ) -> Result<(), DecodeError> {
        if !self.is_known() {
            return Ok(());
        }
        world.any_column(self.column).check(&self.own_form(bytes, precision)?, precision)
    }

    /// Writes a value that has been checked, or with `None` removes it.
    #[inline]
    pub(crate) fn put(
        &self,
        world: &mut World,
        index: u32,
        bytes: Option<&[u8]>,
        precision: Precision,
    ) {
        if !self.is_known() {
            return;
        }
        let column = world.any_column_mut(self.column);
        let Some(bytes) = bytes else { return column.erase(index) };
        let bytes = self.own_form(bytes, precision);
        if let Err(error) = bytes.and_then(|bytes| column.put_bytes(index, &bytes, precision)) {
            tracing::error!(%error, index, "a value that decoded on arrival does not any more");
        }
    }

    /// Sets each index from its lanes, which are one after another.
    #[inline]
    pub(crate) fn put_lanes(&self, world: &mut World, indexes: &[u32], quads: &[Quad]) {
        let Some(lanes) = self.lanes.as_ref().filter(|_| self.is_known()) else { return };
        let column = world.any_column_mut(self.column);
        let Some(map) = self.map.as_ref().and_then(|map| map.lanes.as_ref()) else {
            return column.put_lanes(indexes, quads);
        };
        for (&index, value) in indexes.iter().zip(quads.chunks_exact(lanes.quads())) {
            column.put_lanes(&[index], &map.apply(value));
        }
    }
}
