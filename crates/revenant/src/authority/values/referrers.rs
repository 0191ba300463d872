//! For each entity, the handles whose values refer to it.
//!
//! Each entity has a ring of handles, linked through one hash map. Unlike a tree or a list for
//! each, that allocates nothing when a reference moves from one entity to another.

use rustc_hash::FxHashMap;

use crate::{id::Entity, wire::NetHandle};

/// Stands for the entity itself in its ring. No handle is this large.
const HEAD: NetHandle = NetHandle(u32::MAX);

#[derive(Clone, Copy, Debug)]
struct Neighbours {
    previous: NetHandle,
    next: NetHandle,
}

#[derive(Debug, Default)]
pub(super) struct Referrers(FxHashMap<(Entity, NetHandle), Neighbours>);

impl Referrers {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn insert(&mut self, target: Entity, handle: NetHandle) {
        if target.is_none() || self.0.contains_key(&(target, handle)) {
            return;
        }
        let head =
            self.0.entry((target, HEAD)).or_insert(Neighbours { previous: HEAD, next: HEAD });
        let next = std::mem::replace(&mut head.next, handle);
        self.0.entry((target, next)).and_modify(|neighbours| neighbours.previous = handle);
        self.0.insert((target, handle), Neighbours { previous: HEAD, next });
    }

    pub(super) fn remove(&mut self, target: Entity, handle: NetHandle) {
        let Some(Neighbours { previous, next }) = self.0.remove(&(target, handle)) else { return };
        if (previous, next) == (HEAD, HEAD) {
            self.0.remove(&(target, HEAD));
        } else {
            self.0.entry((target, previous)).and_modify(|neighbours| neighbours.next = next);
            self.0.entry((target, next)).and_modify(|neighbours| neighbours.previous = previous);
        }
    }

    /// The handle after `after` in the target's ring, or with `None` the first.
    pub(super) fn next(&self, target: Entity, after: Option<NetHandle>) -> Option<NetHandle> {
        let neighbours = self.0.get(&(target, after.unwrap_or(HEAD)))?;
        (neighbours.next != HEAD).then_some(neighbours.next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn referrers_of(referrers: &Referrers, target: Entity) -> Vec<u32> {
        let first = referrers.next(target, None);
        let ring = std::iter::successors(first, |&last| referrers.next(target, Some(last)));
        ring.map(NetHandle::number).collect()
    }

    #[test]
    fn a_ring_closes_over_a_removed_handle_and_goes_with_its_last() {
        let target = Entity::new(2000, 0);
        let mut referrers = Referrers::default();
        for handle in [1, 2, 3, 2] {
            referrers.insert(target, NetHandle(handle));
        }

        referrers.remove(target, NetHandle(2));
        assert_eq!(referrers_of(&referrers, target), [3, 1]);

        referrers.remove(target, NetHandle(3));
        referrers.remove(target, NetHandle(1));
        assert!(referrers.is_empty());
    }
}
