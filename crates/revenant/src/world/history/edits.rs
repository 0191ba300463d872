//! The Authority's changes from outside `step`, kept so that a replay can make them again.
//!
//! Making a change costs nothing extra. Only when a rollback is about to undo one is the new
//! value copied out, as history already knows what was written.

use std::any::TypeId;

use super::{
    births::Births,
    recorded::{RecordedValues, entity_from},
};
use crate::{
    bits::{DecodeError, Put, Reader},
    id::Epoch,
    schema::ValueError,
    world::{
        World,
        calls::{DroppedCall, OutsideCall},
        management::LifeEdits,
        storage::{ColumnEdits, ResourceEdit},
        types::ColumnId,
    },
};

/// What was done to the world from outside `step`, before one frame.
#[derive(Default)]
pub(crate) struct Edits {
    lives: LifeEdits,
    /// In the order they were copied out, so that a later value for an entity wins.
    columns: Vec<(ColumnId, Box<dyn ColumnEdits>)>,
    /// A recording has only those that the game saves.
    resources: Vec<Box<dyn ResourceEdit>>,
    /// What had no place in the timeline when the changes were last made again.
    dropped: Vec<DroppedCall>,
    /// The references that stay none whatever a replay does.
    dropped_for_good: Vec<DroppedCall>,
}

impl Edits {
    /// Moves in the spawns and despawns that the world has noted.
    pub(crate) fn take_lives(&mut self, world: &mut World) {
        world.management.take_life_edits(&mut self.lives);
    }

    /// Copies out the values written since `epoch` began. Nothing later may be in the world.
    pub(crate) fn take_values(&mut self, world: &mut World, epoch: Epoch) {
        // A value that was written again with none for a reference is copied out as that, and wins.
        let is_reference = |dropped: &&DroppedCall| dropped.call == OutsideCall::ValueReference;
        self.dropped_for_good.extend(self.dropped.iter().filter(is_reference));
        for (id, column) in (0..).map(ColumnId).zip(world.components.iter_mut()) {
            if let Some(edits) = column.edits_since(epoch, &world.lives) {
                self.columns.push((id, edits));
            }
        }
        self.resources.extend(world.resources.edits_since(epoch));
    }

    /// Moves each change to the id that its birth has in the replay that is running.
    pub(crate) fn follow(&mut self, births: &Births) {
        for (_, edits) in &mut self.columns {
            edits.follow(&|entity| births.follow(entity));
        }
        for entity in &mut self.lives.despawns {
            *entity = births.follow(*entity);
        }
    }

    /// The changes that have no effect in this timeline. One may be listed more than once.
    pub(crate) fn dropped(&self) -> impl Iterator<Item = DroppedCall> {
        self.dropped.iter().chain(&self.dropped_for_good).copied()
    }

    /// Whether a recording has nothing to hold of these.
    pub(crate) fn is_empty(&self) -> bool {
        let LifeEdits { spawns, despawns } = &self.lives;
        spawns.is_empty() && despawns.is_empty() && self.columns.is_empty()
    }

    /// Makes the changes again. One to an entity that is not alive in this timeline is dropped.
    pub(crate) fn apply(&mut self, world: &mut World) {
        self.dropped.clear();
        for &(entity, kind) in &self.lives.spawns {
            if world.lives.holder(entity.index()).is_none() {
                world.ids.lock().claim(entity);
                world.begin_life(entity, kind, None);
            }
        }
        for (column, edits) in &self.columns {
            debug_assert!(!world.components.is_local(*column), "a `Local` column has no history");
            edits.apply(world.components.any_mut(*column), &world.lives, &mut self.dropped);
        }
        for edit in &self.resources {
            edit.apply(&mut world.resources, world.position.saving_in());
        }
        for &entity in &self.lives.despawns {
            // The despawn of an entity that has died sooner has what it asked for.
            if entity.is_stand_in() {
                self.dropped.push(DroppedCall { entity, call: OutsideCall::Despawn });
            } else {
                world.end(entity);
            }
        }
        // The world has noted these spawns and despawns again, and they are in this log already.
        world.management.forget_life_edits();
    }

    pub(crate) fn clear(&mut self) {
        self.lives.clear();
        self.columns.clear();
        self.resources.clear();
        self.dropped.clear();
        self.dropped_for_good.clear();
    }

    /// Appends the changes as a recording holds them. Columns go by name, since their ids differ
    /// between builds.
    pub(crate) fn encode(&self, world: &World, out: &mut Vec<u8>) -> Result<(), ValueError> {
        out.put_varint(self.lives.spawns.len() as u64);
        for (entity, kind) in &self.lives.spawns {
            out.put_varint(entity.to_bits());
            out.put(&kind.to_le_bytes());
        }
        let despawns = self.lives.despawns.iter().filter(|entity| !entity.is_stand_in());
        out.put_varint(despawns.clone().count() as u64);
        for entity in despawns {
            out.put_varint(entity.to_bits());
        }
        for (column, edits) in &self.columns {
            let info = world.registry.info(*column);
            if !(info.is_unsent && world.persistence.is_rebuilt(info.type_id)) {
                out.put_sized(info.name.as_bytes());
                edits.encode(out)?;
            }
        }
        Ok(())
    }

