//! The indexes that an Owner's `step` may write: those of its Predicted entities.

use std::any::TypeId;

use crate::{
    id::Frame,
    world::{IndexSet, World, types::ColumnId},
};

impl World {
    pub(crate) fn is_an_owners(&self) -> bool {
        self.predicted.is_some()
    }

    pub(crate) fn is_predicted_index(&self, index: u32) -> bool {
        self.predicted.as_ref().is_some_and(|predicted| predicted.contains(index))
    }

    pub(crate) fn predicted_indexes(&self) -> impl Iterator<Item = u32> {
        self.predicted.iter().flat_map(|predicted| predicted.indexes())
    }

    /// Each page that has some, with their mask.
    pub(crate) fn predicted_pages(&self) -> impl Iterator<Item = (u32, u64)> {
        self.predicted.iter().flat_map(|predicted| predicted.pages())
    }

    /// Makes this the world of an Owner who predicts nothing.
    pub(crate) fn predict_nothing(&mut self) {
        for index in self.predicted.replace(IndexSet::default()).iter().flat_map(IndexSet::indexes)
        {
            self.lives.make_stale(index);
        }
    }

    pub(crate) fn predict_index(&mut self, index: u32) {
        if let Some(predicted) = &mut self.predicted {
            predicted.insert(index);
            self.lives.make_stale(index);
        }
    }

    pub(crate) fn stop_predicting_index(&mut self, index: u32) {
        if let Some(predicted) = &mut self.predicted {
            predicted.remove(index);
            self.lives.make_stale(index);
        }
    }

    /// Runs game code on an Owner, and counts the components that it uses as used in `frame`.
    pub(crate) fn noting_uses(&mut self, frame: Frame, run: impl FnOnce(&mut Self)) {
        self.components.usage.note_uses_in(Some(frame));
        run(self);
        self.components.usage.note_uses_in(None);
    }

    /// Notes that a frame runs in an engine, whose copies of the components leave no trace of their use.
    pub(crate) fn note_unseen_uses(&mut self) {
        self.has_idle_hook = false;
    }

    /// Notes that a game has left its `corrected` hook as it is by default.
    pub(crate) fn note_default_hook(&mut self, game: TypeId) {
        self.default_hook = Some(game);
    }

    /// Notes that the hook of this world's game has run. It may have called that of a game which it wraps.
    pub(crate) fn note_hook_ran(&mut self, game: TypeId) {
        self.has_idle_hook = self.default_hook.take() == Some(game);
    }

    /// Whether a replay from `frame` could come out differently for another value of a component. It could
    /// if `step` has used the component since, on any entity, or if the game has a hook to run first.
    pub(crate) fn replay_depends_on(&self, column: ColumnId, frame: Frame) -> bool {
        !self.has_idle_hook || self.components.usage.is_used_since(column, frame)
    }
}
