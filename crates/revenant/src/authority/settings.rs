//! How a match is set up.

use std::time::Duration;

use super::{interest::Grid, notice::Notice};
use crate::{
    error::Error,
    game::ViewRules,
    id::{Frame, Layout},
    timeline::Rules,
    wire::{
        limits::{FRAME_RATE_MAX, FRAMES_APART_MAX, LEAD_SECONDS_LEAST},
        versions::Protocol,
    },
    world::World,
};

/// The longest that an Owner's view trails what it has received.
const INTERPOLATION_MAX: Duration = Duration::from_secs(1);
/// The default prediction limit, on a link whose round trip does not call for more.
const PREDICTION_LIMIT_MIN: Duration = Duration::from_secs(1);
/// An Owner who is too late for the window for this long stops holding the horizon back.
const OVERDUE_MAX: Duration = Duration::from_millis(500);
/// After a longer stall the Authority lets the time go, and does not rush to catch up.
const CATCH_UP_MAX: Duration = Duration::from_millis(250);
/// How long a standby may hold up commits before the match goes on without it.
const STANDBY_WAIT_MAX: Duration = Duration::from_millis(500);
/// How far the horizon may trail the window, while the keeper of the lease is told of that. A death must commit
/// before its index has rested, so this is shorter than [`INTERPOLATION_MAX`].
const UNCOMMITTED_MAX: Duration = Duration::from_millis(750);

/// The settings of an [`Authority`](crate::Authority). Owners are told those that they need.
///
/// ```
/// # use {doc_game::*, revenant::*};
/// # use std::time::Duration;
/// let settings = Settings::default().frame_rate(60).send_rate(20).window(Duration::from_millis(150));
/// let authority = Authority::new(Shooter, settings)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    frame_rate: u32,
    send_rate: Option<u32>,
    window: Duration,
    input_hold: Duration,
    lag_compensation: Duration,
    /// `None` if it follows the round trip.
    prediction_limit: Option<Duration>,
    oldest_protocol: u32,
    seed: u64,
    strict: bool,
    timeout: Duration,
    keyframe_interval: Option<Duration>,
    pub(crate) accepts_older_owners: bool,
    pub(crate) reconnect_time: Duration,
    pub(crate) admission_wait: Option<Duration>,
    pub(crate) applicants_max: usize,
    pub(crate) budget: Option<u32>,
    pub(crate) compact: bool,
    pub(crate) layout: Layout,
    pub(crate) visible_by_default: bool,
    pub(crate) grid: Option<Grid>,
    pub(crate) first_frame: Frame,
    pub(crate) check_determinism: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            frame_rate: 60,
            send_rate: None,
            window: Duration::from_millis(100),
            input_hold: Duration::from_millis(250),
            lag_compensation: Duration::from_millis(400),
            prediction_limit: None,
            oldest_protocol: 1,
            seed: 0,
            strict: false,
            timeout: Duration::from_secs(10),
            keyframe_interval: Some(Duration::from_secs(60)),
            accepts_older_owners: false,
            reconnect_time: Duration::from_secs(10),
            admission_wait: None,
            applicants_max: 256,
            budget: None,
            compact: false,
            layout: Layout::default(),
            visible_by_default: true,
            grid: None,
            first_frame: Frame::new(0),
            check_determinism: false,
        }
    }
}

impl Settings {
    /// Frames a second, from 1 to 1,000. Default: 60.
    pub fn frame_rate(self, frame_rate: u32) -> Self {
        Self { frame_rate, ..self }
    }

    /// Snapshots a second, rounded so that one follows every so many frames. Default: each frame.
    pub fn send_rate(self, send_rate: u32) -> Self {
        Self { send_rate: Some(send_rate), ..self }
    }

    /// How far the horizon may trail the present, which is how late an input may be.
    /// Zero turns the Authority's rollback off. Default: 100 ms.
    pub fn window(self, window: Duration) -> Self {
        Self { window, ..self }
    }

    /// Pauses the Authority at the end of the window, until every playing Owner has confirmed or
    /// has timed out, so that no input is ever discarded. Default: off.
    ///
    /// An Owner then sends its oldest unconfirmed inputs first, one datagram's worth at a time. If the inputs of
    /// one round trip do not fit in a datagram, the match slows down and loses none.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// How long an Owner's last input repeats, without its presses, when no other arrives. After
    /// that the default input applies. Default: 250 ms.
    pub fn input_hold(self, input_hold: Duration) -> Self {
        Self { input_hold, ..self }
    }

