//! Replicated entities entering and leaving the world, and passing between Echo and Predicted.
//!
//! Every transition of [`EntityState`] is made here, together with what it does to the world. So is
//! every change to the world's set of predicted indexes, apart from those that `step` makes by
//! spawning. The two agree: the row at an index is `Predicted` exactly if the index is in that set.

use super::{
    collisions::Collisions,
    reviews::Reviews,
    rows::{Row, RowId, Rows},
    state::{End, EntityState, Obstacle},
};
use crate::{
    error::Error,
    id::{Entity, Frame},
    wire::{
        Catalog, Slot, SnapshotNumber, Space,
        group::{Departure, GroupHead},
        lifecycle::{Arrival, DestroyHead, SpawnHead},
    },
    world::{ColumnId, Life, World},
};

#[derive(Debug)]
pub(crate) struct Entities {
    rows: Rows,
    /// The entities that were spawned after being Predicted, until a group as new as their spawn is used.
    spawned_predicted: Vec<Entity>,
    /// The entities that had left this Owner's view as the last session ended, and were still shown. In id order.
    left_view: Vec<Entity>,
    collisions: Collisions,
    reviews: Reviews,
    /// The columns of the `ControllerOnly` components.
    private_columns: Vec<ColumnId>,
}

impl Entities {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let private = catalog.tables.iter().filter(|table| table.is_controller_only);
        Self {
            rows: Rows::new(catalog.replicated()),
            spawned_predicted: Vec::new(),
            left_view: Vec::new(),
            collisions: Collisions::default(),
            reviews: Reviews::default(),
            private_columns: private.map(|table| table.column).collect(),
        }
    }

    /// Forgets all that the last session said. Its entities stay in the world, and keep what is
    /// attached to them if the new session spawns them too.
    pub(super) fn start_session(&mut self, catalog: &Catalog, world: &mut World) {
        for entity in world.predicted_indexes().filter_map(|index| world.lives.holder(index)) {
            self.reviews.now(entity);
        }
        // No group has confirmed these births, and the Authority may give their ids to others.
        let unconfirmed: Vec<Entity> =
            world.lives.tentative_births().map(|(_, entity)| entity).collect();
        for entity in unconfirmed {
            world.vacate(entity.index());
        }
        world.predict_nothing();
        let has_left = |row: &&Row| row.end().is_some_and(|end| end.is_out_of_view());
        self.left_view = self.rows.iter().filter(has_left).map(Row::entity).collect();
        self.left_view.sort_unstable();
        self.rows = Rows::new(catalog.replicated());
        self.spawned_predicted.clear();
    }

    /// Whether the last session had said that an entity left the view, and not that it died.
    pub(crate) fn had_left_view(&self, entity: Entity) -> bool {
        self.left_view.binary_search(&entity).is_ok()
    }

    /// Ends the life of each entity that may have been born in `frame` or later. The match has gone back to that
    /// frame, and may give their ids to others.
    pub(crate) fn end_born_since(&mut self, frame: Frame, world: &mut World) {
        let is_in_doubt = |entity: &Entity| {
            !world.is_made_here(*entity)
                && self.row_of(*entity).is_none_or(|row| row.first_frame() >= frame)
        };
        for entity in Vec::from_iter(world.shared_entities().filter(is_in_doubt)) {
            self.reviews.now(entity);
            world.bury(entity);
        }
    }

    /// The row of an entity's newest tenancy.
    #[inline]
    pub(crate) fn row_of(&self, entity: Entity) -> Option<&Row> {
        self.rows.of_entity(entity).map(|id| self.rows.get(id))
    }

    /// Whether the last group said that this Owner controls the entity.
    pub(crate) fn controls(&self, entity: Entity) -> bool {
        self.row_of(entity).is_some_and(|row| row.state().is_controlled())
    }

    #[inline]
    pub(super) fn rows(&self) -> &Rows {
        &self.rows
    }

    pub(super) fn rows_mut(&mut self) -> &mut Rows {
        &mut self.rows
    }

    pub(super) fn count_awaiting_group(&self) -> usize {
        self.spawned_predicted.len()
    }

    pub(crate) fn reviews_mut(&mut self) -> &mut Reviews {
        &mut self.reviews
    }

    /// Notes the time that an entity under review is shown at.
    #[inline]
    pub(crate) fn note_time_shown(&mut self, entity: Entity, time: f64) {
        self.rows.note_time_shown(entity, time);
    }

    pub(crate) fn take_collision(&mut self) -> Option<Error> {
        self.collisions.take_error()
    }

    /// Starts a tenancy. Its values are stored next, and then it tries to enter the world.
    pub(super) fn spawn(&mut self, slot: Slot, arrival: Arrival, head: &SpawnHead, world: &World) {
        let entity = arrival.entity;
        // Only a group changes control, so it carries over to a new tenancy of the same entity.
        let is_controlled = self.controls(entity);
        let is_returning = |id: &RowId| match self.rows.get(*id).state() {
            EntityState::Leaving(end) => end.is_out_of_view(),
            _ => false,
        };
        if let Some(id) = self.rows.of_entity(entity).filter(is_returning) {
            self.reviews.now(entity);
            self.rows.release_index(entity.index());
            self.rows.keep_as_earlier(id);
        }
        self.supersede(entity.index());
        let id = self.rows.start_tenancy(slot, head.snapshot, arrival);
        let mut state = self.rows.state_mut(id);
        state.spawn(head.predicted);
        if world.is_predicted_index(entity.index()) {
            state.predict();
            state.set_controlled(is_controlled);
        }
        if head.predicted {
            self.spawned_predicted.push(entity);
        }
    }

    /// Gives a row to an entity that a group carries, unless it has one that lasts.
    ///
    /// The stream may be ahead of the groups. A row that it has started since is the later word on
    /// that index, and stays.
    pub(crate) fn join_group(&mut self, entity: Entity, head: GroupHead, world: &World) {
        if let Some(row) = self.rows.at_index(entity.index()).map(|id| self.rows.get(id)) {
            let is_this_stay = row.is_carried() && row.entity() == entity && row.end().is_none();
            if is_this_stay || row.start() > head.snapshot {
                return;
            }
        }
        let is_controlled = self.controls(entity);
        self.supersede(entity.index());
        let id = self.rows.start_carried(entity, head.snapshot, head.frame);
        let mut state = self.rows.state_mut(id);
        state.carry();
        if world.is_predicted_index(entity.index()) {
            state.predict();
            state.set_controlled(is_controlled);
        }
    }

    /// Phase 3 of the despawn protocol, for an entity that groups have carried. One with a tenancy
    /// is ended by the stream.
    pub(crate) fn leave_group(&mut self, departure: Departure, head: GroupHead, world: &World) {
        let Departure { entity, ending } = departure;
        // A predicted spawn may have come and gone on the Authority between two groups.
        let index = entity.index();
        let is_predicted =
            world.is_predicted_index(index) && world.lives.holder(index) == Some(entity);
        if is_predicted && self.rows.at_index(index).is_none() {
            self.join_group(entity, head, world);
        }
        let Some(id) = self.rows.of_entity(entity) else { return };
        let row = self.rows.get(id);
        if row.is_carried() && row.end().is_none() {
            let end = DestroyHead { snapshot: head.snapshot, frame: head.frame - 1, ending };
            self.rows.state_mut(id).despawn(end.into());
            self.reviews.now(entity);
        }
    }

    /// Reports that a local entity keeps one of a group's out of the world.
    pub(crate) fn note_blocked(&mut self, entity: Entity, world: &World) {
        if let Some(local) = world.lives.entity_at(entity.index()) {
            self.collisions.add(entity, local);
        }
    }

    /// Ends the life of a Predicted entity that a group lacks. One that was born keeps its remains.
    pub(crate) fn end_predicted(&mut self, entity: Entity, was_born: bool, world: &mut World) {
        self.reviews.now(entity);
        if was_born {
            world.bury(entity);
        } else {
            world.vacate(entity.index());
        }
    }

    /// Makes way for a new tenancy at an index. The Owner evicts a stale version itself.
    fn supersede(&mut self, index: u32) {
        let Some(id) = self.rows.release_index(index) else { return };
        let row = self.rows.get(id);
        self.reviews.now(row.entity());
        if row.end().is_some() || row.is_carried() {
            self.rows.free(id);
        } else {
            self.rows.state_mut(id).supersede();
        }
    }

    /// Puts a row's entity in the world as an Echo, if it is to be one and nothing is in the way.
    pub(super) fn try_enter(&mut self, id: RowId, world: &mut World) {
        let row = self.rows.get(id);
        if !row.state().may_enter() {
            return;
        }
        let entity = row.entity();
        debug_assert_eq!(self.rows.at_index(entity.index()), Some(id));
        debug_assert!(!world.is_predicted_index(entity.index()), "its row would be `Predicted`");

        let local = world.lives.entity_at(entity.index()).filter(|&held| world.is_made_here(held));
        // One that is there already, as it was Predicted, keeps its large values until new ones come.
        let obstacle = if row.awaits_values() && !world.lives.is_alive(entity) {
            Some(Obstacle::LargeValues)
        } else if let Some(local) = local {
            self.collisions.add(entity, local);
            Some(Obstacle::LocalEntity)
        } else {
            self.write_echo(id, world);
            None
        };
        self.rows.state_mut(id).enter(obstacle);
    }

    /// Makes a row's entity alive with its newest values, in place of whatever has its index.
    fn write_echo(&mut self, id: RowId, world: &mut World) {
        let row = self.rows.get(id);
        let entity = row.entity();
        let holder = world.lives.holder(entity.index());
        self.reviews.now(holder.unwrap_or(entity));
        self.reviews.at(row.first_frame(), entity);

        world.set_life(entity.index(), Life { version: entity.version(), kind: 0, born: 0 });
        for store in self.rows.stores() {
            let is_awaited = row.awaits_values() && store.rare().is_awaited(id.0);
            if store.info().space == Space::of(entity) && !is_awaited {
                store.write(id.0, world, entity.index());
            }
        }
        if holder == Some(entity) {
            self.erase_private(entity, world);
        }
    }

    /// Takes the `ControllerOnly` components off an entity that this Owner does not control.
    pub(crate) fn erase_private(&self, entity: Entity, world: &mut World) {
        for &column in &self.private_columns {
            world.any_column_mut(column).erase(entity.index());
        }
    }

    /// Tries again the entities that local ones were in the way of.
    pub(crate) fn retry_blocked(&mut self, world: &mut World) {
        let is_over = |entity| !world.is_made_here(entity) || self.rows.of_entity(entity).is_none();
        for entity in self.collisions.take_resolved(is_over) {
            if let Some(id) = self.rows.of_entity(entity) {
                self.try_enter(id, world);
            }
        }
    }

    /// Phase 3 of the despawn protocol. An Echo is buried, as a local despawn buries an entity. The
    /// slot is free for the next spawn at once. The index and the row are recycled when the view
    /// has passed the death, in [`Entities::discard`].
    pub(super) fn despawn(&mut self, slot: Slot, end: End, world: &mut World) {
        let Some(id) = self.rows.release_slot(slot) else { return };
        let row = self.rows.get(id);
        match row.state() {
            EntityState::Superseded => return self.rows.free(id),
            EntityState::Echo => {
                world.bury(row.entity());
                self.reviews.at(end.hidden_from(), row.entity());
            }
            _ => self.reviews.now(row.entity()),
        }
        self.rows.state_mut(id).despawn(end);
    }

    /// Recycles the row of an entity that the view is done with, and ends the local entities that
    /// hung on it.
    pub(crate) fn discard(&mut self, entity: Entity, world: &mut World) {
        if let Some(id) = self.rows.of_entity(entity) {
            debug_assert!(self.rows.get(id).end().is_some(), "a row with a slot is still in use");
            self.rows.free(id);
        }
        if !world.is_made_here(entity) {
            world.bury(entity);
            world.despawn_children(entity);
        }
    }

    /// Gives the prediction an entity that a group has, and makes it alive with the group's life.
    pub(crate) fn start_predicting(&mut self, entity: Entity, life: Life, world: &mut World) {
        let index = entity.index();
        self.reviews.now(world.lives.holder(index).unwrap_or(entity));
        self.reviews.now(entity);
        // The same id was predicted for another birth, which must leave nothing to this one.
        if world.is_predicted_index(index)
            && world.lives.life(entity).is_some_and(|old| old != life)
        {
            world.vacate(index);
        }
        world.predict_index(index);
        world.set_life(index, life);
        self.note_predicted_index(index);
    }

    /// Notes that the prediction has taken an index.
    ///
    /// A predicted spawn may take that of an Echo which no group has told the allocator of yet. The
    /// Echo is written afresh when the prediction lets go.
    pub(crate) fn note_predicted_index(&mut self, index: u32) {
        if let Some(id) = self.rows.at_index(index) {
            self.rows.state_mut(id).predict();
        }
    }

    /// Takes an index from the prediction, whose history must have nothing of it. If a tenancy
    /// that has not ended is there, it becomes an Echo.
    pub(crate) fn stop_predicting(&mut self, index: u32, world: &mut World) {
        world.stop_predicting_index(index);
        if let Some(id) = self.rows.at_index(index) {
            self.reviews.now(self.rows.get(id).entity());
            self.rows.state_mut(id).stop_predicting();
            self.try_enter(id, world);
        }
    }

    /// As [`Entities::stop_predicting`], for an index whose entity is dead for good.
    pub(crate) fn stop_predicting_dead(&mut self, index: u32, world: &mut World) {
        self.reviews.now(world.lives.holder(index).unwrap_or_default());
        self.stop_predicting(index, world);
    }

    /// Notes whether this Owner controls one of its Predicted entities.
    pub(crate) fn set_control(&mut self, entity: Entity, is_controlled: bool) {
        if let Some(id) = self.rows.of_entity(entity) {
            self.rows.state_mut(id).set_controlled(is_controlled);
        }
    }

    /// Notes that the group of `snapshot` has been used. An entity that was spawned as Predicted
    /// by then, and that the prediction has not taken, is an Echo after all.
    pub(crate) fn group_arrived(&mut self, snapshot: SnapshotNumber, world: &mut World) {
        let mut waiting = std::mem::take(&mut self.spawned_predicted);
        waiting.retain(|&entity| {
            let Some(id) = self.rows.of_entity(entity) else { return false };
            if self.rows.get(id).start() > snapshot {
                return true;
            }
            self.rows.state_mut(id).group_arrived();
            self.try_enter(id, world);
            false
        });
        self.spawned_predicted = waiting;
    }
}
