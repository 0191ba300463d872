//! The despawn protocol, for entities and Constructs alike. No Owner hears of a death, and no slot
//! is freed, while a rollback could still undo it.
//!
//! Phases 0 to 2 are here, in order. Phase 3 is the Owner's, in `owner/lifecycle.rs`.

use super::{
    Core, Notice, Phase,
    batches::{Batch, Batches, Source},
    channel::Channel,
    slot_set::{SlotSet, slots_in},
};
use crate::{
    id::{Entity, Epoch, Frame},
    wire::{
        Slot,
        lifecycle::{DestroyHead, Ending},
        stream::Kind,
    },
};

/// The most pages of handles in one destroy batch.
const BATCH_PAGES_MAX: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Despawns {
    /// The tentative deaths before the rollback in progress.
    at_risk: Vec<(Epoch, Entity)>,
    /// The frame from which tentative deaths have not been reported.
    reported_before: Epoch,
    /// The committed deaths that wait for the next send.
    committed: Vec<(Frame, Entity, Option<Slot>)>,
    /// Those of one frame that every Owner may see.
    public: SlotSet,
}

impl Core {
    // Phase 0, tentative. The world lists each death under its frame, in one list for all
    // channels. The slot is held and nothing is sent.

    /// Runs a rollback, which strikes the deaths from `from` on, and reports those that the replay
    /// did not repeat. They live again with their id, slot and data.
    pub(super) fn roll_back(&mut self, from: Frame) {
        let undone =
            self.timeline.world.lives.tentative_deaths().filter(|(at, _)| *at >= Epoch::step(from));
        self.despawns.at_risk.extend(undone);
        self.timeline.replay_from(from);
        self.stats.rollbacks += 1;
        self.stats.frames_replayed += self.timeline.present().since(from);
        self.notices.push(Notice::RolledBack { from, to: self.timeline.present() });
        self.despawns.reported_before = Epoch::step(from);
        for (at, entity) in self.despawns.at_risk.drain(..) {
            if self.timeline.world.lives.is_alive(entity) {
                self.stats.revived += 1;
                self.notices.push(Notice::Revived { entity, died: at.frame() });
            }
        }
    }

    pub(super) fn report_tentative_deaths(&mut self) {
        let present = Epoch::outside(self.timeline.present());
        let new = std::mem::replace(&mut self.despawns.reported_before, present)..present;
        if self.watch_phases {
            for (at, entity) in
                self.timeline.world.lives.tentative_deaths().filter(|(at, _)| new.contains(at))
            {
                let handle = self.slots.of(entity).map(Slot::handle);
                self.notices.push(Notice::Despawn {
                    entity,
                    handle,
                    died: at.frame(),
                    phase: Phase::Tentative,
                });
            }
        }
    }

    // Phase 1, commit. The horizon has passed the frame. Every channel that had the entity clears
    // its bit and notes a pending despawn.

    pub(super) fn commit_deaths(&mut self) {
        let first = self.despawns.committed.len();
        for &(died, entity) in &self.committed.lives.deaths {
            self.despawns.committed.push((died, entity, self.slots.of(entity)));
        }
        let Despawns { committed, public, .. } = &mut self.despawns;
        for deaths in committed[first..].chunk_by(|a, b| a.0 == b.0) {
            let died = deaths[0].0;
            for slot in deaths.iter().filter_map(|(_, _, slot)| *slot) {
                self.slots.mark_dead(slot);
                self.stats.despawns += 1;
                let Some(watchers) = self.interest.watchers.get(slot) else { continue };
                if watchers.everyone {
                    public.insert(slot);
                }
                for seat in watchers.seats.iter() {
                    let channel = self.channels.get_mut(seat);
                    channel
                        .into_iter()
                        .for_each(|c| c.note_deaths(died, slot.page(), 1 << (slot.0 & 63)));
                }
            }
            for channel in self.channels.iter_mut().filter(|_| !public.is_empty()) {
                public
                    .pages()
                    .iter()
                    .for_each(|&(page, mask)| channel.note_deaths(died, page, mask));
            }
            public.clear();
        }
        self.report(first, Phase::Committed);
    }

