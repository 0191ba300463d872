//! The objects that C holds handles to.
//!
//! A handle is a number in the guise of a pointer. No number is given out twice, so a stale handle
//! is known for one, and never reaches another object.

use std::{
    any::{Any, type_name},
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError,
        atomic::{AtomicUsize, Ordering},
    },
};

use crate::boundary::{
    failure::{Failure, Outcome, RV_ERROR_BUSY, RV_ERROR_HANDLE, RV_ERROR_PANIC, RV_OK},
    pointers::null,
};

static OBJECTS: RwLock<BTreeMap<usize, Arc<dyn Any + Send + Sync>>> = RwLock::new(BTreeMap::new());

/// An opaque type of the header.
pub(crate) trait Handle: Sized {
    type Object: Send + Sync + 'static;
}

fn name_of<H>() -> &'static str {
    type_name::<H>().rsplit("::").next().unwrap_or_default()
}

/// A handle that no other equals. It is aligned, as C expects of a pointer.
pub(crate) fn fresh<H>() -> *mut H {
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 12);
    std::ptr::without_provenance_mut(NEXT.fetch_add(16, Ordering::Relaxed))
}

pub(crate) fn stale<H>() -> Failure {
    let name = name_of::<H>();
    let message = format!(
        "this is no `{name}`: it has been freed, it was lent to a callback that has returned or runs on another thread, or it never was one"
    );
    Failure::new(RV_ERROR_HANDLE, message)
}

pub(crate) fn number_of<H>(handle: *const H) -> Outcome<usize> {
    match handle.addr() {
        0 => Err(null(name_of::<H>())),
        number => Ok(number),
    }
}

pub(crate) fn insert<H: Handle>(object: Arc<H::Object>) -> *mut H {
    let handle = fresh::<H>();
    OBJECTS.write().unwrap_or_else(PoisonError::into_inner).insert(handle.addr(), object);
    handle
}

pub(crate) fn get<H: Handle>(handle: *const H) -> Outcome<Arc<H::Object>> {
    let number = number_of(handle)?;
    let found = OBJECTS.read().unwrap_or_else(PoisonError::into_inner).get(&number).cloned();
    found.and_then(|object| object.downcast().ok()).ok_or_else(stale::<H>)
}

pub(crate) fn forget(number: usize) {
    let object = OBJECTS.write().unwrap_or_else(PoisonError::into_inner).remove(&number);
    // Dropping an object may forget other handles, so the table must be unlocked by now.
    drop(object);
}

pub(crate) fn free<H: Handle>(handle: *const H) -> Outcome {
    get(handle)?;
    forget(handle.addr());
    Ok(RV_OK)
}

/// Frees an object that calls may change, unless one is doing so.
pub(crate) fn free_idle<T, H: Handle<Object = Mutex<T>>>(handle: *const H) -> Outcome {
    if matches!(get(handle)?.try_lock(), Err(TryLockError::WouldBlock)) {
        return Err(busy());
    }
    free(handle)
}

fn busy() -> Failure {
    let advice =
        "the handle is in use; a callback can reach only the world and the step that it is given";
    Failure::new(RV_ERROR_BUSY, advice)
}

pub(crate) fn lock<T: ?Sized>(object: &Mutex<T>) -> Outcome<MutexGuard<'_, T>> {
    object.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => busy(),
        TryLockError::Poisoned(_) => Failure::new(
            RV_ERROR_PANIC,
            "an earlier call has panicked, so the handle can only be freed",
        ),
    })
}

/// Calls `work` with an object that no one else is using.
pub(crate) fn with<T, H: Handle<Object = Mutex<T>>>(
    handle: *const H,
    work: impl FnOnce(&mut T) -> Outcome,
) -> Outcome {
    let object = get(handle)?;
    work(&mut *lock(&object)?)
}
