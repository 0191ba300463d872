//! Bevy messages that last for one frame of the step, so that a replay reads what the first run did.

use std::marker::PhantomData;

use bevy_ecs::prelude::*;

pub(crate) trait StepMessages: Send + Sync {
    /// Gives the systems of the step an empty queue in place of the app's.
    fn begin_frame(&mut self, world: &mut World);

    /// Puts the app's queue back, and adds what the frame has written unless it is a replay.
    fn end_frame(&mut self, world: &mut World, is_replay: bool);
}

/// The queue that is not in use. It outlasts a match, since the systems that read it keep their places in it.
#[derive(Resource)]
struct Aside<M: Message>(Messages<M>);

struct Swap<M>(PhantomData<M>);

pub(crate) fn step_messages<M: Message>() -> Box<dyn StepMessages> {
    Box::new(Swap::<M>(PhantomData))
}

impl<M: Message> StepMessages for Swap<M> {
    fn begin_frame(&mut self, world: &mut World) {
        let outer = std::mem::take(&mut *world.resource_mut::<Messages<M>>());
        let mut aside = world.get_resource_or_insert_with(|| Aside::<M>(Messages::default()));
        let inner = std::mem::replace(&mut aside.0, outer);
        *world.resource_mut() = inner;
    }

    fn end_frame(&mut self, world: &mut World, is_replay: bool) {
        let mut inner = std::mem::take(&mut *world.resource_mut::<Messages<M>>());
        let mut aside = world.resource_mut::<Aside<M>>();
        aside.0.write_batch(inner.drain().filter(|_| !is_replay));
        let outer = std::mem::replace(&mut aside.0, inner);
        *world.resource_mut() = outer;
    }
}
