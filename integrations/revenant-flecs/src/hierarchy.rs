//! `ChildOf` between networked entities, and the limits of any acyclic relationship.
//!
//! A local parent is never sent, and is left alone.

use std::{collections::BTreeSet, mem};

use flecs_ecs::prelude::*;
use revenant::Entity as Id;

use crate::{
    Error,
    error::FirstError,
    ids::{from_flecs, networked},
    kind::Source,
    names::make_way,
    tags::Networked,
};

/// flecs walks a hierarchy by recursion, and some of its queries abort at 128 levels.
pub(crate) const DEPTH_MAX: usize = 64;

/// Gives flecs entities the parents that a [`Source`] has for them.
#[derive(Default)]
pub(crate) struct Parents {
    /// The children to look at in the next pass. Those whose parent is not in flecs yet stay.
    due: BTreeSet<Id>,
}

impl Parents {
    pub(crate) fn note(&mut self, children: impl IntoIterator<Item = Id>) {
        self.due.extend(children);
    }

    /// Whether flecs has yet to be given this child's parent.
    pub(crate) fn is_due(&self, child: Id) -> bool {
        self.due.contains(&child)
    }

    /// Returns the children that have moved.
    pub(crate) fn write(
        &mut self,
        world: &World,
        source: Source<'_>,
        errors: &mut FirstError,
    ) -> Vec<Id> {
        let mut moved = Vec::new();
        // Parent and child may have swapped places, which is a cycle until both have moved.
        for child in mem::take(&mut self.due).into_iter().filter(|&id| source.serves(id)) {
            let Some(entity) = networked(world, child) else { continue };
            if networked_parent(entity).map(from_flecs) != source.parent(child) {
                detach(entity);
                moved.push(child);
            }
        }
        for &child in &moved {
            let Some(parent) = source.parent(child) else { continue };
            match (networked(world, child), networked(world, parent)) {
                (Some(child), Some(parent)) => errors.note(attach(child, parent)),
                _ => _ = self.due.insert(child),
            }
        }
        moved
    }
}

pub(crate) fn networked_parent(child: EntityView<'_>) -> Option<EntityView<'_>> {
    child.parent().filter(|parent| parent.has(Networked::id()))
}

/// Makes roots of the networked children of `parent`, and returns them.
pub(crate) fn detach_children(parent: EntityView<'_>) -> Vec<Id> {
    let (world, mut children) = (parent.world(), Vec::new());
    parent.each_child(|child| children.push(from_flecs(child)));
    children.retain(|&child| networked(&world, child).is_some());
    for &child in &children {
        if let Some(child) = networked(&world, child) {
            make_way(child, None);
            child.remove((flecs::ChildOf::ID, parent.id()));
        }
    }
    children
}

fn detach(child: EntityView<'_>) {
    if let Some(parent) = networked_parent(child) {
        make_way(child, None);
        child.remove((flecs::ChildOf::ID, parent.id()));
    }
}

/// Links the two, unless flecs would abort on the result.
fn attach(child: EntityView<'_>, parent: EntityView<'_>) -> Result<(), Error> {
    if !can_link(child, Entity::new(flecs::ChildOf::ID), parent) {
        return Err(Error::Hierarchy { child: from_flecs(child), parent: from_flecs(parent) });
    }
    make_way(child, Some(parent.id()));
    child.child_of(parent);
    Ok(())
}

/// The targets of the pairs of a relationship that an entity has itself, and does not inherit.
pub(crate) fn targets(entity: EntityView<'_>, relationship: Entity) -> Vec<Entity> {
    let targets = (0..).map_while(|position| entity.target(relationship, position));
    let targets = targets.map(|target| target.id());
    let mut targets = Vec::from_iter(targets.filter(|&target| entity.owns((relationship, target))));
    targets.sort_unstable();
    targets.dedup();
    targets
}

/// Whether `entity` can have the pair. flecs aborts on a cycle or a long chain of an acyclic
/// relationship, and can crash on a cycle of any pairs that delete an entity with their target.
pub(crate) fn can_link(
    entity: EntityView<'_>,
    relationship: Entity,
    target: EntityView<'_>,
) -> bool {
    let traits = EntityView::new_from(entity.world(), relationship);
    (!traits.has(flecs::Acyclic::ID) || is_chain_sound(entity, relationship, target))
        && !(cascades(traits) && is_deleted_with(target, entity.id()))
}

fn cascades(relationship: EntityView<'_>) -> bool {
    relationship.has((flecs::OnDeleteTarget::ID, flecs::Delete::ID))
}

/// Whether deleting `other` would delete `entity`.
fn is_deleted_with(entity: EntityView<'_>, other: Entity) -> bool {
    let (world, mut seen) = (entity.world(), BTreeSet::from([entity.id()]));
    let mut due = vec![entity.id()];
    while let Some(next) = due.pop() {
        world.entity_from_id(next).each_component(|id| {
            if id.is_pair() && cascades(id.first_id()) && seen.insert(id.second_id().id()) {
                due.push(id.second_id().id());
            }
        });
    }
    seen.contains(&other)
}

fn is_chain_sound(entity: EntityView<'_>, relationship: Entity, target: EntityView<'_>) -> bool {
    let mut is_cycle = false;
    let above = levels(target, |ancestor, next| {
        is_cycle |= ancestor.id() == entity.id();
        next.extend(targets(ancestor, relationship));
    });
    let below = levels(entity, |descendant, next| {
        descendant.each_child_of(relationship, |child| _ = next.insert(child.id()));
    });
    !is_cycle && above + below <= DEPTH_MAX
}

/// The length of the longest walk from `start`, which counts too. It stops past [`DEPTH_MAX`].
fn levels(
    start: EntityView<'_>,
    mut step: impl FnMut(EntityView<'_>, &mut BTreeSet<Entity>),
) -> usize {
    let (world, mut level) = (start.world(), BTreeSet::from([start.id()]));
    let mut count = 0;
    while !level.is_empty() && count <= DEPTH_MAX {
        count += 1;
        for entity in mem::take(&mut level) {
            step(world.entity_from_id(entity), &mut level);
        }
    }
    count
}
