//! The walk itself: segment by segment, page by page, entry by entry.

use super::{
    borrows::{Access, Accesses, Borrows},
    term::{Query, ReadQuery, sealed::Fetch},
};
use crate::{
    bits::{PAGE, bit_of, offset_of, page_of},
    id::{Entity, is_construct},
    world::{
        World,
        storage::{IndexSet, Life, Page, Segment, Segments},
    },
};

/// The entities that match a query, each with its item, in id order.
pub struct QueryIter<'w, Q: Query> {
    fetch: Q::Fetch<'w>,
    /// The segments of living entities that are still to come.
    segments: Segments<'w, Page<Life>>,
    /// If set, only these indexes match.
    only: Option<&'w IndexSet>,
    segment: Option<&'w Segment<Page<Life>>>,
    /// The pages of `segment` that are still to come.
    pages_left: u64,
    page: u32,
    lives: &'w [Option<Life>; PAGE],
    /// The matching entries of `page` that are still to come.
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
        segments: Segments<'w, Page<Life>>,
        only: Option<&'w IndexSet>,
    ) -> Self {
        Self {
            fetch: Q::fetch(&mut borrows),
            segments,
            only,
            segment: None,
            pages_left: 0,
            page: 0,
            lives: &[None; PAGE],
            entries_left: 0,
        }
    }

    /// Moves to the next segment. Constructs lie above every entity, so the walk ends at them.
    fn next_segment(&mut self) -> Option<()> {
        let segment =
            self.segments.next().filter(|segment| !is_construct(segment.number() << 12))?;
        let allowed = self.only.map_or(!0, |only| only.pages_in(segment.number()));
        self.pages_left = segment.used() & allowed;
        if self.pages_left != 0 {
            self.pages_left &= self.fetch.segment(segment.number());
        }
        self.segment = Some(segment);
        Some(())
    }

    /// Moves to the next page, and keeps the entries in `wanted` that match.
    fn next_page(&mut self, wanted: u64) -> Option<()> {
        while self.pages_left == 0 {
            self.next_segment()?;
        }
        let segment = self.segment?;
        self.page = segment.number() << 6 | self.pages_left.trailing_zeros();
        self.pages_left &= self.pages_left - 1;
        let lives = segment.page(self.page);
        let allowed = self.only.map_or(!0, |only| only.mask(self.page));
        self.entries_left = wanted & allowed & lives.present() & self.fetch.page(self.page);
        if let Some(lives) = lives.values().filter(|_| self.entries_left != 0) {
            self.lives = lives;
            self.fetch.enter(self.page);
        }
        Some(())
    }

    /// The item of one entity, found without a walk.
    fn only_one(mut self, entity: Entity) -> Option<Q::Item<'w>> {
        let page = page_of(entity.index());
        self.segments.skip_to(page_of(page));
        self.segments = self.segments.only_next();
        self.next_segment()?;
        self.pages_left &= bit_of(page);
        self.next_page(bit_of(entity.index()))?;
        self.next().filter(|(found, _)| *found == entity).map(|(_, item)| item)
    }
}

impl<'w, Q: Query> QueryIter<'w, Q> {
    /// Walks on to one entity, and gives its item. Each call must ask for a higher index than the last.
    fn seek(&mut self, entity: Entity) -> Option<Q::Item<'w>> {
        let page = page_of(entity.index());
        let is_in_segment = self.segment.is_some_and(|segment| segment.number() == page_of(page));
        if !is_in_segment {
            self.segments.skip_to(page_of(page));
            self.next_segment()?;
            self.segment.filter(|segment| segment.number() == page_of(page))?;
        }
        if !is_in_segment || self.page != page {
            self.pages_left = from_bit(self.pages_left, bit_of(page))?;
            self.next_page(!0)?;
        }
        self.entries_left = from_bit(self.entries_left, bit_of(entity.index()))?;
        self.next().filter(|(found, _)| *found == entity).map(|(_, item)| item)
    }
}

/// A mask without what is below `bit`, if it has that bit.
fn from_bit(mask: u64, bit: u64) -> Option<u64> {
    (mask & bit != 0).then_some(mask & !(bit - 1))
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
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ship = world.spawn((Position(Vec2::ZERO), Health(3)))?;
    /// for (_, (mut position, ())) in world.query::<(&mut Position, Without<Bullet>)>() {
    ///     position.0.x += 1.0;
    /// }
    /// assert_eq!(world.get(ship), Some(&Position(Vec2::X)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn query<Q: Query>(&mut self) -> QueryIter<'_, Q> {
        let mut accesses = Accesses::new();
        Q::each_access(&self.registry, &mut |access| accesses.push(access));
        let mut borrows = Borrows::new(&self.registry, self.position.in_step());
        borrows.add_all(&mut self.components, accesses);
        let only = self.predicted.as_ref().filter(|_| Q::WRITES && self.position.in_step());
        QueryIter::new(borrows, self.lives.segments(), only)
    }

    /// Like [`World::query`] for a query that only reads, so that loops can nest.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// for (ship, (position, _)) in world.read::<(&Position, &Health)>() {
    ///     for (bullet, (at, _)) in world.read::<(&Position, &Bullet)>() {
    ///         if at.0.distance(position.0) < 0.5 {
    ///             println!("{bullet} hits {ship}");
    ///         }
    ///     }
    /// }
    /// ```
    pub fn read<Q: ReadQuery>(&self) -> QueryIter<'_, Q> {
        let mut borrows = Borrows::new(&self.registry, self.position.in_step());
        Q::each_access(&self.registry, &mut |Access { column, .. }| {
            borrows.add_shared(&self.components, column);
        });
        QueryIter::new(borrows, self.lives.segments(), None)
    }

    /// Several components of one entity at once, if it matches `Q`.
    pub fn query_one<Q: Query>(&mut self, entity: Entity) -> Option<Q::Item<'_>> {
        self.query::<Q>().only_one(entity)
    }

    /// The components of several entities at once, which can all be written. It is `None` unless
    /// each matches `Q` and no two are the same.
    ///
    /// ```
    /// # use revenant::{Component, World};
    /// # #[derive(Component, Clone)] struct Gold(u32);
    /// # let mut world = World::new();
    /// # world.component::<Gold>();
    /// let (buyer, seller) = (world.spawn(Gold(10))?, world.spawn(Gold(0))?);
    /// if let Some([mut from, mut to]) = world.query_many::<&mut Gold, 2>([buyer, seller]) {
    ///     to.0 += std::mem::take(&mut from.0);
    /// }
    /// assert_eq!(world.get::<Gold>(seller).map(|gold| gold.0), Some(10));
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn query_many<Q: Query, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Option<[Q::Item<'_>; N]> {
        let mut order: [usize; N] = std::array::from_fn(|position| position);
        order.sort_unstable_by_key(|&position| entities[position].index());
        let mut walk = self.query::<Q>();
        let mut items: [Option<Q::Item<'_>>; N] = std::array::from_fn(|_| None);
        for position in order {
            items[position] = Some(walk.seek(entities[position])?);
        }
        Some(items.map(|item| item.expect("each position has been filled")))
    }

    /// Whether the last flush found a change to any component that the query names.
    /// In `step`, which must not depend on when updates happen, it is always false.
    pub fn changed<Q: Query>(&self) -> bool {
        let mut changed = false;
        Q::each_access(&self.registry, &mut |Access { column, .. }| {
            changed |= self.components.any(column).has_changes();
        });
        changed && !self.position.in_step()
    }
}
