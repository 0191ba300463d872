//! Taking on the confirmed state, and replaying only if the prediction differs from it.
//!
//! A Predicted entity's life and values come from the groups alone. Its row only says what has
//! become of one that they lack. The cost follows what has changed since the last time.

use std::ops::Range;

use super::{
    comparing::{Comparer, Outcome, displaced_by, is_usable},
    confirmed::{Confirmed, Record},
    simulating::simulate_frame,
    suspects::{Suspects, unconfirmed_indexes},
};
use crate::{
    id::{Entity, Frame, OwnerId},
    owner::{notice::Correction, replica::Replica},
    schema::Precision,
    timeline::{Committed, Runner, Timeline},
    wire::TableInfo,
    world::World,
};

/// What reconciling needs of the view, at moments when it cannot return to its caller.
pub(crate) trait ViewHooks {
    /// Whether the user knows this entity as a predicted spawn that no group has confirmed.
    fn is_unconfirmed_spawn(&self, entity: Entity) -> bool;
    /// Whether the user knows of a Predicted entity at `index` that was born in `frame` or later.
    fn has_shown_birth_since(&self, index: u32, frame: Frame) -> bool;
    /// A replay is about to turn this Predicted entity into an Echo.
    fn before_letting_go(&mut self, entity: Entity, timeline: &Timeline);
    fn before_replay(&mut self, world: &World);
    fn after_replay(&mut self, world: &World);
}

/// What came of using a group.
#[derive(Debug, Default)]
pub(crate) struct Reconciled {
    /// The frames that were simulated again, which may be none.
    pub(crate) replayed: Range<Frame>,
    pub(crate) correction: Option<Correction>,
}

#[derive(Debug, Default)]
pub(super) struct Reconciler {
    /// Whether a group has given the prediction a frame to start from.
    has_started: bool,
    comparer: Comparer,
    suspects: Suspects,

    // Kept for their capacity.
    committed: Committed,
    indexes: Vec<u32>,
    born: Vec<u32>,
}

impl Reconciler {
    pub(super) fn start_session(&mut self) {
        self.has_started = false;
        self.suspects.clear_except(|_| false);
    }

    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    pub(super) fn suspects_mut(&mut self) -> &mut Suspects {
        &mut self.suspects
    }

    /// Moves the horizon to the confirmed frame. Afterwards the present is what the confirmed state
    /// and the logged and relayed inputs lead to, whether or not that took a replay.
    pub(super) fn reconcile(
        &mut self,
        group: &Confirmed,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
        runner: &mut dyn Runner,
    ) -> Reconciled {
        let frame = group.frame();
        let mut reconciled = Reconciled::default();
        let has_replayed = if !self.has_started || frame > timeline.present() {
            tracing::debug!(%frame, "the prediction starts afresh from a group");
            self.has_started = true;
            self.suspects.add_all(group);
            self.suspects.tidy();
            timeline.leap_to(frame);
            timeline.set_relayed(group.relayed());
            self.overwrite(group, owner, timeline, replica, view);
            runner.corrected(&mut timeline.world);
            true
        } else {
            let tables = &replica.catalog().tables;
            self.suspects.add_predicted(timeline.horizon()..frame, group, tables, &timeline.world);
            self.suspects.tidy();
            let outcome =
                self.comparer.compare(group, self.suspects.places(), owner, timeline, replica);
            let is_harmless = matches!(outcome, Outcome::Harmless(_));
            let is_unsound = !is_harmless && !matches!(outcome, Outcome::Same);
            // This reads the log of inputs, which the commit drops.
            reconciled.correction = explain(outcome, group, owner, timeline);
            timeline.commit(frame, &mut self.committed);
            timeline.trim_history();
            // A wrong guess at another Owner's input calls for a replay, before any value has shown it.
            let needs_replay = timeline.set_relayed(group.relayed()) || is_unsound;
            if needs_replay {
                reconciled.replayed = self.replay(group, owner, timeline, replica, view, runner);
            } else if is_harmless {
                self.take_in_place(group, &mut timeline.world, replica, view);
            }
            needs_replay
        };
        self.clear_suspects(group, &timeline.world, replica);
        self.comparer.drain_in_doubt().for_each(|place| self.suspects.add(place));
        if has_replayed {
            // The game's `corrected` hook writes outside history.
            self.suspects.add_unflushed(group, &replica.catalog().tables, &timeline.world);
        }
        self.let_go_of_dead(group, &mut timeline.world, replica, view);
        replica.entities_mut().group_arrived(group.snapshot(), &mut timeline.world);
        reconciled
    }

