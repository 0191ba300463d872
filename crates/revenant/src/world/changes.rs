//! Knowing what changed: observers, change masks and markers.
//!
//! Every write, and every revert by a rollback, sets a bit. A flush turns the bits into the
//! world's changes, so all three ways report the net effect once and never see a replay.

use super::{World, error::WorldError, types::refuse_tag};
use crate::{bits::indexes, id::Entity, schema::Component};

impl World {
    /// Ends a round of changes: what was written since the last flush becomes what
    /// [`Changed`](super::Changed) matches, and observers hear of it.
    ///
    /// An Authority or Owner does this at the end of each update, and there the call does nothing.
    ///
    /// Every write counts, even one of an equal value or in a replay.
    pub fn flush(&mut self) {
        if !self.management.is_sealed() {
            self.flush_changes();
        }
    }

    pub(crate) fn flush_changes(&mut self) {
        self.lives.flush();
        self.components.flush(&self.lives);
    }

    /// Calls `observer` at each flush, once for each living entity whose `T` was set or written.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// world.observe::<Health>(|entity, health| println!("{entity} has {} left", health.0))?;
    /// world.spawn(Health(3))?;
    /// world.flush();
    /// # Ok::<(), Error>(())
    /// ```
    pub fn observe<T: Component>(
        &mut self,
        observer: impl FnMut(Entity, &T) + Send + Sync + 'static,
    ) -> Result<(), WorldError> {
        let column = self.registry.require::<T>("component")?;
        if let Some(column) = self.components.typed_mut(column) {
            column.observe(Box::new(observer));
        }
        Ok(())
    }

    /// Counts a component as changed, for a change that the world cannot see, such as one behind
    /// a shared pointer. Returns whether the entity has the component.
    pub fn modified<T: Component>(&mut self, entity: Entity) -> bool {
        self.get_mut::<T>(entity).is_some()
    }

    /// The pages of 64 indexes in which the last flush found `T` changed, ascending: the first
    /// index of each, and a bit for each index that changed.
    pub fn changed_pages<T: Component>(&self) -> impl Iterator<Item = (u32, u64)> {
        let column = self.column::<T>().filter(|_| !self.position.in_step());
        let pages = column.into_iter().flat_map(|column| column.changes());
        pages.map(|(number, page)| (number << 6, page.changed()))
    }

    /// The living entities whose `T` the last flush found changed and gone.
    ///
    /// It may also list one that only gained and lost its `T` between two flushes, or whose index was reused.
    pub fn removed<T: Component>(&self) -> impl Iterator<Item = Entity> {
        let column = self.column::<T>().filter(|_| !self.position.in_step());
        let pages = column.into_iter().flat_map(|column| column.changes());
        let gone =
            pages.flat_map(|(number, page)| indexes(number, page.changed() & !page.present()));
        gone.filter_map(|index| self.entity_at(index))
    }

    /// Turns a marker on or off. It sets one bit and moves no other component.
    pub fn toggle<T: Component + Default>(
        &mut self,
        entity: Entity,
        on: bool,
    ) -> Result<(), WorldError> {
        self.registry.require::<T>("component")?;
        refuse_tag::<T>()?;
        match (self.has::<T>(entity), on) {
            (false, true) => self.insert(entity, T::default()),
            _ if !self.is_alive(entity) => Err(WorldError::NoSuchEntity(entity)),
            (true, false) => {
                self.remove::<T>(entity);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
