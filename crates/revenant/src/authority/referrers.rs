//! For each entity, the handles whose values refer to it.
//!
//! Each entity has a ring of handles, linked through one hash map. Unlike a tree or a list for
//! each, that allocates nothing when a reference moves from one entity to another.

use rustc_hash::FxHashMap;

use crate::id::Entity;

/// Stands for the entity itself in its ring. No handle is this large.
const HEAD: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: u32,
    next: u32,
}

#[derive(Debug, Default)]
pub(super) struct Referrers(FxHashMap<(Entity, u32), Link>);

impl Referrers {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, target: Entity, handle: u32) {
        if target.is_none() || self.0.contains_key(&(target, handle)) {
            return;
        }
        let head = self.0.entry((target, HEAD)).or_insert(Link { previous: HEAD, next: HEAD });
        let next = std::mem::replace(&mut head.next, handle);
        self.0.entry((target, next)).and_modify(|link| link.previous = handle);
        self.0.insert((target, handle), Link { previous: HEAD, next });
    }

    pub(super) fn remove(&mut self, target: Entity, handle: u32) {
        let Some(Link { previous, next }) = self.0.remove(&(target, handle)) else { return };
        if (previous, next) == (HEAD, HEAD) {
            self.0.remove(&(target, HEAD));
        } else {
            self.0.entry((target, previous)).and_modify(|link| link.next = next);
            self.0.entry((target, next)).and_modify(|link| link.previous = previous);
        }
    }

    /// The handle after `after` in the target's ring, or with `None` the first.
    pub(super) fn next(&self, target: Entity, after: Option<u32>) -> Option<u32> {
        let link = self.0.get(&(target, after.unwrap_or(HEAD)))?;
        (link.next != HEAD).then_some(link.next)
    }
}
