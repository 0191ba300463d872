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

/// The segments that are still to come, ascending.
pub(in crate::world) struct Segments<'a, P> {
    run: &'a [Segment<P>],
    later_runs: &'a [Vec<Segment<P>>],
}

impl<'a, P> Segments<'a, P> {
    /// Passes over those before `number`.
    #[inline]
    pub(in crate::world) fn skip_to(&mut self, number: u32) {
        if self.run.last().is_none_or(|last| last.number < number) {
            self.later_runs = &self.later_runs[count_runs_before(self.later_runs, number)..];
            self.run = self.later_runs.split_off_first().map_or(&[], Vec::as_slice);
        }
        self.run = &self.run[count_before(self.run, number)..];
    }

    /// The same without all but the next.
    #[inline]
    pub(in crate::world) fn only_next(mut self) -> Self {
        Self { run: self.next().map_or(&[], std::slice::from_ref), later_runs: &[] }
    }
}

impl<'a, P> Iterator for Segments<'a, P> {
    type Item = &'a Segment<P>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.run.is_empty() {
            self.run = self.later_runs.split_off_first()?;
        }
        self.run.split_off_first()
    }
}

/// The same to write to. Each is split off as it is reached, so that it can outlive the cursor.
pub(in crate::world) struct SegmentsMut<'a, P> {
    run: &'a mut [Segment<P>],
    later_runs: &'a mut [Vec<Segment<P>>],
}

impl<P> Default for SegmentsMut<'_, P> {
    fn default() -> Self {
        Self { run: &mut [], later_runs: &mut [] }
    }
}

impl<'a, P> SegmentsMut<'a, P> {
    /// The segment with this number, which is higher than any asked for before.
    pub(in crate::world) fn take(&mut self, number: u32) -> Option<&'a mut Segment<P>> {
        if self.run.last().is_none_or(|last| last.number < number) {
            self.later_runs =
                self.later_runs.split_off_mut(count_runs_before(self.later_runs, number)..)?;
            self.run = self.later_runs.split_off_first_mut()?;
        }
        self.run = self.run.split_off_mut(count_before(self.run, number)..)?;
        if self.run.first()?.number == number { self.run.split_off_first_mut() } else { None }
    }
}

#[inline]
fn count_before<P>(run: &[Segment<P>], number: u32) -> usize {
    run.partition_point(|segment| segment.number < number)
}

/// How many runs end before `number`.
#[inline]
fn count_runs_before<P>(runs: &[Vec<Segment<P>>], number: u32) -> usize {
    runs.partition_point(|run| run.last().is_some_and(|last| last.number < number))
}

/// Segments are kept in sorted runs of bounded length, so that adding or freeing one moves few others.
#[derive(Debug)]
pub(in crate::world::storage) struct Directory<P> {
    /// The run of those below `NEAR`.
    near: Vec<Segment<P>>,
    /// The position in `near` of each number.
    table: Vec<i16>,
    /// A run for each `FAR_RUN` numbers that have any segment. These are searched.
    far: Vec<Vec<Segment<P>>>,
}

/// This many segments cover the first 2²⁶ indexes, where every default range lies.
const NEAR: u32 = 1 << 14;
const FAR_RUN: u32 = 1 << 9;
const VACANT: i16 = -1;

impl<P> Default for Directory<P> {
    fn default() -> Self {
        Self { near: Vec::new(), table: Vec::new(), far: Vec::new() }
    }
}

impl<P> Directory<P> {
    #[inline(always)]
    pub(in crate::world::storage) fn segment(&self, number: u32) -> Option<&Segment<P>> {
        match self.table.get(number as usize) {
            // `VACANT` widens to `usize::MAX`.
            Some(&position) => self.near.get(position as usize),
            None if number < NEAR => None,
            None => self.search(number).map(|(run, position)| &self.far[run][position]),
        }
    }

    #[inline(always)]
    fn segment_mut(&mut self, number: u32) -> Option<&mut Segment<P>> {
        match self.table.get(number as usize) {
            Some(&position) => self.near.get_mut(position as usize),
            None if number < NEAR => None,
            None => self.search(number).map(|(run, position)| &mut self.far[run][position]),
        }
    }

    /// The run of a far segment, and its position there.
    #[inline(never)]
    fn search(&self, number: u32) -> Option<(usize, usize)> {
        let run = self.far_run_of(number).ok()?;
        let position = self.far[run].binary_search_by_key(&number, |segment| segment.number);
        Some((run, position.ok()?))
    }

    /// The run that a far number belongs in, or else where that run would be.
    fn far_run_of(&self, number: u32) -> Result<usize, usize> {
        self.far.binary_search_by_key(&(number / FAR_RUN), |run| run[0].number / FAR_RUN)
    }

    #[inline(always)]
    pub(in crate::world::storage) fn get(&self, page: u32) -> Option<&P> {
        Some(&self.segment(page_of(page))?.pages[offset_of(page)])
    }

    #[inline(always)]
    pub(in crate::world::storage) fn get_mut(&mut self, page: u32) -> Option<&mut P> {
        Some(&mut self.segment_mut(page_of(page))?.pages[offset_of(page)])
    }

