//! A section: up to 64 changed values of one component, in one run of slots.
//!
//! Its description holds all that its bytes depend on, so it is also the key under which Owners
//! with the same baselines and the same view share them.

use std::{cmp::Ordering, ops::Range};

use crate::{
    bits::{indexes, page_of},
    wire::{Baselines, NetHandle, Slot, SnapshotNumber, TableId, block::Coding},
};

/// What the values of some tenancies may be coded against. A baseline from before a tenancy's start
/// is of the slot's last occupant, and must not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BaselineChoice {
    /// This many of the baselines, from the newest.
    Newest(u8),
    /// The spawn may not have arrived, so each entry names the start of its tenancy.
    Unconfirmed(SnapshotNumber),
}

impl BaselineChoice {
    /// The choice for a tenancy that started in `start`.
    #[inline]
    pub(super) fn of(
        start: SnapshotNumber,
        baselines: Baselines,
        first_unconfirmed: SnapshotNumber,
    ) -> Self {
        if start >= first_unconfirmed {
            return Self::Unconfirmed(start);
        }
        let serves = |&count: &u8| baselines.newest(count).oldest() >= start;
        Self::Newest((1..=baselines.count()).rev().find(serves).unwrap_or(0))
    }

    /// No snapshot has a number as low as those that stand for the other choices.
    #[inline]
    fn to_bits(self) -> u32 {
        match self {
            Self::Newest(count) => count.into(),
            Self::Unconfirmed(start) => start.0,
        }
    }

    #[inline]
    fn from_bits(bits: u32) -> Self {
        match bits {
            0..=3 => Self::Newest(bits as u8),
            start => Self::Unconfirmed(SnapshotNumber(start)),
        }
    }
}

/// What an Owner is told of when a section's values changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Dating {
    /// Nothing, so it takes them to have changed in this snapshot.
    #[default]
    None,
    Ages,
    /// Their ages, and that they are sent ahead of their turn.
    Favoured,
    /// That too, and that their entities had a place in the snapshot before.
    Prompt,
}

/// All that the bytes of a section depend on, beside its entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) table: TableId,
    pub(super) baselines: Baselines,
    pub(super) dating: Dating,
    /// Tells apart the codings of one table in one snapshot.
    coding: u8,
}

impl Form {
    #[inline]
    pub(super) fn new(
        table: TableId,
        baselines: Baselines,
        dating: Dating,
        coding: Coding<'_>,
    ) -> Self {
        let coding = match coding {
            Coding::Protocol1 => 0,
            Coding::Packed(_) => 1,
            Coding::Modelled(number, _) => 2 + number.bits(),
        };
        Self { table, baselines, dating, coding }
    }
}

/// The entries of a section that are in one page of handles, and are coded alike.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub(super) page: u32,
    pub(super) choice: BaselineChoice,
    pub(super) mask: u64,
}

#[derive(Debug, Default)]
pub(super) struct Section {
    /// The form, and then for each piece its choice and page, and its mask.
    words: Vec<u64>,
    form: Form,
    count: u32,
}

const HEAD_WORDS: usize = 2;

impl Section {
    #[inline]
    pub(super) fn begin(&mut self, form: Form) {
        let Form { table, baselines, dating, coding } = form;
        let marks = u32::from_le_bytes([dating as u8, coding, baselines.has_third.into(), 0]);
        self.words.clear();
        self.words.push(u64::from(marks) << 16 | u64::from(table.0));
        self.words.push(u64::from(baselines.newer.0) << 32 | u64::from(baselines.older.0));
        self.form = form;
        self.count = 0;
    }

    #[inline]
    pub(super) fn add(&mut self, Piece { page, choice, mask }: Piece) {
        if mask != 0 {
            self.words.extend([u64::from(choice.to_bits()) << 32 | u64::from(page), mask]);
            self.count += mask.count_ones();
        }
    }

    /// How many values it has.
    #[inline]
    pub(super) fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub(super) fn description(&self) -> &[u64] {
        &self.words
    }

    pub(super) fn form(&self) -> Form {
        self.form
    }

    #[inline]
    pub(super) fn pieces(&self) -> impl Iterator<Item = Piece> {
        let (pieces, _) = self.words[HEAD_WORDS..].as_chunks();
        pieces.iter().map(|&[place, mask]| Piece {
            page: place as u32,
            choice: BaselineChoice::from_bits((place >> 32) as u32),
            mask,
        })
    }

    /// Puts half of the entries in `low` and the rest in `high`. Returns the first of the rest.
    pub(super) fn halve(&self, low: &mut Self, high: &mut Self) -> NetHandle {
        debug_assert!(self.count >= 2, "one value cannot be cut");
        let below = |handle: u32, page: u32| range_mask(page, Slot(0)..Slot(handle));
        let count_below = |handle: u32| -> u32 {
            self.pieces().map(|piece| (piece.mask & below(handle, piece.page)).count_ones()).sum()
        };
        // The pieces of one page are interleaved, so the middle is found by its rank.
        let mut handles = self.pieces().flat_map(|piece| indexes(piece.page, piece.mask));
        let middle = handles.find(|&handle| count_below(handle) == self.count / 2).unwrap_or(0);

        for half in [&mut *low, &mut *high] {
            half.begin(self.form);
        }
        for piece in self.pieces() {
            let lower = below(middle, piece.page);
            low.add(Piece { mask: piece.mask & lower, ..piece });
            high.add(Piece { mask: piece.mask & !lower, ..piece });
        }
        NetHandle(middle)
    }
}

/// The bits of `page` that lie within `slots`.
#[inline]
pub(super) fn range_mask(page: u32, slots: Range<Slot>) -> u64 {
    let from = |slot: Slot| match page_of(slot.0).cmp(&page) {
        Ordering::Less => !0,
        Ordering::Equal => !0u64 << (slot.0 & 63),
        Ordering::Greater => 0,
    };
    from(slots.start) & !from(slots.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_baseline_from_before_a_tenancy_is_chosen() {
        let baselines =
            Baselines { newer: SnapshotNumber(100), older: SnapshotNumber(95), has_third: true };
        let choice =
            |start| BaselineChoice::of(SnapshotNumber(start), baselines, SnapshotNumber(103));

        assert_eq!(choice(90), BaselineChoice::Newest(3));
        assert_eq!(choice(95), BaselineChoice::Newest(2));
        assert_eq!(choice(96), BaselineChoice::Newest(1));
        assert_eq!(choice(101), BaselineChoice::Newest(0));
        assert_eq!(choice(103), BaselineChoice::Unconfirmed(SnapshotNumber(103)));
    }

    #[test]
    fn halves_are_cut_by_handle_where_pieces_interleave() {
        let [mut section, mut low, mut high] = [(); 3].map(|()| Section::default());
        section.begin(Form::default());
        section.add(Piece { page: 1, choice: BaselineChoice::Newest(1), mask: 0b10101 });
        section.add(Piece { page: 1, choice: BaselineChoice::Newest(2), mask: 0b01010 });

        let middle = section.halve(&mut low, &mut high);

        let mask = |half: &Section| half.pieces().fold(0, |mask, piece| mask | piece.mask);
        assert_eq!((middle.number(), mask(&low), mask(&high)), (66, 0b00011, 0b11100));
    }
}
