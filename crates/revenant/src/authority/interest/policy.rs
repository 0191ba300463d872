//! The rules that say who may see an entity. In order of precedence:
//!
//! 1. An explicit show or hide decides.
//! 2. An entity's pilot sees it.
//! 3. A `Hidden` entity is seen by no one else.
//! 4. An entity in rooms is seen only from those rooms.
//! 5. A child is seen by those who see its parent, and any other entity with a position by those
//!    who are near it.
//! 6. An entity of which none of 3 to 5 speaks has the match's default.
//!
//! Values go out from the newest frame, and a rollback cannot take back what was sent. So rules 3
//! to 5 must let an entity through in every frame from the horizon to the present.

use std::{collections::BTreeMap, ops::Range};

use smallvec::SmallVec;

use super::{
    grid::{Grid, Proximity, Viewpoint},
    per_entity::PerEntity,
    predictors::{Predictors, SlotPredictors},
    rooms::{Rooms, SlotsByRoom},
    viewer::Viewer,
    watchers::Watchers,
};
use crate::{
    authority::{lives::Slots, seats::SeatSet},
    game::Pilot,
    id::{Entity, Epoch, Frame, OwnerId, Seat},
    schema::Component,
    wire::Slot,
    world::{
        Births, ChildOf, ControlledBy, DroppedCall, Hidden, InRooms, LostBirths, OutsideCall,
        OwnedBy, PredictedBy, PredictedByAll, RelayedInputs, Room, Viewers, World,
    },
};

/// The world that the rules are applied to, and the frames in it that have not committed.
#[derive(Clone, Copy)]
pub(crate) struct WorldAtSend<'a> {
    pub(crate) world: &'a World,
    pub(crate) slots: &'a Slots,
    pub(crate) horizon: Frame,
    pub(crate) present: Frame,
}

impl WorldAtSend<'_> {
    /// The world is committed as this epoch begins.
    pub(super) fn committed(self) -> Epoch {
        Epoch::outside(self.horizon)
    }
}

/// The answer depends on this parent, whose watchers are out of date.
pub(super) struct ParentFirst(pub(super) Slot);

/// Where the rules get a parent's watchers from.
pub(super) trait ParentWatchers {
    /// `None` if no one sees a child through this parent.
    fn of(&self, parent: Slot) -> Result<Option<&Watchers>, ParentFirst>;
}

/// The indexes whose `T` was written in these epochs.
fn written<T: Component>(world: &World, epochs: Range<Epoch>) -> impl Iterator<Item = u32> {
    let column = world.column::<T>().into_iter();
    column.flat_map(move |column| column.written_between(epochs.start, epochs.end))
}

/// The indexes at which a component that rules 3 to 5 read was written in these epochs.
pub(super) fn placement_written(world: &World, epochs: Range<Epoch>) -> impl Iterator<Item = u32> {
    written::<Hidden>(world, epochs.clone())
        .chain(written::<InRooms>(world, epochs.clone()))
        .chain(written::<ChildOf>(world, epochs))
}

/// The same for the components that say who predicts an entity.
pub(super) fn prediction_written(world: &World, epochs: Range<Epoch>) -> impl Iterator<Item = u32> {
    written::<ControlledBy>(world, epochs.clone())
        .chain(written::<OwnedBy>(world, epochs.clone()))
        .chain(written::<PredictedBy>(world, epochs.clone()))
        .chain(written::<PredictedByAll>(world, epochs.clone()))
        .chain(written::<RelayedInputs>(world, epochs))
}

/// Whether an entity was born under other rules than it has now, so that the values it was born
/// with may be a secret from those who see it.
pub(crate) fn was_born_elsewhere(world: &World, entity: Entity, born: Frame) -> bool {
    fn differs<T: Component + PartialEq>(world: &World, index: u32, at: Epoch) -> bool {
        world.value_at::<T>(index, Some(at)) != world.value_at::<T>(index, None)
    }
    let index = entity.index();
    let after_birth = Epoch::outside(born + 1);
    differs::<Hidden>(world, index, after_birth)
        || differs::<InRooms>(world, index, after_birth)
        || differs::<ChildOf>(world, index, after_birth)
}

