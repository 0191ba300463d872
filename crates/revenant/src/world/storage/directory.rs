//! A sparse map from page number to page, which iterates in order.
//!
//! Pages come in groups of 64. Memory follows the groups in use and not the size of their
//! numbers, so any 32-bit index is as cheap as any other.

use crate::bits::{PAGE, bit_of, indexes, offset_of, page_of};

#[derive(Debug)]
pub(crate) struct Group<P> {
    pub(crate) number: u32,
    /// The pages that hold something, as their user defines it.
    pub(crate) used: u64,
    pub(crate) pages: Box<[P; PAGE]>,
}

#[derive(Debug)]
pub(crate) struct Directory<P> {
    /// Sorted by number.
    groups: Vec<Group<P>>,
    /// The position in `groups` of each number below `DIRECT`. Higher ones are searched for.
    table: Vec<i16>,
}

/// This many groups cover the first 2²⁶ indexes, where every default range lies.
const DIRECT: u32 = 1 << 14;
const VACANT: i16 = -1;

impl<P> Default for Directory<P> {
    fn default() -> Self {
        Self { groups: Vec::new(), table: Vec::new() }
    }
}

impl<P> Directory<P> {
    /// Where a group is. Any position past the end means that it is not there.
    #[inline(always)]
    fn position(&self, number: u32) -> usize {
        match self.table.get(number as usize) {
            Some(&position) => position as usize,
            None if number < DIRECT => usize::MAX,
            None => self.search(number),
        }
    }

    #[inline(never)]
    fn search(&self, number: u32) -> usize {
        self.groups.binary_search_by_key(&number, |group| group.number).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    pub(crate) fn group(&self, number: u32) -> Option<&Group<P>> {
        self.groups.get(self.position(number))
    }

    #[inline(always)]
    pub(crate) fn group_mut(&mut self, number: u32) -> Option<&mut Group<P>> {
        let position = self.position(number);
        self.groups.get_mut(position)
    }

    #[inline(always)]
    pub(crate) fn get(&self, page: u32) -> Option<&P> {
        Some(&self.group(page_of(page))?.pages[offset_of(page)])
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, page: u32) -> Option<&mut P> {
        Some(&mut self.group_mut(page_of(page))?.pages[offset_of(page)])
    }

    /// The page, made if need be and marked as used.
    #[inline]
    pub(crate) fn occupy(&mut self, page: u32) -> &mut P
    where
        P: Default,
    {
        let position = self.position(page_of(page));
        let position =
            if position < self.groups.len() { position } else { self.grow(page_of(page)) };
        let group = &mut self.groups[position];
        group.used |= bit_of(page);
        &mut group.pages[offset_of(page)]
    }

    /// Marks the page as unused.
    pub(crate) fn vacate(&mut self, page: u32) {
        if let Some(group) = self.group_mut(page_of(page)) {
            group.used &= !bit_of(page);
        }
    }

    #[cold]
    fn grow(&mut self, number: u32) -> usize
    where
        P: Default,
    {
        let position = self.groups.partition_point(|group| group.number < number);
        let pages = Box::new(std::array::from_fn(|_| P::default()));
        self.groups.insert(position, Group { number, used: 0, pages });
        self.index();
        position
    }

    /// Frees each group whose pages are all unused and all `idle`.
    pub(crate) fn shrink(&mut self, idle: impl Fn(&P) -> bool) {
        let before = self.groups.len();
        self.groups.retain(|group| group.used != 0 || !group.pages.iter().all(&idle));
        if self.groups.len() < before {
            self.index();
        }
    }

    fn index(&mut self) {
        let direct = &self.groups[..self.groups.partition_point(|group| group.number < DIRECT)];
        self.table.clear();
        self.table.resize(direct.last().map_or(0, |group| group.number as usize + 1), VACANT);
        for (position, group) in (0..).zip(direct) {
            self.table[group.number as usize] = position;
        }
    }

    pub(crate) fn groups(&self) -> &[Group<P>] {
        &self.groups
    }

    pub(crate) fn groups_mut(&mut self) -> &mut [Group<P>] {
        &mut self.groups
    }

    /// The used pages, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &P)> {
        self.groups.iter().flat_map(|group| {
            indexes(group.number, group.used).map(|page| (page, &group.pages[offset_of(page)]))
        })
    }
}

/// A sparse set of indexes.
pub(crate) type IndexSet = Directory<u64>;

impl IndexSet {
    #[inline]
    pub(crate) fn mask(&self, page: u32) -> u64 {
        self.get(page).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn contains(&self, index: u32) -> bool {
        self.mask(page_of(index)) & bit_of(index) != 0
    }

    pub(crate) fn insert(&mut self, index: u32) {
        *self.occupy(page_of(index)) |= bit_of(index);
    }

    pub(crate) fn remove(&mut self, index: u32) {
        if let Some(mask) = self.get_mut(page_of(index)) {
            *mask &= !bit_of(index);
            if *mask == 0 {
                self.vacate(page_of(index));
            }
        }
    }

    pub(crate) fn indexes(&self) -> impl Iterator<Item = u32> {
        self.iter().flat_map(|(page, &mask)| indexes(page, mask))
    }
}

/// A sparse map from index to a number.
#[derive(Debug, Default)]
pub(crate) struct IndexMap(Directory<NumberPage>);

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
        match &self.numbers {
            Some(numbers) if mask == !0 => out.extend_from_slice(&**numbers),
            Some(numbers) => indexes(0, mask).for_each(|index| out.push(numbers[offset_of(index)])),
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
            self.0.vacate(page_of(index));
            if self.0.group(page_of(page_of(index))).is_some_and(|group| group.used == 0) {
                self.0.shrink(|_| true);
            }
        }
        Some(number)
    }
}
