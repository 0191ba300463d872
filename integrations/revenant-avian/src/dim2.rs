//! For avian2d.

#[path = "shared/mod.rs"]
mod shared;

use avian::{dynamics::rigid_body::forces::AccumulatedLocalAcceleration, prelude::*};
use avian2d as avian;
use bevy::prelude::*;
pub use shared::{NetPhysicsPlugins, NetPosition, SeenRays};

type Vector = Vec2;
type Direction = Dir2;

// A vector, a spin and a friction impulse, as they are sent.
type Linear = [f32; 2];
type Angular = [f32; 1];
type Tangent = f32;

/// avian's `Rotation` as it is sent. Echoes get it to a fiftieth of a degree.
#[derive(revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent, name = "avian::Rotation")]
pub struct NetRotation(#[net(precision = 1.0 / 4096.0, lerp)] [f32; 2]);

impl From<&Rotation> for NetRotation {
    fn from(rotation: &Rotation) -> Self {
        Self([rotation.cos, rotation.sin])
    }
}

/// A value that was simulated keeps its bits. One that was blended may need its length mended.
impl From<NetRotation> for Rotation {
    fn from(NetRotation([cos, sin]): NetRotation) -> Self {
        let rotation = Self { cos, sin };
        if rotation.is_normalized() {
            rotation
        } else {
            rotation.try_normalize().unwrap_or_default()
        }
    }
}

fn rotation_floats(rotation: Rotation) -> [f32; 2] {
    [rotation.cos, rotation.sin]
}

fn spin_floats(spin: f32) -> Angular {
    [spin]
}

fn spin_from([spin]: Angular) -> f32 {
    spin
}

fn spin_speed(spin: AngularVelocity) -> f32 {
    spin.abs()
}

fn vector_from(vector: Vec3) -> Vec2 {
    vector.truncate()
}

fn depth_of(transform: &Transform) -> f32 {
    transform.translation.z
}

/// `depth` orders sprites, and physics leaves it alone.
fn translation_from(position: Position, depth: f32) -> Vec3 {
    position.extend(depth)
}

fn local_force_floats(force: &AccumulatedLocalAcceleration) -> (Linear, Angular) {
    (force.linear.into(), [0.0])
}

fn local_force_from((linear, _): (Linear, Angular)) -> AccumulatedLocalAcceleration {
    AccumulatedLocalAcceleration { linear: linear.into() }
}

/// How fast a conveyor's surface moves at a contact.
type SurfaceVelocity = f32;

const MANIFOLD_POINTS_MAX: usize = 2;

fn surface_velocity_of(manifold: &ContactManifold) -> SurfaceVelocity {
    manifold.tangent_speed
}

fn set_surface_velocity(manifold: &mut ContactManifold, speed: SurfaceVelocity) {
    manifold.tangent_speed = speed;
}

/// The lasting forces that only this dimension has.
type WithOtherForce = With<ConstantTorque>;

/// The joints that only this dimension has.
type OtherJoints = ();
