//! Entities and Constructs that begin with packed values.

use std::panic::Location;

use crate::{
    id::{Entity, RangeId},
    schema::RuntimeType,
    world::{World, entities::Target, error::WorldError, storage::Site},
};

/// A type, and a [packed](RuntimeType) value of it.
pub type PackedValue<'a> = (&'a RuntimeType, &'a [u8]);

impl World {
    /// Does what [`World::spawn`] does.
    #[track_caller]
    pub fn spawn_packed(&mut self, values: &[PackedValue<'_>]) -> Result<Entity, WorldError> {
        self.spawn_packed_from(
            self.spawning_range(),
            values,
            Target::Entity,
            Some(Location::caller()),
        )
    }

    /// Does what [`World::create`] does, and returns the Construct's id.
    #[track_caller]
    pub fn create_packed(&mut self, value: PackedValue<'_>) -> Result<Entity, WorldError> {
        self.spawn_packed_from(
            self.construct_range(),
            &[value],
            Target::Construct,
            Some(Location::caller()),
        )
    }

    /// Without a range it only checks the values, and returns `NONE`.
    pub(crate) fn spawn_packed_from(
        &mut self,
        range: Option<RangeId>,
        values: &[PackedValue<'_>],
        target: Target,
        site: Site,
    ) -> Result<Entity, WorldError> {
        let mut kind: u16 = 0;
        for &(described, packed) in values {
            self.require_described(described, target)?;
            described.check(packed)?;
            kind = kind.wrapping_add(described.kind());
        }
        let Some(range) = range else { return Ok(Entity::NONE) };
        let entity = self.ids.lock().take(range)?;
        self.begin_life(entity, kind, site);
        for &(described, packed) in values {
            self.put_packed(self.require_described(described, target)?, entity, described, packed)?;
        }
        Ok(entity)
    }
}
