//! One resource, crossing between Bevy's world and Revenant's history.

use std::{marker::PhantomData, sync::Arc};

use bevy_ecs::{change_detection::Tick, prelude::*};
use revenant::{
    Construct, Net, View,
    schema::{DecodeError, Decoder, Encoder, Hints, Shape, ValueError},
};

use super::values::Worlds;
use crate::{
    NetId,
    reference::{to_entities, to_ids},
};

pub(crate) trait CrossResource: Send + Sync {
    /// Copies it into the history, if Bevy has changed it.
    fn capture(&mut self, worlds: &mut Worlds<'_>, is_server: bool);

    /// Gives Bevy the history's, if that has changed.
    fn restore(&mut self, worlds: &mut Worlds<'_>, is_server: bool);

    /// Has the next restore undo what Bevy has changed, if the history has the resource on every server.
    fn revert(&mut self, _: &World) {}

    /// On a client, gives Bevy what the view has.
    fn draw(&mut self, _: &mut World, _: View<'_>, _: &crate::EntityMap) {}
}

fn changed_at<R: Resource>(world: &World) -> Option<Tick> {
    world.get_resource_ref::<R>().map(|resource| resource.last_changed())
}

fn set<R: Resource>(world: &mut World, value: Option<R>) {
    match value {
        Some(value) => world.insert_resource(value),
        None => _ = world.remove_resource::<R>(),
    }
}

/// A resource that only rolls back. The history shares each value, so that only a change clones it.
struct KeptResource<R> {
    /// The value that Bevy has, and when Bevy got or wrote it.
    held: Option<Arc<R>>,
    changed_at: Option<Tick>,
}

pub(crate) fn kept_resource<R: Resource + Clone>() -> Box<dyn CrossResource> {
    Box::new(KeptResource::<R> { held: None, changed_at: None })
}

impl<R: Resource + Clone> CrossResource for KeptResource<R> {
    fn capture(&mut self, worlds: &mut Worlds<'_>, _: bool) {
        let changed_at = changed_at::<R>(worlds.bevy);
        if std::mem::replace(&mut self.changed_at, changed_at) == changed_at {
            return;
        }
        self.held = worlds.bevy.get_resource::<R>().cloned().map(Arc::new);
        match self.held.clone() {
            Some(value) => worlds.net.insert_resource(value),
            None => worlds.net.remove_resource(),
        };
    }

    fn restore(&mut self, worlds: &mut Worlds<'_>, _: bool) {
        let value = worlds.net.resource::<Arc<R>>();
        if value.map(Arc::as_ptr) != self.held.as_ref().map(Arc::as_ptr) {
            self.held = value.cloned();
            set(worlds.bevy, self.held.as_deref().cloned());
            self.changed_at = changed_at::<R>(worlds.bevy);
        }
    }
}

/// How a Bevy resource is saved.
pub(crate) trait ResourceForm: 'static {
    type Bevy: Resource;
    type Net: Net + Clone;

    fn export(value: &Self::Bevy) -> Self::Net;

    fn import(value: Self::Net) -> Self::Bevy;
}

/// One type on both sides.
pub(crate) struct SameResource<R>(PhantomData<R>);

impl<R: Resource + Net + Clone> ResourceForm for SameResource<R> {
    type Bevy = R;
    type Net = R;

    fn export(value: &R) -> R {
        value.clone()
    }

    fn import(value: R) -> R {
        value
    }
}

/// Two types that convert into each other.
pub(crate) struct ConvertedResource<R, N>(PhantomData<(R, N)>);

impl<R, N> ResourceForm for ConvertedResource<R, N>
where
    R: Resource + From<N>,
    N: Net + Clone + for<'a> From<&'a R>,
{
    type Bevy = R;
    type Net = N;

    fn export(value: &R) -> N {
        value.into()
    }

    fn import(value: N) -> R {
        value.into()
    }
}

/// A value that the history shares between frames. A save has it as it would have the value itself.
#[derive(Clone)]
pub(crate) struct Shared<N>(Arc<N>);

impl<N: Net + Clone> Net for Shared<N> {
    fn shape(hints: Hints) -> Shape {
        N::shape(hints)
    }

    fn encode(&self, hints: Hints, out: &mut Encoder<'_>) -> Result<(), ValueError> {
        self.0.encode(hints, out)
    }

    fn decode(hints: Hints, input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        N::decode(hints, input).map(|value| Self(Arc::new(value)))
    }

    fn visit_references(&mut self, visit: &mut dyn FnMut(&mut NetId)) {
        Arc::make_mut(&mut self.0).visit_references(visit);
    }
}

/// A resource that rolls back and is saved.
struct SavedResource<F: ResourceForm> {
    /// The value that Bevy has, and when Bevy got or wrote it.
    held: Option<Arc<F::Net>>,
    changed_at: Option<Tick>,
    is_reverted: bool,
}

pub(crate) fn saved_resource<F: ResourceForm>() -> Box<dyn CrossResource> {
    Box::new(SavedResource::<F> { held: None, changed_at: None, is_reverted: false })
}

impl<F: ResourceForm> CrossResource for SavedResource<F> {
    fn capture(&mut self, worlds: &mut Worlds<'_>, _: bool) {
        let changed_at = changed_at::<F::Bevy>(worlds.bevy);
        if std::mem::replace(&mut self.changed_at, changed_at) == changed_at {
            return;
        }
        self.held = worlds.bevy.get_resource::<F::Bevy>().map(|value| {
            let mut value = F::export(value);
            to_ids(&mut value, |entity| worlds.map.id(entity));
            Arc::new(value)
        });
        match self.held.clone() {
            Some(value) => worlds.net.insert_resource(Shared(value)),
            None => worlds.net.remove_resource(),
        };
    }

    fn revert(&mut self, world: &World) {
        self.is_reverted |= changed_at::<F::Bevy>(world) != self.changed_at;
    }

    fn restore(&mut self, worlds: &mut Worlds<'_>, _: bool) {
        let value = worlds.net.resource::<Shared<F::Net>>().map(|shared| &shared.0);
        let is_held = value.map(Arc::as_ptr) == self.held.as_ref().map(Arc::as_ptr);
        if !std::mem::take(&mut self.is_reverted) && is_held {
            return;
        }
        self.held = value.cloned();
        let value = self.held.as_deref().cloned().map(|mut value| {
            to_entities(&mut value, |id| worlds.map.entity(id));
            F::import(value)
        });
        set(worlds.bevy, value);
        self.changed_at = changed_at::<F::Bevy>(worlds.bevy);
    }
}

/// A resource that is sent, as a Construct. Only the server changes it.
struct SentResource<R> {
    changed_at: Option<Tick>,
    /// Whether a client has been given one. Until then, one that its app has made is left alone.
    is_given: bool,
    resource: PhantomData<R>,
}

pub(crate) fn sent_resource<R: Resource + revenant::Component + Clone + PartialEq>()
-> Box<dyn CrossResource> {
    Box::new(SentResource::<R> { changed_at: None, is_given: false, resource: PhantomData })
}

impl<R: Resource + revenant::Component + Clone + PartialEq> SentResource<R> {
    fn write(&mut self, world: &mut World, mut value: Option<R>, map: &crate::EntityMap) {
        if let Some(value) = &mut value {
            to_entities(value, |id| map.entity(id));
        }
        if world.get_resource::<R>() != value.as_ref() {
            set(world, value);
            self.changed_at = changed_at::<R>(world);
        }
    }
}

impl<R: Resource + revenant::Component + Clone + PartialEq> CrossResource for SentResource<R> {
    fn capture(&mut self, worlds: &mut Worlds<'_>, is_server: bool) {
        let changed_at = changed_at::<R>(worlds.bevy);
        if !is_server || std::mem::replace(&mut self.changed_at, changed_at) == changed_at {
            return;
        }
        let construct: Option<Construct<R>> =
            worlds.net.constructs().next().map(|(construct, _)| construct);
        let Some(mut value) = worlds.bevy.get_resource::<R>().cloned() else {
            worlds.net.destroy(construct.unwrap_or_default());
            return;
        };
        to_ids(&mut value, |entity| worlds.simulated_id(entity));
        match construct.and_then(|construct| worlds.net.resolve_mut(construct)) {
            Some(held) => *held = value,
            None => worlds.errors.extend(worlds.net.create(value).err().map(Into::into)),
        }
    }

    fn restore(&mut self, worlds: &mut Worlds<'_>, is_server: bool) {
        if is_server {
            let value = worlds.net.constructs::<R>().next().map(|(_, value)| value.clone());
            self.write(worlds.bevy, value, worlds.map);
        }
    }

    fn draw(&mut self, world: &mut World, view: View<'_>, map: &crate::EntityMap) {
        let value = view.constructs::<R>().next().map(|(_, value)| value);
        self.is_given |= value.is_some();
        if self.is_given {
            self.write(world, value, map);
        }
    }
}
