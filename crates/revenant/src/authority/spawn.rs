//! Births: a slot is given when one commits, and a spawn batch starts each tenancy.

use super::{
    Core,
    batches::{Batch, Batches, Source},
    channel::{Channel, Loading},
    slot_set::slots_in,
    slots::Occupant,
    tenancies::Cohort,
};
use crate::{
    bits::{PAGE, bit_of},
    wire::Slot,
};

/// A batch of several entities that is larger than this is cut down.
const BATCH_BYTES_MAX: usize = 16 << 10;

impl Core {
    pub(super) fn commit_births(&mut self) {
        for &(born, entity) in &self.committed.lives.births {
            if self.settings.layout.replicates(entity.index()) {
                let first_snapshot = self.snapshot + 1;
                let slot = self.slots.give(Occupant { entity, born, first_snapshot, dead: false });
                self.newborn.push(slot);
                self.stats.spawns += 1;
            }
        }
    }
}

impl Channel {
    /// Spawns the entities that the Owner predicts, which no budget defers.
    pub(super) fn send_predicted_spawns(&mut self, batches: &mut Batches, source: &mut Source<'_>) {
        if self.tenancies.due.is_empty() {
            return;
        }
        let mut due = std::mem::take(&mut batches.slots);
        let predicted = source.interest.roles.predicted_by(source.seat).map(|(_, slot)| slot);
        predicted
            .filter(|&slot| self.tenancies.due.contains(slot))
            .for_each(|slot| due.insert(slot));
        while !due.is_empty() {
            let sent = self.send_batch(
                Pages::first_of(due.pages()),
                (true, BATCH_BYTES_MAX),
                batches,
                source,
            );
            for &(page, mask) in sent.pages() {
                due.remove_mask(page, mask);
            }
        }
        batches.slots = due;
    }

    /// Spawns the next batch of Echoes, of about `bytes_max` at most. Returns whether any was due.
    pub(super) fn send_echo_spawns(
        &mut self,
        bytes_max: usize,
        batches: &mut Batches,
        source: &mut Source<'_>,
    ) -> bool {
        let limits = (false, bytes_max.min(BATCH_BYTES_MAX));
        let favoured = self.priorities.choose_spawns(&self.tenancies.due);
        if !favoured.is_empty() {
            let favoured = Pages::first_of(favoured);
            self.send_batch(favoured, limits, batches, source);
            return true;
        }
        if self.tenancies.due.pages_from(self.spawn_from).is_empty() {
            self.spawn_from = 0;
        }
        let next = self.tenancies.due.pages_from(self.spawn_from);
        if next.is_empty() {
            return false;
        }
        let sent = self.send_batch(Pages::first_of(next), limits, batches, source);
        let last = sent.pages().last().filter(|_| !self.tenancies.due.is_empty());
        self.spawn_from = last.map_or(0, |(page, _)| page + 1);
        true
    }

    /// Spawns the first of these slots and as many more as fit, and returns which.
    fn send_batch(
        &mut self,
        mut sent: Pages,
        (predicted, bytes_max): (bool, usize),
        batches: &mut Batches,
        source: &mut Source<'_>,
    ) -> Pages {
        loop {
            let batch = Batch(sent.pages());
            let (kind, count) = (batch.space().spawn_kind(), batch.slots().count());
            let body = batches.spawns(batch, predicted, source);
            if body.len() <= bytes_max || count == 1 {
                self.outbox.push(kind, &[body]);
                break;
            }
            sent.keep((count * bytes_max / body.len()).clamp(1, count - 1));
        }
        for &(page, mask) in sent.pages() {
            self.tenancies.start(Cohort { page, start: source.now, mask }, self.outbox.messages);
            if let Loading::Streaming(first) = &mut self.loading {
                // The slot's next occupant is no part of the world that the Owner joined.
                first.remove_mask(page, mask);
            }
            let space = Slot(page << 6).space();
            for table in source.tables.iter().filter(|table| table.info.space == space) {
                let large = table.large.mask(page - space.first().page()) & mask;
                slots_in(page, large).for_each(|slot| self.bulk.push_value(table.info.id, slot));
            }
        }
        sent
    }
}

/// The pages and masks of one batch.
struct Pages(smallvec::SmallVec<[(u32, u64); PAGE]>);

impl Pages {
    /// As many of these pages as make a batch.
    fn first_of(mut pages: &[(u32, u64)]) -> Self {
        Self(Batch::take(&mut pages).map_or(&[][..], |batch| batch.0).into())
    }

    fn pages(&self) -> &[(u32, u64)] {
        &self.0
    }

    /// Cuts the batch down to its first `count` slots.
    fn keep(&mut self, mut count: usize) {
        self.0.retain(|(page, mask)| {
            let kept =
                slots_in(*page, *mask).take(count).fold(0, |kept, slot| kept | bit_of(slot.0));
            (count, *mask) = (count - kept.count_ones() as usize, kept);
            kept != 0
        });
    }
}
