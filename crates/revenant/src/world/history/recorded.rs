//! Edits to one column as a recording holds them: encoded, and not trusted until they are checked.

use crate::{
    bits::{DecodeError, Put, Reader},
    id::Entity,
    schema::{Precision, ValueError},
    world::{
        calls::{DroppedCall, OutsideCall},
        storage::{AnyColumn, ColumnEdits, Lives, takes_edit},
    },
};

/// Each entity with the exact bytes of its new value, or `None` for a removal.
pub(super) struct RecordedValues(Vec<(Entity, Option<Vec<u8>>)>);

impl RecordedValues {
    /// Reads what [`ColumnEdits::encode`] wrote, and checks that each value is of `column`'s type.
    pub(super) fn read(
        reader: &mut Reader<'_>,
        column: &dyn AnyColumn,
    ) -> Result<Self, DecodeError> {
        let mut values = Vec::new();
        for _ in 0..reader.varint()? {
            let head = reader.varint()?;
            let mut value = None;
            if head & 1 == 1 {
                let bytes = reader.sized()?;
                column.check(bytes, Precision::Exact)?;
                value = Some(bytes.to_vec());
            }
            values.push((entity_from(head >> 1)?, value));
        }
        Ok(Self(values))
    }
}

impl ColumnEdits for RecordedValues {
    /// A recording holds committed ids, which no replay changes.
    fn follow(&mut self, _: &dyn Fn(Entity) -> Entity) {}

    fn apply(&self, column: &mut dyn AnyColumn, lives: &Lives, dropped: &mut Vec<DroppedCall>) {
        for (entity, value) in &self.0 {
            if !takes_edit(column, lives, *entity) {
                dropped.push(DroppedCall { entity: *entity, call: OutsideCall::Write });
                continue;
            }
            let Some(bytes) = value else {
                column.erase(entity.index());
                continue;
            };
            if let Err(error) = column.put_bytes(entity.index(), bytes, Precision::Exact) {
                debug_assert!(false, "the value was checked as it was read: {error}");
                tracing::error!(%error, %entity, "a recorded value cannot be decoded, and is lost");
            }
        }
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<(), ValueError> {
        out.put_varint(self.0.len() as u64);
        for (entity, value) in &self.0 {
            out.put_varint(entity.to_bits() << 1 | u64::from(value.is_some()));
            if let Some(bytes) = value {
                out.put_sized(bytes);
            }
        }
        Ok(())
    }
}

/// A recorded id, which must not be at index zero.
pub(super) fn entity_from(bits: u64) -> Result<Entity, DecodeError> {
    let entity = Entity::from_bits(bits).filter(|entity| entity.index() > 0);
    entity.ok_or(DecodeError::Invalid("entity"))
}
