//! All of a body that one frame leaves to the next, in the form that is sent and rolled back.

use avian::{
    dynamics::{
        integrator::VelocityIntegrationData, rigid_body::forces::AccumulatedLocalAcceleration,
    },
    prelude::*,
};
use bevy::prelude::*;
use revenant::{
    Net,
    schema::{DecodeError, Decoder, Encoder, Hints, Precision, Shape, ValueError},
};
use revenant_bevy::ReplicationAppExt;

use super::{
    avian,
    space::{self, Angular, Linear, NetRotation, Tangent},
};

pub(crate) fn list(app: &mut App) {
    app.replicate_as::<Position, NetPosition>().replicate_as::<Rotation, NetRotation>();
    app.replicate_as::<LinearVelocity, NetVelocity>().replicate_as::<AngularVelocity, NetSpin>();
    app.replicate_as::<RigidBody, NetBody>();
    app.replicate_as::<VelocityIntegrationData, NetForce>();
    app.replicate_as::<AccumulatedLocalAcceleration, NetLocalForce>();
    app.register_required_components::<RigidBody, SolverMemory>().replicate::<SolverMemory>();
    app.register_required_components::<RigidBody, Extent>().replicate::<Extent>();
}

/// avian asserts that its numbers are finite, and nothing that arrives may make a client panic.
pub(crate) fn finite<const N: usize>(floats: [f32; N]) -> [f32; N] {
    floats.map(|float| if float.is_finite() { float } else { 0.0 })
}

/// What a body's `Transform` has beside its pose.
#[derive(Component, revenant::Component, Clone, Copy, PartialEq)]
#[net(name = "avian::Extent")]
pub(crate) struct Extent {
    pub(crate) scale: [f32; 3],
    /// In two dimensions, the z that orders sprites.
    pub(crate) depth: f32,
}

impl Extent {
    pub(crate) fn of(transform: &Transform) -> Self {
        Self { scale: transform.scale.into(), depth: space::depth_of(transform) }
    }
}

impl Default for Extent {
    fn default() -> Self {
        Self::of(&Transform::IDENTITY)
    }
}

/// avian's `Position` as it is sent. Echoes get it to 1/1,024 of a unit, up to a million units.
#[derive(revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, name = "avian::Position")]
pub struct NetPosition(#[net(precision = 1.0 / 1024.0, lerp)] Linear);

impl From<&Position> for NetPosition {
    fn from(position: &Position) -> Self {
        Self(position.0.into())
    }
}

impl From<NetPosition> for Position {
    fn from(position: NetPosition) -> Self {
        Self(finite(position.0).into())
    }
}

#[derive(revenant::Component, Clone)]
#[net(frequent, name = "avian::LinearVelocity")]
struct NetVelocity(#[net(precision = 1.0 / 64.0)] Linear);

impl From<&LinearVelocity> for NetVelocity {
    fn from(velocity: &LinearVelocity) -> Self {
        Self(velocity.0.into())
    }
}

impl From<NetVelocity> for LinearVelocity {
    fn from(velocity: NetVelocity) -> Self {
        Self(finite(velocity.0).into())
    }
}

#[derive(revenant::Component, Clone)]
#[net(frequent, name = "avian::AngularVelocity")]
struct NetSpin(#[net(precision = 1.0 / 64.0)] Angular);

impl From<&AngularVelocity> for NetSpin {
    fn from(spin: &AngularVelocity) -> Self {
        Self(space::spin_floats(spin.0))
    }
}

impl From<NetSpin> for AngularVelocity {
    fn from(spin: NetSpin) -> Self {
        Self(space::spin_from(finite(spin.0)))
    }
}

#[derive(revenant::Component, Clone)]
#[net(name = "avian::RigidBody")]
enum NetBody {
    Dynamic,
    Static,
    Kinematic,
}

impl From<&RigidBody> for NetBody {
    fn from(body: &RigidBody) -> Self {
        match body {
            RigidBody::Dynamic => Self::Dynamic,
            RigidBody::Static => Self::Static,
            RigidBody::Kinematic => Self::Kinematic,
        }
    }
}

impl From<NetBody> for RigidBody {
    fn from(body: NetBody) -> Self {
        match body {
            NetBody::Dynamic => Self::Dynamic,
            NetBody::Static => Self::Static,
            NetBody::Kinematic => Self::Kinematic,
        }
    }
}

/// The forces that were applied after the last physics step, and wait for the next.
#[derive(revenant::Component, Clone)]
#[net(name = "avian::Force")]
struct NetForce(IfPredicted<(Linear, Angular)>);

impl From<&VelocityIntegrationData> for NetForce {
    fn from(force: &VelocityIntegrationData) -> Self {
        Self(IfPredicted((
            force.linear_increment.into(),
            space::spin_floats(force.angular_increment),
        )))
    }
}

impl From<NetForce> for VelocityIntegrationData {
    fn from(NetForce(IfPredicted((linear, angular))): NetForce) -> Self {
        Self {
            linear_increment: linear.into(),
            angular_increment: space::spin_from(angular),
            ..default()
        }
    }
}

#[derive(revenant::Component, Clone)]
#[net(name = "avian::LocalForce")]
struct NetLocalForce(IfPredicted<(Linear, Angular)>);

impl From<&AccumulatedLocalAcceleration> for NetLocalForce {
    fn from(force: &AccumulatedLocalAcceleration) -> Self {
        Self(IfPredicted(space::local_force_floats(force)))
    }
}

impl From<NetLocalForce> for AccumulatedLocalAcceleration {
    fn from(force: NetLocalForce) -> Self {
        space::local_force_from(force.0.0)
    }
}

/// What the solver knows of a body beside its motion.
#[derive(Component, revenant::Component, Clone, Default, PartialEq)]
#[net(name = "avian::SolverMemory")]
pub(crate) struct SolverMemory {
    pub(crate) stillness: IfPredicted<Stillness>,
    /// Sorted by key. Of two bodies that touch, only one has the impulses between them.
    pub(crate) impulses: IfPredicted<Vec<Impulse>>,
}

#[derive(Net, Clone, Copy, Default, PartialEq)]
pub(crate) struct Stillness {
    /// How long the body has been slow, up to the time after which it may sleep.
    pub(crate) seconds: f32,
    /// From then on, a digest of all whose change would wake it.
    pub(crate) digest: u32,
}

/// What one contact point ended a frame with, and starts the next from. Without it a stack would sink and shake.
#[derive(Net, Clone, Copy, PartialEq)]
pub(crate) struct Impulse {
    pub(crate) key: u16,
    pub(crate) normal: f32,
    pub(crate) tangent: Tangent,
}

/// A value that only those who predict its entity need. For an Echo it is always the default, so it is sent once.
#[derive(Clone, Default, PartialEq, Deref, DerefMut)]
pub(crate) struct IfPredicted<T>(pub(crate) T);

impl<T: Net + Default> Net for IfPredicted<T> {
    fn shape(hints: Hints) -> Shape {
        T::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        match out.precision() {
            Precision::Declared => T::default().encode(hints, out),
            _ => self.0.encode(hints, out),
        }
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        T::decode(hints, input).map(Self)
    }
}
