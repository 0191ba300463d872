//! The stream message that brings a model for the entropy coder.

use crate::{
    bits::{DecodeError, Put, Reader},
    wire::{SnapshotNumber, TableId, compact::ModelNumber},
};

/// The model follows, to the end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ModelHead {
    pub(crate) table: TableId,
    pub(crate) number: ModelNumber,
    /// When it was sent. An earlier datagram means another model by this number.
    pub(crate) snapshot: SnapshotNumber,
}

impl ModelHead {
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        out.put_varint(self.table.0.into());
        out.push(self.number.bits());
        out.put_varint(self.snapshot.0.into());
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let table = TableId(reader.narrow()?);
        let bits = reader.u8()?;
        let number = ModelNumber::from_bits(bits);
        if number == ModelNumber::GENERAL || number.bits() != bits {
            return Err(DecodeError::Invalid("model"));
        }
        Ok(Self { table, number, snapshot: SnapshotNumber(reader.narrow()?) })
    }
}
