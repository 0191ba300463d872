//! Making a keyframe while the match goes on.
//!
//! The frame is fixed at the start, and the pages are read from history later. So that history must be
//! kept until the end, and a page must be read before any of its dead is released.

use std::ops::Range;

use super::{
    error::SaveError,
    head::{Piece, write_head},
};
use crate::{
    bits::{Put, page_of},
    id::{Entity, Frame},
    schema::ValueError,
    timeline::Timeline,
    world::{ColumnId, IndexSet, LayerWriter, World, WorldError},
};

/// How much one update writes, in bytes. That takes a few milliseconds.
const WORK_PER_UPDATE: usize = 3 << 19;
/// The time that a value, or a look at one column of a page, takes beside its bytes.
const WORK_PER_VALUE: usize = 16;
const WORK_PER_COLUMN: usize = 32;
/// A piece ends with the page that takes it to this size.
const PIECE_BYTES: usize = 128 << 10;

pub(crate) struct Capture {
    /// The history that it has. The last of these is the keyframe's.
    frames: Range<Frame>,
    columns: Vec<ColumnId>,
    unwritten: IndexSet,
    layers: LayerWriter,
    /// The piece that is being filled, and those that have not been taken.
    piece: Vec<u8>,
    pieces: Vec<Vec<u8>>,
    failure: Option<ValueError>,
    is_finished: bool,
}

impl Capture {
    /// Fails if a keyframe would lose any state.
    pub(crate) fn check(world: &World) -> Result<(), SaveError> {
        let names = world.unsaved_state();
        if names.is_empty() { Ok(()) } else { Err(SaveError::Unsaved { names }) }
    }

    /// Begins a keyframe of the timeline's horizon.
    pub(crate) fn start(timeline: &Timeline) -> Result<Self, SaveError> {
        let world = &timeline.world;
        Self::check(world)?;
        let used =
            world.savable_columns().filter(|&(column, _)| world.any_column(column).is_used());
        let (columns, names): (Vec<ColumnId>, Vec<&String>) =
            used.map(|(column, info)| (column, &info.name)).unzip();
        let is_shared = |name: &&&String| {
            world.savable_columns().filter(|(_, info)| info.name == ***name).count() > 1
        };
        if let Some(&name) = names.iter().find(is_shared) {
            return Err(WorldError::NameClash(name.clone()).into());
        }
        Ok(Self {
            frames: timeline.oldest_needed()..timeline.horizon(),
            pieces: vec![write_head(timeline, &columns)?],
            columns,
            unwritten: world.pages_held(),
            layers: LayerWriter::default(),
            piece: Vec::new(),
            failure: None,
            is_finished: false,
        })
    }

    /// The first frame that the keyframe lacks.
    pub(crate) fn frame(&self) -> Frame {
        self.frames.end
    }

    /// The oldest frame of history that it still needs.
    pub(crate) fn oldest_needed(&self) -> Option<Frame> {
        (!self.is_finished).then_some(self.frames.start)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Call this before a dead entity's values are dropped.
    pub(crate) fn before_release(&mut self, entity: Entity, world: &World) {
        if self.unwritten.contains(page_of(entity.index())) {
            self.write_page(page_of(entity.index()), world);
        }
    }

    /// Does one update's share of the work.
    pub(crate) fn advance(&mut self, world: &World) -> Result<(), SaveError> {
        self.write_pages(WORK_PER_UPDATE, world)
    }

    /// Does all the rest.
    pub(crate) fn finish(&mut self, world: &World) -> Result<(), SaveError> {
        self.write_pages(usize::MAX, world)
    }

    fn write_pages(&mut self, mut work_left: usize, world: &World) -> Result<(), SaveError> {
        while work_left > 0 && self.failure.is_none() && !self.is_finished {
            let next = self.unwritten.indexes().next();
            if let Some(page) = next {
                work_left = work_left.saturating_sub(self.write_page(page, world));
            } else {
                self.end_piece();
                self.pieces.push(vec![Piece::End as u8]);
                self.is_finished = true;
            }
        }
        self.failure.clone().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Returns how much work it was.
    fn write_page(&mut self, page: u32, world: &World) -> usize {
        self.unwritten.remove(page);
        self.layers.out.clear();
        self.layers.values_written = 0;
        let written =
            world.write_layers(page, self.frames.clone(), &self.columns, &mut self.layers);
        self.failure = self.failure.take().or(written.err());
        if self.piece.is_empty() {
            self.piece.push(Piece::Pages as u8);
        }
        self.piece.put_varint(page.into());
        self.piece.put(&world.lives.alive_at(page, self.frame()).to_le_bytes());
        self.piece.put_sized(&self.layers.out);
        if self.piece.len() >= PIECE_BYTES {
            self.end_piece();
        }
        self.layers.out.len()
            + self.layers.values_written * WORK_PER_VALUE
            + self.columns.len() * WORK_PER_COLUMN
    }

    fn end_piece(&mut self) {
        if !self.piece.is_empty() {
            self.pieces.push(std::mem::take(&mut self.piece));
        }
    }

    /// The pieces that have been finished since the last call.
    pub(crate) fn take_pieces(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.pieces)
    }
}
