//! Taking on the Authority's group, and replaying only if the prediction differs from it.
//!
//! A Predicted entity's life and values come from the group alone. The stream only says what has
//! become of one that the group lacks. The cost follows the number of Predicted entities.

use std::ops::Range;

use super::{
    comparing::{Comparer, Outcome, is_usable},
    simulating::simulate_frame,
};
use crate::{
    id::{Entity, Frame, OwnerId},
    owner::{notice::Correction, replica::Replica},
    schema::Precision,
    timeline::{Committed, Timeline},
    wire::{
        TableInfo,
        group::{Group, Record},
    },
    world::World,
};

/// What reconciling needs of the view, at moments when it cannot return to its caller.
pub(crate) trait ViewHooks {
    /// Whether the user knows this entity as a predicted spawn that no group has confirmed.
    fn is_unconfirmed_spawn(&self, entity: Entity) -> bool;
    /// Whether the user knows of a Predicted entity at `index` that was born in `frame` or later.
    fn has_shown_birth_since(&self, index: u32, frame: Frame) -> bool;
    fn before_replay(&mut self, world: &World);
    fn after_replay(&mut self, world: &World);
}

/// What came of using a group.
#[derive(Debug)]
pub(crate) struct Reconciled {
    /// The group's frame. All before it are final.
    pub(crate) frame: Frame,
    /// The frames that were simulated again, which may be none.
    pub(crate) replayed: Range<Frame>,
    pub(crate) correction: Option<Correction>,
}

#[derive(Debug, Default)]
pub(super) struct Reconciler {
    /// Whether a group has given the prediction a frame to start from.
    has_started: bool,
    comparer: Comparer,

    // Kept for their capacity.
    committed: Committed,
    indexes: Vec<u32>,
}

impl Reconciler {
    pub(super) fn start_session(&mut self) {
        self.has_started = false;
    }

    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    /// Moves the horizon to the group's frame. Afterwards the present is what the group and this
    /// Owner's logged inputs lead to, whether or not that took a replay.
    pub(super) fn reconcile(
        &mut self,
        group: &Group,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
    ) -> Reconciled {
        let mut reconciled =
            Reconciled { frame: group.frame, replayed: group.frame..group.frame, correction: None };
        if !self.has_started || group.frame > timeline.present() {
            tracing::debug!(frame = %group.frame, "the prediction starts afresh from a group");
            self.has_started = true;
            timeline.leap_to(group.frame);
            self.overwrite(group, owner, timeline, replica, view);
        } else if group.frame >= timeline.horizon() {
            let outcome = self.comparer.compare(group, owner, timeline, replica);
            let needs_replay = !matches!(outcome, Outcome::Same);
            // This reads the log of inputs, which the commit drops.
            reconciled.correction = explain(outcome, group, owner, timeline);
            timeline.commit(group.frame, &mut self.committed);
            timeline.trim_history();
            if needs_replay {
                reconciled.replayed = self.replay(group, owner, timeline, replica, view);
            } else {
                note_control(group, &timeline.world, replica);
            }
        }
        self.let_go_of_dead(group, &mut timeline.world, replica, view);
        replica.entities_mut().group_arrived(group.snapshot, &mut timeline.world);
        reconciled
    }

    /// Goes back to the group's frame, takes on the group, and simulates up to the present again.
    fn replay(
        &mut self,
        group: &Group,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
    ) -> Range<Frame> {
        let present = timeline.present();
        let _span = tracing::debug_span!("replay", from = %group.frame, to = %present).entered();
        view.before_replay(&timeline.world);
        timeline.rewind_to(group.frame);
        self.overwrite(group, owner, timeline, replica, view);
        while timeline.present() < present {
            simulate_frame(timeline, replica);
        }
        view.after_replay(&timeline.world);
        group.frame..present
    }

