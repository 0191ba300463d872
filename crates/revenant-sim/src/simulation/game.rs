//! The simulated game. It is all churn, and built to be checked: each value carries its entity's
//! mark, and everything that the Authority decides depends on every input so far, so that any late
//! input changes who is born and who dies.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use revenant::{
    Button, Component, Construct, ControlledBy, ControllerOnly, Entity, Frame, Game, Local, Net,
    OwnerId, Ownership, PredictedByAll, Replicated, Step, With, World, WorldError,
};

use super::{
    brands::Brand,
    choices::{
        self,
        owned::{self, Grip},
    },
    digest::mix,
    edit::Edit,
    plan::pick,
    values::Values,
};
use crate::{Rng, Violation};

/// Positions wrap at this.
pub(super) const FIELD: i32 = 256;

/// What tells one birth from another under the same id. It never changes.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Birth {
    pub(super) frame: Frame,
    pub(super) mark: u32,
}

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
pub(super) struct Pose {
    #[net(lerp)]
    pub(super) at: [i32; 2],
    pub(super) mark: u32,
}

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent, every = 3)]
pub(super) struct Glow(pub(super) u32);

/// From a few bytes to many datagrams.
#[derive(Component, Clone, Debug)]
pub(super) struct Label {
    pub(super) salt: u32,
    pub(super) text: String,
}

#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Link {
    pub(super) salt: u32,
    pub(super) target: Entity,
    pub(super) team: Construct<Team>,
}

/// The frame in which a bullet dies.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Fuse(Frame);

/// Goes only to the controller.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Shots(pub(super) u32);

/// Goes to no one.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Drift(pub(super) i32);

#[derive(Component, Clone, Copy, Debug)]
pub(super) struct Team {
    pub(super) salt: u32,
    pub(super) captain: Entity,
}

#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
pub(super) struct Meter(pub(super) u32);

#[derive(Net, Clone, Copy, Debug, Default)]
pub(super) struct Controls {
    pub(super) push: i8,
    pub(super) fire: Button,
    /// The number of the last press.
    pub(super) presses: u32,
    pub(super) aim: Entity,
}

/// What a relayed input has in place of its number. A checker finds it by this among the bytes that arrive.
pub(super) const RELAYED_PRESSES: u32 = 0xfeed_c0de;

/// A command, which fires a bullet and takes control of its target.
#[derive(Net, Clone, Copy, Debug)]
pub(super) struct Order {
    pub(super) number: u32,
    pub(super) target: Entity,
    /// With this it is too large for a report, and goes on the stream while later ones overtake it.
    pub(super) ballast: Option<[[u64; 8]; 5]>,
}

/// An event. A source emits at most one in a frame.
#[derive(Net, Clone, Copy, Debug)]
pub(super) struct Flash(pub(super) u32);

/// A resource: the hash of all inputs so far.
#[derive(Net, Clone, Copy, Default)]
pub(super) struct Mood(pub(super) u64);

/// A resource that ends the churn.
#[derive(Net, Clone, Copy)]
pub(super) struct Calm;

#[derive(Clone, Copy, Debug)]
pub(super) struct Rates {
    /// About how many entities are alive.
    pub(super) population: usize,
    /// The most edits in a frame.
    edits_max: u64,
    /// The shares of edits that are births and deaths, of entities that move, and of labels that
    /// are large.
    pub(super) turnover: f64,
    pub(super) drifting: f64,
    pub(super) large: f64,
    /// The chance that a frame kills or spawns a crowd.
    surge: f64,
    /// The most changes in a frame to who predicts, sees or owns something.
    pub(super) choices_max: u64,
}

impl Rates {
    pub(super) fn new(rng: &mut Rng, choices_max: u64) -> Self {
        Self {
            population: pick(rng, &[3, 3, 8, 8, 8, 16, 16, 16, 30, 80]),
            edits_max: pick(rng, &[1, 3, 6]),
            turnover: pick(rng, &[0.1, 0.3, 0.6]),
            drifting: pick(rng, &[0.0, 0.3, 0.9]),
            large: pick(rng, &[0.0, 0.05, 0.3]),
            surge: pick(rng, &[0.0, 0.01]),
            choices_max,
        }
    }
}

