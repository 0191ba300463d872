//! Who may see what, who predicts what, and what each Owner is sent first.
//!
//! `policy` has the rules. Each slot keeps its watchers, which `review` works out again only when
//! something that they depend on has changed. `restricted` does the same for single components.
//! `visibility` answers for one Owner and one value.

// Each module imports only those above it.
mod grid;

mod listener;

mod per_entity;

mod watchers;

mod predictors;

mod rooms;

mod viewer;

mod policy;

mod review;

mod restricted;

mod visibility;

mod births;

use std::ops::Range;

pub(crate) use grid::VIEWPOINTS_MAX;
pub use grid::{Grid, Viewpoint};
pub(crate) use listener::InterestListener;
use per_entity::PerEntity;
use policy::{Policy, placement_written, prediction_written};
pub(crate) use policy::{WorldAtSend, was_born_elsewhere};
pub(crate) use predictors::{Predictors, SlotPredictors};
use restricted::Restrictions;
use review::Review;
pub(crate) use visibility::{OwnerVisibility, Unmasked};
pub(crate) use watchers::WatcherTable;

use super::{lives::Slots, notice::Notices, seats::SeatSet};
use crate::{
    id::{Entity, Epoch, Frame, OwnerId, Seat},
    wire::{Slot, SnapshotNumber, TableInfo},
    world::{Births, DroppedCall, LostBirths, OutsideCall, Room, World},
};

#[derive(Debug)]
pub(crate) struct Interest {
    policy: Policy,
    review: Review,
    restrictions: Restrictions,
    /// The weights that the game has given, which outlast a connection.
    priorities: PerEntity<f32>,
}

impl Interest {
    pub(crate) fn new(visible_by_default: bool, grid: Option<Grid>, tables: &[TableInfo]) -> Self {
        Self {
            policy: Policy::new(visible_by_default, grid),
            review: Review::default(),
            restrictions: Restrictions::new(tables),
            priorities: PerEntity::default(),
        }
    }

    /// What one Owner may see, as of the last send.
    pub(crate) fn visibility<'a>(&'a self, seat: Seat, slots: &'a Slots) -> OwnerVisibility<'a> {
        OwnerVisibility::new(seat, self.watchers(), self.predictors(), &self.restrictions, slots)
    }

    pub(crate) fn restrictions(&self) -> &Restrictions {
        &self.restrictions
    }

    pub(crate) fn watchers(&self) -> &WatcherTable {
        self.review.table()
    }

    pub(crate) fn predictors(&self) -> &Predictors {
        self.policy.predictors()
    }

    pub(crate) fn add_viewer(&mut self, owner: OwnerId, is_spectator: bool) {
        self.policy.add_viewer(owner, is_spectator);
        self.restrictions.note_new_viewer();
        self.review.note_other_viewers();
    }

    /// Forgets all that was said of a seat, so that its next Owner inherits nothing.
    pub(crate) fn remove_viewer(&mut self, seat: Seat) {
        self.policy.remove_viewer(seat);
        self.priorities.remove_seat(seat);
        self.review.table_mut().remove_seat(seat);
        self.restrictions.remove_seat(seat);
        let predicted = self.policy.predictors().naming(seat);
        self.review.ask_with_refiling(predicted.map(|(_, slot)| slot));
        self.review.note_other_viewers();
    }

    /// Tells `listener` all that a seat sees and favours, for a new connection.
    pub(crate) fn introduce(
        &self,
        seat: Seat,
        slots: &Slots,
        listener: &mut impl InterestListener,
    ) {
        for slot in self.watchers().seen_by(seat).iter() {
            if !slots.occupant(slot).is_dead {
                listener.come_into_view(seat, slot);
            }
        }
        for (entity, weight) in self.priorities.of_seat(seat) {
            if let Some(slot) = slots.of(entity) {
                listener.set_priority(seat, slot, weight);
            }
        }
    }

    /// Shows or hides an entity for one seat, or with `None` leaves it to the other rules.
    pub(crate) fn choose(&mut self, seat: Seat, entity: Entity, sees: Option<bool>, slots: &Slots) {
        self.policy.choose(seat, entity, sees, slots);
        self.review.ask(slots.of(entity));
    }

    pub(crate) fn set_room(&mut self, seat: Seat, room: Room, is_inside: bool) {
        if self.policy.set_room(seat, room, is_inside) {
            self.review.ask(self.policy.slots_in(room));
            self.restrictions.note_room_changed(room);
        }
    }

    pub(crate) fn set_viewpoints(&mut self, seat: Seat, viewpoints: &[Viewpoint]) {
        self.policy.set_viewpoints(seat, viewpoints);
    }

