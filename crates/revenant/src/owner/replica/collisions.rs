//! Replicated entities whose index a local entity has. Each is reported once, and tried again.

use std::collections::{BTreeMap, BTreeSet};

use crate::{error::Error, id::Entity};

/// This goes by entity and not by row, so a new tenancy of the same entity is no new collision.
#[derive(Debug, Default)]
pub(super) struct Collisions {
    to_retry: BTreeSet<Entity>,
    /// Those that have not been reported, each with the local entity.
    to_report: BTreeMap<Entity, Entity>,
}

impl Collisions {
    pub(super) fn add(&mut self, replicated: Entity, local: Entity) {
        if self.to_retry.insert(replicated) {
            tracing::warn!(?replicated, ?local, "a local entity is in the way of a replicated one");
            self.to_report.insert(replicated, local);
        }
    }

    /// Forgets the collisions that are over, and returns their replicated entities.
    pub(super) fn take_resolved(&mut self, is_over: impl Fn(Entity) -> bool) -> Vec<Entity> {
        let resolved: Vec<Entity> =
            self.to_retry.extract_if(.., |&entity| is_over(entity)).collect();
        for entity in &resolved {
            self.to_report.remove(entity);
        }
        resolved
    }

    /// An update reports one error, so several collisions take an update each.
    pub(super) fn take_error(&mut self) -> Option<Error> {
        let (replicated, local) = self.to_report.pop_first()?;
        Some(Error::IdCollision { replicated, local })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collision_is_reported_once_and_not_at_all_if_it_is_over_first() {
        let [lasting, brief] = [1000, 1001].map(|index| Entity::new(index, 0));
        let mut collisions = Collisions::default();
        collisions.add(lasting, Entity::new(1000, 1));
        collisions.add(brief, Entity::new(1001, 1));

        assert_eq!(collisions.take_resolved(|entity| entity == brief), [brief]);
        let error = collisions.take_error();
        collisions.add(lasting, Entity::new(1000, 1));

        assert!(
            matches!(error, Some(Error::IdCollision { replicated, .. }) if replicated == lasting)
        );
        assert!(collisions.take_error().is_none());
    }
}
