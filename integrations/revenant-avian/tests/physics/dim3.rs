//! The tests of `shared/` on avian3d.

#[path = "shared/mod.rs"]
mod shared;

use avian::prelude::*;
use avian3d as avian;
use bevy::prelude::*;
use revenant_avian::dim3 as net;

const DOWN: Dir3 = Dir3::NEG_Y;
const UPRIGHT: Quat = Quat::IDENTITY;
const RIGHT: Dir3 = Dir3::X;

fn vector(x: f32, y: f32) -> Vec3 {
    Vec3::new(x, y, 0.0)
}

fn slab(width: f32, height: f32) -> Collider {
    Collider::cuboid(width, height, width)
}

fn ball(radius: f32) -> Collider {
    Collider::sphere(radius)
}

fn point(position: Position) -> [f32; 3] {
    position.to_array()
}

fn spin(spin: &AngularVelocity) -> f32 {
    spin.z
}

/// It rises to the right, from the origin.
fn ramp() -> Collider {
    let corners = [(0.0, 0.0), (1.5, 0.3), (3.0, 1.0)]
        .map(|(x, y)| [Vec3::new(x, y, -2.0), Vec3::new(x, y, 3.0)]);
    Collider::trimesh(
        corners.as_flattened().to_vec(),
        vec![[0, 1, 2], [2, 1, 3], [2, 3, 4], [4, 3, 5]],
    )
}