/// All that the Owners put into one frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Cue {
    pub(super) joined: Vec<OwnerId>,
    pub(super) left: Vec<OwnerId>,
    pub(super) inputs: Vec<(OwnerId, Controls)>,
    pub(super) orders: Vec<(OwnerId, Order)>,
    pub(super) requests: Vec<(OwnerId, Ownership)>,
    /// The ownable values, after the frame's writes.
    pub(super) grips: Vec<(Entity, Grip)>,
    /// The hash of the world that the frame started from.
    pub(super) world: u64,
}

/// What the game tells the checkers, on the Authority and in the straight run.
#[derive(Debug, Default)]
pub(super) struct Log {
    /// The frames that the straight run has still to take, each as it was last simulated.
    pub(super) cues: BTreeMap<Frame, Cue>,
    /// The hash of the world that the straight run's last frame started from.
    pub(super) straight_world: u64,
    pub(super) values: Values,
    pub(super) ranges_full: u64,
    /// A dead entity that an input or a command was allowed to name.
    pub(super) stale: Option<Entity>,
    /// How many writes the straight run has repeated, and the first that it found wrong.
    pub(super) writes: u64,
    pub(super) wrong_write: Option<Violation>,
    /// How many requests about ownership have committed.
    pub(super) requests: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SharedLog(Arc<Mutex<Log>>);

impl SharedLog {
    pub(super) fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What an Owner's `step` has been given.
#[derive(Debug, Default)]
pub(super) struct Given {
    /// Its own presses, by frame.
    pub(super) presses: BTreeMap<Frame, u32>,
    /// All inputs since they were last taken, relayed ones too.
    pub(super) inputs: Vec<(OwnerId, Controls)>,
}

#[derive(Debug, Default)]
pub(super) struct OwnerLog(Mutex<Given>);

impl OwnerLog {
    pub(super) fn lock(&self) -> MutexGuard<'_, Given> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) enum Churn {
    Owner(OwnerLog),
    Authority(Rates, SharedLog),
    /// Takes its cues from the log, and not from Owners.
    Straight(Rates, SharedLog),
}

impl Game for Churn {
    type Input = Controls;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.save_resource::<Mood>()?;
        world.save_resource::<Calm>()?;
        world.component::<Birth>().add::<Replicated>()?;
        world.component::<Pose>().add::<Replicated>()?;
        world.component::<Glow>().add::<Replicated>()?;
        world.component::<Label>().add::<Replicated>()?;
        world.component::<Link>().add::<Replicated>()?;
        world.component::<Fuse>().add::<Replicated>()?;
        world.component::<Shots>().add::<ControllerOnly>()?;
        world.component::<Drift>();
        world.component::<Brand>().add::<Local>()?;
        world.construct::<Team>()?;
        world.construct::<Meter>()?;
        world.command::<Order>()?;
        world.event::<Flash>()?;
        choices::register(world)
    }

