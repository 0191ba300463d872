//! The steady match, which some seeds play after their churn.
//!
//! Under churn and faults only safety can be asked for. Here one Owner plays evenly over a link that
//! keeps its quality, so the bounds on playing can be tight. `plan` derives them from the link.
//!
//! The Owner has the default settings, ten unrelated entities are born each second, and the seed picks one ordeal:
//!
//! - Predicted state arrives: up to 500 controlled units or `PredictedByAll` items, or one value of up to 62 kB. It
//!   must do so within 2 s and 1.5 times its size over the rate, plus two round trips and the time to repair
//!   losses. Inputs must count meanwhile.
//! - The stream to the Owner stalls for 1.5 s and a round trip. Play must go on as if it had not.
//! - Either stream stalls for good, while datagrams flow. Both ends must report a disconnection within the timeout,
//!   2 s and two round trips.
//!
//! In steady play, the Owner's horizon may pause for half a second and a round trip.

mod game;
mod plan;

use std::time::Duration;

use revenant::{
    Button, ControlledBy, Delivery, Entity, Notice, OwnerSettings, PredictedByAll, Settings,
    Status, WorldError,
};

use self::{
    game::{Cargo, Chat, Controls, Secret, Track},
    plan::{Link, Load, Ordeal, Plan, SMALL_VALUE_BYTES},
};
use super::{
    digest::Digest,
    reached::{Reached, Situation},
    refused,
};
use crate::{Direction, InputLog, Match, PlayChecker, Player, Rng, Violation, check::ensure};

/// How long the Owner plays on after its ordeal.
const PLAY_TIME: Duration = Duration::from_secs(2);
const PRESS_INTERVAL_TICKS: u64 = 6;
const CHAT_INTERVAL_TICKS: u64 = 30;
/// A match is too short for a bound of 99%, which one unlucky press would break.
const COUNTED_SHARE_MIN: f64 = 0.95;
const STILL_SHARE_MAX: f64 = 0.02;

pub(super) struct Steady {
    link: Link,
    ordeal: Ordeal,
    rng: Rng,
    game: Match<Track>,
    checker: PlayChecker<Track>,
    player: Player,
    ticks: u64,
    reached: Reached,
}

impl Steady {
    /// `None` for a seed that has no steady match.
    pub(super) fn draw(rng: Rng) -> Option<Self> {
        let Plan { link, ordeal, mut rng } = Plan::draw(rng)?;
        let log = InputLog::new();
        let mut game = Match::new(Track(log.clone()), Settings::default(), rng.next_u64());
        let player = game.add(OwnerSettings::default(), link.conditions());
        let checker = PlayChecker::with_log(log);
        let reached = Reached::default();
        Some(Self { link, ordeal, rng, game, checker, player, ticks: 0, reached })
    }

    pub(super) fn run(&mut self) -> Result<(), Violation> {
        self.play_through().map_err(|mut violation| {
            violation.detail +=
                &format!(", in the steady match: {:?}, {:?}", self.ordeal, self.link);
            violation
        })
    }

    pub(super) fn frames(&self) -> u64 {
        self.game.authority().stats().frames
    }

    pub(super) fn reached(&self) -> &Reached {
        &self.reached
    }

    pub(super) fn digest(&self) -> u64 {
        let mut digest = Digest::default();
        digest.word(self.game.authority().world().checksum());
        for direction in [Direction::Up, Direction::Down] {
            digest
                .word(self.game.network().traffic(self.game.link(self.player), direction).bytes());
        }
        digest.value()
    }

    fn play_through(&mut self) -> Result<(), Violation> {
        self.join()?;
        match self.ordeal {
            Ordeal::Load(load) => self.carry(load)?,
            Ordeal::PassingStall => self.stall_for_a_while()?,
            Ordeal::LastingStall(direction) => return self.stall_for_good(direction),
        }
        self.play_for(PLAY_TIME + self.link.rtt)?;
        self.check_counted()?;
        let report = self.checker.report(&self.game, self.player);
        let moves = report.still_share() <= STILL_SHARE_MAX;
        ensure!(moves, "an Owner does not stand still", "{report}");
        self.reached.add(Situation::PlayedFarAway, self.link.rtt > Duration::from_secs(1));
        Ok(())
    }

    /// Runs until the Owner predicts its runner and has settled in.
    fn join(&mut self) -> Result<(), Violation> {
        let time_max = self.link.join_time_max();
        self.checker.set_join_time_max(time_max);
        self.checker.set_pause_max(time_max);
        while !self.has_runner() {
            let taken = self.now();
            ensure!(taken <= time_max, "an Owner joins in time", "no runner after {taken:.2?}");
            self.tick()?;
        }
        self.settle()
    }

    fn has_runner(&self) -> bool {
        let owner = self.game.owner(self.player);
        owner.status() == Status::Playing && owner.predicted().next().is_some()
    }

    /// From its end on, the tight bounds hold and play is counted.
    fn settle(&mut self) -> Result<(), Violation> {
        self.play_for(self.link.settling_time())?;
        self.checker.set_pause_max(self.link.pause_max());
        self.checker.clear();
        Ok(())
    }

