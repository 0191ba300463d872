//! Encoded values that know where their references are.
//!
//! A reference has a fixed width, so one that a recipient may not follow is masked by zeroing it
//! in place, and the value is encoded once for all recipients.

use crate::{
    bits::Put,
    id::Entity,
    schema::{Net, Precision, REFERENCE_BYTES, ValueError, encode_into},
};

/// Encoded values, and the offsets of the references in them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoded {
    pub(crate) bytes: Vec<u8>,
    pub(crate) references: Vec<u32>,
}

impl Encoded {
    pub(crate) fn of<T: Net>(value: &T) -> Result<Self, ValueError> {
        let mut encoded = Self::default();
        encode_into(value, Precision::Declared, &mut encoded.bytes, &mut encoded.references)?;
        Ok(encoded)
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.references.clear();
    }

    /// Turns each reference that `keep` refuses into "none".
    pub(crate) fn mask(&mut self, keep: impl FnMut(Entity) -> bool) {
        mask_references(&mut self.bytes, self.references.iter().copied(), keep);
    }
}

pub(crate) fn reference_at(bytes: &[u8], offset: u32) -> Entity {
    let mut bits = [0; 8];
    if let Some(found) = bytes.get(offset as usize..offset as usize + REFERENCE_BYTES) {
        bits[..REFERENCE_BYTES].copy_from_slice(found);
    }
    Entity::from_bits(u64::from_le_bytes(bits)).unwrap_or_default()
}

pub(crate) fn mask_references(
    bytes: &mut [u8],
    offsets: impl Iterator<Item = u32>,
    mut keep: impl FnMut(Entity) -> bool,
) {
    for offset in offsets {
        let target = reference_at(bytes, offset);
        if !target.is_none() && !keep(target) {
            bytes[offset as usize..][..REFERENCE_BYTES].fill(0);
        }
    }
}

/// Appends a value behind its length, masked.
#[inline]
pub(crate) fn put_masked(
    out: &mut Vec<u8>,
    bytes: &[u8],
    offsets: impl Iterator<Item = u32>,
    keep: impl FnMut(Entity) -> bool,
) {
    out.put_sized(bytes);
    let start = out.len() - bytes.len();
    mask_references(&mut out[start..], offsets, keep);
}
