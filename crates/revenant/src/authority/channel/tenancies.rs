//! Which slots one Owner has been told of, and since when.
//!
//! A tenancy lasts from the spawn that tells an Owner of a slot's occupant to the message that ends
//! it. A slot that the Owner may see is due until its spawn is in the outbox, and held from then on.
//! It is neither while the Owner has the entity from its group alone.

use std::collections::VecDeque;

use super::public::{PublicEdition, PublicSlots};
use crate::{
    authority::lives::{PageMask, SlotSet},
    bits::bit_of,
    id::Frame,
    wire::{BASELINE_AGE_MAX, Slot, SnapshotNumber},
};

/// The most spawns, or ends, that are confirmed one by one. Later ones join the last of them.
const UNCONFIRMED_MAX: usize = 1024;

/// The tenancies of one page that started in one snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpawnSet {
    pub(crate) page: u32,
    pub(crate) start: SnapshotNumber,
    pub(crate) mask: u64,
}

/// Slots of one page whose occupants died in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PendingDespawn {
    pub(crate) frame: Frame,
    pub(crate) page: u32,
    pub(crate) mask: u64,
}

/// The spawns of one snapshot have all arrived once the Owner has applied this many messages.
#[derive(Clone, Copy, Debug)]
struct SpawnsInFlight {
    start: SnapshotNumber,
    messages: u64,
}

/// Tenancies ended in snapshot `at`, by messages among the stream's first `messages`.
#[derive(Clone, Copy, Debug)]
struct EndsInFlight {
    at: SnapshotNumber,
    messages: u64,
    /// Those of them that went out of view, in one page.
    left_view: PageMask,
}

#[derive(Debug, Default)]
pub(crate) struct Tenancies {
    /// The slots whose spawn has entered the outbox, and whose end has not committed.
    held: SlotSet,
    /// The public slots that `held` was last found equal to, unless it has changed since.
    equal_to_public: Option<PublicEdition>,
    /// The slots that the Owner may see and has not been told of.
    due: SlotSet,
    /// The page at which the next due slots are looked for, so that none waits for ever.
    next_due_page: u32,
    /// The slots that it holds and may no longer see.
    leaving: SlotSet,
    /// Deaths that have committed and are not yet in the outbox.
    pending_despawns: Vec<PendingDespawn>,
    /// The tenancies whose start still matters, by page: some baseline may be from before it, or
    /// the spawn may not have arrived.
    young: Vec<SpawnSet>,
    unconfirmed: VecDeque<SpawnsInFlight>,
    unconfirmed_ends: VecDeque<EndsInFlight>,
}

impl Tenancies {
    #[inline]
    pub(crate) fn held(&self) -> &SlotSet {
        &self.held
    }

    /// Whether the Owner holds the public slots and no others.
    pub(crate) fn holds_exactly(&mut self, public: &PublicSlots) -> bool {
        if self.equal_to_public != Some(public.edition()) {
            let is_equal = self.held.pages() == public.slots().pages();
            self.equal_to_public = is_equal.then_some(public.edition());
        }
        self.equal_to_public.is_some()
    }

    #[inline]
    pub(crate) fn due(&self) -> &SlotSet {
        &self.due
    }

    pub(super) fn come_into_view(&mut self, page: u32, mask: u64) {
        self.leaving.remove_mask(page, mask);
        self.due.insert_mask(page, mask & !self.held.mask(page));
    }

    pub(super) fn go_out_of_view(&mut self, slot: Slot) {
        if !self.due.remove(slot) && self.held.contains(slot) {
            self.leaving.insert(slot);
        }
    }

    /// Keeps a due slot from being spawned, as the Owner's group has its entity.
    pub(super) fn withhold(&mut self, slot: Slot) {
        self.due.remove(slot);
    }

    /// Takes back [`Tenancies::withhold`].
    pub(super) fn make_due(&mut self, slot: Slot) {
        self.come_into_view(slot.page(), bit_of(slot.0));
    }

    /// The due slots whose turn it is. The turn goes round, from where the last one ended.
    pub(crate) fn due_in_turn(&mut self) -> &[PageMask] {
        if self.due.pages_from(self.next_due_page).is_empty() {
            self.next_due_page = 0;
        }
        self.due.pages_from(self.next_due_page)
    }

    /// Ends a turn that has spawned slots up to this page.
    pub(crate) fn end_turn_at(&mut self, page: u32) {
        self.next_due_page = if self.due.is_empty() { 0 } else { page + 1 };
    }

