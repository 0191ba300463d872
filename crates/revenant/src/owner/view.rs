//! The world as it is to be drawn.

use super::Core;
use crate::{
    game::ReceivedValues,
    id::{Entity, Epoch, is_construct},
    schema::{Component, Hints},
};

/// What to draw as of the last update, at whatever rate updates come.
///
/// An Echo is interpolated a little in the past, from its birth to its death. A Predicted entity is
/// between its last two frames, with corrections smoothed. Fields marked `lerp` glide and the
/// others step. Rare components show their newest value.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) core: &'a Core,
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("time", &self.time()).finish_non_exhaustive()
    }
}

impl<'a> View<'a> {
    /// The time that Echoes are shown at, in frames. A whole number is the state after that frame.
    pub fn time(self) -> f64 {
        self.core.view_time().max(0.0)
    }

    /// Whether the entity has appeared and not vanished, or is a living local one.
    pub fn contains(self, entity: Entity) -> bool {
        let world = &self.core.timeline.world;
        let told = self.core.presence.told.get(&entity);
        told.is_some_and(|told| told.shown)
            || (world.is_made_here(entity) && world.is_alive(entity))
    }

    /// A component as it is to be drawn. Read a `#[net(local)]` one from the world.
    pub fn get<T: Component>(self, entity: Entity) -> Option<T> {
        let (core, index) = (self.core, entity.index());
        let (world, column) =
            (&core.timeline.world, core.timeline.world.registry.column_of::<T>()?);
        let newest = world.value_at::<T>(index, None).filter(|_| self.contains(entity))?;
        if !world.is_predicted_index(index) {
            let sample = core.mirror.sample(entity, column, self.time());
            return sample.map_or_else(|| newest.duplicate(), |sample| sample.value());
        }
        let (mut value, before) =
            (newest.duplicate()?, Epoch::outside(core.timeline.present() - 1));
        if let Some(previous) =
            world.lives.life_at(entity, before).and(world.value_at::<T>(index, Some(before)))
        {
            let clock = core.session.as_ref().and_then(|session| session.clocks.input_time());
            let left =
                clock.map_or(0.0, |clock| core.prediction.next_input.number() as f64 - clock);
            value.nudge(Hints::NONE, newest, previous, left.clamp(0.0, 1.0) as f32);
        }
        core.smoothing.ease((entity, column), core.now, &mut value);
        Some(value)
    }

    /// Each entity in view that has a `T`, with its value, in id order.
    pub fn iter<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + 'a {
        let world = &self.core.timeline.world;
        let indexes = world.column::<T>().into_iter().flat_map(|column| column.iter());
        let entities = indexes
            .filter(|(index, _)| !is_construct(*index))
            .filter_map(|(index, _)| world.lives.holder(index));
        entities.filter_map(move |entity| Some((entity, self.get(entity)?)))
    }
}
