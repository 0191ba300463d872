//! The inputs that one Owner was given, and how many of them counted.
//!
//! Each update of a playing Owner gives one input. It belongs to the frames that this update
//! stamps, or to those of the next update that stamps any. If some of the waiting inputs have a
//! press, the frame takes them up to the last press, and the rest wait for the next frame.

use std::{fmt, ops::Range, time::Duration};

use revenant::{Frame, Game, Net, Owner, OwnerId, Status, schema::Precision};

use super::log::{Fingerprint, InputLog, copy};

/// How long an input may wait for a frame. An Owner's clock slows to half speed at times.
const WAIT_FRAMES_MAX: u32 = 3;

/// How many of something were given, and how many of those counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Those whose fate is known. One whose frame has not committed is left out.
    pub given: u64,
    /// Those that the Authority applied in their own frame.
    pub counted: u64,
}

impl Tally {
    /// The share that counted, from 0 to 1. It is 0 if none was given, so that a bound on it cannot
    /// pass for want of play.
    pub fn share(self) -> f64 {
        self.counted as f64 / self.given.max(1) as f64
    }

    fn add(&mut self, counted: bool) {
        self.given += 1;
        self.counted += u64::from(counted);
    }
}

impl std::iter::Sum for Tally {
    fn sum<T: Iterator<Item = Self>>(tallies: T) -> Self {
        tallies.fold(Self::default(), |sum, tally| Self {
            given: sum.given + tally.given,
            counted: sum.counted + tally.counted,
        })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.counted, self.given)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Press {
    None,
    Own,
    /// The same button was pressed again before a frame took this press, so the two act as one.
    Swallowed,
}

#[derive(Debug)]
struct Given {
    at: Duration,
    press: Press,
}

/// The frames that one update stamped, and the inputs that had waited for them.
#[derive(Debug)]
struct Stamp {
    at: Duration,
    owner: OwnerId,
    frames: Range<Frame>,
    /// The newest of those inputs, with the presses of all.
    input: Option<Fingerprint>,
    /// Their places in the list of all that were given.
    given: Range<usize>,
}

/// The inputs that one Owner was given while it was playing. A [`PlayChecker`](super::PlayChecker)
/// keeps these for a [`Match`](crate::Match). Use it directly in a loop of your own, such as one
/// over real sockets.
///
/// An input counts if a frame takes it within three frames' time, and the Authority commits that
/// frame with an equal input. So one that was lost and guessed right counts too: to tell the two
/// apart, give another input in each update.
///
/// ```
/// # use std::time::Duration;
/// # use revenant::{transport::Memory, *};
/// # use revenant_sim::{GivenInputs, InputLog};
/// # #[derive(Clone)] struct Logged(InputLog);
/// # impl Game for Logged {
/// #     type Input = u64;
/// #     fn register(_: &mut World) -> Result<(), WorldError> { Ok(()) }
/// #     fn step(&self, _: &mut World, step: &Step<'_, Self>) { self.0.note(step) }
/// # }
/// # let (mut listener, mut client) = Memory::pair();
/// # let log = InputLog::new();
/// # let mut authority = Authority::new(Logged(log.clone()), Settings::default())?;
/// # let mut owner = Owner::new(Logged(log.clone()), OwnerSettings::default())?;
/// let mut given = GivenInputs::new();
/// for tick in 0..300 {
///     let now = Duration::from_secs(tick) / 60;
///     authority.update(now, &mut listener)?;
///     owner.update(now, &mut client, tick)?;
///     given.note(&owner, now, &tick);
/// }
/// assert!(given.inputs(&log, authority.horizon()).share() > 0.95);
/// # Ok::<(), Error>(())
/// ```
pub struct GivenInputs<I> {
    given: Vec<Given>,
    stamps: Vec<Stamp>,
    /// The first of `given` that waits for a frame.
    first_waiting: usize,
    /// The last input that waits and has a press, with all before it, and the place of the next.
    pressed: Option<(I, usize)>,
    /// The newest input that waits after that, with the sums of those between.
    latched: Option<I>,
    /// The frame that the next input is for, if the last update left the Owner playing.
    next_frame: Option<Frame>,
    now: Duration,
}

impl<I> Default for GivenInputs<I> {
    fn default() -> Self {
        Self {
            given: Vec::new(),
            stamps: Vec::new(),
            first_waiting: 0,
            pressed: None,
            latched: None,
            next_frame: None,
            now: Duration::ZERO,
        }
    }
}

impl<I> fmt::Debug for GivenInputs<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GivenInputs").field("given", &self.given.len()).finish_non_exhaustive()
    }
}

