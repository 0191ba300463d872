//! Checking the prediction against the Authority's group, and replaying only if they differ.
//!
//! A Predicted entity's life and values come from the group alone. The stream only says what has
//! become of one that the group no longer has. The cost follows the number of Predicted entities.

use super::{Core, Correction, OwnerNotice};
use crate::{
    id::{Entity, Epoch, Frame, OwnerId},
    schema::Precision,
    timeline::Difference,
    wire::group::{Group, Record},
    world::{ColumnId, Encoded, World, mask_references, reference_at},
};

/// How the prediction stands against a group.
enum Verdict {
    Right,
    /// Nothing that was predicted is wrong, but other entities are to be predicted.
    Recast,
    Wrong(Difference),
}

impl Core {
    pub(super) fn reconcile(&mut self) {
        let Some(session) = &mut self.session else { return };
        let owner = session.welcome.key.owner;
        let Some((position, group)) = session.groups.take_usable(session.messages_applied) else {
            return;
        };
        let (frame, present) = (group.frame, self.timeline.present());
        self.count_kept_births(&group);

        if !self.prediction.started || frame > present {
            self.prediction.started = true;
            self.timeline.leap_to(frame);
            self.forget_history_before(frame);
            self.overwrite(&group, owner);
        } else if frame >= self.timeline.horizon() {
            let verdict = self.judge(&group, owner);
            let replays = !matches!(verdict, Verdict::Right);
            if let Verdict::Wrong(difference) = verdict {
                self.report_correction(difference, &group, owner);
            }
            self.timeline.commit(frame, |_, _| {});
            self.forget_history_before(frame);
            if replays {
                self.replay(&group, owner);
            }
        }
        self.events.settle_before(frame);
        self.hand_over(&group);
        self.session
            .iter_mut()
            .zip([group])
            .for_each(|(session, group)| session.groups.put_back(position, group));
    }

    pub(super) fn forget_history_before(&mut self, frame: Frame) {
        let (world, epoch) = (&mut self.timeline.world, Epoch::outside(frame));
        while world.lives.commit_birth(epoch).or_else(|| world.lives.commit_death(epoch)).is_some()
        {
        }
        world.forget_before(epoch);
    }

    fn report_correction(&mut self, difference: Difference, group: &Group, owner: OwnerId) {
        let seat = self.timeline.seat(owner);
        let applied = seat.map(|seat| {
            seat.applied(group.frame - 1).map_or(&seat.last_applied, |input| &input.bytes)
        });
        let input_differed = applied.is_some_and(|applied| *applied != group.input);
        self.stats.corrections += 1;
        self.notices.push(OwnerNotice::Corrected(Correction { difference, input_differed }));
    }

    fn replay(&mut self, group: &Group, owner: OwnerId) {
        let present = self.timeline.present();
        self.smoothing.note_before(&self.timeline.world);
        self.timeline.rewind_to(group.frame);
        self.overwrite(group, owner);
        while self.timeline.present() < present {
            self.simulate_frame();
            self.stats.frames_replayed += 1;
        }
        self.smoothing.note_after(&self.timeline.world, self.now);
    }

    /// The records that count. One whose tenancy has ended and been forgotten must not come back,
    /// and one that a local entity is in the way of cannot.
    fn counts(&self, record: &Record<'_>) -> bool {
        self.mirror.row_of(record.entity).is_some()
            && !self.timeline.world.is_made_here(record.entity)
    }

    /// Whether the entity lives on as an Echo, when a group no longer has it.
    fn stays_as_echo(&self, entity: Entity) -> bool {
        self.mirror.row_of(entity).is_some_and(|(_, row)| row.end.is_none())
    }

    fn judge(&mut self, group: &Group, owner: OwnerId) -> Verdict {
        let (world, at, frame) =
            (&self.timeline.world, Epoch::outside(group.frame), group.frame - 1);
        let wrong_life = |entity, predicted, actual| {
            Verdict::Wrong(Difference::of_life(frame, entity, predicted, actual))
        };
        let mut verdict = Verdict::Right;
        for record in group.records() {
            let (entity, index) = (record.entity, record.entity.index());
            if !self.counts(&record) {
                continue;
            }
            if !world.is_predicted_index(index)
                || record.controlled != self.prediction.controlled.contains(&entity)
            {
                verdict = Verdict::Recast;
                continue;
            }
            match world.lives.life_at(entity, at) {
                None => return wrong_life(entity, "not alive", "alive"),
                Some(life) if life != record.life => {
                    return wrong_life(entity, "one birth", "another");
                }
                Some(_) => {}
            }
            for (table, actual) in record.values(&self.catalog.tables) {
                if !agrees(world, (table.column, index, Some(at)), actual, &mut self.scratch) {
                    let predicted =
                        world.exact_bytes(table.column, index, Some(at), &mut self.scratch);
                    return Verdict::Wrong(Difference::of_values(
                        world,
                        (frame, entity, table.column),
                        predicted,
                        actual,
                    ));
                }
            }
        }
        let missing = world.predicted_indexes().filter(|&index| !group.has(index));
        for entity in missing.filter_map(|index| world.lives.entity_then(index, at)) {
            match self.mirror.row_of(entity).map(|(_, row)| row.end) {
                Some(None) => verdict = Verdict::Recast,
                _ => return wrong_life(entity, "alive", "not alive"),
            }
        }
        let Some(seat) = self.timeline.seat(owner) else { return verdict };
        let fresh = world.ids.lock().state_at(seat.range, at, &mut self.resting);
        let same_ids = fresh == group.fresh && self.resting == group.resting;
        if same_ids { verdict } else { Verdict::Recast }
    }

