//! The groups of one Owner on protocol 1.
//!
//! Each waits for every spawn, despawn and event before it, since the stream tells of the births
//! and deaths of Predicted entities too. One that does not fit a send goes on the stream.

use std::collections::VecDeque;

use super::coding::WholeGroup;
use crate::{
    authority::{
        interest::{OwnerVisibility, Predictors},
        lives::SlotSet,
        values::PredictedValues,
    },
    bits::Put,
    id::{Epoch, Seat},
    timeline::{SeatLog, Timeline},
    wire::{SnapshotNumber, TableInfo, snapshot::Head, stream::Kind},
};

/// How many of the newest groups the Owner keeps, beside the baseline in use.
const GROUPS_KEPT: usize = 32;
/// A fragment's place and count have four bits each.
const FRAGMENTS_MAX: usize = 16;

/// What a group is made from.
#[derive(Clone, Copy)]
pub(crate) struct GroupInputs<'a> {
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) timeline: &'a Timeline,
    pub(crate) log: &'a SeatLog,
    pub(crate) tables: &'a [TableInfo],
    pub(crate) values: &'a PredictedValues,
    pub(crate) predictors: &'a Predictors,
    pub(crate) visibility: OwnerVisibility<'a>,
    pub(crate) held: &'a SlotSet,
}

#[derive(Debug, Default)]
pub(crate) struct WholeGroups {
    baseline: WholeGroup,
    sent: VecDeque<WholeGroup>,
    spare: Vec<WholeGroup>,
    gate: u64,
    /// Whether the last one went on the stream. No other follows until it is acknowledged.
    is_on_stream: bool,
    size_bytes: usize,
    masked: Vec<u8>,
}

impl WholeGroups {
    /// Has every later group wait for the stream's first `messages` messages.
    pub(crate) fn wait_for(&mut self, messages: u64) {
        self.gate = messages;
    }

    /// The size of the Predicted state in the last group.
    pub(crate) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    /// Appends this snapshot's group to `out`, unless the last one must arrive first.
    pub(crate) fn write(&mut self, inputs: GroupInputs<'_>, out: &mut Vec<u8>) {
        if self.is_on_stream {
            return;
        }
        let reused =
            if self.sent.len() == GROUPS_KEPT { self.sent.pop_front() } else { self.spare.pop() };
        let mut group = reused.unwrap_or_default();
        group.snapshot = inputs.snapshot;
        group.gate = self.gate;
        group.frame = inputs.timeline.horizon();
        let ids = inputs.timeline.world.ids.lock();
        group.fresh =
            ids.state_at(inputs.log.range(), Epoch::outside(group.frame), &mut group.resting);
        drop(ids);
        group.input.clone_from(inputs.log.last_applied());
        self.add_records(&mut group, inputs);

        self.size_bytes = group.size_bytes();
        group.write(&self.baseline, out);
        self.sent.push_back(group);
    }

    fn add_records(&mut self, group: &mut WholeGroup, inputs: GroupInputs<'_>) {
        let GroupInputs { tables, values, predictors, visibility, held, log, .. } = inputs;
        group.clear_records();
        for (entity, slot) in predictors.predicted_by(Seat::of(log.owner())) {
            let Some(predicted) = values.get(slot).filter(|_| held.contains(slot)) else {
                continue;
            };
            group.add_record(entity.index(), predicted.life(), visibility.controls(slot));
            for value in predicted.values() {
                if let Some(unmasked) = value.get()
                    && visibility.sees_component(&tables[value.table().place()], slot)
                {
                    self.masked.clear();
                    visibility.put_value(unmasked, &mut self.masked);
                    group.add_value(value.table(), &self.masked);
                }
            }
        }
    }

    /// If a group takes several datagrams and the link has no room for them, moves it into a stream
    /// message. The same tail would otherwise be lost in every send.
    pub(crate) fn divert_to_stream(
        &mut self,
        group: &mut Vec<u8>,
        snapshot: SnapshotNumber,
        datagram_bytes_max: usize,
        room: usize,
    ) -> Option<Vec<u8>> {
        let count = group.len().div_ceil(datagram_bytes_max - Head::BYTES_MAX);
        let fits = count <= FRAGMENTS_MAX && group.len() + count * Head::BYTES_MAX <= room;
        if count <= 1 || fits {
            return None;
        }
        self.is_on_stream = true;
        let mut message: Vec<u8> = vec![Kind::Group as u8];
        message.put_varint(snapshot.0.into());
        message.append(group);
        Some(message)
    }

    pub(crate) fn acknowledge(&mut self, snapshot: SnapshotNumber) {
        if let Some(position) = self.sent.iter().position(|group| group.snapshot == snapshot) {
            std::mem::swap(&mut self.baseline, &mut self.sent[position]);
            self.spare.extend(self.sent.drain(..=position));
            self.is_on_stream &= !self.sent.is_empty();
        }
    }
}

/// For each datagram that a group takes, what writes its fragment there.
pub(crate) fn fragments(
    group: &[u8],
    datagram_bytes_max: usize,
) -> impl Iterator<Item = impl FnOnce(&mut Vec<u8>)> {
    let pieces = group.chunks(datagram_bytes_max - Head::BYTES_MAX);
    let count = pieces.len() as u8;
    (0u8..).zip(pieces).map(move |(place, piece)| {
        move |out: &mut Vec<u8>| {
            out.push(place << 4 | (count - 1));
            out.put_sized(piece);
        }
    })
}