    pub(crate) fn set_priority(
        &mut self,
        seat: Seat,
        entity: Entity,
        weight: f32,
        slots: &Slots,
        listener: &mut impl InterestListener,
    ) {
        self.priorities.set(seat, entity, Some(weight), slots);
        if let Some(slot) = slots.of(entity) {
            listener.set_priority(seat, slot, weight);
        }
    }

    /// Takes in the moves that the world's last flush found.
    pub(crate) fn follow_moves(&mut self, world: &World, slots: &Slots) {
        self.policy.follow_moves(world, slots);
    }

    /// Notes the entities whose built-in components were written in frames that have just committed.
    pub(crate) fn note_commit(&mut self, frames: Range<Frame>, world: &World, slots: &Slots) {
        let epochs = Epoch::outside(frames.start)..Epoch::outside(frames.end);
        let written =
            prediction_written(world, epochs.clone()).chain(placement_written(world, epochs));
        self.review.ask_with_refiling(written.filter_map(|index| slots.at_index(index)));
    }

    /// Catches up with all that has changed since the last send, and tells `listener`.
    pub(crate) fn update(
        &mut self,
        now: SnapshotNumber,
        newborn: &[Slot],
        at_send: WorldAtSend<'_>,
        listener: &mut impl InterestListener,
    ) {
        let WorldAtSend { world, slots, .. } = at_send;
        for &slot in newborn {
            let entity = slots.occupant(slot).entity;
            self.policy.admit(world, entity, slot);
            for &(seat, weight) in self.priorities.of(entity) {
                listener.set_priority(seat, slot, weight);
            }
        }
        self.review.ask_with_refiling(newborn.iter().copied());
        self.policy.forget_unborn(world, slots);
        self.priorities.forget_unborn(world, slots);
        self.review.run(&mut self.policy, at_send, listener);
        self.restrictions.review(now, newborn, &self.policy, at_send);
    }

    /// The entities that the last [`Interest::update`] found to have other watchers. References to
    /// them must go out again, as they may be masked differently.
    pub(crate) fn seen_differently(&self) -> &[Entity] {
        self.review.changed()
    }

    /// Moves what was said of each birth to the id that it has after the last replay. None of them
    /// has a slot, so there is nothing to review.
    pub(crate) fn follow_births(&mut self, births: &Births) {
        self.policy.follow_births(births);
        self.priorities.follow_births(births);
    }

    /// Hides each new birth that might be a hidden one which the last replay undid.
    pub(crate) fn hide_lookalikes(&mut self, births: &Births, notices: &mut Notices) {
        births::hide_lookalikes(&mut self.policy, births, notices);
    }

    /// Forgets what was said of births that are lost for good, and appends it to `dropped`.
    pub(crate) fn forget_births(&mut self, lost: &LostBirths, dropped: &mut Vec<DroppedCall>) {
        self.policy.forget_births(lost, dropped);
        self.priorities.forget_births(lost, OutsideCall::Priority, dropped);
    }

    /// Forgets the occupant of a slot that is being freed.
    pub(crate) fn evict(
        &mut self,
        entity: Entity,
        slot: Slot,
        listener: &mut impl InterestListener,
    ) {
        self.review.evict(entity, slot);
        self.policy.evict(entity, slot);
        self.restrictions.evict(slot);
        for &(seat, _) in self.priorities.of(entity) {
            listener.set_priority(seat, slot, 0.0);
        }
        self.priorities.remove_entity(entity);
    }
}

/// What the game has said of who sees what, for a save or a standby.
impl Interest {
    pub(crate) fn rooms_of(&self, seat: Seat) -> Vec<Room> {
        self.policy.rooms_of(seat)
    }

    pub(crate) fn viewpoints_of(&self, seat: Seat) -> &[Viewpoint] {
        self.policy.viewpoints_of(seat)
    }

    /// The seats that an entity is shown to or hidden from.
    pub(crate) fn choices_of(&self, entity: Entity) -> &[(Seat, bool)] {
        self.policy.choices().of(entity)
    }

    pub(crate) fn priorities_of(&self, entity: Entity) -> &[(Seat, f32)] {
        self.priorities.of(entity)
    }

    /// The entities that have either, in no order and perhaps twice.
    pub(crate) fn entities_spoken_of(&self) -> impl Iterator<Item = Entity> {
        self.policy.choices().entities().chain(self.priorities.entities())
    }

    /// Starts or stops noting the entities for which those change.
    pub(crate) fn watch_entities(&mut self, is_watched: bool) {
        self.policy.choices_mut().watch(is_watched);
        self.priorities.watch(is_watched);
    }

    pub(crate) fn take_changed_entities(&mut self) -> impl Iterator<Item = Entity> {
        self.policy.choices_mut().take_changed().chain(self.priorities.take_changed())
    }

    /// The seats whose rooms or viewpoints have changed since the last call.
    pub(crate) fn take_changed_seats(&mut self) -> SeatSet {
        self.policy.take_changed_seats()
    }
}