    /// Starts tenancies whose spawn is in the stream's first `messages` messages.
    pub(crate) fn start(&mut self, spawned: SpawnSet, messages: u64) {
        let was_due = self.due.remove_mask(spawned.page, spawned.mask);
        debug_assert_eq!(was_due, spawned.mask, "only what is due is spawned");
        self.held.insert_mask(spawned.page, spawned.mask);
        self.equal_to_public = None;
        let position = self.young.partition_point(|other| other.page <= spawned.page);
        self.young.insert(position, spawned);
        let is_full = self.unconfirmed.len() == UNCONFIRMED_MAX;
        match self.unconfirmed.back_mut() {
            Some(last) if is_full || last.start == spawned.start => last.messages = messages,
            _ => self.unconfirmed.push_back(SpawnsInFlight { start: spawned.start, messages }),
        }
    }

    /// Ends whatever there is of these slots, and returns those that the Owner held.
    fn end(&mut self, page: u32, mask: u64) -> u64 {
        self.due.remove_mask(page, mask);
        self.leaving.remove_mask(page, mask);
        let position = self.young.partition_point(|spawned| spawned.page < page);
        for spawned in self.young[position..].iter_mut().take_while(|spawned| spawned.page == page)
        {
            spawned.mask &= !mask;
        }
        self.equal_to_public = None;
        self.held.remove_mask(page, mask)
    }

    /// Phase 1 of a despawn. An Owner who was never told of the entity is not told of its death.
    pub(super) fn note_deaths(&mut self, frame: Frame, page: u32, mask: u64) {
        let mask = self.end(page, mask);
        if mask == 0 {
            return;
        }
        match self.pending_despawns.last_mut() {
            Some(last) if (last.frame, last.page) == (frame, page) => last.mask |= mask,
            _ => self.pending_despawns.push(PendingDespawn { frame, page, mask }),
        }
    }

    /// One that went out of view as it died only leaves: a despawn would tell of its death, and
    /// carry its last values.
    pub(super) fn conceal_death(&mut self, slot: Slot) {
        let bit = bit_of(slot.0);
        let has_slot =
            |pending: &PendingDespawn| pending.page == slot.page() && pending.mask & bit != 0;
        let Some(position) = self.pending_despawns.iter().position(has_slot) else { return };
        self.pending_despawns[position].mask &= !bit;
        if self.pending_despawns[position].mask == 0 {
            self.pending_despawns.swap_remove(position);
        }
        self.leaving.insert(slot);
    }

    /// Phase 2 of a despawn: gives `send` the pending ones, a frame at a time and oldest first.
    /// It returns how many messages have entered the outbox by then.
    pub(crate) fn drain_despawns(
        &mut self,
        at: SnapshotNumber,
        send: impl FnMut(&[PendingDespawn]) -> u64,
    ) {
        self.pending_despawns.sort_unstable();
        let frames = self.pending_despawns.chunk_by(|a, b| a.frame == b.frame);
        if let Some(messages) = frames.map(send).max() {
            self.note_ends(EndsInFlight { at, messages, left_view: (0, 0) });
        }
        self.pending_despawns.clear();
    }

    /// Ends the tenancies of the slots that have gone out of view, and gives those to `send`.
    pub(crate) fn drain_leaving(&mut self, at: SnapshotNumber, send: impl FnOnce(&SlotSet) -> u64) {
        let mut leaving = std::mem::take(&mut self.leaving);
        let messages = send(&leaving);
        for &(page, mask) in leaving.pages() {
            self.end(page, mask);
            self.note_ends(EndsInFlight { at, messages, left_view: (page, mask) });
        }
        leaving.clear();
        self.leaving = leaving;
    }

    fn note_ends(&mut self, mut ends: EndsInFlight) {
        if self.unconfirmed_ends.len() == UNCONFIRMED_MAX {
            // The last stands for all that follow, and is taken to concern every index.
            self.unconfirmed_ends.pop_back();
            ends.at = SnapshotNumber::NONE;
        }
        self.unconfirmed_ends.push_back(ends);
    }

    /// Notes that the Owner has applied this many stream messages.
    pub(super) fn confirm(&mut self, messages: u64) {
        while self.unconfirmed.pop_front_if(|spawns| spawns.messages <= messages).is_some() {}
        while self.unconfirmed_ends.pop_front_if(|ends| ends.messages <= messages).is_some() {}
    }

    /// Whether the spawn of a held slot may not have arrived.
    pub(super) fn is_spawn_unconfirmed(&self, slot: Slot) -> bool {
        let in_page = self.young_from(slot.page()).iter().take_while(|set| set.page == slot.page());
        let mut unconfirmed = in_page.filter(|set| set.start >= self.first_unconfirmed());
        unconfirmed.any(|set| set.mask & bit_of(slot.0) != 0)
    }

    pub(super) fn has_unconfirmed_ends(&self) -> bool {
        !self.unconfirmed_ends.is_empty()
    }

