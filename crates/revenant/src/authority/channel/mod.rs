//! What is known of each connected Owner: what it holds, what it has acknowledged, what waits for
//! it, and how much it may be sent. None of it rolls back, since nothing sent can be taken back.

mod acks;
mod budget;
mod bulk;
mod coverage;
mod favourites;
mod groups;
mod messages;
mod sent;
mod stream;
mod tenancies;

use std::time::Duration;

pub(crate) use acks::Acks;
pub(crate) use budget::{Budget, SweepPosition};
pub(crate) use coverage::Held;
pub(crate) use favourites::Favourites;
pub(crate) use groups::SentGroups;
pub(crate) use messages::MessageQueue;
pub(crate) use stream::Stream;
pub(crate) use tenancies::{SpawnSet, Tenancies};

use super::{
    interest::{InterestListener, WatcherTable},
    lives::{Death, SlotSet},
    seats::BySeat,
    stats::OwnerStats,
};
use crate::{
    bits::{DecodeError, bit_of},
    id::{OwnerId, Seat},
    transport::LinkId,
    wire::{
        Catalog, Slot,
        handshake::Welcome,
        limits::{GROUP_BYTES_MAX, OUTBOX_BYTES_MAX},
        report::Report,
    },
};

/// Who is at the other end of a channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer {
    pub(crate) owner: OwnerId,
    pub(crate) link: LinkId,
    /// Tells this connection's datagrams from those of the seat's earlier ones.
    pub(crate) session: u8,
}

impl Peer {
    pub(crate) fn seat(self) -> Seat {
        Seat::of(self.owner)
    }
}

/// The Authority's state for one connection.
#[derive(Debug)]
pub(crate) struct Channel {
    peer: Peer,
    tenancies: Tenancies,
    acks: Acks,
    stream: Stream,
    messages: MessageQueue,
    groups: SentGroups,
    budget: Budget,
    favourites: Favourites,
    report_bytes: u64,
    datagrams_refused: u64,
}

/// A channel's parts, lent out for one send.
pub(crate) struct ChannelParts<'a> {
    pub(crate) peer: Peer,
    pub(crate) tenancies: &'a mut Tenancies,
    pub(crate) acks: &'a mut Acks,
    pub(crate) stream: &'a mut Stream,
    pub(crate) messages: &'a mut MessageQueue,
    pub(crate) groups: &'a mut SentGroups,
    pub(crate) budget: &'a mut Budget,
    pub(crate) favourites: &'a mut Favourites,
}

impl Channel {
    /// A channel whose first message is the welcome.
    pub(crate) fn new(link: LinkId, welcome: &Welcome, catalog: &Catalog, budget: Budget) -> Self {
        Self {
            peer: Peer { owner: welcome.key.owner, link, session: welcome.session },
            tenancies: Tenancies::default(),
            acks: Acks::new(catalog),
            stream: Stream::new(welcome),
            messages: MessageQueue::default(),
            groups: SentGroups::default(),
            budget,
            favourites: Favourites::default(),
            report_bytes: 0,
            datagrams_refused: 0,
        }
    }

    pub(crate) fn peer(&self) -> Peer {
        self.peer
    }

    pub(crate) fn acks(&self) -> &Acks {
        &self.acks
    }

