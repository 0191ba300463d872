//! One player, who walks all the time and pulls the trigger six times a second.

use std::{fmt, time::Duration};

use revenant::{Bundle, Button, ControlledBy, Entity, Owner, OwnerSettings, Settings, World};
use revenant_sim::{Conditions, Direction, Match, PlayChecker, PlayReport, Player, Rng, Violation};

use crate::game::{Cargo, Controls, Field, Position, STRIDE, Stash};

/// In bytes a second.
pub(crate) const KBIT_256: u64 = 32_000;
pub(crate) const MBIT_1: u64 = 125_000;
pub(crate) const SECOND: Duration = Duration::from_secs(1);

const PRESS_INTERVAL_TICKS: u64 = 10;
/// Long enough for the clocks to settle at the longest round trip.
const SETTLING_TIME: Duration = Duration::from_secs(6);

pub(crate) fn link(rtt_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(rtt_ms))
}

/// How the player's own walker was drawn.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pictures {
    count: u64,
    /// Those in which it had not moved on since the one before.
    frozen: u64,
    /// The longest move from one to the next, in frames of walking.
    pub(crate) longest_move: f32,
}

impl Pictures {
    pub(crate) fn frozen_share(&self) -> f64 {
        self.frozen as f64 / self.count as f64
    }

    fn add(&mut self, moved: f32) {
        self.count += 1;
        self.frozen += u64::from(moved <= 0.0);
        self.longest_move = self.longest_move.max(moved.abs() / STRIDE);
    }
}

impl fmt::Display for Pictures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { count, frozen, longest_move } = self;
        write!(f, "{frozen} of {count} pictures are frozen, and one moves {longest_move:.1} frames")
    }
}

pub(crate) struct Rig {
    pub(crate) game: Match<Field>,
    pub(crate) checker: PlayChecker<Field>,
    pub(crate) player: Player,
    pub(crate) walker: Entity,
    pub(crate) pictures: Pictures,
    rng: Rng,
    ticks: u64,
}

impl Rig {
    /// An empty field, with the default settings.
    pub(crate) fn on(link: Conditions) -> Self {
        Self::new(Field::default(), Settings::default(), link, 1)
    }

    /// Runs until the player has its walker and has settled in. What follows is counted.
    pub(crate) fn new(field: Field, settings: Settings, link: Conditions, seed: u64) -> Self {
        let mut rig = Self::joining(field, settings, link, seed);
        rig.wait_for(&[rig.walker], SETTLING_TIME * 2).unwrap();
        rig.play(SETTLING_TIME);
        rig.checker.clear();
        rig.pictures = Pictures::default();
        rig
    }

    /// Runs until the Authority has spawned the walker, when the Owner has heard nothing yet.
    pub(crate) fn joining(field: Field, settings: Settings, link: Conditions, seed: u64) -> Self {
        let checker = PlayChecker::with_log(field.log.clone());
        let mut game = Match::new(field, settings, seed);
        let player = game.add(OwnerSettings::default(), link);
        let walker = |game: &Match<Field>| {
            game.authority().world().read::<&Position>().next().map(|(walker, _)| walker)
        };
        assert!(game.run_until(600, |game| walker(game).is_some()));
        let walker = walker(&game).unwrap();
        let pictures = Pictures::default();
        Self { game, checker, player, walker, pictures, rng: Rng::new(seed), ticks: 0 }
    }

    pub(crate) fn try_tick(&mut self) -> Result<(), Violation> {
        self.ticks += 1;
        let trigger = Button::new(false, self.ticks.is_multiple_of(PRESS_INTERVAL_TICKS));
        self.game
            .set_input(self.player, Controls { number: self.ticks as u8, walk: true, trigger });
        let before = self.drawn_at();
        self.checker.tick(&mut self.game)?;
        let moved = self.drawn_at().zip(before).map_or(0.0, |(now, before)| now - before);
        self.pictures.add(moved);
        Ok(())
    }

    #[track_caller]
    pub(crate) fn tick(&mut self) {
        if let Err(violation) = self.try_tick() {
            panic!("{violation}: {:?}", self.game.take_errors(self.player));
        }
    }

    #[track_caller]
    pub(crate) fn play(&mut self, time: Duration) {
        let end = self.now() + time;
        while self.now() < end {
            self.tick();
        }
    }

    /// Plays until the Owner predicts all of `entities` with the Authority's cargo.
    pub(crate) fn wait_for(&mut self, entities: &[Entity], time: Duration) -> Result<(), String> {
        let deadline = self.now() + time;
        for (arrived, &entity) in entities.iter().enumerate() {
            while !self.has_arrived(entity) {
                if self.now() >= deadline {
                    let (all, report) = (entities.len(), self.report());
                    return Err(format!("{arrived} of {all} have arrived in {time:.2?}; {report}"));
                }
                self.try_tick().map_err(|violation| violation.to_string())?;
            }
        }
        Ok(())
    }

    fn has_arrived(&self, entity: Entity) -> bool {
        let (held, truth) = (self.owner().world(), self.game.authority().world());
        self.owner().is_predicted(entity)
            && held.get::<Cargo>(entity) == truth.get(entity)
            && held.get::<Stash>(entity) == truth.get(entity)
    }

    fn drawn_at(&self) -> Option<f32> {
        self.owner().view().get::<Position>(self.walker).map(|position| position.0)
    }

    pub(crate) fn now(&self) -> Duration {
        self.game.network().now()
    }

    pub(crate) fn owner(&self) -> &Owner<Field> {
        self.game.owner(self.player)
    }

    pub(crate) fn report(&self) -> PlayReport {
        self.checker.report(&self.game, self.player)
    }

    /// All that the Authority has sent so far.
    pub(crate) fn bytes_sent(&self) -> u64 {
        self.game.network().traffic(self.game.link(self.player), Direction::Down).bytes()
    }

    /// The Authority's world.
    pub(crate) fn world_mut(&mut self) -> &mut World {
        self.game.authority_mut().world_mut()
    }

    pub(crate) fn give_walker(&mut self, bundle: impl Bundle) {
        let walker = self.walker;
        self.world_mut().insert(walker, bundle).unwrap();
    }

    /// Spawns units that the player controls, each with this much cargo.
    pub(crate) fn spawn_units(&mut self, count: usize, bytes: usize) -> Vec<Entity> {
        let controller = *self.game.authority().world().get::<ControlledBy>(self.walker).unwrap();
        let spawn = |_| {
            let cargo = Cargo(self.noise(bytes));
            self.world_mut().spawn((cargo, controller)).unwrap()
        };
        (0..count).map(spawn).collect()
    }

    /// Bytes that no coder can make fewer.
    pub(crate) fn noise(&mut self, bytes: usize) -> Vec<u8> {
        (0..bytes).map(|_| self.rng.next_u64() as u8).collect()
    }
}
