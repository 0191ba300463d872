//! Where values are kept: columns of pages, and the journals that undo writes to them.
//!
//! Nothing here knows of `step`, of a match or of `World`. Sixty-four indexes make a *page*,
//! 64 pages make a *segment*, and a *column* holds the pages of one component type.

// Each module imports only those above it.
mod directory;

mod sparse;

mod page;

mod journal;

mod links;

mod follower;

mod column;

mod codec;

mod described;

mod layers;

mod lives;

mod erased;

mod columns;

mod usage;

mod components;

mod resources;

pub(crate) use codec::{Codec, Derived};
pub(super) use column::Column;
pub(super) use components::{Components, LiftedLocal};
pub(crate) use described::Described;
pub(super) use directory::{Segment, Segments, SegmentsMut};
pub(crate) use erased::AnyColumn;
pub(super) use erased::{ColumnEdits, takes_edit};
pub(super) use journal::SharedJournal;
pub(crate) use journal::{HistoryMode, Stored};
pub(super) use layers::read_entry;
pub(crate) use layers::{LayerRequest, LayerWriter};
pub(super) use links::Links;
pub(crate) use lives::{CommittedLives, Life, Lives, Site};
pub(super) use page::{Page, WriteCells};
pub(super) use resources::{CopiedResource, ResourceEdit, Resources};
pub(crate) use sparse::{IndexMap, IndexSet};
