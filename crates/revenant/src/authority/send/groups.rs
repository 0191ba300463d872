//! Writing one Owner's group, and putting as much of it in this send as there is room for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{datagrams::DatagramBuilder, snapshot::Snapshot};
use crate::{
    authority::{
        channel::{
            Base, Budget, GroupEntity, GroupState, Peer, PlayerGroup, Stream, Tenancies, Transfers,
        },
        interest::{OwnerVisibility, Unmasked},
        protocol_1,
        values::{Lack, PredictedValue, PredictedValues, Relays},
    },
    timeline::SeatLog,
    wire::{
        Slot, SnapshotNumber, TableId, TableInfo,
        fragment::Fragment,
        group::{self, GroupHead, GroupStart, Joining, RecordHead, Records},
        limits::{GROUP_BYTES_MAX, UNRELIABLE_GROUP_BYTES_MAX},
    },
};

/// The least of a reliable group that is worth a datagram's head.
const PART_BYTES_MIN: usize = 384;

/// What every Owner's group is made from.
#[derive(Clone, Copy)]
pub(super) struct GroupSource<'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) tables: &'a [TableInfo],
    pub(super) values: &'a PredictedValues,
    pub(super) relays: &'a Relays,
}

/// The parts of a channel that sending its group takes.
pub(super) struct GroupChannel<'a> {
    pub(super) peer: Peer,
    pub(super) groups: &'a mut GroupState,
    pub(super) tenancies: &'a Tenancies,
    pub(super) stream: &'a mut Stream,
    pub(super) budget: &'a Budget,
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct GroupWriter {
    start: GroupStart,
    records: RecordWriter,
}

impl GroupWriter {
    pub(super) fn begin_snapshot(&mut self) {
        self.records.shared.clear();
        self.records.shared_bytes.clear();
        self.records.shared_sizes.clear();
    }

    pub(super) fn bytes_of(&self, table: TableId) -> u64 {
        self.records.table_bytes.get(table.place()).copied().unwrap_or(0)
    }

    /// Puts the Owner's group at the front of its datagrams.
    pub(super) fn send(
        &mut self,
        channel: GroupChannel<'_>,
        source: GroupSource<'_>,
        builder: &mut DatagramBuilder<'_>,
    ) {
        let GroupChannel { peer, groups, tenancies, stream, budget } = channel;
        let snapshot = source.snapshot;
        let timeline = snapshot.timeline;
        // An Owner's first group is of the frame that it joined in.
        let log = timeline.seat(peer.owner).filter(|log| log.joined() <= timeline.horizon());
        let Some(log) = log else { return };
        match groups {
            GroupState::Spectator => {}
            GroupState::Player(group) => {
                self.send_changes(group, log, peer, budget, source, builder)
            }
            GroupState::Protocol1(groups) => {
                let inputs = protocol_1::GroupInputs {
                    snapshot: snapshot.number,
                    timeline,
                    log,
                    tables: source.tables,
                    values: source.values,
                    predictors: snapshot.interest.predictors(),
                    visibility: snapshot.visibility(peer.seat()),
                    held: tenancies.held(),
                };
                let bytes = &mut self.records.bytes;
                bytes.clear();
                groups.write(inputs, bytes);
                let bytes_max = budget.datagram_bytes_max();
                if let Some(message) =
                    groups.divert_to_stream(bytes, snapshot.number, bytes_max, budget.room())
                {
                    stream.push_bulk_first(message);
                }
                for write in protocol_1::fragments(bytes, bytes_max) {
                    builder.put_fragment(write);
                }
            }
        }
    }

