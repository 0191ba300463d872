//! Who may see each value of a restricted component, and when that last changed for each seat.
//!
//! Values go out from the newest frame, so a seat must be let through in every frame from the horizon to
//! the present. A seat that gains sight holds nothing that the value could be coded against, and one that
//! loses it must be sent a removal. Both follow from the snapshot in which its sight changed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    policy::{Policy, WorldAtSend, prediction_written},
    rooms::SlotsByRoom,
    watchers::Watchers,
};
use crate::{
    authority::lives::SlotSet,
    id::{Entity, Epoch, Frame, Seat},
    schema::{Precision, decode_from},
    wire::{Slot, SnapshotNumber, TableId, TableInfo},
    world::{ColumnId, Encoded, Room, Viewers, World},
};

/// Who sees one value.
#[derive(Debug, Default)]
struct Sight {
    watchers: Watchers,
    /// When it last came into the sight of everyone, or went out of it.
    changed_for_all: SnapshotNumber,
    changed_for: SmallVec<[(Seat, SnapshotNumber); 2]>,
}

impl Sight {
    fn note_changes(&mut self, new: &Watchers, now: SnapshotNumber) {
        let old = &self.watchers;
        if old.is_everyone() != new.is_everyone() {
            self.changed_for_all = now;
            return;
        }
        let differs = |&seat: &Seat| old.contains(seat) != new.contains(seat);
        self.changed_for.retain(|(seat, _)| !differs(seat));
        let changed = old.listed().chain(new.listed()).filter(differs);
        self.changed_for.extend(changed.map(|seat| (seat, now)));
    }
}

/// One restricted component.
#[derive(Debug)]
struct Restricted {
    table: TableId,
    /// That of its `VisibleTo`.
    column: ColumnId,
    by_slot: FxHashMap<Slot, Sight>,
    by_room: SlotsByRoom,
    /// The slots whose viewers may change when an Owner joins.
    by_membership: SlotSet,
    /// The slots to work out again at the next send.
    dirty: SlotSet,
}

impl Restricted {
    /// What an entity says of this component, now or as `at` began.
    fn viewers(
        &self,
        world: &World,
        index: u32,
        at: Option<Epoch>,
        scratch: &mut Encoded,
    ) -> Viewers {
        let Some(bytes) = world.exact_bytes(self.column, index, at, scratch) else {
            return Viewers { controller: true, ..Viewers::default() };
        };
        decode_from(bytes, Precision::Exact).unwrap_or_else(|error| {
            tracing::error!(%error, index, "the viewers of a component cannot be read, so it has none");
            Viewers::default()
        })
    }

    /// Returns whether that is a change for anyone who may have had the entity.
    fn set(&mut self, slot: Slot, new: &Watchers, now: SnapshotNumber, is_newborn: bool) -> bool {
        let no_one = Watchers::default();
        if self.by_slot.get(&slot).map_or(&no_one, |sight| &sight.watchers) == new {
            return false;
        }
        let sight = self.by_slot.entry(slot).or_default();
        if !is_newborn {
            sight.note_changes(new, now);
        }
        sight.watchers.copy(new);
        !is_newborn
    }
}

#[derive(Debug, Default)]
pub(crate) struct Restrictions {
    /// In the order of their tables.
    components: Vec<Restricted>,
    /// The horizon at the last send.
    horizon: Frame,
    /// The values whose viewers the last review found changed.
    changes: Vec<(TableId, Slot)>,

    // The working memory of a review.
    written: Vec<u32>,
    reviewed: SlotSet,
    found: Watchers,
    found_later: Watchers,
    scratch: Encoded,
}

impl Restrictions {
    pub(super) fn new(tables: &[TableInfo]) -> Self {
        let restricted = |table: &TableInfo| {
            Some(Restricted {
                table: table.id,
                column: table.viewers?,
                by_slot: FxHashMap::default(),
                by_room: SlotsByRoom::default(),
                by_membership: SlotSet::default(),
                dirty: SlotSet::default(),
            })
        };
        Self { components: tables.iter().filter_map(restricted).collect(), ..Self::default() }
    }

    fn sight(&self, table: TableId, slot: Slot) -> Option<&Sight> {
        let place = self.components.binary_search_by_key(&table, |component| component.table);
        self.components[place.ok()?].by_slot.get(&slot)
    }

    pub(super) fn is_seen_from(&self, seat: Seat, table: TableId, slot: Slot) -> bool {
        self.sight(table, slot).is_some_and(|sight| sight.watchers.contains(seat))
    }

    /// The last snapshot in which a seat may have gained or lost sight of a value.
    pub(super) fn changed_at(&self, seat: Seat, table: TableId, slot: Slot) -> SnapshotNumber {
        let Some(sight) = self.sight(table, slot) else { return SnapshotNumber::NONE };
        let own = sight.changed_for.iter().filter(|(other, _)| *other == seat);
        own.fold(sight.changed_for_all, |last, &(_, at)| last.max(at))
    }

