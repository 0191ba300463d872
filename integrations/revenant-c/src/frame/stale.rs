//! For an engine that runs the step in a world of its own: what its copy lacks.

use revenant::Entity;

use crate::{
    boundary::{
        failure::{RV_OK, guard, rv_result, yes_or_no},
        handles,
        ids::{entity_of, rv_entities, rv_entity},
        pointers::Out,
    },
    game::rv_world,
    values::types::rv_type,
    worlds::{change_world, read_world},
};

/// Whether a step may write an entity: it is alive, and on a player it is predicted.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_is_simulated(world: *const rv_world, entity: rv_entity) -> rv_result {
    guard(|| read_world(world, |world| Ok(yes_or_no(world.is_simulated(entity_of(entity)?)))))
}

/// Gives the entity that is alive at an index.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_entity_at(
    world: *const rv_world,
    index: u32,
    entity: *mut rv_entity,
) -> rv_result {
    guard(|| {
        let entity = Out::new(entity, "entity")?;
        read_world(world, |world| {
            let is_no_type = |found: &Entity| world.component_name(*found).is_none();
            Ok(entity.put_some(world.entity_at(index).filter(is_no_type).map(Entity::to_bits)))
        })
    })
}

/// For an engine that runs the step in its own world: lists each *index* at which an entity may have
/// become simulated since the last call, or stopped being so. The first call gives all that are alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_take_stale_lives(
    world: *mut rv_world,
    list: *mut rv_entities,
) -> rv_result {
    guard(|| {
        let list = Out::new(list, "list")?;
        change_world(world, |world| {
            let mut indexes: Vec<u32> = Vec::new();
            world.take_stale_lives(&mut indexes);
            Ok(list.put(rv_entities::of_numbers(indexes.into_iter().map(u64::from))))
        })
    })
}

/// Lists each simulated entity whose component was written, removed or rolled back since the last call.
/// One that has only become simulated is not among them, so copy all of its components.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_take_stale(
    world: *mut rv_world,
    of: *const rv_type,
    list: *mut rv_entities,
) -> rv_result {
    guard(|| {
        let list = Out::new(list, "list")?;
        let ty = handles::get(of)?;
        change_world(world, |world| {
            let mut stale: Vec<Entity> = Vec::new();
            world.packed_mut(&ty.described)?.take_stale(&mut stale);
            Ok(list.put(rv_entities::of(stale)))
        })
    })
}

/// Says that the engine has every value of a component as it is here, as after it has set them itself.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_forget_stale(world: *mut rv_world, of: *const rv_type) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        change_world(world, |world| {
            world.packed_mut(&ty.described)?.forget_stale();
            Ok(RV_OK)
        })
    })
}
