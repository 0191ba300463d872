//! A table: one sent component, as both ends number and code it.

use super::Lanes;
use crate::{wire::Space, world::ColumnId};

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
}

impl TableInfo {
    #[inline]
    pub(crate) fn is_restricted(&self) -> bool {
        self.viewers.is_some()
    }
}
