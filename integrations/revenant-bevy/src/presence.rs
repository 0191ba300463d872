//! Hiding, showing and despawning a replicated entity, with the local entities that hang on it.
//!
//! A replicated child has a story of its own, so each of these stops at one.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::{Remote, Replicate};

/// The entities that were disabled when this one vanished. Those that the game had disabled
/// already are not among them, and stay so.
#[derive(Component)]
pub(crate) struct Vanished(Vec<Entity>);

#[cfg(feature = "visibility")]
impl Vanished {
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0.iter().copied()
    }
}

fn is_replicated(world: &World, entity: Entity) -> bool {
    world.get::<Remote>(entity).is_some() || world.get::<Replicate>(entity).is_some()
}

pub(crate) fn local_children(world: &World, parent: Entity) -> Vec<Entity> {
    let children = world.get::<Children>(parent).into_iter().flatten().copied();
    children.filter(|&child| !is_replicated(world, child)).collect()
}

/// The entity with its local descendants, and the replicated children of any of those.
fn family(world: &World, root: Entity) -> (Vec<Entity>, Vec<Entity>) {
    let (mut own, mut mirrored, mut next) = (vec![root], Vec::new(), 0);
    while let Some(&parent) = own.get(next) {
        let children = world.get::<Children>(parent).into_iter().flatten();
        for &child in children.filter(|&&child| child != root) {
            if is_replicated(world, child) { &mut mirrored } else { &mut own }.push(child);
        }
        next += 1;
    }
    (own, mirrored)
}

/// The game may despawn any entity at any time, in an observer too.
pub(crate) fn edit(world: &mut World, entity: Entity, change: impl FnOnce(&mut EntityWorldMut)) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}

/// Returns the replicated children that it has stopped at, or none if it was hidden already.
pub(crate) fn hide(world: &mut World, root: Entity) -> Vec<Entity> {
    if world.get::<Vanished>(root).is_some() {
        return Vec::new();
    }
    let (mut own, replicated) = family(world, root);
    own.retain(|&entity| world.get::<Disabled>(entity).is_none());
    own.iter().for_each(|&entity| edit(world, entity, |entity| _ = entity.insert(Disabled)));
    edit(world, root, |root| _ = root.insert(Vanished(own)));
    replicated
}

/// Hides an entity, and takes it out of a replicated parent's `Children`. Otherwise the step would count it for as
/// long as it may be revived, which differs between machines.
pub(crate) fn withdraw(world: &mut World, root: Entity) -> Vec<Entity> {
    if world.get::<ChildOf>(root).is_some_and(|link| is_replicated(world, link.parent())) {
        edit(world, root, |root| _ = root.remove::<ChildOf>());
    }
    hide(world, root)
}

pub(crate) fn show(world: &mut World, root: Entity) {
    let vanished = world.get_entity_mut(root).ok().and_then(|mut root| root.take::<Vanished>());
    for entity in vanished.into_iter().flat_map(|vanished| vanished.0) {
        edit(world, entity, |entity| _ = entity.remove::<Disabled>());
    }
}

pub(crate) fn despawn(world: &mut World, root: Entity) {
    for child in family(world, root).1 {
        edit(world, child, |child| _ = child.remove::<ChildOf>());
    }
    // Queries pass over what is disabled, and the game's observers of the despawn may use them.
    show(world, root);
    _ = world.try_despawn(root);
}

/// Clears away what an earlier client has left.
pub(crate) fn despawn_all(world: &mut World) {
    despawn_where(world, |entity| {
        entity.contains::<Remote>() || entity.contains::<crate::Predicted>()
    });
}

/// Clears away the dead that an earlier server has left.
pub(crate) fn despawn_hidden(world: &mut World) {
    despawn_where(world, |entity| entity.contains::<Vanished>() && entity.contains::<Replicate>());
}

fn despawn_where(world: &mut World, test: fn(&EntityRef) -> bool) {
    for entity in Vec::from_iter(world.iter_entities().filter(test).map(|entity| entity.id())) {
        despawn(world, entity);
    }
}
