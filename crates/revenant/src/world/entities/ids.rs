//! The id tools: asking after an id, choosing one, and ranges.

use std::ops::{Bound, RangeBounds};

use crate::{
    id::{COMPONENTS, CONSTRUCTS, Entity, Layout, RangeError, RangeId, is_construct},
    world::{Life, Managed, Side, World, WorldError},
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
        self.read::<()>().map(|(entity, ())| entity).filter(|e| !COMPONENTS.contains(&e.index()))
    }

    /// Makes sure that exactly this id is alive. Fails if its index is alive under another
    /// version.
    pub fn make_alive(&mut self, entity: Entity) -> Result<MadeAlive, WorldError> {
        self.check_choosable(entity, "make_alive")?;
        match self.lives.entity_at(entity.index()) {
            Some(alive) if alive == entity => return Ok(MadeAlive::AlreadyAlive),
            Some(alive) => return Err(WorldError::VersionClash { wanted: entity, alive }),
            None => {}
        }
        if self.sealed && self.lives.holder(entity.index()).is_some() {
            let why = "its index is held by a death that is not final yet";
            return Err(WorldError::Reserved { entity, why });
        }
        self.ids.lock().claim(entity);
        self.begin_life(entity, 0);
        Ok(MadeAlive::Created)
    }

    /// Moves the entity that is alive at `entity`'s index to `entity`'s version, with all its
    /// components. In a match, where others rely on the id, this is an error.
    pub fn set_version(&mut self, entity: Entity) -> Result<(), WorldError> {
        self.check_choosable(entity, "set_version")?;
        self.check_unmanaged("set_version")?;
        let life = self.lives.end(entity.index()).ok_or(WorldError::NoSuchEntity(entity))?;
        self.lives.start(entity.index(), Life { version: entity.version(), ..life });
        self.local_holders.entry(entity.index()).and_modify(|holder| *holder = entity);
        Ok(())
    }

    fn check_choosable(&self, entity: Entity, call: &'static str) -> Result<(), WorldError> {
        let reserved = |why| Err(WorldError::Reserved { entity, why });
        let for_step = |managed: &Managed| {
            let Managed { side, layout, .. } = managed;
            let index = entity.index();
            layout.seat_of(index).is_some()
                || (*side == Side::Authority && layout.authority.contains(&index))
        };
        if self.in_step {
            Err(WorldError::Managed(call))
        } else if entity.index() <= *COMPONENTS.end() {
            reserved("indexes below 1,024 stand for component types")
        } else if is_construct(entity.index()) {
            reserved("the highest 2^20 indexes are for Constructs")
        } else if self.managed.as_ref().is_some_and(for_step) {
            reserved("`step` hands out the ids of its range")
        } else {
            Ok(())
        }
    }

    /// Makes a range with a recycle list of its own, such as `5000..=99_999`, or `5000..` for one
    /// with no upper bound. A range cannot be deleted.
    pub fn new_range(&mut self, ids: impl RangeBounds<u32>) -> Result<RangeId, WorldError> {
        if self.in_step {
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
    pub fn set_range(&mut self, range: RangeId) -> Result<RangeId, WorldError> {
        if self.in_step {
            return Err(WorldError::Managed("set_range"));
        }
        let first = self.ids.lock().range(range)?.first;
        self.check_choosable(Entity::new(first, 0), "set_range")?;
        Ok(std::mem::replace(&mut self.active_range, range))
    }

    /// The range that this world takes `entity`'s index from, or `None` for another machine's.
    pub fn range_of(&self, entity: Entity) -> Option<RangeId> {
        self.ids.lock().range_of(entity.index())
    }

    /// Creates an entity that is never sent, in the match's local range.
    pub fn spawn_local(&mut self, bundle: impl crate::world::Bundle) -> Result<Entity, WorldError> {
        if self.in_step {
            return Err(WorldError::Managed("spawn_local"));
        }
        bundle.check(&mut self.checker(false))?;
        let local = self.layout().map(|layout| Entity::new(*layout.local.start(), 0));
        self.spawn_from(local.map_or(Some(self.active_range), |first| self.range_of(first)), bundle)
    }

    /// The ranges of the match that this world is part of, which tell who spawned an id.
    pub fn layout(&self) -> Option<&Layout> {
        self.managed.as_ref().map(|managed| &managed.layout)
    }

    pub(in crate::world) fn check_unmanaged(&self, call: &'static str) -> Result<(), WorldError> {
        if self.sealed { Err(WorldError::Managed(call)) } else { Ok(()) }
    }

    /// Gives the world the Authority's ranges.
    pub(crate) fn lay_out_authority(&mut self, layout: &Layout) -> Result<(), RangeError> {
        let mut ids = self.ids.lock();
        let step_range = Some(ids.add_range(layout.authority.clone())?);
        self.active_range = ids.add_range(layout.outside.clone())?;
        ids.add_range(layout.local.clone())?;
        ids.reserve(layout.all_seats()?)?;
        self.managed = Some(Managed { side: Side::Authority, layout: layout.clone(), step_range });
        Ok(())
    }

    /// Gives the world an Owner's local range. The rest follows in [`World::lay_out_owner`].
    pub(crate) fn lay_out_local(&mut self, layout: &Layout) -> Result<(), RangeError> {
        self.active_range = self.ids.lock().add_range(layout.local.clone())?;
        self.managed =
            Some(Managed { side: Side::Owner, layout: layout.clone(), step_range: None });
        self.predicted = Some(crate::world::IndexSet::default());
        Ok(())
    }

    /// Takes on the layout that the Authority has announced. One that does not fit changes nothing.
    pub(crate) fn lay_out_owner(&mut self, layout: &Layout) -> Result<(), RangeError> {
        let (mut ids, mut active_range) = (self.ids.lock().clone(), self.active_range);
        if self.layout().is_some_and(|assumed| assumed.local != layout.local) {
            ids.withdraw_if_unused(active_range);
            active_range = ids.add_range(layout.local.clone())?;
        }
        ids.reserve(layout.authority.clone())?;
        ids.reserve(layout.outside.clone())?;
        ids.reserve(layout.all_seats()?)?;
        (*self.ids.lock(), self.active_range) = (ids, active_range);
        self.managed =
            Some(Managed { side: Side::Owner, layout: layout.clone(), step_range: None });
        Ok(())
    }

    /// The end of the match that this world is, if it is part of one.
    pub(crate) fn side(&self) -> Option<Side> {
        self.managed.as_ref().map(|managed| managed.side)
    }

    /// The range that `step` spawns from, on the Authority.
    pub(crate) fn step_range(&self) -> Option<RangeId> {
        self.managed.as_ref()?.step_range
    }

    /// Fixes the tags and payload types, and hands history to an Authority or Owner.
    pub(crate) fn seal(&mut self) {
        self.sealed = true;
    }
}
