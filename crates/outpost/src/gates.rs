//! Short walls across the middle of the field, each with a gate.

use glam::Vec3;
use revenant::{Component, Entity, World};

use crate::{Site, Wall};

const GATE: Wall = Wall { size: Vec3::new(0.25, 3.0, 1.5) };
const WING: Wall = Wall { size: Vec3::new(0.25, 3.0, 3.0) };

/// A [`Wall`] that a soldier can open and shut.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gate {
    /// Whether bodies and bullets pass.
    pub is_open: bool,
}

pub(crate) fn build(world: &mut World) {
    let to_wing = Vec3::Z * (GATE.size.z + WING.size.z);
    for x in [-25.0, 0.0, 25.0] {
        for z in [-30.0, 0.0, 30.0] {
            let middle = Vec3::new(x, 0.0, z);
            world.spawn((Site(middle), GATE, Gate { is_open: false })).ok();
            world.spawn_batch([middle - to_wing, middle + to_wing].map(|at| (Site(at), WING))).ok();
        }
    }
}

/// On an Owner this does nothing to a gate that is not Predicted.
pub(crate) fn toggle(world: &mut World, gate: Entity) {
    if let Some(gate) = world.get_mut::<Gate>(gate) {
        gate.is_open = !gate.is_open;
    }
}
