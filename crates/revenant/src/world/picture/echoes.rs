//! An Echo's values at a time, and how much later than the view time it has to be shown.
//!
//! A value can be interpolated only once the next has arrived. So an entity whose values come less
//! often than snapshots is delayed by the difference, and with it all that belongs to it. It is also
//! looked at as a whole, once in each of its periods: a value that steps waits for those that glide.

use super::{
    cadence::{Cadence, Grid},
    sample::{Drawable, Past, blend},
};
use crate::{
    id::Entity,
    world::{
        World,
        types::{Audience, ChildOf, ColumnId, MovesEvery, Registry, SentEvery},
    },
};

/// How many ancestors an entity shares its delay with. It also ends a cycle of parents.
const ANCESTORS_MAX: usize = 16;

/// The types of a match that make values come less often than snapshots.
#[derive(Debug, Default)]
pub(crate) struct SlowTypes {
    /// The components with `every`, slowest first.
    skipping: Vec<(ColumnId, u32)>,
    /// Those of them that interpolate. The others step when their value comes, and need no delay.
    delaying: Vec<(ColumnId, u32)>,
    moves_every: Option<ColumnId>,
    sent_every: Option<ColumnId>,
}

impl SlowTypes {
    pub(super) fn of(registry: &Registry) -> Self {
        let is_sent = |column: &ColumnId| registry.info(*column).audience == Audience::Everyone;
        let rates = registry.columns().map(|(column, info)| (column, info.every));
        let mut skipping =
            Vec::from_iter(rates.filter(|(column, every)| *every > 1 && is_sent(column)));
        skipping.sort_by_key(|&(_, every)| std::cmp::Reverse(every));
        let mut delaying = skipping.clone();
        delaying.retain(|&(column, _)| registry.info(column).interpolates);
        Self {
            skipping,
            delaying,
            moves_every: registry.column_of::<MovesEvery>().filter(is_sent),
            sent_every: registry.column_of::<SentEvery>().filter(is_sent),
        }
    }

    /// Whether any entity can have a delay.
    #[inline]
    pub(crate) fn can_delay(&self) -> bool {
        !self.delaying.is_empty() || self.has_own_periods()
    }

    /// Whether an entity can have a period of its own, whatever its other components.
    #[inline]
    fn has_own_periods(&self) -> bool {
        self.moves_every.is_some() || self.sent_every.is_some()
    }

    /// Whether a change to a component can change its entity's delay, beside a change of parents.
    pub(crate) fn sets_delay(&self, column: ColumnId) -> bool {
        self.delaying_columns().any(|slow| slow == column)
    }

    /// The components for which that holds.
    pub(crate) fn delaying_columns(&self) -> impl Iterator<Item = ColumnId> {
        self.delaying
            .iter()
            .map(|&(column, _)| column)
            .chain(self.moves_every)
            .chain(self.sent_every)
    }

    /// How many frames before the view time a value that is drawn can be from.
    pub(crate) fn reach(&self, cadence: Cadence) -> f64 {
        let slowest = |types: &[(ColumnId, u32)]| types.first().map_or(1, |&(_, every)| every);
        // An entity is delayed by one period, looked at up to another earlier, and its value may be as old again.
        let snapshots = slowest(&self.skipping) + 2 * (slowest(&self.delaying) - 1);
        let moves = if self.has_own_periods() { 2.0 * cadence.longest_move() } else { 0.0 };
        f64::from(snapshots) * cadence.interval() + moves
    }
}

/// The instants at which a slow entity is looked at, and why it is slow.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Pace {
    /// It is [`MovesEvery`].
    Moves { stride: u8, grid: Grid },
    /// It is [`SentEvery`].
    Sent(Grid),
    /// It has a component with `every` that interpolates.
    Every(Grid),
}

impl Pace {
    fn grid(self) -> Grid {
        let (Self::Moves { grid, .. } | Self::Sent(grid) | Self::Every(grid)) = self;
        grid
    }
}

/// The Echoes of one world, at any recent time.
#[derive(Clone, Copy)]
pub(crate) struct EchoValues<'a> {
    pub(crate) world: &'a World,
    pub(crate) past: &'a dyn Past,
    pub(crate) cadence: Cadence,
}

