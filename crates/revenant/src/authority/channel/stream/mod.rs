//! All that is on its way into one Owner's stream.

mod bulk;
mod large;

use self::bulk::Bulk;
pub(crate) use self::large::EditCache;
use super::tenancies::SpawnSet;
use crate::{
    authority::{interest::OwnerVisibility, lives::SlotSet, values::Table},
    transport::{LinkId, Transport},
    wire::{
        Slot, TableId,
        stream::{Kind, Outbox},
        versions::Protocol,
    },
};

/// How far the Owner has come in receiving the world that it joined.
#[derive(Debug)]
enum Loading {
    /// What it sees is not known yet.
    Starting,
    /// What it saw when it joined, and has not been sent.
    Streaming(SlotSet),
    Done,
}

#[derive(Debug)]
pub(crate) struct Stream {
    outbox: Outbox,
    bulk: Bulk,
    loading: Loading,
    /// Whether the last send left both spawns and bulk waiting.
    is_contended: bool,
}

impl Stream {
    pub(super) fn new(welcome: &[u8], protocol: Protocol) -> Self {
        let mut outbox = Outbox::default();
        outbox.push(Kind::Welcome, &[welcome]);
        Self { outbox, bulk: Bulk::new(protocol), loading: Loading::Starting, is_contended: false }
    }

    /// Appends a message, however full the transport is.
    pub(crate) fn push(&mut self, kind: Kind, body: &[u8]) {
        self.outbox.push(kind, &[body]);
    }

    /// Queues a kind and a body, to go out in chunks when there is room.
    pub(crate) fn push_bulk(&mut self, message: Vec<u8>) {
        self.bulk.push(message);
    }

    /// The same, ahead of all that has not begun to go out.
    pub(crate) fn push_bulk_first(&mut self, message: Vec<u8>) {
        self.bulk.push_first(message);
    }

    /// Queues a large value that a spawn has promised.
    pub(crate) fn push_first_large_value(&mut self, table: TableId, slot: Slot) {
        self.bulk.push_first_value(table, slot);
    }

    /// Queues a large value that has changed.
    pub(crate) fn push_large_value(&mut self, table: TableId, slot: Slot) {
        self.bulk.push_value(table, slot);
    }

    /// Moves one chunk of bulk into the outbox, and returns whether there was one.
    pub(crate) fn advance_bulk(
        &mut self,
        tables: &[Table],
        held: &SlotSet,
        visibility: OwnerVisibility<'_>,
        cache: &mut EditCache,
    ) -> bool {
        self.bulk.advance(&mut self.outbox, tables, held, visibility, cache)
    }

    /// How many messages have entered the outbox.
    pub(crate) fn messages(&self) -> u64 {
        self.outbox.pushed_messages()
    }

    /// How many bytes have entered the outbox.
    pub(crate) fn pushed_bytes(&self) -> u64 {
        self.outbox.pushed_bytes()
    }

    /// How many bytes the transport has taken.
    pub(super) fn taken_bytes(&self) -> u64 {
        self.outbox.pushed_bytes() - self.outbox.waiting_bytes() as u64
    }

    /// What has entered the outbox, and the transport has not taken.
    pub(super) fn outbox_bytes(&self) -> usize {
        self.outbox.waiting_bytes()
    }

    /// The size of the messages that have not begun to enter the outbox.
    pub(super) fn queued_bytes(&self) -> usize {
        self.bulk.message_bytes()
    }

    /// Whether there is room to push more, once the transport has been offered what has gathered.
    pub(crate) fn has_room(&mut self, transport: &mut dyn Transport, link: LinkId) -> bool {
        self.outbox.flush_if_long(transport, link)
    }

    /// Whether the last send left both spawns and bulk waiting.
    pub(crate) fn is_contended(&self) -> bool {
        self.is_contended
    }

    /// Ends a send, after which these slots are still due.
    pub(crate) fn finish_send(
        &mut self,
        due: &SlotSet,
        transport: &mut dyn Transport,
        link: LinkId,
    ) {
        self.is_contended = self.bulk.has_queued() && !due.is_empty();
        self.outbox.flush(transport, link);
    }

    /// At the first send, takes what is due as the world that the Owner has joined.
    pub(crate) fn begin_loading(&mut self, due: &SlotSet) {
        if let Loading::Starting = self.loading {
            self.loading = Loading::Streaming(due.clone());
        }
    }

    /// The next occupants of these slots are no part of the world that the Owner has joined.
    pub(crate) fn note_spawned(&mut self, spawned: SpawnSet) {
        if let Loading::Streaming(joined) = &mut self.loading {
            joined.remove_mask(spawned.page, spawned.mask);
        }
    }

    /// Once none of that world is due, queues the message that says so behind its large values.
    ///
    /// An Owner that returns cannot tell by itself whether what this world lacks has died or is hidden.
    pub(crate) fn finish_loading(
        &mut self,
        due: &SlotSet,
        is_any_hidden: impl FnOnce() -> Option<bool>,
    ) {
        let Loading::Streaming(joined) = &self.loading else { return };
        // The highest slots are spawned last, so looking from there ends soonest.
        if joined.pages().iter().rev().all(|&(page, mask)| due.mask(page) & mask == 0) {
            let mut message: Vec<u8> = vec![Kind::Loaded as u8];
            if let Some(is_any_hidden) = is_any_hidden() {
                message.push(is_any_hidden.into());
            }
            self.bulk.push(message);
            self.loading = Loading::Done;
        }
    }
}
