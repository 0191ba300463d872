//! The `Game` of a match whose rules run in flecs.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use revenant::{Frame, Game, Net, OwnerId, Settings, Step, World, WorldError};

use crate::{
    Error,
    kind::{self, Kind},
    singletons::{holder_tag, is_singleton},
};

type Registration = fn(&mut World) -> Result<(), WorldError>;

/// A [`Game`] with no rules of its own, which sends what a flecs world has tagged. `I` is what a
/// player sends each frame.
///
/// Under a [`Simulator`](crate::Simulator) and a [`Predictor`](crate::Predictor), a flecs pipeline is its step.
///
/// A `Game` of your own gets the reflected types, pairs, names and singletons by calling this game's `register_more`
/// from its own.
pub struct FlecsGame<I = ()> {
    kinds: Vec<Kind>,
    has_singletons: bool,
    registrations: Vec<Registration>,
    inputs: Mutex<Inputs<I>>,
}

#[derive(Default)]
struct Inputs<I> {
    newest: BTreeMap<OwnerId, I>,
    /// The first frame that has not been read. A replay must not press a button again.
    unread: Frame,
}

impl FlecsGame {
    /// The Authority's settings under a [`Publisher`](crate::Publisher). That does not roll back, so
    /// the window is zero.
    pub fn settings() -> Settings {
        Settings::default().window(Duration::ZERO)
    }
}

impl<I: Net + Default + Clone> FlecsGame<I> {
    /// A game that sends the components that are tagged in `world` now.
    pub fn new(world: &flecs_ecs::core::World) -> Result<Self, Error> {
        let kinds = kind::all(world)?;
        let has_singletons = kinds.iter().any(|kind| is_singleton(world, kind));
        Ok(Self { kinds, has_singletons, registrations: Vec::new(), inputs: Mutex::default() })
    }

    /// Registers more, as [`Game::register`] would: messages, or a component as `ControllerOnly`.
    #[must_use]
    pub fn with(mut self, register: fn(&mut World) -> Result<(), WorldError>) -> Self {
        self.registrations.push(register);
        self
    }

    /// On the Authority: each player's newest input, with every press since the last call.
    pub fn take_inputs(&self) -> Vec<(OwnerId, I)> {
        let take = |(&owner, input): (&OwnerId, &mut I)| {
            let taken = input.clone();
            input.release();
            (owner, taken)
        };
        self.inputs().newest.iter_mut().map(take).collect()
    }

    fn inputs(&self) -> MutexGuard<'_, Inputs<I>> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<I: Net + Default + Clone> Game for FlecsGame<I> {
    type Input = I;

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.registrations.iter().try_for_each(|register| register(world))?;
        if self.has_singletons {
            holder_tag().register(world)?;
        }
        self.kinds.iter().try_for_each(|kind| kind.copier.register(world))
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, _: &mut World, step: &Step<'_, Self>) {
        let inputs = &mut *self.inputs();
        if step.frame() < inputs.unread {
            return;
        }
        inputs.unread = step.frame() + 1;
        let latched = |owner| {
            let mut input = step.input(owner).clone();
            if let Some(earlier) = inputs.newest.get(&owner) {
                input.latch(earlier);
            }
            (owner, input)
        };
        inputs.newest = step.owners().map(latched).collect();
    }
}

/// The copy has the same types, and no inputs.
impl<I: Default> Clone for FlecsGame<I> {
    fn clone(&self) -> Self {
        let (kinds, registrations) = (self.kinds.clone(), self.registrations.clone());
        Self { kinds, has_singletons: self.has_singletons, registrations, inputs: Mutex::default() }
    }
}

impl<I> fmt::Debug for FlecsGame<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlecsGame").field("components", &self.kinds.len()).finish_non_exhaustive()
    }
}