    /// Finishes the groups that are on their way, and then begins a new one if there is room left.
    fn send_changes(
        &mut self,
        group: &mut PlayerGroup,
        log: &SeatLog,
        peer: Peer,
        budget: &Budget,
        source: GroupSource<'_>,
        builder: &mut DatagramBuilder<'_>,
    ) {
        let snapshot = source.snapshot;
        let allowance = group.transfers.allowance(budget.for_datagrams(), budget.is_room_known());
        let head_bytes = builder.bytes_used();
        send_parts(&mut group.transfers, allowance, snapshot, builder);
        let has_sent_parts = builder.bytes_used() > head_bytes;
        if !group.transfers.may_begin() || (has_sent_parts && builder.bytes_used() >= allowance) {
            return;
        }
        self.write(group, log, peer, source);
        if group.entities.size_bytes() > GROUP_BYTES_MAX {
            // The link is about to be ended for it.
            return;
        }

        let this = Base { snapshot: snapshot.number, frame: snapshot.timeline.horizon() };
        let bytes = &mut self.records.bytes;
        let fragment_bytes = builder.fragment_bytes_max();
        // A group of several datagrams is worth sending only once if the next can stand in for it
        // cheaply, and is likely to arrive whole.
        let is_replaceable = bytes.len() <= UNRELIABLE_GROUP_BYTES_MAX
            && builder.bytes_used() + bytes.len() <= allowance
            && self.records.whole_bytes <= fragment_bytes
            && group.transfers.is_getting_through(snapshot.time, builder.acks().round_trip());
        if bytes.len() <= fragment_bytes || is_replaceable {
            for (place, piece) in bytes.chunks(fragment_bytes).enumerate() {
                let fragment = Fragment {
                    snapshot: this.snapshot,
                    is_reliable: false,
                    group_bytes: bytes.len(),
                    offset: place * fragment_bytes,
                    bytes: piece,
                };
                builder.put_fragment(|out| fragment.write(this.snapshot, out));
            }
            group.transfers.note_sent_once(this);
        } else {
            group.transfers.begin_reliable(this, bytes, snapshot.time);
            send_parts(&mut group.transfers, allowance, snapshot, builder);
        }
    }

    /// Writes all that has changed after the base.
    fn write(
        &mut self,
        group: &mut PlayerGroup,
        log: &SeatLog,
        peer: Peer,
        source: GroupSource<'_>,
    ) {
        let PlayerGroup { entities, seat_state, relays, transfers } = group;
        let snapshot = source.snapshot;
        let base = transfers.base();
        self.start.head = GroupHead {
            snapshot: snapshot.number,
            base: base.snapshot,
            frame: snapshot.timeline.horizon(),
            gate: entities.gate(),
            events_gate: entities.events_gate(),
        };
        seat_state.fill(&mut self.start, base, log, snapshot.timeline);
        entities.departures_since(base.snapshot, &mut self.start.departures);
        let visibility = snapshot.visibility(peer.seat());
        relays.update(snapshot.number, entities.relaying(), source.relays, visibility);
        relays.write(base.snapshot, &mut self.start.relayed);
        self.records.begin(source.tables.len());
        self.start.write(peer.first_frame, &mut self.records.bytes);

        entities.for_each_listed(|grouped| {
            self.records.write(grouped, base.snapshot, source, visibility)
        });
    }
}

/// Sends parts of reliable groups up to the allowance. One goes however small that is, unless the
/// send has a part already, so that a group always makes progress.
fn send_parts(
    transfers: &mut Transfers,
    allowance: usize,
    snapshot: Snapshot<'_>,
    builder: &mut DatagramBuilder<'_>,
) {
    loop {
        let bytes_left = allowance.saturating_sub(builder.bytes_used());
        if bytes_left < PART_BYTES_MIN && builder.has_fragment() {
            return;
        }
        let bytes_max = bytes_left.clamp(PART_BYTES_MIN, builder.fragment_bytes_max());
        let put = |fragment: Fragment<'_>| {
            builder.put_fragment(|out| fragment.write(snapshot.number, out))
        };
        if !transfers.send_part(bytes_max, snapshot.time, put) {
            return;
        }
    }
}

