//! Which entity has which slot. A slot is given when a birth commits, and comes back only when
//! the committed death has entered every outbox.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    id::{Entity, Frame},
    wire::{Slot, SnapshotNumber, Space},
    world::IndexMap,
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Occupant {
    /// `NONE` in a free slot.
    pub(super) entity: Entity,
    pub(super) born: Frame,
    /// The first snapshot that has it.
    pub(super) first_snapshot: SnapshotNumber,
    /// Whether its death has committed.
    pub(super) dead: bool,
}

/// A value for each slot.
#[derive(Debug, Default)]
pub(super) struct BySlot<T>([Vec<T>; 2]);

impl<T: Default> BySlot<T> {
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Option<&T> {
        self.0[slot.space() as usize].get(slot.place())
    }

    #[inline]
    pub(super) fn entry(&mut self, slot: Slot) -> &mut T {
        let values = &mut self.0[slot.space() as usize];
        if slot.place() >= values.len() {
            values.resize_with(slot.place() + 1, T::default);
        }
        &mut values[slot.place()]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        let spaces = [Space::Entities, Space::Constructs].into_iter().zip(&self.0);
        spaces.flat_map(|(space, values)| (space.first().0..).map(Slot).zip(values))
    }

    /// How many slots of entities have a value.
    pub(super) fn entities(&self) -> usize {
        self.0[Space::Entities as usize].len()
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }
}

#[derive(Debug, Default)]
pub(super) struct Slots {
    occupants: BySlot<Occupant>,
    /// The lowest is given first, which keeps pages full.
    free: [BinaryHeap<Reverse<Slot>>; 2],
    pub(super) by_index: IndexMap,
    pub(super) in_use: usize,
    pub(super) reused: u64,
}

impl Slots {
    pub(super) fn give(&mut self, occupant: Occupant) -> Slot {
        let space = Space::of(occupant.entity);
        let freed = self.free[space as usize].pop().map(|Reverse(slot)| slot);
        self.reused += u64::from(freed.is_some());
        let slot =
            freed.unwrap_or(Slot(space.first().0 + self.occupants.0[space as usize].len() as u32));
        *self.occupants.entry(slot) = occupant;
        self.by_index.insert(occupant.entity.index(), slot.0);
        self.in_use += 1;
        slot
    }

    pub(super) fn mark_dead(&mut self, slot: Slot) {
        self.occupants.entry(slot).dead = true;
    }

    pub(super) fn take_back(&mut self, slot: Slot) {
        let occupant = std::mem::take(self.occupants.entry(slot));
        self.by_index.remove(occupant.entity.index());
        self.free[slot.space() as usize].push(Reverse(slot));
        self.in_use -= 1;
    }

    #[inline]
    pub(super) fn occupant(&self, slot: Slot) -> Occupant {
        self.occupants.get(slot).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn at_index(&self, index: u32) -> Option<Slot> {
        self.by_index.get(index).map(Slot)
    }

    pub(super) fn of(&self, entity: Entity) -> Option<Slot> {
        self.at_index(entity.index()).filter(|&slot| self.occupant(slot).entity == entity)
    }
}
