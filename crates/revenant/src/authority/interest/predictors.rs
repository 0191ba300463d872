//! Who predicts which entity, and whose inputs they are sent for it, as of the horizon.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

use crate::{
    authority::{lives::BySlot, seats::SeatSet},
    game::Pilot,
    id::{Entity, OwnerId, Seat},
    wire::Slot,
};

/// Who predicts one entity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SlotPredictors {
    /// Its controller, owner or spawner, if that Owner is in the match.
    pub(crate) pilot: Option<Pilot>,
    /// Whether everyone who sees it predicts it.
    pub(crate) everyone: bool,
    /// The pilot's seat, and those that the entity names.
    pub(crate) seats: SeatSet,
    /// The Owners whose inputs all these are sent.
    pub(crate) relayed: SmallVec<[OwnerId; 4]>,
}

/// The predictors of an entity have been set to something else than `old`.
#[derive(Clone, Debug)]
pub(crate) struct PredictorsChange {
    pub(crate) entity: Entity,
    pub(crate) slot: Slot,
    pub(crate) old: SlotPredictors,
}

impl SlotPredictors {
    pub(crate) fn is_anyone(&self) -> bool {
        self.everyone || !self.seats.is_empty()
    }

    pub(crate) fn includes(&self, seat: Seat) -> bool {
        self.everyone || self.seats.contains(seat)
    }

    pub(crate) fn is_controlled_from(&self, seat: Seat) -> bool {
        matches!(self.pilot, Some(Pilot::Controller(owner)) if Seat::of(owner) == seat)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Predictors {
    by_slot: BySlot<SlotPredictors>,
    /// The answer for a slot that has never had a predictor.
    no_one: SlotPredictors,
    by_seat: Vec<BTreeSet<(Entity, Slot)>>,
    by_everyone: BTreeSet<(Entity, Slot)>,
    /// For each Owner whose inputs are relayed, how often entities name it.
    relayed: BTreeMap<OwnerId, usize>,
    changes: Vec<PredictorsChange>,
}

impl Predictors {
    #[inline]
    pub(crate) fn of(&self, slot: Slot) -> &SlotPredictors {
        self.by_slot.get(slot).unwrap_or(&self.no_one)
    }

    pub(super) fn set(&mut self, entity: Entity, slot: Slot, new: SlotPredictors) {
        if *self.of(slot) == new {
            return;
        }
        let old = std::mem::take(self.by_slot.entry(slot));
        for seat in old.seats.iter() {
            self.by_seat[seat.place()].remove(&(entity, slot));
        }
        for seat in new.seats.iter() {
            self.by_seat.resize_with(self.by_seat.len().max(seat.place() + 1), BTreeSet::new);
            self.by_seat[seat.place()].insert((entity, slot));
        }
        if new.everyone {
            self.by_everyone.insert((entity, slot));
        } else {
            self.by_everyone.remove(&(entity, slot));
        }
        self.count_relayed(&old.relayed, &new.relayed);
        *self.by_slot.entry(slot) = new;
        self.changes.push(PredictorsChange { entity, slot, old });
    }

    fn count_relayed(&mut self, old: &[OwnerId], new: &[OwnerId]) {
        for &owner in new {
            *self.relayed.entry(owner).or_default() += 1;
        }
        for owner in old {
            match self.relayed.get_mut(owner) {
                Some(count @ 2..) => *count -= 1,
                _ => _ = self.relayed.remove(owner),
            }
        }
    }

    /// The changes since [`Predictors::forget_changes`].
    pub(crate) fn changes(&self) -> &[PredictorsChange] {
        &self.changes
    }

    pub(super) fn forget_changes(&mut self) {
        self.changes.clear();
    }

    /// Whether no one predicts anything.
    pub(crate) fn is_empty(&self) -> bool {
        self.by_everyone.is_empty() && self.by_seat.iter().all(BTreeSet::is_empty)
    }

    /// The Owners whose inputs some entity has relayed.
    pub(crate) fn relayed(&self) -> impl Iterator<Item = OwnerId> {
        self.relayed.keys().copied()
    }

    /// What a seat predicts as its pilot, or because the entity names it.
    pub(super) fn naming(&self, seat: Seat) -> impl Iterator<Item = (Entity, Slot)> {
        self.by_seat.get(seat.place()).into_iter().flatten().copied()
    }

    /// What an Owner is the pilot of in one way.
    pub(super) fn piloted_by(&self, pilot: Pilot) -> impl Iterator<Item = Entity> {
        let naming = self.naming(pilot.seat());
        let piloted = naming.filter(move |&(_, slot)| self.of(slot).pilot == Some(pilot));
        piloted.map(|(entity, _)| entity)
    }

    /// What a seat predicts if it sees it, in id order.
    pub(crate) fn predicted_by(&self, seat: Seat) -> impl Iterator<Item = (Entity, Slot)> {
        static NONE: BTreeSet<(Entity, Slot)> = BTreeSet::new();
        self.by_seat.get(seat.place()).unwrap_or(&NONE).union(&self.by_everyone).copied()
    }
}
