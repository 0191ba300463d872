//! Who predicts which entity, as of the horizon.

use std::collections::BTreeSet;

use crate::{
    authority::lives::BySlot,
    game::Pilot,
    id::{Entity, Seat},
    wire::Slot,
};

/// Who predicts one entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PredictedBy {
    /// Its controller or spawner, if that Owner is in the match.
    pub(crate) pilot: Option<Pilot>,
    /// Whether everyone who sees it predicts it.
    pub(crate) everyone: bool,
}

/// The predictors of an entity have been set to something else than `old`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PredictorsChange {
    pub(crate) entity: Entity,
    pub(crate) slot: Slot,
    pub(crate) old: PredictedBy,
}

impl PredictedBy {
    pub(crate) fn is_anyone(self) -> bool {
        self.everyone || self.pilot.is_some()
    }

    pub(crate) fn includes(self, seat: Seat) -> bool {
        self.everyone || self.pilot.is_some_and(|pilot| pilot.seat() == seat)
    }

    pub(crate) fn is_controlled_from(self, seat: Seat) -> bool {
        matches!(self.pilot, Some(Pilot::Controller(owner)) if Seat::of(owner) == seat)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Predictors {
    by_slot: BySlot<PredictedBy>,
    /// By seat.
    piloted: Vec<BTreeSet<(Entity, Slot)>>,
    by_everyone: BTreeSet<(Entity, Slot)>,
    changes: Vec<PredictorsChange>,
}

impl Predictors {
    pub(crate) fn of(&self, slot: Slot) -> PredictedBy {
        self.by_slot.get(slot).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, entity: Entity, slot: Slot, new: PredictedBy) {
        let old = self.of(slot);
        if old == new {
            return;
        }
        *self.by_slot.entry(slot) = new;
        self.changes.push(PredictorsChange { entity, slot, old });
        if let Some(pilot) = old.pilot {
            self.piloted[pilot.seat().place()].remove(&(entity, slot));
        }
        if let Some(pilot) = new.pilot {
            let place = pilot.seat().place();
            self.piloted.resize_with(self.piloted.len().max(place + 1), BTreeSet::new);
            self.piloted[place].insert((entity, slot));
        }
        if new.everyone {
            self.by_everyone.insert((entity, slot));
        } else {
            self.by_everyone.remove(&(entity, slot));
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
        self.by_everyone.is_empty() && self.piloted.iter().all(BTreeSet::is_empty)
    }

    pub(super) fn piloted_by(&self, seat: Seat) -> impl Iterator<Item = (Entity, Slot)> {
        self.piloted.get(seat.place()).into_iter().flatten().copied()
    }

    pub(super) fn controlled_by(&self, seat: Seat) -> impl Iterator<Item = Entity> {
        let piloted = self.piloted_by(seat);
        let controlled = piloted.filter(move |&(_, slot)| self.of(slot).is_controlled_from(seat));
        controlled.map(|(entity, _)| entity)
    }

    /// What a seat predicts if it sees it, in id order.
    pub(crate) fn predicted_by(&self, seat: Seat) -> impl Iterator<Item = (Entity, Slot)> {
        static NONE: BTreeSet<(Entity, Slot)> = BTreeSet::new();
        self.piloted.get(seat.place()).unwrap_or(&NONE).union(&self.by_everyone).copied()
    }
}