    fn relay(&self, input: Controls) -> Controls {
        Controls { presses: RELAYED_PRESSES, ..input }
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        let frame = step.frame();
        match self {
            Self::Owner(log) => {
                let cue = Cue::of(world, step);
                let mut given = log.lock();
                // Only its own presses have their numbers.
                let inputs = cue.inputs.iter().map(|(_, controls)| controls);
                let pressed = inputs.filter(|controls| {
                    controls.fire.pressed() && controls.presses != RELAYED_PRESSES
                });
                given.presses.extend(pressed.map(|controls| (frame, controls.presses)));
                given.inputs.extend(&cue.inputs);
                self.play(world, step, &cue);
            }
            Self::Authority(_, log) => {
                let (log, mut cue) = (&mut *log.lock(), Cue::of(world, step));
                log.values.note(world);
                cue.world = super::values::hash(world, frame);
                let named = cue.inputs.iter().map(|(_, controls)| controls.aim);
                let mut named = named.chain(cue.orders.iter().map(|(_, order)| order.target));
                log.stale = log.stale.or(named.find(|&e| !e.is_none() && !world.is_alive(e)));
                self.play(world, step, &cue);
                // A bullet may move in the frame that it dies.
                log.values.note(world);
                log.cues.insert(frame, cue);
            }
            Self::Straight(_, log) => {
                let log = &mut *log.lock();
                match owned::repeat_writes(world, &log.cues[&frame]) {
                    Ok(count) => log.writes += count,
                    Err(violation) => log.wrong_write = Some(violation),
                }
                log.straight_world = super::values::hash(world, frame);
                self.play(world, step, &log.cues[&frame]);
            }
        }
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        let (Self::Authority(rates, log) | Self::Straight(rates, log)) = self else { return };
        let log = &mut *log.lock();
        let full = rule(world, step, &log.cues[&step.frame()], rates);
        if let Self::Authority(..) = self {
            log.ranges_full += full;
            log.values.note_end_of(world, step.frame());
        }
    }
}

impl Cue {
    fn of(world: &World, step: &Step<'_, Churn>) -> Self {
        Self {
            joined: step.joined().collect(),
            left: step.left().collect(),
            inputs: step.owners().map(|owner| (owner, *step.input(owner))).collect(),
            orders: step.commands().collect(),
            requests: step.commands().collect(),
            grips: owned::grips(world),
            world: 0,
        }
    }

    fn input(&self, owner: OwnerId) -> Controls {
        self.inputs.iter().find(|(id, _)| *id == owner).map(|(_, input)| *input).unwrap_or_default()
    }
}

impl Churn {
    pub(super) fn owner() -> Self {
        Self::Owner(OwnerLog::default())
    }

    /// The part that Owners predict. The only deaths in it are those of bullets.
    fn play(&self, world: &mut World, step: &Step<'_, Self>, cue: &Cue) {
        if let Self::Straight(..) = self {
            owned::settle(world, cue);
        } else {
            step.settle_ownership(world, |world, _, entity| owned::may_own(world, entity));
        }
        for (bullet, (mut pose, fuse)) in world.query::<(&mut Pose, &Fuse)>() {
            if step.frame() >= fuse.0 {
                step.despawn(bullet);
            } else {
                pose.shift(1, 3);
            }
        }
        let push: i32 = cue.inputs.iter().map(|(_, controls)| i32::from(controls.push)).sum();
        for (_, (mut pose, _)) in world.query::<(&mut Pose, With<PredictedByAll>)>() {
            pose.shift(1, push);
        }
        let mut fired: Vec<OwnerId> = Vec::new();
        for (ship, (mut pose, pilot, shots)) in
            world.query::<(&mut Pose, &ControlledBy, Option<&mut Shots>)>()
        {
            let controls = cue.input(pilot.0);
            pose.shift(0, controls.push.into());
            if controls.fire.pressed() && !fired.contains(&pilot.0) {
                fired.push(pilot.0);
                shots.into_iter().for_each(|mut shots| shots.0 = shots.0.wrapping_add(1));
                self.shoot(step, pilot.0, (ship, pose.at), controls.presses);
                step.emit(ship, Flash(controls.presses)).expect("Flash is registered");
            }
        }
        for &(owner, order) in &cue.orders {
            self.shoot(step, owner, (Entity::NONE, [FIELD / 2; 2]), !order.number);
        }
    }