/// All that the rules depend on, beside the world.
#[derive(Debug)]
pub(super) struct Policy {
    visible_by_default: bool,
    /// Every Owner with a seat, connected or not.
    viewers: BTreeMap<Seat, Viewer>,
    /// The explicit shows and hides.
    choices: PerEntity<bool>,
    rooms: Rooms,
    slots_by_room: SlotsByRoom,
    proximity: Option<Proximity>,
    predictors: Predictors,
    /// The seats whose rooms or viewpoints have changed since that was last asked.
    changed_seats: SeatSet,
}

impl Policy {
    pub(super) fn new(visible_by_default: bool, grid: Option<Grid>) -> Self {
        Self {
            visible_by_default,
            viewers: BTreeMap::new(),
            choices: PerEntity::default(),
            rooms: Rooms::default(),
            slots_by_room: SlotsByRoom::default(),
            proximity: grid.map(Proximity::new),
            predictors: Predictors::default(),
            changed_seats: SeatSet::default(),
        }
    }

    pub(super) fn predictors(&self) -> &Predictors {
        &self.predictors
    }

    pub(super) fn choices(&self) -> &PerEntity<bool> {
        &self.choices
    }

    pub(super) fn choices_mut(&mut self) -> &mut PerEntity<bool> {
        &mut self.choices
    }

    pub(super) fn rooms_of(&self, seat: Seat) -> Vec<Room> {
        self.rooms.of_seat(seat)
    }

    pub(super) fn viewpoints_of(&self, seat: Seat) -> &[Viewpoint] {
        self.viewers.get(&seat).map_or(&[], Viewer::viewpoints)
    }

    pub(super) fn take_changed_seats(&mut self) -> SeatSet {
        std::mem::take(&mut self.changed_seats)
    }

    pub(super) fn slots_in(&self, room: Room) -> impl Iterator<Item = Slot> {
        self.slots_by_room.slots_in(room)
    }

    pub(super) fn seats(&self) -> impl Iterator<Item = Seat> {
        self.viewers.keys().copied()
    }

    pub(super) fn add_viewer(&mut self, owner: OwnerId, is_spectator: bool) {
        self.viewers.insert(Seat::of(owner), Viewer::new(owner, is_spectator));
    }

    /// The seat of an Owner who is in the match.
    fn seat_of(&self, owner: OwnerId) -> Option<Seat> {
        let seat = Seat::of(owner);
        self.viewers.get(&seat).is_some_and(|viewer| viewer.owner == owner).then_some(seat)
    }

    /// An entity's pilot now or as `at` began, if that Owner is in the match.
    pub(super) fn pilot_of(&self, world: &World, index: u32, at: Option<Epoch>) -> Option<Pilot> {
        world.pilot_of(index, at).filter(|pilot| {
            self.viewers.get(&pilot.seat()).is_some_and(|viewer| pilot.is(viewer.owner))
        })
    }

    /// Fills `out` with the seats that the viewers of a restricted component come to.
    pub(super) fn find_seats(&self, viewers: &Viewers, pilot: Option<Pilot>, out: &mut Watchers) {
        if viewers.everyone {
            return out.set_all(true);
        }
        let pilot = pilot.filter(|_| viewers.controller).map(Pilot::seat);
        let named = viewers.owners.iter().filter_map(|&owner| self.seat_of(owner));
        let in_rooms = viewers.rooms.iter().flat_map(|&room| self.rooms.seats_in(room));
        let all = viewers.spectators.then_some(&self.viewers).into_iter().flatten();
        let spectators = all.filter(|(_, viewer)| viewer.is_spectator).map(|(&seat, _)| seat);
        out.set_seats(named.chain(pilot).chain(in_rooms).chain(spectators));
    }

