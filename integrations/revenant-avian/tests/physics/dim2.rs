//! The tests of `shared/` on avian2d.

#[path = "shared/mod.rs"]
mod shared;

use avian::prelude::*;
use avian2d as avian;
use bevy::prelude::*;
use revenant_avian::dim2 as net;

const DOWN: Dir2 = Dir2::NEG_Y;
const UPRIGHT: f32 = 0.0;
const RIGHT: Dir2 = Dir2::X;

fn vector(x: f32, y: f32) -> Vec2 {
    Vec2::new(x, y)
}

fn slab(width: f32, height: f32) -> Collider {
    Collider::rectangle(width, height)
}

fn ball(radius: f32) -> Collider {
    Collider::circle(radius)
}

fn point(position: Position) -> [f32; 3] {
    position.extend(0.0).to_array()
}

fn spin(spin: &AngularVelocity) -> f32 {
    spin.0
}

/// It rises to the right, from the origin.
fn ramp() -> Collider {
    Collider::polyline(vec![vector(0.0, 0.0), vector(1.5, 0.3), vector(3.0, 1.0)], None)
}
