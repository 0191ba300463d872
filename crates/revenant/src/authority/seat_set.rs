//! A few seats, in order.

use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct SeatSet(SmallVec<[u16; 8]>);

impl SeatSet {
    #[inline]
    pub(super) fn contains(&self, seat: u16) -> bool {
        self.0.binary_search(&seat).is_ok()
    }

    pub(super) fn set(&mut self, seat: u16, member: bool) {
        match (self.0.binary_search(&seat), member) {
            (Err(position), true) => self.0.insert(position, seat),
            (Ok(position), false) => drop(self.0.remove(position)),
            _ => {}
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = u16> {
        self.0.iter().copied()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces the seats, and keeps the memory.
    pub(super) fn assign(&mut self, seats: impl Iterator<Item = u16>) {
        self.0.clear();
        self.0.extend(seats);
        if !self.0.is_sorted_by(|a, b| a < b) {
            self.0.sort_unstable();
            self.0.dedup();
        }
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(u16) -> bool) {
        self.0.retain(|seat| keep(*seat));
    }
}
