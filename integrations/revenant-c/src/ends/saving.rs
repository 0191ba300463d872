//! Saving a match, and resuming it.

use revenant::Authority;

use crate::{
    boundary::{
        failure::{RV_OK, guard, rv_result},
        handles,
        pointers::Out,
    },
    ends::{
        authority::{Server, change_authority, rv_authority},
        settings::{read_authority_settings, rv_authority_settings},
    },
    game::{CGame, rv_game},
    save::{new_handle, rv_save},
};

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
        let save = handles::lock(&save)?;
        let authority =
            Authority::resume(CGame::of(game)?, read_authority_settings(settings)?, &save)?;
        Ok(made.put(Server::new_handle(authority)))
    })
}
