//! A set of slots, as page masks in order. Its size follows what it holds, not the world's size.

use crate::{
    bits::{bit_of, indexes},
    wire::{Slot, Space},
};

/// The number of a page, and a bit for each of some of its 64 entries.
pub(crate) type PageMask = (u32, u64);

#[derive(Clone, Debug, Default)]
pub(crate) struct SlotSet {
    /// Ascending, with no empty mask.
    pages: Vec<PageMask>,
}

/// The slots of one page's mask, ascending.
pub(crate) fn slots_in(page: u32, mask: u64) -> impl Iterator<Item = Slot> {
    indexes(page, mask).map(Slot)
}

/// The space that a page of slots lies in.
#[inline]
pub(crate) fn page_space(page: u32) -> Space {
    Slot(page << 6).space()
}

impl SlotSet {
    /// Where a page is in `pages`, or where it belongs.
    #[inline]
    fn find(&self, page: u32) -> Result<usize, usize> {
        // In a set that has most pages, a page is as far from the end as its number says.
        let Some(&(last, _)) = self.pages.last() else { return Err(0) };
        let Some(behind) = last.checked_sub(page) else { return Err(self.pages.len()) };
        match (self.pages.len() - 1).checked_sub(behind as usize) {
            Some(guess) if self.pages[guess].0 == page => Ok(guess),
            _ => self.pages.binary_search_by_key(&page, |(page, _)| *page),
        }
    }

    pub(crate) fn pages(&self) -> &[PageMask] {
        &self.pages
    }

    /// The pages from `page` on.
    pub(crate) fn pages_from(&self, page: u32) -> &[PageMask] {
        if self.pages.first().is_none_or(|&(first, _)| page <= first) {
            return &self.pages;
        }
        &self.pages[self.find(page).unwrap_or_else(|position| position)..]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Slot> {
        self.pages.iter().flat_map(|&(page, mask)| slots_in(page, mask))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.pages.iter().map(|(_, mask)| mask.count_ones() as usize).sum()
    }

    /// A guess, from a few pages, at whether the set has a good part of each page that it has.
    pub(crate) fn is_dense(&self) -> bool {
        let sample = self.pages.iter().step_by(self.pages.len() / 4 + 1);
        let members: usize = sample.clone().map(|(_, mask)| mask.count_ones() as usize).sum();
        members >= 8 * sample.len()
    }

    /// Makes it equal to another, in the memory that it has.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.pages.clone_from(&other.pages);
    }

    pub(crate) fn clear(&mut self) {
        self.pages.clear();
    }

    pub(crate) fn mask(&self, page: u32) -> u64 {
        self.find(page).map_or(0, |position| self.pages[position].1)
    }

    pub(crate) fn contains(&self, slot: Slot) -> bool {
        self.mask(slot.page()) & bit_of(slot.0) != 0
    }

    #[inline]
    pub(crate) fn insert_mask(&mut self, page: u32, mask: u64) {
        match self.find(page) {
            Ok(position) => self.pages[position].1 |= mask,
            Err(position) if mask != 0 => self.pages.insert(position, (page, mask)),
            Err(_) => {}
        }
    }

    /// Removes the slots in `mask`, and returns those that were there.
    pub(crate) fn remove_mask(&mut self, page: u32, mask: u64) -> u64 {
        let Ok(position) = self.find(page) else { return 0 };
        let had = self.pages[position].1;
        self.pages[position].1 &= !mask;
        if had & !mask == 0 {
            self.pages.remove(position);
        }
        had & mask
    }

    #[inline]
    pub(crate) fn insert(&mut self, slot: Slot) {
        self.insert_mask(slot.page(), bit_of(slot.0));
    }

    pub(crate) fn remove(&mut self, slot: Slot) -> bool {
        self.remove_mask(slot.page(), bit_of(slot.0)) != 0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_holds_what_an_ordered_set_would(
            edits in prop::collection::vec((0u32..600, any::<bool>()), 0..200),
        ) {
            let mut set = SlotSet::default();
            let mut expected = BTreeSet::new();

            for (number, is_insert) in edits {
                if is_insert {
                    set.insert(Slot(number));
                    expected.insert(Slot(number));
                } else {
                    prop_assert_eq!(set.remove(Slot(number)), expected.remove(&Slot(number)));
                }
            }

            prop_assert_eq!(Vec::from_iter(set.iter()), Vec::from_iter(expected));
            prop_assert!(set.pages().iter().all(|&(_, mask)| mask != 0));
        }
    }
}