    /// Makes the world, which is at the start of the group's frame, agree with the group.
    fn overwrite(&mut self, group: &Group, owner: OwnerId) {
        self.indexes.clear();
        self.indexes
            .extend(self.timeline.world.predicted_indexes().filter(|&index| !group.has(index)));
        while let Some(index) = self.indexes.pop() {
            let Some(entity) = self.timeline.world.lives.entity_at(index) else { continue };
            match self.mirror.row_of(entity) {
                Some(_) if self.stays_as_echo(entity) => self.stop_predicting(index),
                Some(_) => self.timeline.world.bury(entity),
                None => self.timeline.world.vacate(index),
            }
        }
        let was_controlled = std::mem::take(&mut self.prediction.controlled);
        for record in group.records() {
            let entity = record.entity;
            if !self.counts(&record) {
                continue;
            }
            if record.controlled {
                self.prediction.controlled.insert(entity);
            } else if was_controlled.contains(&entity) {
                self.forget_private(entity);
            }
            self.write_record(record);
        }
        if let Some(seat) = self.timeline.seat(owner) {
            self.timeline.world.ids.lock().overwrite(seat.range, group.fresh, &group.resting);
        }
        self.timeline.run_corrected_hook();
    }

    fn write_record(&mut self, record: Record<'_>) {
        let (world, entity, index) =
            (&mut self.timeline.world, record.entity, record.entity.index());
        if let Some((number, _)) = self.mirror.row_of(entity) {
            self.mirror.rows[number as usize].in_world = false;
        }
        self.presence.review(world.lives.holder(index).unwrap_or(entity));
        if world.is_predicted_index(index)
            && world.lives.life(entity).is_some_and(|life| life != record.life)
        {
            world.vacate(index);
        }
        world.predicted.iter_mut().for_each(|predicted| predicted.insert(index));
        world.set_life(index, record.life);
        for (table, actual) in record.values(&self.catalog.tables) {
            if !agrees(world, (table.column, index, None), actual, &mut self.scratch) {
                let column = world.any_column_mut(table.column);
                match actual {
                    // It was checked when it arrived.
                    Some(bytes) => drop(column.put_bytes(index, bytes, Precision::Exact)),
                    None => column.erase(index),
                }
            }
        }
    }

    /// Ends the prediction of an index that history no longer has anything of.
    fn stop_predicting(&mut self, index: u32) {
        self.timeline.world.predicted.iter_mut().for_each(|predicted| predicted.remove(index));
        if let Some(number) = self.mirror.by_index.get(index) {
            self.presence.review(self.mirror.rows[number as usize].entity);
            self.mirror.rows[number as usize].awaits_group = false;
            self.admit(number);
        }
    }

    /// Lets go of the entities whose deaths are final, and of those that turn out to be Echoes.
    fn hand_over(&mut self, group: &Group) {
        let world = &self.timeline.world;
        let over = |&index: &u32| {
            !group.has(index)
                && world.lives.entity_at(index).is_none()
                && world.lives.tentative_births().all(|(_, entity)| entity.index() != index)
                && !self.presence.has_shown_birth_since(index, group.frame)
        };
        self.indexes.clear();
        self.indexes.extend(world.predicted_indexes().filter(over));
        while let Some(index) = self.indexes.pop() {
            self.presence.review(self.timeline.world.lives.holder(index).unwrap_or_default());
            self.stop_predicting(index);
        }
        let mut awaiting = std::mem::take(&mut self.prediction.awaiting);
        awaiting.retain(|&entity| {
            let Some((number, row)) = self.mirror.row_of(entity) else { return false };
            let answered = row.start <= group.snapshot;
            if answered {
                self.mirror.rows[number as usize].awaits_group = false;
                self.admit(number);
            }
            !answered
        });
        self.prediction.awaiting = awaiting;
    }

    fn count_kept_births(&mut self, group: &Group) {
        while let Some((_, entity, life)) =
            self.prediction.births.pop_front_if(|(born, ..)| *born < group.frame)
        {
            let kept = match group.records().find(|record| record.entity == entity) {
                Some(record) => record.life == life,
                None => {
                    self.mirror.row_of(entity).is_some()
                        || group.resting.iter().any(|r| r.entity == entity)
                }
            };
            self.stats.predicted_spawns_kept += u64::from(kept);
        }
    }
}

/// Whether a predicted value is the Authority's. A reference to an entity that is gone goes out as
/// "none", and game code can tell it from that no more than the wire can.
fn agrees(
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
