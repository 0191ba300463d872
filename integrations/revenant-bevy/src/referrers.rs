//! Who refers to whom, so that a reference is translated again when its target comes or goes.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// The references held in one component type. Each map is the other's inverse.
pub(crate) struct Referrers<K> {
    targets: FxHashMap<K, Vec<K>>,
    holders: FxHashMap<K, FxHashSet<K>>,
}

impl<K> Default for Referrers<K> {
    fn default() -> Self {
        Self { targets: FxHashMap::default(), holders: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + Hash> Referrers<K> {
    pub(crate) fn note(&mut self, holder: K, target: K) {
        if self.holders.entry(target).or_default().insert(holder) {
            self.targets.entry(holder).or_default().push(target);
        }
    }

    /// Drops all that `holder` refers to.
    #[inline]
    pub(crate) fn forget(&mut self, holder: K) {
        if !self.targets.is_empty() {
            self.forget_targets(holder);
        }
    }

    fn forget_targets(&mut self, holder: K) {
        for target in self.targets.remove(&holder).into_iter().flatten() {
            if self.holders.get_mut(&target).is_some_and(|h| h.remove(&holder) && h.is_empty()) {
                self.holders.remove(&target);
            }
        }
    }

    pub(crate) fn of(&self, target: K) -> impl Iterator<Item = K> {
        self.holders.get(&target).into_iter().flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_that_outlives_its_holders_keeps_no_trace_of_them() {
        let mut referrers = Referrers::default();
        for (holder, target) in [(1, 9), (1, 9), (1, 8), (2, 9)] {
            referrers.note(holder, target);
        }
        referrers.forget(1);
        assert_eq!(Vec::from_iter(referrers.of(9)), [2]);
        referrers.forget(2);
        assert!(referrers.holders.is_empty() && referrers.targets.is_empty());
    }
}
