//! Collections by seat.

use smallvec::SmallVec;

use crate::id::Seat;

/// A value for some of the seats.
#[derive(Debug)]
pub(crate) struct BySeat<T>(Vec<Option<T>>);

impl<T> Default for BySeat<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> BySeat<T> {
    #[inline]
    pub(crate) fn get(&self, seat: Seat) -> Option<&T> {
        self.0.get(seat.place())?.as_ref()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, seat: Seat) -> Option<&mut T> {
        self.0.get_mut(seat.place())?.as_mut()
    }

    pub(crate) fn insert(&mut self, seat: Seat, value: T) {
        if seat.place() >= self.0.len() {
            self.0.resize_with(seat.place() + 1, || None);
        }
        self.0[seat.place()] = Some(value);
    }

    pub(crate) fn remove(&mut self, seat: Seat) -> Option<T> {
        self.0.get_mut(seat.place())?.take()
    }

    /// The values in the order of their seats.
    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }

    /// A place for each seat up to the highest that has had a value.
    pub(crate) fn places(&self) -> &[Option<T>] {
        &self.0
    }

    pub(crate) fn places_mut(&mut self) -> &mut [Option<T>] {
        &mut self.0
    }
}

/// A few seats, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SeatSet(SmallVec<[Seat; 8]>);

impl SeatSet {
    #[inline]
    pub(crate) fn contains(&self, seat: Seat) -> bool {
        self.0.binary_search(&seat).is_ok()
    }

    pub(crate) fn set(&mut self, seat: Seat, is_member: bool) {
        match (self.0.binary_search(&seat), is_member) {
            (Err(position), true) => self.0.insert(position, seat),
            (Ok(position), false) => {
                self.0.remove(position);
            }
            _ => {}
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Seat> {
        self.0.iter().copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces the seats, and keeps the memory.
    pub(crate) fn assign(&mut self, seats: impl Iterator<Item = Seat>) {
        self.0.clear();
        self.0.extend(seats);
        if !self.0.is_sorted_by(|a, b| a < b) {
            self.0.sort_unstable();
            self.0.dedup();
        }
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Seat) -> bool) {
        self.0.retain(|seat| keep(*seat));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seat_set_is_ordered_and_has_each_seat_once() {
        let mut seats = SeatSet::default();

        seats.assign([4, 1, 4, 9].map(Seat).into_iter());
        seats.set(Seat(2), true);
        seats.set(Seat(9), false);

        assert_eq!(Vec::from_iter(seats.iter()), [1, 2, 4].map(Seat));
    }
}
