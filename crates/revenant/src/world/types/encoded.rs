//! Encoded values that know where their references are.
//!
//! A reference has a fixed width, so one that a recipient may not follow is masked by zeroing it
//! in place, and the value is encoded once for all recipients.

use crate::{
    bits::Put,
    id::Entity,
    schema::{Net, Precision, REFERENCE_BYTES, RuntimeType, ValueError, encode_into},
};

/// Encoded values, and the offsets of the references in them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoded {
    pub(crate) bytes: Vec<u8>,
    pub(crate) references: Vec<u32>,
}

impl Encoded {
    /// A value at its declared precision.
    pub(crate) fn of<T: Net>(value: &T) -> Result<Self, ValueError> {
        let mut encoded = Self::default();
        encoded.append(value, Precision::Declared)?;
        Ok(encoded)
    }

    /// A packed value, which this checks.
    pub(crate) fn of_packed(
        described: &RuntimeType,
        packed: &[u8],
        precision: Precision,
    ) -> Result<Self, ValueError> {
        let mut encoded = Self::default();
        described.encode(packed, precision, &mut encoded.bytes, &mut encoded.references)?;
        Ok(encoded)
    }

    /// Adds a value after those that are there. An error adds nothing.
    #[inline]
    pub(in crate::world) fn append<T: Net>(
        &mut self,
        value: &T,
        precision: Precision,
    ) -> Result<(), ValueError> {
        encode_into(value, precision, &mut self.bytes, &mut self.references)
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.references.clear();
    }

    /// The references that are not "none".
    pub(crate) fn targets(&self) -> impl Iterator<Item = Entity> {
        let all = self.references.iter().map(|&offset| reference_at(&self.bytes, offset));
        all.filter(|target| !target.is_none())
    }

    /// Replaces each reference with what `replace` gives for it.
    pub(crate) fn replace_references(&mut self, replace: impl Fn(Entity) -> Entity) {
        for &offset in &self.references {
            let bits = replace(reference_at(&self.bytes, offset)).to_bits().to_le_bytes();
            self.bytes[offset as usize..][..REFERENCE_BYTES]
                .copy_from_slice(&bits[..REFERENCE_BYTES]);
        }
    }

    /// Turns each reference that `keep` refuses into "none".
    pub(crate) fn mask(&mut self, keep: impl FnMut(Entity) -> bool) {
        mask_references(&mut self.bytes, self.references.iter().copied(), keep);
    }
}

/// The reference that starts at `offset`, or `NONE` if `bytes` ends before it does.
pub(crate) fn reference_at(bytes: &[u8], offset: u32) -> Entity {
    let mut bits = [0; 8];
    if let Some(found) = bytes.get(offset as usize..offset as usize + REFERENCE_BYTES) {
        bits[..REFERENCE_BYTES].copy_from_slice(found);
    }
    Entity::from_bits(u64::from_le_bytes(bits)).unwrap_or_default()
}

/// Zeroes each reference at `offsets` that `keep` refuses, so that it decodes as `NONE`.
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
pub(super) fn put_masked(
    out: &mut Vec<u8>,
    bytes: &[u8],
    offsets: impl Iterator<Item = u32>,
    keep: impl FnMut(Entity) -> bool,
) {
    out.put_sized(bytes);
    let start = out.len() - bytes.len();
    mask_references(&mut out[start..], offsets, keep);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::decode_from;

    #[test]
    fn masking_turns_only_the_refused_references_into_none() {
        let shown = Entity::new(5000, 1);
        let secret = Entity::new(6000, 2);
        let mut encoded = Encoded::of(&(7u8, shown, secret, 9u8)).unwrap();

        encoded.mask(|target| target == shown);

        let decoded = decode_from(&encoded.bytes, Precision::Declared);
        assert_eq!(decoded, Ok((7u8, shown, Entity::NONE, 9u8)));
    }
}
