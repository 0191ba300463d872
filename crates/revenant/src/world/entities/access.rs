//! Reading and writing one component of one entity, and the rules for who may.
//!
//! `step` sees no `Local` component, and on an Owner it writes only Predicted entities.

use std::any::TypeId;

use super::{
    bundle::Bundle,
    checker::{Checker, Target},
};
use crate::{
    id::{Entity, OwnerId, is_construct},
    schema::Component,
    world::{
        World,
        error::WorldError,
        storage::{AnyColumn, Column},
        types::{ColumnId, ControlledBy, Jumps, PredictedBy, refuse_tag},
    },
};

impl World {
    /// A component of a living entity. A [`Local`] one can be read until its entity is released.
    ///
    /// [`Local`]: crate::Local
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let column = self.column_to_read::<T>()?;
        if !self.may_read(column, entity) {
            return None;
        }
        self.components.typed(column)?.get(entity.index())
    }

    /// A component to change. It counts as changed whether or not it is then written.
    ///
    /// In an Owner's `step` this is `None` for an entity that is not Predicted.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ship = world.spawn(Health(3))?;
    /// if let Some(health) = world.get_mut::<Health>(ship) {
    ///     health.0 -= 1;
    /// }
    /// assert_eq!(world.get(ship), Some(&Health(2)));
    /// # Ok::<(), Error>(())
    /// ```
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        const { assert!(T::MUTABLE, "this component is only changed by inserting a new value") };
        let column = self.column_to_read::<T>()?;
        let readable = if self.components.is_local(column) {
            self.holds_locals(entity)
        } else {
            self.lives.confirm(entity)
        };
        if !readable || !self.may_write(entity) {
            return None;
        }
        self.components.typed_mut(column)?.get_mut(entity.index())
    }

    /// Whether the entity has the component.
    pub fn has<T: Component>(&self, entity: Entity) -> bool {
        self.get::<T>(entity).is_some()
    }

    /// Adds components to a living entity, or replaces them.
    ///
    /// [`Local`] ones can be added until the entity is released, since an Echo may be dead by the
    /// time that it appears. In an Owner's `step` this does nothing to an entity that is not
    /// Predicted.
    ///
    /// [`Local`]: crate::Local
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// let ship = world.spawn(Health(3))?;
    /// world.insert(ship, (Health(5), Ammo(10)))?;
    /// assert_eq!(world.remove::<Health>(ship), Some(Health(5)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<(), WorldError> {
        let takes_it = self.is_alive(entity) || (bundle.is_local(self) && self.has_remains(entity));
        if !takes_it {
            return Err(WorldError::NoSuchEntity(entity));
        }
        bundle.check(&mut self.checker(Target::Entity))?;
        if self.may_write(entity) {
            bundle.put(self, entity);
        }
        Ok(())
    }

    /// Takes a component off an entity.
    ///
    /// What an Owner's input has spawned keeps a [`PredictedBy::NO_ONE`] in place of its `PredictedBy`. Its
    /// seat may have another Owner by now, who must not inherit it.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        refuse_tag::<T>().ok()?;
        let column = self.column_to_read::<T>().filter(|_| !is_construct(entity.index()))?;
        if !self.may_read(column, entity) || !self.may_write(entity) {
            return None;
        }
        let removed = self.components.typed_mut(column)?.remove(entity.index())?;
        if TypeId::of::<T>() == TypeId::of::<PredictedBy>() {
            self.keep_let_go(entity);
        }
        Some(removed)
    }

    pub(in crate::world) fn keep_let_go(&mut self, entity: Entity) {
        if self.layout().is_some_and(|layout| layout.seat_of(entity.index()).is_some()) {
            self.put(entity, PredictedBy::NO_ONE);
        }
    }

    /// Takes off an entity whichever components of a bundle it has.
    ///
    /// ```
    /// # use revenant::{Component, World};
    /// # #[derive(Component, Clone)] struct Burning;
    /// # #[derive(Component, Clone)] struct Poisoned;
    /// # let mut world = World::new();
    /// # world.component::<Burning>();
    /// # world.component::<Poisoned>();
    /// let hero = world.spawn(Burning)?;
    /// world.remove_bundle::<(Burning, Poisoned)>(hero);
    /// assert!(!world.has::<Burning>(hero));
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) {
        B::remove_from(self, entity);
    }

    /// Says which Owners predict an entity beside its controller, as a [`PredictedBy`] does. It writes
    /// nothing if they are the same as before, so it can be called in every frame.
    pub fn set_predictors(
        &mut self,
        entity: Entity,
        owners: impl IntoIterator<Item = OwnerId>,
    ) -> Result<(), WorldError> {
        let mut predictors = PredictedBy(owners.into_iter().collect());
        predictors.0.sort_unstable();
        predictors.0.dedup();
        if self.get(entity) == Some(&predictors) {
            return Ok(());
        }
        self.insert(entity, predictors)
    }

    /// Marks the move that a living entity makes in this frame as a jump, which is not drawn half
    /// way. [`Jumps`] must be registered. Inside a query, use [`Step::jump`](crate::Step::jump).
    pub fn jump(&mut self, entity: Entity) -> Result<(), WorldError> {
        let Jumps(count) = self.get(entity).copied().unwrap_or_default();
        self.insert(entity, Jumps(count.wrapping_add(1)))
    }

    /// The entities that are [`ControlledBy`] an Owner, in id order. It looks at every controlled
    /// entity, which suits finding who gave a command.
    pub fn controlled_by(&self, owner: OwnerId) -> impl Iterator<Item = Entity> {
        self.read::<&ControlledBy>().filter(move |(_, by)| by.0 == owner).map(|(entity, _)| entity)
    }

    #[inline(always)]
    pub(crate) fn column_of<T: Component>(&self) -> Option<ColumnId> {
        self.components.shortcut::<T>().or_else(|| self.registry.column_of::<T>())
    }

    /// The same for a type that the user asks for. One that is not registered is warned about.
    #[inline(always)]
    pub(crate) fn column_to_read<T: Component>(&self) -> Option<ColumnId> {
        let column = self.column_of::<T>();
        if column.is_none() {
            self.registry.warnings.note_unregistered::<T>("component");
        }
        column
    }

    #[inline(always)]
    pub(in crate::world) fn may_read(&self, column: ColumnId, entity: Entity) -> bool {
        if self.components.is_local(column) {
            self.holds_locals(entity)
        } else {
            self.lives.is_alive(entity)
        }
    }

    /// Whether code outside `step` can still reach what a dead entity has left.
    fn has_remains(&self, entity: Entity) -> bool {
        let index = entity.index();
        !self.position.in_step() && !is_construct(index) && self.lives.holder(index) == Some(entity)
    }

    fn holds_locals(&self, entity: Entity) -> bool {
        !self.position.in_step() && self.components.has_locals_of(entity)
    }

    #[inline(always)]
    pub(in crate::world) fn may_write(&self, entity: Entity) -> bool {
        !self.position.in_step()
            || self.predicted.as_ref().is_none_or(|set| set.contains(entity.index()))
    }

    pub(super) fn checker(&mut self, target: Target) -> Checker<'_> {
        Checker::new(&self.registry, &mut self.scratch, self.position.in_step(), target)
    }

    /// Stores a value that has been checked.
    pub(super) fn put<T: Component>(&mut self, entity: Entity, value: T) {
        let column = self.column_of::<T>();
        debug_assert!(column.is_some(), "a value that has been checked is of a registered type");
        if let Some(column) = column {
            self.components.put(column, entity, value);
        }
    }

    pub(crate) fn column<T: Component>(&self) -> Option<&Column<T>> {
        self.components.typed(self.column_of::<T>()?)
    }

    pub(in crate::world) fn column_mut<T: Component>(&mut self) -> Option<&mut Column<T>> {
        self.components.typed_mut(self.column_of::<T>()?)
    }

    #[inline]
    pub(crate) fn any_column(&self, column: ColumnId) -> &dyn AnyColumn {
        self.components.any(column)
    }

    #[inline]
    pub(crate) fn any_column_mut(&mut self, column: ColumnId) -> &mut dyn AnyColumn {
        self.components.any_mut(column)
    }
}
