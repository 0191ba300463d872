//! The terms of a query, and the cursor that each one moves over its column.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    slice::IterMut,
};

use super::{
    borrows::{Access, Borrows},
    term::sealed::{Fetch, Query, ReadQuery},
};
use crate::{
    bits::{bit_of, offset_of},
    schema::Component,
    world::{
        storage::{Column, Page, Segment, SegmentsMut, SharedJournal, WriteCells},
        types::Registry,
    },
};

/// A query term that matches entities with a `T`, and fetches nothing.
#[derive(Debug)]
pub struct With<T>(PhantomData<T>);

/// A query term that matches entities without a `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

/// A query term that reads `T` where the last [flush](crate::world::World::flush) found it changed.
/// In `step` it matches nothing.
#[derive(Debug)]
pub struct Changed<T>(PhantomData<T>);

/// A component that a query may write. It counts as changed only if it is written.
pub struct Mut<'w, T> {
    value: &'w mut T,
    index: u32,
    writes: WriteCells<'w>,
    journal: SharedJournal<'w, T>,
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: Component> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.journal.note_write(self.writes, self.index, self.value);
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

fn access<T: Component>(registry: &Registry, each: &mut dyn FnMut(Access), write: bool) {
    match registry.column_of::<T>() {
        Some(column) => each(Access { column, write }),
        None => registry.warnings.note_unregistered::<T>("component"),
    }
}

/// Reads a column. `CHANGED` narrows it to what has changed.
pub struct Read<'w, T, const CHANGED: bool> {
    column: Option<&'w Column<T>>,
    segment: Option<&'w Segment<Page<T>>>,
    values: &'w [Option<T>],
}

impl<'w, T: Component, const CHANGED: bool> Read<'w, T, CHANGED> {
    fn new(borrows: &mut Borrows<'w>) -> Self {
        let column = borrows.shared::<T>().and_then(|column| column.typed::<T>());
        Self {
            column: column.filter(|_| !(CHANGED && borrows.in_step())),
            segment: None,
            values: &[],
        }
    }
}

impl<'w, T: Component, const CHANGED: bool> Fetch for Read<'w, T, CHANGED> {
    type Item = &'w T;

    fn segment(&mut self, number: u32) -> u64 {
        self.segment = self.column.and_then(|column| column.segment(number));
        self.segment.map_or(0, |segment| segment.used())
    }

    #[inline]
    fn page(&mut self, number: u32) -> u64 {
        let Some(page) = self.segment.map(|segment| segment.page(number)) else { return 0 };
        self.values = page.values().map_or(&[], |values| values);
        page.present() & if CHANGED { page.changed() } else { !0 }
    }

    #[inline]
    fn get(&mut self, index: u32) -> Option<&'w T> {
        self.values.get(offset_of(index))?.as_ref()
    }
}

/// A slice's items, taken by position in ascending order.
struct Forward<'w, T> {
    rest: IterMut<'w, T>,
    position: usize,
}

impl<'w, T> Forward<'w, T> {
    fn new(items: &'w mut [T]) -> Self {
        Self { rest: items.iter_mut(), position: 0 }
    }

    #[inline]
    fn take(&mut self, position: usize) -> Option<&'w mut T> {
        let skipped = position - std::mem::replace(&mut self.position, position + 1);
        self.rest.nth(skipped)
    }
}

/// Writes a column. Each segment, page and value is split off as the cursor passes it, so that the
/// items can outlive the cursor's position.
pub struct Write<'w, T> {
    journal: Option<SharedJournal<'w, T>>,
    segments: SegmentsMut<'w, Page<T>>,
    pages: Forward<'w, Page<T>>,
    page: Option<&'w mut Page<T>>,
    values: Forward<'w, Option<T>>,
    writes: Option<WriteCells<'w>>,
}

impl<'w, T: Component> Fetch for Write<'w, T> {
    type Item = Mut<'w, T>;

    fn segment(&mut self, number: u32) -> u64 {
        if let Some(segment) = self.segments.take(number) {
            let used = segment.used();
            self.pages = Forward::new(segment.pages_mut());
            return used;
        }
        self.pages = Forward::new(&mut []);
        0
    }

    #[inline]
    fn page(&mut self, number: u32) -> u64 {
        self.page = self.pages.take(offset_of(number));
        self.page.as_ref().map_or(0, |page| page.present())
    }

    fn enter(&mut self, number: u32) {
        if let Some((page, journal)) = self.page.take().zip(self.journal) {
            let (values, writes) = journal.open(number, page);
            self.values = Forward::new(values);
            self.writes = Some(writes);
        }
    }

    #[inline]
    fn get(&mut self, index: u32) -> Option<Mut<'w, T>> {
        let value = self.values.take(offset_of(index))?.as_mut()?;
        Some(Mut { value, index, writes: self.writes?, journal: self.journal? })
    }
}

/// Matches where the inner cursor does, or where it does not, and fetches nothing.
pub struct Filter<F, const WITH: bool>(F);

impl<F: Fetch, const WITH: bool> Fetch for Filter<F, WITH> {
    type Item = ();

    fn segment(&mut self, number: u32) -> u64 {
        self.0.segment(number) | if WITH { 0 } else { !0 }
    }

