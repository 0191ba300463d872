//! For avian3d.

#[path = "shared/mod.rs"]
mod shared;

use avian::{dynamics::rigid_body::forces::AccumulatedLocalAcceleration, prelude::*};
use avian3d as avian;
use bevy::prelude::*;
pub use shared::{NetPhysicsPlugins, NetPosition, SeenRays};

type Vector = Vec3;
type Direction = Dir3;

// A vector, a spin and a friction impulse, as they are sent.
type Linear = [f32; 3];
type Angular = [f32; 3];
type Tangent = [f32; 2];

/// avian's `Rotation` as it is sent. Echoes get it to under a tenth of a degree.
#[derive(revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, name = "avian::Rotation")]
pub struct NetRotation(#[net(bits = 12, lerp)] revenant::glam::Quat);

impl From<&Rotation> for NetRotation {
    fn from(rotation: &Rotation) -> Self {
        Self(revenant::glam::Quat::from_array(rotation.to_array()))
    }
}

/// A value that was simulated keeps its bits. Any other may need its length mended.
impl From<NetRotation> for Rotation {
    fn from(rotation: NetRotation) -> Self {
        let rotation = Quat::from_array(rotation.0.to_array());
        let mended =
            || Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4);
        Self(if rotation.is_normalized() { rotation } else { mended() })
    }
}

fn rotation_floats(rotation: Rotation) -> [f32; 4] {
    rotation.to_array()
}

fn spin_floats(spin: Vec3) -> Angular {
    spin.into()
}

fn spin_from(spin: Angular) -> Vec3 {
    spin.into()
}

fn spin_speed(spin: AngularVelocity) -> f32 {
    spin.length()
}

fn vector_from(vector: Vec3) -> Vec3 {
    vector
}

fn depth_of(_: &Transform) -> f32 {
    0.0
}

fn translation_from(position: Position, _depth: f32) -> Vec3 {
    position.0
}

fn local_force_floats(force: &AccumulatedLocalAcceleration) -> (Linear, Angular) {
    (force.linear.into(), force.angular.into())
}

fn local_force_from((linear, angular): (Linear, Angular)) -> AccumulatedLocalAcceleration {
    AccumulatedLocalAcceleration { linear: linear.into(), angular: angular.into() }
}

/// How fast a conveyor's surface moves at a contact.
type SurfaceVelocity = Linear;

/// avian keeps four, and a collision hook may add more.
const MANIFOLD_POINTS_MAX: usize = 256;

fn surface_velocity_of(manifold: &ContactManifold) -> SurfaceVelocity {
    manifold.tangent_velocity.into()
}

fn set_surface_velocity(manifold: &mut ContactManifold, velocity: SurfaceVelocity) {
    manifold.tangent_velocity = velocity.into();
}

/// The lasting forces that only this dimension has.
type WithOtherForce = Or<(With<ConstantLocalTorque>, With<ConstantLocalAngularAcceleration>)>;

/// The joints that only this dimension has.
type OtherJoints = (SphericalJoint, ());
