//! Parents and children.

use crate::{
    id::Entity,
    world::{World, error::WorldError, storage::Links, types::ChildOf},
};

impl World {
    /// Makes `child` a child of `parent`, in place of any parent it had. Refuses a cycle.
    ///
    /// It also refuses a dead parent. Inserting `ChildOf` yourself makes neither check.
    ///
    /// A child is despawned with its parent, even one that `step` has queued in the same frame. On an Owner, a
    /// local child of a replicated entity is despawned when its parent is released.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ship = world.spawn(Health(3))?;
    /// let turret = world.spawn(Ammo(10))?;
    /// world.set_parent(turret, ship)?;
    ///
    /// world.despawn(ship);
    /// assert!(!world.is_alive(turret));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), WorldError> {
        if !self.is_alive(parent) {
            return Err(WorldError::NoSuchEntity(parent));
        }
        if self.is_at_or_below(parent, child) {
            return Err(WorldError::Cycle(child, parent));
        }
        self.insert(child, ChildOf(parent))
    }

    /// Whether `entity` is `top` or a descendant of it. The way up to `top` is no longer than the list of
    /// its descendants, so the two are walked together, and the shorter decides what this costs.
    fn is_at_or_below(&self, entity: Entity, top: Entity) -> bool {
        // Inserting `ChildOf` directly can make a cycle, so the walks are bounded.
        let links = self.links().map_or(0, Links::len);
        let ancestors = std::iter::successors(Some(entity), |&entity| self.parent(entity));
        let family = std::iter::once(top).chain(self.descendants(top));
        ancestors.take(links + 1).zip(family).any(|(ancestor, _)| ancestor == top)
    }

    /// Depth first. In a cycle it has no end.
    fn descendants(&self, top: Entity) -> impl Iterator<Item = Entity> {
        let mut levels = Vec::new();
        let mut last = Some(top);
        std::iter::from_fn(move || {
            levels.push(self.children(last?));
            loop {
                last = levels.last_mut()?.next();
                if last.is_some() {
                    return last;
                }
                levels.pop();
            }
        })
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

    /// The indexes of all that are children of `parent` anywhere in history, and perhaps more.
    pub(crate) fn possible_children(&self, parent: Entity) -> impl Iterator<Item = u32> {
        self.links().into_iter().flat_map(move |links| links.referrers(parent.index()))
    }

    fn links(&self) -> Option<&Links<ChildOf>> {
        self.column::<ChildOf>()?.links()
    }
}
