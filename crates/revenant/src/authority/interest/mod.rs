//! Who may see what. Each slot keeps its watchers, which are worked out again only when something
//! that they depend on has changed.
//!
//! This file notes what has changed, `review` catches up with it at each send, and `rules` decides.

mod choices;
mod review;
mod rooms;
mod rules;
mod watchers;

use std::collections::BTreeMap;

use choices::Choices;
use rooms::Rooms;
pub(super) use rules::was_born_apart;
use rules::{rewritten, written};
use watchers::Watchers;

use super::{
    grid::{Grid, Proximity, Viewpoint},
    roles::{Role, Roles},
    slot_set::SlotSet,
    slots::{BySlot, Slots},
};
use crate::{
    id::{Entity, Epoch, Frame, OwnerId},
    wire::Slot,
    world::{ControlledBy, PredictedByAll, Room, World},
};

/// What one Owner may see.
#[derive(Clone, Copy)]
pub(super) struct Gaze<'a> {
    pub(super) interest: &'a Interest,
    pub(super) slots: &'a Slots,
    pub(super) seat: u16,
}

impl Gaze<'_> {
    pub(super) fn sees(self, slot: Slot) -> bool {
        self.interest.watchers.get(slot).is_some_and(|watchers| watchers.contains(self.seat))
    }

    /// Whether a reference may go out: its target is committed, and this Owner may see it.
    pub(super) fn may_follow(self, target: Entity) -> bool {
        self.slots.of(target).is_some_and(|slot| self.sees(slot))
    }
}

/// What the rules are applied to.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) world: &'a World,
    pub(super) slots: &'a Slots,
    pub(super) horizon: Frame,
    pub(super) present: Frame,
}

impl Scene<'_> {
    fn committed(self) -> Epoch {
        Epoch::outside(self.horizon)
    }
}

#[derive(Clone, Copy, Debug)]
struct Viewer {
    owner: OwnerId,
    viewpoint: Viewpoint,
}

/// How a slot's watchers stand during a review. Between reviews all are fresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    Fresh,
    Stale,
    /// Stale, and being worked out.
    Waiting,
}

#[derive(Debug, Default)]
pub(super) struct Interest {
    visible_by_default: bool,
    viewers: BTreeMap<u16, Viewer>,
    choices: Choices,
    rooms: Rooms,
    pub(super) proximity: Option<Proximity>,
    pub(super) roles: Roles,

    pub(super) watchers: BySlot<Watchers>,
    /// The slots that everyone sees.
    pub(super) public: SlotSet,
    /// Those that everyone would see but for an explicit hide.
    excepted: SlotSet,
    /// The entities whose watchers have changed, so that references to them go out again.
    pub(super) retargeted: Vec<Entity>,

    /// The slots whose watchers may have changed.
    dirty: Vec<Slot>,
    /// Those whose role or rooms may have changed too.
    recast: Vec<Slot>,
    /// Those with a `Hidden`, `InRooms` or `ChildOf` written in a frame that has not committed.
    unsettled: SlotSet,

    // The working memory of a review.
    marks: BySlot<Mark>,
    waiting: Vec<Slot>,
    newly_public: SlotSet,
    scratch: [Watchers; 2],
}

impl Interest {
    pub(super) fn new(visible_by_default: bool, grid: Option<Grid>) -> Self {
        Self { visible_by_default, proximity: grid.map(Proximity::new), ..Self::default() }
    }

    pub(super) fn add_viewer(&mut self, owner: OwnerId) {
        self.viewers.insert(owner.seat(), Viewer { owner, viewpoint: Viewpoint::default() });
        self.dirty.extend(self.excepted.iter());
    }

    /// Forgets all that was said of a seat, so that its next Owner inherits nothing.
    pub(super) fn remove_viewer(&mut self, seat: u16) {
        self.viewers.remove(&seat);
        self.watchers.values_mut().for_each(|watchers| watchers.seats.set(seat, false));
        self.rooms.remove_seat(seat);
        self.choices.remove_seat(seat);
        self.proximity.iter_mut().for_each(|proximity| proximity.close_eye(seat));
        self.recast.extend(self.roles.piloted_by(seat).map(|(_, slot)| slot));
        self.dirty.extend(self.excepted.iter());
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
        let slot = slots.of(entity);
        self.choices.set(seat, entity, visible, slot.is_some());
        self.dirty.extend(slot);
    }

    pub(super) fn set_room(&mut self, seat: u16, room: Room, inside: bool) {
        if self.rooms.set_seat(seat, room, inside) {
            self.dirty.extend(self.rooms.slots_in(room));
        }
    }

    pub(super) fn set_viewpoint(&mut self, seat: u16, viewpoint: Viewpoint) {
        self.viewers.entry(seat).and_modify(|viewer| viewer.viewpoint = viewpoint);
    }

    pub(super) fn admit(&mut self, world: &World, entity: Entity, slot: Slot) {
        self.recast.push(slot);
        self.proximity.iter_mut().for_each(|proximity| proximity.admit(world, entity, slot));
    }

    pub(super) fn evict(&mut self, entity: Entity, slot: Slot) {
        let watchers = self.watchers.entry(slot);
        if watchers.everyone {
            self.public.remove(slot);
        }
        watchers.set_all(false);
        self.excepted.remove(slot);
        self.choices.remove_entity(entity);
        self.rooms.set_slot(slot, &[]);
        self.roles.set(entity, slot, Role::default());
        self.proximity.iter_mut().for_each(|proximity| proximity.evict(slot));
        self.retargeted.push(entity);
    }

    /// Notes the entities whose built-in components were written in frames that have committed.
    pub(super) fn note_commits(&mut self, world: &World, slots: &Slots, span: (Epoch, Epoch)) {
        let indexes = written::<ControlledBy>(world, span)
            .chain(written::<PredictedByAll>(world, span))
            .chain(rewritten(world, span));
        self.recast.extend(indexes.filter_map(|index| slots.at_index(index)));
    }
}
