//! Saves, and their files.

use std::{
    ffi::c_char,
    sync::{Arc, Mutex},
};

use revenant::Save;

use crate::boundary::{
    failure::{RV_OK, guard, rv_result},
    handles::{self, Handle},
    pointers::{Out, text},
};

/// A committed frame of a match: its entities, ids, seats and visibility.
pub struct rv_save {}

impl Handle for rv_save {
    type Object = Mutex<Save>;
}

pub(crate) fn new_handle(save: Save) -> *mut rv_save {
    handles::insert(Arc::new(Mutex::new(save)))
}

/// Replaces a file in one step, so that a crash leaves the old one or the new. Only its owner can
/// read it, since it holds the keys to the seats. Any thread may do this while the match goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rv_save_write_file(
    save: *const rv_save,
    path: *const c_char,
) -> rv_result {
    guard(|| {
        handles::lock(&*handles::get(save)?)?.write_file(text(path, "path")?)?;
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
    guard(|| handles::free_idle(save))
}
