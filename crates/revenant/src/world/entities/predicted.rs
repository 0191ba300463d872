//! The indexes that an Owner's `step` may write: those of its Predicted entities.

use crate::world::{IndexSet, World};

impl World {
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
        self.predicted = Some(IndexSet::default());
    }

    pub(crate) fn predict_index(&mut self, index: u32) {
        if let Some(predicted) = &mut self.predicted {
            predicted.insert(index);
        }
    }

    pub(crate) fn stop_predicting_index(&mut self, index: u32) {
        if let Some(predicted) = &mut self.predicted {
            predicted.remove(index);
        }
    }
}
