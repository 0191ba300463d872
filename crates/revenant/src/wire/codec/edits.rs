//! One value's bytes as edits of an older one's: runs that are copied from that, and new bytes between.
//!
//! Working on bytes serves every type alike. An element that is changed, added or taken out of a list, a
//! map or a string costs about its own size, wherever it is.

use rustc_hash::FxHashMap;

use crate::bits::{DecodeError, Put, Reader};

/// A shorter match is not worth a copy.
const MATCH_BYTES: usize = 8;
/// How far a change in place is followed before the rest is looked for elsewhere.
const IN_PLACE_BYTES: usize = 32;
/// The most bytes of a value for each byte of its edits.
///
/// Nor may a value grow by more than the length of its edits.
const WORK_MAX: usize = 4096;

/// The longest value that edits may make. It grows only by as many bytes as were sent, so a short
/// message causes little work, and takes no memory for good.
fn length_max(old: &[u8], edits: &[u8]) -> usize {
    (old.len() + edits.len()).min(edits.len().saturating_mul(WORK_MAX))
}

/// How many bytes two lists begin alike with.
fn common_start(a: &[u8], b: &[u8]) -> usize {
    const STRIDE: usize = 64;
    let strides = a.chunks_exact(STRIDE).zip(b.chunks_exact(STRIDE)).take_while(|(a, b)| a == b);
    let start = STRIDE * strides.count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

fn piece_at(bytes: &[u8], place: usize) -> Option<&[u8; MATCH_BYTES]> {
    bytes.get(place..)?.first_chunk()
}

/// Finds where bytes of a new value are in the old one.
struct Finder<'a> {
    old: &'a [u8],
    /// Where each aligned piece of it is. It is made when it is first needed.
    pieces: Option<FxHashMap<&'a [u8; MATCH_BYTES], usize>>,
}

impl Finder<'_> {
    /// How many bytes at the front of `new` have no match, and where what follows them is. They stand
    /// where the old value has `next`.
    fn next_match(&mut self, new: &[u8], next: usize) -> Option<(usize, usize)> {
        let old = self.old;
        let is_in_place = |&skipped: &usize| {
            piece_at(new, skipped).is_some_and(|piece| Some(piece) == piece_at(old, next + skipped))
        };
        if let Some(skipped) = (0..IN_PLACE_BYTES).find(is_in_place) {
            return Some((skipped, next + skipped));
        }
        piece_at(new, IN_PLACE_BYTES)?;
        let pieces = self.pieces.get_or_insert_with(|| {
            let places = old.as_chunks().0.iter().enumerate().rev();
            places.map(|(place, piece)| (piece, place * MATCH_BYTES)).collect()
        });
        let (skipped, from) = (0..new.len()).find_map(|skipped| match is_in_place(&skipped) {
            true => Some((skipped, next + skipped)),
            false => Some((skipped, *pieces.get(piece_at(new, skipped)?)?)),
        })?;
        let before = new[..skipped].iter().rev().zip(old[..from].iter().rev());
        let sooner = before.take_while(|(new, old)| new == old).count();
        Some((skipped - sooner, from - sooner))
    }
}

/// Appends the edits that turn `old` into `new`.
pub(crate) fn write_edits(old: &[u8], new: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    let mut finder = Finder { old, pieces: None };
    let mut rest = new;
    // Where the last copy ended.
    let mut next: usize = 0;
    // Edits that would be too short are padded with empty ones.
    while !rest.is_empty() || length_max(old, &out[start..]) < new.len() {
        let (fresh, from) = finder.next_match(rest, next).unwrap_or((rest.len(), next));
        let copied = common_start(&rest[fresh..], &old[from..]);
        out.put_sized(&rest[..fresh]);
        out.put_signed(from as i64 - next as i64);
        out.put_varint(copied as u64);
        rest = &rest[fresh + copied..];
        next = from + copied;
    }
}

/// Appends the value that edits make of `old`. It fails if that is longer than `bytes_max`.
pub(crate) fn apply_edits(
    old: &[u8],
    edits: &[u8],
    bytes_max: usize,
    out: &mut Vec<u8>,
) -> Result<(), DecodeError> {
    const INVALID: DecodeError = DecodeError::Invalid("edit");
    let end = out.len() + bytes_max.min(length_max(old, edits));
    let mut reader = Reader::new(edits);
    let mut next: usize = 0;
    while !reader.is_empty() {
        let fresh = reader.sized()?;
        let shift = isize::try_from(reader.signed()?).map_err(|_| INVALID)?;
        let from = next.checked_add_signed(shift).ok_or(INVALID)?;
        let length: usize = reader.narrow()?;
        let copied = old.get(from..).and_then(|rest| rest.get(..length)).ok_or(INVALID)?;
        if out.len() + fresh.len() + length > end {
            return Err(INVALID);
        }
        out.put(fresh);
        out.put(copied);
        next = from + length;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn size_of_edits(old: &[u8], new: &[u8]) -> usize {
        let (mut edits, mut made) = (Vec::new(), Vec::new());
        write_edits(old, new, &mut edits);
        apply_edits(old, &edits, new.len(), &mut made).unwrap();
        assert!(made == new);
        edits.len()
    }

    proptest! {
        #[test]
        fn splices_cost_about_their_size(
            old in prop::collection::vec(any::<u8>(), 0..5000),
            splices in prop::collection::vec((any::<prop::sample::Index>(), 0..100_usize, any::<Vec<u8>>()), 0..5),
        ) {
            let mut new = old.clone();
            for (place, removed, added) in &splices {
                let start = place.index(new.len() + 1);
                new.splice(start..new.len().min(start + removed), added.iter().copied());
            }
            let allowed: usize = splices.iter().map(|(_, _, added)| added.len() + 56).sum();

            prop_assert!(size_of_edits(&old, &new) <= allowed + 12);
        }

        #[test]
        fn values_that_repeat_themselves_come_back(
            old in prop::collection::vec(0..2_u8, 0..300),
            new in prop::collection::vec(0..2_u8, 0..300),
        ) {
            size_of_edits(&old, &new);
        }

        #[test]
        fn any_edits_stay_within_the_limit(edits in prop::collection::vec(0..40_u8, 0..60)) {
            let mut made = Vec::new();
            let _ = apply_edits(&[7; 50], &edits, 64, &mut made);
            prop_assert!(made.len() <= 64);
        }
    }

    #[test]
    fn a_few_bytes_cannot_stand_for_a_huge_value() {
        let old = vec![0; 1 << 20];
        let mut copy_all = vec![0, 0];
        copy_all.put_varint(old.len() as u64);

        assert!(apply_edits(&old, &copy_all, usize::MAX, &mut Vec::new()).is_err());
        assert!(size_of_edits(&old, &old) < 300);
    }

    #[test]
    fn a_value_grows_by_no_more_than_is_sent() {
        let copy_twice = [0, 0, 50, 0, 99, 50];

        assert!(apply_edits(&[7; 50], &copy_twice[..3], usize::MAX, &mut Vec::new()).is_ok());
        assert!(apply_edits(&[7; 50], &copy_twice, usize::MAX, &mut Vec::new()).is_err());
        assert!((950..960).contains(&size_of_edits(&[7; 50], &[7; 1000])));
    }
}
