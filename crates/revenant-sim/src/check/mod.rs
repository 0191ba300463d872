//! Checkers that fit any game. They read only the public state of an Authority and its Owners,
//! and keep their own records, so they share no mistake with what they check.

mod lives;
mod watch;

use revenant::{Authority, Entity, Game, Owner, Resident, Spawner, World};

pub(crate) use lives::Lives;
pub(crate) use watch::Watch;

use crate::Match;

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
    /// One for each Owner, in the order in which they came, from its first update on.
    watches: Vec<Option<Watch>>,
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
        let updated = |player| (!game.is_frozen(player)).then(|| game.owner(player));
        self.look(game.authority(), game.players().map(updated))
    }

    /// Checks one tick of a match that you run yourself, as in an engine. The Authority must
    /// [watch its phases](Authority::watch_phases), and be updated before the Owners.
    ///
    /// Give the Owners in the same order each time, with `None` for one that has not been updated.
    pub fn look<'a, G: Game>(
        &mut self,
        authority: &Authority<G>,
        owners: impl IntoIterator<Item = Option<&'a Owner<G>>>,
    ) -> Result<(), Violation> {
        self.lives.check(authority, &mut self.census)?;
        for (position, owner) in owners.into_iter().enumerate() {
            if position == self.watches.len() {
                self.watches.push(None);
            }
            if let Some(owner) = owner {
                self.watches[position].get_or_insert_default().check(
                    owner,
                    &self.lives,
                    &mut self.census,
                )?;
            }
        }
        Ok(())
    }

    /// Checks that such a match has come to rest, as [`Checker::settle`] does.
    pub fn look_at_rest<'a, G: Game>(
        &mut self,
        authority: &Authority<G>,
        owners: impl IntoIterator<Item = &'a Owner<G>>,
    ) -> Result<(), Violation> {
        self.lives.check_rest(authority, &mut self.census)?;
        for (watch, owner) in self.watches.iter().zip(owners) {
            watch.as_ref().map_or(Ok(()), |watch| watch.check_rest(authority, owner))?;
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
        self.look_at_rest(game.authority(), game.players().map(|player| game.owner(player)))
    }
}
