//! A set and a map of indexes, in the same pages as columns so that their masks can be intersected.

use super::directory::Directory;
use crate::bits::{PAGE, bit_of, indexes, offset_of, page_of};

/// A sparse set of indexes.
#[derive(Debug, Default)]
pub(crate) struct IndexSet(Directory<u64>);

impl IndexSet {
    /// A bit for each page of a segment that has an index in the set.
    #[inline]
    pub(in crate::world) fn pages_in(&self, segment: u32) -> u64 {
        self.0.segment(segment).map_or(0, |segment| segment.used())
    }

    /// A bit for each index of a page that is in the set.
    #[inline]
    pub(crate) fn mask(&self, page: u32) -> u64 {
        self.0.get(page).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn contains(&self, index: u32) -> bool {
        self.mask(page_of(index)) & bit_of(index) != 0
    }

    pub(crate) fn insert(&mut self, index: u32) {
        *self.0.occupy(page_of(index)) |= bit_of(index);
    }

    /// Adds the indexes of one page.
    pub(crate) fn insert_mask(&mut self, page: u32, mask: u64) {
        if mask != 0 {
            *self.0.occupy(page) |= mask;
        }
    }

    pub(crate) fn remove(&mut self, index: u32) {
        if let Some(mask) = self.0.get_mut(page_of(index)) {
            *mask &= !bit_of(index);
            if *mask == 0 {
                self.0.vacate(page_of(index));
            }
        }
    }

    /// Each page that has an index in the set, with its mask.
    pub(crate) fn pages(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().map(|(page, &mask)| (page, mask))
    }

    pub(crate) fn indexes(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|(page, &mask)| indexes(page, mask))
    }
}

/// A sparse map from index to a number.
#[derive(Debug, Default)]
pub(crate) struct IndexMap(Directory<NumberPage>);

/// One page of an [`IndexMap`].
#[derive(Debug, Default)]
pub(crate) struct NumberPage {
    present: u64,
    numbers: Option<Box<[u32; PAGE]>>,
}

impl NumberPage {
    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> Option<u32> {
        let numbers = self.numbers.as_ref().filter(|_| self.present & bit_of(index) != 0)?;
        Some(numbers[offset_of(index)])
    }

    /// The numbers, if every entry has one.
    pub(crate) fn whole(&self) -> Option<&[u32; PAGE]> {
        self.numbers.as_deref().filter(|_| self.present == !0)
    }

    /// Appends the numbers of the entries in `mask`, all of which are present.
    #[inline]
    pub(crate) fn append(&self, mask: u64, out: &mut Vec<u32>) {
        debug_assert_eq!(mask & !self.present, 0, "only entries with a number are appended");
        match &self.numbers {
            Some(numbers) if mask == !0 => out.extend_from_slice(&**numbers),
            Some(numbers) => {
                for index in indexes(0, mask) {
                    out.push(numbers[offset_of(index)]);
                }
            }
            None => {}
        }
    }

    pub(crate) fn present(&self) -> u64 {
        self.present
    }
}

impl IndexMap {
    #[inline]
    pub(crate) fn page(&self, page: u32) -> Option<&NumberPage> {
        self.0.get(page)
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: u32) -> Option<u32> {
        self.page(page_of(index))?.get(index)
    }

    pub(crate) fn insert(&mut self, index: u32, number: u32) {
        let page = self.0.occupy(page_of(index));
        page.present |= bit_of(index);
        page.numbers.get_or_insert_with(|| Box::new([0; PAGE]))[offset_of(index)] = number;
    }

    pub(crate) fn remove(&mut self, index: u32) -> Option<u32> {
        let page = self.0.get_mut(page_of(index))?;
        let number = page.get(index)?;
        page.present &= !bit_of(index);
        if page.present == 0 {
            page.numbers = None;
            if self.0.vacate(page_of(index)) {
                self.0.free_when_idle(page_of(page_of(index)), |_| true);
            }
        }
        Some(number)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_lists_what_is_left_in_order() {
        let mut set = IndexSet::default();
        for index in [u32::MAX, 70, 5, 6] {
            set.insert(index);
        }

        set.remove(5);
        set.remove(70);

        assert_eq!(set.indexes().collect::<Vec<_>>(), [6, u32::MAX]);
        assert_eq!(set.pages_in(0), 1, "the emptied second page is not visited");
    }

    #[test]
    fn a_map_frees_its_pages_once_they_are_empty() {
        let mut map = IndexMap::default();
        map.insert(100, 0);
        map.insert(101, 9);

        assert_eq!(map.remove(100), Some(0));
        assert_eq!((map.get(100), map.get(101)), (None, Some(9)));
        assert_eq!(map.remove(101), Some(9));
        assert!(map.page(page_of(101)).is_none());
    }
}
