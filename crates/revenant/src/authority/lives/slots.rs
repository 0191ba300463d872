//! Which entity has which slot. A slot is given when a birth commits, and comes back only when
//! the committed death has entered every outbox.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::by_slot::BySlot;
use crate::{
    id::{Entity, Frame},
    wire::{Slot, SnapshotNumber, Space},
    world::IndexMap,
};

/// The entity or Construct in a slot.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occupant {
    /// `NONE` in a free slot.
    pub(crate) entity: Entity,
    pub(crate) born: Frame,
    /// The first snapshot that has it.
    pub(crate) first_snapshot: SnapshotNumber,
    /// Whether its death has committed.
    pub(crate) is_dead: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Slots {
    occupants: BySlot<Occupant>,
    /// By space. The lowest is given first, which keeps pages full.
    free: [BinaryHeap<Reverse<Slot>>; 2],
    by_index: IndexMap,
    /// For each index that has lost a slot, the snapshot in which it last did.
    freed_at: IndexMap,
    in_use: u64,
    reused: u64,
}

impl Slots {
    pub(super) fn give(&mut self, occupant: Occupant) -> Slot {
        let space = Space::of(occupant.entity);
        let slot = match self.free[space as usize].pop() {
            Some(Reverse(freed)) => {
                self.reused += 1;
                freed
            }
            None => Slot(space.first().0 + self.occupants.len_in(space) as u32),
        };
        debug_assert!(self.occupant(slot).entity.is_none(), "a slot has one occupant at a time");
        *self.occupants.entry(slot) = occupant;
        self.by_index.insert(occupant.entity.index(), slot.0);
        self.in_use += 1;
        slot
    }

    pub(crate) fn living(&self) -> impl Iterator<Item = Entity> {
        let alive = self.occupants.iter().filter(|(_, occupant)| !occupant.is_dead);
        alive.map(|(_, occupant)| occupant.entity).filter(|entity| !entity.is_none())
    }

    pub(super) fn mark_dead(&mut self, slot: Slot) {
        self.occupants.entry(slot).is_dead = true;
    }

    pub(super) fn take_back(&mut self, slot: Slot, now: SnapshotNumber) {
        let occupant = std::mem::take(self.occupants.entry(slot));
        debug_assert!(occupant.is_dead, "only a committed death frees a slot");
        self.by_index.remove(occupant.entity.index());
        self.freed_at.insert(occupant.entity.index(), now.0);
        self.free[slot.space() as usize].push(Reverse(slot));
        self.in_use -= 1;
    }

    #[inline]
    pub(crate) fn occupant(&self, slot: Slot) -> Occupant {
        self.occupants.get(slot).copied().unwrap_or_default()
    }

    /// The slot of whichever entity has this index.
    #[inline]
    pub(crate) fn at_index(&self, index: u32) -> Option<Slot> {
        self.by_index.get(index).map(Slot)
    }

    /// The number of each index's slot, for work on a page of indexes at a time.
    #[inline]
    pub(crate) fn by_index(&self) -> &IndexMap {
        &self.by_index
    }

    pub(crate) fn of(&self, entity: Entity) -> Option<Slot> {
        self.at_index(entity.index()).filter(|&slot| self.occupant(slot).entity == entity)
    }

    /// The snapshot that told of the death of the last entity at this index, or `NONE`.
    pub(crate) fn freed_at(&self, index: u32) -> SnapshotNumber {
        self.freed_at.get(index).map_or(SnapshotNumber::NONE, SnapshotNumber)
    }

    pub(super) fn in_use(&self) -> u64 {
        self.in_use
    }

    /// How often a slot was given that had been used before.
    pub(super) fn reused(&self) -> u64 {
        self.reused
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occupant(index: u32, version: u16) -> Occupant {
        Occupant { entity: Entity::new(index, version), ..Occupant::default() }
    }

    #[test]
    fn the_lowest_free_slot_is_given_first() {
        let mut slots = Slots::default();
        let given = [2000, 2001, 2002].map(|index| slots.give(occupant(index, 0)));
        for slot in [given[2], given[0]] {
            slots.mark_dead(slot);
            slots.take_back(slot, SnapshotNumber(100));
        }

        let next = [3000, 3001, 3002].map(|index| slots.give(occupant(index, 0)));

        assert_eq!(next, [Slot(0), Slot(2), Slot(3)]);
        assert_eq!((slots.in_use(), slots.reused()), (4, 2));
    }

    #[test]
    fn another_version_of_an_index_has_no_slot() {
        let mut slots = Slots::default();

        let slot = slots.give(occupant(2000, 1));

        assert_eq!(slots.of(Entity::new(2000, 1)), Some(slot));
        assert_eq!(slots.of(Entity::new(2000, 0)), None);
    }
}
