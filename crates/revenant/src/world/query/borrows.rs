//! Lending a query the columns that it names: to one writer, or to any number of readers.

use smallvec::SmallVec;

use crate::world::{
    storage::{AnyColumn, Components},
    types::{Audience, ColumnId, Registry},
};

/// A column that a query names.
pub struct Access {
    pub(super) column: ColumnId,
    pub(super) write: bool,
}

pub(super) type Accesses = SmallVec<[Access; 8]>;

enum Borrow<'w> {
    Shared(&'w dyn AnyColumn),
    Unique(&'w mut dyn AnyColumn),
    Taken,
}

/// The columns of one query, split off from the world.
pub struct Borrows<'w> {
    registry: &'w Registry,
    columns: SmallVec<[(ColumnId, Borrow<'w>); 8]>,
    in_step: bool,
}

impl<'w> Borrows<'w> {
    /// No columns yet.
    pub(super) fn new(registry: &'w Registry, in_step: bool) -> Self {
        Self { registry, columns: SmallVec::new(), in_step }
    }

    pub(super) fn in_step(&self) -> bool {
        self.in_step
    }

    /// Adds a column to read.
    #[inline]
    pub(super) fn add_shared(&mut self, components: &'w Components, column: ColumnId) {
        self.columns.push((column, Borrow::Shared(components.any(column))));
    }

    /// Adds each column once, for writing if any access writes it. One pass over the columns in
    /// ascending order splits them off without `unsafe`.
    #[inline]
    pub(super) fn add_all(&mut self, components: &'w mut Components, mut accesses: Accesses) {
        accesses.sort_unstable_by_key(|access| (access.column.0, !access.write));
        accesses.dedup_by_key(|access| access.column);
        for access in &accesses {
            components.usage.note(access.column);
        }
        let mut rest = components.iter_mut();
        let mut position = 0;
        for Access { column: id, write } in accesses {
            let column =
                rest.nth((id.0 - position) as usize).expect("a registered type has a column");
            position = id.0 + 1;
            let borrow = if write { Borrow::Unique(column) } else { Borrow::Shared(column) };
            self.columns.push((id, borrow));
        }
    }

    /// The column of `T`, unless it is unregistered, or `Local` and so hidden from `step`.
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
