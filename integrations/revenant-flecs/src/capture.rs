//! Copying what flecs has changed into Revenant's world.

use flecs_ecs::prelude::*;
use revenant::{ChildOf, Entity as Id};

use crate::{
    Error,
    bridge::Bridge,
    error::FirstError,
    ids::{from_flecs, networked},
    kind::{Kind, Sweep, Writes},
    references::Drafts,
    tags::Networked,
    watching::{Touched, Written},
};

/// Which values are compared in each pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compare {
    /// Rare ones only where flecs' change detection has seen a write.
    Changed,
    All,
}

pub(crate) struct Capture {
    /// One for each of the bridge's kinds.
    watches: Vec<Watch>,
    reparented: Touched,
}

struct Watch {
    touched: Touched,
    sweep: Option<Sweep>,
    written: Option<Written>,
}

/// One pass: where it copies to, and how.
pub(crate) struct Pass<'a> {
    pub(crate) bridge: &'a Bridge,
    pub(crate) net: &'a mut revenant::World,
    pub(crate) drafts: &'a Drafts,
    pub(crate) errors: &'a mut FirstError,
}

impl Pass<'_> {
    /// Publishes all the values of `from` as those of `id`.
    pub(crate) fn publish_whole(&mut self, from: EntityView<'_>, id: Id) {
        for kind in &self.bridge.kinds {
            self.errors.note(kind.copier.publish(from, id, self.net, self.drafts));
        }
    }

    /// Gives `id` the parent that `from` has.
    pub(crate) fn publish_parent(&mut self, from: EntityView<'_>, id: Id) {
        let parent = self.parent_of(from).filter(|&parent| self.net.is_alive(parent));
        if let Some(parent) = parent.filter(|_| self.net.is_alive(id)) {
            self.errors.note(self.net.set_parent(id, parent).map_err(Error::from));
        }
    }

    fn parent_of(&self, child: EntityView<'_>) -> Option<Id> {
        let parent = child.parent()?;
        match self.drafts.get(&parent.id()) {
            Some(&born) => Some(born),
            None => parent.has(Networked::id()).then(|| from_flecs(parent)),
        }
    }

    fn publish(&mut self, kind: &Kind, ids: impl Iterator<Item = Id>) {
        for id in ids {
            if let Some(entity) =
                networked(&self.bridge.world, id).filter(|_| self.net.is_simulated(id))
            {
                self.errors.note(kind.copier.publish(entity, id, self.net, self.drafts));
            }
        }
    }
}

impl Capture {
    /// Watches the entities that have the tag `scope`.
    pub(crate) fn new(bridge: &Bridge, scope: Entity, compare: Compare) -> Self {
        let watch = |kind: &Kind| {
            let writes = match (kind.writes, compare) {
                (Writes::Tracked, Compare::All) => Writes::Untracked,
                (writes, _) => writes,
            };
            let sweep = match writes {
                Writes::Untracked => kind.copier.sweep(&bridge.world, scope),
                Writes::None | Writes::Tracked => None,
            };
            let written = match sweep {
                Some(_) => None,
                None => Written::new(&bridge.world, kind, writes, scope),
            };
            Watch { touched: Touched::new(bridge, kind.term, scope), sweep, written }
        };
        let watches = bridge.kinds.iter().map(watch).collect();
        Self { watches, reparented: Touched::reparented(bridge, scope) }
    }

    /// Has the next pass look at all of an entity.
    pub(crate) fn note_whole(&self, id: Id) {
        self.watches.iter().for_each(|watch| watch.touched.note(id));
        self.reparented.note(id);
    }

    /// Publishes parents, but for the children of which flecs `is_behind`.
    pub(crate) fn parents(&self, pass: &mut Pass<'_>, is_behind: impl Fn(Id) -> bool) {
        let bridge = pass.bridge;
        let children = self.reparented.take().into_iter().filter(|&id| !is_behind(id));
        let mut children = Vec::from_iter(children.filter_map(|id| networked(&bridge.world, id)));
        children.retain(|&child| {
            let published = pass.net.get(from_flecs(child)).map(|&ChildOf(parent)| parent);
            published != pass.parent_of(child)
        });
        // Parent and child may have swapped places, which is a cycle until both have moved.
        children.iter().for_each(|&child| _ = pass.net.remove::<ChildOf>(from_flecs(child)));
        children.into_iter().for_each(|child| pass.publish_parent(child, from_flecs(child)));
    }

    /// Publishes values, but for those of which flecs `is_behind`, by their kind's position.
    pub(crate) fn values(&self, pass: &mut Pass<'_>, is_behind: impl Fn(usize, Id) -> bool) {
        self.additions_and_removals(pass, &is_behind);
        let (bridge, mut ids) = (pass.bridge, Vec::new());
        for (position, (kind, watch)) in bridge.kinds.iter().zip(&self.watches).enumerate() {
            if let Some(sweep) = &watch.sweep {
                sweep(pass.net, pass.drafts, pass.errors);
            }
            if let Some(written) = &watch.written {
                written.find(&mut ids);
                pass.publish(kind, ids.drain(..).filter(|&id| !is_behind(position, id)));
            }
        }
        bridge.singletons.publish(&bridge.world, pass.net, pass.drafts, pass.errors);
    }

    /// The same for only the ids that entities have gained or lost.
    pub(crate) fn additions_and_removals(
        &self,
        pass: &mut Pass<'_>,
        is_behind: impl Fn(usize, Id) -> bool,
    ) {
        for (position, (kind, watch)) in pass.bridge.kinds.iter().zip(&self.watches).enumerate() {
            let ids = watch.touched.take().into_iter();
            pass.publish(kind, ids.filter(|&id| !is_behind(position, id)));
        }
    }
}
