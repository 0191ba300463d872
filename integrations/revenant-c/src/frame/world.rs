//! Entities and their components.

use std::ffi::c_void;

use revenant::Entity;

use crate::{
    boundary::{
        failure::{RV_ABSENT, RV_OK, guard, rv_result, yes_or_no},
        handles,
        ids::{entity_of, rv_entity},
        pointers::{Out, read_array},
    },
    game::rv_world,
    values::types::{Bundle, rv_type, rv_value},
    worlds::{change_world, read_world},
};

/// Gives a new id, or zero and `RV_ABSENT` where this side spawns nothing.
pub(crate) fn put_spawned(made: Out<rv_entity>, entity: Entity) -> rv_result {
    made.put(entity.to_bits());
    yes_or_no(!entity.is_none())
}

/// Creates an entity with `count` components. On a player it is a local one, which is never sent.
/// A player's step cannot know the server's ids, so there this gives zero and `RV_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_spawn(
    world: *mut rv_world,
    values: *const rv_value,
    count: usize,
    made: *mut rv_entity,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let bundle = Bundle::read(values, count)?;
        change_world(world, |world| Ok(put_spawned(made, world.spawn_packed(&bundle.values())?)))
    })
}

/// Creates a Construct, which is read, set and removed as an entity's component is. A player gets zero
/// and `RV_ABSENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_create(
    world: *mut rv_world,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
    made: *mut rv_entity,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let ty = handles::get(of)?;
        let packed = ty.pack(value, size)?;
        change_world(world, |world| {
            Ok(put_spawned(made, world.create_packed((&ty.described, &packed))?))
        })
    })
}

/// Despawns an entity and its descendants, at once. It gives `RV_ABSENT` if the entity is dead
/// already, or if a player's step does not predict it.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_despawn(world: *mut rv_world, entity: rv_entity) -> rv_result {
    guard(|| change_world(world, |world| Ok(yes_or_no(world.despawn(entity_of(entity)?)))))
}

/// Whether an entity is alive.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_is_alive(world: *const rv_world, entity: rv_entity) -> rv_result {
    guard(|| read_world(world, |world| Ok(yes_or_no(world.is_alive(entity_of(entity)?)))))
}

/// Whether an entity has a component.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_has(
    world: *const rv_world,
    entity: rv_entity,
    of: *const rv_type,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        read_world(world, |world| {
            Ok(yes_or_no(world.packed(&ty.described).get(entity_of(entity)?).is_some()))
        })
    })
}

/// Copies out a component of a living entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_get(
    world: *const rv_world,
    entity: rv_entity,
    of: *const rv_type,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        let place = ty.place(value, size)?;
        read_world(world, |world| {
            Ok(place.fill(world.packed(&ty.described).get(entity_of(entity)?)))
        })
    })
}

/// Moves `entity` on to the next one that has a component, in id order, and copies that out. Begin with
/// zero. The world may be changed between two calls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_next(
    world: *const rv_world,
    entity: *mut rv_entity,
    of: *const rv_type,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let cursor = Out::new(entity, "entity")?;
        let ty = handles::get(of)?;
        let place = ty.place(value, size)?;
        read_world(world, |world| {
            let column = world.packed(&ty.described);
            let Some(next) = column.next_after(entity_of(cursor.read())?) else {
                return Ok(RV_ABSENT);
            };
            cursor.put(next.to_bits());
            Ok(place.fill(column.get(next)))
        })
    })
}

/// Adds a component to a living entity, or replaces it. A player's step changes only what it predicts,
/// and is silently passed over elsewhere, so that one step serves both sides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_set(
    world: *mut rv_world,
    entity: rv_entity,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        let packed = ty.pack(value, size)?;
        change_world(world, |world| {
            world.packed_mut(&ty.described)?.insert(entity_of(entity)?, &packed)?;
            Ok(RV_OK)
        })
    })
}

/// Sets a component of `count` entities from an array of values, each of `size` bytes and without
/// strings or lists. It is fastest in id order. It stops at the first that is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_set_many(
    world: *mut rv_world,
    entities: *const rv_entity,
    count: usize,
    of: *const rv_type,
    values: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        let packed = ty.pack_many(values, size, count)?;
        let entities = read_array(entities, count, "entities")?.into_iter().map(entity_of);
        let entities: Vec<Entity> = entities.collect::<Result<_, _>>()?;
        change_world(world, |world| {
            world.packed_mut(&ty.described)?.insert_batch(&entities, &packed)?;
            Ok(RV_OK)
        })
    })
}

/// Takes a component off an entity, or destroys a Construct. It gives `RV_ABSENT` if nothing changed.
#[unsafe(no_mangle)]
pub extern "C" fn rv_world_remove(
    world: *mut rv_world,
    entity: rv_entity,
    of: *const rv_type,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        change_world(world, |world| {
            Ok(yes_or_no(world.packed_mut(&ty.described)?.remove(entity_of(entity)?)))
        })
    })
}

/// Gives a hash of every entity and component that rolls back. It is the same on every platform.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_world_checksum(
    world: *const rv_world,
    checksum: *mut u64,
) -> rv_result {
    guard(|| read_world(world, |world| Ok(Out::new(checksum, "checksum")?.put(world.checksum()))))
}
