//! Keeps flecs' own ids away from replicated ones.
//!
//! flecs has one counter and one recycle list. The counter starts above every replicated index, so
//! `make_alive` never moves it. A replicated index does not stay on the recycle list: when its
//! entity is deleted, a disabled placeholder takes the index until it is wanted again.
//!
//! flecs passes both by when it instantiates a prefab. A child gets the instance's index plus its
//! own offset from the prefab, unless something is alive there. So placeholders also stand at each
//! replicated index that is such an offset from a possible instance.
//!
//! All that depends on how flecs 4.1.2 hands out ids is in this file.

use std::{cell::RefCell, collections::BTreeSet, ops::Range, rc::Rc};

use flecs_ecs::prelude::*;
use revenant::Entity as Id;

use crate::{
    Error, raw,
    tags::{Borrowed, Networked, Vacant},
};

/// The first index of flecs' local entities in a bridged world. The default
/// [`Layout`](revenant::Layout) ends just below it.
///
/// Indexes from 1,024 up to here belong to replicated entities. So that flecs does not reuse one for a local entity,
/// the bridge keeps a disabled placeholder at each that has been used and is free. An Authority that scatters its ids
/// can make a client hold a placeholder at every index. Prefabs add at most one more for each used index and each
/// distinct offset of a child from its prefab.
///
/// An observer that spawns while flecs merges deferred deletions can get an index before the placeholder does. On the
/// server, `spawn` then passes over that index. On a client this happens only if you delete a mirrored entity
/// yourself, and it is reported as a clash.
pub const LOCAL_IDS_FIRST: u32 = 1 << 24;

/// Revenant keeps the indexes below this for components, and flecs' built-in entities lie there.
const REPLICATED_IDS_FIRST: u32 = 1024;

const REPLICATED_IDS: Range<u32> = REPLICATED_IDS_FIRST..LOCAL_IDS_FIRST;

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
    fn at(world: &'w World, index: u32) -> Self {
        match world.try_get_alive(u64::from(index)) {
            None => Self::Nothing,
            Some(entity) if entity.has(Networked::id()) => Self::Networked(entity),
            Some(entity) if entity.has(Vacant::id()) => Self::Placeholder(entity),
            Some(entity) => Self::Local(entity),
        }
    }
}

/// Whether the Authority can have given out this index.
pub(crate) fn is_replicated_index(index: u32) -> bool {
    REPLICATED_IDS.contains(&index)
}

/// Whether `entity` is alive, and is neither networked nor a placeholder.
pub(crate) fn is_local(world: &World, entity: Entity) -> bool {
    let id = from_flecs(entity);
    !id.is_none()
        && matches!(Holder::at(world, id.index()), Holder::Local(local) if local.id() == entity)
}

/// The published or mirrored entity with exactly this id.
pub(crate) fn networked(world: &World, id: Id) -> Option<EntityView<'_>> {
    if id.index() == 0 {
        return None;
    }
    let entity = world.try_get_alive(u64::from(id.index()))?;
    (entity.id() == to_flecs(id) && entity.has(Networked::id())).then_some(entity)
}

/// Which version a placeholder has.
#[derive(Clone, Copy)]
pub(crate) enum Versions {
    /// The one that the Authority's allocator hands out next. An entity can then take the
    /// placeholder over inside a system, where versions cannot change.
    Next,
    /// One that is as far as can be from any that a reference might hold.
    Distant,
}

impl Versions {
    fn first(self) -> u16 {
        match self {
            Self::Next => 0,
            Self::Distant => 1 << 15,
        }
    }

    fn after(self, dead: Id) -> u16 {
        match self {
            Self::Next => dead.version().wrapping_add(1),
            Self::Distant => dead.version().wrapping_add(1 << 15),
        }
    }
}

/// Keeps each sum of a host and an offset taken, if it is a replicated index.
struct Reservations {
    versions: Versions,
    /// The indexes below [`LOCAL_IDS_FIRST`] at which an entity may become an instance.
    hosts: BTreeSet<u32>,
    /// How far each descendant of a prefab is from it.
    offsets: BTreeSet<u32>,
    /// The placeholders whose tags flecs may still be deferring.
    untagged: BTreeSet<Id>,
}

impl Reservations {
    fn add_host(this: &RefCell<Self>, world: &World, host: u32) {
        if this.borrow_mut().hosts.insert(host) {
            let indexes = Vec::from_iter(this.borrow().offsets.iter().map(|offset| host + offset));
            Self::reserve(this, world, indexes);
        }
    }

    /// Takes in the offsets between the prefabs at or above `entity`, and all at or below it.
    fn add_offsets(this: &RefCell<Self>, entity: EntityView<'_>) {
        let line = std::iter::successors(Some(entity), |entity| entity.parent());
        let prefabs = Vec::from_iter(line.filter(|entity| entity.has(flecs::Prefab::ID)));
        let mut family = vec![entity.id()];
        let world = entity.world();
        while let Some(member) = family.pop() {
            world.entity_from_id(member).each_child(|child| family.push(child.id()));
            for &prefab in &prefabs {
                let offset = from_flecs(member).index().saturating_sub(from_flecs(prefab).index());
                if (1..LOCAL_IDS_FIRST).contains(&offset)
                    && this.borrow_mut().offsets.insert(offset)
                {
                    let indexes = this.borrow().hosts.iter().map(|host| host + offset).collect();
                    Self::reserve(this, &world, indexes);
                }
            }
        }
    }

