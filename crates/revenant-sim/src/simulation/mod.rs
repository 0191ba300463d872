//! The fault simulator: a real Authority and real Owners play a game made of churn, over a network
//! that a seed breaks in every way it can, while checkers watch every update.
//!
//! `plan` turns the seed into settings, `faults` and `interest` disturb the match, and `driver`
//! runs it. The checkers that need to know the game are `values`, `straight`, `interest`,
//! `events`, `brands` and those in `choices`; those that fit any game are in `check`. `steady` is a second, small match, which asks
//! whether the game can be played, and `gallery` a third, which asks whether it is drawn rightly.
//! `harbour` is a fourth, which must outlive its servers, and `keyframes` saves and records the churn.
//!
//! `gallery` plays 13 s of dashes to a wall, components with `every`, a slow mover, crates that change parents,
//! blinks, a car whose control passes, and its rider. Without loss there must be no tearing, overshoot or jump, and
//! no rider astray. With loss each may show in a few looks, and its constants have the bounds. Under a budget, an
//! entity that has jumped may then stand at its old place until the new one comes.

mod brands;
mod choices;
mod digest;
mod driver;
mod edit;
mod events;
mod faults;
mod gallery;
mod game;
mod harbour;
mod interest;
mod keyframes;
mod plan;
mod reached;
mod seat;
mod steady;
mod straight;
mod values;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use revenant::Error;

use digest::Digest;
use driver::Driver;
use harbour::Voyage;
use plan::{Draw, Plan};
pub use reached::Reached;
use reached::Situation;
use steady::Steady;

use crate::Violation;

/// A seed on which a checker failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "seed {seed}, frame {frame}: {violation}\nrepeat it with: revenant sim --seeds {seed}..{}",
    seed.saturating_add(1)
)]
#[non_exhaustive]
pub struct Failure {
    /// The seed.
    pub seed: u64,
    /// How many frames the Authority had simulated.
    pub frame: u64,
    /// What was broken.
    pub violation: Violation,
}

/// What some runs of the simulator did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many seeds ran.
    pub seeds: u64,
    /// The frames that the Authorities simulated, without replays.
    pub frames: u64,
    /// A hash of all that the runs did, whatever their order. It leaves out the seat keys, which
    /// are random.
    pub digest: u64,
    /// How often each rare situation occurred.
    pub reached: Reached,
    /// The seeds that failed, ascending.
    pub failures: Vec<Failure>,
}

impl Summary {
    /// Adds the runs of another summary, such as one from another thread.
    pub fn merge(&mut self, other: Self) {
        self.seeds += other.seeds;
        self.frames += other.frames;
        self.digest = self.digest.wrapping_add(other.digest);
        self.reached.merge(&other.reached);
        self.failures.extend(other.failures);
        self.failures.sort_by_key(|failure| failure.seed);
    }
}

/// Runs each seed: some seconds of churn and faults, and then healing. Some seeds go on to play a
/// steady match over a narrow, long or stalling link, under a [`PlayChecker`](crate::PlayChecker).
/// Some play one of things that are hard to draw, under a [`PictureChecker`](crate::PictureChecker).
/// Some play one on a [`Cluster`](crate::Cluster), through crashes, saves and upgrades.
///
/// ```
/// let summary = revenant_sim::simulate(0..2);
/// assert_eq!(summary.failures, []);
/// assert_eq!(summary.digest, revenant_sim::simulate(0..2).digest);
/// ```
pub fn simulate(seeds: impl IntoIterator<Item = u64>) -> Summary {
    let mut summary = Summary::default();
    for seed in seeds {
        let mut simulation = Simulation::new(seed);
        let time = simulation.driver.plan.churn_time;
        let result = simulation.churn(time).and_then(|()| simulation.heal());
        let has_passed = result.is_ok();
        summary.merge(Summary { failures: Vec::from_iter(result.err()), ..simulation.summary() });
        if has_passed && let Some(steady) = Steady::draw(Draw::Steady.rng(seed)) {
            summary.merge(play_steadily(seed, steady));
        }
        if has_passed && let Some(plan) = gallery::Plan::draw(Draw::Gallery.rng(seed)) {
            summary.merge(play_gallery(seed, plan));
        }
        if has_passed && let Some(voyage) = Voyage::draw(Draw::Harbour.rng(seed)) {
            summary.merge(play_voyage(seed, voyage));
        }
    }
    summary
}

