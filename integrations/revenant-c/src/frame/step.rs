//! What a callback may know of its frame, and do in it.

use std::ffi::c_void;

use revenant::OwnerId;

use crate::{
    boundary::{
        failure::{Failure, Outcome, RV_ERROR_UNREGISTERED, RV_OK, guard, rv_result},
        handles,
        ids::{RV_NO_OWNER, entity_of, id_of, owner_of, rv_entity, rv_owner_id},
        lent,
        pointers::{Out, elements},
    },
    frame::world::put_spawned,
    game::{Frame, rv_step},
    values::types::{Bundle, rv_type, rv_value},
    worlds::{change_world, read_world},
};

/// The frame behind a handle, for the length of one exported function.
unsafe fn frame_of<'a>(step: *const rv_step) -> Outcome<&'a mut Frame<'a>> {
    handles::number_of(step)?;
    lent::borrow(step).ok_or_else(handles::stale::<rv_step>)
}

fn spawner_of(owner: rv_owner_id) -> Option<OwnerId> {
    (owner != RV_NO_OWNER).then(|| owner_of(owner))
}

/// What `rv_step_get_info` says.
#[repr(C)]
pub struct rv_step_info {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The frame being simulated. One that is not later than the last is a replay.
    pub frame: u64,
    /// The length of a frame.
    pub seconds: f32,
    /// Whether this is the server's simulation, and no prediction.
    pub is_authority: bool,
}

/// Tells of a frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_get_info(
    step: *const rv_step,
    info: *mut rv_step_info,
) -> rv_result {
    guard(|| {
        let step = frame_of(step)?.step;
        Ok(Out::sized(info, "info")?.put(rv_step_info {
            size: size_of::<rv_step_info>(),
            frame: step.frame().number(),
            seconds: step.seconds(),
            is_authority: step.is_authority(),
        }))
    })
}

/// Copies out a player's input. It is all zeroes for one who is absent, and on any other player that
/// it is not relayed to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_input(
    step: *const rv_step,
    owner: rv_owner_id,
    input: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let frame = frame_of(step)?;
        let ty = frame
            .input
            .ok_or_else(|| Failure::new(RV_ERROR_UNREGISTERED, "the game has no `RV_INPUT`"))?;
        Ok(ty.place(input, size)?.fill(Some(frame.step.input(owner_of(owner)).bytes())))
    })
}

/// Gives one of those who play in this frame, counting from zero. A player knows only of itself, and of
/// those whose inputs are relayed to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_owner(
    step: *const rv_step,
    index: usize,
    owner: *mut rv_owner_id,
) -> rv_result {
    guard(|| {
        Ok(Out::new(owner, "owner")?.put_some(frame_of(step)?.step.owners().nth(index).map(id_of)))
    })
}

/// Gives one of the players whose first frame this is, counting from zero. Only the server knows of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_joined(
    step: *const rv_step,
    index: usize,
    owner: *mut rv_owner_id,
) -> rv_result {
    guard(|| {
        Ok(Out::new(owner, "owner")?.put_some(frame_of(step)?.step.joined().nth(index).map(id_of)))
    })
}

/// Gives one of the players who are gone from this frame on. Their entities stay until you despawn them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_left(
    step: *const rv_step,
    index: usize,
    owner: *mut rv_owner_id,
) -> rv_result {
    guard(|| {
        Ok(Out::new(owner, "owner")?.put_some(frame_of(step)?.step.left().nth(index).map(id_of)))
    })
}

/// Gives one of this frame's commands of a type, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_command(
    step: *mut rv_step,
    of: *const rv_type,
    index: usize,
    sender: *mut rv_owner_id,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let Frame { step, commands, .. } = frame_of(step)?;
        let ty = handles::get(of)?;
        let sender = Out::new(sender, "sender")?;
        let place = ty.place(value, size)?;
        let found = commands.get(&ty, index, || step.commands_packed(&ty.described));
        sender.put_some(found.map(|(owner, _)| id_of(*owner)));
        Ok(place.fill(found.map(|(_, packed)| packed)))
    })
}

/// The same for those from `rv_authority_command`. A player gets none of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_authority_command(
    step: *mut rv_step,
    of: *const rv_type,
    index: usize,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let Frame { step, authority_commands, .. } = frame_of(step)?;
        let ty = handles::get(of)?;
        let place = ty.place(value, size)?;
        Ok(place.fill(
            authority_commands.get(&ty, index, || step.authority_commands_packed(&ty.described)),
        ))
    })
}

/// Spawns an entity at once, because of a player's input. That player predicts it under the same id,
/// and any other gets zero and `RV_ABSENT`. With `RV_NO_OWNER`, only the server spawns it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_spawn(
    step: *mut rv_step,
    owner: rv_owner_id,
    values: *const rv_value,
    count: usize,
    made: *mut rv_entity,
) -> rv_result {
    guard(|| {
        let frame = frame_of(step)?;
        let made = Out::new(made, "made")?;
        let bundle = Bundle::read(values, count)?;
        change_world(frame.world, |world| {
            Ok(put_spawned(
                made,
                frame.step.spawn_packed(world, spawner_of(owner), &bundle.values())?,
            ))
        })
    })
}

/// The same with no components, for an engine that sets them one by one. `kind` is the wrapping sum of
/// the kinds of the types that it will have. With it, a player tells apart two births that got one id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_spawn_empty(
    step: *mut rv_step,
    owner: rv_owner_id,
    kind: u16,
    made: *mut rv_entity,
) -> rv_result {
    guard(|| {
        let frame = frame_of(step)?;
        let made = Out::new(made, "made")?;
        change_world(frame.world, |world| {
            Ok(put_spawned(made, frame.step.spawn_now(world, spawner_of(owner), kind)?))
        })
    })
}

/// Reports something that happened, for a sound or an effect. It reaches the players who see `source`, or
/// with zero all of them, once however often it is replayed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_emit(
    step: *mut rv_step,
    source: rv_entity,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        frame_of(step)?.step.emit_packed(
            entity_of(source)?,
            &ty.described,
            &ty.pack(value, size)?,
        )?;
        Ok(RV_OK)
    })
}

/// Fills an array with an entity's random numbers for this frame, which are the same on both sides and in
/// every replay. A second call gives the same ones again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_random(
    step: *const rv_step,
    entity: rv_entity,
    numbers: *mut u64,
    count: usize,
) -> rv_result {
    guard(|| {
        let mut random = frame_of(step)?.step.random(entity_of(entity)?);
        for place in elements(numbers, count, "numbers")? {
            Out::new(place.cast_mut(), "numbers")?.put(random.bits());
        }
        Ok(RV_OK)
    })
}

/// Lag compensation: copies out a living entity's component as a player saw it when it gave this frame's input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_step_seen(
    step: *const rv_step,
    owner: rv_owner_id,
    entity: rv_entity,
    of: *const rv_type,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let frame = frame_of(step)?;
        let ty = handles::get(of)?;
        let place = ty.place(value, size)?;
        read_world(frame.world, |world| {
            Ok(place.fill(frame.step.as_any().seen_packed(
                world,
                owner_of(owner),
                entity_of(entity)?,
                &ty.described,
            )))
        })
    })
}