    fn shoot(&self, step: &Step<'_, Self>, owner: OwnerId, from: (Entity, [i32; 2]), cause: u32) {
        let (frame, (target, at)) = (step.frame(), from);
        let mark = mix(frame.number(), cause.into()) as u32;
        let fuse = Fuse(frame + 1 + u64::from(step.random(target).below(14)));
        let link = Link { salt: mark, target, team: Construct::NONE };
        // In the straight run one Owner stands in for all who ever have its seat.
        let owner =
            if let Self::Straight(..) = self { OwnerId::new(owner.seat(), 0) } else { owner };
        // A full range fires nothing, on both sides.
        let _ = step.spawn_for(owner, (Birth { frame, mark }, Pose { at, mark }, fuse, link));
    }
}

impl Pose {
    pub(super) fn shift(&mut self, axis: usize, by: i32) {
        self.at[axis] = (self.at[axis] + by).rem_euclid(FIELD);
    }
}

/// The part that only the Authority runs. Returns how many spawns found their range full.
fn rule(world: &mut World, step: &Step<'_, Churn>, cue: &Cue, rates: &Rates) -> u64 {
    let mood = world.resource::<Mood>().copied().unwrap_or_default().0;
    let mood = cue.inputs.iter().fold(mix(mood, step.frame().number()), |mood, (_, controls)| {
        mix(mood, u64::from(controls.push as u8) << 1 | u64::from(controls.fire.pressed()))
    });
    world.insert_resource(Mood(mood));
    if world.resource::<Calm>().is_some() {
        return 0;
    }
    let (rng, frame) = (&mut Rng::new(mood), step.frame());
    for (_, (mut pose, drift)) in world.query::<(&mut Pose, &Drift)>() {
        pose.shift(0, drift.0);
    }
    let pilots: Vec<(Entity, OwnerId)> =
        world.read::<&ControlledBy>().map(|(ship, pilot)| (ship, pilot.0)).collect();
    let owners: Vec<OwnerId> = cue.inputs.iter().map(|(owner, _)| *owner).collect();
    let entities: Vec<Entity> = world.entities().collect();

    let mut edits: Vec<Edit> = Vec::new();
    let abandoned = pilots.iter().filter(|(_, pilot)| cue.left.contains(pilot) && rng.chance(0.7));
    edits.extend(abandoned.map(|&(ship, _)| Edit::Despawn(ship)));
    for &(owner, controls) in &cue.inputs {
        let shipless = pilots.iter().all(|(_, pilot)| *pilot != owner);
        if cue.joined.contains(&owner) || (shipless && rng.chance(0.3)) {
            edits.push(Edit::ship(rng, frame, owner));
        }
        edits.extend(controls.fire.pressed().then_some(Edit::Despawn(controls.aim)));
    }
    edits.extend(cue.orders.iter().map(|&(owner, order)| Edit::Control(order.target, owner)));
    if rng.chance(rates.surge) {
        edits.extend(entities.iter().filter(|_| rng.chance(0.6)).map(|&e| Edit::Despawn(e)));
    }
    let missing = rates.population.saturating_sub(entities.len());
    if missing > rates.population / 2 && rng.chance(0.2) {
        edits.extend((0..missing).map(|_| Edit::birth(rng, frame, rates, &entities)));
    }
    for _ in 0..rng.below(rates.edits_max + 1) {
        edits.extend(Edit::pick(rng, (world, frame), rates, (&entities, &owners)));
    }
    if rng.chance(0.2) {
        let unmanned = entities.iter().filter(|e| pilots.iter().all(|(ship, _)| ship != *e));
        let source = unmanned.copied().nth(rng.index(entities.len() + 1)).unwrap_or_default();
        step.emit(source, Flash(mood as u32)).expect("Flash is registered");
    }

    let mut full = 0;
    for edit in edits {
        match edit {
            // Deferred, so that the log sees the values that the entity dies with.
            Edit::Despawn(entity) => step.despawn(entity),
            Edit::DestroyTeam(team) => step.destroy(team),
            Edit::DestroyMeter(meter) => step.destroy(meter),
            edit => full += u64::from(edit.apply(world).is_err()),
        }
    }
    full + u64::from(choices::churn(world, frame, rng, rates, &owners).is_err())
}
