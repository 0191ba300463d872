//! Queries: the walk over pages whose masks intersect, in id order.

pub(super) mod fetch;

use smallvec::SmallVec;

use self::sealed::{Access, Fetch};
use super::{
    AnyColumn, Audience, ColumnId, IndexSet, Life, Registry, World, storage::directory::Group,
    storage::page::Page,
};
use crate::{
    bits::{PAGE, bit_of, offset_of, page_of},
    id::{Entity, is_construct},
};

/// What a query asks of each entity: `&T`, `&mut T`, `Option` of a query, [`With`](super::With),
/// [`Without`](super::Without), [`Changed`](super::Changed), or a tuple of up to eight of these.
pub trait Query: sealed::Query {}

impl<Q: sealed::Query> Query for Q {}

/// A query that writes nothing.
pub trait ReadQuery: Query + sealed::ReadQuery {}

impl<Q: sealed::ReadQuery> ReadQuery for Q {}

pub(super) mod sealed {
    use super::{Borrows, ColumnId, Registry};

    pub struct Access {
        pub(in crate::world) column: ColumnId,
        pub(in crate::world) write: bool,
    }

    pub trait Query {
        type Item<'w>;
        type Fetch<'w>: Fetch<Item = Self::Item<'w>>;
        const WRITES: bool;

        fn each_access(registry: &Registry, each: &mut dyn FnMut(Access));
        fn fetch<'w>(borrows: &mut Borrows<'w>) -> Self::Fetch<'w>;
    }

    pub trait ReadQuery: Query {}

    /// A cursor that only moves forward.
    pub trait Fetch {
        type Item;

        /// Moves to a group, and returns the pages that may match.
        fn group(&mut self, number: u32) -> u64;
        /// Moves to a page of that group, and returns the entries that match.
        fn page(&mut self, number: u32) -> u64;
        /// Called before the first `get` in a page.
        fn enter(&mut self, _number: u32) {}
        fn get(&mut self, index: u32) -> Option<Self::Item>;
    }
}

enum Borrow<'w> {
    Shared(&'w dyn AnyColumn),
    Unique(&'w mut dyn AnyColumn),
    Taken,
}

/// The columns of one query, split off from the world.
pub struct Borrows<'w> {
    registry: &'w Registry,
    columns: SmallVec<[(ColumnId, Borrow<'w>); 8]>,
    pub(super) in_step: bool,
}

impl<'w> Borrows<'w> {
    fn find<T: 'static>(&mut self) -> Option<&mut Borrow<'w>> {
        let id = self.registry.column_of::<T>()?;
        let hidden = self.in_step && self.registry.info(id).audience == Audience::Local;
        let (_, borrow) = self.columns.iter_mut().find(|(other, _)| *other == id && !hidden)?;
        Some(borrow)
    }

    pub(super) fn shared<T: 'static>(&mut self) -> Option<&'w dyn AnyColumn> {
        match self.find::<T>()? {
            Borrow::Shared(column) => Some(*column),
            _ => conflict::<T>(),
        }
    }

    pub(super) fn unique<T: 'static>(&mut self) -> Option<&'w mut dyn AnyColumn> {
        match std::mem::replace(self.find::<T>()?, Borrow::Taken) {
            Borrow::Unique(column) => Some(column),
            _ => conflict::<T>(),
        }
    }
}

fn conflict<T>() -> ! {
    panic!("a query that writes {} cannot name it twice", std::any::type_name::<T>())
}

/// The entities that match a query, each with its item, in id order.
pub struct QueryIter<'w, Q: Query> {
    fetch: Q::Fetch<'w>,
    groups: std::slice::Iter<'w, Group<Page<Life>>>,
    /// If set, only these indexes match.
    only: Option<&'w IndexSet>,
    group: Option<&'w Group<Page<Life>>>,
    pages_left: u64,
    page: u32,
    lives: &'w [Option<Life>; PAGE],
    entries_left: u64,
}

impl<Q: Query> std::fmt::Debug for QueryIter<'_, Q> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

impl<'w, Q: Query> QueryIter<'w, Q> {
    fn new(
        mut borrows: Borrows<'w>,
        groups: &'w [Group<Page<Life>>],
        only: Option<&'w IndexSet>,
    ) -> Self {
        let (fetch, groups, lives) = (Q::fetch(&mut borrows), groups.iter(), &[None; PAGE]);
        Self { fetch, groups, only, group: None, pages_left: 0, page: 0, lives, entries_left: 0 }
    }

    fn next_group(&mut self) -> Option<()> {
        let group = self.groups.next().filter(|group| !is_construct(group.number << 12))?;
        let allowed = |only: &IndexSet| only.group(group.number).map_or(0, |group| group.used);
        self.pages_left = group.used & self.only.map_or(!0, allowed);
        if self.pages_left != 0 {
            self.pages_left &= self.fetch.group(group.number);
        }
        self.group = Some(group);
        Some(())
    }

    /// Moves to the next page, and keeps the entries in `wanted` that match.
    fn next_page(&mut self, wanted: u64) -> Option<()> {
        while self.pages_left == 0 {
            self.next_group()?;
        }
        let group = self.group?;
        self.page = group.number << 6 | self.pages_left.trailing_zeros();
        self.pages_left &= self.pages_left - 1;
        let lives = &group.pages[offset_of(self.page)];
        let allowed = self.only.map_or(!0, |only| only.mask(self.page));
        self.entries_left = wanted & allowed & lives.present & self.fetch.page(self.page);
        if let Some(lives) = lives.values.as_deref().filter(|_| self.entries_left != 0) {
            self.lives = lives;
            self.fetch.enter(self.page);
        }
        Some(())
    }

    fn only_one(mut self, entity: Entity) -> Option<Q::Item<'w>> {
        let (page, groups) = (page_of(entity.index()), self.groups.as_slice());
        let position = groups.binary_search_by_key(&page_of(page), |group| group.number).ok()?;
        self.groups = groups[position..=position].iter();
        self.next_group()?;
        self.pages_left &= bit_of(page);
        self.next_page(bit_of(entity.index()))?;
        self.next().filter(|(found, _)| *found == entity).map(|(_, item)| item)
    }
}

