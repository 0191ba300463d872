//! A set of slots, as page masks in order. Its size follows what it holds, not the world's size.

use crate::{
    bits::{bit_of, indexes},
    wire::Slot,
};

#[derive(Clone, Debug, Default)]
pub(super) struct SlotSet {
    /// Ascending, with no empty mask.
    pages: Vec<(u32, u64)>,
}

/// The slots of one page's mask, ascending.
pub(super) fn slots_in(page: u32, mask: u64) -> impl Iterator<Item = Slot> {
    indexes(page, mask).map(Slot)
}

impl SlotSet {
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

    pub(super) fn pages(&self) -> &[(u32, u64)] {
        &self.pages
    }

    /// The pages from `page` on.
    pub(super) fn pages_from(&self, page: u32) -> &[(u32, u64)] {
        &self.pages[self.find(page).unwrap_or_else(|position| position)..]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Slot> {
        self.pages.iter().flat_map(|&(page, mask)| slots_in(page, mask))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.pages.iter().map(|(_, mask)| mask.count_ones() as usize).sum()
    }

    /// A guess, from a few pages, at whether the set has a good part of each page that it has.
    pub(super) fn is_dense(&self) -> bool {
        let sample = self.pages.iter().step_by(self.pages.len() / 4 + 1);
        sample.clone().map(|(_, mask)| mask.count_ones() as usize).sum::<usize>()
            >= 8 * sample.len()
    }

    pub(super) fn clear(&mut self) {
        self.pages.clear();
    }

    pub(super) fn mask(&self, page: u32) -> u64 {
        self.find(page).map_or(0, |position| self.pages[position].1)
    }

    pub(super) fn contains(&self, slot: Slot) -> bool {
        self.mask(slot.page()) & bit_of(slot.0) != 0
    }

    #[inline]
    pub(super) fn insert_mask(&mut self, page: u32, mask: u64) {
        match self.find(page) {
            Ok(position) => self.pages[position].1 |= mask,
            Err(position) if mask != 0 => self.pages.insert(position, (page, mask)),
            Err(_) => {}
        }
    }

    /// Removes the slots in `mask`, and returns those that were there.
    pub(super) fn remove_mask(&mut self, page: u32, mask: u64) -> u64 {
        let Ok(position) = self.find(page) else { return 0 };
        let had = self.pages[position].1;
        self.pages[position].1 &= !mask;
        if had & !mask == 0 {
            self.pages.remove(position);
        }
        had & mask
    }

    #[inline]
    pub(super) fn insert(&mut self, slot: Slot) {
        self.insert_mask(slot.page(), bit_of(slot.0));
    }

    pub(super) fn remove(&mut self, slot: Slot) -> bool {
        self.remove_mask(slot.page(), bit_of(slot.0)) != 0
    }
}