    pub(super) fn remove_viewer(&mut self, seat: Seat) {
        self.viewers.remove(&seat);
        self.rooms.remove_seat(seat);
        self.choices.remove_seat(seat);
        if let Some(proximity) = &mut self.proximity {
            proximity.remove_seat(seat);
        }
    }

    pub(super) fn choose(&mut self, seat: Seat, entity: Entity, sees: Option<bool>, slots: &Slots) {
        self.choices.set(seat, entity, sees, slots);
    }

    /// Hides a birth that has not committed, unless it has been shown to this seat or hidden from
    /// it already. Returns whether it did.
    pub(super) fn hide_unborn(&mut self, seat: Seat, entity: Entity) -> bool {
        self.choices.add_unborn(seat, entity, false)
    }

    /// The Owners that the entity has been hidden from.
    pub(super) fn hidden_from(&self, entity: Entity) -> Vec<OwnerId> {
        let hides = self.choices.of(entity).iter().filter(|(_, sees)| !sees);
        hides.filter_map(|(seat, _)| Some(self.viewers.get(seat)?.owner)).collect()
    }

    /// Moves the choices and viewpoints to the ids that their births have after the last replay.
    pub(super) fn follow_births(&mut self, births: &Births) {
        self.choices.follow_births(births);
        for (&seat, viewer) in &mut self.viewers {
            for entity in viewer.named_mut() {
                *entity = births.follow(*entity);
                self.changed_seats.set(seat, true);
            }
        }
    }

    /// Forgets the choices and viewpoints of births that are lost, and appends them to `dropped`.
    pub(super) fn forget_births(&mut self, lost: &LostBirths, dropped: &mut Vec<DroppedCall>) {
        self.choices.forget_births(lost, OutsideCall::Visibility, dropped);
        for entity in self.viewers.values_mut().flat_map(Viewer::named_mut) {
            if let Some(call) = lost.drops(OutsideCall::Viewpoint, *entity) {
                dropped.push(call);
                *entity = Entity::NONE;
            }
        }
    }

    /// Puts a seat in a room or takes it out, and returns whether that is a change.
    pub(super) fn set_room(&mut self, seat: Seat, room: Room, is_inside: bool) -> bool {
        let is_change = self.rooms.set_seat(seat, room, is_inside);
        if is_change {
            self.changed_seats.set(seat, true);
        }
        is_change
    }

    pub(super) fn set_viewpoints(&mut self, seat: Seat, viewpoints: &[Viewpoint]) {
        if self.viewers.get_mut(&seat).is_some_and(|viewer| viewer.set_viewpoints(viewpoints)) {
            self.changed_seats.set(seat, true);
        }
    }

