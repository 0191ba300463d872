//! Keeps flecs' own ids away from replicated ones.
//!
//! flecs has one counter and one recycle list. The counter starts above every replicated index, so
//! `make_alive` never moves it. A replicated index does not stay on the recycle list: when its
//! entity is deleted, a disabled placeholder takes the index until it is wanted again.

use std::{cell::RefCell, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::Entity as Id;

use crate::{
    Error,
    tags::{Borrowed, Networked, Vacant},
};

/// The first index of flecs' local entities in a bridged world. The default
/// [`Layout`](revenant::Layout) ends just below it.
pub const LOCAL_IDS_FIRST: u32 = 1 << 24;

/// Revenant keeps the indexes below this for components, and flecs' built-in entities lie there.
const REPLICATED_IDS_FIRST: u32 = 1024;

/// The same id as flecs' type, for a reference that is read from a replicated component.
pub fn to_flecs(id: Id) -> Entity {
    Entity::new(id.to_bits())
}

/// The same id as Revenant's type. A pair, or an id with flags, gives [`Id::NONE`].
pub fn from_flecs(entity: impl Into<Entity>) -> Id {
    Id::from_bits(*entity.into()).unwrap_or(Id::NONE)
}

/// What is alive at an index.
pub(crate) enum Holder<'w> {
    Nothing,
    Placeholder(EntityView<'w>),
    Networked(EntityView<'w>),
    Local(EntityView<'w>),
}

impl<'w> Holder<'w> {
    pub(crate) fn at(world: &'w World, index: u32) -> Self {
        match world.try_get_alive(u64::from(index)) {
            None => Self::Nothing,
            Some(entity) if entity.has(Networked::id()) => Self::Networked(entity),
            Some(entity) if entity.has(Vacant::id()) => Self::Placeholder(entity),
            Some(entity) => Self::Local(entity),
        }
    }
}

/// The published or mirrored entity with exactly this id.
pub(crate) fn networked(world: &World, id: Id) -> Option<EntityView<'_>> {
    let entity = world.try_get_alive(u64::from(id.index()))?;
    (entity.id() == to_flecs(id) && entity.has(Networked::id())).then_some(entity)
}

/// Makes `id` a networked entity. Its index must hold nothing or a placeholder, and while flecs
/// defers changes that placeholder must have `id`'s version.
pub(crate) fn occupy(world: &World, id: Id) -> EntityView<'_> {
    if let Holder::Placeholder(placeholder) = Holder::at(world, id.index()) {
        if placeholder.id() != to_flecs(id) {
            world.set_version(to_flecs(id));
        }
        let entity = world.entity_from_id(to_flecs(id));
        return entity.add(Networked::id()).remove(Vacant::id()).enable_self();
    }
    world.make_alive(to_flecs(id)).add(Networked::id())
}

/// Written to, so that flecs calls the guard back once a deletion is complete.
#[derive(Component, Default)]
struct Alarm {
    /// flecs reports no change to a type without size.
    _size: u8,
}

/// Puts a placeholder at each replicated index that is deleted, by whomever.
pub(crate) struct Guard {
    world: World,
    version_step: u16,
    lost: Rc<RefCell<Vec<Id>>>,
    /// The parent of the guard's observers.
    root: Entity,
}

impl Guard {
    /// A placeholder's version is `version_step` above that of the entity it follows.
    pub(crate) fn new(world: &World, version_step: u16) -> Result<Self, Error> {
        if world.count(Alarm::id()) > 0 {
            return Err(Error::AlreadyBridged);
        }
        // Registering a type later, inside an observer, would take an id off the recycle list.
        let tags = [world.component_id::<Vacant>(), world.component_id::<Borrowed>()];
        let networked = world.component_id::<Networked>();
        // An open range that starts at zero starts at the counter, which flecs shows no other way.
        world.set_entity_range(0, 0);
        let counter = world.info().min_id.max(LOCAL_IDS_FIRST.into());
        world.set_entity_range(counter, 0);
        sift_recycle_list(world, counter);

        let root = world.entity().set(Alarm::default()).id();
        let (lost, dying) = (Rc::<RefCell<Vec<Id>>>::default(), Rc::<RefCell<Vec<Id>>>::default());
        for tag in tags.into_iter().chain([networked]) {
            let (lost, dying) = (Rc::clone(&lost), Rc::clone(&dying));
            watch::<flecs::OnRemove>(world, root, tag, move |entity| {
                let world = entity.world();
                if world.should_quit() {
                    return;
                }
                if tag == networked {
                    lost.borrow_mut().push(from_flecs(entity));
                }
                // The entity is still alive here. A command runs after its deletion.
                dying.borrow_mut().push(from_flecs(entity));
                world.entity_from_id(root).modified(Alarm::id());
            });
        }
        watch::<flecs::OnSet>(world, root, world.component_id::<Alarm>(), move |alarm| {
            dying.take().into_iter().for_each(|id| hold(&alarm.world(), id, version_step));
        });
        Ok(Self { world: world.clone(), version_step, lost, root })
    }

    /// An entity that is deleted with the guard, and takes its children along.
    pub(crate) fn root(&self) -> Entity {
        self.root
    }

    /// The entities that have been deleted, or have lost [`Networked`], since the last call.
    pub(crate) fn take_lost(&self) -> Vec<Id> {
        self.lost.take()
    }

    /// Deletes a networked entity.
    pub(crate) fn delete(&self, entity: EntityView<'_>) {
        // Observers may make entities. Clearing first has them run while the index is taken.
        entity.clear();
        if entity.is_alive() {
            entity.destruct();
        }
        hold(&self.world, from_flecs(entity), self.version_step);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.world.entity_from_id(self.root).destruct();
        }
    }
}

/// Takes the replicated indexes off the recycle list, where deletions before the bridge left them.
fn sift_recycle_list(world: &World, counter: u64) {
    let mut harmless = Vec::new();
    loop {
        let entity = world.entity();
        if (REPLICATED_IDS_FIRST..LOCAL_IDS_FIRST).contains(&from_flecs(entity).index()) {
            entity.add(Vacant::id()).disable_self();
            continue;
        }
        harmless.push(entity);
        if *entity.id() == counter {
            break;
        }
    }
    harmless.into_iter().for_each(EntityView::destruct);
}

/// Takes the index of `dead` off the recycle list, or notes that a local entity got there first.
fn hold(world: &World, dead: Id, version_step: u16) {
    match Holder::at(world, dead.index()) {
        Holder::Nothing => {
            let id = Id::new(dead.index(), dead.version().wrapping_add(version_step));
            world.make_alive(to_flecs(id)).add(Vacant::id()).disable_self();
        }
        Holder::Local(local) => _ = local.add(Borrowed::id()),
        Holder::Placeholder(_) | Holder::Networked(_) => {}
    }
}

/// Calls `callback` for event `E` of `id`, on disabled entities too, until `root` is deleted.
pub(crate) fn watch<E: ComponentId>(
    world: &World,
    root: Entity,
    id: impl IntoId,
    mut callback: impl FnMut(EntityView<'_>) + 'static,
) {
    let id = id.into_id(world);
    let observer = world
        .observer::<E, ()>()
        .with(id)
        .query_flags(QueryFlags::MatchDisabled | QueryFlags::MatchPrefab)
        .each_entity(move |entity, ()| callback(entity));
    observer.entity().child_of(root);
}