    /// How far back [`Step::seen`](crate::Step::seen) reaches. It should cover a round trip and the
    /// interpolation delay. An older view time is clamped. Default: 400 ms.
    pub fn lag_compensation(self, lag_compensation: Duration) -> Self {
        Self { lag_compensation, ..self }
    }

    /// How far an Owner predicts past the newest committed frame it has. Beyond that its own
    /// actions show late, and its inputs still count.
    ///
    /// Default: it follows each Owner's round trip, from 1 s up to about 2 s.
    pub fn prediction_limit(self, prediction_limit: Duration) -> Self {
        Self { prediction_limit: Some(prediction_limit), ..self }
    }

    /// The oldest protocol that an Owner may speak, 1 or 2. Any older is refused with
    /// [`Cause::WrongVersion`](crate::Cause::WrongVersion). Default: 1, that of the first release.
    pub fn oldest_protocol(self, version: u32) -> Self {
        Self { oldest_protocol: version, ..self }
    }

    /// Lets in Owners of an older version of the game, if all that it has gained since can be hidden from them: types, and
    /// fields with a default. Such an Owner predicts by its old rules, and is corrected where they differ. Default: off.
    ///
    /// The older Owner translates what it is sent, so the Authority still encodes each value once for all.
    pub fn accept_older_owners(self, accepts_older_owners: bool) -> Self {
        Self { accepts_older_owners, ..self }
    }

    /// How often a [recording](crate::Authority::record) gets a keyframe to seek from, or with `None` never. A match that
    /// could not be [saved](crate::Authority::save) gets none. Default: every 60 s.
    pub fn keyframe_interval(self, keyframe_interval: Option<Duration>) -> Self {
        Self { keyframe_interval, ..self }
    }

    /// The seed of [`Step::random`](crate::Step::random). Default: zero.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How long an Owner may be silent, or its link stalled, before it is disconnected. Default: 10 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a disconnected Owner's seat waits for it to come back. Default: 10 s.
    pub fn reconnect_time(self, reconnect_time: Duration) -> Self {
        Self { reconnect_time, ..self }
    }

    /// Has everyone who asks to join wait for the game's verdict, for this long at most. See
    /// [`Authority::applications`](crate::Authority::applications). Default: no one waits.
    ///
    /// An applicant is sent nothing, so keep this below the Owners' [timeout](crate::OwnerSettings::timeout).
    ///
    /// An Owner who comes back waits again, and its seat is held meanwhile.
    pub fn wait_for_admission(self, at_most: Duration) -> Self {
        Self { admission_wait: Some(at_most), ..self }
    }

    /// How many applicants may wait at once, up to 1,000. Any more are refused with
    /// [`Cause::Busy`](crate::Cause::Busy). Default: 256.
    pub fn applicants_max(self, applicants_max: usize) -> Self {
        Self { applicants_max, ..self }
    }

    /// The most bytes a second for each Owner. Default: as many as its link carries.
    ///
    /// When not everything fits, bytes go out in this order:
    ///
    /// - Despawns and events go even over the budget, and later snapshots are smaller to make up for it.
    /// - Unreliable messages may take half of a snapshot's bytes. The rest are dropped.
    /// - What the Owner predicts goes next, over several snapshots if need be.
    /// - Spawns, large values and reliable messages take up to three quarters of what is left, and always get an
    ///   eighth of the budget.
    /// - Changes to Echoes go in turns. The Owner's view delays them by the length of a turn, up to 1.5 s, or by
    ///   two turns if there is loss. They stand still once while that begins. A value that changes twice in one
    ///   turn is shown changing once.
    ///
    /// Apart from despawns and events, no second exceeds the budget by more than one snapshot and about 2 KiB, or
    /// one spawn if that is larger. However small the budget, an Owner gets four packets a second. One that is
    /// loading takes up to 256 KiB a snapshot, and does not slow the others down.
    pub fn budget(self, bytes_per_second: u32) -> Self {
        Self { budget: Some(bytes_per_second), ..self }
    }

