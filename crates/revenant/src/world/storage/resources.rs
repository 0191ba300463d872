//! Values that belong to no entity. They roll back, by being cloned on their first write in a
//! frame, and are never sent.

use std::{
    any::{Any, TypeId},
    collections::VecDeque,
};

use rustc_hash::FxHashMap;

use crate::id::Epoch;

struct Resource<T> {
    value: Option<T>,
    /// The value as each epoch that wrote it began, oldest first.
    undo: VecDeque<(Epoch, Option<T>)>,
}

trait AnyResource: Any + Send + Sync {
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    fn edit_since(&self, epoch: Epoch) -> Option<Box<dyn ResourceEdit>>;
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

    fn edit_since(&self, epoch: Epoch) -> Option<Box<dyn ResourceEdit>> {
        self.undo.back().filter(|(at, _)| *at >= epoch)?;
        Some(Box::new(CopiedResource(self.value.clone())))
    }
}

/// A new value for one resource, to be set again after a rollback.
pub(in crate::world) trait ResourceEdit: Send + Sync {
    /// `saving_in` is as for [`Resources::cell`].
    fn apply(&self, resources: &mut Resources, saving_in: Option<Epoch>);
}

struct CopiedResource<T>(Option<T>);

impl<T: Clone + Send + Sync + 'static> ResourceEdit for CopiedResource<T> {
    fn apply(&self, resources: &mut Resources, saving_in: Option<Epoch>) {
        resources.cell(saving_in).clone_from(&self.0);
    }
}

#[derive(Default)]
pub(in crate::world) struct Resources(FxHashMap<TypeId, Box<dyn AnyResource>>);

impl Resources {
    pub(in crate::world) fn get<T: 'static>(&self) -> Option<&T> {
        let resource: &dyn Any = &**self.0.get(&TypeId::of::<T>())?;
        resource.downcast_ref::<Resource<T>>()?.value.as_ref()
    }

    /// The place of the resource of this type, to write. `saving_in` is the current epoch if
    /// history is on, and the first call in that epoch saves the value.
    pub(in crate::world) fn cell<T: Clone + Send + Sync + 'static>(
        &mut self,
        saving_in: Option<Epoch>,
    ) -> &mut Option<T> {
        let new = || Box::new(Resource::<T> { value: None, undo: VecDeque::new() }) as Box<_>;
        let resource: &mut dyn Any = &mut **self.0.entry(TypeId::of::<T>()).or_insert_with(new);
        let resource: &mut Resource<T> = resource.downcast_mut().expect("it is filed by its type");
        if let Some(epoch) = saving_in
            && resource.undo.back().is_none_or(|(at, _)| *at != epoch)
        {
            resource.undo.push_back((epoch, resource.value.clone()));
        }
        &mut resource.value
    }

    pub(in crate::world) fn rewind(&mut self, epoch: Epoch) {
        for resource in self.0.values_mut() {
            resource.rewind(epoch);
        }
    }

    pub(in crate::world) fn forget_before(&mut self, epoch: Epoch) {
        for resource in self.0.values_mut() {
            resource.forget_before(epoch);
        }
    }

    /// The present value of each resource that was written since `epoch` began.
    pub(in crate::world) fn edits_since(
        &self,
        epoch: Epoch,
    ) -> impl Iterator<Item = Box<dyn ResourceEdit>> {
        self.0.values().filter_map(move |resource| resource.edit_since(epoch))
    }
}
