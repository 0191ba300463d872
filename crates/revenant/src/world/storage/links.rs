//! The reverse of a component that refers to an entity: from a parent to its possible children.

use std::collections::BTreeSet;

use crate::id::Entity;

/// Pairs of a target's index and a referrer's: every pair that holds now or that a rewind could
/// bring back, and some stale ones. Being a superset, it needs no history of its own.
pub(in crate::world) struct Links<T> {
    target: fn(&T) -> Entity,
    pairs: BTreeSet<(u32, u32)>,
    prune_above: usize,
}

impl<T> Links<T> {
    pub(super) fn new(target: fn(&T) -> Entity) -> Self {
        Self { target, pairs: BTreeSet::new(), prune_above: 0 }
    }

    /// Notes that `value` is stored at `index`.
    pub(super) fn note(&mut self, index: u32, value: &T) {
        self.pairs.insert(((self.target)(value).index(), index));
    }

    /// How many pairs there are, which no chain of links is longer than.
    pub(in crate::world) fn len(&self) -> usize {
        self.pairs.len()
    }

    /// The indexes that may refer to the index `target`, ascending.
    pub(in crate::world) fn referrers(&self, target: u32) -> impl Iterator<Item = u32> {
        self.pairs.range((target, 0)..=(target, u32::MAX)).map(|&(_, referrer)| referrer)
    }

    /// Whether the pairs have doubled since they were last rebuilt.
    pub(super) fn needs_pruning(&self) -> bool {
        self.pairs.len() > self.prune_above
    }

    /// Drops the stale pairs, given every value in the present and in history.
    pub(super) fn rebuild<'a>(&mut self, values: impl Iterator<Item = (u32, &'a T)>)
    where
        T: 'a,
    {
        self.pairs.clear();
        for (index, value) in values {
            self.note(index, value);
        }
        self.prune_above = self.pairs.len() * 2 + 64;
    }
}