/// What the match on a cluster adds to the summary of its seed.
fn play_voyage(seed: u64, mut voyage: Voyage) -> Summary {
    let result = catch_panic(|| voyage.run());
    let frames = voyage.ticks;
    let failure = result.err().map(|violation| Failure { seed, frame: frames, violation });
    Summary {
        seeds: 0,
        frames,
        digest: digest::mix(seed, frames),
        reached: voyage.reached,
        failures: Vec::from_iter(failure),
    }
}

/// What the gallery adds to the summary of its seed.
fn play_gallery(seed: u64, plan: gallery::Plan) -> Summary {
    let mut summary = Summary::default();
    let result = catch_panic(|| {
        let (frames, report) = plan.play()?;
        summary.frames = frames;
        summary.digest = digest::mix(seed, report.uneven.count);
        summary.reached.add(Situation::PicturesJudged, report.pictures);
        if plan.has_budget {
            summary.reached.add(Situation::PicturesUnderBudget, report.pictures);
        }
        plan.check(&report)
    });
    if let Err(violation) = result {
        summary.failures.push(Failure { seed, frame: summary.frames, violation });
    }
    summary
}

/// What the steady match adds to the summary of its seed.
fn play_steadily(seed: u64, mut steady: Steady) -> Summary {
    let result = catch_panic(|| steady.run());
    let frames = steady.frames();
    let failure = result.err().map(|violation| Failure { seed, frame: frames, violation });
    Summary {
        seeds: 0,
        frames,
        digest: digest::mix(seed, steady.digest()),
        reached: steady.reached().clone(),
        failures: Vec::from_iter(failure),
    }
}

/// One seed's match of churn, for a run of any length. After a failure it cannot go on.
pub struct Simulation {
    seed: u64,
    driver: Driver,
}

impl Simulation {
    /// The match with the game, the settings and the faults that `seed` picks.
    pub fn new(seed: u64) -> Self {
        Self { seed, driver: Driver::new(Plan::new(seed), Draw::Keyframes.rng(seed)) }
    }

    /// Plays on under faults for this much virtual time.
    pub fn churn(&mut self, time: Duration) -> Result<(), Failure> {
        self.guarded(|driver| driver.churn(time))
    }

    /// Ends the churn and the faults for good, and checks that the match comes to rest.
    pub fn heal(&mut self) -> Result<(), Failure> {
        self.guarded(Driver::heal)
    }

    /// One more than the highest handle that the Authority has given.
    pub fn slots(&self) -> u32 {
        self.driver.lives.handles_end
    }

    /// What the run has done so far. Its failures are left to the calls that returned them.
    pub fn summary(&self) -> Summary {
        let mut digest = Digest::default();
        [self.seed, self.driver.digest.value()].into_iter().for_each(|word| digest.word(word));
        Summary {
            seeds: 1,
            frames: self.driver.authority.stats().frames,
            digest: digest.value(),
            reached: self.driver.reached.clone(),
            failures: Vec::new(),
        }
    }

    fn guarded(
        &mut self,
        run: impl FnOnce(&mut Driver) -> Result<(), Violation>,
    ) -> Result<(), Failure> {
        let result = catch_panic(|| run(&mut self.driver));
        let (seed, frame) = (self.seed, self.driver.authority.stats().frames);
        result.map_err(|violation| Failure { seed, frame, violation })
    }
}

/// A panic in the library is a failure like any other, and needs its seed as much.
fn catch_panic(run: impl FnOnce() -> Result<(), Violation>) -> Result<(), Violation> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let detail = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Violation { claim: "nothing panics", detail: detail.to_owned() })
    })
}

fn refused(error: Error) -> Violation {
    Violation { claim: "a valid call succeeds", detail: error.to_string() }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut simulation = f.debug_struct("Simulation");
        simulation.field("seed", &self.seed).field("plan", &self.driver.plan).finish()
    }
}
