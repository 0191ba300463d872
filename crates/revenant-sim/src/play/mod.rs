//! Checkers for playing, which fit any game. Worlds can agree in the end although a player had no
//! say in them, so these ask whether inputs count, whether the prediction moves, and whether each
//! Owner gets anywhere. They use none of the library's statistics.

mod inputs;
mod log;
mod progress;
mod stillness;

use std::{
    collections::BTreeMap,
    fmt, io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use revenant::{Game, Status};

pub use inputs::{GivenInputs, Tally};
pub use log::InputLog;
use progress::{Bounds, Progress};
use stillness::Stillness;

use crate::{Match, Player, Violation};

/// The default timeout of both ends, and a second for one of them to act on it.
const BOUND_DEFAULT: Duration = Duration::from_secs(11);

/// How well one Owner has been able to play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayReport {
    /// One for each update while it was playing. [`GivenInputs`] says when one counts.
    pub inputs: Tally,
    /// The inputs that had a press. Two presses of a button that fall in one frame count as one.
    pub presses: Tally,
    /// Its updates while it was playing.
    pub updates: u64,
    /// Those that found its present where it had been for over a frame and a half.
    pub still_updates: u64,
    /// The time that those updates took.
    pub still_time: Duration,
}

impl PlayReport {
    /// The share of updates in which it stood still, from 0 to 1. It is 1 if it never played.
    pub fn still_share(&self) -> f64 {
        if self.updates == 0 { 1.0 } else { self.still_updates as f64 / self.updates as f64 }
    }
}

impl fmt::Display for PlayReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { inputs, presses, updates, still_updates, still_time } = self;
        write!(f, "{inputs} inputs and {presses} presses count, and the Owner stands still in ")?;
        write!(f, "{still_updates} of {updates} updates, for {still_time:.2?}")
    }
}

/// A recording in memory. A clone is the same one.
#[derive(Clone, Default)]
struct Tape(Arc<Mutex<Vec<u8>>>);

impl Tape {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl io::Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Where the inputs that the Authority applied are learned from.
enum Source {
    Recording(Tape),
    Log(InputLog),
}

/// All that is kept of one Owner.
#[derive(Default)]
struct Watched<I> {
    given: GivenInputs<I>,
    stillness: Stillness,
    progress: Progress,
}

/// Ticks a [`Match`] of your own game, and checks that it can be played.
///
/// A tick fails if an Owner takes too long to join, is left playing without progress, or is
/// disconnected unexpectedly. A [report](Self::report) says how many of an Owner's inputs and
/// presses counted, and for how long it stood still.
///
/// ```
/// use std::time::Duration;
///
/// use revenant::{Button, Game, Settings, Step, World, WorldError};
/// use revenant_sim::{Conditions, Match, PlayChecker};
///
/// #[derive(Clone)]
/// struct Clicker;
///
/// impl Game for Clicker {
///     type Input = Button;
///     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
///     fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
/// }
///
/// let mut game = Match::new(Clicker, Settings::default(), 7);
/// let mut checker = PlayChecker::new(&mut game);
/// checker.set_pause_max(Duration::from_millis(500));
/// let player = game.join(Conditions::default().rtt(Duration::from_millis(150)).loss(0.05));
///
/// for _ in 0..50 {
///     game.set_input(player, Button::tap());
///     checker.run(&mut game, 10)?;
/// }
///
/// let report = checker.report(&game, player);
/// assert!(report.presses.share() >= 0.99 && report.still_share() < 0.01, "{report}");
/// # Ok::<(), revenant_sim::Violation>(())
/// ```
pub struct PlayChecker<G: Game> {
    source: Source,
    bounds: Bounds,
    watched: BTreeMap<Player, Watched<G::Input>>,
}

impl<G: Game> fmt::Debug for PlayChecker<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PlayChecker").field("bounds", &self.bounds).finish_non_exhaustive()
    }
}

impl<G: Game<Input: Clone> + Clone> PlayChecker<G> {
    /// A checker that records the match, to learn which inputs were applied.
    ///
    /// # Panics
    ///
    /// If the match has ticked, or is being recorded already.
    #[track_caller]
    pub fn new(game: &mut Match<G>) -> Self {
        let tape = Tape::default();
        if let Err(error) = game.authority_mut().record(tape.clone()) {
            panic!("the checker cannot record the match: {error}");
        }
        Self::reading(Source::Recording(tape))
    }

