//! Building one Owner's group, and coding it against the last one it acknowledged.

use super::snapshot::Snapshot;
use crate::{
    authority::{channel::ChannelParts, interest::Unmasked, lives::SlotSet},
    bits::Put,
    id::{Epoch, Seat},
    schema::Precision,
    wire::{Catalog, group::Group, limits::GROUP_FRAGMENTS_MAX, snapshot::Head, stream::Kind},
    world::Encoded,
};

/// The working memory of one thread.
#[derive(Debug, Default)]
pub(super) struct GroupWriter {
    bytes: Vec<u8>,
    value: Encoded,
    masked: Vec<u8>,
}

impl GroupWriter {
    /// The group for this snapshot's datagrams. It is empty if there is none to send in them.
    pub(super) fn write(
        &mut self,
        channel: &mut ChannelParts<'_>,
        snapshot: Snapshot<'_>,
        catalog: &Catalog,
    ) -> &[u8] {
        self.bytes.clear();
        let timeline = snapshot.timeline;
        let frame = timeline.horizon();
        let log = timeline.seat(channel.peer.owner).filter(|log| log.joined() <= frame);
        let Some(log) = log else { return &[] };
        let Some(mut group) = channel.groups.begin(snapshot.number) else { return &[] };

        group.frame = frame;
        let at = Epoch::outside(frame);
        group.fresh = timeline.world.ids.lock().state_at(log.range(), at, &mut group.resting);
        group.input.clone_from(log.last_applied());
        let held = channel.tenancies.held();
        self.add_records(&mut group, channel.peer.seat(), held, snapshot, catalog);
        channel.groups.finish(group, &mut self.bytes);

        let fragment_bytes = channel.budget.datagram_bytes_max() - Head::BYTES_MAX;
        if self.bytes.len() > GROUP_FRAGMENTS_MAX * fragment_bytes {
            let mut message: Vec<u8> = vec![Kind::Group as u8];
            message.put_varint(snapshot.number.0.into());
            message.append(&mut self.bytes);
            channel.stream.push_bulk_first(message);
            channel.groups.note_on_stream();
        }
        &self.bytes
    }

    /// Adds each entity that the Owner holds and predicts, as the group's frame begins.
    fn add_records(
        &mut self,
        group: &mut Group,
        seat: Seat,
        held: &SlotSet,
        snapshot: Snapshot<'_>,
        catalog: &Catalog,
    ) {
        let world = &snapshot.timeline.world;
        let at = Epoch::outside(group.frame);
        let visibility = snapshot.visibility(seat);
        let predicted = snapshot.interest.predictors().predicted_by(seat);
        for (entity, slot) in predicted.filter(|&(_, slot)| held.contains(slot)) {
            let Some(life) = world.lives.life_at(entity, at) else { continue };
            group.add_record(entity.index(), life, visibility.controls(slot));
            for table in
                catalog.tables.iter().filter(|table| visibility.sees_component(table, slot))
            {
                self.value.clear();
                let column = world.any_column(table.column);
                match column.encode(entity.index(), Some(at), Precision::Exact, &mut self.value) {
                    Ok(true) => {
                        self.masked.clear();
                        visibility.put_value(Unmasked::of(&self.value), &mut self.masked);
                        group.add_value(table.id, &self.masked);
                    }
                    Ok(false) => {}
                    Err(error) => tracing::warn!(%entity, %error, "a Predicted value is left out"),
                }
            }
        }
    }
}
