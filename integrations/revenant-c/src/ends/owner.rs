//! A player's end of a match.

use std::{
    ffi::c_void,
    sync::{Arc, Mutex, Weak},
};

use revenant::{
    Change, EventReport, EventStatus, Owner, Redraw, RuntimeInput, RuntimeType, Status, World,
};

use crate::{
    boundary::{
        failure::{
            Failure, Outcome, RV_ABSENT, RV_ERROR_DIFFERENCE, RV_OK, guard, rv_result, yes_or_no,
        },
        handles::{self, Handle},
        ids::{RV_NO_OWNER, entity_of, id_of, rv_entity, rv_owner_id},
        pointers::{Out, bytes_mut, check_size, seconds},
    },
    ends::{
        authority::rv_authority,
        notices::{Told, rv_cause, rv_event, rv_event_status, rv_notice},
        settings::{
            RV_SEAT_KEY_SIZE, delivery_of, read_owner_settings, rv_delivery, rv_owner_settings,
        },
    },
    game::{CGame, rv_game, rv_world},
    links::transport::rv_transport,
    values::types::{ByType, rv_type},
    worlds::{HasWorld, WorldHandle},
};

/// A player's end of a match, or a spectator's. It has no clock, socket or thread.
pub struct rv_owner {}

impl Handle for rv_owner {
    type Object = Mutex<Player>;
}

pub(crate) struct Player {
    pub(crate) owner: Owner<CGame>,
    world: WorldHandle,
    pub(crate) reports: Reports,
    pub(crate) redraws: Vec<(RuntimeType, Redraw<RuntimeType>)>,
}

/// What the last update had to tell, as far as it has been asked for.
#[derive(Default)]
pub(crate) struct Reports {
    notices: Option<Vec<Told>>,
    pub(crate) changes: Option<Vec<Change>>,
    events: ByType<EventReport<Vec<u8>>>,
    messages: ByType<Vec<u8>>,
}

impl HasWorld for Player {
    fn world(&self) -> &World {
        self.owner.world()
    }

    fn world_mut(&mut self) -> &mut World {
        self.owner.world_mut()
    }
}

/// Makes a player with an empty world, which connects in its first updates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_new(
    game: *const rv_game,
    settings: *const rv_owner_settings,
    made: *mut *mut rv_owner,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let owner = Owner::new(CGame::of(game)?, read_owner_settings(settings)?)?;
        Ok(made.put(handles::insert(Arc::new_cyclic(|player: &Weak<Mutex<Player>>| {
            let world = WorldHandle::new(player.clone());
            Mutex::new(Player { owner, world, reports: Reports::default(), redraws: Vec::new() })
        }))))
    })
}

/// Frees a player, and its world.
#[unsafe(no_mangle)]
pub extern "C" fn rv_owner_free(owner: *mut rv_owner) -> rv_result {
    guard(|| handles::free_idle(owner))
}

unsafe fn read_input(game: &CGame, input: *const c_void, size: usize) -> Outcome<RuntimeInput> {
    match &game.input {
        Some(ty) => Ok(RuntimeInput::new(&ty.pack(input, size)?)),
        None => check_size(size, 0, "input").map(|()| RuntimeInput::default()),
    }
}

/// Reads the transport, corrects and advances the prediction with an input, and sends. Call it once
/// for each picture. `now` is in seconds since any fixed moment. A game with no input passes null
/// and zero. The Owner can be updated again after any error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_update(
    owner: *mut rv_owner,
    now: f64,
    transport: *mut rv_transport,
    input: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, reports, .. }| {
            handles::with(transport, |end| {
                let now = seconds(now, "now")?;
                let input = read_input(owner.game(), input, size)?;
                *reports = Reports::default();
                owner.update(now, &mut end.transport(), input)?;
                Ok(RV_OK)
            })
        })
    })
}

/// Gives up the seat and closes the link. Without this, the seat waits for a reconnection.
#[unsafe(no_mangle)]
pub extern "C" fn rv_owner_leave(owner: *mut rv_owner, transport: *mut rv_transport) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            handles::with(transport, |end| {
                player.owner.leave(&mut end.transport());
                Ok(RV_OK)
            })
        })
    })
}

/// Gives the world: what this player predicts as of the present, and the rest with its newest values.
/// The Owner owns the handle. Nothing that is done to this world is sent. Draw from the view instead.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_world(
    owner: *mut rv_owner,
    world: *mut *mut rv_world,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| Ok(Out::new(world, "world")?.put(player.world.handle())))
    })
}

/// How far a player has come in joining.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum rv_status {
    /// It waits for its link to open, or for the server's answer.
    RV_STATUS_CONNECTING,
    /// It has a seat, and the world is arriving.
    RV_STATUS_LOADING,
    /// It has the world, and its inputs count.
    RV_STATUS_PLAYING,
    /// Its connection has ended.
    RV_STATUS_DISCONNECTED,
}

/// What `rv_owner_get_info` says. Counts run over all of a player's connections.
#[repr(C)]
pub struct rv_owner_info {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// How far it has come in joining.
    pub status: rv_status,
    /// Why its last connection ended.
    pub cause: rv_cause,
    /// Its id, or `RV_NO_OWNER` until it has a seat.
    pub id: rv_owner_id,
    /// The next frame to be predicted.
    pub present: u64,
    /// The time that the view shows unpredicted entities at, in frames.
    pub view_time: f64,
    /// In seconds, smoothed.
    pub round_trip: f64,
    /// Frames predicted, without replays.
    pub frames: u64,
    /// Times a prediction was wrong.
    pub corrections: u64,
    /// Frames simulated again.
    pub frames_replayed: u64,
    /// Spawns predicted.
    pub predicted_spawns: u64,
    /// Those that the server confirmed under the id predicted.
    pub predicted_spawns_kept: u64,
}

