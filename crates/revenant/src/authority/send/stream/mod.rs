//! Filling one Owner's stream: first what must go, then what its budget and its link have room for.
//!
//! A new kind of stream message is written from here.

// Each module imports only those above it.
mod batch;

mod spawns;

mod lifecycle;

use lifecycle::LifecycleWriter;
use spawns::BatchEncoder;

use super::snapshot::Snapshot;
use crate::{
    authority::{
        channel::{ChannelParts, EditCache, GroupState},
        interest::OwnerVisibility,
        lives::SlotSet,
        values::Table,
    },
    game::Event,
    transport::Transport,
    wire::{
        lifecycle::write_event, model::ModelHead, snapshot::write_message_head, stream::Kind,
        versions::Protocol,
    },
};

/// The most bytes of large values and messages in one send.
const BULK_BYTES_MAX: usize = 64 << 10;
/// A batch of events ends once it is this large.
const EVENT_BATCH_BYTES: usize = 4 << 10;

/// What is kept from one Owner's stream to the next.
#[derive(Debug, Default)]
pub(super) struct StreamMemory {
    encoder: BatchEncoder,
    edits: EditCache,
    slots: SlotSet,
}

impl StreamMemory {
    pub(super) fn begin_snapshot(&mut self) {
        self.encoder.begin_snapshot();
        self.edits.clear();
    }
}

/// The two things that share what the budget leaves for the stream.
#[derive(Clone, Copy)]
enum Deferrable {
    Spawns,
    Bulk,
}

pub(super) struct StreamFiller<'a> {
    channel: ChannelParts<'a>,
    snapshot: Snapshot<'a>,
    visibility: OwnerVisibility<'a>,
    tables: &'a mut [Table],
    memory: &'a mut StreamMemory,
}

impl<'a> StreamFiller<'a> {
    pub(super) fn new(
        channel: ChannelParts<'a>,
        snapshot: Snapshot<'a>,
        tables: &'a mut [Table],
        memory: &'a mut StreamMemory,
    ) -> Self {
        let visibility = snapshot.visibility(channel.peer.seat());
        Self { channel, snapshot, visibility, tables, memory }
    }

    pub(super) fn fill(mut self, events: &[Event], transport: &mut dyn Transport) {
        let link = self.channel.peer.link;
        self.channel
            .budget
            .refill(transport.datagram_bytes_max(link), transport.datagram_room(link));
        self.send_undeferrable(events);
        self.send_models();
        self.send_messages(transport);
        self.queue_large_changes();
        self.send_deferrable(transport);
    }

    fn lifecycle(&mut self) -> LifecycleWriter<'_, 'a> {
        LifecycleWriter {
            channel: &mut self.channel,
            snapshot: self.snapshot,
            tables: self.tables,
            encoder: &mut self.memory.encoder,
            slots: &mut self.memory.slots,
        }
    }

    /// What goes into the outbox whatever the budget. Tenancies end before others start, since a slot or an index may be in both.
    fn send_undeferrable(&mut self, events: &[Event]) {
        let messages_before = self.channel.stream.messages();
        let bytes_before = self.channel.stream.pushed_bytes();
        self.lifecycle().send_despawns();
        self.lifecycle().send_predicted_spawns();
        let messages_before_events = self.channel.stream.messages();
        self.send_events(events);

        let ChannelParts { stream, groups, budget, .. } = &mut self.channel;
        match groups {
            GroupState::Player(group) => {
                group.entities.note_lifecycle_sent(messages_before_events);
                if stream.messages() > messages_before_events {
                    group.entities.note_events_sent(stream.messages());
                }
            }
            GroupState::Protocol1(groups) if stream.messages() > messages_before => {
                groups.wait_for(stream.messages());
            }
            GroupState::Protocol1(_) | GroupState::Spectator => {}
        }
        budget.spend_on_lifecycle((stream.pushed_bytes() - bytes_before) as usize);
    }

