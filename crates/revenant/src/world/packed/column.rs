//! Reading and writing one component as packed values.

use std::{any::TypeId, borrow::Cow, fmt};

use crate::{
    id::{Entity, is_construct},
    schema::{Precision, RuntimeType, ValueCause, ValueError},
    world::{
        World,
        entities::Target,
        error::WorldError,
        types::{ColumnId, Encoded, PredictedBy, is_tag},
    },
};

/// The values of one component, as [packed](RuntimeType) bytes. [`World::packed`] gives it.
#[derive(Clone, Copy)]
pub struct PackedColumn<'a> {
    world: &'a World,
    described: &'a RuntimeType,
    /// `None` for a type that is not registered, of which there are no values.
    column: Option<ColumnId>,
}

impl fmt::Debug for PackedColumn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PackedColumn").field(self.described).finish()
    }
}

impl<'a> PackedColumn<'a> {
    /// The value of a living entity or Construct.
    #[inline]
    pub fn get(self, entity: Entity) -> Option<Cow<'a, [u8]>> {
        self.world.may_read(self.column?, entity).then(|| self.at(entity.index()))?
    }

    /// The first living entity or Construct after `previous` that has a value, in id order. After
    /// [`Entity::NONE`] comes the very first. The world may change between two calls.
    pub fn next_after(self, previous: Entity) -> Option<Entity> {
        let id = self.column?;
        let column = self.world.any_column(id);
        let mut index = previous.index();
        loop {
            index = column.next_present(index.checked_add(1)?)?;
            let entity = self.world.lives.entity_at(index);
            if entity.is_some_and(|entity| self.world.may_read(id, entity)) {
                return entity;
            }
        }
    }

    /// Each living entity or Construct that has a value, with it, in id order.
    pub fn iter(self) -> impl Iterator<Item = (Entity, Cow<'a, [u8]>)> {
        std::iter::successors(self.next_after(Entity::NONE), move |&last| self.next_after(last))
            .filter_map(move |entity| Some((entity, self.at(entity.index())?)))
    }

    /// The value at an index, whether or not its entity is alive.
    #[inline]
    pub(crate) fn at(self, index: u32) -> Option<Cow<'a, [u8]>> {
        let column = self.column?;
        if self.world.registry.info(column).is_packed() {
            return self.world.any_column(column).packed(index, None).map(Cow::Borrowed);
        }
        let mut scratch = Encoded::default();
        let exact = self.world.exact_bytes(column, index, None, &mut scratch)?;
        Some(Cow::Owned(self.described.decode(exact, Precision::Exact).ok()?.into_vec()))
    }

    /// Each page that the last flush found written, with a bit for each index.
    pub(crate) fn changed_masks(self) -> Vec<(u32, u64)> {
        self.column.map(|column| self.world.any_column(column).changed_masks()).unwrap_or_default()
    }
}

/// The values of one component, to change. [`World::packed_mut`] gives it.
pub struct PackedColumnMut<'a> {
    world: &'a mut World,
    described: &'a RuntimeType,
    column: ColumnId,
}

impl fmt::Debug for PackedColumnMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PackedColumnMut").field(self.described).finish()
    }
}

