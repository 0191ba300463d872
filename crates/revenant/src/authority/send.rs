//! One send: quantise once, update interest, fill each stream, pack each Owner's datagrams.

use std::time::Duration;

use super::{
    Core, Notice,
    batches::{Batches, Source},
    channel::{Channel, Loading},
    groups::GroupWriter,
    interest::Gaze,
    packer::{Packer, Snapshot},
    table::Refusals,
    workers::spread,
};
use crate::{
    game::Event,
    id::Epoch,
    transport::Transport,
    wire::{
        SnapshotNumber,
        lifecycle::write_event,
        limits::{GROUP_BYTES_MAX, OUTBOX_BYTES_MAX},
        snapshot::write_message_head,
        stream::Kind,
    },
};

/// An Owner gets a datagram this often however small its budget, to keep its clock and its link.
const SILENCE_MAX: Duration = Duration::from_millis(250);
/// The most bytes of large values and messages in one send.
const BULK_BYTES_MAX: usize = 64 << 10;
/// A batch of events ends once it is this large.
const EVENT_BATCH_BYTES: usize = 4 << 10;

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct Worker {
    packer: Packer,
    groups: GroupWriter,
}

impl Core {
    pub(super) fn is_send_due(&self) -> bool {
        let (frame, time) = self.last_send;
        let interval = self.timing.send_interval;
        let paused = self.paused_since.is_some()
            && self.clock.now() - time >= self.timing.frame_time * interval;
        self.timeline.present().since(frame) >= interval.into() || paused
    }

    pub(super) fn send(&mut self, transport: &mut dyn Transport) {
        self.last_send = (self.timeline.present(), self.clock.now());
        self.snapshot = self.snapshot + 1;
        self.capture();
        self.update_interest();
        self.fill_streams(transport);
        self.pack(transport);
        self.events_sent = self.events.len();
        self.confirm_recycles();
        let oldest_view = self.timeline.horizon() - self.timing.rules.lag_frames;
        self.timeline.world.forget_before(Epoch::outside(oldest_view));
    }

    /// Brings the tables up to the newest frame.
    fn capture(&mut self) {
        let (world, mut refusals) = (&mut self.timeline.world, Refusals::new());
        for table in &mut self.tables {
            let column = world.any_column_mut(table.info.column);
            table.begin(self.snapshot);
            let space = table.info.space;
            for &slot in self.newborn.iter().filter(|slot| slot.space() == space) {
                table.admit(column, self.slots.occupant(slot).entity, slot, &mut refusals);
            }
            table.capture(column, &self.slots, &mut refusals);
        }
        refusals.dedup();
        self.notices
            .extend(refusals.into_iter().map(|(entity, error)| Notice::NotSent { entity, error }));
    }

    fn update_interest(&mut self) {
        let world = &self.timeline.world;
        for slot in self.newborn.drain(..) {
            let entity = self.slots.occupant(slot).entity;
            self.interest.admit(world, entity, slot);
            self.members.apply_priorities(entity, slot, &mut self.channels);
        }
        self.interest.update(
            (world, Epoch::outside(self.timeline.horizon())),
            &self.slots,
            &mut self.channels,
        );
        for table in self.tables.iter_mut().filter(|table| table.has_referrers()) {
            self.interest
                .retargeted
                .iter()
                .for_each(|&target| table.touch_referrers(target, &self.slots));
        }
        self.interest.retargeted.clear();
    }

    fn fill_streams(&mut self, transport: &mut dyn Transport) {
        self.batches.begin_snapshot();
        let mut source = Source {
            now: self.snapshot,
            frame: self.timeline.present() - 1,
            horizon: self.timeline.horizon(),
            time: self.clock.now(),
            world: &self.timeline.world,
            tables: &mut self.tables,
            slots: &self.slots,
            interest: &self.interest,
            seat: 0,
        };
        for channel in self.channels.iter_mut() {
            source.seat = channel.owner.seat();
            channel.budget.refill(
                transport.datagram_bytes_max(channel.link),
                transport.datagram_room(channel.link),
            );
            let plays = self.timeline.seat(channel.owner).is_some();
            channel.send_lifecycle(
                plays,
                &self.events[self.events_sent..],
                &mut self.batches,
                &mut source,
            );
            channel.send_deferrable(transport, &mut self.batches, &mut source);
            if channel.backlog_bytes() > OUTBOX_BYTES_MAX {
                let reason =
                    format!("the Owner is too slow: over {OUTBOX_BYTES_MAX} bytes wait for it");
                self.closing.push((channel.link, reason));
            } else if channel.groups.too_large {
                let reason =
                    format!("the Owner's Predicted entities are over {GROUP_BYTES_MAX} bytes");
                self.closing.push((channel.link, reason));
            }
        }
    }

