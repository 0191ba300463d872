//! One send: quantise once, update interest, fill each stream, pack each Owner's datagrams.

use std::time::Duration;

use super::{
    Core, Notice,
    batches::Source,
    channel::Channel,
    groups::GroupWriter,
    interest::{Gaze, Scene},
    packer::{Packer, Sharing, Snapshot},
    table::Refusals,
    workers::{spread, threads},
};
use crate::{
    transport::Transport,
    wire::{
        SnapshotNumber,
        limits::{GROUP_BYTES_MAX, OUTBOX_BYTES_MAX},
    },
};

/// An Owner gets a datagram this often however small its budget, to keep its clock and its link.
const SILENCE_MAX: Duration = Duration::from_millis(250);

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
        self.timeline.trim_history();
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
        let (horizon, present) = (self.timeline.horizon(), self.timeline.present());
        let scene = Scene { world, slots: &self.slots, horizon, present };
        self.interest.update(scene, &mut self.channels);
        self.members.forget_unborn(world, &self.slots);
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
        let pack = |Worker { packer, groups }: &mut Worker, channel: &mut Channel| {
            channel.tenancies.age(number);
            if channel.budget.allows_datagrams() || time - channel.last_packed >= SILENCE_MAX {
                channel.last_packed = time;
                let gaze = Gaze { interest, slots, seat: channel.owner.seat() };
                let group = groups.write(channel, (timeline, catalog, gaze), number);
                let held = &channel.tenancies.held;
                let sharing = if !several || !held.is_dense() {
                    Sharing::Nothing
                } else if channel.tenancies.young_from(0).is_empty()
                    && held.pages() == interest.public.pages()
                {
                    Sharing::Stretches
                } else {
                    Sharing::Sections
                };
                packer.pack(channel, group, (snapshot, gaze), sharing);
            }
        };
        let threads = threads(self.channels.0.len());
        self.workers.resize_with(self.workers.len().max(threads), Worker::default);
        self.workers
            .iter_mut()
            .for_each(|worker| worker.packer.begin_snapshot(snapshot.tables.len()));
        if threads == 1 {
            // Each Owner's datagrams go out while they are still in the cache.
            for channel in self.channels.iter_mut() {
                pack(&mut self.workers[0], channel);
                self.workers[0]
                    .packer
                    .datagrams
                    .drain(|link, bytes| transport.send_datagram(link, bytes));
            }
        } else {
            spread(&mut self.channels.0, &mut self.workers, |worker, channels| {
                channels.iter_mut().flatten().for_each(|channel| pack(worker, channel));
            });
        }
        for Worker { packer, .. } in &mut self.workers {
            packer.datagrams.drain(|link, bytes| transport.send_datagram(link, bytes));
            for (total, bytes) in self.table_bytes.iter_mut().zip(&mut packer.table_bytes) {
                *total += std::mem::take(bytes);
            }
        }
    }
}