    /// The prediction may stand while the state is on its way, but the inputs must count.
    fn carry(&mut self, load: Load) -> Result<(), Violation> {
        let time_max = self.link.arrival_time_max(load);
        self.checker.set_pause_max(time_max + self.link.settling_time());
        let entities = self.spawn(load).map_err(|error| refused(error.into()))?;
        self.wait_for(&entities, time_max)?;
        self.play_for(PLAY_TIME / 2)?;
        self.check_counted()?;
        self.settle()?;
        self.reached.add(Situation::LargeStateArrived, true);

        if let Load::Units(_) | Load::Items(_) = load {
            let entity = entities[self.rng.index(entities.len())];
            let cargo = Cargo(self.random_bytes(SMALL_VALUE_BYTES));
            let world = self.game.authority_mut().world_mut();
            world.insert(entity, cargo).map_err(|error| refused(error.into()))?;
            self.wait_for(&[entity], self.link.arrival_time_max(Load::Units(1)))?;
        }
        Ok(())
    }

    fn spawn(&mut self, load: Load) -> Result<Vec<Entity>, WorldError> {
        let controller = ControlledBy(self.game.id(self.player));
        let (count, size) = match load {
            Load::Units(count) | Load::Items(count) => (count, SMALL_VALUE_BYTES),
            Load::Value(bytes) | Load::SecretValue(bytes) => (1, bytes),
        };
        let spawn_one = |_| {
            let bytes = self.random_bytes(size);
            let world = self.game.authority_mut().world_mut();
            match load {
                Load::Units(_) | Load::Value(_) => world.spawn((Cargo(bytes), controller)),
                Load::Items(_) => world.spawn((Cargo(bytes), PredictedByAll)),
                Load::SecretValue(_) => world.spawn((Secret(bytes), controller)),
            }
        };
        (0..count).map(spawn_one).collect()
    }

    /// No coder can make these smaller.
    fn random_bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.rng.next_u64() as u8).collect()
    }

    fn wait_for(&mut self, entities: &[Entity], time_max: Duration) -> Result<(), Violation> {
        let deadline = self.now() + time_max;
        for &entity in entities {
            while !self.has_arrived(entity) {
                let claim = "Predicted state arrives in time";
                ensure!(self.now() <= deadline, claim, "{entity} has not after {time_max:.2?}");
                self.tick()?;
            }
        }
        Ok(())
    }

    fn has_arrived(&self, entity: Entity) -> bool {
        let owner = self.game.owner(self.player);
        let truth = self.game.authority().world();
        owner.is_predicted(entity)
            && owner.world().get::<Cargo>(entity) == truth.get(entity)
            && owner.world().get::<Secret>(entity) == truth.get(entity)
    }

    /// Only sparks are born and die meanwhile, so the Owner has nothing to wait for.
    fn stall_for_a_while(&mut self) -> Result<(), Violation> {
        self.stall(Direction::Down, true);
        self.play_for(self.link.passing_stall_time())?;
        self.stall(Direction::Down, false);
        self.reached.add(Situation::StallPlayedThrough, true);
        Ok(())
    }

    /// Sparks keep the stream to the Owner in use, and chat the one from it.
    fn stall_for_good(&mut self, direction: Direction) -> Result<(), Violation> {
        let time_max = self.link.stall_time_max();
        let deadline = self.now() + time_max;
        self.stall(direction, true);
        self.checker.expect_disconnection(&self.game, self.player, time_max);
        let mut is_reported = false;
        while !is_reported || self.game.owner(self.player).status() != Status::Disconnected {
            self.tick()?;
            let mut notices = self.game.authority().notices();
            is_reported |= notices.any(|notice| matches!(notice, Notice::Disconnected { .. }));
            let claim = "a broken link ends with an error";
            ensure!(is_reported || self.now() <= deadline, claim, "the Authority has told of none");
        }
        self.reached.add(Situation::StallEnded, true);
        Ok(())
    }

    fn stall(&self, direction: Direction, on: bool) {
        self.game.network().stall_stream(self.game.link(self.player), direction, on);
    }

    fn check_counted(&self) -> Result<(), Violation> {
        let report = self.checker.report(&self.game, self.player);
        // One press may go astray however few there were.
        let presses = (report.presses.counted + 1) as f64 / report.presses.given as f64;
        let counts = report.inputs.share().min(presses) >= COUNTED_SHARE_MIN;
        ensure!(counts, "inputs count", "{report}");
        Ok(())
    }

    fn now(&self) -> Duration {
        self.game.network().now()
    }

    fn play_for(&mut self, time: Duration) -> Result<(), Violation> {
        let end = self.now() + time;
        while self.now() < end {
            self.tick()?;
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<(), Violation> {
        self.ticks += 1;
        let jump = Button::new(false, self.ticks.is_multiple_of(PRESS_INTERVAL_TICKS));
        self.game.set_input(self.player, Controls { stride: 1 + (self.ticks % 200) as u8, jump });
        let owner = self.game.owner_mut(self.player);
        if self.ticks.is_multiple_of(CHAT_INTERVAL_TICKS) && owner.status() == Status::Playing {
            owner.send(&Chat, Delivery::Reliable).map_err(refused)?;
        }
        self.checker.tick(&mut self.game)
    }
}