    /// Writes the corrected values into the present. No frame since the group has used them, so history
    /// has no other value of theirs, and a replay would end with just these.
    fn take_in_place(
        &mut self,
        group: &Confirmed,
        world: &mut World,
        replica: &Replica,
        view: &mut impl ViewHooks,
    ) {
        view.before_replay(world);
        while let Some(place) = self.comparer.pop_harmless() {
            if let Some((record, table)) = group.record(place.index).zip(place.table) {
                put_value(record, &replica.catalog().tables[table.place()], world);
            }
        }
        view.after_replay(world);
    }

    /// Goes back to the confirmed frame, takes on its state, and simulates up to the present again.
    fn replay(
        &mut self,
        group: &Confirmed,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
        runner: &mut dyn Runner,
    ) -> Range<Frame> {
        let frames = group.frame()..timeline.present();
        let _span =
            tracing::debug_span!("replay", from = %frames.start, to = %frames.end).entered();
        let world = &timeline.world;
        for entity in
            unconfirmed_indexes(group, world).filter_map(|index| world.lives.entity_at(index))
        {
            if replica.entities().row_of(entity).is_some_and(|row| row.end().is_none()) {
                view.before_letting_go(entity, timeline);
            }
        }
        view.before_replay(world);
        timeline.rewind_to(frames.start);
        self.overwrite(group, owner, timeline, replica, view);
        runner.corrected(&mut timeline.world);
        while timeline.present() < frames.end {
            simulate_frame(timeline, replica, runner);
        }
        view.after_replay(&timeline.world);
        frames
    }

    /// Makes the world, which is at the start of the confirmed frame, agree with the confirmed state.
    fn overwrite(
        &mut self,
        group: &Confirmed,
        owner: OwnerId,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        debug_assert_eq!(timeline.present(), group.frame());
        let world = &mut timeline.world;
        self.remove_absent(group, world, replica, view);
        let (catalog, entities) = replica.catalog_and_entities_mut();
        for place in self.suspects.places() {
            let Some(record) = group.record(place.index) else { continue };
            if !is_usable(record, entities, world) {
                if let Some(old) = displaced_by(record, world)
                    && world.lives.is_alive(old)
                {
                    entities.end_predicted(old, !view.is_unconfirmed_spawn(old), world);
                }
                continue;
            }
            if let Some(table) = place.table {
                write_value(record, &catalog.tables[table.place()], &mut self.comparer, world);
                continue;
            }
            let entity = record.entity();
            // An earlier session may have controlled one that is new to this prediction.
            let is_new = !world.is_predicted_index(place.index);
            if !record.is_controlled() && (is_new || entities.controls(entity)) {
                entities.erase_private(entity, world);
            }
            entities.start_predicting(entity, record.life(), world);
            for table in &catalog.tables {
                write_value(record, table, &mut self.comparer, world);
            }
        }
        if let Some(seat) = timeline.seat(owner) {
            timeline.world.ids.lock().overwrite(seat.range(), group.fresh(), group.resting());
        }
    }

