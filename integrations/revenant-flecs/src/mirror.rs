//! The client's side: copies an Owner's view into a flecs world.

use std::{collections::BTreeSet, fmt, mem};

use flecs_ecs::prelude::*;
use revenant::{Change, ChildOf, Entity as Id, Game, Owner, Redraw, Spawner, View};

use crate::{
    Error,
    bridge::{Bridge, check_immediate},
    error::FirstError,
    hierarchy::Parents,
    ids::{Versions, from_flecs, networked},
    kind::{Follow, Source},
    tags::Networked,
    watching::Touched,
    writer::Writer,
};

/// Mirrors what an [`Owner`] shows into a flecs world, under the same ids.
///
/// An entity that vanishes is disabled, and keeps its local components in case it is revived. It is
/// deleted when it is released.
///
/// Its local children are deleted with it. Observers see that deletion only if they match disabled entities. A
/// mirrored entity that you delete yourself comes back at the next `apply`.
///
/// All values and parents come from the Owner's view, so each entity is as of one time. If a mirrored entity still
/// holds a new entity's index, because its deletion was missed, it is deleted first.
pub struct Mirror {
    /// In view, but a local entity has the index.
    blocked: BTreeSet<Id>,
    /// Whether the next `apply` must compare everything, as the last update's changes are not enough.
    is_behind: bool,
    /// One for each replicated type.
    followers: Vec<Follow>,
    /// By a kind's position. The bridge itself takes pairs and names away, which must come back.
    lost_pairs: Vec<(usize, Touched)>,
    writer: Writer,
    parents: Parents,
    reparented: Redraw<ChildOf>,
    pub(crate) bridge: Bridge,
}

/// What the systems of the step have done to the flecs world in this update.
#[derive(Default)]
pub(crate) struct Stepped {
    /// The entities that the step has made, and that the view has not shown before.
    pub(crate) unannounced: BTreeSet<Id>,
    pub(crate) simulated: BTreeSet<Id>,
    /// The entities in view that the step has given up.
    pub(crate) returned: Vec<Id>,
    /// By a kind's position, the entities whose value may have been overwritten.
    pub(crate) overwritten: Vec<Vec<Id>>,
    pub(crate) reparented: Vec<Id>,
}

impl Stepped {
    fn keeps(&self, id: Id) -> bool {
        self.simulated.contains(&id) || self.unannounced.contains(&id)
    }
}

impl Mirror {
    /// Bridges `world`, whose own new entities get indexes from
    /// [`LOCAL_IDS_FIRST`](crate::LOCAL_IDS_FIRST) up. The Owner may be playing already.
    pub fn new<G: Game>(world: &World, owner: &mut Owner<G>) -> Result<Self, Error> {
        Ok(Self::over(Bridge::new(world, owner.world_mut(), Versions::Distant)?))
    }

    pub(crate) fn over(bridge: Bridge) -> Self {
        let scope = bridge.world.component_id::<Networked>();
        let pairs = bridge.kinds.iter().enumerate().filter(|(_, kind)| kind.is_pair());
        Self {
            blocked: BTreeSet::new(),
            is_behind: true,
            followers: Vec::new(),
            lost_pairs: pairs
                .map(|(at, kind)| (at, Touched::new(&bridge, kind.term, scope)))
                .collect(),
            writer: Writer::default(),
            parents: Parents::default(),
            reparented: Redraw::default(),
            bridge,
        }
    }

    /// Copies what the Owner's last update changed. Call it after each update, outside `progress`.
    /// It copies all that it can, and returns the first error.
    pub fn apply<G: Game>(&mut self, owner: &Owner<G>) -> Result<(), Error> {
        self.apply_after(owner, Stepped::default())
    }

