//! Bevy messages that last for one frame of the step, so that a replay reads what the first run did.

use bevy_ecs::prelude::*;

pub(crate) trait StepMessages: Send + Sync {
    /// Gives the systems of the step an empty queue in place of the app's.
    fn begin_frame(&mut self, world: &mut World);

    /// Puts the app's queue back, and adds what the frame has written unless it is a replay.
    fn end_frame(&mut self, world: &mut World, is_replay: bool);
}

/// The queue that is not in the world.
struct Aside<M: Message>(Messages<M>);

pub(crate) fn step_messages<M: Message>() -> Box<dyn StepMessages> {
    Box::new(Aside::<M>(Messages::default()))
}

impl<M: Message> StepMessages for Aside<M> {
    fn begin_frame(&mut self, world: &mut World) {
        std::mem::swap(&mut self.0, &mut world.resource_mut());
    }

    fn end_frame(&mut self, world: &mut World, is_replay: bool) {
        let mut outer = world.resource_mut::<Messages<M>>();
        std::mem::swap(&mut self.0, &mut outer);
        outer.write_batch(self.0.drain().filter(|_| !is_replay));
    }
}
