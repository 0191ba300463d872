//! A piece of a group, as a datagram carries it between its head and its blocks.

use std::ops::Range;

use crate::{
    bits::{DecodeError, Put, Reader},
    wire::{SnapshotNumber, limits::GROUP_MESSAGE_BYTES_MAX},
};

/// A group is cut only at multiples of this, so that what has arrived is a set of small numbers.
pub(crate) const UNIT_BYTES: usize = 128;

const IS_PART: u64 = 1;
const IS_RELIABLE: u64 = 1 << 1;
const FLAG_BITS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fragment<'a> {
    /// The snapshot that the group was made in, which may be before the datagram's.
    pub(crate) snapshot: SnapshotNumber,
    /// Whether the Authority sends the group until all of it has arrived, and codes later ones
    /// against it meanwhile. The Owner must keep such a fragment, or else not acknowledge it.
    pub(crate) is_reliable: bool,
    /// The size of the whole group.
    pub(crate) group_bytes: usize,
    pub(crate) offset: usize,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Fragment<'a> {
    /// The most that a fragment takes beside its bytes.
    pub(crate) const FRAMING_BYTES_MAX: usize = 14;

    /// The units that it has. The group's last may be short.
    pub(crate) fn units(&self) -> Range<usize> {
        self.offset / UNIT_BYTES..(self.offset + self.bytes.len()).div_ceil(UNIT_BYTES)
    }

    /// Writes it into a datagram of snapshot `now`.
    pub(crate) fn write(&self, now: SnapshotNumber, out: &mut Vec<u8>) {
        let is_part = self.snapshot != now || self.bytes.len() != self.group_bytes;
        let flags =
            if is_part { IS_PART } else { 0 } | if self.is_reliable { IS_RELIABLE } else { 0 };
        out.put_varint((self.bytes.len() as u64) << FLAG_BITS | flags);
        if is_part {
            out.put_varint(now.since(self.snapshot).into());
            out.put_varint(self.group_bytes as u64);
            out.put_varint((self.offset / UNIT_BYTES) as u64);
        }
        out.put(self.bytes);
    }

    /// What is read lies within its group, and is whole units but for the group's last.
    pub(super) fn read(reader: &mut Reader<'a>, now: SnapshotNumber) -> Result<Self, DecodeError> {
        let head = u64::from(reader.narrow::<u16>()?);
        let length = (head >> FLAG_BITS) as usize;
        let mut fragment = Self {
            snapshot: now,
            is_reliable: head & IS_RELIABLE != 0,
            group_bytes: length,
            offset: 0,
            bytes: &[],
        };
        if head & IS_PART != 0 {
            fragment.snapshot = now - reader.narrow()?;
            fragment.group_bytes = reader.narrow()?;
            fragment.offset = reader.narrow::<usize>()?.saturating_mul(UNIT_BYTES);
        }
        fragment.bytes = reader.take(length)?;
        let end = fragment.offset.saturating_add(length);
        let is_cut_at_a_unit = end < fragment.group_bytes && length.is_multiple_of(UNIT_BYTES);
        let is_valid = length > 0
            && fragment.group_bytes <= GROUP_MESSAGE_BYTES_MAX
            && (end == fragment.group_bytes || is_cut_at_a_unit);
        if is_valid { Ok(fragment) } else { Err(DecodeError::Invalid("fragment")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: SnapshotNumber = SnapshotNumber(500);

    fn read_back(group_bytes: usize, offset: usize, length: usize) -> bool {
        let bytes = vec![7; length];
        let fragment =
            Fragment { snapshot: NOW - 3, is_reliable: true, group_bytes, offset, bytes: &bytes };
        let mut written = Vec::new();
        fragment.write(NOW, &mut written);
        assert!(written.len() <= length + Fragment::FRAMING_BYTES_MAX);
        Fragment::read(&mut Reader::new(&written), NOW) == Ok(fragment)
    }

    #[test]
    fn only_the_last_fragment_may_end_inside_a_unit() {
        assert!(read_back(1000, 256, 512));
        assert!(read_back(1000, 768, 232));
        assert!(!read_back(1000, 256, 500));
    }

    #[test]
    fn a_fragment_lies_within_a_group_of_a_bounded_size() {
        assert!(read_back(GROUP_MESSAGE_BYTES_MAX, GROUP_MESSAGE_BYTES_MAX - 1280, 1280));
        assert!(!read_back(GROUP_MESSAGE_BYTES_MAX + 1, 0, 128));
        assert!(!read_back(1000, 896, 128));
    }
}
