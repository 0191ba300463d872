//! `ChildOf` between networked entities. A local parent is never sent, and is left alone.

use flecs_ecs::prelude::*;

use crate::{Error, ids::from_flecs, tags::Networked};

/// flecs walks a hierarchy by recursion, and some of its queries abort at 128 levels.
pub(crate) const DEPTH_MAX: usize = 64;

pub(crate) fn networked_parent(child: EntityView<'_>) -> Option<EntityView<'_>> {
    child.parent().filter(|parent| parent.has(Networked::id()))
}

pub(crate) fn detach(child: EntityView<'_>) {
    if let Some(parent) = networked_parent(child) {
        child.remove((flecs::ChildOf::ID, parent.id()));
    }
}

pub(crate) fn children(parent: EntityView<'_>) -> Vec<Entity> {
    let mut children = Vec::new();
    parent.each_child(|child| children.push(child.id()));
    children
}

/// Links the two, unless flecs would abort on the result.
pub(crate) fn attach(child: EntityView<'_>, parent: EntityView<'_>) -> Result<(), Error> {
    let ancestors = std::iter::successors(Some(parent), |entity| entity.parent());
    let is_cycle = ancestors.clone().any(|ancestor| ancestor.id() == child.id());
    if is_cycle || ancestors.count() + height(child) > DEPTH_MAX {
        return Err(Error::Hierarchy { child: from_flecs(child), parent: from_flecs(parent) });
    }
    child.child_of(parent);
    Ok(())
}

/// The levels from `entity` down to its furthest descendant, both counted.
fn height(entity: EntityView<'_>) -> usize {
    let mut below = 0;
    entity.each_child(|child| below = below.max(height(child)));
    below + 1
}
