//! Bringing the watchers up to date, once a send. Each slot that may have changed is worked out
//! once, after its parent, and the listener is told of the difference.

use super::{
    listener::InterestListener,
    policy::{ParentFirst, ParentWatchers, Policy, WorldAtSend, placement_written},
    watchers::{WatcherTable, Watchers},
};
use crate::{
    authority::lives::{BySlot, SlotSet},
    id::{Entity, Epoch, Frame},
    wire::Slot,
};

/// How a slot's watchers stand during a review. Between reviews all are fresh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Mark {
    #[default]
    Fresh,
    Stale,
    /// Stale, and waiting for its parent.
    Waiting,
}

/// The watchers that are known so far in a review.
struct KnownWatchers<'a> {
    marks: &'a BySlot<Mark>,
    table: &'a WatcherTable,
}

impl ParentWatchers for KnownWatchers<'_> {
    fn of(&self, parent: Slot) -> Result<Option<&Watchers>, ParentFirst> {
        match self.marks.get(parent).copied().unwrap_or_default() {
            Mark::Fresh => Ok(self.table.of(parent)),
            Mark::Stale => Err(ParentFirst(parent)),
            // The parent waits for its own descendant: a cycle has no root to be seen through.
            Mark::Waiting => Ok(None),
        }
    }
}

/// Each slot's watchers, and what may have changed them since the last send.
#[derive(Debug, Default)]
pub(super) struct Review {
    table: WatcherTable,
    /// The slots whose watchers may have changed.
    dirty: Vec<Slot>,
    /// Those whose predictors or rooms may have changed too.
    misfiled: Vec<Slot>,
    /// Those with a `Hidden`, `InRooms` or `ChildOf` written in a frame that has not committed.
    unsettled: SlotSet,
    /// Those that everyone would see but for an explicit hide, which list every other seat.
    excepted: SlotSet,
    /// The entities that have lost their slots since the last review.
    evicted: Vec<Entity>,
    /// The entities whose watchers the last review found changed.
    changed: Vec<Entity>,

    // The working memory of a review.
    marks: BySlot<Mark>,
    waiting: Vec<Slot>,
    newly_public: SlotSet,
    found: Watchers,
    found_later: Watchers,
}

impl Review {
    pub(super) fn table(&self) -> &WatcherTable {
        &self.table
    }

    /// The entities whose watchers the last review found changed, or that had lost their slots.
    pub(super) fn changed(&self) -> &[Entity] {
        &self.changed
    }

    /// Has the next review work out these slots' watchers.
    pub(super) fn ask(&mut self, slots: impl IntoIterator<Item = Slot>) {
        self.dirty.extend(slots);
    }

    /// The same, with their predictors and rooms.
    pub(super) fn ask_with_refiling(&mut self, slots: impl IntoIterator<Item = Slot>) {
        self.misfiled.extend(slots);
    }

    /// Notes that an Owner has taken a seat or given one up.
    pub(super) fn note_other_viewers(&mut self) {
        self.dirty.extend(self.excepted.iter());
    }

    pub(super) fn table_mut(&mut self) -> &mut WatcherTable {
        &mut self.table
    }

    pub(super) fn evict(&mut self, entity: Entity, slot: Slot) {
        self.table.set(slot, &Watchers::default());
        self.excepted.remove(slot);
        self.evicted.push(entity);
    }

    pub(super) fn run(
        &mut self,
        policy: &mut Policy,
        at_send: WorldAtSend<'_>,
        listener: &mut impl InterestListener,
    ) {
        self.changed.clear();
        self.changed.append(&mut self.evicted);
        // Predictors come first, since an Owner looks from what it controls.
        policy.refile(&self.misfiled, at_send);
        self.dirty.append(&mut self.misfiled);
        policy.look_around(at_send.world, &mut self.dirty);
        self.find_unsettled(at_send);
        self.mark_stale(at_send);
        for position in 0..self.dirty.len() {
            self.refresh(self.dirty[position], policy, at_send, listener);
        }
        self.dirty.clear();
        listener.come_into_view_of_all(&self.newly_public);
        self.newly_public.clear();
    }

