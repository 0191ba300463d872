//! The client's side: copies an Owner's view into a flecs world.

use std::{collections::BTreeSet, fmt, mem};

use flecs_ecs::prelude::*;
use revenant::{Change, ChildOf, Entity as Id, Game, Owner, Redraw, Spawner, View};

use crate::{
    Error,
    bridge::{Bridge, check_immediate},
    error::FirstError,
    hierarchy::{attach, children, detach, networked_parent},
    ids::{Holder, LOCAL_IDS_FIRST, Versions, from_flecs, networked},
    kind::Follow,
    tags::{Borrowed, Networked},
};

/// Mirrors what an [`Owner`] shows into a flecs world, under the same ids.
///
/// An entity that vanishes is disabled, and keeps its local components in case it is revived. It is
/// deleted when it is released.
pub struct Mirror {
    /// In view, but a local entity has the index.
    blocked: BTreeSet<Id>,
    /// Mirrored, but the link to its parent is not.
    orphans: BTreeSet<Id>,
    /// Whether the next `apply` must compare everything, as the last update's changes are not enough.
    is_behind: bool,
    /// One for each replicated type.
    followers: Vec<Follow>,
    parents: Redraw<ChildOf>,
    bridge: Bridge,
}

impl Mirror {
    /// Bridges `world`, whose own new entities get indexes from [`LOCAL_IDS_FIRST`] up. The Owner
    /// may be playing already.
    pub fn new<G: Game>(world: &World, owner: &mut Owner<G>) -> Result<Self, Error> {
        let bridge = Bridge::new(world, owner.world_mut(), Versions::Distant)?;
        Ok(Self {
            blocked: BTreeSet::new(),
            orphans: BTreeSet::new(),
            is_behind: true,
            followers: Vec::new(),
            parents: Redraw::default(),
            bridge,
        })
    }

    /// Copies what the Owner's last update changed. Call it after each update, outside `progress`.
    /// It copies all that it can, and returns the first error.
    pub fn apply<G: Game>(&mut self, owner: &Owner<G>) -> Result<(), Error> {
        let was_behind = mem::replace(&mut self.is_behind, true);
        check_immediate(&self.bridge.world, "apply")?;
        self.is_behind = false;
        let view = owner.view();
        let mut errors = FirstError::default();
        errors.note(self.bridge.check_tags());

        let mut due = if was_behind { self.catch_up(owner.world(), view) } else { Vec::new() };
        for change in owner.changes() {
            match change {
                Change::Appeared(id) => {
                    // A replay can give an id to another birth, which must inherit nothing.
                    self.delete(id);
                    due.push(id);
                }
                Change::Revived(id) => due.push(id),
                Change::Vanished(id, _) => {
                    _ = networked(&self.bridge.world, id).map(EntityView::disable_self);
                }
                Change::Released(id) => self.delete(id),
            }
        }
        // What the game has deleted from flecs is still the Authority's, and comes back.
        due.extend(self.bridge.guard.take_lost().into_iter().inspect(|&id| self.reclaim(id)));
        let was_blocked = mem::take(&mut self.blocked);
        due.extend(&was_blocked);
        due.sort_unstable();
        due.dedup();
        for id in due.into_iter().filter(|&id| view.contains(id)) {
            let result = self.show(view, id);
            errors.note(if was_blocked.contains(&id) { Ok(()) } else { result });
        }

        for follow in &mut self.followers {
            follow(view, &self.bridge.world);
        }
        self.mirror_parents(view, &mut errors);
        errors.finish()
    }

    /// Has the next [`Mirror::apply`] compare everything. Call it if an update was not applied, or
    /// if another Owner takes this one's place.
    pub fn resync(&mut self) {
        self.is_behind = true;
    }

    /// The entities in view that are missing from flecs because local entities have their indexes.
    pub fn blocked(&self) -> impl Iterator<Item = Id> {
        self.blocked.iter().copied()
    }

    /// Deletes what is out of view, and returns what is in it.
    fn catch_up(&mut self, net: &revenant::World, view: View<'_>) -> Vec<Id> {
        self.followers = self.bridge.kinds.iter().map(|(_, kind)| kind.0.follower()).collect();
        self.parents = Redraw::default();
        let mut held = Vec::new();
        let mut query = self.bridge.world.query::<()>();
        let query = query.with(Networked::id()).query_flags(QueryFlags::MatchDisabled).build();
        query.each_entity(|entity, ()| held.push(from_flecs(entity)));
        held.into_iter().filter(|&id| !view.contains(id)).for_each(|id| self.delete(id));
        let is_local = |id| net.layout().is_some_and(|l| l.spawner(id) == Spawner::Local);
        // One that is dead in the world may still be shown.
        let entities = net.residents().filter(|resident| !resident.is_construct());
        entities.map(|resident| resident.id()).filter(|&id| !is_local(id)).collect()
    }

    /// An entity that the game has only cleared is still the mirrored one.
    fn reclaim(&self, id: Id) {
        if let Holder::Local(entity) = self.bridge.guard.holder(id.index())
            && from_flecs(entity) == id
        {
            entity.add(Networked::id()).remove(Borrowed::id());
        }
    }

    fn show(&mut self, view: View<'_>, id: Id) -> Result<(), Error> {
        if id.index() >= LOCAL_IDS_FIRST {
            return Err(Error::IdTooLarge(id));
        }
        if let Holder::Networked(stale) = self.bridge.guard.holder(id.index())
            && from_flecs(stale) != id
        {
            self.delete(from_flecs(stale));
        }
        let world = &self.bridge.world;
        match self.bridge.guard.holder(id.index()) {
            Holder::Nothing | Holder::Placeholder(_) => _ = self.bridge.guard.occupy(id),
            Holder::Networked(entity) => _ = entity.enable_self(),
            Holder::Local(entity) => {
                let local = from_flecs(entity.add(Borrowed::id()));
                self.blocked.insert(id);
                let clash = Error::VersionClash { replicated: id, local };
                return Err(if local == id { Error::Collision(id) } else { clash });
            }
        }
        self.bridge.kinds.iter().for_each(|(_, kind)| kind.0.mirror(view, world, id));
        self.orphans.insert(id);
        Ok(())
    }

    /// Local children go with the entity. Mirrored ones go when the Owner says so.
    fn delete(&mut self, id: Id) {
        let world = &self.bridge.world;
        let Some(entity) = networked(world, id) else { return };
        for child in children(entity).into_iter().map(from_flecs) {
            if let Some(entity) = networked(world, child) {
                detach(entity);
                self.orphans.insert(child);
            }
        }
        self.bridge.guard.delete(entity);
    }

    fn mirror_parents(&mut self, view: View<'_>, errors: &mut FirstError) {
        let (world, mut due) = (&self.bridge.world, mem::take(&mut self.orphans));
        due.extend(self.parents.due(view));
        let mut moves = Vec::new();
        // Parent and child may have swapped places, which is a cycle until both have moved.
        for child in due.into_iter().filter(|&id| view.contains(id)) {
            let Some(entity) = networked(world, child) else { continue };
            let parent = view.parent(child);
            if networked_parent(entity).map(from_flecs) != parent {
                detach(entity);
                moves.extend(parent.map(|parent| (child, parent)));
            }
        }
        for (child, parent) in moves {
            match (networked(world, child), networked(world, parent)) {
                (Some(child), Some(parent)) => errors.note(attach(child, parent)),
                _ => _ = self.orphans.insert(child),
            }
        }
    }
}

impl fmt::Debug for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror").field("blocked", &self.blocked).finish_non_exhaustive()
    }
}
