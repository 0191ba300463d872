//! The Authority's state for one connected Owner. It lives outside rollback.

use std::{collections::VecDeque, time::Duration};

use super::{
    OwnerStats, budget::Budget, bulk::Bulk, coverage::Coverage, groups::Groups, inputs::Inputs,
    ledger::Ledger, priorities::Priorities, slot_set::SlotSet, tenancies::Tenancies,
};
use crate::{
    id::{Frame, OwnerId},
    transport::LinkId,
    wire::{Catalog, Slot, stream::Outbox},
    world::Payload,
};

#[derive(Debug)]
pub(super) struct Channel {
    pub(super) owner: OwnerId,
    pub(super) link: LinkId,
    pub(super) session: u8,
    pub(super) inputs: Inputs,
    pub(super) tenancies: Tenancies,
    /// Deaths that have committed and are not yet in the outbox: their frame, page and mask.
    pub(super) pending_despawns: Vec<(Frame, u32, u64)>,
    pub(super) outbox: Outbox,
    /// How many stream messages the Owner needs before it can use the next group.
    pub(super) gate: u64,
    pub(super) bulk: Bulk,
    /// Reliable messages, each with the horizon that commits whatever it refers to.
    pub(super) reliable: VecDeque<(Frame, Payload)>,
    pub(super) reliable_bytes: usize,
    pub(super) unreliable: Vec<Payload>,
    pub(super) loading: Loading,
    /// Whether the last send left both spawns and bulk waiting.
    pub(super) deferred: bool,
    /// Where the next spawn is looked for, so that no slot waits for ever.
    pub(super) spawn_from: u32,
    pub(super) ledger: Ledger,
    /// By table.
    pub(super) coverage: Vec<Coverage>,
    pub(super) groups: Groups,
    pub(super) budget: Budget,
    pub(super) priorities: Priorities,
    /// The table and slot where the last sweep ran out of allowance.
    pub(super) sweep_from: (usize, Slot),
    pub(super) last_packed: Duration,
    pub(super) stats: OwnerStats,
}

#[derive(Debug)]
pub(super) enum Loading {
    /// What the Owner sees is not known yet.
    Starting,
    /// What it saw when it joined.
    Streaming(SlotSet),
    Done,
}

impl Channel {
    pub(super) fn new(
        (owner, link, session): (OwnerId, LinkId, u8),
        catalog: &Catalog,
        budget: Budget,
    ) -> Self {
        Self {
            owner,
            link,
            session,
            inputs: Inputs::default(),
            tenancies: Tenancies::default(),
            pending_despawns: Vec::new(),
            outbox: Outbox::default(),
            gate: 0,
            bulk: Bulk::default(),
            reliable: VecDeque::new(),
            reliable_bytes: 0,
            unreliable: Vec::new(),
            loading: Loading::Starting,
            deferred: false,
            spawn_from: 0,
            ledger: Ledger::default(),
            coverage: catalog.public().iter().map(|table| Coverage::new(table.space)).collect(),
            groups: Groups::default(),
            budget,
            priorities: Priorities::default(),
            sweep_from: Default::default(),
            last_packed: Duration::ZERO,
            stats: OwnerStats::default(),
        }
    }

    /// Everything that waits for the stream.
    pub(super) fn backlog_bytes(&self) -> usize {
        self.outbox.waiting_bytes() + self.bulk.message_bytes + self.reliable_bytes
    }
}

/// The channels, by seat.
#[derive(Debug, Default)]
pub(super) struct Channels(pub(super) Vec<Option<Box<Channel>>>);

impl Channels {
    pub(super) fn get(&self, seat: u16) -> Option<&Channel> {
        self.0.get(usize::from(seat))?.as_deref()
    }

    pub(super) fn get_mut(&mut self, seat: u16) -> Option<&mut Channel> {
        self.0.get_mut(usize::from(seat))?.as_deref_mut()
    }

    pub(super) fn insert(&mut self, channel: Channel) {
        let seat = usize::from(channel.owner.seat());
        self.0.resize_with(self.0.len().max(seat + 1), || None);
        self.0[seat] = Some(Box::new(channel));
    }

    pub(super) fn remove(&mut self, seat: u16) -> Option<Box<Channel>> {
        self.0.get_mut(usize::from(seat))?.take()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.0.iter().flatten().map(|channel| &**channel)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        self.0.iter_mut().flatten().map(|channel| &mut **channel)
    }
}
