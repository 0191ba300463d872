//! Locking what two threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Nothing under these locks is left half changed by a panic, so poison is ignored.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
