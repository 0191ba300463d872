//! What every side shares: the flecs world, its guard and its replicated types.

use flecs_ecs::prelude::*;
use revenant::Entity as Id;

use crate::{
    Error,
    hierarchy::detach_children,
    ids::{Guard, Holder, LOCAL_IDS_FIRST, Versions, from_flecs, networked},
    kind::{self, Kind},
    singletons::{Singletons, is_singleton},
    tags::{Borrowed, Networked, Replicated},
};

pub(crate) struct Bridge {
    /// Those that entities have.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) singletons: Singletons,
    /// What was tagged when the bridge was made, or has been reported as tagged too late.
    tagged: Vec<Entity>,
    pub(crate) guard: Guard,
    pub(crate) world: World,
}

impl Bridge {
    pub(crate) fn new(
        world: &World,
        net: &mut revenant::World,
        versions: Versions,
    ) -> Result<Self, Error> {
        check_immediate(world, "new")?;
        let kinds = kind::all(world)?;
        if let Some(kind) = kinds.iter().find(|kind| !kind.copier.is_sent(net)) {
            return Err(Error::NotSent(kind::name(world.entity_from_id(kind.entity))));
        }
        let (singletons, kinds) = kinds.into_iter().partition(|kind| is_singleton(world, kind));
        Ok(Self {
            kinds,
            singletons: Singletons::new(singletons, net),
            tagged: kind::tagged(world),
            guard: Guard::new(world, versions)?,
            world: world.clone(),
        })
    }

    /// Reports, once, a component that has been tagged since the bridge was made.
    pub(crate) fn check_tags(&mut self) -> Result<(), Error> {
        if self.world.count(Replicated::id()) as usize == self.tagged.len() {
            return Ok(());
        }
        let mut tagged = kind::tagged(&self.world).into_iter();
        let Some(late) = tagged.find(|tagged| !self.tagged.contains(tagged)) else {
            return Ok(());
        };
        self.tagged.push(late);
        Err(Error::Unregistered(kind::name(self.world.entity_from_id(late))))
    }

    /// The enabled flecs entity with this id, which is made if there is none. One with an older
    /// version is deleted first, and its networked children are added to `orphans`.
    pub(crate) fn claim(&self, id: Id, orphans: &mut Vec<Id>) -> Result<EntityView<'_>, Error> {
        if id.index() >= LOCAL_IDS_FIRST {
            return Err(Error::IdTooLarge(id));
        }
        if let Holder::Networked(stale) = self.guard.holder(id.index())
            && from_flecs(stale) != id
        {
            orphans.extend(self.delete(from_flecs(stale)));
        }
        match self.guard.holder(id.index()) {
            Holder::Nothing | Holder::Placeholder(_) => Ok(self.guard.occupy(id)),
            Holder::Networked(entity) => Ok(entity.remove(flecs::Disabled::ID)),
            Holder::Local(entity) => match from_flecs(entity.add(Borrowed::id())) {
                local if local == id => Err(Error::Collision(id)),
                local => Err(Error::VersionClash { replicated: id, local }),
            },
        }
    }

    /// An entity that the game has only cleared is still the networked one.
    pub(crate) fn reclaim(&self, id: Id) {
        if let Holder::Local(entity) = self.guard.holder(id.index())
            && from_flecs(entity) == id
        {
            entity.add(Networked::id()).remove(Borrowed::id());
        }
    }

    /// Deletes a networked entity with its local children. Returns the networked ones, which stay.
    pub(crate) fn delete(&self, id: Id) -> Vec<Id> {
        let Some(entity) = networked(&self.world, id) else { return Vec::new() };
        let orphans = detach_children(entity);
        self.unlink(entity.id());
        self.guard.delete(entity);
        orphans
    }

    /// Removes each replicated pair with this target, so that no `OnDeleteTarget` trait acts on it.
    pub(crate) fn unlink(&self, target: Entity) {
        for kind in self.kinds.iter().filter(|kind| kind.is_relationship()) {
            self.world.remove_all((kind.entity, target));
        }
    }
}

/// Changing a version while flecs defers commands is an abort.
pub(crate) fn is_immediate(world: &World) -> bool {
    !world.is_deferred() && !world.is_readonly()
}

pub(crate) fn check_immediate(world: &World, call: &'static str) -> Result<(), Error> {
    if is_immediate(world) { Ok(()) } else { Err(Error::Deferred(call)) }
}
