//! Who may see what. Each slot keeps its watchers, which are worked out again only when something
//! that they depend on has changed. In order of precedence:
//!
//! 1. An explicit show or hide decides.
//! 2. An entity's pilot sees it.
//! 3. A `Hidden` entity is seen by no one else.
//! 4. A child is seen by those who see its parent.
//! 5. Rooms and the grid must both let it through, where the entity has rooms or a position.
//! 6. Otherwise the match's default holds.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    channel::Channels,
    grid::{Grid, Proximity, Viewpoint},
    roles::{Role, Roles},
    seat_set::SeatSet,
    slot_set::SlotSet,
    slots::{BySlot, Slots},
};
use crate::{
    bits::bit_of,
    id::{Entity, Epoch, OwnerId},
    schema::Component,
    wire::{Slot, Space},
    world::{ChildOf, ControlledBy, Hidden, InRooms, PredictedByAll, Room, World},
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Watchers {
    pub(super) everyone: bool,
    /// Empty if `everyone` is set.
    pub(super) seats: SeatSet,
}

#[derive(Clone, Copy, Debug)]
struct Viewer {
    owner: OwnerId,
    viewpoint: Viewpoint,
}

/// What one Owner may see.
#[derive(Clone, Copy)]
pub(super) struct Gaze<'a> {
    pub(super) interest: &'a Interest,
    pub(super) slots: &'a Slots,
    pub(super) seat: u16,
}

impl Gaze<'_> {
    pub(super) fn sees(self, slot: Slot) -> bool {
        self.interest.watchers.get(slot).is_some_and(|w| w.everyone || w.seats.contains(self.seat))
    }

    /// Whether a reference may go out: its target is committed, and this Owner may see it.
    pub(super) fn may_follow(self, target: Entity) -> bool {
        self.slots.of(target).is_some_and(|slot| self.sees(slot))
    }
}

#[derive(Debug, Default)]
pub(super) struct Interest {
    visible_by_default: bool,
    viewers: BTreeMap<u16, Viewer>,
    pub(super) watchers: BySlot<Watchers>,
    /// The slots that everyone sees, and those that everyone would but for an explicit hide.
    public: SlotSet,
    excepted: SlotSet,
    explicit: FxHashMap<Entity, SmallVec<[(u16, bool); 4]>>,
    /// The entities in `explicit` whose births have not committed.
    unborn: Vec<Entity>,
    room_seats: FxHashMap<Room, SeatSet>,
    room_slots: BTreeSet<(Room, Slot)>,
    rooms_of: FxHashMap<Slot, Vec<Room>>,
    pub(super) proximity: Option<Proximity>,
    pub(super) roles: Roles,
    dirty: Vec<Slot>,
    newly_public: SlotSet,
    scratch: Watchers,
    /// The entities whose watchers have changed, so that references to them go out again.
    pub(super) retargeted: Vec<Entity>,
}

impl Interest {
    pub(super) fn new(visible_by_default: bool, grid: Option<Grid>) -> Self {
        Self { visible_by_default, proximity: grid.map(Proximity::new), ..Self::default() }
    }

    pub(super) fn add_viewer(&mut self, owner: OwnerId) {
        self.viewers.insert(owner.seat(), Viewer { owner, viewpoint: Viewpoint::default() });
        self.dirty.extend(self.excepted.iter());
    }

    pub(super) fn remove_viewer(&mut self, seat: u16) {
        self.viewers.remove(&seat);
        self.watchers.values_mut().for_each(|watchers| watchers.seats.set(seat, false));
        self.room_seats.retain(|_, seats| {
            seats.set(seat, false);
            !seats.is_empty()
        });
        self.explicit.retain(|_, choices| {
            choices.retain(|(chosen, _)| *chosen != seat);
            !choices.is_empty()
        });
        self.dirty
            .extend(self.roles.piloted_by(seat).map(|(_, slot)| slot).chain(self.excepted.iter()));
        self.proximity.iter_mut().for_each(|proximity| proximity.look_from(seat, None));
    }

    /// All that a seat may see, for a new channel.
    pub(super) fn seen_by(&self, seat: u16) -> SlotSet {
        let mut seen = self.public.clone();
        let listed = self.watchers.iter().filter(|(_, watchers)| watchers.seats.contains(seat));
        listed.for_each(|(slot, _)| seen.insert(slot));
        seen
    }

    /// Shows or hides an entity for one seat, or with `None` leaves it to the other rules.
    pub(super) fn choose(
        &mut self,
        seat: u16,
        entity: Entity,
        visible: Option<bool>,
        slots: &Slots,
    ) {
        let known = self.explicit.contains_key(&entity);
        let choices = self.explicit.entry(entity).or_default();
        choices.retain(|(chosen, _)| *chosen != seat);
        choices.extend(visible.map(|visible| (seat, visible)));
        if choices.is_empty() {
            self.explicit.remove(&entity);
        }
        match slots.of(entity) {
            Some(slot) => self.dirty.push(slot),
            None => self.unborn.extend((!known).then_some(entity)),
        }
    }

