//! Gliding over corrections and other discontinuities. The world takes each at once; only the view is
//! eased, by an offset that fades.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use crate::{
    id::Entity,
    world::{ChildOf, ColumnId, Encoded, Grid, Jumps, Life, Offset, Registry, Stage, World},
};

/// A value of a Predicted entity as a replay begins.
#[derive(Debug)]
struct Before {
    entity: Entity,
    life: Option<Life>,
    cut_state: (Option<ChildOf>, Option<Jumps>),
    column: ColumnId,
    bytes: Vec<u8>,
}

/// The difference between two exact values, of which less and less is added to what is drawn.
#[derive(Clone, Debug)]
pub(super) struct Fading {
    pub(super) from: Vec<u8>,
    pub(super) to: Vec<u8>,
    pub(super) stage: Stage,
    pub(super) duration: Duration,
    /// Present if the difference is one frame's motion.
    pub(super) step: Option<PathStep>,
}

/// One frame of an entity's path, in a glide that shows the entity at another time than its own.
#[derive(Clone, Debug)]
pub(super) struct PathStep {
    /// The times in which the entity is taken to move like this.
    pub(super) frames: Range<f64>,
    /// The entity's own time as the glide begins, and how many frames the glide lasts.
    pub(super) own_time: f64,
    pub(super) glide_frames: f64,
    /// How many frames ahead of its own time it is shown at first.
    pub(super) lead: f64,
    /// Present if it has become an Echo.
    pub(super) echo: Option<EchoFrames>,
}

/// The frames that a new Echo has values of. It stands still before the first, and cuts the corners of
/// its path between the others.
#[derive(Clone, Copy, Debug)]
pub(super) struct EchoFrames {
    pub(super) first: f64,
    pub(super) snapshots: Grid,
}

impl PathStep {
    /// How much of this step lies on the way from one time to another.
    fn share(&self, from: f64, to: f64) -> f64 {
        to.clamp(self.frames.start, self.frames.end)
            - from.clamp(self.frames.start, self.frames.end)
    }

    /// How many times the step is added, when this share of the glide is left.
    fn amount(&self, left: f64, echo_time: impl Fn() -> f64) -> f64 {
        let own_time = self.own_time + (1.0 - left) * self.glide_frames;
        let off_path = self.echo.map_or(0.0, |echo| self.off_path(echo, echo_time()));
        self.share(own_time, own_time + left * self.lead) - off_path
    }

    /// How much further along this step an Echo is drawn than its path has it.
    fn off_path(&self, echo: EchoFrames, time: f64) -> f64 {
        if time <= echo.first {
            return self.share(time, echo.first);
        }
        let from = echo.snapshots.floor(time).max(echo.first);
        let to = echo.snapshots.floor(time) + echo.snapshots.step();
        self.share(from, to) * (time - from) / (to - from) - self.share(from, time)
    }
}

impl Fading {
    /// One that makes `actual` look like `shown` at first.
    pub(super) fn of_jump(
        actual: Vec<u8>,
        shown: Vec<u8>,
        stage: Stage,
        duration: Duration,
    ) -> Self {
        Self { from: actual, to: shown, stage, duration, step: None }
    }
}

#[derive(Debug, Default)]
pub(super) struct Smoothing {
    /// How long a correction takes.
    duration: Duration,
    /// The time of this update.
    now: Duration,
    /// The columns that have something to interpolate.
    columns: Vec<ColumnId>,
    before: Vec<Before>,
    /// By entity and the number of the column, each with the time when it began.
    offsets: BTreeMap<(Entity, u32), Vec<(Duration, Fading)>>,
    scratch: Encoded,
}

impl Smoothing {
    pub(super) fn new(duration: Duration, registry: &Registry) -> Self {
        let smoothed =
            registry.columns().filter(|(_, info)| !duration.is_zero() && info.interpolates);
        Self { duration, columns: smoothed.map(|(column, _)| column).collect(), ..Self::default() }
    }

