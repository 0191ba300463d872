//! Comparing the prediction with the Authority's group, and finding the reason if they differ.
//!
//! A prediction is wrong only where it said something: an entity that starts or stops being
//! Predicted calls for a replay, and is no correction.

use std::collections::VecDeque;

use super::Core;
use crate::{
    id::{Entity, Epoch, Frame, OwnerId, Resting},
    timeline::Difference,
    wire::{
        group::{Group, Record},
        lifecycle::Ending,
    },
    world::{ColumnId, Encoded, World, mask_references, reference_at},
};

/// How a prediction that is not wrong stands against a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Right,
    /// Other entities are to be predicted, or other ids to be drawn.
    Recast,
}

/// A verdict, or the first thing that was predicted wrongly.
type Judged = Result<Verdict, Box<Difference>>;

fn wrong_life(group: &Group, entity: Entity, predicted: &str, actual: &str) -> Judged {
    Err(Box::new(Difference::of_life(group.frame - 1, entity, predicted, actual)))
}

impl Core {
    pub(super) fn judge(&mut self, group: &Group, owner: OwnerId) -> Judged {
        let mut verdict = Verdict::Right;
        for record in group.records() {
            verdict = verdict.max(self.judge_record(group, record)?);
        }
        Ok(verdict.max(self.judge_absences(group)?).max(self.judge_ids(group, owner)?))
    }

    /// Whether a record is to be used. One whose tenancy has ended and been forgotten must not come
    /// back, and one that a local entity is in the way of cannot.
    pub(super) fn counts(&self, record: &Record<'_>) -> bool {
        self.mirror.row_of(record.entity).is_some()
            && !self.timeline.world.is_made_here(record.entity)
    }

    fn judge_record(&mut self, group: &Group, record: Record<'_>) -> Judged {
        let (world, at) = (&self.timeline.world, Epoch::outside(group.frame));
        let (entity, index) = (record.entity, record.entity.index());
        if !self.counts(&record) {
            return Ok(Verdict::Right);
        }
        if !world.is_predicted_index(index) {
            return Ok(Verdict::Recast);
        }
        match world.lives.life_at(entity, at) {
            None => return wrong_life(group, entity, "not alive", "alive"),
            Some(life) if life != record.life => {
                return wrong_life(group, entity, "one birth", "another");
            }
            Some(_) => {}
        }
        // Control brings or takes the `ControllerOnly` components, which is news and no mistake.
        // A predicted spawn that is born under control has had them all along.
        let is_newborn =
            world.lives.life_at(entity, Epoch::outside(self.timeline.horizon())).is_none();
        if record.controlled != self.prediction.controls(entity) && !is_newborn {
            return Ok(Verdict::Recast);
        }
        for (table, actual) in record.values(&self.catalog.tables) {
            if !agrees(world, (table.column, index, Some(at)), actual, &mut self.scratch) {
                let predicted = world.exact_bytes(table.column, index, Some(at), &mut self.scratch);
                let place = (group.frame - 1, entity, table.column);
                return Err(Box::new(Difference::of_values(world, place, predicted, actual)));
            }
        }
        Ok(Verdict::Right)
    }

    /// Judges the entities that were predicted to be alive, and that the group does not have.
    fn judge_absences(&self, group: &Group) -> Judged {
        let (world, at) = (&self.timeline.world, Epoch::outside(group.frame));
        let absent = world.predicted_indexes().filter(|&index| !group.has(index));
        let mut verdict = Verdict::Right;
        for entity in absent.filter_map(|index| world.lives.entity_then(index, at)) {
            let was_alive = self.mirror.row_of(entity).is_some_and(|(_, row)| {
                row.end
                    .is_none_or(|end| end.ending == Ending::OutOfView || end.frame >= group.frame)
            });
            if !was_alive {
                return wrong_life(group, entity, "alive", "not alive");
            }
            verdict = Verdict::Recast;
        }
        Ok(verdict)
    }

    /// Judges the seat's allocator, which alone tells of lives that were over by the group's frame.
    fn judge_ids(&mut self, group: &Group, owner: OwnerId) -> Judged {
        let (world, at) = (&self.timeline.world, Epoch::outside(group.frame));
        let Some(seat) = self.timeline.seat(owner) else { return Ok(Verdict::Right) };
        let fresh = world.ids.lock().state_at(seat.range(), at, &mut self.resting);
        if fresh == group.fresh && self.resting == group.resting {
            return Ok(Verdict::Right);
        }
        let died = |resting: &VecDeque<Resting>, entity: Entity| {
            resting.iter().find(|resting| resting.entity == entity).map(|resting| resting.died)
        };
        let mut predicted = (self.resting.iter().chain(&group.resting))
            .map(|resting| resting.entity)
            .filter(|&entity| world.is_predicted_index(entity.index()))
            .filter(|&entity| world.lives.holder(entity.index()) == Some(entity));
        let deaths = |entity| [died(&self.resting, entity), died(&group.resting, entity)];
        let Some(entity) = predicted.find(|&entity| matches!(deaths(entity), [a, b] if a != b))
        else {
            return Ok(Verdict::Recast);
        };
        let describe = |died: Option<Frame>, is_alive: bool| match died {
            Some(died) => format!("dead since frame {died}"),
            None => if is_alive { "alive" } else { "not born" }.to_owned(),
        };
        let [predicted, actual] = deaths(entity);
        let predicted = describe(predicted, world.lives.life_at(entity, at).is_some());
        wrong_life(
            group,
            entity,
            &predicted,
            &describe(actual, self.mirror.row_of(entity).is_some()),
        )
    }
}

/// Whether a predicted value is the Authority's. A reference to an entity that is gone goes out as
/// "none", and game code can tell it from that no more than the wire can.
pub(super) fn agrees(
    world: &World,
    (column, index, at): (ColumnId, u32, Option<Epoch>),
    actual: Option<&[u8]>,
    scratch: &mut Encoded,
) -> bool {
    if world.exact_bytes(column, index, at, scratch) == actual {
        return true;
    }
    let Some(actual) = actual else { return false };
    let masked =
        scratch.references.iter().copied().filter(|&offset| reference_at(actual, offset).is_none());
    let alive = |target: Entity| {
        at.map_or(world.lives.life(target), |at| world.lives.life_at(target, at)).is_some()
    };
    mask_references(&mut scratch.bytes, masked, alive);
    !scratch.references.is_empty() && scratch.bytes == actual
}
