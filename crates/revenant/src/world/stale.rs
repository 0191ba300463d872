//! What an [`Engine`](crate::Engine)'s copy of the world lacks. A world serves one engine.

use super::{World, types::ColumnId};
use crate::{
    bits::indexes,
    id::{COMPONENTS, Entity},
    schema::Component,
};

impl World {
    /// Whether `step` may write an entity or Construct: it is alive, and on an Owner it is Predicted.
    pub fn is_simulated(&self, entity: Entity) -> bool {
        let index = entity.index();
        self.lives.is_alive(entity)
            && !COMPONENTS.contains(&index)
            && self.predicted.as_ref().is_none_or(|predicted| predicted.contains(index))
    }

    /// Appends each index at which an entity may have become [simulated](Self::is_simulated) since the last
    /// call, or stopped being so. They ascend, and [`World::entity_at`] says what is there now.
    ///
    /// The first call gives all that are alive.
    pub fn take_stale_lives(&mut self, stale: &mut Vec<u32>) {
        stale.extend(self.lives.take_stale().indexes().filter(|index| !COMPONENTS.contains(index)));
    }

    /// Appends each simulated entity whose `T` was written, removed or rolled back since the last call, in id order.
    ///
    /// The first call gives all that have one. An entity that has only become simulated is not among them, so
    /// copy all of its components.
    pub fn take_stale<T: Component>(&mut self, stale: &mut Vec<Entity>) {
        if let Some(column) = self.column_of::<T>() {
            self.take_stale_of(column, stale);
        }
    }

    pub(super) fn take_stale_of(&mut self, column: ColumnId, stale: &mut Vec<Entity>) {
        for (page, mask) in self.any_column_mut(column).take_stale().pages() {
            let simulated = self.predicted.as_ref().map_or(!0, |predicted| predicted.mask(page));
            stale.extend(
                indexes(page, mask & simulated).filter_map(|index| self.lives.entity_at(index)),
            );
        }
    }

    /// Says that the engine has every `T` as it is here, as after it has written them itself.
    pub fn forget_stale<T: Component>(&mut self) {
        if let Some(column) = self.column_mut::<T>() {
            column.take_stale();
        }
    }
}
