//! Who predicts which entity, as of the horizon.

use std::collections::BTreeSet;

use super::slots::BySlot;
use crate::{id::Entity, wire::Slot};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Role {
    /// The seat of its controller, or else of its spawner.
    pub(super) pilot: Option<u16>,
    pub(super) controlled: bool,
    pub(super) predicted_by_all: bool,
}

#[derive(Debug, Default)]
pub(super) struct Roles {
    by_slot: BySlot<Role>,
    /// By seat.
    piloted: Vec<BTreeSet<(Entity, Slot)>>,
    common: BTreeSet<(Entity, Slot)>,
}

impl Roles {
    pub(super) fn of(&self, slot: Slot) -> Role {
        self.by_slot.get(slot).copied().unwrap_or_default()
    }

    pub(super) fn set(&mut self, entity: Entity, slot: Slot, role: Role) {
        let old = self.of(slot);
        if old == role {
            return;
        }
        *self.by_slot.entry(slot) = role;
        if let Some(seat) = old.pilot {
            self.piloted[usize::from(seat)].remove(&(entity, slot));
        }
        self.common.remove(&(entity, slot));
        if let Some(seat) = role.pilot.map(usize::from) {
            self.piloted.resize_with(self.piloted.len().max(seat + 1), BTreeSet::new);
            self.piloted[seat].insert((entity, slot));
        }
        self.common.extend(role.predicted_by_all.then_some((entity, slot)));
    }

    pub(super) fn piloted_by(&self, seat: u16) -> impl Iterator<Item = (Entity, Slot)> {
        self.piloted.get(usize::from(seat)).into_iter().flatten().copied()
    }

    pub(super) fn controlled_by(&self, seat: u16) -> impl Iterator<Item = Entity> {
        let controlled = self.piloted_by(seat).filter(|&(_, slot)| self.of(slot).controlled);
        controlled.map(|(entity, _)| entity)
    }

    /// What a seat predicts, of whatever it sees, in id order.
    pub(super) fn predicted_by(&self, seat: u16) -> impl Iterator<Item = (Entity, Slot)> {
        static NONE: BTreeSet<(Entity, Slot)> = BTreeSet::new();
        self.piloted.get(usize::from(seat)).unwrap_or(&NONE).union(&self.common).copied()
    }
}
