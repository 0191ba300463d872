//! Parents and children.

use std::collections::BTreeSet;

use crate::{
    id::Entity,
    schema::Component,
    world::{World, WorldError, storage::column::Column},
};

/// Makes an entity the child of another. It is despawned with its parent, and an Owner sees it
/// when it sees the parent. Insert a new one, or call [`World::set_parent`], to change parents.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[net(immutable)]
pub struct ChildOf(pub Entity);

/// Pairs of a parent's index and a child's: every pair that holds now or that a rewind could
/// bring back, and some stale ones. Being a superset, it needs no history of its own.
pub(in crate::world) struct Links<T> {
    target: fn(&T) -> Entity,
    pairs: BTreeSet<(u32, u32)>,
    prune_above: usize,
}

impl<T> Links<T> {
    pub(in crate::world) fn note(&mut self, index: u32, value: &T) {
        self.pairs.insert(((self.target)(value).index(), index));
    }
}

impl<T: Component> Column<T> {
    pub(in crate::world) fn prune_links(&mut self) {
        if let Some(mut links) = self.links.take_if(|links| links.pairs.len() > links.prune_above) {
            links.pairs.clear();
            let values = self.iter().chain(self.history().saved_values());
            values.for_each(|(index, value)| links.note(index, value));
            links.prune_above = links.pairs.len() * 2 + 64;
            self.links = Some(links);
        }
    }
}

impl World {
    pub(in crate::world) fn index_parents(&mut self) {
        if let Some(column) = self.column_mut::<ChildOf>() {
            column.links =
                Some(Links { target: |parent| parent.0, pairs: BTreeSet::new(), prune_above: 0 });
        }
    }

    /// Makes `child` a child of `parent`, in place of any parent it had. Refuses a cycle.
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), WorldError> {
        if !self.is_alive(parent) {
            return Err(WorldError::NoSuchEntity(parent));
        }
        // Inserting `ChildOf` directly can make a cycle further up, so the walk is bounded.
        let links = self.links().map_or(0, BTreeSet::len);
        let ancestors = std::iter::successors(Some(parent), |&entity| self.parent(entity));
        if ancestors.take(links + 1).any(|ancestor| ancestor == child) {
            return Err(WorldError::Cycle(child, parent));
        }
        self.insert(child, ChildOf(parent))
    }

    /// The parent of a living entity.
    pub fn parent(&self, child: Entity) -> Option<Entity> {
        self.get::<ChildOf>(child).map(|parent| parent.0).filter(|parent| !parent.is_none())
    }

    /// The living children of an entity, in id order.
    pub fn children(&self, parent: Entity) -> impl Iterator<Item = Entity> {
        let candidates = self.possible_children(parent).filter_map(|child| self.entity_at(child));
        candidates.filter(move |&child| self.parent(child) == Some(parent))
    }

    /// Despawns a child whose parent has died in this epoch, before a queued change linked the two.
    pub(crate) fn despawn_if_orphaned(&mut self, child: Entity) {
        let Some(parent) = self.parent(child).filter(|&parent| !self.is_alive(parent)) else {
            return;
        };
        let mut recent = self.lives.deaths.iter().rev().take_while(|(at, _)| *at == self.epoch);
        if recent.any(|&(_, dead)| dead == parent) {
            self.despawn(child);
        }
    }

    /// The indexes of all that are children of `parent` anywhere in history, and perhaps more.
    pub(crate) fn possible_children(&self, parent: Entity) -> impl Iterator<Item = u32> {
        let span = (parent.index(), 0)..=(parent.index(), u32::MAX);
        let pairs = self.links().into_iter().flat_map(move |pairs| pairs.range(span.clone()));
        pairs.map(|&(_, child)| child)
    }

    fn links(&self) -> Option<&BTreeSet<(u32, u32)>> {
        Some(&self.column::<ChildOf>()?.links.as_ref()?.pairs)
    }
}
