//! What goes on the stream in its own time: large values, reliable messages, and protocol 1's
//! large groups.
//!
//! They enter the outbox a chunk at a time, and only while the transport takes them, so a despawn
//! waits behind a few chunks at most.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::large::{EditCache, SentValues};
use crate::authority::{interest::OwnerVisibility, lives::SlotSet, values::Table};
use crate::wire::{
    Slot, TableId,
    lifecycle::LargeHead,
    limits::CHUNK_BYTES,
    stream::{Kind, Outbox},
    versions::Protocol,
};

/// The memory that is kept from one item for the next.
const BYTES_KEPT: usize = 16 << 10;

#[derive(Debug)]
enum Item {
    /// Encoded when its turn comes, so that only its newest state is sent.
    Value(TableId, Slot),
    /// A kind and a body.
    Message(Vec<u8>),
}

#[derive(Debug, Default)]
pub(super) struct Bulk {
    queue: VecDeque<Item>,
    queued_values: FxHashSet<(usize, Slot)>,
    /// The size of the messages in the queue.
    message_bytes: usize,
    /// The item that is going out, and how much of it has.
    current: Vec<u8>,
    sent: usize,
    /// Absent for protocol 1, which has no edits.
    values: Option<SentValues>,
}

impl Bulk {
    pub(super) fn new(protocol: Protocol) -> Self {
        Self { values: (protocol > Protocol::V1).then(SentValues::default), ..Self::default() }
    }

    /// Queues the value that a new tenancy starts with.
    pub(super) fn push_first_value(&mut self, table: TableId, slot: Slot) {
        if let Some(values) = &mut self.values {
            values.forget(table, slot);
        }
        self.push_value(table, slot);
    }

    pub(super) fn push_value(&mut self, table: TableId, slot: Slot) {
        if self.queued_values.insert((table.place(), slot)) {
            self.queue.push_back(Item::Value(table, slot));
        }
    }

    pub(super) fn push(&mut self, message: Vec<u8>) {
        self.message_bytes += message.len();
        self.queue.push_back(Item::Message(message));
    }

    pub(super) fn push_first(&mut self, message: Vec<u8>) {
        self.message_bytes += message.len();
        self.queue.push_front(Item::Message(message));
    }

    pub(super) fn has_queued(&self) -> bool {
        !self.queue.is_empty()
    }

    pub(super) fn message_bytes(&self) -> usize {
        self.message_bytes
    }

    /// Moves one chunk into the outbox, and returns whether there was one.
    pub(super) fn advance(
        &mut self,
        outbox: &mut Outbox,
        tables: &[Table],
        held: &SlotSet,
        visibility: OwnerVisibility<'_>,
        cache: &mut EditCache,
    ) -> bool {
        while self.sent == self.current.len() {
            self.sent = 0;
            self.current.clear();
            self.current.shrink_to(BYTES_KEPT);
            match self.queue.pop_front() {
                None => return false,
                Some(Item::Message(message)) => {
                    self.message_bytes -= message.len();
                    self.current = message;
                }
                Some(Item::Value(table, slot)) => {
                    self.queued_values.remove(&(table.place(), slot));
                    self.start_value(&tables[table.place()], slot, held, visibility, cache);
                    if let Some(values) = &mut self.values {
                        values.prune(tables, held);
                    }
                }
            }
        }
        let chunk = &self.current[self.sent..self.current.len().min(self.sent + CHUNK_BYTES)];
        self.sent += chunk.len();
        let is_last = self.sent == self.current.len();
        outbox.push(Kind::Chunk, &[&[u8::from(is_last)], chunk]);
        true
    }

    /// A value that is no longer large goes in datagrams, like any other change.
    fn start_value(
        &mut self,
        table: &Table,
        slot: Slot,
        held: &SlotSet,
        visibility: OwnerVisibility<'_>,
        cache: &mut EditCache,
    ) {
        let handle = slot.handle();
        let is_wanted = held.contains(slot) && visibility.sees_component(table.info(), slot);
        if !is_wanted || !table.large().contains(handle) {
            return;
        }
        if let Some(values) = &mut self.values {
            values.write(table, slot, visibility, cache, &mut self.current);
        } else {
            let head =
                LargeHead { table: table.info().id, handle: handle.0, snapshot: table.now() };
            self.current.push(Kind::LargeValue as u8);
            head.write(&mut self.current);
            visibility.put_value(table.value(handle), &mut self.current);
        }
    }
}
