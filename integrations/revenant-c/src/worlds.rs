//! The handle to the world of an Authority or an Owner, which lasts as long as that does.

use std::sync::{Arc, Mutex, Weak};

use revenant::World;

use crate::{
    boundary::{
        failure::Outcome,
        handles::{self, Handle},
        lent,
    },
    game::rv_world,
};

impl Handle for rv_world {
    type Object = Weak<Mutex<dyn HasWorld>>;
}

pub(crate) trait HasWorld: Send {
    fn world(&self) -> &World;

    fn world_mut(&mut self) -> &mut World;
}

/// Frees its handle when it is dropped.
pub(crate) struct WorldHandle(usize);

impl WorldHandle {
    pub(crate) fn new(holder: Weak<Mutex<dyn HasWorld>>) -> Self {
        Self(handles::insert::<rv_world>(Arc::new(holder)).addr())
    }

    pub(crate) fn handle(&self) -> *mut rv_world {
        std::ptr::without_provenance_mut(self.0)
    }
}

impl Drop for WorldHandle {
    fn drop(&mut self) {
        handles::forget(self.0);
    }
}

impl HasWorld for World {
    fn world(&self) -> &World {
        self
    }

    fn world_mut(&mut self) -> &mut World {
        self
    }
}

fn with_holder(
    handle: *const rv_world,
    work: impl FnOnce(&mut dyn HasWorld) -> Outcome,
) -> Outcome {
    // SAFETY: no caller's `work` calls back, or asks for a world again.
    if let Some(world) = unsafe { lent::borrow(handle) } {
        return work(world);
    }
    let holder = handles::get(handle)?.upgrade().ok_or_else(handles::stale::<rv_world>)?;
    work(&mut *handles::lock(&holder)?)
}

pub(crate) fn read_world(handle: *const rv_world, read: impl FnOnce(&World) -> Outcome) -> Outcome {
    with_holder(handle, |holder| read(holder.world()))
}

pub(crate) fn change_world(
    handle: *mut rv_world,
    change: impl FnOnce(&mut World) -> Outcome,
) -> Outcome {
    with_holder(handle, |holder| change(holder.world_mut()))
}
