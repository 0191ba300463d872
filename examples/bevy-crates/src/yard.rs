//! The floor and the walls, which never change, so every app builds its own. And where the crates start.

use avian3d::prelude::*;
use bevy::prelude::*;

const SIDE: f32 = 16.0;

/// Where the character of a seat starts.
pub fn entrance(seat: u16) -> Transform {
    Transform::from_xyz(f32::from(seat % 7), 1.0, 4.0)
}

pub fn build(mut commands: Commands) {
    commands.spawn((
        RigidBody::Static,
        Collider::cuboid(SIDE, 1.0, SIDE),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    for outwards in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
        let size = Vec3::new(SIDE, 1.5, SIDE) - outwards.abs() * (SIDE - 1.0);
        let centre = outwards * (SIDE + 1.0) / 2.0 + Vec3::Y * 0.75;
        commands.spawn((
            RigidBody::Static,
            Collider::cuboid(size.x, size.y, size.z),
            Transform::from_translation(centre),
        ));
    }
}

/// A pyramid of six.
pub fn crate_places() -> impl Iterator<Item = Transform> {
    (0..3_u8).flat_map(|row| {
        (0..3 - row).map(move |place| {
            let x = (f32::from(place) - 1.0 + f32::from(row) / 2.0) * 1.1;
            Transform::from_xyz(x, 0.5 + f32::from(row), -2.0)
        })
    })
}
