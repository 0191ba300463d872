//! The world: entities, their components, and the history that rolls both back.
//!
//! Each component type has a column of 64-entry pages, addressed by entity index. Queries
//! intersect page masks and so run in id order on every machine, whatever happened before.

mod changes;
mod entities;
mod error;
mod history;
mod query;
mod reflect;
mod resident;
mod side;
mod storage;
mod types;

use std::{collections::BTreeMap, fmt, sync::Arc};

pub use entities::bundle::Bundle;
pub(crate) use entities::bundle::Checker;
pub use entities::construct::Construct;
pub use entities::hierarchy::ChildOf;
pub use entities::ids::MadeAlive;
pub use error::WorldError;
pub(crate) use history::edits::Edits;
pub use query::fetch::{Changed, Mut, With, Without};
pub use query::{Query, QueryIter, ReadQuery};
pub(crate) use reflect::mix;
pub use resident::Resident;
pub(crate) use side::Side;
use storage::column::Column;
use storage::columns::Columns;
pub(crate) use storage::directory::{IndexMap, IndexSet};
pub(crate) use storage::encoded::{Encoded, mask_references, reference_at};
pub(crate) use storage::erased::{AnyColumn, dequantise};
pub(crate) use storage::journal::HistoryMode;
pub(crate) use storage::lives::{CommittedLives, Life, Lives};
use storage::resources::Resources;
pub use types::built_in::{ControlledBy, Hidden, InRooms, PredictedByAll, Room};
pub(crate) use types::registry::{
    Audience, ColumnId, ComponentInfo, Payload, PayloadClass, PayloadId, Registry,
};
pub use types::tags::{ComponentEntry, ControllerOnly, Local, Replicated, Tag};

use crate::{
    id::{Entity, Epoch, Layout, RangeId, SharedAllocator, is_construct},
    schema::Component,
};

/// Entities and their components, Constructs, and resources.
///
/// ```
/// use revenant::{Component, World};
///
/// #[derive(Component, Clone)]
/// struct Health(u16);
///
/// let mut world = World::new();
/// world.component::<Health>();
/// let ship = world.spawn(Health(100))?;
/// for (_, mut health) in world.query::<&mut Health>() {
///     health.0 -= 1;
/// }
/// assert_eq!(world.get::<Health>(ship).map(|health| health.0), Some(99));
/// # Ok::<(), revenant::WorldError>(())
/// ```
pub struct World {
    pub(crate) registry: Arc<Registry>,
    pub(crate) ids: SharedAllocator,
    pub(crate) lives: Lives,
    columns: Columns,
    resources: Resources,
    /// Whose `Local` components are at each index. They do not roll back with the index.
    local_holders: BTreeMap<u32, Entity>,
    /// Whether any type has been tagged `Local`, which most lookups then need not ask.
    has_locals: bool,
    /// The range that `spawn` draws from outside `step`.
    active_range: RangeId,
    /// The match that an Authority or an Owner runs this world for.
    managed: Option<Managed>,
    /// Whether the tags and payload types are fixed.
    sealed: bool,
    epoch: Epoch,
    /// The oldest epoch that can be rewound to.
    oldest: Epoch,
    recording: HistoryMode,
    in_step: bool,
    /// On an Owner, the indexes that `step` may write: those of Predicted entities.
    pub(crate) predicted: Option<IndexSet>,
    /// On an Owner, the indexes that its user has made alive.
    made_here: IndexSet,
    /// The spawns and despawns from outside `step` in this epoch.
    life_edits: history::edits::LifeEdits,
    /// What the last [`World::commit`] made final, kept for its capacity.
    committed: CommittedLives,
    scratch: Encoded,
}

struct Managed {
    side: Side,
    layout: Layout,
    /// The range that `step` spawns from, which only the Authority has.
    step_range: Option<RangeId>,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("entities", &self.entities().count()).finish_non_exhaustive()
    }
}

impl World {
    /// An empty world with no history.
    pub fn new() -> Self {
        let mut world = Self {
            registry: Arc::default(),
            ids: SharedAllocator::new(),
            lives: Lives::new(),
            columns: Columns::new(),
            resources: Resources::default(),
            local_holders: BTreeMap::new(),
            has_locals: false,
            active_range: RangeId::DEFAULT,
            managed: None,
            sealed: false,
            epoch: Epoch::default(),
            oldest: Epoch::default(),
            recording: HistoryMode::Off,
            in_step: false,
            predicted: None,
            made_here: IndexSet::default(),
            life_edits: history::edits::LifeEdits::default(),
            committed: CommittedLives::default(),
            scratch: Encoded::default(),
        };
        world.add_built_ins().expect("a new world takes any tag");
        world
    }

