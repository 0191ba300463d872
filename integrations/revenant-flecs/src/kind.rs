//! A replicated component type: the code that copies it each way, kept on its flecs entity.

use std::marker::PhantomData;

use flecs_ecs::prelude::*;
use revenant::{ControllerOnly, Entity as Id, Redraw, View, WorldError};

use crate::{
    Error,
    error::FirstError,
    ids::{from_flecs, networked},
    tags::{Networked, Replicated},
};

/// Tags a flecs component [`Replicated`], and tells the bridge its Rust type.
///
/// The type derives both flecs' `Component` and Revenant's. Tag it before the
/// [`FlecsGame`](crate::FlecsGame), [`Publisher`](crate::Publisher) or [`Mirror`](crate::Mirror)
/// is made.
pub trait Replicate<T>: Sized {
    /// Replicates a component that has data.
    fn replicate(self) -> Self
    where
        T: DataComponent + Clone + PartialEq;

    /// Replicates a tag.
    fn replicate_tag(self) -> Self
    where
        T: TagComponent + Default;
}

impl<T: ComponentId + revenant::Component> Replicate<T> for Component<'_, T> {
    fn replicate(self) -> Self
    where
        T: DataComponent + Clone + PartialEq,
    {
        EntityView::set(**self, Kind(&Typed::<T, Data>(PhantomData))).add(Replicated::id());
        self
    }

    fn replicate_tag(self) -> Self
    where
        T: TagComponent + Default,
    {
        EntityView::set(**self, Kind(&Typed::<T, Tag>(PhantomData))).add(Replicated::id());
        self
    }
}