    pub(crate) fn apply_after<G: Game>(
        &mut self,
        owner: &Owner<G>,
        mut stepped: Stepped,
    ) -> Result<(), Error> {
        let was_behind = mem::replace(&mut self.is_behind, true);
        check_immediate(&self.bridge.world, "apply")?;
        self.is_behind = false;
        let (view, source) = (owner.view(), Source::View(owner.view()));
        let mut errors = FirstError::default();
        errors.note(self.bridge.check_tags());

        let mut due = mem::take(&mut stepped.returned);
        if was_behind {
            due.extend(self.catch_up(owner.world(), view, &stepped));
        }
        for change in owner.changes() {
            self.follow(change, &stepped, &mut due);
        }
        // What the game has deleted from flecs is still the Authority's, and comes back.
        due.extend(
            self.bridge.guard.take_lost().into_iter().inspect(|&id| self.bridge.reclaim(id)),
        );
        let shown = self.show(view, due, &mut errors);

        self.parents.note(shown.iter().chain(&stepped.reparented).copied());
        self.parents.note(self.reparented.due(view));
        self.parents.write(&self.bridge.world, source, &mut errors);
        stepped.overwritten.resize_with(self.followers.len(), Vec::new);
        for (position, touched) in &self.lost_pairs {
            stepped.overwritten[*position].extend(touched.take());
        }
        for (position, mut due) in stepped.overwritten.into_iter().enumerate() {
            due.extend(&shown);
            self.followers[position](view, &self.bridge.world, &mut due);
            due.sort_unstable();
            due.dedup();
            self.writer.write(&self.bridge, source, position, &due);
        }
        self.writer.finish(&self.bridge, source, &mut errors);
        self.bridge.singletons.mirror(&self.bridge.world, view, &mut errors);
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
    fn catch_up(&mut self, net: &revenant::World, view: View<'_>, stepped: &Stepped) -> Vec<Id> {
        self.followers = self.bridge.kinds.iter().map(|kind| kind.copier.follower()).collect();
        self.reparented = Redraw::default();
        let mut held = Vec::new();
        let mut query = self.bridge.world.query::<()>();
        let query = query.with(Networked::id()).query_flags(QueryFlags::MatchDisabled).build();
        query.each_entity(|entity, ()| held.push(from_flecs(entity)));
        for id in held.into_iter().filter(|&id| !view.contains(id) && !stepped.keeps(id)) {
            self.delete(id);
        }
        let is_local = |id| net.layout().is_some_and(|l| l.spawner(id) == Spawner::Local);
        // One that is dead in the world may still be shown.
        let entities = net.residents().filter(|resident| !resident.is_construct());
        entities.map(|resident| resident.id()).filter(|&id| !is_local(id)).collect()
    }

    fn follow(&mut self, change: Change, stepped: &Stepped, due: &mut Vec<Id>) {
        match change {
            Change::Appeared(id) => {
                // A replay can give an id to another birth, which must inherit nothing.
                if !stepped.unannounced.contains(&id) {
                    self.delete(id);
                }
                due.push(id);
            }
            Change::Revived(id) => due.push(id),
            Change::Vanished(id, _) => {
                _ = networked(&self.bridge.world, id).map(EntityView::disable_self);
            }
            Change::Released(id) if stepped.keeps(id) => {}
            Change::Released(id) => self.delete(id),
        }
    }

    /// Makes or enables those of `due` that are in view, and those that have waited. Returns them.
    fn show(&mut self, view: View<'_>, mut due: Vec<Id>, errors: &mut FirstError) -> Vec<Id> {
        let was_blocked = mem::take(&mut self.blocked);
        due.extend(&was_blocked);
        due.sort_unstable();
        due.dedup();
        let holder = self.bridge.singletons.shown_holder(view);
        due.retain(|&id| view.contains(id) && Some(id) != holder);
        let mut orphans = Vec::new();
        for &id in &due {
            let Err(error) = self.bridge.claim(id, &mut orphans) else { continue };
            if !matches!(error, Error::IdTooLarge(_)) {
                self.blocked.insert(id);
            }
            if !was_blocked.contains(&id) {
                errors.note(Err(error));
            }
        }
        self.parents.note(orphans);
        due
    }

    /// Local children go with the entity. Mirrored ones go when the Owner says so.
    fn delete(&mut self, id: Id) {
        self.parents.note(self.bridge.delete(id));
    }
}

impl fmt::Debug for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror").field("blocked", &self.blocked).finish_non_exhaustive()
    }
}
