//! Where values are kept: columns of pages, and the journals that undo writes to them.
//!
//! Nothing here knows of `step`, of a match or of `World`. Sixty-four indexes make a *page*,
//! 64 pages make a *segment*, and a *column* holds the pages of one component type.

// Each module imports only those above it.
mod paging;

mod journal;

mod links;

mod follower;

mod column;

mod coding;

mod lives;

mod erased;

mod columns;

mod usage;

mod components;

mod resources;

pub(crate) use coding::codec::{Codec, Derived};
pub(crate) use coding::described::Described;
pub(super) use coding::layers::read_entry;
pub(crate) use coding::layers::{LayerRequest, LayerWriter};
pub(super) use column::Column;
pub(super) use components::{Components, LiftedLocal};
pub(crate) use erased::AnyColumn;
pub(super) use erased::{ColumnEdits, takes_edit};
pub(super) use journal::SharedJournal;
pub(crate) use journal::{HistoryMode, Stored};
pub(super) use links::Links;
pub(crate) use lives::{CommittedLives, Life, Lives, Site};
pub(super) use paging::directory::{Segment, Segments, SegmentsMut};
pub(super) use paging::page::{Page, WriteCells};
pub(crate) use paging::sparse::{IndexMap, IndexSet};
pub(super) use resources::{CopiedResource, ResourceEdit, Resources};
