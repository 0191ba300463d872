//! Values that belong to no entity. They roll back, by being cloned on their first write in a
//! frame, and are never sent.

use std::{
    any::{Any, TypeId, type_name},
    collections::VecDeque,
};

use rustc_hash::FxHashMap;

use crate::id::Epoch;

struct Resource<T> {
    value: Option<T>,
    /// The value as each epoch that wrote it began, oldest first.
    undo: VecDeque<(Epoch, Option<T>)>,
    /// Whether history has saved it, and whether it had a value at any of those times.
    was_saved: bool,
    was_saved_with_value: bool,
}

trait AnyResource: Any + Send + Sync {
    fn rewind(&mut self, epoch: Epoch);
    fn forget_before(&mut self, epoch: Epoch);
    fn edit_since(&self, epoch: Epoch) -> Option<Box<dyn ResourceEdit>>;

    /// Its type's name, if it may no longer be as it was before history began.
    fn name_if_changed(&self) -> Option<&'static str>;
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

    fn name_if_changed(&self) -> Option<&'static str> {
        let has_changed = self.was_saved_with_value || (self.was_saved && self.value.is_some());
        has_changed.then(type_name::<T>)
    }
}

/// A new value for one resource, to be set again after a rollback.
pub(in crate::world) trait ResourceEdit: Send + Sync {
    /// `saving_in` is as for [`Resources::cell`].
    fn apply(&self, resources: &mut Resources, saving_in: Option<Epoch>);

    /// The resource's type, and its name.
    fn resource_type(&self) -> (TypeId, &'static str);

    fn value(&self) -> Option<&dyn Any>;
}

/// `None` removes the resource.
pub(in crate::world) struct CopiedResource<T>(pub(in crate::world) Option<T>);

impl<T: Clone + Send + Sync + 'static> ResourceEdit for CopiedResource<T> {
    fn apply(&self, resources: &mut Resources, saving_in: Option<Epoch>) {
        resources.cell(saving_in).clone_from(&self.0);
    }

    fn resource_type(&self) -> (TypeId, &'static str) {
        (TypeId::of::<T>(), type_name::<T>())
    }

    fn value(&self) -> Option<&dyn Any> {
        self.0.as_ref().map(|value| value as &dyn Any)
    }
}

#[derive(Default)]
pub(in crate::world) struct Resources(FxHashMap<TypeId, Box<dyn AnyResource>>);

impl Resources {
    pub(in crate::world) fn get<T: 'static>(&self) -> Option<&T> {
        let resource: &dyn Any = &**self.0.get(&TypeId::of::<T>())?;
        resource.downcast_ref::<Resource<T>>()?.value.as_ref()
    }

    /// The resource as `epoch` began.
    pub(in crate::world) fn get_at<T: 'static>(&self, epoch: Epoch) -> Option<&T> {
        let resource: &dyn Any = &**self.0.get(&TypeId::of::<T>())?;
        let Resource { value, undo, .. } = resource.downcast_ref::<Resource<T>>()?;
        undo.iter().find(|(at, _)| *at >= epoch).map_or(value, |(_, then)| then).as_ref()
    }

    /// The type and the name of each resource that has been written since history began.
    pub(in crate::world) fn changed(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.0.iter().filter_map(|(&id, resource)| Some((id, resource.name_if_changed()?)))
    }

    /// The place of the resource of this type, to write. `saving_in` is the current epoch if
    /// history is on, and the first call in that epoch saves the value.
    pub(in crate::world) fn cell<T: Clone + Send + Sync + 'static>(
        &mut self,
        saving_in: Option<Epoch>,
    ) -> &mut Option<T> {
        let new = || -> Box<dyn AnyResource> {
            let undo = VecDeque::new();
            Box::new(Resource::<T> {
                value: None,
                undo,
                was_saved: false,
                was_saved_with_value: false,
            })
        };
        let resource: &mut dyn Any = &mut **self.0.entry(TypeId::of::<T>()).or_insert_with(new);
        let resource: &mut Resource<T> = resource.downcast_mut().expect("it is filed by its type");
        if let Some(epoch) = saving_in
            && resource.undo.back().is_none_or(|(at, _)| *at != epoch)
        {
            resource.undo.push_back((epoch, resource.value.clone()));
            resource.was_saved = true;
            resource.was_saved_with_value |= resource.value.is_some();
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
