//! The stream messages that start and end one Owner's tenancies.

use super::{batch::Batch, spawns::BatchEncoder};
use crate::{
    authority::{
        channel::{ChannelParts, GroupState, Recheck, SpawnSet, Stream},
        lives::{PageMask, SlotSet, page_space, slots_in},
        send::snapshot::Snapshot,
        values::Table,
    },
    wire::{
        lifecycle::{DestroyHead, Ending},
        stream::Kind,
    },
};

/// A batch of several spawns that is larger than this is cut down.
const BATCH_BYTES_MAX: usize = 16 << 10;
/// The most pages of handles in one destroy message.
const DESTROY_PAGES_MAX: usize = 256;

/// Puts spawns and despawns in one Owner's outbox, and keeps its tenancies in step with them.
pub(super) struct LifecycleWriter<'a, 'b> {
    pub(super) channel: &'a mut ChannelParts<'b>,
    pub(super) snapshot: Snapshot<'a>,
    pub(super) tables: &'a mut [Table],
    pub(super) encoder: &'a mut BatchEncoder,
    /// Working memory.
    pub(super) slots: &'a mut SlotSet,
}

impl LifecycleWriter<'_, '_> {
    /// Phase 2 of a despawn, however full the transport is. The entities that have gone out of view
    /// follow.
    pub(super) fn send_despawns(&mut self) {
        let Self { channel, snapshot, tables, encoder, slots: dead } = self;
        let visibility = snapshot.visibility(channel.peer.seat());
        channel.tenancies.drain_despawns(snapshot.number, |despawns| {
            dead.clear();
            for despawn in despawns {
                dead.insert_mask(despawn.page, despawn.mask);
            }
            // An Echo is shown up to where it died, and no snapshot has to have had that.
            let mut pages = dead.pages();
            while let Some(batch) = Batch::first_of(pages) {
                pages = &pages[batch.pages().len()..];
                if let Some(body) = encoder.last_values(&batch, *snapshot, tables, visibility) {
                    channel.stream.push(Kind::LastValues, body);
                }
            }
            let frame = despawns[0].frame;
            let head = DestroyHead { snapshot: snapshot.number, frame, ending: Ending::Despawned };
            send_ends(head, dead.pages(), channel.stream, encoder);
            channel.stream.messages()
        });
        channel.tenancies.drain_leaving(snapshot.number, |leaving| {
            let frame = snapshot.frame();
            let head = DestroyHead { snapshot: snapshot.number, frame, ending: Ending::OutOfView };
            send_ends(head, leaving.pages(), channel.stream, encoder);
            channel.stream.messages()
        });
    }

    /// Brings the Owner's group up to date, and spawns the entities that it must hear of together
    /// with a group. No budget defers those.
    pub(super) fn send_predicted_spawns(&mut self) {
        let ChannelParts { peer, groups, tenancies, stream, .. } = &mut *self.channel;
        let snapshot = self.snapshot;
        self.slots.clear();
        match groups {
            GroupState::Spectator => {}
            GroupState::Player(group) => {
                let context = Recheck {
                    now: snapshot.number,
                    slots: snapshot.slots,
                    visibility: snapshot.visibility(peer.seat()),
                    messages: stream.messages(),
                };
                group.entities.recheck(context, tenancies);
                group.entities.find_former_members(tenancies.due(), snapshot.slots, self.slots);
            }
            GroupState::Protocol1(_) if tenancies.due().is_empty() => {}
            GroupState::Protocol1(_) => {
                let predicted = snapshot.interest.predictors().predicted_by(peer.seat());
                for (_, slot) in predicted.filter(|&(_, slot)| tenancies.due().contains(slot)) {
                    self.slots.insert(slot);
                }
            }
        }
        while let Some(mut batch) = Batch::first_of(self.slots.pages()) {
            self.send_batch(&mut batch, true, BATCH_BYTES_MAX);
            for &(page, mask) in batch.pages() {
                self.slots.remove_mask(page, mask);
            }
        }
    }

    /// Spawns the next batch of Echoes, of about `bytes_max` at most. Returns whether any was due.
    pub(super) fn send_echo_spawns(&mut self, bytes_max: usize) -> bool {
        let bytes_max = bytes_max.min(BATCH_BYTES_MAX);
        let favoured = self.channel.favourites.choose_spawns(self.channel.tenancies.due());
        if let Some(mut batch) = Batch::first_of(favoured) {
            self.send_batch(&mut batch, false, bytes_max);
            return true;
        }
        let Some(mut batch) = Batch::first_of(self.channel.tenancies.due_in_turn()) else {
            return false;
        };
        self.send_batch(&mut batch, false, bytes_max);
        if let Some(&(last_page, _)) = batch.pages().last() {
            self.channel.tenancies.end_turn_at(last_page);
        }
        true
    }

    /// Spawns the first of these slots and as many more as fit, and leaves those in `batch`.
    fn send_batch(&mut self, batch: &mut Batch, predicted: bool, bytes_max: usize) {
        let visibility = self.snapshot.visibility(self.channel.peer.seat());
        loop {
            let count = batch.len();
            let body = self.encoder.spawns(
                batch,
                predicted,
                self.channel.peer.protocol,
                self.snapshot,
                self.tables,
                visibility,
            );
            if body.len() <= bytes_max || count == 1 {
                self.channel.stream.push(batch.space().spawn_kind(), body);
                break;
            }
            batch.truncate((count * bytes_max / body.len()).clamp(1, count - 1));
        }

        let space = batch.space();
        let stream = &mut *self.channel.stream;
        for &(page, mask) in batch.pages() {
            let spawned = SpawnSet { page, start: self.snapshot.number, mask };
            self.channel.tenancies.start(spawned, stream.messages());
            stream.note_spawned(spawned);
            for table in self.tables.iter().filter(|table| table.info().space == space) {
                let large = table.large().mask(page - space.first().page()) & mask;
                for slot in slots_in(page, large) {
                    stream.push_first_large_value(table.info().id, slot);
                }
            }
        }
    }
}

/// Writes the destroy messages for some slots, each of one space.
fn send_ends(
    head: DestroyHead,
    pages: &[PageMask],
    stream: &mut Stream,
    encoder: &mut BatchEncoder,
) {
    let spaces = pages.chunk_by(|a, b| page_space(a.0) == page_space(b.0));
    for pages in spaces.flat_map(|pages| pages.chunks(DESTROY_PAGES_MAX)) {
        let body = encoder.scratch();
        head.write(pages.iter().flat_map(|&(page, mask)| slots_in(page, mask)), body);
        stream.push(page_space(pages[0].0).destroy_kind(), body);
    }
}
