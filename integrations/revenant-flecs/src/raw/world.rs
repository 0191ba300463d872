//! Calls of flecs' C API that `flecs_ecs` does not wrap.

use std::ffi::CString;

use flecs_ecs::{prelude::*, sys};

/// Every living entity, with those that no query matches.
pub(crate) fn alive_entities(world: &World) -> Vec<Entity> {
    // SAFETY: flecs gives an array of `alive_count` ids, which is copied before the world changes.
    let ids = unsafe {
        let entities = sys::ecs_get_entities(world.ptr_mut());
        std::slice::from_raw_parts(entities.ids, entities.alive_count as usize)
    };
    ids.iter().map(|&id| Entity::new(id)).collect()
}

/// The child of `parent`, or the root entity, that has exactly this name. It is not read as a path.
pub(crate) fn child_named(world: &World, parent: Option<Entity>, name: &str) -> Option<Entity> {
    // flecs reads such a name as an id.
    if name.is_empty() || name.starts_with('#') {
        return None;
    }
    let name = CString::new(name).ok()?;
    let parent = parent.map_or(0, |parent| *parent);
    // SAFETY: the name ends in a zero, and flecs only reads it during the call.
    let child = unsafe { sys::ecs_lookup_child(world.ptr_mut(), parent, name.as_ptr()) };
    (child != 0).then(|| Entity::new(child))
}

/// The ids that an entity has in its table.
pub(crate) fn type_of(entity: EntityView<'_>) -> Vec<u64> {
    entity.archetype().as_slice().iter().map(|&id| *id).collect()
}

/// The type of the value that goes with a component or a pair, unless it is a tag.
pub(crate) fn data_type(world: &World, id: u64) -> Option<Entity> {
    // SAFETY: the call takes no pointer but the world's.
    let data = unsafe { sys::ecs_get_typeid(world.ptr_mut(), id) };
    (data != 0).then(|| Entity::new(data))
}

/// Gives `to` the id `to_id`, with a copy of the value that `from` has for `from_id`.
pub(crate) fn copy_component(from: EntityView<'_>, from_id: u64, to: EntityView<'_>, to_id: u64) {
    let world = to.world();
    let data = data_type(&world, from_id);
    if data != data_type(&world, to_id) || !from.owns(from_id) {
        return;
    }
    if data.is_none() {
        to.add(to_id);
        return;
    }
    // SAFETY: both ids have one type, and `from` has a value of it. A deferred set constructs its
    // copy at once, so no observer can move the source first, and it drops no unconstructed value.
    world.defer(|| unsafe {
        let size = (*sys::ecs_get_type_info(world.ptr_mut(), from_id)).size as usize;
        sys::ecs_set_id(world.ptr_mut(), *to.id(), to_id, size, from.get_untyped(from_id));
    });
}
