//! Building one Owner's group, and coding it against the last one it acknowledged.

use std::collections::VecDeque;

use super::{channel::Channel, interest::Gaze};
use crate::{
    bits::Put,
    id::Epoch,
    schema::Precision,
    timeline::Timeline,
    wire::{
        Catalog, SnapshotNumber,
        group::{GROUPS_KEPT, Group},
        limits::{GROUP_BYTES_MAX, GROUP_FRAGMENTS_MAX},
        snapshot::Head,
        stream::Kind,
    },
    world::Encoded,
};

#[derive(Debug, Default)]
pub(super) struct Groups {
    baseline: Group,
    sent: VecDeque<Group>,
    spare: Vec<Group>,
    /// Whether the last one went on the stream. No other follows until it is acknowledged.
    on_stream: bool,
    pub(super) too_large: bool,
}

impl Groups {
    pub(super) fn acknowledge(&mut self, snapshot: SnapshotNumber) {
        if let Some(position) = self.sent.iter().position(|group| group.snapshot == snapshot) {
            std::mem::swap(&mut self.baseline, &mut self.sent[position]);
            self.spare.extend(self.sent.drain(..=position));
            self.on_stream &= !self.sent.is_empty();
        }
    }
}

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct GroupWriter {
    bytes: Vec<u8>,
    value: Encoded,
}

impl GroupWriter {
    /// The group for this snapshot's datagrams. It is empty if there is none to send in them.
    pub(super) fn write(
        &mut self,
        channel: &mut Channel,
        (timeline, catalog, gaze): (&Timeline, &Catalog, Gaze<'_>),
        snapshot: SnapshotNumber,
    ) -> &[u8] {
        self.bytes.clear();
        let (world, frame, groups) = (&timeline.world, timeline.horizon(), &mut channel.groups);
        let seat = timeline.seat(channel.owner).filter(|seat| seat.joined() <= frame);
        let Some(seat) = seat.filter(|_| !groups.on_stream) else { return &[] };
        let oldest = (groups.sent.len() == GROUPS_KEPT).then(|| groups.sent.pop_front()).flatten();
        let mut group = oldest.or_else(|| groups.spare.pop()).unwrap_or_default();

        let at = Epoch::outside(frame);
        (group.snapshot, group.frame, group.gate) = (snapshot, frame, channel.gate);
        group.fresh = world.ids.lock().state_at(seat.range(), at, &mut group.resting);
        group.input.clone_from(seat.last_applied());
        group.clear_records();
        for (entity, slot) in gaze.interest.roles.predicted_by(gaze.seat) {
            let life =
                world.lives.life_at(entity, at).filter(|_| channel.tenancies.held.contains(slot));
            let Some(life) = life else { continue };
            let role = gaze.interest.roles.of(slot);
            let controlled = role.controlled && role.pilot == Some(gaze.seat);
            group.add_record(entity.index(), life, controlled);
            for table in catalog.tables.iter().filter(|table| controlled || !table.private) {
                self.value.clear();
                let column = world.any_column(table.column);
                if column.encode(entity.index(), Some(at), Precision::Exact, &mut self.value)
                    == Ok(true)
                {
                    self.value.mask(|target| gaze.may_follow(target));
                    group.add_value(table.id, &self.value.bytes);
                }
            }
        }
        groups.too_large = group.size_bytes() > GROUP_BYTES_MAX;
        group.write(&groups.baseline, &mut self.bytes);
        groups.sent.push_back(group);

        let fragment_bytes = channel.budget.datagram_bytes_max - Head::BYTES_MAX;
        if self.bytes.len() > GROUP_FRAGMENTS_MAX * fragment_bytes {
            let mut message: Vec<u8> = vec![Kind::Group as u8];
            message.put_varint(snapshot.0.into());
            message.append(&mut self.bytes);
            channel.bulk.push_urgent(message);
            groups.on_stream = true;
        }
        &self.bytes
    }
}
