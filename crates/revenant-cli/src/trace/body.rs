//! The game that a trace is played in: one component, and no rules.

use glam::{DQuat, DVec3, IVec3, Quat, Vec3};
use revenant::{Component, Game, Replicated, Step, World, WorldError};

const VELOCITY_STEP: f64 = 1.0 / 64.0;
const ROTATION_BITS: u32 = 10;
/// The most steps that a value may be from zero.
const STEPS_MAX: f64 = (1 << 30) as f64;
pub(super) const SPEED_MAX: f64 = STEPS_MAX * VELOCITY_STEP;

/// The largest coordinate at this precision.
pub(super) fn reach(precision: f64) -> f64 {
    STEPS_MAX * precision
}

/// A body as the file has it.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    pub(super) position: DVec3,
    pub(super) rotation: DQuat,
    pub(super) velocity: DVec3,
}

/// A body as it is replicated.
#[derive(Component, Clone, Copy, Debug)]
#[net(frequent)]
pub(super) struct Body {
    /// In steps, because `#[net(precision)]` is a constant and this precision is an argument.
    position: IVec3,
    #[net(bits = ROTATION_BITS)]
    rotation: Quat,
    #[net(precision = VELOCITY_STEP)]
    velocity: Vec3,
}

impl Body {
    pub(super) fn new(state: &State, precision: f64) -> Self {
        Self {
            position: (state.position / precision).round().as_ivec3(),
            rotation: state.rotation.as_quat(),
            velocity: state.velocity.as_vec3(),
        }
    }

    /// In metres, on the worst axis.
    pub(super) fn position_error(&self, state: &State, precision: f64) -> f64 {
        (self.position.as_dvec3() * precision - state.position).abs().max_element()
    }

    /// Whether this is `state`, but for the declared rounding and that of floats.
    pub(super) fn matches(&self, state: &State, precision: f64) -> bool {
        let float_error = state.velocity.abs().max_element() * f64::from(f32::EPSILON);
        let velocity_error = (self.velocity.as_dvec3() - state.velocity).abs().max_element();
        let angle = self.rotation.as_dquat().normalize().angle_between(state.rotation);
        self.position_error(state, precision) <= precision * 0.500_001
            && velocity_error <= VELOCITY_STEP / 2.0 + float_error
            && angle <= 5.0 / f64::from(1 << ROTATION_BITS)
    }
}

pub(super) struct Bodies;

impl Game for Bodies {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Body>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}