impl<I: Net> GivenInputs<I> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Call it after each update of the Owner, with the time and the input of that update.
    pub fn note<G: Game<Input = I>>(&mut self, owner: &Owner<G>, now: Duration, input: &I) {
        self.now = now;
        let before = self.next_frame.take();
        let Some(id) = owner.id().filter(|_| owner.status() == Status::Playing) else {
            self.stop_waiting();
            return;
        };
        let next = owner.next_input_frame();
        self.next_frame = Some(next);
        let Some(before) = before else { return };

        self.give(input);
        let mut frames_left = next.since(before);
        if frames_left > 0
            && let Some((pressed, end)) = self.pressed.take()
        {
            self.stamp(id, before..next, Fingerprint::of(&pressed), end);
            frames_left -= 1;
        }
        if frames_left > 0 {
            let input = self.latched.take().as_ref().and_then(Fingerprint::of);
            self.stamp(id, before..next, input, self.given.len());
        }
    }

    /// Gives frames to the inputs that wait, up to the place `end`.
    fn stamp(
        &mut self,
        owner: OwnerId,
        frames: Range<Frame>,
        input: Option<Fingerprint>,
        end: usize,
    ) {
        let given = std::mem::replace(&mut self.first_waiting, end)..end;
        self.stamps.push(Stamp { at: self.now, owner, frames, input, given });
    }

    fn give(&mut self, input: &I) {
        let mut input = copy(input, Precision::Declared);
        if let (Some(input), Some(earlier)) = (&mut input, self.latched.take()) {
            input.latch(&earlier);
        }
        let press = match input {
            Some(input) if has_press(&input) => {
                self.press(input);
                Press::Own
            }
            other => {
                self.latched = other;
                Press::None
            }
        };
        self.given.push(Given { at: self.now, press });
    }

    /// Takes an input with a press, which is about to be added to `given`.
    fn press(&mut self, mut input: I) {
        if let Some((earlier, _)) = &self.pressed {
            let alone = Fingerprint::of(&input);
            input.latch(earlier);
            if Fingerprint::of(&input) == alone {
                let waiting = self.given[self.first_waiting..].iter_mut();
                for given in waiting.filter(|given| given.press == Press::Own) {
                    given.press = Press::Swallowed;
                }
            }
        }
        self.pressed = Some((input, self.given.len() + 1));
    }

    fn stop_waiting(&mut self) {
        self.first_waiting = self.given.len();
        self.pressed = None;
        self.latched = None;
    }

    /// Forgets the inputs so far, to count from here on.
    pub fn clear(&mut self) {
        self.given.clear();
        self.stamps.clear();
        self.first_waiting = 0;
        // A press that waits still takes the next frame.
        if let Some((_, end)) = &mut self.pressed {
            *end = 0;
        }
    }

    /// How many inputs counted, in the frames below the Authority's `horizon`.
    pub fn inputs(&self, log: &InputLog, horizon: Frame) -> Tally {
        let mut tally = Tally::default();
        for (_, counted) in self.fates(log, horizon) {
            tally.add(counted);
        }
        tally
    }

    /// The same for the inputs that had a press.
    pub fn presses(&self, log: &InputLog, horizon: Frame) -> Tally {
        let mut tally = Tally::default();
        for (press, counted) in self.fates(log, horizon) {
            if press != Press::None {
                tally.add(counted && press == Press::Own);
            }
        }
        tally
    }

    /// Whether each input counted, for those of which that is known.
    fn fates(&self, log: &InputLog, horizon: Frame) -> impl Iterator<Item = (Press, bool)> {
        let wait_max = log.frame_time() * WAIT_FRAMES_MAX;
        self.given.iter().enumerate().filter_map(move |(place, given)| {
            let stamp = self.stamp_of(place);
            let waited = stamp.map_or(self.now, |stamp| stamp.at).saturating_sub(given.at);
            let counted = match stamp {
                _ if waited > wait_max => false,
                Some(stamp) if stamp.frames.end <= horizon => self.was_applied(stamp, log),
                _ => return None,
            };
            Some((given.press, counted))
        })
    }

    fn stamp_of(&self, place: usize) -> Option<&Stamp> {
        let position = self.stamps.partition_point(|stamp| stamp.given.end <= place);
        self.stamps.get(position).filter(|stamp| stamp.given.contains(&place))
    }

    /// After a hitch an update stamps several frames. The last has what is held, and the presses go
    /// to the first that is still in time.
    fn was_applied(&self, stamp: &Stamp, log: &InputLog) -> bool {
        let last = stamp.frames.end - 1;
        let pressed =
            self.given[stamp.given.clone()].iter().any(|given| given.press != Press::None);
        let first = if pressed { stamp.frames.start } else { last };
        stamp.input.is_some_and(|input| log.has(stamp.owner, first, last, input))
    }
}

/// Whether releasing an input changes more than its sums.
fn has_press<I: Net>(input: &I) -> bool {
    let copies = copy(input, Precision::Exact).zip(copy(input, Precision::Exact));
    copies.is_some_and(|(mut released, mut unsummed)| {
        released.release();
        unsummed.subtract_sums(input);
        Fingerprint::of(&released) != Fingerprint::of(&unsummed)
    })
}