    pub(super) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        if let Some(proximity) = &mut self.proximity {
            proximity.admit(world, entity, slot);
        }
    }

    pub(super) fn evict(&mut self, entity: Entity, slot: Slot) {
        self.choices.remove_entity(entity);
        self.slots_by_room.set(slot, &[]);
        self.predictors.set(entity, slot, SlotPredictors::default());
        if let Some(proximity) = &mut self.proximity {
            proximity.evict(slot);
        }
    }

    pub(super) fn forget_unborn(&mut self, world: &World, slots: &Slots) {
        self.choices.forget_unborn(world, slots);
    }

    pub(super) fn follow_moves(&mut self, world: &World, slots: &Slots) {
        if let Some(proximity) = &mut self.proximity {
            proximity.follow(world, slots);
        }
    }

    /// Files slots under their committed predictors and rooms.
    pub(super) fn refile(&mut self, slots: &[Slot], at_send: WorldAtSend<'_>) {
        self.predictors.forget_changes();
        for &slot in slots {
            self.refile_one(slot, at_send);
        }
    }

    fn refile_one(&mut self, slot: Slot, at_send: WorldAtSend<'_>) {
        let entity = at_send.slots.occupant(slot).entity;
        if entity.is_none() {
            return;
        }
        let world = at_send.world;
        let committed = Some(at_send.committed());
        self.predictors.set(entity, slot, self.find_predictors(world, entity.index(), committed));
        let rooms = world.value_at::<InRooms>(entity.index(), committed);
        self.slots_by_room.set(slot, rooms.map_or(&[], |rooms| &rooms.0));
    }

    fn find_predictors(&self, world: &World, index: u32, at: Option<Epoch>) -> SlotPredictors {
        let pilot = self.pilot_of(world, index, at);
        let everyone = world.value_at::<PredictedByAll>(index, at).is_some();
        let named = world.named_predictors(index, at).filter_map(|owner| self.seat_of(owner));
        let mut seats = SeatSet::default();
        seats.assign(named.chain(pilot.map(Pilot::seat)));
        let relayed = world.value_at::<RelayedInputs>(index, at);
        let relayed = relayed.map_or_else(SmallVec::new, |owners| SmallVec::from_slice(&owners.0));
        SlotPredictors { pilot, everyone, seats, relayed }
    }

    /// Moves each Owner to its viewpoints. Each slot that has come near one, or gone from it, is
    /// added to `changed`.
    pub(super) fn look_around(&mut self, world: &World, changed: &mut Vec<Slot>) {
        let Some(proximity) = &mut self.proximity else { return };
        for (&seat, viewer) in &mut self.viewers {
            let points = viewer.points(&self.predictors, |entity| proximity.locate(world, entity));
            proximity.look_from(seat, &points);
        }
        proximity.scan(changed);
    }

    /// Rules 3 to 6 as an epoch began, or with `None` as things are now.
    pub(super) fn watchers_at(
        &self,
        slot: Slot,
        at: Option<Epoch>,
        at_send: WorldAtSend<'_>,
        parents: &impl ParentWatchers,
        out: &mut Watchers,
    ) -> Result<(), ParentFirst> {
        let WorldAtSend { world, slots, .. } = at_send;
        let index = slots.occupant(slot).entity.index();
        out.set_all(false);
        if world.value_at::<Hidden>(index, at).is_some() {
            return Ok(());
        }
        let rooms = world.value_at::<InRooms>(index, at);
        let parent = world.value_at::<ChildOf>(index, at).map(|parent| parent.0);
        match parent.map(|parent| (parent, slots.of(parent))) {
            Some((_, Some(parent_slot))) => {
                if let Some(watchers) = parents.of(parent_slot)? {
                    out.copy(watchers);
                }
            }
            // A parent whose birth has not committed has no watchers yet, only components.
            Some((parent, None)) if at != Some(at_send.committed()) && !parent.is_none() => {
                out.set_all(world.value_at::<Hidden>(parent.index(), at).is_none());
                if let Some(rooms) = world.value_at::<InRooms>(parent.index(), at) {
                    self.rooms.narrow(out, &rooms.0);
                }
            }
            _ => match self.proximity.as_ref().and_then(|proximity| proximity.near(slot)) {
                Some(near) => out.set_seats(near),
                None => out.set_all(rooms.is_some() || self.visible_by_default),
            },
        }
        if let Some(rooms) = rooms {
            self.rooms.narrow(out, &rooms.0);
        }
        Ok(())
    }

    /// Rules 1 and 2. Returns whether everyone would see the slot but for an explicit hide.
    pub(super) fn overrule(&self, entity: Entity, slot: Slot, watchers: &mut Watchers) -> bool {
        let choices = self.choices.of(entity);
        let is_excepted = watchers.is_everyone() && choices.iter().any(|(_, sees)| !sees);
        if is_excepted {
            watchers.set_seats(self.seats());
        }
        if let Some(pilot) = self.predictors.of(slot).pilot {
            watchers.set_listed(pilot.seat(), true);
        }
        for &(seat, sees) in choices {
            watchers.set_listed(seat, sees);
        }
        is_excepted
    }
}
