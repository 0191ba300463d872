//! Frames that the caller runs, for a game whose rules live in an engine's own world.

use super::{Game, Step};
use crate::world::World;

/// Runs a game's frames in place of [`Game::step`] and [`Game::authority_step`].
///
/// Lend one to [`Authority::update_with`](crate::Authority::update_with) or
/// [`Owner::update_with`](crate::Owner::update_with). Unlike a `Game`, it is mutable and may borrow, so it can
/// hold an engine's own world. Revenant's world stays the history, and only what has changed crosses:
///
/// 1. [`World::take_stale_lives`] and [`World::take_stale`] say what the engine's copy lacks, after a
///    rollback, a correction or a change from outside `step`. Copy that into the engine.
/// 2. Run the engine's systems.
/// 3. Copy what they have changed into the world, and call [`World::forget_stale`] for those types.
///
/// A frame that is not later than the last one is a replay.
///
/// ```
/// # use revenant::{transport::Offline, *};
/// # use std::{collections::BTreeMap, time::Duration};
/// # #[derive(Component, Clone, Copy)] struct Height(f32);
/// # struct Balloons;
/// # impl Game for Balloons {
/// #     type Input = ();
/// #     fn register(world: &mut World) -> Result<(), WorldError> { world.component::<Height>(); Ok(()) }
/// #     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// # }
/// /// An engine with a store of its own, in which nothing dies.
/// #[derive(Default)]
/// struct Wind(BTreeMap<Entity, Height>);
///
/// impl Engine<Balloons> for Wind {
///     fn step(&mut self, world: &mut World, _: &Step<'_, Balloons>) {
///         let mut stale = Vec::new();
///         world.take_stale::<Height>(&mut stale);
///         self.0.extend(stale.into_iter().filter_map(|entity| Some((entity, *world.get(entity)?))));
///
///         for (&balloon, height) in &mut self.0 {
///             height.0 += 1.0;
///             world.insert(balloon, *height).ok();
///         }
///         world.forget_stale::<Height>();
///     }
/// }
///
/// let mut authority = Authority::new(Balloons, Settings::default())?;
/// let balloon = authority.world_mut().spawn(Height(10.0))?;
/// authority.update_with(Duration::ZERO, &mut Offline, &mut Wind::default())?;
/// assert_eq!(authority.world().get::<Height>(balloon).map(|height| height.0), Some(11.0));
/// # Ok::<(), Error>(())
/// ```
pub trait Engine<G: Game> {
    /// Takes the place of [`Game::step`].
    fn step(&mut self, world: &mut World, step: &Step<'_, G>);

    /// Takes the place of [`Game::authority_step`].
    fn authority_step(&mut self, world: &mut World, step: &Step<'_, G>) {
        let _ = (world, step);
    }
}

/// A game's own two step functions.
pub(crate) struct OwnSteps<'a, G>(pub(crate) &'a G);

impl<G: Game> Engine<G> for OwnSteps<'_, G> {
    fn step(&mut self, world: &mut World, step: &Step<'_, G>) {
        self.0.step(world, step);
    }

    fn authority_step(&mut self, world: &mut World, step: &Step<'_, G>) {
        self.0.authority_step(world, step);
    }
}
