//! The calls that say how state without an encoding outlives a server, and the check that all of it does.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use crate::{
    bits::DecodeError,
    id::{Epoch, Frame},
    schema::{Net, Shape, ValueError},
    world::{
        World,
        error::WorldError,
        persistence::SavedResource,
        types::{ColumnId, ComponentInfo},
    },
};

impl World {
    /// Has the resource of this type go into saves and recordings, and to a standby. It is still never sent to an Owner.
    ///
    /// ```
    /// # use revenant::{Net, World};
    /// #[derive(Net, Clone)]
    /// struct NextWave(u32);
    ///
    /// # let mut world = World::new();
    /// world.save_resource::<NextWave>()?;
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn save_resource<T: Net + Clone>(&mut self) -> Result<(), WorldError> {
        if self.persistence.resource(TypeId::of::<T>()).is_some() {
            return Ok(());
        }
        self.management.check_unsealed(type_name::<T>())?;
        let resource = SavedResource::of::<T>();
        if self.persistence.resources.iter().any(|other| other.name == resource.name) {
            return Err(WorldError::NameClash(resource.name));
        }
        self.persistence.resources.push(resource);
        Ok(())
    }

    /// Says how to work out `T` again from what is saved. `T` is a resource that is not saved, a component
    /// that is `#[net(unsent)]`, or a type with a `#[net(skip)]` field. A match with any of these cannot be saved
    /// without such a hook.
    ///
    /// The hooks run in order once a match has been loaded. On a standby or in a replayed recording they also run after
    /// any of their types was changed from outside `step`. A hook must not spawn or despawn.
    ///
    /// ```
    /// # use revenant::{Component, World};
    /// #[derive(Component, Clone)]
    /// struct Wall(u32);
    /// #[derive(Clone)]
    /// struct BlockedTiles(Vec<u32>);
    ///
    /// # let mut world = World::new();
    /// world.rebuild::<BlockedTiles>(|world| {
    ///     let tiles = world.read::<&Wall>().map(|(_, wall)| wall.0).collect();
    ///     world.insert_resource(BlockedTiles(tiles));
    /// })?;
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    pub fn rebuild<T: 'static>(
        &mut self,
        hook: impl Fn(&mut Self) + Send + Sync + 'static,
    ) -> Result<(), WorldError> {
        self.management.check_unsealed(type_name::<T>())?;
        self.persistence.hooks.push((TypeId::of::<T>(), Arc::new(hook)));
        Ok(())
    }

    /// Lets older saves load though they have something that the game has since removed. It is then dropped.
    ///
    /// `path` names a type or a field as the refusal does, such as `"Shield"` or `"Inventory.items[].weight"`.
    pub fn retire(&mut self, path: &str) -> Result<(), WorldError> {
        self.management.check_unsealed(path)?;
        self.persistence.retired.push(path.to_owned());
        Ok(())
    }

    pub(crate) fn retired(&self) -> &[String] {
        &self.persistence.retired
    }

    /// Runs the game's hooks. They leave no trace in history.
    pub(crate) fn run_rebuild_hooks(&mut self) {
        self.without_history(|world| {
            for (_, hook) in world.persistence.hooks.clone() {
                hook(world);
            }
        });
    }

    /// The components that roll back and have an encoding.
    pub(crate) fn savable_columns(&self) -> impl Iterator<Item = (ColumnId, &ComponentInfo)> {
        self.rolled_back_columns().filter(|(_, info)| !info.is_unsent)
    }

    pub(crate) fn saved_resources(&self) -> &[SavedResource] {
        &self.persistence.resources
    }

    /// The exact bytes of one of those as `frame` began, if the world had it.
    pub(crate) fn saved_resource_at(
        &self,
        resource: &SavedResource,
        frame: Frame,
    ) -> Result<Option<Vec<u8>>, ValueError> {
        (resource.get_at)(&self.resources, Epoch::outside(frame)).map(resource.encode).transpose()
    }

    /// Sets the one at this place among those, or removes it.
    pub(crate) fn load_resource(
        &mut self,
        place: usize,
        bytes: Option<&[u8]>,
    ) -> Result<(), DecodeError> {
        (self.persistence.resources[place].read)(bytes)?.apply(&mut self.resources, None);
        Ok(())
    }

    /// Names the state that a keyframe would lose, in order.
    pub(crate) fn unsaved_state(&self) -> Vec<String> {
        let persistence = &self.persistence;
        let skipped = |shape: &Shape| -> Vec<String> {
            let fields = shape.skipped_fields().into_iter();
            fields
                .map(|field| format!("the skipped field `{field}` in `{}`", shape.name()))
                .collect()
        };
        let mut names: Vec<String> = Vec::new();
        for (column, info) in self.rolled_back_columns() {
            if persistence.is_rebuilt(info.type_id) || !self.any_column(column).is_used() {
                continue;
            }
            if info.is_unsent {
                names.push(format!("the unsent component `{}`", info.name));
            }
            names.extend(skipped(&info.shape));
        }
        for (type_id, name) in self.resources.changed() {
            if !persistence.is_rebuilt(type_id) && persistence.resource(type_id).is_none() {
                names.push(format!("the resource `{name}`"));
            }
        }
        for resource in &persistence.resources {
            if !persistence.is_rebuilt(resource.type_id) {
                names.extend(skipped(&resource.shape));
            }
        }
        names.sort_unstable();
        names
    }
}
