//! The systems that work out again what a save does not hold.
//!
//! Revenant's hooks see only its own world. So the one here leaves a note there, and the systems run once Bevy has
//! been given what was loaded.

use std::sync::Arc;

use bevy_ecs::{prelude::*, schedule::ScheduleLabel};
use revenant::WorldError;

use super::{resources::Shared, values::Kept};

#[derive(ScheduleLabel, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rebuild;

/// In Revenant's world, how often it has called the hook. What a hook writes has no history, so no save asks for this.
#[derive(Clone, Copy, Default, PartialEq)]
struct Requests(u64);

fn request(world: &mut revenant::World) {
    let Requests(count) = world.resource().copied().unwrap_or_default();
    world.insert_resource(Requests(count + 1));
}

/// Declares a hook for each form that the history may have `T` in.
pub(crate) fn declare_rebuilt<T: Clone + 'static>(
    world: &mut revenant::World,
) -> Result<(), WorldError> {
    world.rebuild::<T>(request)?;
    world.rebuild::<Kept<T>>(request)?;
    world.rebuild::<Arc<T>>(request)?;
    world.rebuild::<Shared<T>>(request)
}

#[derive(Default)]
pub(crate) struct Rebuilder {
    answered: Requests,
}

impl Rebuilder {
    /// Runs the systems if Revenant has asked for that since the last call.
    pub(crate) fn run_if_asked(&mut self, bevy: &mut World, net: &revenant::World) {
        let requests: Requests = net.resource().copied().unwrap_or_default();
        if std::mem::replace(&mut self.answered, requests) != requests {
            bevy.run_schedule(Rebuild);
            bevy.flush();
        }
    }
}
