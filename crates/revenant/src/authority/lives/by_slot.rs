//! An array with a value for each slot, of entities and of Constructs.

use crate::wire::{Slot, Space};

/// A value for each slot. Those that were never set have the default.
#[derive(Debug, Default)]
pub(crate) struct BySlot<T>([Vec<T>; 2]);

impl<T: Default> BySlot<T> {
    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> Option<&T> {
        self.0[slot.space() as usize].get(slot.place())
    }

    #[inline]
    pub(crate) fn entry(&mut self, slot: Slot) -> &mut T {
        let values = &mut self.0[slot.space() as usize];
        if slot.place() >= values.len() {
            values.resize_with(slot.place() + 1, T::default);
        }
        &mut values[slot.place()]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        let spaces = [Space::Entities, Space::Constructs].into_iter().zip(&self.0);
        spaces.flat_map(|(space, values)| (space.first().0..).map(Slot).zip(values))
    }

    /// How many slots of a space have a value.
    pub(crate) fn len_in(&self, space: Space) -> usize {
        self.0[space as usize].len()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }
}
