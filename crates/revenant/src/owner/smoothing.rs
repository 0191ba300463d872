//! Gliding over corrections. The world takes a correction at once; only the view is eased.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    id::Entity,
    schema::{Component, Hints, Precision, decode_from},
    world::{ColumnId, Encoded, Life, Registry, World},
};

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
    /// The columns that have something to interpolate.
    columns: Vec<ColumnId>,
    /// The values as a replay begins.
    before: Vec<(Entity, Option<Life>, ColumnId, Vec<u8>)>,
    jumps: BTreeMap<(Entity, u32), Vec<Jump>>,
    scratch: Encoded,
}

impl Smoothing {
    pub(super) fn new(duration: Duration, registry: &Registry) -> Self {
        let smoothed =
            registry.columns().filter(|(_, info)| !duration.is_zero() && info.shape.interpolates());
        let columns = smoothed.map(|(column, _)| column).collect();
        Self {
            duration,
            columns,
            before: Vec::new(),
            jumps: BTreeMap::new(),
            scratch: Encoded::default(),
        }
    }

    pub(super) fn note_before(&mut self, world: &World) {
        for entity in world.predicted_indexes().filter_map(|index| world.lives.entity_at(index)) {
            let life = world.lives.life(entity);
            for &column in &self.columns {
                let bytes = world.exact_bytes(column, entity.index(), None, &mut self.scratch);
                self.before.extend(bytes.map(|bytes| (entity, life, column, bytes.to_vec())));
            }
        }
    }

    pub(super) fn note_after(&mut self, world: &World, at: Duration) {
        for (entity, life, column, before) in self.before.drain(..) {
            // An id that now names another birth has nowhere to glide from.
            if world.lives.life(entity) != life {
                self.jumps.remove(&(entity, column.0));
                continue;
            }
            let after = world.exact_bytes(column, entity.index(), None, &mut self.scratch);
            if let Some(after) = after.filter(|after| *after != before).map(<[u8]>::to_vec) {
                self.jumps.entry((entity, column.0)).or_default().push(Jump { at, before, after });
            }
        }
    }

    pub(super) fn expire(&mut self, now: Duration) {
        self.jumps.retain(|_, jumps| {
            jumps.retain(|jump| now - jump.at < self.duration);
            !jumps.is_empty()
        });
    }

    /// Moves `value` back towards where it was shown, by what is left of each recent correction.
    pub(super) fn ease<T: Component>(
        &self,
        (entity, column): (Entity, ColumnId),
        now: Duration,
        value: &mut T,
    ) {
        for jump in self.jumps.get(&(entity, column.0)).into_iter().flatten() {
            let [before, after] =
                [&jump.before, &jump.after].map(|bytes| decode_from::<T>(bytes, Precision::Exact));
            if let (Ok(before), Ok(after)) = (before, after) {
                value.nudge(
                    Hints::NONE,
                    &after,
                    &before,
                    1.0 - (now - jump.at).div_duration_f32(self.duration),
                );
            }
        }
    }
}
