//! Filling one Owner's stream: first what must go, then what its budget and its link have room for.

use super::{
    batches::{Batches, Source},
    channel::{Channel, Loading},
    interest::Gaze,
};
use crate::{
    game::Event,
    transport::Transport,
    wire::{lifecycle::write_event, snapshot::write_message_head, stream::Kind},
};

/// The most bytes of large values and messages in one send.
const BULK_BYTES_MAX: usize = 64 << 10;
/// A batch of events ends once it is this large.
const EVENT_BATCH_BYTES: usize = 4 << 10;

impl Channel {
    /// What goes into the outbox whatever the budget, and what the next group waits for: ends of
    /// tenancies before starts, and then events.
    pub(super) fn send_lifecycle(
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
        self.budget.spend_on_lifecycle((self.outbox.total_bytes - bytes) as usize);
    }

    /// What waits for room in the budget and in the transport.
    pub(super) fn send_deferrable(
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
        self.budget.spend_on_stream(used(self));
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
            if !self.budget.allows_message() {
                self.stats.messages_dropped += 1;
                continue;
            }
            body.clear();
            write_message_head(self.session, self.ledger.open(source.now, source.time), body);
            message.write(body, |target| gaze.may_follow(target));
            transport.send_datagram(self.link, body);
            self.budget.spend_on_message(body.len());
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