/// What an Owner who has `base` lacks of one value of an entity.
fn lack_of(
    grouped: &GroupEntity,
    value: &PredictedValue,
    table: &TableInfo,
    base: SnapshotNumber,
    visibility: OwnerVisibility<'_>,
) -> Lack {
    let has_sight_changed = visibility.has_sight_changed(table, grouped.slot, base);
    if !visibility.sees_component(table, grouped.slot) {
        let may_have_it = has_sight_changed && grouped.joined_at <= base;
        return if may_have_it { Lack::Removal } else { Lack::Nothing };
    }
    // The Owner drops these when it loses control or sight, so it may or may not have them.
    let is_in_doubt =
        has_sight_changed || (table.is_controller_only && grouped.control_changed_at > base);
    match value.get() {
        None if grouped.joined_at > base => Lack::Nothing,
        Some(_) if grouped.joined_at > base => Lack::Everything,
        None if is_in_doubt => Lack::Removal,
        Some(_) if is_in_doubt => Lack::Everything,
        _ => value.lack_since(base),
    }
}

/// The values of one record, which are the same for every Owner with its base.
#[derive(Clone, Debug)]
struct SharedValues {
    bytes: Range<usize>,
    /// Its part of `shared_sizes`.
    sizes: Range<usize>,
    whole_bytes: usize,
    /// The size of the whole entity.
    size_bytes: usize,
}

/// What one value took in a record.
#[derive(Clone, Copy, Debug)]
struct ValueSize {
    table: TableId,
    bytes: usize,
}

fn count(sizes: &[ValueSize], table_bytes: &mut [u64]) {
    for size in sizes {
        table_bytes[size.table.place()] += size.bytes as u64;
    }
}

#[derive(Debug, Default)]
struct RecordWriter {
    bytes: Vec<u8>,
    records: Records,
    /// How many of the bytes are of values that the base lacks altogether.
    whole_bytes: usize,
    masked: Vec<u8>,
    parts: Vec<Range<usize>>,
    /// What has been written in this snapshot, by slot and base.
    shared: FxHashMap<(Slot, SnapshotNumber), SharedValues>,
    shared_bytes: Vec<u8>,
    shared_sizes: Vec<ValueSize>,
    /// Those of the record that is being written.
    sizes: Vec<ValueSize>,
    /// All that has been written of each table.
    table_bytes: Vec<u64>,
}

impl RecordWriter {
    fn begin(&mut self, tables: usize) {
        self.table_bytes.resize(tables, 0);
        self.bytes.clear();
        self.records = Records::default();
        self.whole_bytes = 0;
    }