    /// The values whose viewers the last review found changed.
    pub(crate) fn changes(&self) -> &[(TableId, Slot)] {
        &self.changes
    }

    /// Whether the values that an entity was born with may be a secret from those who see them now.
    pub(crate) fn differed_at_birth(&self, world: &World, entity: Entity, born: Frame) -> bool {
        let index = entity.index();
        let after_birth = Some(Epoch::outside(born + 1));
        let mut scratch = Encoded::default();
        self.components.iter().any(|component| {
            let [then, now] =
                [after_birth, None].map(|at| component.viewers(world, index, at, &mut scratch));
            then != now || world.pilot_of(index, after_birth) != world.pilot_of(index, None)
        })
    }

    pub(super) fn note_room_changed(&mut self, room: Room) {
        for Restricted { by_room, dirty, .. } in &mut self.components {
            for slot in by_room.slots_in(room) {
                dirty.insert(slot);
            }
        }
    }

    pub(super) fn note_new_viewer(&mut self) {
        for Restricted { by_membership, dirty, .. } in &mut self.components {
            for &(page, mask) in by_membership.pages() {
                dirty.insert_mask(page, mask);
            }
        }
    }

    /// Forgets a seat, so that its next Owner inherits nothing.
    pub(super) fn remove_seat(&mut self, seat: Seat) {
        for sight in self.components.iter_mut().flat_map(|component| component.by_slot.values_mut())
        {
            sight.watchers.set_listed(seat, false);
            sight.changed_for.retain(|(other, _)| *other != seat);
        }
    }

    /// Forgets the occupant of a slot that is being freed.
    pub(super) fn evict(&mut self, slot: Slot) {
        for component in &mut self.components {
            component.by_slot.remove(&slot);
            component.by_room.set(slot, &[]);
            component.by_membership.remove(slot);
            component.dirty.remove(slot);
        }
    }

    /// Works out again whatever may have changed since the last send.
    pub(super) fn review(
        &mut self,
        now: SnapshotNumber,
        newborn: &[Slot],
        policy: &Policy,
        at_send: WorldAtSend<'_>,
    ) {
        self.changes.clear();
        let last_horizon = std::mem::replace(&mut self.horizon, at_send.horizon);
        let mut reviewed = std::mem::take(&mut self.reviewed);
        for place in 0..self.components.len() {
            self.mark_written(place, last_horizon, at_send);
            std::mem::swap(&mut reviewed, &mut self.components[place].dirty);
            for &slot in newborn {
                reviewed.insert(slot);
            }
            for slot in reviewed.iter() {
                self.review_one(place, slot, now, policy, at_send);
            }
            reviewed.clear();
            // A rollback may yet undo these writes, which would leave no trace of them.
            self.mark_written(place, at_send.horizon, at_send);
        }
        self.reviewed = reviewed;
    }

    /// Marks the slots whose viewers or pilot have been written from a frame on.
    fn mark_written(&mut self, place: usize, from: Frame, at_send: WorldAtSend<'_>) {
        let component = &mut self.components[place];
        let epochs = Epoch::outside(from)..Epoch::step(at_send.present);
        at_send.world.any_column(component.column).written_in(epochs.clone(), &mut self.written);
        let written = self.written.drain(..).chain(prediction_written(at_send.world, epochs));
        for slot in written.filter_map(|index| at_send.slots.at_index(index)) {
            component.dirty.insert(slot);
        }
    }

    fn review_one(
        &mut self,
        place: usize,
        slot: Slot,
        now: SnapshotNumber,
        policy: &Policy,
        at_send: WorldAtSend<'_>,
    ) {
        let WorldAtSend { world, slots, horizon, present } = at_send;
        let component = &mut self.components[place];
        let occupant = slots.occupant(slot);
        let index = occupant.entity.index();

        let committed = Some(at_send.committed());
        let viewers = component.viewers(world, index, committed, &mut self.scratch);
        component.by_room.set(slot, &viewers.rooms);
        if viewers.spectators || !viewers.owners.is_empty() {
            component.by_membership.insert(slot);
        } else {
            component.by_membership.remove(slot);
        }
        policy.find_seats(&viewers, policy.pilot_of(world, index, committed), &mut self.found);

        let later = (horizon.number() + 1..=present.number()).map(Frame::new);
        for at in later.map(|frame| Some(Epoch::outside(frame))).chain([None]) {
            let viewers = component.viewers(world, index, at, &mut self.scratch);
            policy.find_seats(&viewers, policy.pilot_of(world, index, at), &mut self.found_later);
            self.found.narrow(&self.found_later);
        }
        if component.set(slot, &self.found, now, occupant.first_snapshot == now) {
            self.changes.push((component.table, slot));
        }
    }
}
