//! The server's end of a match.

use std::{
    ffi::{c_char, c_void},
    sync::{Arc, Mutex, Weak},
};

use revenant::{Authority, Entity, Frame, OwnerId, World};

use crate::{
    boundary::{
        failure::{Outcome, RV_OK, guard, rv_result},
        handles::{self, Handle},
        ids::{id_of, owner_of, rv_owner_id},
        pointers::{Out, read_array, seconds, text},
    },
    ends::{
        notices::{Told, rv_event, rv_event_status, rv_notice},
        settings::{delivery_of, read_authority_settings, rv_authority_settings, rv_delivery},
    },
    game::{CGame, rv_game, rv_world},
    links::transport::rv_transport,
    values::types::{ByType, rv_type},
    worlds::{HasWorld, WorldHandle},
};

/// The server's end of a match. It has no clock, socket or thread.
pub struct rv_authority {}

impl Handle for rv_authority {
    type Object = Mutex<Server>;
}

pub(crate) struct Server {
    pub(crate) authority: Authority<CGame>,
    world: WorldHandle,
    reports: Reports,
}

/// What the last update had to tell, as far as it has been asked for.
#[derive(Default)]
struct Reports {
    notices: Option<Vec<Told>>,
    events: ByType<(Frame, Entity, Vec<u8>)>,
    messages: ByType<(OwnerId, Vec<u8>)>,
}

impl HasWorld for Server {
    fn world(&self) -> &World {
        self.authority.world()
    }

    fn world_mut(&mut self) -> &mut World {
        self.authority.world_mut()
    }
}

impl Server {
    pub(crate) fn new_handle(mut authority: Authority<CGame>) -> *mut rv_authority {
        let rules = authority.game().rules;
        if let Some(admit) = rules.admit {
            authority.admit(move |applicant| {
                let rules = &rules;
                let token = applicant.token();
                // SAFETY: the game's maker has promised a function of this type.
                let is_admitted = unsafe {
                    admit(id_of(applicant.owner()), token.as_ptr(), token.len(), rules.user)
                };
                if is_admitted {
                    Ok(())
                } else {
                    Err("the server did not admit this player".to_owned())
                }
            });
        }
        handles::insert(Arc::new_cyclic(|server: &Weak<Mutex<Self>>| {
            let world = WorldHandle::new(server.clone());
            Mutex::new(Self { authority, world, reports: Reports::default() })
        }))
    }
}

/// Makes a change that has no result.
pub(crate) fn change_authority(
    handle: *mut rv_authority,
    change: impl FnOnce(&mut Authority<CGame>) -> Result<(), revenant::Error>,
) -> Outcome {
    handles::with(handle, |server| {
        change(&mut server.authority)?;
        Ok(RV_OK)
    })
}

/// Makes a server with no players and an empty world. Its clock starts at the first update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_new(
    game: *const rv_game,
    settings: *const rv_authority_settings,
    made: *mut *mut rv_authority,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let authority = Authority::new(CGame::of(game)?, read_authority_settings(settings)?)?;
        Ok(made.put(Server::new_handle(authority)))
    })
}

/// Frees a server, and its world.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_free(authority: *mut rv_authority) -> rv_result {
    guard(|| handles::free_idle(authority))
}

/// Reads the transport, simulates the frames that are due, and sends. Call it at least once a frame.
/// `now` is in seconds since any fixed moment. No player can make it fail.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_update(
    authority: *mut rv_authority,
    now: f64,
    transport: *mut rv_transport,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            handles::with(transport, |end| {
                let now = seconds(now, "now")?;
                server.reports = Reports::default();
                server.authority.update(now, &mut end.transport())?;
                Ok(RV_OK)
            })
        })
    })
}

/// Gives the world after the newest frame. The Authority owns the handle. A change to this world
/// belongs to the next frame, and a replay makes it again there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_world(
    authority: *mut rv_authority,
    world: *mut *mut rv_world,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| Ok(Out::new(world, "world")?.put(server.world.handle())))
    })
}

/// What `rv_authority_get_info` says.
#[repr(C)]
pub struct rv_authority_info {
    /// The `sizeof` of this struct.
    pub size: usize,
    /// The next frame to be simulated.
    pub present: u64,
    /// The first frame that can still be rolled back.
    pub horizon: u64,
    /// When the next frame falls due, for a loop that sleeps until then.
    pub next_frame_at: f64,
}

