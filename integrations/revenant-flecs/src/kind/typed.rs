//! Components that have a Rust type, whose bytes come from Revenant's derive.

use std::{marker::PhantomData, sync::Arc};

use flecs_ecs::prelude::*;
use revenant::{
    ControllerOnly, Entity as Id, Redraw, WorldError,
    schema::{Precision, to_bytes_with},
};

use super::{Copier, Follow, Kind, Source, Sweep, Unfinished, Writes};
use crate::{
    Error,
    ids::{from_flecs, networked, to_flecs},
    references::{Drafts, outgoing, resolve_drafts},
    tags::{ControlledBy, PredictedByAll, Replicated},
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
        EntityView::set(**self, RustType(Typed::<T, Data>::kind)).add(Replicated::id());
        self
    }

    fn replicate_tag(self) -> Self
    where
        T: TagComponent + Default,
    {
        EntityView::set(**self, RustType(Typed::<T, Tag<T>>::kind)).add(Replicated::id());
        self
    }
}

/// Kept on a component's entity.
#[derive(Component, Clone, Copy)]
struct RustType(fn(&World) -> Kind);

/// The kind of a component that has been given to [`Replicate`].
pub(super) fn kind(component: EntityView<'_>) -> Option<Kind> {
    component.try_cloned::<&RustType>().map(|RustType(kind)| kind(&component.world()))
}

/// The kinds that say who predicts an entity. Every match sends them.
pub(crate) fn built_in(world: &World) -> [Kind; 2] {
    [
        Typed::<revenant::ControlledBy, Controller>::kind(world),
        Typed::<revenant::PredictedByAll, Tag<PredictedByAll>>::kind(world),
    ]
}

