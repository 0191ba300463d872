//! Bevy's `Transform` on the wire.

use bevy_transform::components::Transform;
use revenant::glam::{Quat, Vec3};

/// Sends a [`Transform`], interpolated: `app.replicate_as::<Transform, NetTransform>()`.
///
/// Translation and scale are rounded to 1/1,024 of a unit, up to a million units, and rotation to
/// under a tenth of a degree. A type of your own with fewer fields costs fewer bytes.
#[derive(revenant::Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub struct NetTransform {
    #[net(precision = 1.0 / 1024.0, lerp)]
    translation: Vec3,
    #[net(bits = 12, lerp)]
    rotation: Quat,
    #[net(precision = 1.0 / 1024.0, lerp)]
    scale: Vec3,
}

impl From<&Transform> for NetTransform {
    fn from(&Transform { translation, rotation, scale }: &Transform) -> Self {
        Self { translation, rotation, scale }
    }
}

impl From<NetTransform> for Transform {
    fn from(NetTransform { translation, rotation, scale }: NetTransform) -> Self {
        Self { translation, rotation, scale }
    }
}