/// Tells how far a match has come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_get_info(
    authority: *const rv_authority,
    info: *mut rv_authority_info,
) -> rv_result {
    guard(|| {
        handles::with(authority, |Server { authority, .. }| {
            Ok(Out::sized(info, "info")?.put(rv_authority_info {
                size: size_of::<rv_authority_info>(),
                present: authority.present().number(),
                horizon: authority.horizon().number(),
                next_frame_at: authority.next_frame_at().as_secs_f64(),
            }))
        })
    })
}

/// Gives one of the players and spectators who have a seat, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_owner(
    authority: *const rv_authority,
    index: usize,
    owner: *mut rv_owner_id,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            Ok(Out::new(owner, "owner")?.put_some(server.authority.owners().nth(index).map(id_of)))
        })
    })
}

/// Takes a player's seat away. The next update closes its link with this reason.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_kick(
    authority: *mut rv_authority,
    owner: rv_owner_id,
    reason: *const c_char,
) -> rv_result {
    guard(|| {
        let reason = text(reason, "reason")?;
        change_authority(authority, |authority| authority.kick(owner_of(owner), reason))
    })
}

/// Gives one of the last update's notices, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_notice(
    authority: *mut rv_authority,
    index: usize,
    notice: *mut rv_notice,
) -> rv_result {
    guard(|| {
        handles::with(authority, |Server { authority, reports, .. }| {
            let all = reports
                .notices
                .get_or_insert_with(|| authority.notices().map(Told::of_authority).collect());
            Ok(Out::sized(notice, "notice")?.put_some(all.get(index).map(Told::for_c)))
        })
    })
}

/// Gives one of the events of a type that committed in the last update, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_event(
    authority: *mut rv_authority,
    of: *const rv_type,
    index: usize,
    event: *mut rv_event,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(authority, |Server { authority, reports, .. }| {
            let ty = handles::get(of)?;
            let event = Out::sized(event, "event")?;
            let place = ty.place(value, size)?;
            let found = reports.events.get(&ty, index, || authority.events_packed(&ty.described));
            event.put_some(found.map(|(frame, source, _)| rv_event {
                size: size_of::<rv_event>(),
                frame: frame.number(),
                source: source.to_bits(),
                status: rv_event_status::RV_EVENT_CONFIRMED,
                first: true,
            }));
            Ok(place.fill(found.map(|(_, _, packed)| packed)))
        })
    })
}

/// Gives one of the messages of a type that arrived in the last update, counting from zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_message(
    authority: *mut rv_authority,
    of: *const rv_type,
    index: usize,
    sender: *mut rv_owner_id,
    value: *mut c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        handles::with(authority, |Server { authority, reports, .. }| {
            let ty = handles::get(of)?;
            let sender = Out::new(sender, "sender")?;
            let place = ty.place(value, size)?;
            let found =
                reports.messages.get(&ty, index, || authority.messages_packed(&ty.described));
            sender.put_some(found.map(|(owner, _)| id_of(*owner)));
            Ok(place.fill(found.map(|(_, packed)| packed)))
        })
    })
}

/// Sends a message to `count` players. Those who are not connected are passed over.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_send(
    authority: *mut rv_authority,
    to: *const rv_owner_id,
    count: usize,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
    delivery: rv_delivery,
) -> rv_result {
    guard(|| {
        let to = read_array(to, count, "to")?.into_iter().map(owner_of);
        let ty = handles::get(of)?;
        let packed = ty.pack(value, size)?;
        let delivery = delivery_of(delivery)?;
        change_authority(authority, |authority| {
            authority.send_packed(to, &ty.described, &packed, delivery)
        })
    })
}

/// Sends a message to every player who is connected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_broadcast(
    authority: *mut rv_authority,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
    delivery: rv_delivery,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        let packed = ty.pack(value, size)?;
        let delivery = delivery_of(delivery)?;
        change_authority(authority, |authority| {
            let all: Vec<OwnerId> = authority.owners().collect();
            authority.send_packed(all, &ty.described, &packed, delivery)
        })
    })
}

/// Gives an `RV_AUTHORITY_COMMAND` for the next frame. Unlike a change to the world, a replay runs
/// it again on what a late input has left, so it suits adding gold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_command(
    authority: *mut rv_authority,
    of: *const rv_type,
    value: *const c_void,
    size: usize,
) -> rv_result {
    guard(|| {
        let ty = handles::get(of)?;
        let packed = ty.pack(value, size)?;
        change_authority(authority, |authority| authority.command_packed(&ty.described, &packed))
    })
}
