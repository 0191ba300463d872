//! The seats that may see one slot.

use crate::authority::seat_set::SeatSet;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::authority) struct Watchers {
    pub(in crate::authority) everyone: bool,
    /// Empty if `everyone` is set.
    pub(in crate::authority) seats: SeatSet,
}

impl Watchers {
    #[inline]
    pub(super) fn contains(&self, seat: u16) -> bool {
        self.everyone || self.seats.contains(seat)
    }

    pub(super) fn set_all(&mut self, everyone: bool) {
        self.everyone = everyone;
        self.seats.assign(std::iter::empty());
    }

    pub(super) fn set_seats(&mut self, seats: impl Iterator<Item = u16>) {
        self.everyone = false;
        self.seats.assign(seats);
    }

    pub(super) fn copy(&mut self, other: &Self) {
        self.everyone = other.everyone;
        self.seats.assign(other.seats.iter());
    }

    /// Keeps only the seats that `other` has too.
    pub(super) fn narrow(&mut self, other: &Self) {
        if self.everyone {
            self.copy(other);
        } else {
            self.seats.retain(|seat| other.contains(seat));
        }
    }
}
