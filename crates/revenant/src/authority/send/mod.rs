//! One send: fill each Owner's stream, and then pack each Owner's datagrams.
//!
//! A value takes one of four paths, and on each `OwnerVisibility` says what the Owner may see of it:
//!
//! | Path | For | Written in |
//! |---|---|---|
//! | Echo | a change, in datagrams | `echoes/` |
//! | spawn | every value, as a tenancy starts | `stream/spawns.rs` |
//! | large | a value too large for a datagram | `channel/stream/bulk.rs` |
//! | Predicted | exact values, in the Owner's group | `groups.rs` |

mod cache;

mod snapshot;

mod events;

mod datagrams;

mod echoes;

mod stream;

mod groups;

mod worker;

use std::time::Duration;

pub(crate) use events::CommittedEvents;
use snapshot::Snapshot;
use stream::{StreamFiller, StreamMemory};
use worker::{Packing, Worker};

use super::{
    channel::{Channels, PublicSlots, Wanted},
    interest::Interest,
    lives::Slots,
    time::Simulation,
    values::{Table, Values},
    workers::{spread, threads},
};
use crate::{
    id::Frame,
    transport::Transport,
    wire::{BASELINE_AGE_MAX, Catalog, RING, SnapshotNumber, TableId, versions::Protocol},
    world::Cadence,
};

/// What a send reads, and the tables and channels that it marks as sent.
pub(crate) struct SendContext<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) simulation: &'a Simulation,
    pub(crate) slots: &'a Slots,
    pub(crate) interest: &'a Interest,
    pub(crate) values: &'a mut Values,
    pub(crate) events: &'a mut CommittedEvents,
    pub(crate) channels: &'a mut Channels,
}

/// A snapshot that has been begun.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Begun {
    pub(crate) number: SnapshotNumber,
    cadence: Cadence,
    /// The frames of the snapshot before, and of this one.
    previous: Frame,
    frame: Frame,
    /// Whether a component's turn comes by the snapshot's number too. Protocol 1 counts on that, and
    /// in a pause no frame would bring it.
    goes_by_number: bool,
}

impl Begun {
    /// Whether it carries the components that are sent in one snapshot out of `every`.
    pub(crate) fn is_due(self, every: u32) -> bool {
        self.cadence.is_due(every, Some(self.previous), self.frame)
            || (self.goes_by_number && self.number.0.is_multiple_of(every))
    }
}

/// Numbers the snapshots, and turns each into bytes for every Owner.
#[derive(Debug)]
pub(crate) struct Sender {
    /// The last snapshot taken, and the present and the time when it was.
    snapshot: SnapshotNumber,
    sent_at_frame: Frame,
    sent_at: Duration,
    streams: StreamMemory,
    public: PublicSlots,
    workers: Vec<Worker>,
}

impl Sender {
    pub(crate) fn new(first_frame: Frame) -> Self {
        Self {
            // In step with the frame, so that a match can be started just before both wrap.
            snapshot: SnapshotNumber(u32::from(first_frame.number() as u16).max(2 * RING)),
            sent_at_frame: first_frame,
            sent_at: Duration::ZERO,
            streams: StreamMemory::default(),
            public: PublicSlots::default(),
            workers: Vec::new(),
        }
    }

    /// The last snapshot taken.
    pub(crate) fn snapshot(&self) -> SnapshotNumber {
        self.snapshot
    }

    /// Begins a snapshot if one is due. They keep to the match's cadence, however the updates fall.
    /// They go on by the clock while a strict match is paused, or the Owners would time out.
    pub(crate) fn begin_snapshot(
        &mut self,
        simulation: &Simulation,
        channels: &Channels,
    ) -> Option<Begun> {
        let timing = simulation.timing();
        let interval = u64::from(timing.rules.send_interval);
        let present = simulation.timeline().present();
        let is_due_by_frames = present.number() / interval > self.sent_at_frame.number() / interval;
        let is_due_by_clock =
            simulation.now() - self.sent_at >= timing.frame_time * timing.rules.send_interval;
        if !(is_due_by_frames || simulation.is_paused() && is_due_by_clock) {
            return None;
        }
        let previous = std::mem::replace(&mut self.sent_at_frame, present) - 1;
        self.sent_at = simulation.now();
        self.snapshot = self.snapshot + 1;
        Some(Begun {
            number: self.snapshot,
            cadence: timing.rules.cadence(),
            previous,
            frame: present - 1,
            goes_by_number: !is_due_by_frames
                || channels.iter().any(|channel| channel.peer().protocol == Protocol::V1),
        })
    }

