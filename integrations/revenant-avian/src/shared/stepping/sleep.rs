//! Bodies that have come to rest stop moving altogether, so that they cost no bytes.
//!
//! avian's own sleep goes by islands that it splits when it finds time. Here a body sleeps in a frame if it has been
//! slow for long enough, nothing about it has changed since the last frame, and the same holds for all that it touches.

use avian::{
    dynamics::{
        integrator::VelocityIntegrationData, rigid_body::forces::AccumulatedLocalAcceleration,
    },
    prelude::*,
};
use bevy::{
    ecs::{
        entity::{EntityHashMap, EntityHashSet},
        query::QueryData,
        system::SystemParam,
    },
    prelude::*,
};
use revenant_bevy::step::NetFrame;

use super::{
    avian,
    bodies::{Role, Roles},
    carried::sent::{SolverMemory, Stillness},
    contacts::Pairs,
    keys::Digest,
    space,
    version::JointGraph,
};

/// What the running step has found.
#[derive(Resource, Default)]
pub(crate) struct Rest {
    /// The dynamic bodies that move in it.
    awake: EntityHashSet,
    /// A digest of what presses on each dynamic body.
    supports: EntityHashMap<u64>,
}

impl Rest {
    pub(crate) fn is_awake(&self, body: Entity) -> bool {
        self.awake.contains(&body)
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
struct Sleeper {
    entity: Entity,
    position: &'static Position,
    rotation: &'static Rotation,
    velocity: &'static mut LinearVelocity,
    spin: &'static mut AngularVelocity,
    mass: &'static ComputedMass,
    gravity_scale: Option<&'static GravityScale>,
    force: Option<&'static VelocityIntegrationData>,
    local_force: &'static AccumulatedLocalAcceleration,
    threshold: Option<&'static SleepThreshold>,
    memory: &'static mut SolverMemory,
}

impl SleeperItem<'_, '_> {
    fn motion(&self) -> Digest {
        let pose = Digest::default().with_pose(self.position.0, *self.rotation);
        pose.with_floats(self.velocity.to_array()).with_floats(space::spin_floats(self.spin.0))
    }

    /// A digest of all whose change would wake it. Of its velocity, only whether it `is_moving` counts.
    fn circumstances(&self, is_moving: bool, rest: &Rest, gravity: &Gravity) -> u32 {
        let pose = Digest::default().with_pose(self.position.0, *self.rotation).with(is_moving);
        let scale = self.gravity_scale.map_or(1.0, |scale| scale.0);
        let weight = pose.with_floats(gravity.0.to_array()).with_floats([scale, self.mass.value()]);
        weight.with(rest.supports.get(&self.entity).copied().unwrap_or_default()).0 as u32
    }

    /// A game may brake a body that is about to sleep, as it does a character in each frame. It may not start one.
    fn is_undisturbed(&self, rest: &Rest, gravity: &Gravity) -> bool {
        let was = |is_moving: bool| {
            self.memory.stillness.digest == self.circumstances(is_moving, rest, gravity)
        };
        (was(true) || (was(false) && !self.is_moving())) && !self.is_pushed()
    }

    fn is_moving(&self) -> bool {
        *self.velocity != LinearVelocity::ZERO || *self.spin != AngularVelocity::ZERO
    }

    fn is_slow(&self, unit: &PhysicsLengthUnit) -> bool {
        let threshold = self.threshold.copied().unwrap_or_default();
        self.velocity.length() < threshold.linear * unit.0
            && space::spin_speed(*self.spin) < threshold.angular
    }

    fn is_pushed(&self) -> bool {
        self.force.is_some_and(|force| *force != VelocityIntegrationData::default())
            || *self.local_force != AccumulatedLocalAcceleration::default()
    }

    fn set_stillness(&mut self, stillness: Stillness) {
        if *self.memory.stillness != stillness {
            *self.memory.stillness = stillness;
        }
    }
}

type NeverSleeps = Or<(
    With<SleepingDisabled>,
    With<ConstantForce>,
    With<ConstantTorque>,
    With<ConstantLinearAcceleration>,
    With<ConstantAngularAcceleration>,
    With<ConstantLocalForce>,
    With<ConstantLocalLinearAcceleration>,
    space::WithOtherForce,
)>;

#[derive(SystemParam)]
pub(crate) struct Sleepers<'w, 's> {
    bodies: Query<'w, 's, Sleeper>,
    roles: Roles<'w, 's>,
    frame: Res<'w, NetFrame>,
    gravity: Res<'w, Gravity>,
    time_to_sleep: Res<'w, TimeToSleep>,
    unit: Res<'w, PhysicsLengthUnit>,
}

/// Whether the running frame may move a body.
fn takes_part(role: Role, frame: &NetFrame) -> bool {
    role == Role::Simulated || (role == Role::Debris && !frame.is_replay())
}

/// Decides which bodies are awake in this step, and stops the others.
pub(crate) fn choose(
    mut sleepers: Sleepers,
    mut rest: ResMut<Rest>,
    pairs: Res<Pairs>,
    graph: Res<ContactGraph>,
    joints: Res<JointGraph>,
    restless: Query<(), NeverSleeps>,
) {
    let neighbours = survey(&mut sleepers, &mut rest, &pairs, &graph);
    let Sleepers { bodies, roles, frame, gravity, time_to_sleep, unit } = &mut sleepers;

    let mut waking: Vec<Entity> = Vec::new();
    for mut body in bodies.iter_mut().filter(|body| takes_part(roles.of(body.entity), frame)) {
        if body.memory.stillness.seconds < time_to_sleep.0 {
            waking.push(body.entity);
        } else if !body.is_slow(unit)
            || !body.is_undisturbed(&rest, gravity)
            || restless.contains(body.entity)
            || joints.joints_of(body.entity).next().is_some()
        {
            body.set_stillness(Stillness::default());
            waking.push(body.entity);
        }
    }
    rest.awake.clear();
    while let Some(body) = waking.pop() {
        if rest.awake.insert(body) {
            waking.extend(neighbours.get(&body).into_iter().flatten());
        }
    }

    for mut body in bodies.iter_mut() {
        if takes_part(roles.of(body.entity), frame) && !rest.is_awake(body.entity) {
            body.velocity.set_if_neq(LinearVelocity::ZERO);
            body.spin.set_if_neq(AngularVelocity::ZERO);
        }
    }
}

/// Notes what presses on each dynamic body, and returns the other dynamic bodies that each touches or is about to.
fn survey(
    sleepers: &mut Sleepers,
    rest: &mut Rest,
    pairs: &Pairs,
    graph: &ContactGraph,
) -> EntityHashMap<Vec<Entity>> {
    let mut neighbours: EntityHashMap<Vec<Entity>> = EntityHashMap::default();
    rest.supports.clear();
    for pair in pairs.iter() {
        let Some((_, contact)) = graph.get_by_id(pair.id) else { continue };
        if !contact.is_touching() || !contact.generates_constraints() {
            continue;
        }
        // Whether a gap counts as a contact depends on the speed, which changes as a body falls asleep.
        let presses = contact.find_deepest_contact().is_some_and(|point| point.penetration > 0.0);
        for (one, other) in [(0, 1), (1, 0)] {
            let (Some(body), Some(partner)) = (pair.bodies[one], pair.bodies[other]) else {
                continue;
            };
            if !pair.roles[one].is_dynamic() {
                continue;
            }
            let mut support = pair.key;
            let mut is_coming = false;
            if pair.roles[other].is_dynamic() {
                neighbours.entry(body).or_default().push(partner);
            } else if let Ok(partner) = sleepers.bodies.get_mut(partner) {
                support = support.with(partner.motion().0);
                is_coming = partner.is_moving();
            }
            if presses || is_coming {
                let supports = rest.supports.entry(body).or_default();
                *supports = supports.wrapping_add(support.0);
            }
        }
    }
    neighbours
}

pub(crate) fn count_time(mut sleepers: Sleepers, rest: Res<Rest>, time: Res<Time>) {
    let Sleepers { bodies, roles, frame, gravity, time_to_sleep, unit } = &mut sleepers;
    for mut body in bodies.iter_mut().filter(|body| takes_part(roles.of(body.entity), frame)) {
        let mut stillness = Stillness::default();
        if body.is_slow(unit) {
            stillness.seconds =
                (body.memory.stillness.seconds + time.delta_secs()).min(time_to_sleep.0);
            if stillness.seconds >= time_to_sleep.0 {
                stillness.digest = body.circumstances(body.is_moving(), &rest, gravity);
            }
        }
        body.set_stillness(stillness);
    }
}
