//! Mistakes that no call can refuse, since code that makes them still runs. Each is reported once.

use std::{
    any::type_name,
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashSet;

/// Something in a game's set-up that is allowed, and almost surely not what was meant.
///
/// It is logged through `tracing`, and reported as a [`Notice`](crate::Notice) or an
/// [`OwnerNotice`](crate::OwnerNotice). Its text names the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// Code has looked for a type that was never registered for that use, and so found nothing.
    #[non_exhaustive]
    Unregistered {
        /// The type.
        name: &'static str,
        /// The method of `World` that registers it.
        call: &'static str,
    },
    /// A type has a `lerp` field that is never interpolated.
    #[non_exhaustive]
    UselessLerp {
        /// The type.
        name: String,
        /// Why, and the cure.
        advice: &'static str,
    },
    /// Code has looked for a [`RuntimeType`](crate::RuntimeType) that was never registered for that use.
    #[non_exhaustive]
    Undescribed {
        /// The type.
        name: &'static str,
        /// What it was looked for as.
        role: &'static str,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unregistered { name, call } => write!(
                f,
                "{name} is not registered, so looking for it finds nothing; \
                 call `world.{call}::<{name}>()` in `Game::register`"
            ),
            Self::Undescribed { name, role } => write!(
                f,
                "{name} is not registered as `{role}`, so looking for it finds nothing; \
                 register it with the game's other types"
            ),
            Self::UselessLerp { name, advice } => {
                write!(f, "`lerp` has no effect in {name}: {advice}")
            }
        }
    }
}

#[derive(Debug, Default)]
struct Log {
    unregistered: FxHashSet<(&'static str, &'static str)>,
    unreported: Vec<Warning>,
}

/// Reading a world can cause a warning, so these are kept behind a lock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Warnings(Arc<Mutex<Log>>);

impl Warnings {
    fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, warning: Warning) {
        tracing::warn!("{warning}");
        self.lock().unreported.push(warning);
    }

    /// Notes that `T` was looked for in vain.
    #[inline]
    pub(crate) fn note_unregistered<T: 'static>(&self, call: &'static str) {
        self.add_unregistered(type_name::<T>(), call);
    }

    #[cold]
    fn add_unregistered(&self, name: &'static str, call: &'static str) {
        // The library looks for its own optional components in every game.
        if !name.starts_with("revenant::") && self.lock().unregistered.insert((name, call)) {
            self.add(Warning::Unregistered { name, call });
        }
    }

    /// Notes that a type which is described at run time was looked for in vain.
    #[cold]
    pub(crate) fn note_undescribed(&self, name: &'static str, role: &'static str) {
        if self.lock().unregistered.insert((name, role)) {
            self.add(Warning::Undescribed { name, role });
        }
    }

    /// Those that have come since the last call.
    pub(crate) fn take(&self) -> Vec<Warning> {
        std::mem::take(&mut self.lock().unreported)
    }
}
