//! Which seats and which slots are in each room.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::watchers::Watchers;
use crate::{authority::seats::SeatSet, id::Seat, wire::Slot, world::Room};

/// The rooms that each slot names, as of the horizon.
#[derive(Debug, Default)]
pub(super) struct SlotsByRoom {
    slots: BTreeSet<(Room, Slot)>,
    of_slot: FxHashMap<Slot, Vec<Room>>,
}

impl SlotsByRoom {
    pub(super) fn set(&mut self, slot: Slot, rooms: &[Room]) {
        if self.of_slot.get(&slot).map_or(&[][..], |old| old) == rooms {
            return;
        }
        for room in self.of_slot.remove(&slot).unwrap_or_default() {
            self.slots.remove(&(room, slot));
        }
        self.slots.extend(rooms.iter().map(|&room| (room, slot)));
        if !rooms.is_empty() {
            self.of_slot.insert(slot, rooms.to_vec());
        }
    }

    pub(super) fn slots_in(&self, room: Room) -> impl Iterator<Item = Slot> {
        self.slots.range((room, Slot(0))..=(room, Slot(u32::MAX))).map(|&(_, slot)| slot)
    }
}

#[derive(Debug, Default)]
pub(super) struct Rooms {
    seats: FxHashMap<Room, SeatSet>,
}

impl Rooms {
    /// Puts a seat in a room or takes it out, and returns whether that is a change.
    pub(super) fn set_seat(&mut self, seat: Seat, room: Room, is_inside: bool) -> bool {
        if self.seats.get(&room).is_some_and(|seats| seats.contains(seat)) == is_inside {
            return false;
        }
        let seats = self.seats.entry(room).or_default();
        seats.set(seat, is_inside);
        if seats.is_empty() {
            self.seats.remove(&room);
        }
        true
    }

    pub(super) fn remove_seat(&mut self, seat: Seat) {
        self.seats.retain(|_, seats| {
            seats.set(seat, false);
            !seats.is_empty()
        });
    }

    /// The rooms that a seat is in, in order.
    pub(super) fn of_seat(&self, seat: Seat) -> Vec<Room> {
        let entered = self.seats.iter().filter(|(_, seats)| seats.contains(seat));
        let mut rooms = Vec::from_iter(entered.map(|(&room, _)| room));
        rooms.sort_unstable();
        rooms
    }

    pub(super) fn seats_in(&self, room: Room) -> impl Iterator<Item = Seat> {
        self.seats.get(&room).into_iter().flat_map(SeatSet::iter)
    }

    /// Keeps only the watchers who are in one of these rooms.
    pub(super) fn narrow(&self, watchers: &mut Watchers, rooms: &[Room]) {
        let rooms = rooms.iter().filter_map(|room| self.seats.get(room));
        if watchers.is_everyone() {
            watchers.set_seats(rooms.flat_map(SeatSet::iter));
        } else {
            watchers.retain(|seat| rooms.clone().any(|room| room.contains(seat)));
        }
    }
}
