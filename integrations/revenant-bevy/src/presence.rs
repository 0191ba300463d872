//! Hiding, showing and despawning a mirrored entity, with the local entities that hang on it.
//!
//! A mirrored child has a story of its own, so each of these stops at one.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::Remote;

/// The entities that were disabled when this one vanished. Those that the game had disabled
/// already are not among them, and stay so.
#[derive(Component)]
struct Vanished(Vec<Entity>);

/// The entity with its local descendants, and the mirrored children of any of those.
fn family(world: &World, root: Entity) -> (Vec<Entity>, Vec<Entity>) {
    let (mut own, mut mirrored, mut next) = (vec![root], Vec::new(), 0);
    while let Some(&parent) = own.get(next) {
        let children = world.get::<Children>(parent).into_iter().flatten();
        for &child in children.filter(|&&child| child != root) {
            if world.get::<Remote>(child).is_some() { &mut mirrored } else { &mut own }.push(child);
        }
        next += 1;
    }
    (own, mirrored)
}

/// The game may despawn any entity at any time, in an observer too.
pub(super) fn edit(world: &mut World, entity: Entity, change: impl FnOnce(&mut EntityWorldMut)) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        change(&mut entity);
    }
}

pub(super) fn hide(world: &mut World, root: Entity) {
    let (mut own, _) = family(world, root);
    own.retain(|&entity| world.get::<Disabled>(entity).is_none());
    own.iter().for_each(|&entity| edit(world, entity, |entity| _ = entity.insert(Disabled)));
    edit(world, root, |root| _ = root.insert(Vanished(own)));
}

pub(super) fn show(world: &mut World, root: Entity) {
    let vanished = world.get_entity_mut(root).ok().and_then(|mut root| root.take::<Vanished>());
    for entity in vanished.into_iter().flat_map(|vanished| vanished.0) {
        edit(world, entity, |entity| _ = entity.remove::<Disabled>());
    }
}

pub(super) fn despawn(world: &mut World, root: Entity) {
    for child in family(world, root).1 {
        edit(world, child, |child| _ = child.remove::<ChildOf>());
    }
    // Queries pass over what is disabled, and the game's observers of the despawn may use them.
    show(world, root);
    _ = world.try_despawn(root);
}

/// Clears away what an earlier client has left.
pub(super) fn despawn_all(world: &mut World) {
    let mirrored = world.iter_entities().filter(|entity| entity.contains::<Remote>());
    for entity in Vec::from_iter(mirrored.map(|entity| entity.id())) {
        despawn(world, entity);
    }
}
