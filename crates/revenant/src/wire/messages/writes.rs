//! The part of a report that has an Owner's writes to the entities that it owns.
//!
//! The writes to one component of one entity follow each other, newest first, so that most can go as
//! patches of the one before.

use super::report::{apply_patch, is_patch_shorter, write_patch};
use crate::{
    bits::{DecodeError, Put, Reader},
    evolution::{Dialect, Payloads},
    id::{Entity, Frame},
    wire::limits::WRITE_BYTES_MAX,
    world::{Payload, PayloadClass, PayloadId, World, reference_at},
};

/// The most that a write takes beside its value: its age, its type and its length.
pub(crate) const OVERHEAD_BYTES_MAX: usize = 8;

const INVALID: DecodeError = DecodeError::Invalid("write");

#[derive(Clone, Debug)]
pub(crate) struct StampedWrite {
    /// The frame that the Owner predicted it in.
    pub(crate) frame: Frame,
    pub(crate) payload: Payload,
}

/// What a write is to. A newer one to the same takes its place.
pub(crate) fn target_of(write: &Payload) -> (PayloadId, Entity) {
    (write.kind, reference_at(&write.value.bytes, 0))
}

/// Writes those of a report whose newest input is for `newest`.
pub(crate) fn write<'a>(
    writes: impl Iterator<Item = &'a StampedWrite>,
    newest: Frame,
    out: &mut Vec<u8>,
) {
    let mut previous: Option<&Payload> = None;
    for StampedWrite { frame, payload } in writes {
        let bytes = &payload.value.bytes;
        let base = previous
            .filter(|base| base.kind == payload.kind && is_patch_shorter(bytes, &base.value.bytes));
        out.put_varint(newest.since(*frame) << 1 | u64::from(base.is_some()));
        match base {
            Some(base) => write_patch(bytes, &base.value.bytes, out),
            None => payload.write(out, |_| true),
        }
        previous = Some(payload);
    }
}

/// Fills `out` with a report's writes, oldest first.
pub(crate) fn read(
    bytes: &[u8],
    newest: Frame,
    world: &World,
    dialect: Option<&Dialect>,
    out: &mut Vec<StampedWrite>,
) -> Result<(), DecodeError> {
    out.clear();
    if bytes.len() > WRITE_BYTES_MAX {
        return Err(INVALID);
    }
    let mut reader = Reader::new(bytes);
    let mut kind: Option<PayloadId> = None;
    let mut value: Vec<u8> = Vec::new();
    while !reader.is_empty() {
        let head = reader.varint()?;
        if head & 1 == 1 {
            apply_patch(&mut reader, &mut value)?;
        } else {
            kind = Some(PayloadId(reader.narrow()?));
            value.clear();
            value.put(reader.sized()?);
        }
        let payloads = Payloads { registry: &world.registry, dialect };
        let payload =
            payloads.check_if_known(PayloadClass::Command, kind.ok_or(INVALID)?, &value)?;
        let payload = payload.filter(|payload| world.is_write(payload.kind)).ok_or(INVALID)?;
        let frame = Frame::new(newest.number().checked_sub(head >> 1).ok_or(INVALID)?);
        out.push(StampedWrite { frame, payload });
    }
    out.sort_by_key(|write| write.frame);
    Ok(())
}