impl EchoValues<'_> {
    #[inline]
    fn slow(&self) -> &SlowTypes {
        self.world.drawing.slow_types()
    }

    /// An Echo's component at its own time.
    #[inline]
    pub(crate) fn get<D: Drawable>(
        self,
        codec: &D,
        entity: Entity,
        column: ColumnId,
        time: f64,
    ) -> Option<D::Value> {
        match self.pace_in_effect(entity, time) {
            Some(pace) => self.get_paced(codec, entity, column, time, pace),
            None => {
                self.past.sample(entity, column, time)?.read_with(codec, self.world, entity.index())
            }
        }
    }

    /// Blends the values at the two ends of the period that `time` is in.
    fn get_paced<D: Drawable>(
        self,
        codec: &D,
        entity: Entity,
        column: ColumnId,
        time: f64,
        pace: Pace,
    ) -> Option<D::Value> {
        let grid = pace.grid();
        let start = grid.floor(time);
        let from = self.past.clamp_to_known(entity, start);
        let to = self.past.clamp_to_known(entity, start + grid.step());
        let is_cut = self.past.is_cut(entity, from, to);
        let has_at = |time: f64| self.past.has(entity, column, time);
        // Beside a component with `every`, frequent ones keep their own rate while nothing breaks it.
        if codec.is_frequent()
            && matches!(pace, Pace::Every(_))
            && !is_cut
            && [from, time, to].into_iter().all(has_at)
        {
            return self.past.sample(entity, column, time)?.read_with(
                codec,
                self.world,
                entity.index(),
            );
        }
        let read = |time: f64| -> Option<D::Value> {
            let sample = self.past.sample(entity, column, time)?;
            let sample = match pace {
                Pace::Moves { stride, .. } if codec.every() == 1 => {
                    sample.in_strides(stride.into())
                }
                Pace::Sent(_) if codec.every() == 1 => sample.in_strides(grid.step() as f32),
                _ => sample,
            };
            sample.read_with(codec, self.world, entity.index())
        };
        if to < start + grid.step() && !self.past.has_ended(entity) {
            // The period's end is overdue. What has come of it could be ahead of what will be drawn,
            // unless the entity moves in every snapshot after all.
            if !self.moves_steadily(entity, column, to) {
                return read(self.past.clamp_to_known(entity, grid.floor(to.min(time))));
            }
            // One whose rate has just risen has no values for the start of the period but the first.
            if time >= to || !matches!(pace, Pace::Sent(_)) {
                return self.past.sample(entity, column, time)?.read_with(
                    codec,
                    self.world,
                    entity.index(),
                );
            }
        }
        if time >= to {
            return read(to);
        }
        let value = read(from)?;
        let interpolates = self.world.registry.info(column).interpolates;
        // A slow mover that appears in the middle of a period has that period's move still to make.
        let start = if matches!(pace, Pace::Moves { .. }) { start } else { from };
        match (interpolates && time > start && !is_cut).then(|| read(to)).flatten() {
            Some(next) => blend(codec, &value, &next, ((time - start) / (to - start)) as f32),
            None => Some(value),
        }
    }

    /// Whether a value has changed in both of the last two snapshots up to a time.
    fn moves_steadily(self, entity: Entity, column: ColumnId, time: f64) -> bool {
        [0.5, 1.5].into_iter().all(|snapshots: f64| {
            let sample =
                self.past.sample(entity, column, time - snapshots * self.cadence.interval());
            sample.is_some_and(|sample| {
                sample.is_moving() && f64::from(sample.frames) <= self.cadence.interval()
            })
        })
    }

    /// An entity's pace, if it has had it ever since that period began. Until then a new one would take
    /// the entity back in time.
    #[inline]
    fn pace_in_effect(self, entity: Entity, time: f64) -> Option<Pace> {
        if !self.slow().can_delay() {
            return None;
        }
        let pace = self.pace(entity, time)?;
        let snapshots = std::iter::successors(Some(pace.grid().floor(time)), |at| {
            Some(at + self.cadence.interval())
        });
        snapshots
            .take_while(|&at| at < time)
            .all(|at| self.pace(entity, at) == Some(pace))
            .then_some(pace)
    }

    fn pace(self, entity: Entity, time: f64) -> Option<Pace> {
        if let Some(pace) = self.own_pace(entity, time) {
            return Some(pace);
        }
        let every = self.slowest(&self.slow().delaying, entity, time)?;
        Some(Pace::Every(self.cadence.grid(every)))
    }

    /// The pace that a [`SentEvery`] or a [`MovesEvery`] gives an entity.
    fn own_pace(self, entity: Entity, time: f64) -> Option<Pace> {
        if let Some(snapshots @ 2..) = self.snapshots_per_send(entity, time) {
            return Some(Pace::Sent(self.cadence.grid(snapshots)));
        }
        let stride = self.stride(entity, time)?;
        Some(Pace::Moves { stride, grid: self.cadence.grid_of_moves(stride) })
    }

    fn snapshots_per_send(self, entity: Entity, time: f64) -> Option<u32> {
        let sample = self.past.sample(entity, self.slow().sent_every?, time)?;
        let SentEvery(frames) = sample.read(self.world, entity.index())?;
        Some(self.cadence.snapshots_per_send(frames))
    }

    /// The frames from one move of a slow mover to the next.
    fn stride(self, entity: Entity, time: f64) -> Option<u8> {
        let sample = self.past.sample(entity, self.slow().moves_every?, time)?;
        let MovesEvery(frames) = sample.read(self.world, entity.index())?;
        Some(frames.max(1))
    }

    /// The greatest `every` among those of these types that the entity has at a time.
    fn slowest(self, types: &[(ColumnId, u32)], entity: Entity, time: f64) -> Option<u32> {
        let (_, every) = types.iter().find(|&&(column, _)| self.past.has(entity, column, time))?;
        Some(*every)
    }

    /// The delay that an entity's own components ask for at a view time, in frames.
    pub(crate) fn own_delay(self, entity: Entity, view_time: f64) -> f64 {
        let every = self.slowest(&self.slow().delaying, entity, view_time).unwrap_or(1);
        let interval = self.cadence.interval();
        let period = self.own_pace(entity, view_time).map_or(interval, |pace| pace.grid().step());
        f64::from(every - 1) * interval + (period - interval)
    }

    /// An entity and then its ancestors at a view time, as far as `is_echo` holds of those.
    pub(crate) fn lineage(
        self,
        entity: Entity,
        view_time: f64,
        is_echo: impl Fn(Entity) -> bool,
    ) -> impl Iterator<Item = Entity> {
        let parents = self.world.registry.column_of::<ChildOf>();
        let parent_of = move |child: &Entity| {
            let sample = self.past.sample(*child, parents?, view_time)?;
            let ChildOf(parent) = sample.read(self.world, child.index())?;
            is_echo(parent).then_some(parent)
        };
        std::iter::successors(Some(entity), parent_of).take(1 + ANCESTORS_MAX)
    }

    /// How many frames behind the view time the schema and the world have an entity shown. A child
    /// is shown no earlier than its parent, if `is_echo` holds of that.
    pub(crate) fn declared_delay(
        self,
        entity: Entity,
        view_time: f64,
        is_echo: impl Fn(Entity) -> bool,
    ) -> f64 {
        if !self.slow().can_delay() {
            return 0.0;
        }
        let lineage = self.lineage(entity, view_time, is_echo);
        lineage.map(|member| self.own_delay(member, view_time)).fold(0.0, f64::max)
    }

    /// The entity's time from which it is drawn as of the snapshot of `frame`, or a later one.
    ///
    /// A component with `every` that does not interpolate leaves the entity its pace, so it is waited
    /// for no longer than `patience` frames.
    pub(crate) fn shows_all_of(self, entity: Entity, frame: f64, patience: f64) -> f64 {
        let every = self.slowest(&self.slow().skipping, entity, frame).unwrap_or(1);
        let sent = if every == 1 {
            frame
        } else {
            self.cadence.grid(every).ceil(frame).min(frame + patience)
        };
        self.pace_in_effect(entity, frame).map_or(sent, |pace| pace.grid().ceil(sent))
    }

    /// The earliest time whose values go into what is drawn of an entity at `time`.
    pub(crate) fn drawn_from(self, entity: Entity, time: f64) -> f64 {
        self.pace_in_effect(entity, time).map_or(time, |pace| {
            pace.grid().floor(self.past.clamp_to_known(entity, time).min(time))
        })
    }
}
