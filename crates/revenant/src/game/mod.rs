//! What a user writes: a [`Game`], whose `step` runs on both sides and again on every rollback.

mod any_step;
mod engine;
mod events;
mod random;
mod seen;
mod step;

pub use any_step::AnyStep;
pub(crate) use any_step::Presence;
pub use engine::Engine;
pub(crate) use engine::OwnSteps;
pub(crate) use events::{Event, EventKey, Events};
pub use random::Random;
pub(crate) use seen::{Lag, Pilot, ViewRules};
pub use step::Step;
pub(crate) use step::{Deferred, FrameContext, Player};

use std::any::TypeId;

use crate::{
    schema::Net,
    world::{World, WorldError},
};

/// The rules of a game.
///
/// `step` and `authority_step` must depend on nothing but the world and the [`Step`], since any
/// frame may be simulated again. Whatever they need to remember belongs in the world. The
/// [first page](crate) has a whole game.
pub trait Game: Sized + Send + Sync + 'static {
    /// What one Owner does in one frame. Its default stands in for an Owner who is silent.
    type Input: Net + Default;

    /// Registers and tags the game's types, in any order. Runs once, on both sides.
    fn register(world: &mut World) -> Result<(), WorldError>;

    /// Runs after `register`, for the types that only this value knows of. It suits a game that
    /// is put together at run time, as an engine's plugins do. Both sides must list the same.
    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        let _ = world;
        Ok(())
    }

    /// Advances the world by one frame. Runs on both sides, and again on every rollback.
    ///
    /// An Owner has only its own input and those relayed to it, and can write only its Predicted entities.
    fn step(&self, world: &mut World, step: &Step<'_, Self>);

    /// Runs after `step`, on the Authority only, and is replayed too: joins, AI, scoring.
    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let _ = (world, step);
    }

    /// Clears the fields of an input that other players must not learn. It runs on the Authority, on
    /// each input that [`RelayedInputs`](crate::RelayedInputs) has it pass on. Default: all fields go.
    ///
    /// ```
    /// # use revenant::*;
    /// # #[derive(Net, Default)] struct Controls { steer: f32, throttle: f32, aim: f32 }
    /// # struct Rally;
    /// # impl Game for Rally {
    /// #     type Input = Controls;
    /// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
    /// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
    /// fn relay(&self, input: Controls) -> Controls {
    ///     Controls { steer: input.steer, throttle: input.throttle, ..Controls::default() }
    /// }
    /// # }
    /// ```
    fn relay(&self, input: Self::Input) -> Self::Input {
        input
    }

    /// Runs on an Owner after the Authority's values have replaced predicted ones and before the
    /// replay. Resources are not sent, so this is where one is rebuilt from the components.
    ///
    /// A game that has this is replayed after every correction. One without is replayed only if
    /// `step` has used the type of component that was corrected.
    fn corrected(&self, world: &mut World) {
        world.note_default_hook(TypeId::of::<Self>());
    }
}
