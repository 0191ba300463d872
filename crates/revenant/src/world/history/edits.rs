//! The Authority's changes from outside `step`, kept so that a replay can make them again.
//!
//! Making a change costs nothing extra. Only when a rollback is about to undo one is the new
//! value copied out, as history already knows what was written.

use crate::{
    bits::{DecodeError, Put, Reader, bit_of, page_of},
    id::{CONSTRUCTS, Entity, Epoch},
    schema::{Component, Precision, ValueError, encode_into},
    world::{ColumnId, Encoded, Side, World},
};

#[derive(Debug, Default)]
pub(crate) struct LifeEdits {
    /// Each with the hash of its bundle.
    pub(in crate::world) spawns: Vec<(Entity, u16)>,
    pub(in crate::world) despawns: Vec<Entity>,
}

/// New values for one component or resource.
pub(crate) trait Patch: Send + Sync {
    fn apply(&self, world: &mut World);

    /// Appends what [`BytePatch`] reads. A resource has no encoding and appends nothing.
    fn encode(&self, _world: &World, _out: &mut Vec<u8>) -> Result<(), ValueError> {
        Ok(())
    }
}

pub(in crate::world) struct TypedPatch<T>(pub(in crate::world) Vec<(Entity, Option<T>)>);

impl<T: Component> Patch for TypedPatch<T> {
    fn apply(&self, world: &mut World) {
        let Some(column) = world.registry.column_of::<T>() else { return };
        for (entity, value) in &self.0 {
            match value.as_ref().and_then(T::duplicate) {
                Some(value) if world.takes_edit(*entity, column) => world.put(*entity, value),
                Some(_) => {}
                None => drop(world.remove::<T>(*entity)),
            }
        }
    }

    fn encode(&self, world: &World, out: &mut Vec<u8>) -> Result<(), ValueError> {
        let Some(column) = world.registry.column_of::<T>() else { return Ok(()) };
        out.put_sized(world.registry.info(column).name.as_bytes());
        out.put_varint(self.0.len() as u64);
        let mut scratch = Encoded::default();
        for (entity, value) in &self.0 {
            out.put_varint(entity.to_bits() << 1 | u64::from(value.is_some()));
            if let Some(value) = value {
                scratch.clear();
                encode_into(value, Precision::Exact, &mut scratch.bytes, &mut scratch.references)?;
                out.put_sized(&scratch.bytes);
            }
        }
        Ok(())
    }
}

/// A patch that was read from a recording.
struct BytePatch {
    column: ColumnId,
    values: Vec<(Entity, Option<Vec<u8>>)>,
}

impl BytePatch {
    fn read(reader: &mut Reader<'_>, world: &World) -> Result<Self, DecodeError> {
        let name = reader.text()?;
        let found = world.rolled_back_columns().find(|(_, info)| info.name == name);
        let (column, _) = found.ok_or(DecodeError::Invalid("component name"))?;
        let mut values = Vec::new();
        for _ in 0..reader.varint()? {
            let head = reader.varint()?;
            let value = (head & 1 == 1).then(|| reader.sized()).transpose()?;
            value
                .map_or(Ok(()), |bytes| world.any_column(column).check(bytes, Precision::Exact))?;
            values.push((entity_from(head >> 1)?, value.map(<[u8]>::to_vec)));
        }
        Ok(Self { column, values })
    }
}

impl Patch for BytePatch {
    fn apply(&self, world: &mut World) {
        for (entity, value) in &self.values {
            if world.takes_edit(*entity, self.column) {
                let column = world.any_column_mut(self.column);
                match value {
                    Some(bytes) => drop(column.put_bytes(entity.index(), bytes, Precision::Exact)),
                    None => column.erase(entity.index()),
                }
            }
        }
    }
}

fn entity_from(bits: u64) -> Result<Entity, DecodeError> {
    Entity::from_bits(bits)
        .filter(|entity| entity.index() > 0)
        .ok_or(DecodeError::Invalid("entity"))
}

/// What was done to the world from outside `step`, before one frame.
#[derive(Default)]
pub(crate) struct Edits {
    lives: LifeEdits,
    patches: Vec<Box<dyn Patch>>,
}

impl Edits {
    /// Moves in the spawns and despawns that the world has noted.
    pub(crate) fn take_lives(&mut self, world: &mut World) {
        self.lives.spawns.append(&mut world.life_edits.spawns);
        self.lives.despawns.append(&mut world.life_edits.despawns);
    }

    /// Copies out the values written since `epoch` began. Nothing later may be in the world.
    pub(crate) fn take_values(&mut self, world: &mut World, epoch: Epoch) {
        let patches =
            world.columns.iter_mut().filter_map(|column| column.patch(epoch, &world.lives));
        self.patches.extend(patches);
        self.patches.extend(world.resources.patches(epoch));
    }

    /// Makes the changes again. One to an entity that is dead in this timeline is passed over.
    pub(crate) fn apply(&self, world: &mut World) {
        for &(entity, kind) in &self.lives.spawns {
            if world.lives.holder(entity.index()).is_none() {
                world.ids.lock().claim(entity);
                world.begin_life(entity, kind);
            }
        }
        self.patches.iter().for_each(|patch| patch.apply(world));
        for &entity in &self.lives.despawns {
            world.end(entity);
        }
        world.life_edits.spawns.clear();
        world.life_edits.despawns.clear();
    }

    pub(crate) fn clear(&mut self) {
        self.lives.spawns.clear();
        self.lives.despawns.clear();
        self.patches.clear();
    }

    pub(crate) fn encode(&self, world: &World, out: &mut Vec<u8>) -> Result<(), ValueError> {
        out.put_varint(self.lives.spawns.len() as u64);
        for (entity, kind) in &self.lives.spawns {
            out.put_varint(entity.to_bits());
            out.put(&kind.to_le_bytes());
        }
        out.put_varint(self.lives.despawns.len() as u64);
        self.lives.despawns.iter().for_each(|entity| out.put_varint(entity.to_bits()));
        self.patches.iter().try_for_each(|patch| patch.encode(world, out))
    }

    pub(crate) fn decode(bytes: &[u8], world: &World) -> Result<Self, DecodeError> {
        let (mut reader, mut edits) = (Reader::new(bytes), Self::default());
        for _ in 0..reader.varint()? {
            edits.lives.spawns.push((entity_from(reader.varint()?)?, reader.u16()?));
        }
        for _ in 0..reader.varint()? {
            edits.lives.despawns.push(entity_from(reader.varint()?)?);
        }
        while !reader.is_empty() {
            edits.patches.push(Box::new(BytePatch::read(&mut reader, world)?));
        }
        Ok(edits)
    }
}

impl World {
    /// Whether a value from outside `step` has a place in this timeline. A replay may have given the
    /// id of a Construct that `step` created to one of another type.
    fn takes_edit(&self, entity: Entity, column: ColumnId) -> bool {
        let index = entity.index();
        let has_one = || self.any_column(column).present(page_of(index)) & bit_of(index) != 0;
        self.lives.is_alive(entity) && (!CONSTRUCTS.contains(&index) || has_one())
    }

    /// Whether a change now is one that a replay will have to make again.
    pub(in crate::world) fn keeps_edits(&self) -> bool {
        !self.in_step && self.side() == Some(Side::Authority)
    }
}