impl PackedColumnMut<'_> {
    /// Does what [`World::insert`] does, or sets the value of a Construct.
    ///
    /// In `step`, writing the value that is there already counts as no change. So an engine may
    /// copy back whatever its systems might have written.
    pub fn insert(&mut self, entity: Entity, packed: &[u8]) -> Result<(), WorldError> {
        if self.world.registry.info(self.column).construct && !is_construct(entity.index()) {
            return Err(WorldError::Undescribed { name: self.described.name(), role: "component" });
        }
        if !self.takes(entity) {
            return Err(WorldError::NoSuchEntity(entity));
        }
        self.described.check(packed)?;
        let world = &mut *self.world;
        let present = PackedColumn { world, described: self.described, column: Some(self.column) };
        let is_same =
            world.position.in_step() && present.at(entity.index()).as_deref() == Some(packed);
        if world.may_write(entity) && !is_same {
            world.put_packed(self.column, entity, self.described, packed)?;
        }
        Ok(())
    }

    /// Does what [`World::insert_batch`] does. `values` has one for each entity, one after another, so
    /// the type must have a [size](RuntimeType::size).
    pub fn insert_batch(&mut self, entities: &[Entity], values: &[u8]) -> Result<(), WorldError> {
        let fits = |size: &usize| size.checked_mul(entities.len()) == Some(values.len());
        let Some(size) = self.described.size().filter(fits) else {
            let cause =
                ValueCause::Mispacked("a batch has one value of a fixed size for each entity");
            return Err(ValueError::new(cause).within(self.described.name()).into());
        };
        let info = self.world.registry.info(self.column);
        // Each of these needs a look at every single value.
        let one_by_one = !info.is_packed()
            || info.construct
            || self.world.position.in_step()
            || !self.described.takes_any_bytes();
        if one_by_one {
            let value = |position: usize| &values[position * size..][..size];
            return (0..)
                .zip(entities)
                .try_for_each(|(at, &entity)| self.insert(entity, value(at)));
        }
        let column = self.world.components.any_mut(self.column);
        column
            .put_packed_batch(&self.world.lives, entities, values, size)
            .map_err(WorldError::NoSuchEntity)
    }

    /// Does what [`World::remove`] does, or destroys a Construct. Returns whether it did.
    pub fn remove(&mut self, entity: Entity) -> bool {
        let world = &mut *self.world;
        let has_one = world.any_column(self.column).has(entity.index(), None);
        if is_construct(entity.index()) {
            return has_one && world.end(entity);
        }
        if !(has_one && world.lives.is_alive(entity) && world.may_write(entity)) {
            return false;
        }
        world.any_column_mut(self.column).erase(entity.index());
        if world.registry.info(self.column).type_id == TypeId::of::<PredictedBy>() {
            world.keep_let_go(entity);
        }
        true
    }

    /// See [`World::take_stale`].
    pub fn take_stale(&mut self, stale: &mut Vec<Entity>) {
        self.world.take_stale_of(self.column, stale);
    }

    /// See [`World::forget_stale`].
    pub fn forget_stale(&mut self) {
        self.world.any_column_mut(self.column).take_stale();
    }

    /// Whether this column can have a value for the entity. A Construct has one of its own type only.
    fn takes(&self, entity: Entity) -> bool {
        let world = &*self.world;
        let is_of_type = || world.any_column(self.column).has(entity.index(), None);
        let is_construct = is_construct(entity.index());
        world.lives.is_alive(entity)
            && is_construct == world.registry.info(self.column).construct
            && (!is_construct || is_of_type())
    }
}

impl World {
    /// The values of a component or a Construct that is described at run time.
    #[inline]
    pub fn packed<'a>(&'a self, described: &'a RuntimeType) -> PackedColumn<'a> {
        PackedColumn { world: self, described, column: self.registry.described_to_read(described) }
    }

    /// The same, to change.
    pub fn packed_mut<'a>(
        &'a mut self,
        described: &'a RuntimeType,
    ) -> Result<PackedColumnMut<'a>, WorldError> {
        let known = self.registry.column_of_described(described);
        let of_constructs = known.is_some_and(|column| self.registry.info(column).construct);
        let target = if of_constructs { Target::Construct } else { Target::Entity };
        let column = self.require_described(described, target)?;
        Ok(PackedColumnMut { world: self, described, column })
    }

    /// The column that packed values of a type are written to.
    pub(crate) fn require_described(
        &self,
        described: &RuntimeType,
        target: Target,
    ) -> Result<ColumnId, WorldError> {
        let name = described.name();
        let role = if target == Target::Construct { "construct" } else { "component" };
        let is_for_target = |&column: &ColumnId| {
            let info = self.registry.info(column);
            info.construct == (target == Target::Construct) && !info.hides_nothing
        };
        let column = self.registry.column_of_described(described).filter(is_for_target);
        let column = column.ok_or(WorldError::Undescribed { name, role })?;
        if is_tag(self.registry.info(column).type_id) {
            return Err(WorldError::TagAsComponent(name.to_owned()));
        }
        if self.components.is_local(column) {
            return Err(WorldError::TagClash {
                name: name.to_owned(),
                has: "Local",
                wanted: "as packed",
            });
        }
        Ok(column)
    }

    /// Stores a value that has been checked, for a living entity.
    pub(super) fn put_packed(
        &mut self,
        column: ColumnId,
        entity: Entity,
        described: &RuntimeType,
        packed: &[u8],
    ) -> Result<(), WorldError> {
        let stored = self.components.any_mut(column);
        if self.registry.info(column).is_packed() {
            stored.put_packed(entity.index(), packed);
            return Ok(());
        }
        let exact = Encoded::of_packed(described, packed, Precision::Exact)?;
        stored.put_bytes(entity.index(), &exact.bytes, Precision::Exact).map_err(|error| {
            ValueError::new(ValueCause::WrongShape(error)).within(described.name()).into()
        })
    }
}