#[derive(Component, Clone, Copy)]
pub(crate) struct Kind(pub(crate) &'static dyn Copier);

/// Publishes the values that may have been written since its last call.
pub(crate) type Scan = Box<dyn Fn(&mut revenant::World, &mut FirstError)>;

/// Mirrors the values that the view may have changed since its last call.
pub(crate) type Follow = Box<dyn FnMut(View<'_>, &World)>;

pub(crate) trait Copier: Send + Sync {
    fn register(&self, net: &mut revenant::World) -> Result<(), WorldError>;
    fn is_sent(&self, net: &mut revenant::World) -> bool;
    /// A tag has no scan: it only comes and goes.
    fn scan(&self, world: &World) -> Option<Scan>;
    fn publish(&self, entity: EntityView<'_>, net: &mut revenant::World) -> Result<(), Error>;
    fn mirror(&self, view: View<'_>, world: &World, id: Id);
    fn follower(&'static self) -> Follow;
}

/// What differs between data and tags.
trait Storage<T>: 'static {
    fn scan(world: &World) -> Option<Scan>;
    /// Copies the entity's value to `net`, or returns `None` if it has none.
    fn publish(entity: EntityView<'_>, net: &mut revenant::World) -> Option<Result<(), Error>>;
    fn write(entity: EntityView<'_>, value: T);
}

struct Typed<T, S>(PhantomData<fn() -> (T, S)>);

impl<T: ComponentId + revenant::Component, S: Storage<T>> Copier for Typed<T, S> {
    fn register(&self, net: &mut revenant::World) -> Result<(), WorldError> {
        if !self.is_sent(net) {
            net.component::<T>().add::<revenant::Replicated>()?;
        }
        Ok(())
    }

    fn is_sent(&self, net: &mut revenant::World) -> bool {
        let entry = net.component::<T>();
        entry.has::<revenant::Replicated>() || entry.has::<ControllerOnly>()
    }

    fn scan(&self, world: &World) -> Option<Scan> {
        S::scan(world)
    }

    fn publish(&self, entity: EntityView<'_>, net: &mut revenant::World) -> Result<(), Error> {
        S::publish(entity, net).unwrap_or_else(|| {
            net.remove::<T>(from_flecs(entity));
            Ok(())
        })
    }

    fn mirror(&self, view: View<'_>, world: &World, id: Id) {
        let Some(entity) = networked(world, id) else { return };
        match view.get(id) {
            Some(value) => S::write(entity, value),
            None => _ = entity.remove(world.component_id::<T>()),
        }
    }

    fn follower(&'static self) -> Follow {
        let mut redraw = Redraw::<T>::default();
        Box::new(move |view, world| {
            // Every frequent value is put back, whatever the game has done to it.
            let is_due =
                |&id: &Id| view.contains(id) && (!T::FREQUENT || view.get::<T>(id).is_none());
            for id in redraw.due(view).filter(is_due) {
                self.mirror(view, world, id);
            }
            if T::FREQUENT {
                for (id, value) in view.iter::<T>() {
                    if let Some(entity) = networked(world, id) {
                        S::write(entity, value);
                    }
                }
            }
        })
    }
}

/// An entity that the Authority has despawned by itself is passed over.
fn insert<T: revenant::Component>(
    net: &mut revenant::World,
    entity: Id,
    value: T,
) -> Result<(), Error> {
    match net.insert(entity, value) {
        Ok(()) | Err(WorldError::NoSuchEntity(_)) => Ok(()),
        Err(source) => Err(Error::Value { entity, source }),
    }
}

struct Data;

impl Data {
    /// flecs reports a write for every `&mut` query that ran, so only a comparison can tell.
    fn insert_if_new<T>(net: &mut revenant::World, id: Id, value: &T) -> Result<(), Error>
    where
        T: revenant::Component + Clone + PartialEq,
    {
        if net.get::<T>(id) == Some(value) { Ok(()) } else { insert(net, id, value.clone()) }
    }
}

impl<T> Storage<T> for Data
where
    T: ComponentId + DataComponent + revenant::Component + Clone + PartialEq,
{
    fn scan(world: &World) -> Option<Scan> {
        let component = world.entity_from_id(world.component_id::<T>());
        // flecs tracks changes by table, and these are kept outside tables.
        let is_sparse = component.has(flecs::Sparse::ID) || component.has(flecs::DontFragment::ID);
        let mut query = world.query::<&T>();
        query.with(Networked::id()).query_flags(QueryFlags::MatchDisabled);
        if T::FREQUENT || is_sparse {
            let query = query.build();
            return Some(Box::new(move |net, errors| {
                query.each_entity(|entity, value| {
                    errors.note(Self::insert_if_new(net, from_flecs(entity), value));
                });
            }));
        }
        let query = query.detect_changes().build();
        Some(Box::new(move |net, errors| {
            query.run(|mut table| {
                while table.next() {
                    for row in 0..if table.is_changed() { table.count() } else { 0 } {
                        let result = <Self as Storage<T>>::publish(table.entity(row), net);
                        errors.note(result.unwrap_or(Ok(())));
                    }
                }
            });
        }))
    }

    fn publish(entity: EntityView<'_>, net: &mut revenant::World) -> Option<Result<(), Error>> {
        entity.try_get::<&T>(|value| Self::insert_if_new(net, from_flecs(entity), value))
    }

    fn write(entity: EntityView<'_>, value: T) {
        if entity.try_get::<&T>(|held| *held == value) != Some(true) {
            entity.set(value);
        }
    }
}

struct Tag;

impl<T: ComponentId + revenant::Component + Default> Storage<T> for Tag {
    fn scan(_: &World) -> Option<Scan> {
        None
    }

    fn publish(entity: EntityView<'_>, net: &mut revenant::World) -> Option<Result<(), Error>> {
        let has = entity.has(entity.world().component_id::<T>());
        has.then(|| insert(net, from_flecs(entity), T::default()))
    }

    fn write(entity: EntityView<'_>, _: T) {
        entity.add(entity.world().component_id::<T>());
    }
}

/// Each component that is tagged [`Replicated`], with its copier or else an error.
pub(crate) fn tagged(world: &World) -> Vec<(Entity, Result<Kind, Error>)> {
    let mut kinds = Vec::new();
    world.query::<()>().with(Replicated::id()).build().each_entity(|component, ()| {
        let kind = component.try_cloned::<&Kind>();
        kinds.push((component.id(), kind.ok_or_else(|| Error::Unregistered(name(component)))));
    });
    kinds
}

pub(crate) fn name(component: EntityView<'_>) -> String {
    component.get_name().unwrap_or_else(|| from_flecs(component).to_string())
}
