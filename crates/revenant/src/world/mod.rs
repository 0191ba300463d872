//! The world: entities, their components, and the history that rolls both back.
//!
//! Each component type has a column of 64-entry pages, addressed by entity index. Queries
//! intersect page masks and so run in id order on every machine, whatever happened before.
//!
//! The modules down to `persistence` are the parts of a world, and do not know [`World`]. Each keeps
//! its own invariants behind private fields. The rest are `World`'s methods, by subject.

// Each module imports only those above it.
mod error;

mod calls;

mod types;

mod storage;

mod position;

mod management;

mod persistence;

mod query;

mod entities;

mod history;

mod picture;

mod register;

mod ownership;

mod resources;

mod changes;

mod stale;

mod reflect;

mod packed;

mod resident;

mod saving;

use std::{any::TypeId, fmt, sync::Arc};

pub(crate) use calls::DroppedCall;
pub use calls::OutsideCall;
pub(crate) use entities::Target;
pub use entities::{Bundle, BundleParts, Checker, Construct, MadeAlive};
pub use error::WorldError;
pub(crate) use history::{BirthChange, Births, Edits, LostBirths};
use management::Management;
pub(crate) use management::Side;
use ownership::Ownable;
pub use ownership::{Ownership, Proposal};
pub use packed::{PackedColumn, PackedColumnMut, PackedValue};
use persistence::Persistence;
use picture::Drawing;
pub use picture::Drawn;
pub(crate) use picture::{
    Cadence, Drawable, EchoValues, Grid, History, Moment, Offset, Past, Picture, SLOWEST_RATE,
    Sample, Stage, Value, Viewer,
};
use position::HistoryPosition;
pub use query::{Changed, Mut, Query, QueryIter, ReadQuery, With, Without};
pub use register::ComponentEntry;
pub use resident::Resident;
pub use saving::CommittedWorld;
pub(crate) use saving::{Layer, LayerTarget};
pub(crate) use storage::{
    AnyColumn, CommittedLives, Derived, Described, HistoryMode, IndexMap, IndexSet, LayerWriter,
    Life, Lives, Site, Stored,
};
use storage::{Components, Resources};
pub use types::{
    AttachedTo, ChildOf, ControlledBy, ControllerOnly, Hidden, InRooms, Jumps, Local, MovesEvery,
    OwnedBy, PredictedBy, PredictedByAll, RelayedInputs, Replicated, Room, SentEvery, Tag,
    VisibleTo, Warning,
};
pub(crate) use types::{
    Audience, ColumnId, ComponentInfo, Encoded, Payload, PayloadClass, PayloadId, Registry,
    Viewers, mask_references, reference_at,
};

use crate::id::{RangeId, SharedAllocator};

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
    pub(crate) drawing: Drawing,
    ownables: Vec<Ownable>,
    persistence: Persistence<Self>,

    // What a rollback restores.
    pub(crate) ids: SharedAllocator,
    pub(crate) lives: Lives,
    components: Components,
    resources: Resources,

    position: HistoryPosition,
    management: Management,
    /// The range that `spawn` draws from outside `step`.
    active_range: RangeId,
    /// On an Owner, the indexes that `step` may write: those of Predicted entities.
    predicted: Option<IndexSet>,
    /// On an Owner with an older schema, whose bundles may lack types that the Authority's have.
    pub(crate) ignores_bundles: bool,
    /// Whether [`Game::corrected`](crate::Game::corrected) is known to do nothing.
    has_idle_hook: bool,
    /// The game whose default hook was called last.
    default_hook: Option<TypeId>,

    // Working memory, kept for its capacity.
    committed: CommittedLives,
    scratch: Encoded,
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
            drawing: Drawing::default(),
            ownables: Vec::new(),
            persistence: Persistence::default(),
            ids: SharedAllocator::new(),
            lives: Lives::new(),
            components: Components::new(),
            resources: Resources::default(),
            position: HistoryPosition::new(),
            management: Management::default(),
            active_range: RangeId::DEFAULT,
            predicted: None,
            ignores_bundles: false,
            has_idle_hook: false,
            default_hook: None,
            committed: CommittedLives::default(),
            scratch: Encoded::default(),
        };
        world.add_built_ins().expect("a new world takes any tag");
        world
    }
}
