//! The Authority's history, read at the frames whose values an Owner is sent.

use super::{
    cadence::Cadence,
    sample::{Past, Sample, Value},
};
use crate::{
    id::{Entity, Epoch, Frame},
    schema::Component,
    world::{
        World,
        types::{Audience, ChildOf, ColumnId, Jumps},
    },
};

/// The past as one frame's `step` finds it. It answers only for entities that are alive.
pub(crate) struct History<'a> {
    world: &'a World,
    cadence: Cadence,
    /// The frame that is being simulated.
    frame: Frame,
}

/// The epoch that begins with the state after a frame.
fn after(frame: f64) -> Epoch {
    Epoch::outside(Frame::new((frame + 1.0) as u64))
}

impl<'a> History<'a> {
    pub(crate) fn new(world: &'a World, cadence: Cadence, frame: Frame) -> Self {
        Self { world, cadence, frame }
    }

    fn last_frame(&self) -> f64 {
        self.frame.number() as f64 - 1.0
    }

    fn is_alive(&self, entity: Entity, frame: f64) -> bool {
        self.world.lives.life_at(entity, after(frame)).is_some()
    }

    fn had(&self, entity: Entity, column: ColumnId, frame: f64) -> bool {
        self.is_alive(entity, frame)
            && self.world.any_column(column).has(entity.index(), Some(after(frame)))
    }

    fn differs<T: Component + PartialEq>(&self, entity: Entity, from: f64, to: f64) -> bool {
        self.world.column::<T>().is_some_and(|column| {
            column.get_at(entity.index(), after(from)) != column.get_at(entity.index(), after(to))
        })
    }

    /// Whether a component comes or goes with the snapshot of `frame`. That is sent at once, whatever
    /// its `every`.
    fn comes_or_goes(&self, entity: Entity, column: ColumnId, frame: f64) -> bool {
        self.had(entity, column, frame) != self.had(entity, column, frame - self.cadence.interval())
    }
}

impl Past for History<'_> {
    fn clamp_to_known(&self, entity: Entity, time: f64) -> f64 {
        let time = time.min(self.last_frame());
        match self.world.lives.life(entity) {
            Some(life) if !self.is_alive(entity, time.floor()) => {
                let age = (self.frame.number() as u32).wrapping_sub(life.born);
                (self.frame.number() as f64 - f64::from(age)).max(time.floor() + 1.0)
            }
            _ => time,
        }
    }

    fn has_ended(&self, _: Entity) -> bool {
        false
    }

    fn has(&self, entity: Entity, column: ColumnId, time: f64) -> bool {
        self.had(entity, column, self.clamp_to_known(entity, self.cadence.grid(1).floor(time)))
    }

    fn sample(&self, entity: Entity, column: ColumnId, time: f64) -> Option<Sample<'_>> {
        let info = self.world.registry.info(column);
        // What no Echo gets has no snapshots to keep to.
        let (cadence, every) = match info.audience {
            Audience::Everyone => (self.cadence, info.every),
            _ => (Cadence::EVERY_FRAME, 1),
        };
        let is_sent = |frame: f64| {
            cadence.grid(every).floor(frame) == frame || self.comes_or_goes(entity, column, frame)
        };
        let time = self.clamp_to_known(entity, time);
        let last_snapshot = cadence.grid(1).floor(time);

        let mut from = last_snapshot;
        while !is_sent(from) {
            from -= cadence.interval();
        }
        // A spawn has the values that the entity was born with.
        let from = self.clamp_to_known(entity, from);
        if !self.had(entity, column, from) {
            return None;
        }
        let value = Value::InWorld(Some(after(from)));
        if !info.interpolates || time <= from {
            return Some(Sample::still(value));
        }

        let mut to = last_snapshot + cadence.interval();
        while to < self.last_frame() && !is_sent(to) {
            to += cadence.interval();
        }
        let to = to.min(self.last_frame());
        let next = Value::InWorld(Some(after(to)));
        if self.is_cut(entity, from, to) {
            let is_past_cut =
                self.is_cut(entity, from, last_snapshot) && self.had(entity, column, to);
            return Some(Sample::still(if is_past_cut { next } else { value }));
        }
        let amount = ((time - from) / (to - from)) as f32;
        Some(Sample { from: value, to: Some(next), amount, frames: (to - from) as f32, map: None })
    }

    fn is_cut(&self, entity: Entity, from: f64, to: f64) -> bool {
        let from = self.clamp_to_known(entity, from);
        from < to
            && (self.differs::<ChildOf>(entity, from, to)
                || self.differs::<Jumps>(entity, from, to))
    }
}
