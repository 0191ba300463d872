//! Writing the recent history of each page, and playing it into an empty world.
//!
//! `step.seen` reads frames from before the horizon. So a match goes on exactly as it would have only
//! if it has those too.

use std::ops::Range;

use crate::{
    bits::{DecodeError, Reader, page_of},
    id::{AllocatorState, COMPONENTS, Entity, Epoch, Frame, is_construct},
    schema::{Precision, Translation, ValueError, from_bytes},
    world::{
        World,
        storage::{HistoryMode, IndexSet, LayerRequest, LayerWriter, read_entry},
        types::ColumnId,
    },
};

/// Where the values of a layer go.
#[derive(Clone, Debug)]
pub(crate) enum LayerTarget {
    Lives,
    /// With a translation if the type's bytes have changed.
    Column(ColumnId, Option<Translation>),
    /// The type has been retired.
    Nowhere,
}

/// One layer of a keyframe.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer<'a> {
    pub(crate) page: u32,
    /// The entities of the page that are alive in the end.
    pub(crate) alive: u64,
    pub(crate) target: &'a LayerTarget,
    pub(crate) entries: &'a [u8],
}

impl World {
    /// The pages in which anything but a component type is alive, or could live again. Each has one bit.
    pub(crate) fn pages_held(&self) -> IndexSet {
        let mut pages = IndexSet::default();
        for (page, mask) in self.lives.held_pages() {
            if mask != 0 && page > page_of(*COMPONENTS.end()) {
                pages.insert(page);
            }
        }
        pages
    }

    /// Writes the layers of a page's lives as column zero, and then those of `columns`.
    pub(crate) fn write_layers(
        &self,
        page: u32,
        frames: Range<Frame>,
        columns: &[ColumnId],
        out: &mut LayerWriter,
    ) -> Result<(), ValueError> {
        let alive = self.lives.alive_at(page, frames.end);
        let mut request = LayerRequest { page, alive, frames, column: 0 };
        self.lives.write_layers(&request, out)?;
        for &column in columns {
            request.column += 1;
            self.any_column(column).write_layers(&request, out)?;
        }
        Ok(())
    }

    /// The first index of the range that `spawn` draws from outside `step`.
    pub(crate) fn active_range_start(&self) -> u32 {
        self.ids.lock().first_index(self.active_range).unwrap_or_default()
    }

    /// Takes out what `Game::register` has spawned, since the keyframe has what became of it.
    pub(crate) fn begin_loading(&mut self) {
        // A timeline may have started at the keyframe's frame. The oldest layer is from before all history.
        self.begin(Epoch::outside(Frame::default()), HistoryMode::Off);
        let spawned = self.lives.holders().filter(|id| !COMPONENTS.contains(&id.index()));
        for entity in Vec::from_iter(spawned) {
            self.vacate(entity.index());
        }
    }

    /// Files the layers from here on under a frame.
    pub(crate) fn begin_loaded_frame(&mut self, frame: Frame) {
        self.begin(Epoch::step(frame), HistoryMode::ValuesAndPages);
    }

    pub(crate) fn load_layer(&mut self, layer: Layer<'_>) -> Result<(), DecodeError> {
        let mut reader = Reader::new(layer.entries);
        while !reader.is_empty() {
            let (index, value) = read_entry(&mut reader, layer.page, layer.alive)?;
            match (layer.target, value) {
                (LayerTarget::Nowhere, _) => {}
                (LayerTarget::Lives, Some(bytes)) => self.lives.start(index, from_bytes(bytes)?),
                (LayerTarget::Lives, None) => drop(self.lives.end(index)),
                (LayerTarget::Column(column, _), None) => self.any_column_mut(*column).erase(index),
                (LayerTarget::Column(column, translation), Some(bytes)) => {
                    if self.registry.info(*column).construct != is_construct(index) {
                        return Err(DecodeError::Invalid("Construct"));
                    }
                    let translated =
                        translation.as_ref().map(|to| to.apply(bytes, Precision::Exact));
                    let translated = translated.transpose()?;
                    let bytes = translated.as_deref().unwrap_or(bytes);
                    self.any_column_mut(*column).put_bytes(index, bytes, Precision::Exact)?;
                }
            }
        }
        Ok(())
    }

    /// Takes on the allocator, once the layers have made exactly `alive` so.
    pub(crate) fn finish_loading(
        &mut self,
        alive: &IndexSet,
        ids: AllocatorState,
        active_range_start: u32,
    ) -> Result<(), DecodeError> {
        const INVALID: DecodeError = DecodeError::Invalid("range of ids");
        if !alive.indexes().all(|index| self.lives.entity_at(index).is_some()) {
            return Err(DecodeError::Invalid("life"));
        }
        let layout = self.layout().ok_or(INVALID)?;
        self.ids.lock().restore(ids, layout, alive.indexes()).ok_or(INVALID)?;
        let active = self.range_of(Entity::new(active_range_start, 0)).ok_or(INVALID)?;
        self.set_range(active).map_err(|_| INVALID)?;
        self.release_unborn();
        Ok(())
    }
}
