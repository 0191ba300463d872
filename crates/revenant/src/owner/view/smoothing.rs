//! Gliding over corrections. The world takes a correction at once; only the view is eased.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    id::Entity,
    schema::{Component, Hints, Precision, decode_from},
    world::{ColumnId, Encoded, Life, Registry, World},
};

/// A value of a Predicted entity as a replay begins.
#[derive(Debug)]
struct Before {
    entity: Entity,
    life: Option<Life>,
    column: ColumnId,
    bytes: Vec<u8>,
}

/// One value just before a correction, and just after.
#[derive(Debug)]
struct Jump {
    at: Duration,
    before: Vec<u8>,
    after: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Smoothing {
    duration: Duration,
    /// The time of this update.
    now: Duration,
    /// The columns that have something to interpolate.
    columns: Vec<ColumnId>,
    before: Vec<Before>,
    /// The jumps of the last `duration`, by entity and the number of the column.
    jumps: BTreeMap<(Entity, u32), Vec<Jump>>,
    scratch: Encoded,
}

impl Smoothing {
    pub(super) fn new(duration: Duration, registry: &Registry) -> Self {
        let smoothed =
            registry.columns().filter(|(_, info)| !duration.is_zero() && info.shape.interpolates());
        Self {
            duration,
            now: Duration::ZERO,
            columns: smoothed.map(|(column, _)| column).collect(),
            before: Vec::new(),
            jumps: BTreeMap::new(),
            scratch: Encoded::default(),
        }
    }

    /// Drops the jumps that have been eased out by `now`.
    pub(super) fn begin_update(&mut self, now: Duration) {
        debug_assert!(now >= self.now, "the connection keeps time from going back");
        self.now = now;
        self.jumps.retain(|_, jumps| {
            jumps.retain(|jump| now - jump.at < self.duration);
            !jumps.is_empty()
        });
    }

    pub(super) fn before_replay(&mut self, world: &World) {
        debug_assert!(self.before.is_empty(), "the last replay has ended");
        for entity in world.predicted_indexes().filter_map(|index| world.lives.entity_at(index)) {
            let life = world.lives.life(entity);
            for &column in &self.columns {
                let bytes = world.exact_bytes(column, entity.index(), None, &mut self.scratch);
                if let Some(bytes) = bytes {
                    self.before.push(Before { entity, life, column, bytes: bytes.to_vec() });
                }
            }
        }
    }

    /// Notes a jump for each value that the replay has changed.
    pub(super) fn after_replay(&mut self, world: &World) {
        for Before { entity, life, column, bytes: before } in self.before.drain(..) {
            let key = (entity, column.0);
            // An id that now names another birth has nowhere to glide from.
            if world.lives.life(entity) != life {
                self.jumps.remove(&key);
                continue;
            }
            if let Some(after) = world.exact_bytes(column, entity.index(), None, &mut self.scratch)
                && after != before
            {
                let jump = Jump { at: self.now, before, after: after.to_vec() };
                self.jumps.entry(key).or_default().push(jump);
            }
        }
    }

    /// Moves `value` back towards where it was shown, by what is left of each recent correction.
    pub(super) fn ease<T: Component>(&self, entity: Entity, column: ColumnId, value: &mut T) {
        let Some(jumps) = self.jumps.get(&(entity, column.0)) else { return };
        for jump in jumps {
            let before = decode_from::<T>(&jump.before, Precision::Exact);
            let after = decode_from::<T>(&jump.after, Precision::Exact);
            match (before, after) {
                (Ok(before), Ok(after)) => {
                    let left = 1.0 - (self.now - jump.at).div_duration_f32(self.duration);
                    value.nudge(Hints::NONE, &after, &before, left);
                }
                (Err(error), _) | (_, Err(error)) => {
                    tracing::debug!(%error, ?entity, "a correction cannot be smoothed");
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::Replicated;

    #[derive(Component, Clone)]
    struct Height(#[net(lerp)] f32);

    #[test]
    fn a_correction_starts_where_the_value_was_shown_and_fades_evenly() {
        let mut world = World::new();
        world.component::<Height>().add::<Replicated>().unwrap();
        let column = world.registry.column_of::<Height>().unwrap();
        let entity = world.spawn(Height(0.0)).unwrap();
        world.predict_nothing();
        world.predict_index(entity.index());
        let mut smoothing = Smoothing::new(Duration::from_secs(4), &world.registry);

        smoothing.before_replay(&world);
        world.insert(entity, Height(8.0)).unwrap();
        smoothing.after_replay(&world);

        let shown = [0, 1, 4].map(|seconds| {
            let mut value = Height(8.0);
            smoothing.begin_update(Duration::from_secs(seconds));
            smoothing.ease(entity, column, &mut value);
            value.0
        });
        assert_eq!(shown, [0.0, 2.0, 8.0]);
        assert!(smoothing.jumps.is_empty());
    }
}