    #[inline]
    pub(crate) fn parts(&mut self) -> ChannelParts<'_> {
        ChannelParts {
            peer: self.peer,
            tenancies: &mut self.tenancies,
            acks: &mut self.acks,
            stream: &mut self.stream,
            messages: &mut self.messages,
            groups: &mut self.groups,
            budget: &mut self.budget,
            favourites: &mut self.favourites,
        }
    }

    /// Fails if a report acknowledges what was never sent.
    pub(crate) fn check_report(&self, report: &Report) -> Result<(), DecodeError> {
        if !self.acks.has_sent(&report.stored) || report.applied > self.stream.messages() {
            return Err(DecodeError::Invalid("acknowledgement"));
        }
        Ok(())
    }

    /// Takes the acknowledgements in a report of this many bytes, which has been checked.
    pub(crate) fn take_report(&mut self, report: &Report, bytes: usize, now: Duration) {
        self.report_bytes += bytes as u64;
        self.acks.acknowledge(&report.stored, now);
        self.tenancies.confirm(report.applied);
        self.groups.acknowledge(report.group);
    }

    pub(crate) fn count_refused_datagram(&mut self) {
        self.datagrams_refused += 1;
    }

    /// Everything that waits for the stream.
    fn backlog_bytes(&self) -> usize {
        self.stream.waiting_bytes() + self.messages.reliable_bytes()
    }

    /// Fails, with the reason to end the link, if more is kept for this Owner than may be.
    pub(crate) fn check_limits(&self) -> Result<(), String> {
        if self.backlog_bytes() > OUTBOX_BYTES_MAX {
            Err(format!("the Owner is too slow: over {OUTBOX_BYTES_MAX} bytes wait for it"))
        } else if self.groups.is_too_large() {
            Err(format!("the Owner's Predicted entities are over {GROUP_BYTES_MAX} bytes"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn fill_stats(&self, stats: &mut OwnerStats) {
        stats.datagrams_refused = self.datagrams_refused;
        stats.messages_dropped = self.messages.dropped();
        stats.bytes_sent = self.budget.datagram_bytes() + self.stream.taken_bytes();
        stats.bytes_received = self.report_bytes;
        stats.entities = self.tenancies.held().len() as u64;
        stats.spawns_deferred = self.tenancies.due().len() as u64;
        stats.backlog_bytes = self.backlog_bytes() as u64;
        self.acks.fill_stats(stats);
    }
}

/// A channel for each connected Owner.
#[derive(Debug, Default)]
pub(crate) struct Channels {
    by_seat: BySeat<Box<Channel>>,
    /// Working memory: the deaths of one frame that every Owner may see.
    public_deaths: SlotSet,
}

impl Channels {
    pub(crate) fn get(&self, seat: Seat) -> Option<&Channel> {
        self.by_seat.get(seat).map(|channel| &**channel)
    }

    pub(crate) fn get_mut(&mut self, seat: Seat) -> Option<&mut Channel> {
        self.by_seat.get_mut(seat).map(|channel| &mut **channel)
    }

    /// The channel of this very Owner, and not of another who has its seat since.
    pub(crate) fn of_owner(&mut self, owner: OwnerId) -> Option<&mut Channel> {
        self.get_mut(Seat::of(owner)).filter(|channel| channel.peer.owner == owner)
    }

    pub(crate) fn insert(&mut self, channel: Channel) {
        debug_assert!(self.get(channel.peer.seat()).is_none(), "a seat has one connection");
        self.by_seat.insert(channel.peer.seat(), Box::new(channel));
    }

    pub(crate) fn remove(&mut self, seat: Seat) -> Option<Peer> {
        self.by_seat.remove(seat).map(|channel| channel.peer)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.by_seat.values().map(|channel| &**channel)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Channel> {
        self.by_seat.values_mut().map(|channel| &mut **channel)
    }

    /// How many seats there are up to the highest that has had a channel.
    pub(crate) fn seat_count(&self) -> usize {
        self.by_seat.places().len()
    }

    /// A place for each of those seats, to be shared out among threads.
    pub(crate) fn places_mut(&mut self) -> &mut [Option<Box<Channel>>] {
        self.by_seat.places_mut()
    }

    /// Phase 1 of a despawn: each channel that had one of the dead ends its tenancy.
    ///
    /// Those that everyone sees are gathered first, so that a channel takes them a page at a time.
    pub(crate) fn note_deaths(&mut self, deaths: &[Death], watchers: &WatcherTable) {
        for deaths in deaths.chunk_by(|a, b| a.frame == b.frame) {
            let frame = deaths[0].frame;
            for slot in deaths.iter().filter_map(|death| death.slot) {
                let Some(watchers) = watchers.of(slot) else { continue };
                if watchers.is_everyone() {
                    self.public_deaths.insert(slot);
                }
                for seat in watchers.listed() {
                    if let Some(channel) = self.by_seat.get_mut(seat) {
                        channel.tenancies.note_deaths(frame, slot.page(), bit_of(slot.0));
                    }
                }
            }
            if self.public_deaths.is_empty() {
                continue;
            }
            for channel in self.by_seat.values_mut() {
                for &(page, mask) in self.public_deaths.pages() {
                    channel.tenancies.note_deaths(frame, page, mask);
                }
            }
            self.public_deaths.clear();
        }
    }
}

impl InterestListener for Channels {
    fn come_into_view(&mut self, seat: Seat, slot: Slot) {
        if let Some(channel) = self.get_mut(seat) {
            channel.tenancies.come_into_view(slot.page(), bit_of(slot.0));
        }
    }

    fn come_into_view_of_all(&mut self, slots: &SlotSet) {
        if slots.is_empty() {
            return;
        }
        for channel in self.iter_mut() {
            for &(page, mask) in slots.pages() {
                channel.tenancies.come_into_view(page, mask);
            }
        }
    }

    fn go_out_of_view(&mut self, seat: Seat, slot: Slot, is_dead: bool) {
        match self.get_mut(seat) {
            Some(channel) if is_dead => channel.tenancies.conceal_death(slot),
            Some(channel) => channel.tenancies.go_out_of_view(slot),
            None => {}
        }
    }

    fn set_priority(&mut self, seat: Seat, slot: Slot, weight: f32) {
        if let Some(channel) = self.get_mut(seat) {
            channel.favourites.set(slot, weight);
        }
    }
}
