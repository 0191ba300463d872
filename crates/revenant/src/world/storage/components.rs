//! The components of all entities: the columns that roll back, and the `Local` ones that do not.
//!
//! A rollback may give an index to another entity while its `Local` values stay. So those values
//! have a holder of their own, and an index never has `Local` values of two entities.

use std::{any::Any, collections::BTreeMap};

use super::{
    column::Column,
    columns::{Columns, ColumnsMut},
    erased::AnyColumn,
    journal::HistoryMode,
    lives::Lives,
    usage::Usage,
};
use crate::{
    id::{Entity, Epoch},
    schema::{Component, RuntimeType},
    world::types::ColumnId,
};

/// A `Local` value that is out of its column, on its way to another id.
pub(in crate::world) struct LiftedLocal {
    pub(in crate::world) entity: Entity,
    column: ColumnId,
    value: Box<dyn Any + Send + Sync>,
}

pub(in crate::world) struct Components {
    columns: Columns,
    /// For each column, whether its type is tagged `Local`.
    local: Vec<bool>,
    /// Whether any type has been tagged `Local`, which most lookups then need not ask.
    has_locals: bool,
    /// Whose `Local` components are at each index.
    local_holders: BTreeMap<u32, Entity>,
    pub(in crate::world) usage: Usage,
}

impl Components {
    pub(in crate::world) fn new() -> Self {
        Self {
            columns: Columns::new(),
            local: Vec::new(),
            has_locals: false,
            local_holders: BTreeMap::new(),
            usage: Usage::default(),
        }
    }

    /// Adds a column that rolls back.
    pub(in crate::world) fn add<T: Component>(&mut self) -> ColumnId {
        self.columns.add::<T>();
        self.note_added()
    }

    /// The same for packed values.
    pub(in crate::world) fn add_described(&mut self, described: &RuntimeType) -> ColumnId {
        self.columns.add_described(described);
        self.note_added()
    }

    fn note_added(&mut self) -> ColumnId {
        self.local.push(false);
        self.usage.add_column();
        ColumnId(self.local.len() as u32 - 1)
    }

    /// Says whether a column is `Local`, which may change only while the column is empty.
    pub(in crate::world) fn set_local(&mut self, column: ColumnId, local: bool) {
        self.local[column.0 as usize] = local;
        self.has_locals |= local;
    }

    #[inline(always)]
    pub(in crate::world) fn is_local(&self, column: ColumnId) -> bool {
        self.has_locals && self.local[column.0 as usize]
    }

    /// The id of `T`'s column, if it can be had without a hash map.
    #[inline(always)]
    pub(in crate::world) fn shortcut<T: Component>(&self) -> Option<ColumnId> {
        self.columns.shortcut::<T>()
    }

    #[inline(always)]
    pub(in crate::world) fn typed<T: Component>(&self, column: ColumnId) -> Option<&Column<T>> {
        self.usage.note(column);
        self.columns.typed(column)
    }

    #[inline(always)]
    pub(in crate::world) fn typed_mut<T: Component>(
        &mut self,
        column: ColumnId,
    ) -> Option<&mut Column<T>> {
        self.usage.note(column);
        self.columns.typed_mut(column)
    }

    #[inline]
    pub(in crate::world) fn any(&self, column: ColumnId) -> &dyn AnyColumn {
        self.usage.note(column);
        self.columns.get(column)
    }

    #[inline]
    pub(in crate::world) fn any_mut(&mut self, column: ColumnId) -> &mut dyn AnyColumn {
        self.usage.note(column);
        self.columns.get_mut(column)
    }