    fn pack(&mut self, transport: &mut dyn Transport) {
        let (number, time) = (self.snapshot, self.clock.now());
        for (position, table) in
            self.tables.iter_mut().enumerate().filter(|(_, table)| table.is_in(number))
        {
            if table.changes.newest > SnapshotNumber::NONE {
                let behind = self.channels.iter().map(|channel| &channel.coverage[position]);
                let behind = behind.filter(|coverage| coverage.oldest() < table.changes.newest);
                table
                    .changes
                    .prepare(behind.fold(0, |ages, coverage| ages | coverage.ages(number)));
            }
        }
        let snapshot =
            Snapshot { number, frame: self.timeline.present() - 1, time, tables: &self.tables };
        let several = self.channels.iter().nth(1).is_some();
        let (timeline, catalog, interest, slots) =
            (&self.timeline, &self.catalog, &self.interest, &self.slots);
        spread(&mut self.channels.0, &mut self.workers, |Worker { packer, groups }, channels| {
            packer.begin_snapshot(snapshot.tables.len());
            for channel in channels.iter_mut().flatten() {
                channel.tenancies.age(number);
                if channel.budget.allows_datagrams() || time - channel.last_packed >= SILENCE_MAX {
                    channel.last_packed = time;
                    let gaze = Gaze { interest, slots, seat: channel.owner.seat() };
                    let group = groups.write(channel, (timeline, catalog, gaze), number);
                    let share = several && channel.tenancies.held.is_dense();
                    packer.pack(channel, group, (snapshot, gaze), share);
                }
            }
        });
        for Worker { packer, .. } in &mut self.workers {
            packer.datagrams.drain(|link, bytes| transport.send_datagram(link, bytes));
            for (total, bytes) in self.table_bytes.iter_mut().zip(&mut packer.table_bytes) {
                *total += std::mem::take(bytes);
            }
        }
    }
}

impl Channel {
    /// What goes into the outbox whatever the budget, and what the next group waits for: ends of
    /// tenancies before starts, and then events.
    fn send_lifecycle(
        &mut self,
        plays: bool,
        events: &[Event],
        batches: &mut Batches,
        source: &mut Source<'_>,
    ) {
        let (messages, bytes) = (self.outbox.messages, self.outbox.total_bytes);
        self.send_despawns(batches, source);
        if plays {
            self.send_predicted_spawns(batches, source);
        }
        let (gaze, body) = (source.gaze(), batches.scratch());
        for event in
            events.iter().filter(|e| e.key.source.is_none() || gaze.may_follow(e.key.source))
        {
            write_event(event, body, |target| gaze.may_follow(target));
            if body.len() >= EVENT_BATCH_BYTES {
                self.outbox.push(Kind::Events, &[body]);
                body.clear();
            }
        }
        if !body.is_empty() {
            self.outbox.push(Kind::Events, &[body]);
        }
        if self.outbox.messages > messages {
            self.gate = self.outbox.messages;
        }
        self.budget.spend((self.outbox.total_bytes - bytes) as usize);
    }

    /// What waits for room in the budget and in the transport.
    fn send_deferrable(
        &mut self,
        transport: &mut dyn Transport,
        batches: &mut Batches,
        source: &mut Source<'_>,
    ) {
        let gaze = source.gaze();
        self.send_messages(transport, batches.scratch(), gaze, source);
        for table in source.tables.iter() {
            let held =
                table.large_changes.iter().filter(|&&slot| self.tenancies.held.contains(slot));
            held.for_each(|&slot| self.bulk.push_value(table.info.id, slot));
        }
        if let Loading::Starting = self.loading {
            self.loading = Loading::Streaming(self.tenancies.due.clone());
        }

        let (start, allowance) = (self.outbox.total_bytes, self.budget.for_stream());
        let used = |channel: &Self| (channel.outbox.total_bytes - start) as usize;
        // Spawns and bulk take turns to go first, so that a link with room for one starves neither.
        let bulk_first = source.now.0 % 2 == 1 && self.deferred;
        for is_bulk in [bulk_first, !bulk_first] {
            self.note_if_loaded();
            let limit =
                if is_bulk { allowance.min(used(self) + BULK_BYTES_MAX) } else { allowance };
            let mut more = true;
            while more && used(self) < limit && self.outbox.flush_if_long(transport, self.link) {
                more = match is_bulk {
                    true => {
                        self.bulk.advance(&mut self.outbox, source.tables, (&self.tenancies, gaze))
                    }
                    false => self.send_echo_spawns(limit - used(self), batches, source),
                };
            }
        }
        self.deferred = self.bulk.len() > 0 && !self.tenancies.due.is_empty();
        self.outbox.flush(transport, self.link);
        self.budget.spend(used(self));
    }

    fn send_messages(
        &mut self,
        transport: &mut dyn Transport,
        body: &mut Vec<u8>,
        gaze: Gaze<'_>,
        source: &Source<'_>,
    ) {
        while let Some((_, message)) =
            self.reliable.pop_front_if(|(ready, _)| *ready <= source.horizon)
        {
            self.reliable_bytes -= message.value.bytes.len();
            let mut bytes: Vec<u8> = vec![Kind::Message as u8];
            message.write(&mut bytes, |target| gaze.may_follow(target));
            self.bulk.push(bytes);
        }
        for message in self.unreliable.drain(..) {
            body.clear();
            write_message_head(self.session, self.ledger.open(source.now, source.time), body);
            message.write(body, |target| gaze.may_follow(target));
            transport.send_datagram(self.link, body);
            self.budget.spend(body.len());
        }
    }

    /// Queues the "loaded" message behind the large values of all that the Owner first saw.
    fn note_if_loaded(&mut self) {
        let Loading::Streaming(first) = &self.loading else { return };
        if first.pages().iter().rev().all(|&(page, mask)| self.tenancies.due.mask(page) & mask == 0)
        {
            self.bulk.push(vec![Kind::Loaded as u8]);
            self.loading = Loading::Done;
        }
    }
}
