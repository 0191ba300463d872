//! The calls for resources: values that belong to no entity, roll back, and are never sent.

use super::World;

impl World {
    /// Sets the resource of this type, and returns the one it replaces.
    ///
    /// ```
    /// # use {doc_game::*, revenant::*};
    /// # let mut world = world();
    /// #[derive(Clone)]
    /// struct Gravity(f32);
    ///
    /// world.insert_resource(Gravity(9.8));
    /// assert_eq!(world.resource::<Gravity>().map(|gravity| gravity.0), Some(9.8));
    /// ```
    pub fn insert_resource<T: Clone + Send + Sync + 'static>(&mut self, value: T) -> Option<T> {
        self.resource_cell().replace(value)
    }

    /// Takes the resource of this type out of the world.
    pub fn remove_resource<T: Clone + Send + Sync + 'static>(&mut self) -> Option<T> {
        self.resource_cell().take()
    }

    /// The resource of this type.
    pub fn resource<T: Clone + Send + Sync + 'static>(&self) -> Option<&T> {
        self.resources.get()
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
        self.resources.cell(self.position.saving_in())
    }
}
