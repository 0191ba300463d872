//! What a query is made of: the traits that every term implements.

/// What a query asks of each entity: `&T`, `&mut T`, `Option` of a query, [`With`](super::With),
/// [`Without`](super::Without), [`Changed`](super::Changed), or a tuple of up to eight of these.
pub trait Query: sealed::Query {}

impl<Q: sealed::Query> Query for Q {}

/// A query that writes nothing.
pub trait ReadQuery: Query + sealed::ReadQuery {}

impl<Q: sealed::ReadQuery> ReadQuery for Q {}

pub(super) mod sealed {
    use crate::world::{
        query::borrows::{Access, Borrows},
        types::Registry,
    };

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

        /// Moves to a segment, and returns the pages that may match.
        fn segment(&mut self, number: u32) -> u64;
        /// Moves to a page of that segment, and returns the entries that match.
        fn page(&mut self, number: u32) -> u64;
        /// Called before the first `get` in a page.
        fn enter(&mut self, _number: u32) {}
        fn get(&mut self, index: u32) -> Option<Self::Item>;
    }
}