    pub(super) fn duration(&self) -> Duration {
        self.duration
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    /// The columns that are eased, which are none if smoothing is off.
    pub(super) fn columns(&self) -> &[ColumnId] {
        &self.columns
    }

    /// Drops the offsets that have faded by `now`.
    pub(super) fn begin_update(&mut self, now: Duration) {
        debug_assert!(now >= self.now, "the connection keeps time from going back");
        self.now = now;
        self.offsets.retain(|_, offsets| {
            offsets.retain(|(began, fading)| now - *began < fading.duration);
            !offsets.is_empty()
        });
    }

    pub(super) fn add(&mut self, entity: Entity, column: ColumnId, fading: Fading) {
        self.offsets.entry((entity, column.0)).or_default().push((self.now, fading));
    }

    /// Drops a value's offsets of one stage.
    pub(super) fn remove(&mut self, entity: Entity, column: ColumnId, stage: Stage) {
        if let Some(offsets) = self.offsets.get_mut(&(entity, column.0)) {
            offsets.retain(|(_, fading)| fading.stage != stage);
        }
    }

    /// Drops the offsets that an entity has had since an earlier update.
    pub(super) fn remove_earlier(&mut self, entity: Entity) {
        for (_, offsets) in self.offsets.range_mut((entity, 0)..=(entity, u32::MAX)) {
            offsets.retain(|(began, _)| *began == self.now);
        }
    }

    /// The entities that are being eased, in id order, some of them more than once.
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.offsets.keys().map(|&(entity, _)| entity)
    }

    pub(super) fn before_replay(&mut self, world: &World) {
        debug_assert!(self.before.is_empty(), "the last replay has ended");
        for entity in world.predicted_indexes().filter_map(|index| world.lives.entity_at(index)) {
            let life = world.lives.life(entity);
            let cut_state = world.cut_state(entity, None);
            for &column in &self.columns {
                let bytes = world.exact_bytes(column, entity.index(), None, &mut self.scratch);
                if let Some(bytes) = bytes {
                    self.before.push(Before {
                        entity,
                        life,
                        cut_state,
                        column,
                        bytes: bytes.to_vec(),
                    });
                }
            }
        }
    }

    /// Notes an offset for each value that the replay has changed.
    pub(super) fn after_replay(&mut self, world: &World) {
        for Before { entity, life, cut_state, column, bytes: before } in self.before.drain(..) {
            let key = (entity, column.0);
            // One that has become an Echo glides there as a whole.
            if !world.is_predicted_index(entity.index()) {
                continue;
            }
            // An id that now names another birth has nowhere to glide from, and a jump must not.
            if world.lives.life(entity) != life || world.cut_state(entity, None) != cut_state {
                self.offsets.remove(&key);
                continue;
            }
            if let Some(after) = world.exact_bytes(column, entity.index(), None, &mut self.scratch)
                && after != before
            {
                let fading = Fading::of_jump(after.to_vec(), before, Stage::Own, self.duration);
                self.offsets.entry(key).or_default().push((self.now, fading));
            }
        }
    }

    /// The entities whose value of a column is being eased.
    pub(super) fn eased(&self, column: ColumnId) -> impl Iterator<Item = Entity> {
        self.offsets.keys().filter(move |(_, eased)| *eased == column.0).map(|&(entity, _)| entity)
    }

    /// The duration of the slowest offset that any value of an entity has.
    pub(super) fn slowest(&self, entity: Entity) -> Duration {
        let offsets =
            self.offsets.range((entity, 0)..=(entity, u32::MAX)).flat_map(|(_, offsets)| offsets);
        offsets.map(|(_, fading)| fading.duration).max().unwrap_or_default()
    }

    #[inline]
    pub(super) fn is_eased(&self, entity: Entity, column: ColumnId) -> bool {
        !self.offsets.is_empty() && self.offsets.contains_key(&(entity, column.0))
    }

    /// What is left of a value's offsets. `echo_time` gives the entity's time as an Echo.
    #[inline]
    pub(super) fn offsets(
        &self,
        entity: Entity,
        column: ColumnId,
        stage: Stage,
        echo_time: impl Fn() -> f64,
    ) -> impl Iterator<Item = Offset<'_>> {
        let offsets = self.offsets.get(&(entity, column.0)).into_iter().flatten();
        offsets.filter(move |(_, fading)| fading.stage == stage).filter_map(
            move |(began, fading)| {
                let left = 1.0 - (self.now - *began).div_duration_f64(fading.duration);
                let amount =
                    fading.step.as_ref().map_or(left, |step| step.amount(left, &echo_time)) as f32;
                (amount != 0.0).then_some(Offset { from: &fading.from, to: &fading.to, amount })
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{schema::Component, world::Replicated};

    #[derive(Component, Clone)]
    struct Height(#[net(lerp)] f32);

    #[test]
    fn a_correction_starts_whole_and_fades_evenly() {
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

        let left = [0, 1, 4].map(|seconds| {
            smoothing.begin_update(Duration::from_secs(seconds));
            smoothing.offsets(entity, column, Stage::Own, || 0.0).next().map(|offset| offset.amount)
        });
        assert_eq!(left, [Some(1.0), Some(0.75), None]);
    }
}