    /// Sends each newly fitted model.
    fn send_models(&mut self) {
        let ChannelParts { peer, stream, models: held, budget, .. } = &mut self.channel;
        for table in self.tables.iter().filter(|_| peer.protocol > Protocol::V1) {
            let id = table.info().id;
            let Some((edition, model)) = table.models().map(|models| models.newest()) else {
                continue;
            };
            if held.lacks(id, edition) {
                let body = self.memory.encoder.scratch();
                ModelHead { table: id, number: edition.number(), snapshot: self.snapshot.number }
                    .write(body);
                body.extend_from_slice(model);
                stream.push(Kind::Model, body);
                held.note_sent(id, edition, stream.messages());
                budget.spend_on_lifecycle(body.len());
            }
        }
    }

    fn send_events(&mut self, events: &[Event]) {
        let visibility = self.visibility;
        let is_seen =
            |event: &&Event| event.key.source.is_none() || visibility.sees(event.key.source);
        let body = self.memory.encoder.scratch();
        for event in events.iter().filter(is_seen) {
            write_event(event, body, |target| visibility.sees(target));
            if body.len() >= EVENT_BATCH_BYTES {
                self.channel.stream.push(Kind::Events, body);
                body.clear();
            }
        }
        if !body.is_empty() {
            self.channel.stream.push(Kind::Events, body);
        }
    }

    /// Queues the game's reliable messages that are ready, and sends its unreliable ones.
    fn send_messages(&mut self, transport: &mut dyn Transport) {
        let ChannelParts { peer, messages, stream, acks, budget, groups, .. } = &mut self.channel;
        let horizon = self.snapshot.timeline.horizon();
        while let Some(message) = messages.pop_reliable(horizon, |e| groups.is_on_its_way(e)) {
            let mut bytes: Vec<u8> = vec![Kind::Message as u8];
            self.visibility.put_payload(&message, &mut bytes);
            stream.push_bulk(bytes);
        }
        messages.drain_unreliable(|message| {
            if !budget.allows_message() {
                tracing::debug!(owner = %peer.owner, "an unreliable message is dropped: no room");
                return false;
            }
            let datagram = self.memory.encoder.scratch();
            let sequence = acks.open_datagram(self.snapshot.number, self.snapshot.time);
            write_message_head(peer.session, sequence, datagram);
            self.visibility.put_payload(message, datagram);
            transport.send_datagram(peer.link, datagram);
            budget.spend_on_message(datagram.len());
            true
        });
    }

    fn queue_large_changes(&mut self) {
        for table in self.tables.iter() {
            for &slot in table.large_changes() {
                if self.channel.tenancies.held().contains(slot) {
                    self.channel.stream.push_large_value(table.info().id, slot);
                }
            }
        }
    }

    /// What waits for room in the budget and in the transport.
    fn send_deferrable(&mut self, transport: &mut dyn Transport) {
        let link = self.channel.peer.link;
        self.channel.stream.begin_loading(self.channel.tenancies.due());
        let start = self.channel.stream.pushed_bytes();
        let used = |this: &Self| (this.channel.stream.pushed_bytes() - start) as usize;
        let allowance = self.channel.budget.for_stream();

        // They take turns to go first, so that a link with room for only one starves neither.
        let order = if self.channel.stream.is_contended() && self.snapshot.number.0 % 2 == 1 {
            [Deferrable::Bulk, Deferrable::Spawns]
        } else {
            [Deferrable::Spawns, Deferrable::Bulk]
        };
        for kind in order {
            let is_told = self.channel.peer.protocol > Protocol::V1;
            let is_any_hidden = || is_told.then(|| !self.visibility.sees_all());
            self.channel.stream.finish_loading(self.channel.tenancies.due(), is_any_hidden);
            let limit = match kind {
                Deferrable::Spawns => allowance,
                Deferrable::Bulk => allowance.min(used(self) + BULK_BYTES_MAX),
            };
            while used(self) < limit && self.channel.stream.has_room(transport, link) {
                let bytes_left = limit - used(self);
                let sent_any = match kind {
                    Deferrable::Spawns => self.lifecycle().send_echo_spawns(bytes_left),
                    Deferrable::Bulk => {
                        let held = self.channel.tenancies.held();
                        self.channel.stream.advance_bulk(
                            self.tables,
                            held,
                            self.visibility,
                            &mut self.memory.edits,
                        )
                    }
                };
                if !sent_any {
                    break;
                }
            }
        }
        self.channel.stream.finish_send(self.channel.tenancies.due(), transport, link);
        self.channel.budget.spend_on_stream(used(self));
    }
}
