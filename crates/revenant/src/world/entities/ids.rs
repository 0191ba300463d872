//! The id tools: asking after an id, choosing one, and ranges.

use std::ops::{Bound, RangeBounds};

use super::{bundle::Bundle, checker::Target};
use crate::{
    id::{COMPONENTS, CONSTRUCTS, Entity, RangeId, is_construct},
    world::{World, error::WorldError, storage::Life},
};

/// What [`World::make_alive`] had to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MadeAlive {
    /// The id was free, and is now an entity with no components.
    Created,
    /// That very id was alive already. If you did not expect it, it may be another's entity.
    AlreadyAlive,
}

impl World {
    /// Whether this index is alive under this version.
    #[inline]
    pub fn is_alive(&self, entity: Entity) -> bool {
        !is_construct(entity.index()) && self.lives.is_alive(entity)
    }

    /// The entity that is alive at `index`, under whatever version.
    pub fn entity_at(&self, index: u32) -> Option<Entity> {
        self.lives.entity_at(index).filter(|_| !is_construct(index))
    }

    /// The living entities in id order, without those that stand for component types.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let living = self.read::<()>().map(|(entity, ())| entity);
        living.filter(|entity| !COMPONENTS.contains(&entity.index()))
    }

    /// The living entities and Constructs that are neither local nor component types.
    pub(crate) fn shared_entities(&self) -> impl Iterator<Item = Entity> {
        self.lives.living().filter(|entity| self.is_shared(entity.index()))
    }

    pub(in crate::world) fn is_shared(&self, index: u32) -> bool {
        !COMPONENTS.contains(&index) && self.layout().is_none_or(|layout| layout.replicates(index))
    }

    /// Whether the id is from a range that this world's `step` draws on.
    pub(in crate::world) fn is_from_step(&self, entity: Entity) -> bool {
        self.management.is_for_step(entity.index()) || CONSTRUCTS.contains(&entity.index())
    }

    /// Makes sure that exactly this id is alive. Fails if its index is alive under another
    /// version.
    ///
    /// In a match, it refuses the ranges that `step` uses.
    pub fn make_alive(&mut self, entity: Entity) -> Result<MadeAlive, WorldError> {
        self.check_choosable(entity, "make_alive")?;
        match self.lives.entity_at(entity.index()) {
            Some(alive) if alive == entity => return Ok(MadeAlive::AlreadyAlive),
            Some(alive) => return Err(WorldError::VersionClash { wanted: entity, alive }),
            None => {}
        }
        if self.management.is_sealed() && self.lives.holder(entity.index()).is_some() {
            let why = "its index is held by a death that is not final yet";
            return Err(WorldError::Reserved { entity, why });
        }
        self.ids.lock().claim(entity);
        self.begin_life(entity, 0, None);
        Ok(MadeAlive::Created)
    }

    /// Moves the entity that is alive at `entity`'s index to `entity`'s version, with all its
    /// components. In a match, where others rely on the id, this is an error.
    ///
    /// References to the old id do not follow.
    pub fn set_version(&mut self, entity: Entity) -> Result<(), WorldError> {
        self.check_choosable(entity, "set_version")?;
        self.management.check_unmanaged("set_version")?;
        let life = self.lives.end(entity.index()).ok_or(WorldError::NoSuchEntity(entity))?;
        self.lives.start(entity.index(), Life { version: entity.version(), ..life });
        self.ids.lock().note_earlier_version(entity, life.version);
        self.components.pass_locals_to(entity);
        Ok(())
    }

    fn check_choosable(&self, entity: Entity, call: &'static str) -> Result<(), WorldError> {
        let reserved = |why| Err(WorldError::Reserved { entity, why });

        if self.position.in_step() {
            Err(WorldError::Managed(call))
        } else if entity.index() <= *COMPONENTS.end() {
            reserved("indexes below 1,024 stand for component types")
        } else if is_construct(entity.index()) {
            reserved("the highest 2^20 indexes are for Constructs")
        } else if self.management.is_for_step(entity.index()) {
            reserved("`step` hands out the ids of its range")
        } else {
            Ok(())
        }
    }

    /// Makes a range with a recycle list of its own, such as `5000..=99_999`, or `5000..` for one
    /// with no upper bound. A range cannot be deleted.
    ///
    /// It fails with [`RangeError::Overlap`](crate::RangeError::Overlap) if another range has one of the
    /// indexes, or if the default range has ever handed one out.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ships = world.new_range(5000..=99_999)?;
    /// world.set_range(ships)?;
    /// assert_eq!(world.spawn(Health(3))?.index(), 5000);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new_range(&mut self, ids: impl RangeBounds<u32>) -> Result<RangeId, WorldError> {
        if self.position.in_step() {
            return Err(WorldError::Managed("new_range"));
        }
        let first = match ids.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => COMPONENTS.end() + 1,
        };
        let last = match ids.end_bound() {
            Bound::Included(&last) => last,
            Bound::Excluded(&after) => after.saturating_sub(1),
            Bound::Unbounded => CONSTRUCTS.start() - 1,
        };
        Ok(self.ids.lock().add_range(first..=last)?)
    }

    /// Makes [`World::spawn`] draw from `range`, and returns the range that it drew from before.
    ///
    /// In a match, it refuses the ranges that `step` uses.
    pub fn set_range(&mut self, range: RangeId) -> Result<RangeId, WorldError> {
        if self.position.in_step() {
            return Err(WorldError::Managed("set_range"));
        }
        let first = self.ids.lock().first_index(range)?;
        self.check_choosable(Entity::new(first, 0), "set_range")?;
        Ok(std::mem::replace(&mut self.active_range, range))
    }

    /// The range that this world takes `entity`'s index from, or `None` for another machine's.
    pub fn range_of(&self, entity: Entity) -> Option<RangeId> {
        self.ids.lock().range_of(entity.index())
    }

    /// Creates an entity that is never sent, in the match's local range.
    pub fn spawn_local(&mut self, bundle: impl Bundle) -> Result<Entity, WorldError> {
        if self.position.in_step() {
            return Err(WorldError::Managed("spawn_local"));
        }
        bundle.check(&mut self.checker(Target::Entity))?;
        let range = match self.layout() {
            Some(layout) => self.range_of(Entity::new(*layout.local.start(), 0)),
            None => Some(self.active_range),
        };
        self.spawn_from(range, bundle, None)
    }
}