    /// Observers may run here and make prefabs, so `this` is not borrowed while flecs is called.
    fn reserve(this: &RefCell<Self>, world: &World, indexes: Vec<u32>) {
        for index in indexes.into_iter().filter(|index| REPLICATED_IDS.contains(index)) {
            if let Holder::Nothing = Holder::at(world, index) {
                let id = Id::new(index, this.borrow().versions.first());
                if world.is_deferred() {
                    this.borrow_mut().untagged.insert(id);
                }
                place(world, id);
            }
        }
    }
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
    versions: Versions,
    reservations: Rc<RefCell<Reservations>>,
    lost: Rc<RefCell<Vec<Id>>>,
    /// The parent of the guard's observers.
    root: Entity,
}

impl Guard {
    pub(crate) fn new(world: &World, versions: Versions) -> Result<Self, Error> {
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
            dying.take().into_iter().for_each(|id| hold(&alarm.world(), id, versions));
        });
        let reservations = reserve_for_prefabs(world, root, versions);
        Ok(Self { world: world.clone(), versions, reservations, lost, root })
    }

    /// What is alive at an index.
    pub(crate) fn holder(&self, index: u32) -> Holder<'_> {
        match Holder::at(&self.world, index) {
            Holder::Local(entity)
                if self.reservations.borrow().untagged.contains(&from_flecs(entity)) =>
            {
                Holder::Placeholder(entity)
            }
            holder => holder,
        }
    }

    /// Makes `id` a networked entity. Its index must hold nothing or a placeholder, and while flecs
    /// defers changes that placeholder must have `id`'s version.
    pub(crate) fn occupy(&self, id: Id) -> EntityView<'_> {
        let world = &self.world;
        // An observer of `Networked` may make the entity an instance.
        Reservations::add_host(&self.reservations, world, id.index());
        if let Holder::Placeholder(placeholder) = self.holder(id.index()) {
            self.reservations.borrow_mut().untagged.remove(&from_flecs(placeholder));
            if placeholder.id() != to_flecs(id) {
                world.set_version(to_flecs(id));
            }
            let entity = world.entity_from_id(to_flecs(id));
            return entity.add(Networked::id()).remove(Vacant::id()).enable_self();
        }
        world.make_alive(to_flecs(id)).add(Networked::id())
    }

    /// An entity that is deleted with the guard, and takes its children along.
    pub(crate) fn root(&self) -> Entity {
        self.root
    }

    /// The entities that have been deleted, or have lost [`Networked`], since the last call.
    pub(crate) fn take_lost(&self) -> Vec<Id> {
        self.lost.take()
    }

    /// The same for only those that are `wanted`. The others are left for a later call.
    pub(crate) fn take_lost_among(&self, wanted: impl Fn(Id) -> bool) -> Vec<Id> {
        self.lost.borrow_mut().extract_if(.., |id| wanted(*id)).collect()
    }

    /// Deletes a networked entity.
    pub(crate) fn delete(&self, entity: EntityView<'_>) {
        // Observers may make entities. Clearing first has them run while the index is taken.
        entity.clear();
        if entity.is_alive() {
            entity.destruct();
        }
        hold(&self.world, from_flecs(entity), self.versions);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.world.entity_from_id(self.root).destruct();
        }
    }
}

/// Reserves for the prefabs that there are, and for each that is made until `root` is deleted.
fn reserve_for_prefabs(
    world: &World,
    root: Entity,
    versions: Versions,
) -> Rc<RefCell<Reservations>> {
    let alive = raw::alive_entities(world).into_iter().map(|entity| world.entity_from_id(entity));
    let alive = Vec::from_iter(alive.filter(|entity| !entity.has(Vacant::id())));
    let early = alive.iter().map(|&entity| from_flecs(entity).index());
    // flecs may hand out any of the lowest indexes later, from its recycle list.
    let hosts = early.filter(|&index| index < LOCAL_IDS_FIRST).chain(1..REPLICATED_IDS_FIRST);
    let reservations = Rc::new(RefCell::new(Reservations {
        versions,
        hosts: hosts.collect(),
        offsets: BTreeSet::new(),
        untagged: BTreeSet::new(),
    }));
    for prefab in alive.into_iter().filter(|entity| entity.has(flecs::Prefab::ID)) {
        Reservations::add_offsets(&reservations, prefab);
    }
    let shared = Rc::clone(&reservations);
    watch::<flecs::OnAdd>(world, root, flecs::Prefab::ID, move |prefab| {
        Reservations::add_offsets(&shared, prefab);
    });
    let shared = Rc::clone(&reservations);
    watch::<flecs::OnAdd>(world, root, (flecs::ChildOf::ID, flecs::Wildcard::ID), move |child| {
        if child.parent().is_some_and(|parent| parent.has(flecs::Prefab::ID)) {
            Reservations::add_offsets(&shared, child);
        }
    });
    reservations
}

fn place(world: &World, placeholder: Id) {
    world.make_alive(to_flecs(placeholder)).add(Vacant::id()).disable_self();
}

/// Takes the replicated indexes off the recycle list, where deletions before the bridge left them.
fn sift_recycle_list(world: &World, counter: u64) {
    let mut harmless = Vec::new();
    loop {
        let entity = world.entity();
        if REPLICATED_IDS.contains(&from_flecs(entity).index()) {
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
fn hold(world: &World, dead: Id, versions: Versions) {
    match Holder::at(world, dead.index()) {
        Holder::Nothing => place(world, Id::new(dead.index(), versions.after(dead))),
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