    fn page(&mut self, number: u32) -> u64 {
        self.0.page(number) ^ if WITH { 0 } else { !0 }
    }

    fn get(&mut self, _index: u32) -> Option<()> {
        Some(())
    }
}

/// Matches everything, and fetches where the inner cursor matches.
pub struct Maybe<F> {
    inner: F,
    matches: u64,
}

impl<F: Fetch> Fetch for Maybe<F> {
    type Item = Option<F::Item>;

    fn segment(&mut self, number: u32) -> u64 {
        self.inner.segment(number);
        !0
    }

    fn page(&mut self, number: u32) -> u64 {
        self.matches = self.inner.page(number);
        !0
    }

    fn enter(&mut self, number: u32) {
        if self.matches != 0 {
            self.inner.enter(number);
        }
    }

    #[inline]
    fn get(&mut self, index: u32) -> Option<Self::Item> {
        let matches = self.matches & bit_of(index) != 0;
        Some(if matches { self.inner.get(index) } else { None })
    }
}

macro_rules! reading_terms {
    ($($term:ty => $item:ty, $fetch:ty, $wrap:expr;)*) => {$(
        impl<T: Component> ReadQuery for $term {}

        impl<T: Component> Query for $term {
            type Item<'w> = $item;
            type Fetch<'w> = $fetch;
            const WRITES: bool = false;

            fn each_access(registry: &Registry, each: &mut dyn FnMut(Access)) {
                access::<T>(registry, each, false);
            }

            fn fetch<'w>(borrows: &mut Borrows<'w>) -> Self::Fetch<'w> {
                $wrap(Read::new(borrows))
            }
        }
    )*};
}

reading_terms! {
    &T => &'w T, Read<'w, T, false>, std::convert::identity;
    Changed<T> => &'w T, Read<'w, T, true>, std::convert::identity;
    With<T> => (), Filter<Read<'w, T, false>, true>, Filter;
    Without<T> => (), Filter<Read<'w, T, false>, false>, Filter;
}

impl<T: Component> Query for &mut T {
    type Item<'w> = Mut<'w, T>;
    type Fetch<'w> = Write<'w, T>;
    const WRITES: bool = true;

    fn each_access(registry: &Registry, each: &mut dyn FnMut(Access)) {
        access::<T>(registry, each, true);
    }

    fn fetch<'w>(borrows: &mut Borrows<'w>) -> Write<'w, T> {
        const { assert!(T::MUTABLE, "this component is only changed by inserting a new value") };
        let column: Option<&mut Column<T>> =
            borrows.unique::<T>().and_then(|column| column.typed_mut::<T>());
        let (segments, journal) = column.map(Column::split_for_writing).unzip();
        Write {
            journal,
            segments: segments.unwrap_or_default(),
            pages: Forward::new(&mut []),
            page: None,
            values: Forward::new(&mut []),
            writes: None,
        }
    }
}

impl<Q: ReadQuery> ReadQuery for Option<Q> {}

impl<Q: Query> Query for Option<Q> {
    type Item<'w> = Option<Q::Item<'w>>;
    type Fetch<'w> = Maybe<Q::Fetch<'w>>;
    const WRITES: bool = Q::WRITES;

    fn each_access(registry: &Registry, each: &mut dyn FnMut(Access)) {
        Q::each_access(registry, each);
    }

    fn fetch<'w>(borrows: &mut Borrows<'w>) -> Self::Fetch<'w> {
        Maybe { inner: Q::fetch(borrows), matches: 0 }
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($head:ident $($tail:ident)*) => { tuples!(@one $head $($tail)*); tuples!($($tail)*); };
    (@one $($term:ident)*) => {
        impl<$($term: ReadQuery),*> ReadQuery for ($($term,)*) {}

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($term: Query),*> Query for ($($term,)*) {
            type Item<'w> = ($($term::Item<'w>,)*);
            type Fetch<'w> = ($($term::Fetch<'w>,)*);
            const WRITES: bool = false $(|| $term::WRITES)*;

            fn each_access(registry: &Registry, each: &mut dyn FnMut(Access)) {
                $($term::each_access(registry, each);)*
            }

            fn fetch<'w>(borrows: &mut Borrows<'w>) -> Self::Fetch<'w> {
                ($($term::fetch(borrows),)*)
            }
        }

        #[allow(non_snake_case, unused_variables)]
        impl<$($term: Fetch),*> Fetch for ($($term,)*) {
            type Item = ($($term::Item,)*);

            fn segment(&mut self, number: u32) -> u64 {
                let ($($term,)*) = self;
                !0 $(& $term.segment(number))*
            }

            #[inline]
            fn page(&mut self, number: u32) -> u64 {
                let ($($term,)*) = self;
                !0 $(& $term.page(number))*
            }

            fn enter(&mut self, number: u32) {
                let ($($term,)*) = self;
                $($term.enter(number);)*
            }

            #[inline]
            fn get(&mut self, index: u32) -> Option<Self::Item> {
                let ($($term,)*) = self;
                Some(($($term.get(index)?,)*))
            }
        }
    };
}
tuples!(A B C D E F G H);
