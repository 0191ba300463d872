//! The calls on many entities at once: counting, spawning and despawning them.

use super::{bundle::Bundle, checker::Target};
use crate::{
    id::Entity,
    world::{World, error::WorldError},
};

impl World {
    /// How many [entities](World::entities) are alive. It counts them, so keep the answer in a loop.
    pub fn len(&self) -> usize {
        self.entities().count()
    }

    /// Whether no entity is alive.
    pub fn is_empty(&self) -> bool {
        self.entities().next().is_none()
    }

    /// Spawns an entity for each bundle, and returns their ids in order. If one is refused, or the
    /// range fills up, none is left alive.
    ///
    /// ```
    /// # use revenant::{Component, World};
    /// # #[derive(Component, Clone)] struct Position(f32);
    /// # let mut world = World::new();
    /// # world.component::<Position>();
    /// let trees = world.spawn_batch((0..100u8).map(|x| Position(x.into())))?;
    /// assert_eq!(world.len(), trees.len());
    /// world.clear();
    /// assert!(world.is_empty());
    /// # Ok::<(), revenant::WorldError>(())
    /// ```
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>, WorldError> {
        let bundles: Vec<B> = bundles.into_iter().collect();
        for bundle in &bundles {
            bundle.check(&mut self.checker(Target::Entity))?;
        }
        let mut spawned: Vec<Entity> = Vec::with_capacity(bundles.len());
        for bundle in bundles {
            match self.spawn(bundle) {
                Ok(entity) => spawned.push(entity),
                Err(error) => {
                    self.despawn_all(spawned);
                    return Err(error);
                }
            }
        }
        Ok(spawned)
    }

    /// Despawns every entity that [`World::despawn`] would. Constructs, resources and the registered
    /// types stay.
    pub fn clear(&mut self) {
        self.despawn_all(self.entities().collect());
    }

    fn despawn_all(&mut self, entities: Vec<Entity>) {
        for entity in entities {
            self.despawn(entity);
        }
    }
}