    /// Sends the snapshot that was begun, once the values and the interest are up to it.
    pub(crate) fn send(&mut self, context: SendContext<'_>, transport: &mut dyn Transport) {
        let SendContext { catalog, simulation, slots, interest, values, events, channels } =
            context;
        let snapshot = Snapshot {
            number: self.snapshot,
            time: self.sent_at,
            timeline: simulation.timeline(),
            slots,
            interest,
        };

        // The streams come first, since a spawn can give a table more to send.
        self.streams.begin_snapshot();
        let events = events.take_unsent();
        for channel in channels.iter_mut() {
            let tables = values.tables_mut();
            StreamFiller::new(channel.parts(), snapshot, tables, &mut self.streams)
                .fill(events, transport);
        }

        for table in values.tables_mut() {
            prepare_baselines(table, channels);
        }
        improve_models(values.tables_mut(), channels, snapshot);
        let has_several_owners = channels.iter().nth(1).is_some();
        if has_several_owners {
            self.public.follow(interest.watchers().public());
        }
        let packing = Packing {
            snapshot,
            values,
            catalog,
            simulation,
            public: &self.public,
            has_several_owners,
        };
        pack(&mut self.workers, packing, channels, transport);
    }

    /// The bytes that one table's changes have taken over all Owners.
    pub(crate) fn bytes_of(&self, table: &Table) -> u64 {
        self.workers.iter().map(|worker| worker.bytes_of(table.info().id)).sum()
    }

    /// The bytes that one table's values have taken in groups.
    pub(crate) fn predicted_bytes_of(&self, table: TableId) -> u64 {
        self.workers.iter().map(|worker| worker.predicted_bytes_of(table)).sum()
    }
}

/// Packs each Owner's datagrams, on as many threads as pay.
fn pack(
    workers: &mut Vec<Worker>,
    packing: Packing<'_>,
    channels: &mut Channels,
    transport: &mut dyn Transport,
) {
    let threads = threads(channels.seat_count());
    workers.resize_with(workers.len().max(threads), Worker::default);
    for worker in workers.iter_mut() {
        worker.begin_snapshot(packing.values.tables().len());
    }
    if threads == 1 {
        // Each Owner's datagrams go out while they are still in the cache.
        for channel in channels.iter_mut() {
            workers[0].pack(channel, packing);
            workers[0].flush(transport);
        }
        return;
    }
    spread(channels.places_mut(), workers, |worker, channels| {
        for channel in channels.iter_mut().flatten() {
            worker.pack(channel, packing);
        }
    });
    for worker in workers.iter_mut() {
        worker.flush(transport);
    }
}

/// Has a table work out what has changed since each baseline that some Owner is at.
fn prepare_baselines(table: &mut Table, channels: &Channels) {
    let newest_change = table.changes().newest();
    if !table.is_carried() || newest_change == SnapshotNumber::NONE {
        return;
    }
    let coverages = channels.iter().map(|channel| channel.acks().coverage(table.info().id));
    let behind = coverages.filter(|coverage| coverage.oldest() < newest_change);
    let ages = behind.fold(0, |ages, coverage| ages | coverage.ages(table.now()));
    table.prepare_baselines(ages);
    if table.favours_sharing() {
        table.set_usual_ages(usual_ages(table, channels));
    }
}

/// A bit for each age of baseline that enough Owners are at for it to be no accident of loss.
fn usual_ages(table: &Table, channels: &Channels) -> u32 {
    let mut counts: [usize; RING as usize] = [0; RING as usize];
    for channel in channels.iter() {
        let age = table.now().since(channel.acks().coverage(table.info().id).newest());
        if let Some(count) = counts.get_mut(age as usize) {
            *count += 1;
        }
    }
    // Owners who were spread evenly over all ages would not be enough, and neither is one alone.
    let enough = (counts.iter().sum::<usize>() / BASELINE_AGE_MAX as usize + 1).max(2);
    counts.iter().rev().fold(0, |ages, &count| ages << 1 | u32::from(count >= enough))
}

/// In a compact match, samples each table as one of the Owners gets it, and fits at most one model.
fn improve_models(tables: &mut [Table], channels: &Channels, snapshot: Snapshot<'_>) {
    let mut has_fitted = false;
    for table in tables.iter_mut().filter(|table| table.models().is_some()) {
        if table.changes().newest() != snapshot.number {
            continue;
        }
        let turn = snapshot.number.0 as usize % channels.iter().count().max(1);
        let Some(channel) = channels.iter().nth(turn) else { return };
        let coverage = channel.acks().coverage(table.info().id);
        let (_, baselines, _) =
            coverage.run_at(table.info().space.first(), snapshot.number, Wanted::Three, 0);
        if baselines.has_third {
            table.take_samples(baselines, snapshot.interest.watchers().public(), snapshot.slots);
        }
        has_fitted = has_fitted || table.models_mut().is_some_and(|models| models.fit_if_due());
    }
}