    /// Whether they change anything that the game's hooks rebuild.
    pub(crate) fn need_rebuilding(&self, world: &World) -> bool {
        let columns = self.columns.iter().map(|(column, _)| world.registry.info(*column).type_id);
        let resources = self.resources.iter().map(|edit| edit.resource_type().0);
        columns.chain(resources).any(|type_id| world.persistence.is_rebuilt(type_id))
    }

    /// The name of a resource that they change, and that is neither saved nor rebuilt.
    pub(crate) fn unsaved_resource(&self, world: &World) -> Option<&'static str> {
        let persistence = &world.persistence;
        let mut types = self.resources.iter().map(|edit| edit.resource_type());
        // Asking to change one that has never been there counts as an edit too.
        let has_existed = |id: TypeId| world.resources.changed().any(|(other, _)| other == id);
        let is_declared =
            |id: TypeId| persistence.resource(id).is_some() || persistence.is_rebuilt(id);
        let (_, name) = types.find(|&(id, _)| !is_declared(id) && has_existed(id))?;
        Some(name)
    }

    /// Appends the changes to the resources that are saved, by name.
    pub(crate) fn encode_resources(
        &self,
        world: &World,
        out: &mut Vec<u8>,
    ) -> Result<(), ValueError> {
        for edit in &self.resources {
            let Some(resource) = world.persistence.resource(edit.resource_type().0) else {
                continue;
            };
            out.put_sized(resource.name.as_bytes());
            out.put_optional(edit.value().map(resource.encode).transpose()?.as_deref());
        }
        Ok(())
    }

    /// Adds the changes that [`Edits::encode_resources`] wrote.
    pub(crate) fn decode_resources(
        &mut self,
        bytes: &[u8],
        world: &World,
    ) -> Result<(), DecodeError> {
        let mut reader = Reader::new(bytes);
        while !reader.is_empty() {
            let name = reader.text()?;
            let resource =
                world.persistence.resources.iter().find(|resource| resource.name == name);
            let resource = resource.ok_or(DecodeError::Invalid("resource name"))?;
            self.resources.push((resource.read)(reader.optional()?)?);
        }
        Ok(())
    }

    pub(crate) fn decode(bytes: &[u8], world: &World) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut edits = Self::default();
        for _ in 0..reader.varint()? {
            edits.lives.spawns.push((entity_from(reader.varint()?)?, reader.u16()?));
        }
        for _ in 0..reader.varint()? {
            edits.lives.despawns.push(entity_from(reader.varint()?)?);
        }
        while !reader.is_empty() {
            let name = reader.text()?;
            let found = world.registry.rolled_back_columns().find(|(_, info)| info.name == name);
            let (column, _) = found.ok_or(DecodeError::Invalid("component name"))?;
            let values = RecordedValues::read(&mut reader, world.any_column(column))?;
            edits.columns.push((column, Box::new(values)));
        }
        Ok(edits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        id::{Entity, Frame, Layout},
        schema::Component,
        world::storage::HistoryMode,
    };

    #[derive(Component, Clone, Debug, PartialEq)]
    struct Health(u16);

    const EPOCH: Epoch = Epoch::outside(Frame::new(1));

    /// An Authority's world as `EPOCH` begins, and its two entities.
    fn authority_world() -> (World, [Entity; 2]) {
        let mut world = World::new();
        world.lay_out_authority(&Layout::default()).unwrap();
        world.component::<Health>();
        let entities = [1, 2].map(|health| world.spawn(Health(health)).unwrap());
        world.begin(EPOCH, HistoryMode::ValuesAndPages);
        (world, entities)
    }

    /// Spawns, despawns, removes a component and sets a resource, and returns all that as edits.
    fn edit(world: &mut World, [stripped, doomed]: [Entity; 2]) -> Edits {
        world.spawn(Health(3)).unwrap();
        world.remove::<Health>(stripped);
        world.despawn(doomed);
        world.insert_resource(7u8);
        let mut edits = Edits::default();
        edits.take_lives(world);
        edits.take_values(world, EPOCH);
        edits
    }

    #[test]
    fn edits_that_a_rollback_undid_are_made_again() {
        let (mut world, entities) = authority_world();
        let mut edits = edit(&mut world, entities);
        let edited = world.checksum();
        world.undo_to(EPOCH);
        world.begin(EPOCH, HistoryMode::ValuesAndPages);
        assert_ne!(world.checksum(), edited);

        edits.apply(&mut world);

        assert_eq!(world.checksum(), edited);
        assert_eq!(world.resource::<u8>(), Some(&7));
    }

    #[test]
    fn recorded_edits_have_the_same_effect_and_encode_alike() {
        let (mut world, entities) = authority_world();
        let mut bytes = Vec::new();
        edit(&mut world, entities).encode(&world, &mut bytes).unwrap();
        let (mut replayed, _) = authority_world();

        let mut recorded = Edits::decode(&bytes, &replayed).unwrap();
        recorded.apply(&mut replayed);

        assert_eq!(replayed.checksum(), world.checksum());
        let mut again = Vec::new();
        recorded.encode(&replayed, &mut again).unwrap();
        assert_eq!(again, bytes);
    }
}
