//! Calls of flecs' C API that `flecs_ecs` does not wrap.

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
