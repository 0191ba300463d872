//! A world's columns, and the way from a type to its column that every `get` takes.
//!
//! This holds the library's only `unsafe`. A checked downcast is a call through a vtable, which
//! costs a quarter of a `get_mut`, and here the type has been compared already.

use std::{any::TypeId, hash::BuildHasher, slice::IterMut, sync::Arc};

use rustc_hash::FxBuildHasher;

use super::{
    coding::codec::Derived,
    coding::described::Described,
    column::Column,
    erased::{AnyColumn, Coded},
};
use crate::{
    schema::{Component, RuntimeType},
    world::types::ColumnId,
};

const SHORTCUTS: usize = 128;

type Typed<T> = Coded<Derived<T>>;

/// Columns are only ever added, and none is replaced: callers get `&mut dyn AnyColumn`, never the
/// box. So a shortcut, once made, always names a `Typed<T>` of its type.
pub(super) struct Columns {
    all: Vec<Box<dyn AnyColumn>>,
    /// The column of each type that was first to hash here. A known type's place is a constant.
    shortcuts: Box<[(TypeId, ColumnId); SHORTCUTS]>,
}

/// The type of no component, for a place without a shortcut.
enum Vacant {}

#[inline(always)]
fn place<T: 'static>() -> usize {
    FxBuildHasher.hash_one(TypeId::of::<T>()) as usize % SHORTCUTS
}

impl Columns {
    pub(super) fn new() -> Self {
        Self {
            all: Vec::new(),
            shortcuts: Box::new([(TypeId::of::<Vacant>(), ColumnId(0)); SHORTCUTS]),
        }
    }

    pub(super) fn add<T: Component>(&mut self) {
        let shortcut = &mut self.shortcuts[place::<T>()];
        if shortcut.0 == TypeId::of::<Vacant>() {
            *shortcut = (TypeId::of::<T>(), ColumnId(self.all.len() as u32));
        }
        self.all.push(Box::new(Typed::<T>::new(Derived::CODEC)));
    }

    /// Adds a column with the smallest cells that hold the type.
    pub(super) fn add_described(&mut self, described: &RuntimeType) {
        self.all.push(match described.size() {
            Some(0..=8) => Box::new(Coded::new(Described::<[u8; 8]>::new(described))),
            Some(9..=16) => Box::new(Coded::new(Described::<[u8; 16]>::new(described))),
            Some(17..=32) => Box::new(Coded::new(Described::<[u8; 32]>::new(described))),
            Some(33..=64) => Box::new(Coded::new(Described::<[u8; 64]>::new(described))),
            _ => Box::new(Coded::new(Described::<Arc<[u8]>>::new(described))),
        });
    }

    /// The id of `T`'s column, if it has a shortcut.
    #[inline(always)]
    pub(super) fn shortcut<T: Component>(&self) -> Option<ColumnId> {
        let (type_id, id) = self.shortcuts[place::<T>()];
        (type_id == TypeId::of::<T>()).then_some(id)
    }

    /// The column `id`, if it is one of `T`.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn typed<T: Component>(&self, id: ColumnId) -> Option<&Column<T>> {
        let column: &dyn AnyColumn = &**self.all.get(id.0 as usize)?;
        if self.shortcut::<T>() != Some(id) {
            return column.typed();
        }
        // SAFETY: `add::<T>` made this shortcut as it pushed a `Typed<T>` at `id`.
        Some(&unsafe { &*std::ptr::from_ref(column).cast::<Typed<T>>() }.column)
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn typed_mut<T: Component>(&mut self, id: ColumnId) -> Option<&mut Column<T>> {
        let has_shortcut = self.shortcut::<T>() == Some(id);
        let column: &mut dyn AnyColumn = &mut **self.all.get_mut(id.0 as usize)?;
        if !has_shortcut {
            return column.typed_mut();
        }
        // SAFETY: as in `typed`.
        Some(&mut unsafe { &mut *std::ptr::from_mut(column).cast::<Typed<T>>() }.column)
    }

    #[inline]
    pub(super) fn get(&self, id: ColumnId) -> &dyn AnyColumn {
        &*self.all[id.0 as usize]
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ColumnId) -> &mut dyn AnyColumn {
        &mut *self.all[id.0 as usize]
    }

    pub(super) fn iter_mut(&mut self) -> ColumnsMut<'_> {
        ColumnsMut(self.all.iter_mut())
    }
}

pub(in crate::world) struct ColumnsMut<'a>(IterMut<'a, Box<dyn AnyColumn>>);

impl<'a> Iterator for ColumnsMut<'a> {
    type Item = &'a mut dyn AnyColumn;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        Some(&mut **self.0.nth(skipped)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Component, Clone)]
    struct Numbered<const A: usize, const B: usize>;

    #[test]
    fn a_shortcut_finds_what_a_checked_downcast_finds() {
        fn check<T: Component>(columns: &mut Columns) -> bool {
            columns.add::<T>();
            for id in (0..columns.all.len() as u32).map(ColumnId) {
                let checked = columns.get(id).typed::<T>().map(std::ptr::from_ref);
                assert_eq!(columns.typed::<T>(id).map(std::ptr::from_ref), checked);
                assert_eq!(
                    columns.typed_mut::<T>(id).map(|column| std::ptr::from_ref(column)),
                    checked
                );
            }
            columns.shortcut::<T>().is_some()
        }
        fn collide<const A: usize>(columns: &mut Columns) -> [bool; 2] {
            let first = check::<Numbered<A, 0>>(columns);
            // Takes the next type's place, as a collision would.
            columns.shortcuts[place::<Numbered<A, 1>>()].0 = TypeId::of::<u8>();
            [first, check::<Numbered<A, 1>>(columns)]
        }
        let mut columns = Columns::new();
        assert_eq!(collide::<0>(&mut columns), [true, false]);
        assert!(!collide::<1>(&mut columns)[1]);
    }
}
