//! Who sees what.

use revenant::{Room, Viewpoint};

use crate::{
    boundary::{
        failure::{guard, rv_result, yes_or_no},
        handles,
        ids::{entity_of, owner_of, rv_entity, rv_owner_id},
    },
    ends::authority::{change_authority, rv_authority},
};

/// Shows an entity to one player, whatever the other rules say.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_show(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    entity: rv_entity,
) -> rv_result {
    guard(|| {
        let entity = entity_of(entity)?;
        change_authority(authority, |authority| authority.show(owner_of(owner), entity))
    })
}

/// Hides an entity from one player, whatever the other rules say.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_hide(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    entity: rv_entity,
) -> rv_result {
    guard(|| {
        let entity = entity_of(entity)?;
        change_authority(authority, |authority| authority.hide(owner_of(owner), entity))
    })
}

/// Takes back a show or a hide.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_reset_visibility(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    entity: rv_entity,
) -> rv_result {
    guard(|| {
        let entity = entity_of(entity)?;
        change_authority(authority, |authority| authority.reset_visibility(owner_of(owner), entity))
    })
}

/// Lets a player see the entities whose `RV_IN_ROOMS` names a room.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_enter_room(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    room: u32,
) -> rv_result {
    guard(|| {
        change_authority(authority, |authority| authority.enter_room(owner_of(owner), Room(room)))
    })
}

/// Takes a player out of a room.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_leave_room(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    room: u32,
) -> rv_result {
    guard(|| {
        change_authority(authority, |authority| authority.leave_room(owner_of(owner), Room(room)))
    })
}

/// Has a player look from an entity on the grid, or with zero from the one that it controls.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_look_from_entity(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    entity: rv_entity,
) -> rv_result {
    guard(|| {
        let viewpoint =
            if entity == 0 { Viewpoint::Controlled } else { Viewpoint::Entity(entity_of(entity)?) };
        change_authority(authority, |authority| authority.set_viewpoint(owner_of(owner), viewpoint))
    })
}

/// Has a player look from a fixed point on the grid. A plane ignores `z`.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_look_from_point(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    x: f32,
    y: f32,
    z: f32,
) -> rv_result {
    guard(|| {
        let viewpoint = Viewpoint::Point3([x, y, z]);
        change_authority(authority, |authority| authority.set_viewpoint(owner_of(owner), viewpoint))
    })
}

/// Whether a player could see an entity at the last send.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_is_visible(
    authority: *const rv_authority,
    owner: rv_owner_id,
    entity: rv_entity,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            Ok(yes_or_no(server.authority.is_visible(owner_of(owner), entity_of(entity)?)))
        })
    })
}