    /// Writes what an Owner who has `base` lacks of an entity. If there was any, returns the size of
    /// the whole entity.
    fn write(
        &mut self,
        grouped: &GroupEntity,
        base: SnapshotNumber,
        source: GroupSource<'_>,
        visibility: OwnerVisibility<'_>,
    ) -> Option<usize> {
        let is_joining = grouped.joined_at > base;
        let has_changed_hands = grouped.control_changed_at > base;
        let mut head = RecordHead {
            index: grouped.entity.index(),
            is_controlled: grouped.is_controlled,
            joining: None,
        };
        // Only one Owner controls an entity, and one that is new to a group has every value.
        let may_share = !is_joining && !has_changed_hands && !grouped.is_controlled;
        if may_share && let Some(shared) = self.shared.get(&(grouped.slot, base)) {
            self.records.write_head(head, &mut self.bytes);
            self.bytes.extend_from_slice(&self.shared_bytes[shared.bytes.clone()]);
            self.whole_bytes += shared.whole_bytes;
            count(&self.shared_sizes[shared.sizes.clone()], &mut self.table_bytes);
            return Some(shared.size_bytes);
        }

        let predicted = source.values.get(grouped.slot);
        debug_assert!(predicted.is_some(), "what is in a group is alive, and predicted by someone");
        let predicted = predicted?;
        let table_of = |value: &PredictedValue| &source.tables[value.table().place()];
        let values = predicted.values().iter();
        let lack_of =
            |value: &PredictedValue| lack_of(grouped, value, table_of(value), base, visibility);
        if !has_changed_hands && values.clone().all(|value| lack_of(value) == Lack::Nothing) {
            return None;
        }

        let joining = Joining { life: predicted.life(), has_tenancy: grouped.has_tenancy };
        head.joining = is_joining.then_some(joining);
        let start = self.bytes.len();
        self.records.write_head(head, &mut self.bytes);
        self.whole_bytes += if is_joining { self.bytes.len() - start } else { 0 };
        let mut size_bytes = group::RECORD_OVERHEAD_BYTES;
        let (values_start, whole_before) = (self.bytes.len(), self.whole_bytes);
        self.sizes.clear();
        for value in values.clone() {
            let start = self.bytes.len();
            self.write_value(value, lack_of(value), base..source.snapshot.number, visibility);
            if self.bytes.len() > start {
                self.sizes
                    .push(ValueSize { table: value.table(), bytes: self.bytes.len() - start });
            }
            let seen =
                value.get().filter(|_| visibility.sees_component(table_of(value), grouped.slot));
            size_bytes += seen.map_or(0, |value| group::VALUE_OVERHEAD_BYTES + value.bytes.len());
        }
        group::write_record_end(&mut self.bytes);
        count(&self.sizes, &mut self.table_bytes);

        // None of those who share is the controller.
        let is_same_for_all =
            |table: &TableInfo| table.is_controller_only || OwnerVisibility::is_same_for_all(table);
        if may_share
            && visibility.is_predicted_by_several(grouped.slot)
            && values.map(table_of).all(is_same_for_all)
        {
            let start = self.shared_bytes.len();
            self.shared_bytes.extend_from_slice(&self.bytes[values_start..]);
            let first_size = self.shared_sizes.len();
            self.shared_sizes.extend_from_slice(&self.sizes);
            let shared = SharedValues {
                bytes: start..self.shared_bytes.len(),
                sizes: first_size..self.shared_sizes.len(),
                whole_bytes: self.whole_bytes - whole_before,
                size_bytes,
            };
            self.shared.insert((grouped.slot, base), shared);
        }
        Some(size_bytes)
    }

    fn write_value(
        &mut self,
        value: &PredictedValue,
        lack: Lack,
        Range { start: base, end: now }: Range<SnapshotNumber>,
        visibility: OwnerVisibility<'_>,
    ) {
        let table = value.table();
        match (lack, value.get()) {
            (Lack::Nothing, _) => {}
            (Lack::Removal, _) | (_, None) => group::write_removed(table, &mut self.bytes),
            (Lack::Everything, Some(unmasked)) => self.write_whole(table, unmasked, visibility),
            (Lack::Parts { is_resized }, Some(unmasked)) => {
                value.parts_since(base, &mut self.parts);
                let patch_bytes: usize = self.parts.iter().map(|part| part.len() + 2).sum();
                if let Some(chain) = value.edits().and_then(|log| log.since(base))
                    && chain.clone().map(|(_, edits)| edits.len() + 2).sum::<usize>() < patch_bytes
                {
                    let chain = chain.map(|(at, edits)| (now.since(at), edits));
                    return group::write_edit_chain(table, chain, &mut self.bytes);
                }
                self.mask(unmasked, visibility);
                group::write_patch(table, &self.masked, is_resized, &self.parts, &mut self.bytes);
            }
        }
    }

    fn write_whole(
        &mut self,
        table: TableId,
        value: Unmasked<'_>,
        visibility: OwnerVisibility<'_>,
    ) {
        let start = self.bytes.len();
        self.mask(value, visibility);
        group::write_whole(table, &self.masked, &mut self.bytes);
        self.whole_bytes += self.bytes.len() - start;
    }

    fn mask(&mut self, value: Unmasked<'_>, visibility: OwnerVisibility<'_>) {
        self.masked.clear();
        visibility.put_value(value, &mut self.masked);
    }
}