    pub(super) fn set_room(&mut self, seat: u16, room: Room, inside: bool) {
        let seats = self.room_seats.entry(room).or_default();
        seats.set(seat, inside);
        if seats.is_empty() {
            self.room_seats.remove(&room);
        }
        let members = self.room_slots.range((room, Slot(0))..=(room, Slot(u32::MAX)));
        self.dirty.extend(members.map(|(_, slot)| slot));
    }

    pub(super) fn set_viewpoint(&mut self, seat: u16, viewpoint: Viewpoint) {
        self.viewers.entry(seat).and_modify(|viewer| viewer.viewpoint = viewpoint);
    }

    pub(super) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        self.dirty.push(slot);
        if let Some(proximity) = self.proximity.as_mut().filter(|_| slot.space() == Space::Entities)
        {
            proximity.admit(world, entity, slot);
        }
    }

    pub(super) fn evict(&mut self, entity: Entity, slot: Slot) {
        let watchers = self.watchers.entry(slot);
        watchers.seats.assign(std::iter::empty());
        if std::mem::take(&mut watchers.everyone) {
            self.public.remove(slot);
        }
        self.excepted.remove(slot);
        self.explicit.remove(&entity);
        self.file_rooms(slot, &[]);
        self.roles.set(entity, slot, Role::default());
        self.proximity.iter_mut().for_each(|proximity| proximity.evict(slot));
        self.retargeted.push(entity);
    }

    /// Notes the entities whose built-in components were written in frames that have committed.
    pub(super) fn note_commits(
        &mut self,
        world: &World,
        slots: &Slots,
        (from, to): (Epoch, Epoch),
    ) {
        fn written<T: Component>(
            world: &World,
            from: Epoch,
            to: Epoch,
        ) -> impl Iterator<Item = u32> {
            world.column::<T>().into_iter().flat_map(move |column| column.written_between(from, to))
        }
        let indexes = written::<ControlledBy>(world, from, to)
            .chain(written::<PredictedByAll>(world, from, to))
            .chain(written::<ChildOf>(world, from, to))
            .chain(written::<Hidden>(world, from, to))
            .chain(written::<InRooms>(world, from, to));
        self.dirty.extend(indexes.filter_map(|index| slots.at_index(index)));
    }

    /// Brings every slot's watchers up to date, and tells the channels of each change.
    pub(super) fn update(
        &mut self,
        (world, at): (&World, Epoch),
        slots: &Slots,
        channels: &mut Channels,
    ) {
        self.unborn.retain(|&entity| {
            let exists = world.lives.holder(entity.index()) == Some(entity);
            if !exists {
                self.explicit.remove(&entity);
            }
            exists && slots.of(entity).is_none()
        });
        // Roles first, since they say where an Owner looks from.
        for position in 0..self.dirty.len() {
            self.cast(self.dirty[position], (world, at), slots);
        }
        self.look(world);
        let mut next: usize = 0;
        while let Some(&slot) = self.dirty.get(next) {
            next += 1;
            let entity = slots.occupant(slot).entity;
            if !entity.is_none() && self.rewatch(slot, (world, at), slots, channels) {
                self.retargeted.push(entity);
                self.dirty.extend(
                    world.possible_children(entity).filter_map(|child| slots.at_index(child)),
                );
            }
        }
        self.dirty.clear();
        for channel in channels.iter_mut() {
            for &(page, mask) in self.newly_public.pages() {
                channel.tenancies.come_into_view(page, mask);
            }
        }
        self.newly_public.clear();
    }

    fn cast(&mut self, slot: Slot, (world, at): (&World, Epoch), slots: &Slots) {
        let entity = slots.occupant(slot).entity;
        if entity.is_none() {
            return;
        }
        let pilot = world.pilot_of(entity.index(), Some(at)).filter(|(seat, controller)| {
            self.viewers
                .get(seat)
                .is_some_and(|viewer| controller.is_none_or(|c| c == viewer.owner))
        });
        let role = Role {
            pilot: pilot.map(|(seat, _)| seat),
            controlled: pilot.is_some_and(|(_, controller)| controller.is_some()),
            predicted_by_all: world.value_at::<PredictedByAll>(entity.index(), Some(at)).is_some(),
        };
        self.roles.set(entity, slot, role);
        let rooms = world.value_at::<InRooms>(entity.index(), Some(at));
        self.file_rooms(slot, rooms.map_or(&[], |rooms| &rooms.0));
    }

    fn file_rooms(&mut self, slot: Slot, rooms: &[Room]) {
        if self.rooms_of.get(&slot).map_or(&[][..], |old| old) != rooms {
            for room in self.rooms_of.remove(&slot).unwrap_or_default() {
                self.room_slots.remove(&(room, slot));
            }
            self.room_slots.extend(rooms.iter().map(|&room| (room, slot)));
            self.rooms_of.extend((!rooms.is_empty()).then(|| (slot, rooms.to_vec())));
        }
    }

    fn look(&mut self, world: &World) {
        let Some(proximity) = &mut self.proximity else { return };
        for (&seat, viewer) in &self.viewers {
            let point = match viewer.viewpoint {
                Viewpoint::Point(point) => Some(point),
                Viewpoint::Entity(entity) => proximity.locate(world, entity),
                Viewpoint::Controlled => {
                    let piloted = self.roles.piloted_by(seat);
                    let mut controlled =
                        piloted.filter(|&(_, slot)| self.roles.of(slot).controlled);
                    controlled.find_map(|(entity, _)| proximity.locate(world, entity))
                }
            };
            if point.is_some() {
                proximity.look_from(seat, point);
            }
        }
        proximity.scan(&mut self.dirty);
    }

    /// Rules 3 to 6.
    fn watchers_by_rule(
        &self,
        slot: Slot,
        (world, at): (&World, Epoch),
        slots: &Slots,
        out: &mut Watchers,
    ) {
        let index = slots.occupant(slot).entity.index();
        out.everyone = false;
        out.seats.assign(std::iter::empty());
        if world.value_at::<Hidden>(index, Some(at)).is_some() {
            return;
        }
        let parent =
            world.value_at::<ChildOf>(index, Some(at)).and_then(|parent| slots.of(parent.0));
        if let Some(parent) = parent.map(|parent| self.watchers.get(parent)) {
            out.everyone = parent.is_some_and(|parent| parent.everyone);
            return out.seats.assign(parent.into_iter().flat_map(|parent| parent.seats.iter()));
        }
        let rooms = world.value_at::<InRooms>(index, Some(at));
        let rooms = rooms.map(|rooms| rooms.0.iter().filter_map(|room| self.room_seats.get(room)));
        match (self.proximity.as_ref().and_then(|proximity| proximity.near(slot)), rooms) {
            (Some(near), Some(rooms)) => {
                out.seats
                    .assign(near.filter(|&seat| rooms.clone().any(|room| room.contains(seat))));
            }
            (Some(near), None) => out.seats.assign(near),
            (None, Some(rooms)) => out.seats.assign(rooms.flat_map(SeatSet::iter)),
            (None, None) => out.everyone = self.visible_by_default,
        }
    }

    /// Works out one slot's watchers, and returns whether they have changed.
    fn rewatch(
        &mut self,
        slot: Slot,
        committed: (&World, Epoch),
        slots: &Slots,
        channels: &mut Channels,
    ) -> bool {
        let (occupant, mut new) = (slots.occupant(slot), std::mem::take(&mut self.scratch));
        self.watchers_by_rule(slot, committed, slots, &mut new);
        let choices = self.explicit.get(&occupant.entity).map_or(&[][..], |choices| choices);
        if new.everyone && choices.iter().any(|(_, visible)| !visible) {
            new.everyone = false;
            new.seats.assign(self.viewers.keys().copied());
            self.excepted.insert(slot);
        } else {
            self.excepted.remove(slot);
        }
        if !new.everyone {
            let pilot = self.roles.of(slot).pilot.map(|seat| (seat, true));
            pilot.iter().chain(choices).for_each(|&(seat, visible)| new.seats.set(seat, visible));
            new.seats.retain(|seat| self.viewers.contains_key(&seat));
        }

        let old = self.watchers.entry(slot);
        let changed = *old != new;
        if changed {
            if new.everyone {
                self.public.insert(slot);
            } else if old.everyone {
                self.public.remove(slot);
            }
            if !occupant.dead {
                Self::announce(slot, (old, &new), &mut self.newly_public, channels);
            }
            old.everyone = new.everyone;
            old.seats.assign(new.seats.iter());
        }
        self.scratch = new;
        changed
    }

    fn announce(
        slot: Slot,
        (old, new): (&Watchers, &Watchers),
        newly_public: &mut SlotSet,
        channels: &mut Channels,
    ) {
        if new.everyone {
            return newly_public.insert(slot);
        }
        if old.everyone {
            newly_public.remove(slot);
            channels.iter_mut().for_each(|channel| channel.tenancies.go_out_of_view(slot));
        }
        for seat in old.seats.iter().filter(|&seat| !new.seats.contains(seat)) {
            channels
                .get_mut(seat)
                .into_iter()
                .for_each(|channel| channel.tenancies.go_out_of_view(slot));
        }
        for seat in new.seats.iter().filter(|&seat| !old.seats.contains(seat)) {
            let channel = channels.get_mut(seat);
            channel
                .into_iter()
                .for_each(|channel| channel.tenancies.come_into_view(slot.page(), bit_of(slot.0)));
        }
    }
}
