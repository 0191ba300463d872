//! The beginning and end of an entity's life.
//!
//! A despawn only buries the entity: its values stay in the columns, so a rollback revives it by
//! undoing one write. They go when the death is final and the entity is released.

use std::panic::Location;

use super::{bundle::Bundle, checker::Target};
use crate::{
    id::{COMPONENTS, Entity, RangeId, is_construct},
    world::{
        World,
        error::WorldError,
        storage::{Life, Site},
    },
};

impl World {
    /// Creates an entity with an id from the active range.
    ///
    /// In an Owner's `step` it creates nothing and returns [`Entity::NONE`], since only the
    /// Authority knows the id. [`Step::spawn_for`](crate::Step::spawn_for) is the predicted spawn.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ship = world.spawn((Position(Vec2::ZERO), Health(3)))?;
    /// assert_eq!(world.get(ship), Some(&Health(3)));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, WorldError> {
        bundle.check(&mut self.checker(Target::Entity))?;
        self.spawn_from(self.spawning_range(), bundle, Some(Location::caller()))
    }

    /// The range that [`World::spawn`] draws from now. An Owner's `step` has none.
    pub(in crate::world) fn spawning_range(&self) -> Option<RangeId> {
        if self.position.in_step() && self.management.side().is_some() {
            self.management.step_range()
        } else {
            Some(self.active_range)
        }
    }

    /// Spawns a bundle that has been checked. Without a range it does nothing, and returns `NONE`.
    pub(super) fn spawn_from<B: Bundle>(
        &mut self,
        range: Option<RangeId>,
        bundle: B,
        site: Site,
    ) -> Result<Entity, WorldError> {
        let Some(range) = range else { return Ok(Entity::NONE) };
        let entity = self.ids.lock().take(range)?;
        self.spawn_as(entity, bundle, site);
        Ok(entity)
    }

    /// Gives life to an id that the allocator has handed out, with a bundle that has been checked.
    pub(crate) fn spawn_as<B: Bundle>(&mut self, entity: Entity, bundle: B, site: Site) {
        self.begin_life(entity, B::KIND, site);
        bundle.put(self, entity);
    }

    /// Makes an id alive with no components. `kind` is the hash of its bundle.
    pub(crate) fn begin_life(&mut self, entity: Entity, kind: u16, site: Site) {
        if let Some(predicted) = &mut self.predicted {
            if self.position.in_step() {
                predicted.insert(entity.index());
            } else {
                self.management.note_made_here(entity.index());
            }
        }
        if let Some(epoch) = self.position.saving_in() {
            self.lives.list_birth(epoch, entity, site);
            if !self.position.in_step() {
                self.management.note_outside_spawn(entity, kind);
            }
        }
        self.vacate(entity.index());
        self.components.drop_locals_of_others(entity);
        let born = self.position.epoch().frame().number() as u32;
        let kind = if self.ignores_bundles { 0 } else { kind };
        self.lives.start(entity.index(), Life { version: entity.version(), kind, born });
    }

    /// Counts what `Game::register` spawned, before there was a history, as born now.
    pub(crate) fn list_first_births(&mut self) {
        let entities: Vec<Entity> = self.shared_entities().collect();
        self.lives.relist_births(self.position.epoch(), &entities);
    }

    /// Clears what an earlier life has left at an index.
    pub(crate) fn vacate(&mut self, index: u32) {
        if self.lives.vacate(index) {
            self.components.erase(index);
        }
    }

    /// Makes an entity alive without the allocator, as an Owner mirrors it. What the same id has
    /// left at the index stays.
    pub(crate) fn set_life(&mut self, index: u32, life: Life) {
        let entity = Entity::new(index, life.version);
        if self.lives.holder(index) != Some(entity) {
            self.vacate(index);
        }
        self.components.drop_locals_of_others(entity);
        self.lives.start_over_buried(index, life);
    }

    /// Ends the life of an entity and of all its descendants. Returns whether it did.
    ///
    /// An Owner despawns only Predicted entities in `step`, and only local ones outside it.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let coin = world.spawn(Position(Vec2::ZERO))?;
    /// assert!(world.despawn(coin), "the first taker gets it");
    /// assert!(!world.despawn(coin), "and the second does not");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn despawn(&mut self, entity: Entity) -> bool {
        !is_construct(entity.index()) && self.end(entity)
    }

    /// Despawns an entity or destroys a Construct.
    pub(in crate::world) fn end(&mut self, entity: Entity) -> bool {
        // A tentative death may be undone, and this one must then stand in its place.
        if !self.position.in_step() && self.lives.holder(entity.index()) == Some(entity) {
            self.management.note_outside_despawn(entity);
        }
        if !self.may_despawn(entity) {
            return false;
        }
        self.end_life(entity);
        self.despawn_children(entity);
        true
    }

    /// Despawns every descendant of `parent` that this side may despawn.
    pub(crate) fn despawn_children(&mut self, parent: Entity) {
        let mut orphans: Vec<Entity> = self.children(parent).collect();
        while let Some(orphan) = orphans.pop() {
            if self.may_despawn(orphan) {
                self.end_life(orphan);
                orphans.extend(self.children(orphan));
            }
        }
    }

    /// Despawns a child whose parent has died in this epoch, before a queued change linked the two.
    pub(crate) fn despawn_if_orphaned(&mut self, child: Entity) {
        let Some(parent) = self.parent(child).filter(|&parent| !self.is_alive(parent)) else {
            return;
        };
        if self.lives.has_died_in(self.position.epoch(), parent) {
            self.despawn(child);
        }
    }

    fn may_despawn(&self, entity: Entity) -> bool {
        let mirrored =
            !self.position.in_step() && self.predicted.is_some() && !self.is_made_here(entity);
        let ours = !COMPONENTS.contains(&entity.index()) && !mirrored && self.may_write(entity);
        ours && self.lives.is_alive(entity)
    }

    /// Whether an Owner's user made this entity, and the Authority did not.
    pub(crate) fn is_made_here(&self, entity: Entity) -> bool {
        self.management.is_made_here(entity.index())
    }

    fn end_life(&mut self, entity: Entity) {
        debug_assert!(self.lives.is_alive(entity), "an id is given back once");
        self.ids.lock().give_back(entity);
        self.bury(entity);
        match self.position.saving_in() {
            Some(epoch) => self.lives.list_death(epoch, entity),
            None => self.release(entity),
        }
    }

    /// Ends a life and keeps its values.
    pub(crate) fn bury(&mut self, entity: Entity) {
        self.lives.bury(entity);
    }

    /// Drops all that is left of a dead entity.
    pub(crate) fn release(&mut self, entity: Entity) {
        if self.lives.release(entity) {
            self.management.note_released(entity.index());
            self.components.discard(entity.index());
        }
        if !self.lives.is_alive(entity) {
            self.release_locals(entity);
        }
    }

    /// Drops the `Local` components of an entity.
    pub(crate) fn release_locals(&mut self, entity: Entity) {
        self.components.drop_locals_of(entity);
    }

    /// Drops the `Local` components of entities whose births a rollback has undone.
    pub(crate) fn release_unborn(&mut self) {
        self.components.drop_locals_of_unborn(&self.lives);
    }
}
