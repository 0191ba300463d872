//! The world as it is to be drawn: each value at the time that its entity is shown at.

use super::{changes::Changes, smoothing::Smoothing};
use crate::{
    game::ReceivedValues,
    id::{Entity, Epoch, is_construct},
    owner::replica::Replica,
    schema::{Component, Hints},
    timeline::Timeline,
    world::ColumnId,
};

/// The two times that one picture shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PictureTime {
    /// The view time, at which Echoes are shown.
    pub(crate) echoes: f64,
    /// How far Predicted entities are shown behind their newest frame, from zero to one frame.
    pub(crate) predicted_behind: f32,
}

/// What to draw as of the last update, at whatever rate updates come.
///
/// An Echo is interpolated a little in the past, from its birth to its death. A Predicted entity is
/// between its last two frames, with corrections smoothed. Fields marked `lerp` glide and the
/// others step. Rare components show their newest value.
#[derive(Clone, Copy)]
pub struct View<'a> {
    timeline: &'a Timeline,
    replica: &'a Replica,
    changes: &'a Changes,
    smoothing: &'a Smoothing,
    time: PictureTime,
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("View").field("time", &self.time()).finish_non_exhaustive()
    }
}

impl<'a> View<'a> {
    #[inline]
    pub(super) fn new(
        timeline: &'a Timeline,
        replica: &'a Replica,
        changes: &'a Changes,
        smoothing: &'a Smoothing,
        time: PictureTime,
    ) -> Self {
        Self { timeline, replica, changes, smoothing, time }
    }

    /// The time that Echoes are shown at, in frames. A whole number is the state after that frame.
    #[inline]
    pub fn time(self) -> f64 {
        self.time.echoes.max(0.0)
    }

    /// Whether the entity has appeared and not vanished, or is a living local one.
    #[inline]
    pub fn contains(self, entity: Entity) -> bool {
        let world = &self.timeline.world;
        self.changes.is_shown(entity) || (world.is_made_here(entity) && world.is_alive(entity))
    }

    /// A component as it is to be drawn. Read a `#[net(local)]` one from the world.
    pub fn get<T: Component>(self, entity: Entity) -> Option<T> {
        let world = &self.timeline.world;
        let column = world.registry.column_of::<T>()?;
        let newest = world.value_at::<T>(entity.index(), None)?;
        if !self.contains(entity) {
            return None;
        }
        if world.is_predicted_index(entity.index()) {
            return self.predicted_value(entity, column, newest);
        }
        match self.replica.sample(entity, column, self.time()) {
            Some(sample) => sample.value(),
            None => newest.duplicate(),
        }
    }

    /// A Predicted entity's value between its last two frames, with corrections eased.
    fn predicted_value<T: Component>(
        self,
        entity: Entity,
        column: ColumnId,
        newest: &T,
    ) -> Option<T> {
        let world = &self.timeline.world;
        let mut value = newest.duplicate()?;
        let frame_before = Epoch::outside(self.timeline.present() - 1);
        if world.lives.life_at(entity, frame_before).is_some()
            && let Some(previous) = world.value_at::<T>(entity.index(), Some(frame_before))
        {
            value.nudge(Hints::NONE, newest, previous, self.time.predicted_behind);
        }
        self.smoothing.ease(entity, column, &mut value);
        Some(value)
    }

    /// Each entity in view that has a `T`, with its value, in id order.
    pub fn iter<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + 'a {
        let world = &self.timeline.world;
        let indexes = world.column::<T>().into_iter().flat_map(|column| column.iter());
        let entities = indexes
            .filter(|(index, _)| !is_construct(*index))
            .filter_map(|(index, _)| world.lives.holder(index));
        entities.filter_map(move |entity| Some((entity, self.get(entity)?)))
    }
}
