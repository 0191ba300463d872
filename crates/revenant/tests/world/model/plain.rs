//! What a world should hold, kept in the plainest way. History is a copy of all of it.

use std::collections::{BTreeMap, BTreeSet};

use revenant::Entity;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Thing {
    pub(super) health: Option<u16>,
    pub(super) label: Option<String>,
    pub(super) burning: bool,
    pub(super) parent: Option<Entity>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plain {
    pub(super) frame: u64,
    pub(super) things: BTreeMap<Entity, Thing>,
    pub(super) scores: BTreeMap<Entity, u32>,
    pub(super) resource: Option<u64>,
    /// Every index that has ever been alive, with its highest version.
    used: BTreeMap<u32, u16>,
    /// The highest id of each dead index, by frame of death.
    resting: BTreeSet<(u64, Entity)>,
}

impl Plain {
    pub(super) fn at(&self, index: u32) -> Option<Entity> {
        let versions = Entity::new(index, 0)..=Entity::new(index, u16::MAX);
        self.things.range(versions).next().map(|(entity, _)| *entity)
    }

    /// The id that a range gives next: its longest dead, or else its least unused.
    pub(super) fn next_id(&self, (first, last): (u32, u32)) -> Option<Entity> {
        let dead = self.resting.iter().find(|(_, dead)| (first..=last).contains(&dead.index()));
        match dead {
            Some((_, dead)) => Some(Entity::new(dead.index(), dead.version() + 1)),
            None => (first..=last).find(|i| !self.used.contains_key(i)).map(|i| Entity::new(i, 0)),
        }
    }

    pub(super) fn add(&mut self, entity: Entity, thing: Thing) {
        let highest = self.used.entry(entity.index()).or_default();
        *highest = entity.version().max(*highest);
        self.resting.retain(|(_, dead)| dead.index() != entity.index());
        self.things.insert(entity, thing);
    }

    pub(super) fn children(&self, parent: Entity) -> Vec<Entity> {
        let children = self.things.iter().filter(|(_, thing)| thing.parent == Some(parent));
        children.map(|(child, _)| *child).collect()
    }

    pub(super) fn despawn(&mut self, entity: Entity) -> bool {
        if self.things.remove(&entity).is_none() {
            return false;
        }
        let highest = self.used[&entity.index()];
        if highest < u16::MAX {
            self.resting.insert((self.frame, Entity::new(entity.index(), highest)));
        }
        for child in self.children(entity) {
            self.despawn(child);
        }
        true
    }

    pub(super) fn descends_from(&self, entity: Entity, ancestor: Entity) -> bool {
        let line = std::iter::successors(Some(entity), |e| self.things.get(e)?.parent);
        line.take(self.things.len() + 1).any(|entity| entity == ancestor)
    }
}