    // Phase 2, send. `Channel::send_despawns` puts each channel's batches in its ordered outbox.
    // Then the slots return to the pool. No acknowledgement is awaited: whatever is said of a
    // slot's next occupant comes after the batch, or names its own tenancy.

    pub(super) fn confirm_recycles(&mut self) {
        self.report(0, Phase::Sent);
        for (_, entity, slot) in self.despawns.committed.drain(..) {
            if let Some(slot) = slot {
                self.tables
                    .iter_mut()
                    .filter(|t| t.info.space == slot.space())
                    .for_each(|t| t.evict(slot));
                self.interest.evict(entity, slot);
                self.members.forget_priorities(entity, slot, &mut self.channels);
                self.slots.take_back(slot);
            }
            self.timeline.world.release(entity);
        }
    }

    fn report(&mut self, first: usize, phase: Phase) {
        for &(died, entity, slot) in
            self.despawns.committed[first..].iter().filter(|_| self.watch_phases)
        {
            self.notices.push(Notice::Despawn {
                entity,
                handle: slot.map(Slot::handle),
                died,
                phase,
            });
        }
    }
}

impl Channel {
    fn note_deaths(&mut self, died: Frame, page: u32, mask: u64) {
        match (self.tenancies.end(page, mask), self.pending_despawns.last_mut()) {
            (0, _) => {}
            (held, Some((frame, last, mask))) if (*frame, *last) == (died, page) => *mask |= held,
            (held, _) => self.pending_despawns.push((died, page, held)),
        }
    }

    /// Puts the pending despawns in the outbox, however full the transport is, and after them the
    /// entities that have gone out of view.
    pub(super) fn send_despawns(&mut self, batches: &mut Batches, source: &mut Source<'_>) {
        let mut pending = std::mem::take(&mut self.pending_despawns);
        pending.sort_unstable();
        for deaths in pending.chunk_by(|a, b| a.0 == b.0) {
            let mut dead = std::mem::take(&mut batches.slots);
            deaths.iter().for_each(|&(_, page, mask)| dead.insert_mask(page, mask));
            self.send_last_values(&dead, batches, source);
            self.send_ends(
                &dead,
                DestroyHead { snapshot: source.now, frame: deaths[0].0, ending: Ending::Despawned },
                batches,
            );
            dead.clear();
            batches.slots = dead;
        }
        pending.clear();
        self.pending_despawns = pending;

        let mut leaving = std::mem::take(&mut self.tenancies.leaving);
        for &(page, mask) in leaving.pages() {
            self.tenancies.end(page, mask);
        }
        self.send_ends(
            &leaving,
            DestroyHead { snapshot: source.now, frame: source.frame, ending: Ending::OutOfView },
            batches,
        );
        leaving.clear();
        self.tenancies.leaving = leaving;
    }

    /// An Echo is shown up to where it died, and no snapshot has to have had that.
    fn send_last_values(&mut self, dead: &SlotSet, batches: &mut Batches, source: &mut Source<'_>) {
        let mut pages = dead.pages();
        while let Some(batch) = Batch::take(&mut pages) {
            if let Some(body) = batches.last_values(batch, source) {
                self.outbox.push(Kind::LastValues, &[body]);
            }
        }
    }

    fn send_ends(&mut self, slots: &SlotSet, head: DestroyHead, batches: &mut Batches) {
        let space = |&(page, _): &(u32, u64)| Slot(page << 6).space();
        for pages in slots
            .pages()
            .chunk_by(|a, b| space(a) == space(b))
            .flat_map(|p| p.chunks(BATCH_PAGES_MAX))
        {
            let body = batches.scratch();
            head.write(pages.iter().flat_map(|&(page, mask)| slots_in(page, mask)), body);
            self.outbox.push(space(&pages[0]).destroy_kind(), &[body]);
        }
    }
}