/// How flecs holds the Revenant component `T`.
trait Storage<T>: 'static {
    type InFlecs: ComponentId;

    fn read<R>(entity: EntityView<'_>, read: impl FnOnce(&T) -> R) -> Option<R>;
    fn write(entity: EntityView<'_>, value: T);
    fn copy(value: &T) -> T;
    fn is_same(a: &T, b: &T) -> bool;

    fn sweep(_world: &World, _scope: Entity) -> Option<Sweep> {
        None
    }
}

struct Typed<T, S>(PhantomData<fn() -> (T, S)>);

impl<T: revenant::Component, S: Storage<T>> Typed<T, S> {
    fn kind(world: &World) -> Kind {
        let entity = world.component_id::<S::InFlecs>();
        let writes = match <S::InFlecs as ComponentInfo>::IS_TAG {
            true => Writes::None,
            false => Writes::of_data(world.entity_from_id(entity), T::FREQUENT),
        };
        Kind { entity, term: *entity, writes, copier: Arc::new(Self(PhantomData)) }
    }

    /// flecs reports a write for every `&mut` query that ran, so only a comparison can tell.
    fn insert(net: &mut revenant::World, id: Id, value: &T, drafts: &Drafts) -> Result<(), Error> {
        if net.get::<T>(id).is_some_and(|held| S::is_same(held, value)) {
            return Ok(());
        }
        let mut value = S::copy(value);
        resolve_drafts(&mut value, drafts);
        match net.insert(id, value) {
            // An entity that the Authority has despawned by itself is passed over.
            Ok(()) | Err(WorldError::NoSuchEntity(_)) => Ok(()),
            Err(source) => Err(Error::Value { entity: id, source }),
        }
    }
}

impl<T: revenant::Component, S: Storage<T>> Copier for Typed<T, S> {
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

    fn publish(
        &self,
        from: EntityView<'_>,
        id: Id,
        net: &mut revenant::World,
        drafts: &Drafts,
    ) -> Result<(), Error> {
        S::read(from, |value| Self::insert(net, id, value, drafts)).unwrap_or_else(|| {
            net.remove::<T>(id);
            Ok(())
        })
    }

    fn sweep(&self, world: &World, scope: Entity) -> Option<Sweep> {
        S::sweep(world, scope)
    }

    fn describe(
        &self,
        draft: EntityView<'_>,
        net: &revenant::World,
        drafts: &Drafts,
    ) -> Option<(u16, Vec<u8>)> {
        let (world, mut value) = (draft.world(), S::read(draft, S::copy)?);
        value.visit_references(&mut |id| *id = outgoing(&world, net, drafts, to_flecs(*id)));
        // A value that is over its limit is reported when it is published.
        Some((T::NAME_HASH, to_bytes_with(&value, Precision::Exact).unwrap_or_default()))
    }

    fn write(&self, source: Source<'_>, id: Id, to: EntityView<'_>) -> Result<(), Unfinished> {
        let value = match source {
            Source::View(view) => view.get(id),
            Source::World(net) => net.get(id).map(S::copy),
        };
        match value {
            Some(value) => S::write(to, value),
            None => _ = to.remove(to.world().component_id::<S::InFlecs>()),
        }
        Ok(())
    }

    fn follower(&self) -> Follow {
        let mut redraw = Redraw::<T>::default();
        Box::new(move |view, world, due| {
            due.extend(redraw.due(view).filter(|&id| !T::FREQUENT || view.get::<T>(id).is_none()));
            // Every frequent value is put back, whatever the game has done to it.
            if T::FREQUENT {
                for (id, value) in view.iter::<T>() {
                    if let Some(entity) = networked(world, id) {
                        S::write(entity, value);
                    }
                }
            }
        })
    }

    fn take_stale(&self, net: &mut revenant::World, stale: &mut Vec<Id>) {
        net.take_stale::<T>(stale);
    }

    fn forget_stale(&self, net: &mut revenant::World) {
        net.forget_stale::<T>();
    }
}

/// As itself.
struct Data;

impl<T> Storage<T> for Data
where
    T: ComponentId + DataComponent + revenant::Component + Clone + PartialEq,
{
    type InFlecs = T;

    fn read<R>(entity: EntityView<'_>, read: impl FnOnce(&T) -> R) -> Option<R> {
        entity.try_get::<&T>(|value| read(value))
    }

    fn write(entity: EntityView<'_>, value: T) {
        if entity.try_get::<&T>(|held| *held == value) != Some(true) {
            entity.set(value);
        }
    }

    fn copy(value: &T) -> T {
        value.clone()
    }

    fn is_same(a: &T, b: &T) -> bool {
        a == b
    }

    fn sweep(world: &World, scope: Entity) -> Option<Sweep> {
        let query = world.query::<&T>().with(scope).query_flags(QueryFlags::MatchDisabled).build();
        Some(Box::new(move |net, drafts, errors| {
            query.each_entity(|entity, value| {
                errors.note(Typed::<T, Self>::insert(net, from_flecs(entity), value, drafts));
            });
        }))
    }
}

/// As the tag `F`.
struct Tag<F>(PhantomData<F>);

impl<T: Default, F: ComponentId> Storage<T> for Tag<F> {
    type InFlecs = F;

    fn read<R>(entity: EntityView<'_>, read: impl FnOnce(&T) -> R) -> Option<R> {
        entity.has(entity.world().component_id::<F>()).then(|| read(&T::default()))
    }

    fn write(entity: EntityView<'_>, _: T) {
        entity.add(entity.world().component_id::<F>());
    }

    fn copy(_: &T) -> T {
        T::default()
    }

    fn is_same(_: &T, _: &T) -> bool {
        true
    }
}

/// As this crate's [`ControlledBy`].
struct Controller;

impl Storage<revenant::ControlledBy> for Controller {
    type InFlecs = ControlledBy;

    fn read<R>(
        entity: EntityView<'_>,
        read: impl FnOnce(&revenant::ControlledBy) -> R,
    ) -> Option<R> {
        entity.try_cloned::<&ControlledBy>().map(|held| read(&revenant::ControlledBy(held.0)))
    }

    fn write(entity: EntityView<'_>, value: revenant::ControlledBy) {
        if entity.try_cloned::<&ControlledBy>() != Some(ControlledBy(value.0)) {
            entity.set(ControlledBy(value.0));
        }
    }

    fn copy(value: &revenant::ControlledBy) -> revenant::ControlledBy {
        *value
    }

    fn is_same(a: &revenant::ControlledBy, b: &revenant::ControlledBy) -> bool {
        a == b
    }
}