    /// Every column, by [`ColumnId`].
    pub(in crate::world) fn iter_mut(&mut self) -> ColumnsMut<'_> {
        self.columns.iter_mut()
    }

    fn rolled_back_mut(&mut self) -> impl Iterator<Item = &mut dyn AnyColumn> {
        let columns = self.columns.iter_mut().zip(&self.local);
        columns.filter(|(_, local)| !**local).map(|(column, _)| column)
    }

    /// Stores a value. A `Local` one displaces those that another entity has left at the index.
    #[inline]
    pub(in crate::world) fn put<T: Component>(
        &mut self,
        column: ColumnId,
        entity: Entity,
        value: T,
    ) {
        if self.is_local(column) {
            self.hold_locals_for(entity);
        }
        if let Some(column) = self.typed_mut(column) {
            column.put(entity.index(), value);
        }
    }

    fn hold_locals_for(&mut self, entity: Entity) {
        if !self.has_locals_of(entity) {
            self.drop_locals_at(entity.index());
            self.local_holders.insert(entity.index(), entity);
        }
    }

    /// Moves the `Local` values of an entity to the end of `lifted`.
    pub(in crate::world) fn lift_locals_of(
        &mut self,
        entity: Entity,
        lifted: &mut Vec<LiftedLocal>,
    ) {
        if !self.has_locals_of(entity) {
            return;
        }
        self.local_holders.remove(&entity.index());
        for (column, &local) in (0..).map(ColumnId).zip(&self.local) {
            if local && let Some(value) = self.columns.get_mut(column).take_boxed(entity.index()) {
                lifted.push(LiftedLocal { entity, column, value });
            }
        }
    }

    /// Gives a lifted value to the entity that it names.
    pub(in crate::world) fn put_down(&mut self, local: LiftedLocal) {
        self.hold_locals_for(local.entity);
        self.columns.get_mut(local.column).put_boxed(local.entity.index(), local.value);
    }

    /// Removes all values at an index but the `Local` ones, in a way that a rewind undoes.
    pub(in crate::world) fn erase(&mut self, index: u32) {
        for column in self.rolled_back_mut() {
            column.erase(index);
        }
    }

    /// Removes all values at an index but the `Local` ones, for good.
    pub(in crate::world) fn discard(&mut self, index: u32) {
        for column in self.rolled_back_mut() {
            column.discard(index);
        }
    }

    /// Whether the `Local` values at the entity's index are its own.
    pub(in crate::world) fn has_locals_of(&self, entity: Entity) -> bool {
        self.local_holders.get(&entity.index()) == Some(&entity)
    }

    /// Passes the `Local` values at the entity's index, if there are any, to this version.
    pub(in crate::world) fn pass_locals_to(&mut self, entity: Entity) {
        if let Some(holder) = self.local_holders.get_mut(&entity.index()) {
            *holder = entity;
        }
    }

    pub(in crate::world) fn drop_locals_of(&mut self, entity: Entity) {
        if self.has_locals_of(entity) {
            self.drop_locals_at(entity.index());
        }
    }

    /// Drops the `Local` values that another version has left at this entity's index.
    pub(in crate::world) fn drop_locals_of_others(&mut self, entity: Entity) {
        if self.local_holders.get(&entity.index()).is_some_and(|&holder| holder != entity) {
            self.drop_locals_at(entity.index());
        }
    }

    /// Drops the `Local` values of entities that are neither alive nor buried.
    pub(in crate::world) fn drop_locals_of_unborn(&mut self, lives: &Lives) {
        let is_unborn = |entity: &Entity| lives.holder(entity.index()) != Some(*entity);
        let unborn: Vec<Entity> = self.local_holders.values().copied().filter(is_unborn).collect();
        for entity in unborn {
            self.drop_locals_at(entity.index());
        }
    }

    fn drop_locals_at(&mut self, index: u32) {
        if self.local_holders.remove(&index).is_none() {
            return;
        }
        for (column, &local) in self.columns.iter_mut().zip(&self.local) {
            if local {
                column.discard(index);
            }
        }
    }

    pub(in crate::world) fn begin(&mut self, epoch: Epoch, mode: HistoryMode) {
        for (column, &local) in self.columns.iter_mut().zip(&self.local) {
            column.begin(epoch, if local { HistoryMode::Off } else { mode });
        }
    }

    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        for column in self.rolled_back_mut() {
            column.rewind(epoch);
        }
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        for column in self.rolled_back_mut() {
            column.forget_before(epoch);
        }
    }

    pub(in crate::world) fn flush(&mut self, lives: &Lives) {
        for column in self.columns.iter_mut() {
            column.flush(lives);
        }
    }
}