    /// The page, made if need be and marked as used.
    #[inline]
    pub(in crate::world::storage) fn occupy(&mut self, page: u32) -> &mut P
    where
        P: Default,
    {
        let segment = match self.table.get(page_of(page) as usize) {
            Some(&position) if position != VACANT => &mut self.near[position as usize],
            _ => self.find_or_add(page_of(page)),
        };
        segment.used |= bit_of(page);
        &mut segment.pages[offset_of(page)]
    }

    #[cold]
    fn find_or_add(&mut self, number: u32) -> &mut Segment<P>
    where
        P: Default,
    {
        let new = || {
            let pages = Box::new(std::array::from_fn(|_| P::default()));
            Segment { number, used: 0, pages }
        };
        if number < NEAR {
            let position = count_before(&self.near, number);
            self.near.insert(position, new());
            self.table.resize(self.table.len().max(number as usize + 1), VACANT);
            self.renumber_from(position);
            return &mut self.near[position];
        }
        let run = self.far_run_of(number).unwrap_or_else(|run| {
            self.far.insert(run, Vec::new());
            run
        });
        let run = &mut self.far[run];
        let position = count_before(run, number);
        if run.get(position).is_none_or(|segment| segment.number != number) {
            run.insert(position, new());
        }
        &mut run[position]
    }

    fn renumber_from(&mut self, first: usize) {
        for (position, segment) in (first as i16..).zip(&self.near[first..]) {
            self.table[segment.number as usize] = position;
        }
    }

    /// Marks the page as unused, and returns whether that leaves its whole segment so.
    pub(in crate::world::storage) fn vacate(&mut self, page: u32) -> bool {
        let Some(segment) = self.segment_mut(page_of(page)) else { return false };
        segment.used &= !bit_of(page);
        segment.used == 0
    }

    /// Frees a segment whose pages are all unused, once all are `idle` too. Returns whether it still
    /// waits for that.
    pub(in crate::world::storage) fn free_when_idle(
        &mut self,
        number: u32,
        idle: impl Fn(&P) -> bool,
    ) -> bool {
        let Some(segment) = self.segment(number).filter(|segment| segment.used == 0) else {
            return false;
        };
        if !segment.pages.iter().all(idle) {
            return true;
        }
        if let Some(position) = self.table.get_mut(number as usize) {
            let position = std::mem::replace(position, VACANT) as usize;
            self.near.remove(position);
            self.renumber_from(position);
        } else if let Some((run, position)) = self.search(number) {
            self.far[run].remove(position);
            if self.far[run].is_empty() {
                self.far.remove(run);
            }
        }
        false
    }

    #[inline]
    pub(in crate::world::storage) fn segments(&self) -> Segments<'_, P> {
        Segments { run: &self.near, later_runs: &self.far }
    }

    #[inline]
    pub(in crate::world::storage) fn segments_mut(&mut self) -> SegmentsMut<'_, P> {
        SegmentsMut { run: &mut self.near, later_runs: &mut self.far }
    }

    /// The used pages, ascending.
    pub(in crate::world::storage) fn iter(&self) -> impl Iterator<Item = (u32, &P)> {
        self.segments().flat_map(|segment| {
            indexes(segment.number, segment.used)
                .map(|page| (page, &segment.pages[offset_of(page)]))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Beyond the table, so that it is found by searching.
    const FAR_PAGE: u32 = (NEAR + 5) * PAGE as u32;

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
    fn cursors_and_freeing_cross_from_run_to_run() {
        let numbers = [NEAR + 3 * FAR_RUN, 2, NEAR + 1, NEAR + FAR_RUN, NEAR, 9];
        let mut directory = with_pages(&numbers.map(|number| number * PAGE as u32));
        directory.vacate((NEAR + FAR_RUN) * PAGE as u32);
        directory.free_when_idle(NEAR + FAR_RUN, |_| true);

        let mut writer = directory.segments_mut();
        let asked = [1, 9, 10, NEAR + 1, NEAR + FAR_RUN, NEAR + 3 * FAR_RUN, NEAR + 9 * FAR_RUN];
        let taken = asked.map(|number| writer.take(number).is_some());
        assert_eq!(taken, [false, true, false, true, false, true, false]);

        let mut reader = directory.segments();
        reader.skip_to(NEAR + 1);
        assert_eq!(Vec::from_iter(reader.map(Segment::number)), [NEAR + 1, NEAR + 3 * FAR_RUN]);
    }

    #[test]
    fn only_segments_that_are_unused_and_idle_are_freed() {
        let mut directory = with_pages(&[3, 64, 700]);
        directory.vacate(3);
        directory.vacate(64);

        let waits = [0, 1, 10].map(|number| directory.free_when_idle(number, |&page| page != 64));

        assert_eq!(waits, [false, true, false]);
        assert_eq!(directory.get(3), None);
        assert_eq!(directory.get(64), Some(&64));
        assert_eq!(directory.get(700), Some(&700));
    }
}
