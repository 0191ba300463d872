//! The schedules that hold avian's own systems. Their queries find Echoes, which the game's do not.

use avian::{physics_transform::PhysicsTransformSystems, prelude::*};
use bevy::{
    ecs::schedule::{ScheduleLabel, SingleThreadedExecutor},
    prelude::*,
};

use super::avian;

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Inner {
    /// Each collider's offset, scale and mass.
    Preparing,
    /// `RayCaster` and `ShapeCaster`.
    Casting,
}

pub(super) fn add(app: &mut App) {
    for label in [Inner::Preparing, Inner::Casting] {
        app.edit_schedule(label, |schedule| {
            _ = schedule.set_executor(SingleThreadedExecutor::new())
        });
    }
    let sets = (PhysicsTransformSystems::Propagate, PhysicsTransformSystems::TransformToPosition);
    app.configure_sets(Inner::Preparing, sets.chain());
    app.add_systems(PostStartup, initialise);
}

/// A query that is first used inside the step passes over Echoes for good.
fn initialise(world: &mut World) -> Result {
    for label in [PhysicsSchedule.intern(), Inner::Preparing.intern(), Inner::Casting.intern()] {
        world.schedule_scope(label, |world, schedule| schedule.initialize(world).map(drop))?;
    }
    Ok(())
}

pub(super) fn prepare(world: &mut World) {
    world.run_schedule(Inner::Preparing);
}

pub(super) fn cast(world: &mut World) {
    world.run_schedule(Inner::Casting);
}
