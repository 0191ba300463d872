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

// Bevy may have another version of glam than Revenant, so both go through arrays.
impl From<&Transform> for NetTransform {
    fn from(transform: &Transform) -> Self {
        Self {
            translation: transform.translation.to_array().into(),
            rotation: Quat::from_array(transform.rotation.to_array()),
            scale: transform.scale.to_array().into(),
        }
    }
}

impl From<NetTransform> for Transform {
    fn from(net: NetTransform) -> Self {
        let mut transform = Self::from_translation(net.translation.to_array().into());
        transform.scale = net.scale.to_array().into();
        let rotation = &mut transform.rotation;
        [rotation.x, rotation.y, rotation.z, rotation.w] = net.rotation.to_array();
        transform
    }
}
