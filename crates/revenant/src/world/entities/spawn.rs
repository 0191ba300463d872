//! The beginning and end of an entity's life.
//!
//! A despawn only buries the entity: its values stay in the columns, so a rollback revives it by
//! undoing one write. They go when the death is final and the entity is released.

use crate::{
    id::{COMPONENTS, Entity, RangeId, is_construct},
    world::{Bundle, HistoryMode, Life, World, WorldError},
};

impl World {
    /// Creates an entity with an id from the active range.
    ///
    /// In an Owner's `step` it creates nothing and returns [`Entity::NONE`], since only the
    /// Authority knows the id. [`Step::spawn_for`](crate::Step::spawn_for) is the predicted spawn.
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, WorldError> {
        bundle.check(&mut self.checker(false))?;
        let range = match &self.managed {
            Some(managed) if self.in_step => managed.step_range,
            _ => Some(self.active_range),
        };
        self.spawn_from(range, bundle)
    }

    pub(in crate::world) fn spawn_from<B: Bundle>(
        &mut self,
        range: Option<RangeId>,
        bundle: B,
    ) -> Result<Entity, WorldError> {
        let Some(range) = range else { return Ok(Entity::NONE) };
        let entity = self.ids.lock().take(range)?;
        self.spawn_as(entity, bundle);
        Ok(entity)
    }

    /// Gives life to an id that the allocator has handed out, with a bundle that has been checked.
    pub(crate) fn spawn_as<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        self.begin_life(entity, B::KIND);
        bundle.put(self, entity);
    }

    pub(in crate::world) fn begin_life(&mut self, entity: Entity, kind: u16) {
        let born = self.epoch.frame().number() as u32;
        if let Some(predicted) = &mut self.predicted {
            if self.in_step { predicted } else { &mut self.made_here }.insert(entity.index());
        }
        if self.recording != HistoryMode::Off {
            self.lives.births.push_back((self.epoch, entity));
            if self.keeps_edits() {
                self.life_edits.spawns.push((entity, kind));
            }
        }
        self.vacate(entity.index());
        self.drop_locals_of_others(entity);
        self.lives.start(entity.index(), Life { version: entity.version(), kind, born });
    }

    /// Counts what `Game::register` spawned, before there was a history, as born now.
    pub(crate) fn list_first_births(&mut self) {
        self.lives.births = self.shared_entities().map(|entity| (self.epoch, entity)).collect();
    }

    /// Clears what an earlier life has left at an index.
    pub(crate) fn vacate(&mut self, index: u32) {
        if self.lives.buried.remove(index).or(self.lives.end(index)).is_some() {
            self.columns_mut(false).for_each(|column| column.erase(index));
        }
    }

    /// Makes an entity alive without the allocator, as an Owner mirrors it. What the same id has
    /// left at the index stays.
    pub(crate) fn set_life(&mut self, index: u32, life: Life) {
        if self.lives.holder(index) != Some(Entity::new(index, life.version)) {
            self.vacate(index);
        }
        self.drop_locals_of_others(Entity::new(index, life.version));
        self.lives.buried.remove(index);
        self.lives.start(index, life);
    }

    /// Ends the life of an entity and of all its descendants. Returns whether it did.
    ///
    /// An Owner despawns only Predicted entities in `step`, and only local ones outside it.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        !is_construct(entity.index()) && self.end(entity)
    }

    /// Despawns an entity or destroys a Construct.
    pub(in crate::world) fn end(&mut self, entity: Entity) -> bool {
        // A tentative death may be undone, and this one must then stand in its place.
        if self.keeps_edits() && self.lives.holder(entity.index()) == Some(entity) {
            self.life_edits.despawns.push(entity);
        }
        if !self.may_despawn(entity) {
            return false;
        }
        self.end_life(entity);
        self.despawn_children(entity);
        true
    }

    pub(crate) fn despawn_children(&mut self, parent: Entity) {
        let mut orphans: Vec<Entity> = self.children(parent).collect();
        while let Some(orphan) = orphans.pop() {
            if self.may_despawn(orphan) {
                self.end_life(orphan);
                orphans.extend(self.children(orphan));
            }
        }
    }

    fn may_despawn(&self, entity: Entity) -> bool {
        let mirrored = !self.in_step && self.predicted.is_some() && !self.is_made_here(entity);
        let ours = !COMPONENTS.contains(&entity.index()) && !mirrored && self.may_write(entity);
        ours && self.lives.is_alive(entity)
    }

    /// Whether an Owner's user made this entity, and the Authority did not.
    pub(crate) fn is_made_here(&self, entity: Entity) -> bool {
        self.made_here.contains(entity.index())
    }

    fn end_life(&mut self, entity: Entity) {
        self.ids.lock().give_back(entity);
        self.bury(entity);
        match self.recording {
            HistoryMode::Off => self.release(entity),
            _ => self.lives.deaths.push_back((self.epoch, entity)),
        }
    }

    /// Ends a life and keeps its values.
    pub(crate) fn bury(&mut self, entity: Entity) {
        if let Some(life) = self.lives.life(entity) {
            self.lives.end(entity.index());
            self.lives.buried.put(entity.index(), life);
        }
    }

    /// Drops all that is left of a dead entity.
    pub(crate) fn release(&mut self, entity: Entity) {
        let index = entity.index();
        if self.lives.buried.get(index).is_some_and(|life| life.version == entity.version()) {
            self.lives.buried.discard(index);
            self.made_here.remove(index);
            self.columns_mut(false).for_each(|column| column.discard(index));
        }
        if !self.lives.is_alive(entity) {
            self.release_locals(entity);
        }
    }

    pub(crate) fn release_locals(&mut self, entity: Entity) {
        if self.local_holders.get(&entity.index()) == Some(&entity) {
            self.drop_locals(entity.index());
        }
    }

    /// Drops the `Local` components that another version has left at this entity's index.
    fn drop_locals_of_others(&mut self, entity: Entity) {
        if self.local_holders.get(&entity.index()).is_some_and(|&holder| holder != entity) {
            self.drop_locals(entity.index());
        }
    }

    pub(in crate::world) fn drop_locals(&mut self, index: u32) {
        if self.local_holders.remove(&index).is_some() {
            self.columns_mut(true).for_each(|column| column.discard(index));
        }
    }

    /// Drops the `Local` components of entities whose births a rollback has undone.
    pub(crate) fn release_unborn(&mut self) {
        let unborn = |entity: &Entity| self.lives.holder(entity.index()) != Some(*entity);
        let holders: Vec<Entity> = self.local_holders.values().copied().filter(unborn).collect();
        holders.into_iter().for_each(|entity| self.drop_locals(entity.index()));
    }
}