impl<'w, Q: Query> Iterator for QueryIter<'w, Q> {
    type Item = (Entity, Q::Item<'w>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.entries_left == 0 {
            self.next_page(!0)?;
        }
        let index = self.page << 6 | self.entries_left.trailing_zeros();
        self.entries_left &= self.entries_left - 1;
        let life = self.lives[offset_of(index)]?;
        Some((Entity::new(index, life.version), self.fetch.get(index)?))
    }
}

impl World {
    /// Each entity that matches `Q`, with its components, in id order.
    ///
    /// In an Owner's `step`, a query that writes matches Predicted entities only.
    ///
    /// # Panics
    /// If `Q` writes a component and names it a second time.
    pub fn query<Q: Query>(&mut self) -> QueryIter<'_, Q> {
        let mut accesses: SmallVec<[Access; 8]> = SmallVec::new();
        Q::each_access(&self.registry, &mut |access| accesses.push(access));
        accesses.sort_unstable_by_key(|access| (access.column.0, !access.write));
        accesses.dedup_by_key(|access| access.column);

        let (mut rest, mut position) = (self.columns.iter_mut(), 0);
        let borrow = |Access { column: id, write }| {
            let column = rest.nth((id.0 - position) as usize)?;
            position = id.0 + 1;
            Some((id, if write { Borrow::Unique(column) } else { Borrow::Shared(column) }))
        };
        let columns = accesses.into_iter().filter_map(borrow).collect();
        let borrows = Borrows { registry: &self.registry, columns, in_step: self.in_step };
        let only = self.predicted.as_ref().filter(|_| Q::WRITES && self.in_step);
        QueryIter::new(borrows, self.lives.alive.pages.groups(), only)
    }

    /// Like [`World::query`] for a query that only reads, so that loops can nest.
    pub fn read<Q: ReadQuery>(&self) -> QueryIter<'_, Q> {
        let mut columns = SmallVec::new();
        Q::each_access(&self.registry, &mut |Access { column, .. }| {
            columns.push((column, Borrow::Shared(self.any_column(column))));
        });
        let borrows = Borrows { registry: &self.registry, columns, in_step: self.in_step };
        QueryIter::new(borrows, self.lives.alive.pages.groups(), None)
    }

    /// Several components of one entity at once, if it matches `Q`.
    pub fn query_one<Q: Query>(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        self.query::<Q>().only_one(entity)
    }
}
