//! The replicated types of a flecs world, each with the code that copies it both ways.

mod name;
mod pairs;
mod reflected;
mod runtime;
mod shape;
mod typed;

use std::sync::Arc;

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, View, WorldError};

pub(crate) use runtime::Runtime;
pub use typed::Replicate;
pub(crate) use typed::built_in;

use crate::{Error, error::FirstError, ids::from_flecs, references::Drafts, tags::Replicated};

/// One replicated component, tag or relationship.
#[derive(Clone)]
pub(crate) struct Kind {
    /// The entity that is tagged [`Replicated`].
    pub(crate) entity: Entity,
    /// The id that it is observed by. For a relationship, that has a wildcard.
    pub(crate) term: u64,
    pub(crate) writes: Writes,
    pub(crate) copier: Arc<dyn Copier>,
}

impl Kind {
    /// Whether it stands for pairs: those of a relationship, or the one that holds a name.
    pub(crate) fn is_pair(&self) -> bool {
        self.term != *self.entity
    }

    pub(crate) fn is_relationship(&self) -> bool {
        self.is_pair() && self.entity != flecs::Name::ID
    }
}

/// How a change to a value is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writes {
    /// There is no value: the id only comes and goes.
    None,
    /// By flecs' change detection.
    Tracked,
    /// By comparing every value.
    Untracked,
}

impl Writes {
    fn of_data(component: EntityView<'_>, is_frequent: bool) -> Self {
        // flecs tracks changes by table, and these are kept outside tables.
        let is_sparse = component.has(flecs::Sparse::ID) || component.has(flecs::DontFragment::ID);
        if is_frequent || is_sparse { Self::Untracked } else { Self::Tracked }
    }
}

/// Where flecs gets values from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// What an Owner draws.
    View(View<'a>),
    /// The exact values, for the step.
    World(&'a revenant::World),
}

impl Source<'_> {
    /// Whether an entity's values come from here.
    pub(crate) fn serves(self, id: Id) -> bool {
        match self {
            Self::View(view) => view.contains(id),
            Self::World(net) => net.is_simulated(id),
        }
    }

    pub(crate) fn parent(self, id: Id) -> Option<Id> {
        match self {
            Self::View(view) => view.parent(id),
            Self::World(net) => net.get(id).map(|&revenant::ChildOf(parent)| parent),
        }
        .filter(|parent| !parent.is_none())
    }
}

/// Why flecs has only a part of a value.
pub(crate) enum Unfinished {
    /// The target of a pair is not in flecs yet, or another networked entity still has the name.
    Waiting,
    Refused(Error),
}

/// Publishes every value of one type.
pub(crate) type Sweep = Box<dyn Fn(&mut revenant::World, &Drafts, &mut FirstError)>;

/// Appends the entities whose value the view may have changed since its last call, or mirrors them.
pub(crate) type Follow = Box<dyn FnMut(View<'_>, &World, &mut Vec<Id>)>;

pub(crate) trait Copier: Send + Sync {
    fn register(&self, net: &mut revenant::World) -> Result<(), WorldError>;
    fn is_sent(&self, net: &mut revenant::World) -> bool;

    /// Copies what `from` has, or lacks, to `id`. An equal value changes nothing.
    fn publish(
        &self,
        from: EntityView<'_>,
        id: Id,
        net: &mut revenant::World,
        drafts: &Drafts,
    ) -> Result<(), Error>;

    /// A faster way to publish all the entities that have the tag `scope`.
    fn sweep(&self, _world: &World, _scope: Entity) -> Option<Sweep> {
        None
    }

    /// What the type adds to the kind of a spawn, and the draft's value without any local id.
    fn describe(
        &self,
        draft: EntityView<'_>,
        net: &revenant::World,
        drafts: &Drafts,
    ) -> Option<(u16, Vec<u8>)>;

    /// Copies what `id` has, or lacks, to `to`. An equal value changes nothing.
    fn write(&self, source: Source<'_>, id: Id, to: EntityView<'_>) -> Result<(), Unfinished>;

    fn follower(&self) -> Follow;
    fn take_stale(&self, net: &mut revenant::World, stale: &mut Vec<Id>);
    fn forget_stale(&self, net: &mut revenant::World);
}

/// The entities that are tagged [`Replicated`].
pub(crate) fn tagged(world: &World) -> Vec<Entity> {
    let mut tagged = Vec::new();
    let query = world.query::<()>().with(Replicated::id()).build();
    query.each_entity(|entity, ()| tagged.push(entity.id()));
    tagged
}

/// The kinds of all that is tagged [`Replicated`].
pub(crate) fn all(world: &World) -> Result<Vec<Kind>, Error> {
    let mut tagged = tagged(world);
    // Parents are always sent.
    tagged.retain(|&entity| entity != flecs::ChildOf::ID);
    // An instance first gets its prefab's values, which its own then replace.
    tagged.sort_by_key(|&entity| entity != flecs::IsA::ID);
    tagged.into_iter().map(|entity| kind_of(world.entity_from_id(entity))).collect()
}

fn kind_of(entity: EntityView<'_>) -> Result<Kind, Error> {
    if let Some(kind) = typed::kind(entity) {
        Ok(kind)
    } else if entity.id() == flecs::Name::ID {
        name::kind(entity)
    } else if pairs::is_relationship(entity) {
        pairs::kind(entity)
    } else {
        reflected::kind(entity)
    }
}

pub(crate) fn name(component: EntityView<'_>) -> String {
    component.get_name().unwrap_or_else(|| from_flecs(component).to_string())
}