    /// A checker for a game that fills `log` itself. It can be made at any time.
    pub fn with_log(log: InputLog) -> Self {
        Self::reading(Source::Log(log))
    }

    fn reading(source: Source) -> Self {
        let bounds = Bounds { join_time_max: BOUND_DEFAULT, pause_max: BOUND_DEFAULT };
        Self { source, bounds, watched: BTreeMap::new() }
    }

    /// Sets how long an Owner may take from connecting to playing. Default: 11 s.
    pub fn set_join_time_max(&mut self, time: Duration) {
        self.bounds.join_time_max = time;
    }

    /// Sets how long the horizon or the newest frame of a playing Owner may stand. Default: 11 s,
    /// which is just over the default timeout.
    pub fn set_pause_max(&mut self, time: Duration) {
        self.bounds.pause_max = time;
    }

    /// Says that you have broken an Owner's link for good, or kicked it. It need make no more
    /// progress, and must be disconnected within this time.
    pub fn expect_disconnection(&mut self, game: &Match<G>, player: Player, within: Duration) {
        let progress = &mut self.watched.entry(player).or_default().progress;
        progress.expect_disconnection_by(game.network().now().saturating_add(within));
    }

    /// Runs one tick and checks it.
    #[track_caller]
    pub fn tick(&mut self, game: &mut Match<G>) -> Result<(), Violation> {
        self.tick_with(game, |game| {
            game.tick();
            Ok(())
        })
    }

    /// Has `tick` run exactly one tick, and checks it. With `|game| checker.tick(game)`, a
    /// [`Checker`](crate::Checker) watches the same match.
    pub fn tick_with(
        &mut self,
        game: &mut Match<G>,
        tick: impl FnOnce(&mut Match<G>) -> Result<(), Violation>,
    ) -> Result<(), Violation> {
        let inputs: Vec<G::Input> = game.players().map(|p| game.input(p).clone()).collect();
        tick(game)?;
        let now = game.network().now();
        for (player, input) in game.players().zip(inputs) {
            let Watched { given, stillness, progress } = self.watched.entry(player).or_default();
            if game.is_frozen(player) || game.has_left(player) {
                stillness.suspend();
                progress.suspend();
                continue;
            }
            let owner = game.owner(player);
            let predicts = !game.is_spectator(player);
            if predicts {
                given.note(owner, now, &input);
            }
            if predicts && owner.status() == Status::Playing {
                stillness.note(owner.present(), now);
            } else {
                stillness.suspend();
            }
            progress.check(owner, predicts, now, self.bounds)?;
        }
        Ok(())
    }

    /// Runs and checks this many ticks.
    #[track_caller]
    pub fn run(&mut self, game: &mut Match<G>, ticks: u64) -> Result<(), Violation> {
        (0..ticks).try_for_each(|_| self.tick(game))
    }

    /// Starts every report afresh, such as once the Owners have settled in.
    pub fn clear(&mut self) {
        for watched in self.watched.values_mut() {
            watched.given.clear();
            watched.stillness.clear();
        }
    }

    /// How an Owner has fared in the ticks that this checker ran. It reads the whole recording, so
    /// ask at the end and not in every tick.
    #[track_caller]
    pub fn report(&self, game: &Match<G>, player: Player) -> PlayReport {
        let Some(Watched { given, stillness, .. }) = self.watched.get(&player) else {
            return PlayReport::default();
        };
        let authority = game.authority();
        let log = match &self.source {
            Source::Log(log) => log.clone(),
            Source::Recording(tape) => {
                InputLog::of_recording(authority.game().clone(), tape.bytes().clone())
                    .expect("the match's own recording cannot be read")
            }
        };
        PlayReport {
            inputs: given.inputs(&log, authority.horizon()),
            presses: given.presses(&log, authority.horizon()),
            updates: stillness.updates(),
            still_updates: stillness.still_updates(log.frame_time()).count() as u64,
            still_time: stillness.still_updates(log.frame_time()).sum(),
        }
    }
}
