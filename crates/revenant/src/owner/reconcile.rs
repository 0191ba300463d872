//! Taking on the Authority's group, and replaying only if the prediction differs from it.
//!
//! A Predicted entity's life and values come from the group alone. The stream only says what has
//! become of one that the group no longer has. The cost follows the number of Predicted entities.

use super::{
    Core, Correction, OwnerNotice,
    verdict::{Verdict, agrees},
};
use crate::{
    id::{Entity, OwnerId},
    schema::Precision,
    timeline::Difference,
    wire::group::{Group, Record},
};

impl Core {
    pub(super) fn reconcile(&mut self) {
        let Some(session) = &mut self.session else { return };
        let owner = session.welcome.key.owner;
        // With an input delay, a group can come before its frame has been predicted. It waits.
        let delayed = self.timeline.present()..self.prediction.next_input;
        let is_due = |frame| !delayed.contains(&frame);
        let Some((position, group)) = session.groups.take_usable(session.messages_applied, is_due)
        else {
            return;
        };
        self.count_kept_births(&group);
        if !self.prediction.started || group.frame > self.timeline.present() {
            self.leap(&group, owner);
        } else if group.frame >= self.timeline.horizon() {
            self.check(&group, owner);
        }
        self.events.settle_before(group.frame);
        self.hand_over(&group);
        if let Some(session) = &mut self.session {
            session.groups.put_back(position, group);
        }
    }

    /// Starts afresh from a group whose frame has no prediction to compare.
    fn leap(&mut self, group: &Group, owner: OwnerId) {
        self.prediction.started = true;
        self.timeline.leap_to(group.frame);
        self.overwrite(group, owner);
    }

    fn check(&mut self, group: &Group, owner: OwnerId) {
        let verdict = self.judge(group, owner);
        let is_right = verdict == Ok(Verdict::Right);
        if let Err(difference) = verdict {
            self.report_correction(*difference, group, owner);
        }
        self.timeline.commit(group.frame, &mut self.committed);
        self.timeline.trim_history();
        if is_right {
            self.note_control(group);
        } else {
            self.replay(group, owner);
        }
    }

    fn report_correction(&mut self, difference: Difference, group: &Group, owner: OwnerId) {
        let seat = self.timeline.seat(owner);
        let applied = seat.map(|seat| {
            seat.applied(group.frame - 1).map_or(seat.last_applied(), |input| &input.bytes)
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

    /// Whether the entity lives on as an Echo, when a group no longer has it.
    fn stays_as_echo(&self, entity: Entity) -> bool {
        self.mirror.row_of(entity).is_some_and(|(_, row)| row.end.is_none())
    }

    /// Makes the world, which is at the start of the group's frame, agree with the group.
    fn overwrite(&mut self, group: &Group, owner: OwnerId) {
        self.indexes.clear();
        self.indexes
            .extend(self.timeline.world.predicted_indexes().filter(|&index| !group.has(index)));
        while let Some(index) = self.indexes.pop() {
            let Some(entity) = self.timeline.world.lives.entity_at(index) else { continue };
            match self.mirror.row_of(entity) {
                Some(_) if self.stays_as_echo(entity) => {
                    // A spawn that no group has confirmed has nothing that the Echo may keep.
                    if self.presence.is_guessed(entity) {
                        self.timeline.world.vacate(index);
                    }
                    self.stop_predicting(index);
                }
                Some(_) => self.timeline.world.bury(entity),
                None => self.timeline.world.vacate(index),
            }
        }
        for record in group.records() {
            if !self.counts(&record) {
                continue;
            }
            // An earlier connection may have controlled one that is new to this prediction.
            let is_new = !self.timeline.world.is_predicted_index(record.entity.index());
            if !record.controlled && (is_new || self.prediction.controls(record.entity)) {
                self.forget_private(record.entity);
            }
            self.write_record(record);
        }
        self.note_control(group);
        if let Some(seat) = self.timeline.seat(owner) {
            self.timeline.world.ids.lock().overwrite(seat.range(), group.fresh, &group.resting);
        }
        self.timeline.run_corrected_hook();
    }

    fn note_control(&mut self, group: &Group) {
        let mut controlled = std::mem::take(&mut self.prediction.controlled);
        controlled.clear();
        let records = group.records().filter(|record| record.controlled && self.counts(record));
        controlled.extend(records.map(|record| record.entity));
        self.prediction.controlled = controlled;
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
                    let row = self.mirror.row_of(entity);
                    row.is_some_and(|(_, row)| row.end.is_some() || life.is_born_in(row.from))
                        || group.resting.iter().any(|r| r.entity == entity)
                }
            };
            self.stats.predicted_spawns_kept += u64::from(kept);
        }
    }
}
