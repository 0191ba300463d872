//! Values that belong to no entity. They roll back, by being cloned on their first write in a
//! frame, and are never sent.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
};

use rustc_hash::FxHashMap;

use crate::{
    id::Epoch,
    world::{HistoryMode, World, history::edits::Patch},
};

struct Resource<T> {
    value: Option<T>,
    undo: VecDeque<(Epoch, Option<T>)>,
}

trait AnyResource: Any + Send + Sync {
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    fn patch(&self, epoch: Epoch) -> Option<Box<dyn Patch>>;
}

impl<T: Clone + Send + Sync + 'static> AnyResource for Resource<T> {
    fn rewind(&mut self, epoch: Epoch) {
        while let Some((_, value)) = self.undo.pop_back_if(|(at, _)| *at >= epoch) {
            self.value = value;
        }
    }

    fn forget_before(&mut self, epoch: Epoch) {
        while self.undo.pop_front_if(|(at, _)| *at < epoch).is_some() {}
    }

    fn patch(&self, epoch: Epoch) -> Option<Box<dyn Patch>> {
        self.undo.back().filter(|(at, _)| *at >= epoch)?;
        Some(Box::new(ResourcePatch(self.value.clone())))
    }
}

struct ResourcePatch<T>(Option<T>);

impl<T: Clone + Send + Sync + 'static> Patch for ResourcePatch<T> {
    fn apply(&self, world: &mut World) {
        world.resource_cell().clone_from(&self.0);
    }
}

#[derive(Default)]
pub(in crate::world) struct Resources(FxHashMap<TypeId, Box<dyn AnyResource>>);

impl Resources {
    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        self.0.values_mut().for_each(|resource| resource.rewind(epoch));
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        self.0.values_mut().for_each(|resource| resource.forget_before(epoch));
    }

    pub(in crate::world) fn patches(&self, epoch: Epoch) -> impl Iterator<Item = Box<dyn Patch>> {
        self.0.values().filter_map(move |resource| resource.patch(epoch))
    }
}

impl World {
    /// Sets the resource of this type, and returns the one it replaces.
    pub fn insert_resource<T: Clone + Send + Sync + 'static>(&mut self, value: T) -> Option<T> {
        self.resource_cell().replace(value)
    }

    /// Takes the resource of this type out of the world.
    pub fn remove_resource<T: Clone + Send + Sync + 'static>(&mut self) -> Option<T> {
        self.resource_cell().take()
    }

    /// The resource of this type.
    pub fn resource<T: Clone + Send + Sync + 'static>(&self) -> Option<&T> {
        let resource: &dyn Any = &**self.resources.0.get(&TypeId::of::<T>())?;
        resource.downcast_ref::<Resource<T>>()?.value.as_ref()
    }

    /// The resource of this type, to change.
    pub fn resource_mut<T: Clone + Send + Sync + 'static>(&mut self) -> Option<&mut T> {
        self.resource_cell().as_mut()
    }

    /// Lends out a resource beside the world, which lacks it for the length of the call.
    pub fn with_resource<T: Clone + Send + Sync + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> Option<R> {
        let mut resource = self.remove_resource::<T>()?;
        let result = work(self, &mut resource);
        self.insert_resource(resource);
        Some(result)
    }

    fn resource_cell<T: Clone + Send + Sync + 'static>(&mut self) -> &mut Option<T> {
        let new = || Box::new(Resource::<T> { value: None, undo: VecDeque::new() }) as Box<_>;
        let resource: &mut dyn Any =
            &mut **self.resources.0.entry(TypeId::of::<T>()).or_insert_with(new);
        let resource: &mut Resource<T> = resource.downcast_mut().expect("it is filed by its type");
        let saved = resource.undo.back().is_some_and(|(at, _)| *at == self.epoch);
        if self.recording != HistoryMode::Off && !saved {
            resource.undo.push_back((self.epoch, resource.value.clone()));
        }
        &mut resource.value
    }
}
