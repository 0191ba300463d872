//! A field of drifting things and steered ships, and the helpers that the tests share.

use std::time::Duration;

use revenant::{
    Bundle, Change, Component, ControlledBy, ControllerOnly, Entity, Game, Grid, Hidden, Net,
    OwnerId, OwnerSettings, Replicated, Settings, Step, World, WorldError,
};
use revenant_sim::{Conditions, Direction, Match, Player, Sent};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub(crate) struct Position(#[net(precision = 0.01, lerp)] pub(crate) [f32; 2]);

/// Moves at random in every frame, so that its changes cannot be predicted away.
#[derive(Component, Clone, Copy)]
pub(crate) struct Restless;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Health(pub(crate) u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fuel(pub(crate) u32);

#[derive(Component, Clone, Debug, PartialEq)]
pub(crate) struct Label(pub(crate) String);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target(pub(crate) Entity);

/// Emits a [`Ping`] in every frame, which names this entity.
#[derive(Component, Clone, Copy)]
pub(crate) struct Beacon(pub(crate) Entity);

/// Changes whether its entity is `Hidden` in one frame, unless an Owner thrusts in that frame.
#[derive(Component, Clone, Copy)]
pub(crate) struct Switch {
    pub(crate) frame: u64,
    pub(crate) unless: OwnerId,
    pub(crate) hides: bool,
}

/// An event and a message.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ping(pub(crate) Entity);

#[derive(Net, Clone, Debug, PartialEq)]
pub(crate) struct Chat(pub(crate) String);

#[derive(Clone)]
pub(crate) struct Field;

impl Game for Field {
    /// The thrust.
    type Input = i8;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Position>().add::<Replicated>()?;
        world.component::<Health>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Target>().add::<Replicated>()?;
        world.component::<Fuel>().add::<ControllerOnly>()?;
        world.component::<Restless>();
        world.component::<Beacon>();
        world.component::<Switch>();
        world.event::<Ping>()?;
        world.message::<Chat>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (_, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            position.0[0] += f32::from(*step.input(pilot)) * step.seconds();
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (entity, (mut position, _)) in world.query::<(&mut Position, &Restless)>() {
            let mut random = step.random(entity);
            position.0 = position.0.map(|axis| axis + (random.below(200) as f32 - 99.5) / 50.0);
        }
        for (entity, beacon) in world.query::<&Beacon>() {
            step.emit(entity, Ping(beacon.0)).unwrap();
        }
        for (entity, switch) in world.query::<&Switch>() {
            if switch.frame == step.frame().number() && *step.input(switch.unless) == 0 {
                match switch.hides {
                    true => step.insert(entity, Hidden).unwrap(),
                    false => step.remove::<Hidden>(entity),
                }
            }
        }
    }
}

pub(crate) type Play = Match<Field>;

pub(crate) const SECOND: u64 = 60;

pub(crate) fn start(settings: Settings) -> Play {
    Match::new(Field, settings, 1)
}

pub(crate) fn link(rtt_ms: u64) -> Conditions {
    Conditions::default().rtt(Duration::from_millis(rtt_ms))
}

pub(crate) fn grid(radius: f32, hysteresis: f32) -> Grid {
    Grid::new(radius, |position: &Position| position.0).hysteresis(hysteresis)
}

/// Joins an Owner whose inputs are late, so that the horizon trails the present.
pub(crate) fn join_late(play: &mut Play) -> Player {
    let player = play.join_with(OwnerSettings::default().input_margin(-4.0), link(100));
    play.run(2 * SECOND);
    assert!(play.authority().stats().horizon_lag_frames >= 3);
    player
}

pub(crate) fn world(play: &mut Play) -> &mut World {
    play.authority_mut().world_mut()
}

pub(crate) fn spawn(play: &mut Play, bundle: impl Bundle) -> Entity {
    world(play).spawn(bundle).unwrap()
}

pub(crate) fn spawn_ship(play: &mut Play, player: Player) -> Entity {
    let pilot = ControlledBy(play.id(player));
    spawn(play, (Position([0.0; 2]), pilot))
}

pub(crate) fn spawn_restless(play: &mut Play, count: usize) -> Vec<Entity> {
    (0..count).map(|_| spawn(play, (Position([0.0; 2]), Restless))).collect()
}

pub(crate) fn has(play: &Play, player: Player, entity: Entity) -> bool {
    play.owner(player).world().is_alive(entity)
}

pub(crate) fn value<T: Component + Clone>(
    play: &Play,
    player: Player,
    entity: Entity,
) -> Option<T> {
    play.owner(player).world().get::<T>(entity).cloned()
}

pub(crate) fn changes_of(play: &mut Play, player: Player, entity: Entity) -> Vec<Change> {
    play.take_changes(player).into_iter().filter(|change| change.entity() == entity).collect()
}

pub(crate) fn bytes_down(play: &Play, player: Player) -> u64 {
    play.network().traffic(play.link(player), Direction::Down).bytes()
}

pub(crate) fn record(play: &Play, player: Player) {
    play.network().record(play.link(player), Direction::Down, true);
}

pub(crate) fn recorded(play: &Play, player: Player) -> Vec<Sent> {
    play.network().take_recorded(play.link(player), Direction::Down)
}

/// Runs for some ticks, and counts for each entity those in which its position changed on an Owner.
pub(crate) fn count_updates(
    play: &mut Play,
    player: Player,
    entities: &[Entity],
    ticks: u64,
) -> Vec<u64> {
    let read = |play: &Play| -> Vec<Option<Position>> {
        entities.iter().map(|&entity| value(play, player, entity)).collect()
    };
    let (mut counts, mut before) = (vec![0; entities.len()], read(play));
    for _ in 0..ticks {
        play.tick();
        let after = read(play);
        for (count, (before, after)) in counts.iter_mut().zip(before.iter().zip(&after)) {
            *count += u64::from(before != after);
        }
        before = after;
    }
    counts
}

/// The bytes sent to one Owner, read after each tick.
#[derive(Default)]
pub(crate) struct Meter(Vec<u64>);

impl Meter {
    pub(crate) fn read(&mut self, play: &Play, player: Player) {
        self.0.push(bytes_down(play, player));
    }

    /// The most in any second, wherever it starts.
    pub(crate) fn peak(&self) -> u64 {
        let seconds = self.0.windows(SECOND as usize + 1);
        seconds.map(|second| second[SECOND as usize] - second[0]).max().unwrap()
    }

    /// Bytes a second.
    pub(crate) fn mean(&self) -> u64 {
        (self.0[self.0.len() - 1] - self.0[0]) * SECOND / (self.0.len() as u64 - 1)
    }

    /// Checks the documented bound: a second may have one send, one datagram and one chunk more.
    #[track_caller]
    pub(crate) fn assert_within(&self, budget: u32, sends_per_second: u32) {
        let most = u64::from(budget + budget / sends_per_second) + 1100 + 1030;
        assert!(self.peak() <= most, "{} bytes in a second, for {budget}", self.peak());
        let seconds = self.0.len() as u64 / SECOND;
        let most = u64::from(budget) + (most - u64::from(budget)) / seconds;
        assert!(self.mean() <= most, "{} bytes a second, for {budget}", self.mean());
    }
}
