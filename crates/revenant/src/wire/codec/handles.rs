//! A list of one to 64 ascending handles: the first, and then how many are skipped before each other.

use crate::{
    bits::{BitReader, BitWriter, DecodeError, PAGE, Put, Reader},
    wire::{Slot, Space},
};

/// In the first byte, beside the count less one. Protocol 1 lacks the second.
const CONSECUTIVE: u8 = 1 << 6;
const CLUSTERED: u8 = 1 << 7;

/// Appends a list. `bits` is working memory.
///
/// Gaps are Rice codes, which suit handles that are scattered evenly. With `may_cluster` they are Golomb
/// codes if that is shorter, as it is for runs of neighbours.
#[inline(always)]
pub(super) fn write_handles(
    handles: &[u32],
    may_cluster: bool,
    bits: &mut [u8],
    out: &mut Vec<u8>,
) {
    debug_assert!((1..=PAGE).contains(&handles.len()) && handles.is_sorted_by(|a, b| a < b));
    let count = handles.len() as u32 - 1;
    let skipped = handles[count as usize] - handles[0] - count;
    if skipped == 0 {
        out.push(count as u8 | CONSECUTIVE);
        return out.put_varint(handles[0].into());
    }
    let gaps = || handles[1..].iter().zip(handles).map(|(handle, before)| handle - before - 1);
    // A Rice code is shortest when its low bits hold about the mean gap.
    let low_bits = (skipped / count).checked_ilog2().unwrap_or(0);
    let rice_bits = || 5 + gaps().map(|gap| (gap >> low_bits) + 1 + low_bits).sum::<u32>();
    let golomb_bits =
        || gaps().map(|gap| (2 * (u32::BITS - gap.leading_zeros())).max(1)).sum::<u32>();
    let is_clustered = may_cluster && golomb_bits() < rice_bits();
    out.push(count as u8 | if is_clustered { CLUSTERED } else { 0 });
    out.put_varint(handles[0].into());
    let mut writer = BitWriter::new(bits);
    if is_clustered {
        writer.put_all_golomb(gaps(), 0);
    } else {
        writer.put(low_bits.into(), 5);
        for gap in gaps() {
            writer.put_rice(gap, low_bits);
        }
    }
    let used = writer.finish();
    out.put(&bits[..used]);
}

/// Appends the slots of a list.
pub(crate) fn read_slots(
    reader: &mut Reader<'_>,
    space: Space,
    slots: &mut Vec<Slot>,
) -> Result<(), DecodeError> {
    let head = reader.u8()?;
    let form = head & (CONSECUTIVE | CLUSTERED);
    if form == CONSECUTIVE | CLUSTERED {
        return Err(DecodeError::Invalid("count"));
    }
    let count = u32::from(head - form);
    let first = space.slot(reader.varint()?)?;
    let mut handle = u64::from(first.handle().0);
    if form == CONSECUTIVE {
        space.slot(handle + u64::from(count))?;
        slots.extend((first.0..first.0 + count + 1).map(Slot));
        return Ok(());
    }
    slots.push(first);
    let mut bits = BitReader::new(reader.rest());
    let low_bits = if form == CLUSTERED { None } else { Some(bits.get(5) as u32) };
    for _ in 0..count {
        handle += 1 + match low_bits {
            Some(low_bits) => u64::from(bits.get_unary()?) << low_bits | bits.get(low_bits),
            None => bits.get_golomb(0)?.into(),
        };
        slots.push(space.slot(handle)?);
    }
    reader.take(bits.finish()?)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_read_back(handles: &[u32], may_cluster: bool) -> usize {
        let mut bytes = Vec::new();
        write_handles(handles, may_cluster, &mut [0; 1024], &mut bytes);
        let (mut reader, mut slots) = (Reader::new(&bytes), Vec::new());
        read_slots(&mut reader, Space::Entities, &mut slots).unwrap();

        assert_eq!(Vec::from_iter(slots.iter().map(|slot| slot.0)), handles);
        assert!(reader.is_empty());
        bytes.len()
    }

    #[test]
    fn clusters_take_about_a_bit_for_each_handle() {
        let clusters = Vec::from_iter((10..40).chain(5000..5034));
        let scattered = Vec::from_iter((0..64).map(|place| place * 100));

        assert_eq!(size_read_back(&clusters, true), 2 + 11);
        assert!(size_read_back(&clusters, false) > 50);
        assert_eq!(size_read_back(&scattered, true), size_read_back(&scattered, false));
        assert_eq!(size_read_back(&[7, 8, 9], true), 2);
    }
}
