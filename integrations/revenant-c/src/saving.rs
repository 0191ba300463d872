//! Saving a match, and resuming it.

use std::{ffi::c_char, sync::Arc};

use revenant::{Authority, Save};

use crate::{
    authority::{Server, change_authority, rv_authority},
    failure::{RV_OK, guard, rv_result},
    game::{CGame, rv_game},
    handles::{self, Handle},
    pointers::{Out, text},
    settings::{read_authority_settings, rv_authority_settings},
};

/// A committed frame of a match: its entities, ids, seats and visibility.
pub struct rv_save {}

impl Handle for rv_save {
    type Object = Save;
}

fn new_handle(save: Save) -> *mut rv_save {
    handles::insert(Arc::new(save))
}

/// Saves the newest committed frame, all in this call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_save(
    authority: *const rv_authority,
    made: *mut *mut rv_save,
) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            Ok(Out::new(made, "made")?.put(new_handle(server.authority.save()?)))
        })
    })
}

/// Begins a save that is spread over the next updates, so that a large world does not stall play.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_start_save(authority: *mut rv_authority) -> rv_result {
    guard(|| {
        handles::with(authority, |server| {
            server.authority.start_save()?;
            Ok(RV_OK)
        })
    })
}

/// Gives the save that `rv_authority_start_save` began, or `RV_ABSENT` until it is whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_take_save(
    authority: *mut rv_authority,
    made: *mut *mut rv_save,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        handles::with(authority, |server| {
            Ok(made.put_some(server.authority.take_save()?.map(new_handle)))
        })
    })
}

/// Has the next update simulate one last frame and commit all, so that a save after it takes
/// back nothing that a player has heard of.
#[unsafe(no_mangle)]
pub extern "C" fn rv_authority_stop(authority: *mut rv_authority) -> rv_result {
    guard(|| {
        change_authority(authority, |authority| {
            authority.stop();
            Ok(())
        })
    })
}

/// Makes a server that goes on from a save, with the same ids. Each seat waits for its player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_authority_resume(
    game: *const rv_game,
    settings: *const rv_authority_settings,
    save: *const rv_save,
    made: *mut *mut rv_authority,
) -> rv_result {
    guard(|| {
        let made = Out::new(made, "made")?;
        let save = handles::get(save)?;
        let authority =
            Authority::resume(CGame::of(game)?, read_authority_settings(settings)?, &save)?;
        Ok(made.put(Server::new_handle(authority)))
    })
}

/// Replaces a file in one step, so that a crash leaves the old one or the new. Only its owner can
/// read it, since it holds the keys to the seats. Any thread may do this while the match goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_save_write_file(
    save: *const rv_save,
    path: *const c_char,
) -> rv_result {
    guard(|| {
        handles::get(save)?.write_file(text(path, "path")?)?;
        Ok(RV_OK)
    })
}

/// Reads a file that `rv_save_write_file` wrote.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_save_read_file(
    path: *const c_char,
    made: *mut *mut rv_save,
) -> rv_result {
    guard(|| Ok(Out::new(made, "made")?.put(new_handle(Save::read_file(text(path, "path")?)?))))
}

/// Frees a save.
#[unsafe(no_mangle)]
pub extern "C" fn rv_save_free(save: *mut rv_save) -> rv_result {
    guard(|| handles::free(save))
}
