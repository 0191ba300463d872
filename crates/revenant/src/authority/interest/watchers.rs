//! The seats that may see each slot.

use crate::{
    authority::{
        lives::{BySlot, SlotSet},
        seats::SeatSet,
    },
    id::Seat,
    wire::Slot,
};

/// The seats that may see one slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Watchers {
    everyone: bool,
    /// Empty if `everyone` is set.
    seats: SeatSet,
}

impl Watchers {
    #[inline]
    pub(crate) fn is_everyone(&self) -> bool {
        self.everyone
    }

    /// The watchers, unless everyone is one.
    pub(crate) fn listed(&self) -> impl Iterator<Item = Seat> {
        self.seats.iter()
    }

    #[inline]
    pub(crate) fn contains(&self, seat: Seat) -> bool {
        self.everyone || self.seats.contains(seat)
    }

    /// Makes everyone a watcher, or no one.
    pub(super) fn set_all(&mut self, everyone: bool) {
        self.everyone = everyone;
        self.seats.assign(std::iter::empty());
    }

    pub(super) fn set_seats(&mut self, seats: impl Iterator<Item = Seat>) {
        self.everyone = false;
        self.seats.assign(seats);
    }

    /// Adds a seat to the list, or takes it off. That changes nothing if everyone watches.
    pub(super) fn set_listed(&mut self, seat: Seat, watches: bool) {
        if !self.everyone {
            self.seats.set(seat, watches);
        }
    }

    /// Keeps some of the listed seats.
    pub(super) fn retain(&mut self, keep: impl FnMut(Seat) -> bool) {
        self.seats.retain(keep);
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
            self.retain(|seat| other.contains(seat));
        }
    }
}

/// Each slot's watchers as of the last send.
#[derive(Debug, Default)]
pub(crate) struct WatcherTable {
    by_slot: BySlot<Watchers>,
    /// The slots that everyone sees.
    public: SlotSet,
}

impl WatcherTable {
    #[inline]
    pub(crate) fn of(&self, slot: Slot) -> Option<&Watchers> {
        self.by_slot.get(slot)
    }

    /// The slots that everyone sees.
    pub(crate) fn public(&self) -> &SlotSet {
        &self.public
    }

    /// All that a seat may see.
    pub(crate) fn seen_by(&self, seat: Seat) -> SlotSet {
        let mut seen = self.public.clone();
        for (slot, watchers) in self.by_slot.iter() {
            if watchers.seats.contains(seat) {
                seen.insert(slot);
            }
        }
        seen
    }

    pub(super) fn set(&mut self, slot: Slot, new: &Watchers) {
        let old = self.by_slot.entry(slot);
        if new.everyone {
            self.public.insert(slot);
        } else if old.everyone {
            self.public.remove(slot);
        }
        old.copy(new);
    }

    pub(super) fn remove_seat(&mut self, seat: Seat) {
        for watchers in self.by_slot.values_mut() {
            watchers.set_listed(seat, false);
        }
    }
}