    fn add_built_ins(&mut self) -> Result<(), WorldError> {
        self.component::<Replicated>();
        self.component::<ControllerOnly>();
        self.component::<Local>();
        self.component::<Hidden>();
        self.component::<InRooms>();
        self.component::<ControlledBy>().add::<Replicated>()?;
        self.component::<PredictedByAll>().add::<Replicated>()?;
        self.component::<ChildOf>().add::<Replicated>()?;
        self.index_parents();
        Ok(())
    }

    /// A component of a living entity. A [`Local`] one can be read until its entity is released.
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let column = self.column_of::<T>()?;
        if !self.may_read(column, entity) {
            return None;
        }
        self.typed(column)?.get(entity.index())
    }

    /// A component to change. It counts as changed whether or not it is then written.
    ///
    /// In an Owner's `step` this is `None` for an entity that is not Predicted.
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        const { assert!(T::MUTABLE, "this component is only changed by inserting a new value") };
        let column = self.column_of::<T>()?;
        let readable = if self.is_local(column) {
            self.holds_locals(entity)
        } else {
            self.lives.confirm(entity)
        };
        if !readable || !self.may_write(entity) {
            return None;
        }
        self.typed_mut(column)?.get_mut(entity.index())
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
    pub fn insert(&mut self, entity: Entity, bundle: impl Bundle) -> Result<(), WorldError> {
        let takes_it = self.is_alive(entity) || (bundle.is_local(self) && self.has_remains(entity));
        if !takes_it {
            return Err(WorldError::NoSuchEntity(entity));
        }
        bundle.check(&mut self.checker(false))?;
        if self.may_write(entity) {
            bundle.put(self, entity);
        }
        Ok(())
    }

    /// Takes a component off an entity.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        entities::bundle::refuse_tag::<T>().ok()?;
        let column = self.column_of::<T>().filter(|_| !is_construct(entity.index()))?;
        if !self.may_read(column, entity) || !self.may_write(entity) {
            return None;
        }
        self.typed_mut(column)?.remove(entity.index())
    }

    #[inline(always)]
    fn column_of<T: Component>(&self) -> Option<ColumnId> {
        self.columns.shortcut::<T>().or_else(|| self.registry.column_of::<T>())
    }

    #[inline(always)]
    fn is_local(&self, column: ColumnId) -> bool {
        self.has_locals && self.registry.info(column).audience == Audience::Local
    }

    #[inline(always)]
    fn may_read(&self, column: ColumnId, entity: Entity) -> bool {
        if self.is_local(column) { self.holds_locals(entity) } else { self.lives.is_alive(entity) }
    }

    /// Whether code outside `step` can still reach what a dead entity has left.
    fn has_remains(&self, entity: Entity) -> bool {
        let index = entity.index();
        !self.in_step && !is_construct(index) && self.lives.holder(index) == Some(entity)
    }

    fn holds_locals(&self, entity: Entity) -> bool {
        !self.in_step && self.local_holders.get(&entity.index()) == Some(&entity)
    }

    #[inline(always)]
    fn may_write(&self, entity: Entity) -> bool {
        !self.in_step || self.predicted.as_ref().is_none_or(|set| set.contains(entity.index()))
    }

    fn checker(&mut self, construct: bool) -> Checker<'_> {
        let (registry, scratch) = (&self.registry, &mut self.scratch);
        Checker { registry, scratch, in_step: self.in_step, construct }
    }

    /// Stores a value that has been checked.
    fn put<T: Component>(&mut self, entity: Entity, value: T) {
        let Some(column) = self.column_of::<T>() else { return };
        if self.is_local(column) && !self.holds_locals(entity) {
            self.drop_locals(entity.index());
            self.local_holders.insert(entity.index(), entity);
        }
        if let Some(column) = self.typed_mut(column) {
            column.put(entity.index(), value);
        }
    }

    #[inline(always)]
    fn typed<T: Component>(&self, column: ColumnId) -> Option<&Column<T>> {
        self.columns.typed(column)
    }

    #[inline(always)]
    fn typed_mut<T: Component>(&mut self, column: ColumnId) -> Option<&mut Column<T>> {
        self.columns.typed_mut(column)
    }

    pub(crate) fn column<T: Component>(&self) -> Option<&Column<T>> {
        self.typed(self.column_of::<T>()?)
    }

    fn column_mut<T: Component>(&mut self) -> Option<&mut Column<T>> {
        self.typed_mut(self.column_of::<T>()?)
    }

    #[inline]
    pub(crate) fn any_column(&self, column: ColumnId) -> &dyn AnyColumn {
        self.columns.get(column)
    }

    #[inline]
    pub(crate) fn any_column_mut(&mut self, column: ColumnId) -> &mut dyn AnyColumn {
        self.columns.get_mut(column)
    }

    /// The columns that roll back, or else the `Local` ones.
    fn columns_mut(&mut self, local: bool) -> impl Iterator<Item = &mut dyn AnyColumn> {
        let columns = self.columns.iter_mut().zip(&self.registry.components);
        columns.filter_map(move |(column, info)| {
            ((info.audience == Audience::Local) == local).then_some(column)
        })
    }
}
