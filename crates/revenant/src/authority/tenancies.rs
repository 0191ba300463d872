//! Which slots one Owner has been told of, and since when.

use std::collections::VecDeque;

use super::slot_set::SlotSet;
use crate::wire::{BASELINE_AGE_MAX, Slot, SnapshotNumber};

/// The most snapshots whose spawns are confirmed one by one. Later ones join the last of them.
const UNCONFIRMED_MAX: usize = 1024;

/// The tenancies of one page that started in one snapshot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cohort {
    pub(super) page: u32,
    pub(super) start: SnapshotNumber,
    pub(super) mask: u64,
}

#[derive(Debug, Default)]
pub(super) struct Tenancies {
    /// The slots whose spawn has entered the outbox, and whose end has not committed.
    pub(super) held: SlotSet,
    /// The slots that the Owner may see and has not been told of.
    pub(super) due: SlotSet,
    /// The slots that it holds and may no longer see.
    pub(super) leaving: SlotSet,
    /// The tenancies whose start still matters, by page: some baseline may be from before it, or
    /// the spawn may not have arrived.
    young: Vec<Cohort>,
    /// For each snapshot with spawns on their way, how many stream messages take in the last one.
    unconfirmed: VecDeque<(SnapshotNumber, u64)>,
}

impl Tenancies {
    pub(super) fn come_into_view(&mut self, page: u32, mask: u64) {
        self.leaving.remove_mask(page, mask);
        self.due.insert_mask(page, mask & !self.held.mask(page));
    }

    pub(super) fn go_out_of_view(&mut self, slot: Slot) {
        if !self.due.remove(slot) && self.held.contains(slot) {
            self.leaving.insert(slot);
        }
    }

    /// Starts tenancies whose spawn is in the stream's first `messages` messages.
    pub(super) fn start(&mut self, cohort: Cohort, messages: u64) {
        self.due.remove_mask(cohort.page, cohort.mask);
        self.held.insert_mask(cohort.page, cohort.mask);
        let position = self.young.partition_point(|other| other.page <= cohort.page);
        self.young.insert(position, cohort);
        let full = self.unconfirmed.len() == UNCONFIRMED_MAX;
        match self.unconfirmed.back_mut().filter(|(start, _)| full || *start == cohort.start) {
            Some((_, needed)) => *needed = messages,
            None => self.unconfirmed.push_back((cohort.start, messages)),
        }
    }

    /// Ends whatever there is of these slots, and returns those that the Owner held.
    pub(super) fn end(&mut self, page: u32, mask: u64) -> u64 {
        self.due.remove_mask(page, mask);
        self.leaving.remove_mask(page, mask);
        let position = self.young.partition_point(|cohort| cohort.page < page);
        let cohorts = self.young[position..].iter_mut().take_while(|cohort| cohort.page == page);
        cohorts.for_each(|cohort| cohort.mask &= !mask);
        self.held.remove_mask(page, mask)
    }

    pub(super) fn confirm(&mut self, messages: u64) {
        while self.unconfirmed.pop_front_if(|(_, needed)| *needed <= messages).is_some() {}
    }

    /// The Owner is known to have every tenancy that started before this.
    pub(super) fn first_unconfirmed(&self) -> SnapshotNumber {
        self.unconfirmed.front().map_or(SnapshotNumber::NEWEST, |(start, _)| *start)
    }

    pub(super) fn age(&mut self, now: SnapshotNumber) {
        let young_from = self.first_unconfirmed().min(now - BASELINE_AGE_MAX);
        self.young.retain(|cohort| cohort.start >= young_from && cohort.mask != 0);
    }

    pub(super) fn young_from(&self, page: u32) -> &[Cohort] {
        &self.young[self.young.partition_point(|cohort| cohort.page < page)..]
    }
}