    /// Makes the world, which is at the start of the group's frame, agree with the group.
    fn overwrite(
        &mut self,
        group: &Group,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        debug_assert_eq!(timeline.present(), group.frame);
        let world = &mut timeline.world;
        self.remove_absent(group, world, replica, view);
        for record in group.records() {
            if !is_usable(&record, replica.entities(), world) {
                continue;
            }
            let entities = replica.entities_mut();
            // An earlier session may have controlled one that is new to this prediction.
            let is_new = !world.is_predicted_index(record.entity.index());
            if !record.controlled && (is_new || entities.controls(record.entity)) {
                entities.erase_private(record.entity, world);
            }
            entities.start_predicting(record.entity, record.life, world);
            self.write_values(record, &replica.catalog().tables, world);
        }
        note_control(group, world, replica);
        if let Some(seat) = timeline.seat(owner) {
            timeline.world.ids.lock().overwrite(seat.range(), group.fresh, &group.resting);
        }
        timeline.run_corrected_hook();
    }

    /// Deals with each living Predicted entity that the group lacks. The group's gate is open, so
    /// its row tells what became of it.
    fn remove_absent(
        &mut self,
        group: &Group,
        world: &mut World,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        self.indexes.clear();
        self.indexes.extend(world.predicted_indexes().filter(|&index| !group.has(index)));
        while let Some(index) = self.indexes.pop() {
            let Some(entity) = world.lives.entity_at(index) else { continue };
            match replica.entities().row_of(entity) {
                // It was never born.
                None => world.vacate(index),
                // It has died, or gone out of view.
                Some(row) if row.end().is_some() => world.bury(entity),
                // It lives on as an Echo.
                Some(_) => {
                    // A spawn that no group has confirmed has nothing that the Echo may keep.
                    if view.is_unconfirmed_spawn(entity) {
                        world.vacate(index);
                    }
                    replica.entities_mut().stop_predicting(index, world);
                }
            }
        }
    }

    /// Writes only the values that differ, so that the others do not count as changed.
    fn write_values(&mut self, record: Record<'_>, tables: &[TableInfo], world: &mut World) {
        let index = record.entity.index();
        for (table, actual) in record.values(tables) {
            if self.comparer.has_value(world, table.column, index, None, actual) {
                continue;
            }
            let column = world.any_column_mut(table.column);
            let Some(bytes) = actual else {
                column.erase(index);
                continue;
            };
            if let Err(error) = column.put_bytes(index, bytes, Precision::Exact) {
                tracing::error!(%error, index, "a value that decoded on arrival does not any more");
            }
        }
    }

    /// Takes from the prediction each index that no replay can bring to life again.
    ///
    /// An index stays while a birth there has not committed. That includes a birth which the user
    /// was shown and a replay has undone, since the next replay may bring it back.
    fn let_go_of_dead(
        &mut self,
        group: &Group,
        world: &mut World,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        let is_over = |&index: &u32| {
            !group.has(index)
                && world.lives.entity_at(index).is_none()
                && world.lives.tentative_births().all(|(_, entity)| entity.index() != index)
                && !view.has_shown_birth_since(index, group.frame)
        };
        self.indexes.clear();
        self.indexes.extend(world.predicted_indexes().filter(is_over));
        while let Some(index) = self.indexes.pop() {
            replica.entities_mut().stop_predicting_dead(index, world);
        }
    }
}

/// Logs why a replay is needed, and returns the correction if the prediction was wrong.
fn explain(
    outcome: Outcome,
    group: &Group,
    owner: OwnerId,
    timeline: &Timeline,
) -> Option<Correction> {
    let difference = match outcome {
        Outcome::Same => return None,
        Outcome::Outdated => {
            tracing::debug!(frame = %group.frame, "replaying, as what this Owner predicts changed");
            return None;
        }
        Outcome::Wrong(difference) => *difference,
    };
    let input_differed = timeline.seat(owner).is_some_and(|seat| {
        let applied =
            seat.applied(group.frame - 1).map_or(seat.last_applied(), |input| &input.bytes);
        *applied != group.input
    });
    let correction = Correction { difference, input_differed };
    tracing::debug!(%correction, "replaying, as the prediction was wrong");
    Some(correction)
}

/// Notes which entities the group says that this Owner controls. All of them are Predicted by now.
fn note_control(group: &Group, world: &World, replica: &mut Replica) {
    let entities = replica.entities_mut();
    entities.clear_control(world);
    for record in group.records() {
        if record.controlled && is_usable(&record, entities, world) {
            entities.take_control(record.entity);
        }
    }
}