    /// Those that were unsettled are looked at once more, since a rollback may have settled them.
    fn find_unsettled(&mut self, at_send: WorldAtSend<'_>) {
        self.dirty.extend(self.unsettled.iter());
        self.unsettled.clear();
        let uncommitted = at_send.committed()..Epoch::step(at_send.present);
        for index in placement_written(at_send.world, uncommitted) {
            if let Some(slot) = at_send.slots.at_index(index) {
                self.unsettled.insert(slot);
            }
        }
        self.dirty.extend(self.unsettled.iter());
    }

    /// Marks the dirty slots and all their descendants, which join the list.
    fn mark_stale(&mut self, WorldAtSend { world, slots, .. }: WorldAtSend<'_>) {
        let children = |parent| world.possible_children(parent).filter_map(|at| slots.at_index(at));
        // So far these are the entities that have lost their slots, and may have left orphans.
        self.dirty.extend(self.changed.iter().copied().flat_map(children));
        let mut next: usize = 0;
        while let Some(&slot) = self.dirty.get(next) {
            next += 1;
            let entity = slots.occupant(slot).entity;
            let mark = self.marks.entry(slot);
            if *mark == Mark::Fresh && !entity.is_none() {
                *mark = Mark::Stale;
                self.dirty.extend(children(entity));
            }
        }
    }

    /// Works out a stale slot's watchers, and before that its stale ancestors'. A chain of parents
    /// may be long, so those that wait are kept in a list and not on the stack.
    fn refresh(
        &mut self,
        slot: Slot,
        policy: &Policy,
        at_send: WorldAtSend<'_>,
        listener: &mut impl InterestListener,
    ) {
        if *self.marks.entry(slot) != Mark::Stale {
            return;
        }
        let mut next = Some(slot);
        while let Some(slot) = next {
            *self.marks.entry(slot) = Mark::Waiting;
            if let Err(ParentFirst(parent)) = self.find_watchers(slot, policy, at_send) {
                self.waiting.push(slot);
                next = Some(parent);
                continue;
            }
            self.settle(slot, policy, at_send, listener);
            *self.marks.entry(slot) = Mark::Fresh;
            next = self.waiting.pop();
        }
    }

    /// Leaves in `found` the seats that the rules let through in every frame that has not committed.
    fn find_watchers(
        &mut self,
        slot: Slot,
        policy: &Policy,
        at_send: WorldAtSend<'_>,
    ) -> Result<(), ParentFirst> {
        let known = KnownWatchers { marks: &self.marks, table: &self.table };
        policy.watchers_at(slot, Some(at_send.committed()), at_send, &known, &mut self.found)?;
        if self.unsettled.contains(slot) {
            let later = (at_send.horizon.number() + 1..=at_send.present.number()).map(Frame::new);
            for at in later.map(|frame| Some(Epoch::outside(frame))).chain([None]) {
                policy.watchers_at(slot, at, at_send, &known, &mut self.found_later)?;
                self.found.narrow(&self.found_later);
            }
        }
        Ok(())
    }

    /// Gives a slot the watchers in `found`, as far as they are not overruled.
    fn settle(
        &mut self,
        slot: Slot,
        policy: &Policy,
        at_send: WorldAtSend<'_>,
        listener: &mut impl InterestListener,
    ) {
        let occupant = at_send.slots.occupant(slot);
        if policy.overrule(occupant.entity, slot, &mut self.found) {
            self.excepted.insert(slot);
        } else {
            self.excepted.remove(slot);
        }
        let no_one = Watchers::default();
        let old = self.table.of(slot).unwrap_or(&no_one);
        let new = &self.found;
        if old == new {
            return;
        }

        let all_seats = old.is_everyone().then(|| policy.seats()).into_iter().flatten();
        for seat in all_seats.chain(old.listed()).filter(|&seat| !new.contains(seat)) {
            listener.go_out_of_view(seat, slot, occupant.is_dead);
        }
        // No one is told of an entity whose death has committed.
        if !occupant.is_dead {
            if new.is_everyone() {
                self.newly_public.insert(slot);
            }
            for seat in new.listed().filter(|&seat| !old.contains(seat)) {
                listener.come_into_view(seat, slot);
            }
        }
        self.table.set(slot, new);
        self.changed.push(occupant.entity);
    }
}
