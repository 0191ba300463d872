//! Checkers that fit any game. They read only the public state of an Authority and its Owners,
//! and keep their own records, so they share no mistake with what they check.

mod lives;
mod watch;

use std::collections::BTreeMap;

use revenant::{Entity, Game, Resident, Spawner, World};

pub(crate) use lives::Lives;
pub(crate) use watch::Watch;

use crate::{Match, Player};

/// A broken promise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{claim}: {detail}")]
#[non_exhaustive]
pub struct Violation {
    /// What should have held.
    pub claim: &'static str,
    /// What was found.
    pub detail: String,
}

/// Returns a [`Violation`] of a claim unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $claim:expr, $($detail:tt)+) => {
        if !$holds {
            return Err($crate::Violation { claim: $claim, detail: format!($($detail)+) });
        }
    };
}
pub(crate) use ensure;

/// Finds what is alive in a world.
#[derive(Debug, Default)]
pub(crate) struct Census {
    ids: Vec<Entity>,
}

impl Census {
    /// The living Constructs and entities that replicate.
    pub(crate) fn of(&mut self, world: &World) -> &[Entity] {
        let replicates =
            |id: &Entity| world.layout().is_some_and(|l| l.spawner(*id) != Spawner::Local);
        let living = world.residents().take_while(|resident| resident.is_alive());
        self.ids.clear();
        self.ids.extend(living.map(Resident::id).filter(replicates));
        &self.ids
    }
}

/// Ticks a [`Match`] of your own game, and checks after each tick that no id or slot has two
/// meanings, no death is announced and then undone, nothing out of view reaches an Owner, and the
/// queues are bounded.
///
/// It must see every tick of the match, from the first.
///
/// ```
/// use revenant::{Game, OwnerSettings, Settings, Step, World, WorldError};
/// use revenant_sim::{Checker, Conditions, Match};
///
/// #[derive(Clone)]
/// struct Empty;
///
/// impl Game for Empty {
///     type Input = ();
///     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
///     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// }
///
/// let (mut game, mut checker) = (Match::new(Empty, Settings::default(), 7), Checker::new());
/// game.add(OwnerSettings::default(), Conditions::default().loss(0.1));
/// let rock = game.authority_mut().world_mut().spawn(())?;
/// checker.run(&mut game, 60)?;
/// game.authority_mut().world_mut().despawn(rock);
/// checker.settle(&mut game, 600)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Checker {
    census: Census,
    lives: Lives,
    watches: BTreeMap<Player, Watch>,
}

impl Checker {
    /// A checker for a match that has not ticked yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs one tick and checks it. This turns [`revenant::Authority::watch_phases`] on.
    pub fn tick<G: Game<Input: Clone> + Clone>(
        &mut self,
        game: &mut Match<G>,
    ) -> Result<(), Violation> {
        game.authority_mut().watch_phases(true);
        game.tick();
        self.lives.check(game.authority(), &mut self.census)?;
        for player in game.players().filter(|&player| !game.is_frozen(player)) {
            let watch = self.watches.entry(player).or_default();
            watch.check(game.owner(player), &self.lives, &mut self.census)?;
        }
        Ok(())
    }

    /// Runs and checks this many ticks.
    pub fn run<G: Game<Input: Clone> + Clone>(
        &mut self,
        game: &mut Match<G>,
        ticks: u64,
    ) -> Result<(), Violation> {
        (0..ticks).try_for_each(|_| self.tick(game))
    }

    /// Runs until every connected Owner agrees with the Authority and nothing has leaked, for at
    /// most `ticks_max`. The game must come to rest by itself.
    pub fn settle<G: Game<Input: Clone> + Clone>(
        &mut self,
        game: &mut Match<G>,
        ticks_max: u64,
    ) -> Result<(), Violation> {
        for _ in 0..ticks_max {
            self.tick(game)?;
            if self.check_rest(game).is_ok() {
                break;
            }
        }
        self.check_rest(game)
    }

    fn check_rest<G: Game<Input: Clone> + Clone>(
        &mut self,
        game: &Match<G>,
    ) -> Result<(), Violation> {
        self.lives.check_rest(game.authority(), &mut self.census)?;
        self.watches
            .iter()
            .try_for_each(|(&player, watch)| watch.check_rest(game.authority(), game.owner(player)))
    }
}