    /// How many messages the Owner needs to know that an entity's index has no tenancy, or zero if it
    /// is known to have them. The entity is in `slot`, and the death of the last one at its index
    /// went out in snapshot `freed_at`.
    pub(super) fn messages_ending(&self, slot: Slot, freed_at: SnapshotNumber) -> u64 {
        let concerns_it = |ends: &&EndsInFlight| {
            let (page, mask) = ends.left_view;
            ends.at <= freed_at || (page == slot.page() && mask & bit_of(slot.0) != 0)
        };
        self.unconfirmed_ends.iter().rfind(concerns_it).map_or(0, |ends| ends.messages)
    }

    /// The Owner is known to have every tenancy that started before this.
    pub(crate) fn first_unconfirmed(&self) -> SnapshotNumber {
        self.unconfirmed.front().map_or(SnapshotNumber::NEWEST, |spawns| spawns.start)
    }

    /// Forgets the starts that no longer matter.
    pub(crate) fn age(&mut self, now: SnapshotNumber) {
        let young_from = self.first_unconfirmed().min(now - BASELINE_AGE_MAX);
        self.young.retain(|spawned| spawned.start >= young_from && spawned.mask != 0);
    }

    /// The tenancies whose start still matters, from a page on.
    pub(crate) fn young_from(&self, page: u32) -> &[SpawnSet] {
        &self.young[self.young.partition_point(|spawned| spawned.page < page)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: SnapshotNumber = SnapshotNumber(100);

    #[test]
    fn a_change_to_what_is_held_or_to_what_is_public_ends_their_equality() {
        let mut tenancies = one_held_and_one_due();
        let mut slots = tenancies.held().clone();
        let mut public = PublicSlots::default();
        public.follow(&slots);
        assert!(tenancies.holds_exactly(&public));

        slots.insert(Slot(1));
        public.follow(&slots);
        assert!(!tenancies.holds_exactly(&public));
        tenancies.start(SpawnSet { page: 0, start: SnapshotNumber(200), mask: 0b10 }, 6);
        assert!(tenancies.holds_exactly(&public));
        tenancies.note_deaths(Frame::new(1), 0, 0b01);
        assert!(!tenancies.holds_exactly(&public));
    }

    /// Slot 0 is held, by a spawn in the stream's fifth message. Slot 1 is due.
    fn one_held_and_one_due() -> Tenancies {
        let mut tenancies = Tenancies::default();
        tenancies.come_into_view(0, 0b11);
        tenancies.start(SpawnSet { page: 0, start: START, mask: 0b01 }, 5);
        tenancies
    }

    fn despawned(tenancies: &mut Tenancies) -> u64 {
        let mut mask = 0;
        tenancies.drain_despawns(START + 1, |pending| {
            mask |= pending[0].mask;
            6
        });
        mask
    }

    #[test]
    fn a_death_is_sent_only_where_the_spawn_was() {
        let mut tenancies = one_held_and_one_due();

        tenancies.note_deaths(Frame::new(7), 0, 0b11);

        assert_eq!(despawned(&mut tenancies), 0b01);
        assert!(tenancies.held().is_empty() && tenancies.due().is_empty());
    }

    #[test]
    fn a_concealed_death_goes_out_as_leaving_the_view() {
        let mut tenancies = one_held_and_one_due();

        tenancies.note_deaths(Frame::new(7), 0, 0b01);
        tenancies.conceal_death(Slot(0));

        assert_eq!(despawned(&mut tenancies), 0);
        let mut left = Vec::new();
        tenancies.drain_leaving(START + 1, |slots| {
            left.extend(slots.iter());
            6
        });
        assert_eq!(left, [Slot(0)]);
    }

    #[test]
    fn only_an_end_that_concerns_an_entity_is_waited_for() {
        let mut tenancies = one_held_and_one_due();
        tenancies.go_out_of_view(Slot(0));
        tenancies.drain_leaving(START + 1, |_| 6);

        assert_eq!(tenancies.messages_ending(Slot(0), SnapshotNumber::NONE), 6);
        assert_eq!(tenancies.messages_ending(Slot(1), START + 1), 6);
        assert_eq!(tenancies.messages_ending(Slot(1), START), 0);

        tenancies.confirm(6);
        assert_eq!(tenancies.messages_ending(Slot(0), SnapshotNumber::NONE), 0);
    }

    #[test]
    fn a_tenancy_stays_young_until_its_spawn_is_confirmed() {
        let mut tenancies = one_held_and_one_due();
        let much_later = START + 1000;

        tenancies.confirm(4);
        tenancies.age(much_later);
        assert_eq!((tenancies.first_unconfirmed(), tenancies.young_from(0).len()), (START, 1));

        tenancies.confirm(5);
        tenancies.age(much_later);
        assert!(tenancies.young_from(0).is_empty());
    }
}