    /// Deals with each living Predicted entity that the confirmed state lacks. Whatever the stream
    /// had to say of it has arrived, so its row tells what became of it.
    fn remove_absent(
        &mut self,
        group: &Confirmed,
        world: &mut World,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        let entities = replica.entities_mut();
        self.indexes.clear();
        self.indexes.extend(unconfirmed_indexes(group, world));
        while let Some(index) = self.indexes.pop() {
            let Some(entity) = world.lives.entity_at(index) else { continue };
            match entities.row_of(entity) {
                // It was never born.
                None => entities.end_predicted(entity, false, world),
                // It has died, or gone out of view.
                Some(row) if row.end().is_some() => entities.end_predicted(entity, true, world),
                // It lives on as an Echo.
                Some(_) => {
                    // A spawn that no group has confirmed has nothing that the Echo may keep.
                    if view.is_unconfirmed_spawn(entity) {
                        world.vacate(index);
                    }
                    entities.stop_predicting(index, world);
                }
            }
        }
    }

    /// The suspects agree with the confirmed state now, but for those that a local entity is in the
    /// way of. They stay, to be tried again.
    fn clear_suspects(&mut self, group: &Confirmed, world: &World, replica: &mut Replica) {
        let entities = replica.entities_mut();
        self.suspects.clear_except(|index| {
            let Some(record) = group.record(index) else { return false };
            let is_blocked = world.is_made_here(record.entity());
            if is_blocked {
                entities.note_blocked(record.entity(), world);
            } else {
                entities.set_control(record.entity(), record.is_controlled());
            }
            is_blocked
        });
    }

    /// Takes from the prediction each index that no replay can bring to life again.
    ///
    /// An index stays while a birth there has not committed. That includes a birth which the user
    /// was shown and a replay has undone, since the next replay may bring it back.
    fn let_go_of_dead(
        &mut self,
        group: &Confirmed,
        world: &mut World,
        replica: &mut Replica,
        view: &impl ViewHooks,
    ) {
        self.born.clear();
        self.born.extend(world.lives.tentative_births().map(|(_, entity)| entity.index()));
        self.born.sort_unstable();
        let is_over = |&index: &u32| {
            world.lives.entity_at(index).is_none()
                && self.born.binary_search(&index).is_err()
                && !view.has_shown_birth_since(index, group.frame())
        };
        self.indexes.clear();
        self.indexes.extend(unconfirmed_indexes(group, world).filter(is_over));
        while let Some(index) = self.indexes.pop() {
            replica.entities_mut().stop_predicting_dead(index, world);
        }
    }
}

/// Writes a value only if it differs, so that the others do not count as changed.
fn write_value(record: &Record, table: &TableInfo, comparer: &mut Comparer, world: &mut World) {
    let index = record.entity().index();
    let actual = record.own_value(table);
    if record.speaks_for(table)
        && !comparer.has_value(world, table.column, index, None, actual.as_deref())
    {
        put_value(record, table, world);
    }
}

fn put_value(record: &Record, table: &TableInfo, world: &mut World) {
    table.put(world, record.entity().index(), record.value(table.id), Precision::Exact);
}

/// Logs why a replay is needed, and returns the correction if the prediction was wrong.
fn explain(
    outcome: Outcome,
    group: &Confirmed,
    owner: OwnerId,
    timeline: &Timeline,
) -> Option<Correction> {
    let difference = match outcome {
        Outcome::Same => return None,
        Outcome::Outdated => {
            tracing::debug!(frame = %group.frame(), "replaying, as what this Owner predicts changed");
            return None;
        }
        Outcome::Harmless(difference) | Outcome::Wrong(difference) => *difference,
    };
    let input_differed = timeline.seat(owner).is_some_and(|seat| {
        let applied =
            seat.applied(group.frame() - 1).map_or(seat.last_applied(), |input| &input.bytes);
        applied != group.input()
    });
    let correction = Correction { difference, input_differed };
    tracing::debug!(%correction, "the prediction was wrong");
    Some(correction)
}