/// Tells how a player is doing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_get_info(
    owner: *const rv_owner,
    info: *mut rv_owner_info,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, .. }| {
            let status = match owner.status() {
                Status::Loading => rv_status::RV_STATUS_LOADING,
                Status::Playing => rv_status::RV_STATUS_PLAYING,
                Status::Disconnected => rv_status::RV_STATUS_DISCONNECTED,
                _ => rv_status::RV_STATUS_CONNECTING,
            };
            let stats = owner.stats();
            Ok(Out::sized(info, "info")?.put(rv_owner_info {
                size: size_of::<rv_owner_info>(),
                status,
                cause: rv_cause::of(owner.cause()),
                id: owner.id().map_or(RV_NO_OWNER, id_of),
                present: owner.present().number(),
                view_time: owner.view().time(),
                round_trip: stats.round_trip.as_secs_f64(),
                frames: stats.frames,
                corrections: stats.corrections,
                frames_replayed: stats.frames_replayed,
                predicted_spawns: stats.predicted_spawns,
                predicted_spawns_kept: stats.predicted_spawns_kept,
            }))
        })
    })
}

/// Copies out the `RV_SEAT_KEY_SIZE` bytes with which another process can take this player's seat.
/// It gives `RV_ABSENT` until there is a seat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_seat_key(
    owner: *const rv_owner,
    key: *mut u8,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            check_size(size, RV_SEAT_KEY_SIZE, "key")?;
            let place = bytes_mut(key, size, "key")?;
            let Some(key) = player.owner.seat_key() else { return Ok(RV_ABSENT) };
            place.copy_from_slice(&key.to_bytes());
            Ok(RV_OK)
        })
    })
}

/// Whether this player simulates an entity ahead.
#[unsafe(no_mangle)]
pub extern "C" fn rv_owner_is_predicted(owner: *const rv_owner, entity: rv_entity) -> rv_result {
    guard(|| {
        handles::with(owner, |player| Ok(yes_or_no(player.owner.is_predicted(entity_of(entity)?))))
    })
}

/// Gives one of the last update's notices, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_notice(
    owner: *mut rv_owner,
    index: usize,
    notice: *mut rv_notice,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, reports, .. }| {
            let all = reports
                .notices
                .get_or_insert_with(|| owner.notices().map(Told::of_owner).collect());
            Ok(Out::sized(notice, "notice")?.put_some(all.get(index).map(Told::for_c)))
        })
    })
}

/// Gives one of the events of a type whose status changed in the last update, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_event(
    owner: *mut rv_owner,
    of: *const rv_type,
    index: usize,
    event: *mut rv_event,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, reports, .. }| {
            let ty = handles::get(of)?;
            let event = Out::sized(event, "event")?;
            let place = ty.place(value, size)?;
            let found = reports.events.get(&ty, index, || owner.events_packed(&ty.described));
            event.put_some(found.map(|report| rv_event {
                size: size_of::<rv_event>(),
                frame: report.frame.number(),
                source: report.source.to_bits(),
                status: match report.status {
                    EventStatus::Predicted => rv_event_status::RV_EVENT_PREDICTED,
                    EventStatus::Confirmed => rv_event_status::RV_EVENT_CONFIRMED,
                    EventStatus::Cancelled => rv_event_status::RV_EVENT_CANCELLED,
                },
                first: report.first,
            }));
            Ok(place.fill(found.map(|report| &report.event)))
        })
    })
}

/// Gives one of the messages of a type that arrived in the last update, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_message(
    owner: *mut rv_owner,
    of: *const rv_type,
    index: usize,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |Player { owner, reports, .. }| {
            let ty = handles::get(of)?;
            let place = ty.place(value, size)?;
            Ok(place
                .fill(reports.messages.get(&ty, index, || owner.messages_packed(&ty.described))))
        })
    })
}

/// Gives a command of up to 64 KiB, which the step gets in this player's next frame on both sides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_command(
    owner: *mut rv_owner,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            let ty = handles::get(of)?;
            player.owner.command_packed(&ty.described, &ty.pack(value, size)?)?;
            Ok(RV_OK)
        })
    })
}

/// Sends the server a message, of up to 64 KiB if it is reliable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_owner_send(
    owner: *mut rv_owner,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
    delivery: rv_delivery,
) -> rv_result {
    guard(|| {
        handles::with(owner, |player| {
            let ty = handles::get(of)?;
            player.owner.send_packed(
                &ty.described,
                &ty.pack(value, size)?,
                delivery_of(delivery)?,
            )?;
            Ok(RV_OK)
        })
    })
}

/// For tests of a match that has come to rest: gives `RV_ERROR_DIFFERENCE` unless a player holds exactly
/// what it should of the server's world. The message names the first difference.
#[unsafe(no_mangle)]
pub extern "C" fn rv_check_agreement(
    authority: *const rv_authority,
    owner: *const rv_owner,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            handles::with(owner, |player| {
                match revenant::disagreement(&server.authority, &player.owner) {
                    Some(difference) => Err(Failure::new(RV_ERROR_DIFFERENCE, difference)),
                    None => Ok(RV_OK),
                }
            })
        })
    })
}
