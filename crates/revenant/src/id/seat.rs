//! An Owner's place in a match.

use super::OwnerId;

/// The number of a seat. Owners have it one after another, and no two at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Seat(pub(crate) u16);

impl Seat {
    #[inline]
    pub(crate) const fn of(owner: OwnerId) -> Self {
        Self(owner.seat())
    }

    /// The place of this seat in an array by seat.
    #[inline]
    pub(crate) const fn place(self) -> usize {
        self.0 as usize
    }
}
