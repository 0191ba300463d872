//! The inputs that the Authority's `step` ran with, as seen from inside `step`.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hasher},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use revenant::{
    Entity, Frame, Game, Net, OwnerId, RecordingError, Replay, Step, World, WorldError,
    schema::{Precision, from_bytes_with, to_bytes_with},
};

/// A hash of an input without its references, since `step` gets "none" for one that has died.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    /// `None` for an input that cannot be encoded.
    pub(super) fn of<I: Net>(input: &I) -> Option<Self> {
        let mut input = copy(input, Precision::Exact)?;
        input.visit_references(&mut |target| *target = Entity::NONE);
        let mut hasher = DefaultHasher::new();
        hasher.write(&to_bytes_with(&input, Precision::Exact).ok()?);
        Some(Self(hasher.finish()))
    }
}

/// An input as it is after being sent at this precision.
pub(super) fn copy<I: Net>(input: &I, precision: Precision) -> Option<I> {
    from_bytes_with(&to_bytes_with(input, precision).ok()?, precision).ok()
}

#[derive(Debug, Default)]
struct Applied {
    frame_time: Duration,
    inputs: BTreeMap<(OwnerId, Frame), Option<Fingerprint>>,
}

/// Which input the Authority applied for each Owner in each frame. A clone is the same log.
///
/// It is read from a recording of any game, or filled by the game itself. The second suits a large
/// world, since a recording hashes the whole world in every frame.
///
/// ```
/// use revenant::{Game, Settings, Step, World, WorldError};
/// use revenant_sim::{Conditions, InputLog, Match, PlayChecker};
///
/// #[derive(Clone)]
/// struct Logged(InputLog);
///
/// impl Game for Logged {
///     type Input = bool;
///     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
///     fn step(&self, _: &mut World, step: &Step<'_, Self>) {
///         self.0.note(step);
///     }
/// }
///
/// let log = InputLog::new();
/// let mut game = Match::new(Logged(log.clone()), Settings::default(), 7);
/// let player = game.join(Conditions::default());
/// let mut checker = PlayChecker::with_log(log);
/// game.set_input(player, true);
/// checker.run(&mut game, 60)?;
/// assert_eq!(checker.report(&game, player).inputs.share(), 1.0);
/// # Ok::<(), revenant_sim::Violation>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct InputLog(Arc<Mutex<Applied>>);

impl InputLog {
    /// An empty log.
    pub fn new() -> Self {
        Self::default()
    }

    /// The inputs of every whole frame in a recording of `game`. Its rules are not run.
    pub fn of_recording<G: Game>(
        game: G,
        recording: impl Into<Vec<u8>>,
    ) -> Result<Self, RecordingError> {
        let log = Self::new();
        let mut replay = Replay::new(InputReader { game, log: log.clone() }, recording)?;
        replay.seek(replay.frames().end)?;
        Ok(log)
    }

    /// Logs a frame's inputs, in place of those of an earlier run of that frame. Call it in every
    /// `step`. On an Owner it does nothing.
    pub fn note<G: Game>(&self, step: &Step<'_, G>) {
        if !step.is_authority() {
            return;
        }
        let mut applied = self.lock();
        applied.frame_time = Duration::from_secs_f32(step.seconds());
        for owner in step.owners() {
            applied.inputs.insert((owner, step.frame()), Fingerprint::of(step.input(owner)));
        }
    }

    /// Zero until a frame has been logged.
    pub(super) fn frame_time(&self) -> Duration {
        self.lock().frame_time
    }

    /// Whether any of the frames from `first` to `last` ran with this input.
    pub(super) fn has(
        &self,
        owner: OwnerId,
        first: Frame,
        last: Frame,
        input: Fingerprint,
    ) -> bool {
        let applied = self.lock();
        let mut inputs = applied.inputs.range((owner, first)..=(owner, last));
        inputs.any(|(_, applied)| *applied == Some(input))
    }

    fn lock(&self) -> MutexGuard<'_, Applied> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A game with the types of another, so that it opens its recordings, and which only logs inputs.
struct InputReader<G> {
    game: G,
    log: InputLog,
}

impl<G: Game> Game for InputReader<G> {
    type Input = G::Input;

    fn register(world: &mut World) -> Result<(), WorldError> {
        G::register(world)
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.game.register_more(world)
    }

    fn step(&self, _: &mut World, step: &Step<'_, Self>) {
        self.log.note(step);
    }
}