    /// Sends frequent values through an entropy coder that fits itself to the match. They then take
    /// fewer bytes, and more time on both sides. Owners need no setting. Default: off.
    ///
    /// ```
    /// let for_mobile_players = revenant::Settings::default().send_rate(20).compact(true);
    /// ```
    pub fn compact(self, compact: bool) -> Self {
        Self { compact, ..self }
    }

    /// The ranges of ids, and the number of seats.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Whether Owners see an entity that no other rule of interest speaks of. Default: yes.
    pub fn visible_by_default(self, visible_by_default: bool) -> Self {
        Self { visible_by_default, ..self }
    }

    /// Interest by distance. Default: none.
    pub fn grid(self, grid: Grid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// The number of the first frame, below 2⁴⁰. Default: zero.
    pub fn first_frame(self, first_frame: Frame) -> Self {
        Self { first_frame, ..self }
    }

    /// For tests: rolls every frame back and simulates it again, and fails the update with
    /// [`Error::Nondeterministic`] if anything differs. It is slow. Default: off.
    pub fn check_determinism(self, check_determinism: bool) -> Self {
        Self { check_determinism, ..self }
    }

    /// These settings for a match that has begun elsewhere, and whose seed and ids stay.
    pub(crate) fn continuing(
        self,
        rules: Rules,
        layout: &Layout,
        frame: Frame,
    ) -> Result<Self, Error> {
        if self.frame_rate != rules.frame_rate {
            return Err(Error::Setting {
                name: "frame_rate",
                allowed: "that which the match began with",
            });
        }
        Ok(Self { seed: rules.seed, layout: layout.clone(), first_frame: frame, ..self })
    }

    /// Fails if a setting is out of its range, or does not suit a world with the game's types.
    pub(crate) fn check_against(&self, world: &World) -> Result<(), Error> {
        self.check()?;
        if let Some(grid) = &self.grid {
            grid.check(world)?;
        }
        Ok(())
    }

    pub(crate) fn oldest_accepted(&self) -> Protocol {
        if self.oldest_protocol > 1 { Protocol::V2 } else { Protocol::V1 }
    }

    fn in_frames(&self, time: Duration) -> u64 {
        (time.as_secs_f64() * f64::from(self.frame_rate)).round() as u64
    }

    fn check(&self) -> Result<(), Error> {
        let frames = |time: Duration| self.in_frames(time);
        let within = |time: Duration, most: u64| frames(time) <= most;
        let prediction_limit = self.prediction_limit.unwrap_or(PREDICTION_LIMIT_MIN);
        let checks: [(bool, &'static str, &'static str); 14] = [
            ((1..=2).contains(&self.oldest_protocol), "oldest_protocol", "1 or 2"),
            ((1..=FRAME_RATE_MAX).contains(&self.frame_rate), "frame_rate", "from 1 to 1,000"),
            (
                self.send_rate.is_none_or(|r| (1..=self.frame_rate).contains(&r)),
                "send_rate",
                "from 1 to the frame rate",
            ),
            (within(self.window, 1000), "window", "at most 1,000 frames"),
            (within(self.input_hold, 1000), "input_hold", "at most 1,000 frames"),
            (within(self.lag_compensation, 1000), "lag_compensation", "at most 1,000 frames"),
            (
                (2..=10_000).contains(&frames(prediction_limit)),
                "prediction_limit",
                "from 2 to 10,000 frames",
            ),
            (
                (1..=FRAMES_APART_MAX).contains(&frames(self.timeout)),
                "timeout",
                "from 1 to 30,000 frames",
            ),
            (self.budget != Some(0), "budget", "above zero"),
            (self.first_frame.number() >> 40 == 0, "first_frame", "below 2^40"),
            (
                self.grid.as_ref().is_none_or(Grid::has_valid_reach),
                "grid",
                "of a positive radius, and a hysteresis that is not negative",
            ),
            (
                self.grid.as_ref().is_none_or(Grid::has_equal_axes),
                "grid",
                "over positions that all have two axes, or all three",
            ),
            (self.admission_wait != Some(Duration::ZERO), "wait_for_admission", "above zero"),
            ((1..=1000).contains(&self.applicants_max), "applicants_max", "from 1 to 1,000"),
        ];
        match checks.iter().find(|(holds, ..)| !holds) {
            Some(&(_, name, allowed)) => Err(Error::Setting { name, allowed }),
            None => Ok(()),
        }
    }

    /// Fails if any setting is out of its range.
    pub(crate) fn timing(&self) -> Result<Timing, Error> {
        self.check()?;
        let frames = |time: Duration| self.in_frames(time);
        let prediction_limit = self.prediction_limit.unwrap_or(PREDICTION_LIMIT_MIN);
        let send_interval = self.send_rate.map_or(1, |rate| (self.frame_rate + rate / 2) / rate);
        let window_frames = frames(self.window);
        let prediction_frames = frames(prediction_limit);
        let view_frames = frames(INTERPOLATION_MAX) + 4 * u64::from(send_interval);
        let rest_frames = window_frames + prediction_frames + view_frames;
        let follows_round_trip = self.prediction_limit.is_none();
        // The prediction has to last from one snapshot to the next as well.
        let frames_between_sends = if follows_round_trip { send_interval - 1 } else { 0 };
        Ok(Timing {
            rules: Rules {
                frame_rate: self.frame_rate,
                seed: self.seed,
                hold_frames: frames(self.input_hold),
                rest_frames,
                lag_frames: frames(self.lag_compensation),
                send_interval,
                view_rules: ViewRules::OneInstant,
            },
            frame_time: Duration::from_secs(1) / self.frame_rate,
            strict: self.strict,
            timeout: self.timeout,
            window_frames,
            prediction_frames: prediction_frames + u64::from(frames_between_sends),
            prediction_and_view_frames: follows_round_trip.then_some(rest_frames),
            lead_frames_max: (2 * prediction_frames)
                .max(LEAD_SECONDS_LEAST * u64::from(self.frame_rate)),
            overdue_frames_max: frames(OVERDUE_MAX),
            catch_up_frames: frames(CATCH_UP_MAX).max(2),
            standby_frames: frames(STANDBY_WAIT_MAX).max(3),
            uncommitted_frames_max: window_frames + frames(UNCOMMITTED_MAX).max(4),
            keyframe_frames: self.keyframe_interval.map_or(u64::MAX, |time| frames(time).max(1)),
        })
    }
}

/// The settings that govern time, mostly in frames.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) rules: Rules,
    pub(crate) frame_time: Duration,
    pub(crate) strict: bool,
    pub(crate) timeout: Duration,
    pub(crate) window_frames: u64,
    pub(crate) prediction_frames: u64,
    /// If an Owner may predict further on a slow link: how far ahead of its view that may be.
    pub(crate) prediction_and_view_frames: Option<u64>,
    /// How far past the present an input may be stamped.
    pub(crate) lead_frames_max: u64,
    /// How long an Owner may be too late for the window, and still hold the horizon back.
    pub(crate) overdue_frames_max: u64,
    /// The most frames that one update simulates.
    pub(crate) catch_up_frames: u64,
    /// How far a standby may fall behind.
    pub(crate) standby_frames: u64,
    /// The match stands still while this many frames have not committed.
    pub(crate) uncommitted_frames_max: u64,
    /// From one keyframe of a recording to the next.
    pub(crate) keyframe_frames: u64,
}

impl Timing {
    /// The time from one snapshot to the next.
    pub(crate) fn send_time(&self) -> Duration {
        self.frame_time * self.rules.send_interval
    }

    /// What is wrong with settings that are allowed.
    pub(crate) fn warning(&self) -> Option<Notice> {
        let is_fixed = self.prediction_and_view_frames.is_none();
        if !is_fixed || self.prediction_frames > self.rules.send_interval.into() {
            return None;
        }
        let advice = "Predicted entities will stop and jump between snapshots; leave \
                      `prediction_limit` at its default, or raise it or `send_rate`";
        Some(Notice::PoorSetting { name: "prediction_limit", advice })
    }

    pub(crate) fn bytes_per_send(&self, bytes_per_second: Option<u32>) -> Option<f64> {
        let sends = f64::from(self.rules.frame_rate) / f64::from(self.rules.send_interval);
        bytes_per_second.map(|bytes| f64::from(bytes.max(1)) / sends)
    }
}
