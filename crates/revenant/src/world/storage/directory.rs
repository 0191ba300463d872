//! A sparse map from page number to page, which iterates in order.
//!
//! Pages are allocated 64 at a time, as a segment. Memory follows the segments in use and not the
//! size of their numbers, so any 32-bit index is as cheap as any other.

use crate::bits::{PAGE, bit_of, indexes, offset_of, page_of};

/// Sixty-four neighbouring pages.
#[derive(Debug)]
pub(in crate::world) struct Segment<P> {
    number: u32,
    used: u64,
    pages: Box<[P; PAGE]>,
}

impl<P> Segment<P> {
    #[inline(always)]
    pub(in crate::world) fn number(&self) -> u32 {
        self.number
    }

    /// A bit for each page that has been occupied and not vacated.
    #[inline(always)]
    pub(in crate::world) fn used(&self) -> u64 {
        self.used
    }

    /// The page with this number, which lies in this segment.
    #[inline(always)]
    pub(in crate::world) fn page(&self, page: u32) -> &P {
        &self.pages[offset_of(page)]
    }

    #[inline(always)]
    pub(in crate::world) fn pages_mut(&mut self) -> &mut [P] {
        &mut *self.pages
    }
}

#[derive(Debug)]
pub(super) struct Directory<P> {
    /// Sorted by number.
    segments: Vec<Segment<P>>,
    /// The position in `segments` of each number below `DIRECT`. Higher ones are searched for.
    table: Vec<i16>,
}

/// This many segments cover the first 2²⁶ indexes, where every default range lies.
const DIRECT: u32 = 1 << 14;
const VACANT: i16 = -1;

impl<P> Default for Directory<P> {
    fn default() -> Self {
        Self { segments: Vec::new(), table: Vec::new() }
    }
}

impl<P> Directory<P> {
    /// Where a segment is. Any position past the end means that it is not there.
    #[inline(always)]
    fn position(&self, number: u32) -> usize {
        match self.table.get(number as usize) {
            // `VACANT` widens to `usize::MAX`.
            Some(&position) => position as usize,
            None if number < DIRECT => usize::MAX,
            None => self.search(number),
        }
    }

    #[inline(never)]
    fn search(&self, number: u32) -> usize {
        self.segments.binary_search_by_key(&number, |segment| segment.number).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub(super) fn segment(&self, number: u32) -> Option<&Segment<P>> {
        self.segments.get(self.position(number))
    }

    #[inline(always)]
    fn segment_mut(&mut self, number: u32) -> Option<&mut Segment<P>> {
        let position = self.position(number);
        self.segments.get_mut(position)
    }

    #[inline(always)]
    pub(super) fn get(&self, page: u32) -> Option<&P> {
        Some(&self.segment(page_of(page))?.pages[offset_of(page)])
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self, page: u32) -> Option<&mut P> {
        Some(&mut self.segment_mut(page_of(page))?.pages[offset_of(page)])
    }

    /// The page, made if need be and marked as used.
    #[inline]
    pub(super) fn occupy(&mut self, page: u32) -> &mut P
    where
        P: Default,
    {
        let position = self.position(page_of(page));
        let position =
            if position < self.segments.len() { position } else { self.grow(page_of(page)) };
        let segment = &mut self.segments[position];
        segment.used |= bit_of(page);
        &mut segment.pages[offset_of(page)]
    }

    /// Marks the page as unused.
    pub(super) fn vacate(&mut self, page: u32) {
        if let Some(segment) = self.segment_mut(page_of(page)) {
            segment.used &= !bit_of(page);
        }
    }

    /// Whether the page's segment is allocated though none of its pages is used.
    pub(super) fn is_in_unused_segment(&self, page: u32) -> bool {
        self.segment(page_of(page)).is_some_and(|segment| segment.used == 0)
    }

    #[cold]
    fn grow(&mut self, number: u32) -> usize
    where
        P: Default,
    {
        let position = self.segments.partition_point(|segment| segment.number < number);
        let pages = Box::new(std::array::from_fn(|_| P::default()));
        self.segments.insert(position, Segment { number, used: 0, pages });
        self.rebuild_table();
        position
    }

    /// Frees each segment whose pages are all unused and all `idle`.
    pub(super) fn shrink(&mut self, idle: impl Fn(&P) -> bool) {
        let before = self.segments.len();
        self.segments.retain(|segment| segment.used != 0 || !segment.pages.iter().all(&idle));
        if self.segments.len() < before {
            self.rebuild_table();
        }
    }

    fn rebuild_table(&mut self) {
        debug_assert!(self.segments.is_sorted_by(|a, b| a.number < b.number));
        let direct =
            &self.segments[..self.segments.partition_point(|segment| segment.number < DIRECT)];
        self.table.clear();
        self.table.resize(direct.last().map_or(0, |segment| segment.number as usize + 1), VACANT);
        for (position, segment) in (0..).zip(direct) {
            self.table[segment.number as usize] = position;
        }
    }

    pub(super) fn segments(&self) -> &[Segment<P>] {
        &self.segments
    }

    pub(super) fn segments_mut(&mut self) -> &mut [Segment<P>] {
        &mut self.segments
    }

    /// The used pages, ascending.
    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &P)> {
        self.segments.iter().flat_map(|segment| {
            indexes(segment.number, segment.used)
                .map(|page| (page, &segment.pages[offset_of(page)]))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Beyond the table, so that it is found by searching.
    const FAR_PAGE: u32 = (DIRECT + 5) * PAGE as u32;

    fn with_pages(pages: &[u32]) -> Directory<u32> {
        let mut directory = Directory::default();
        for &page in pages {
            *directory.occupy(page) = page;
        }
        directory
    }

    #[test]
    fn pages_are_found_and_listed_in_order_however_they_were_added() {
        let directory = with_pages(&[FAR_PAGE, 700, 3, 64]);

        let listed: Vec<u32> = directory.iter().map(|(number, _)| number).collect();
        assert_eq!(listed, [3, 64, 700, FAR_PAGE]);
        for page in listed {
            assert_eq!(directory.get(page), Some(&page));
        }
        for absent in [200, 5000, FAR_PAGE + 64] {
            assert_eq!(directory.get(absent), None);
        }
    }

    #[test]
    fn shrinking_frees_only_segments_that_are_unused_and_idle() {
        let mut directory = with_pages(&[3, 64, 700]);
        directory.vacate(3);
        directory.vacate(64);

        directory.shrink(|&page| page != 64);

        assert_eq!(directory.get(3), None);
        assert_eq!(directory.get(64), Some(&64));
        assert_eq!(directory.get(700), Some(&700));
    }
}
