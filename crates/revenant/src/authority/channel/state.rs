//! The Authority's state for one connection, and what each report does to it.

use std::time::Duration;

use super::{
    acks::Acks,
    budget::Budget,
    favourites::Favourites,
    group::{GroupEntities, GroupState, PlayerGroup, RelayState, SeatState, Transfers},
    messages::{MESSAGE_OVERHEAD_BYTES, MessageQueue},
    models::HeldModels,
    monitor::Monitor,
    stream::Stream,
    tenancies::Tenancies,
};
use crate::{
    authority::{protocol_1, stats::OwnerStats, time::Simulation},
    bits::DecodeError,
    health::{self, LinkHealth, Progress, Trouble, TroubleChange},
    id::{Frame, OwnerId, Seat},
    transport::{Cause, LinkId},
    wire::{
        Catalog,
        closing::Closing,
        feedback::LinkStatus,
        group::RECORD_OVERHEAD_BYTES,
        handshake::Welcome,
        limits::{GROUP_BYTES_MAX, OUTBOX_BYTES_MAX},
        report::Report,
        versions::Protocol,
    },
};

/// Who is at the other end of a channel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peer {
    pub(crate) owner: OwnerId,
    pub(crate) link: LinkId,
    pub(crate) protocol: Protocol,
    /// Tells this connection's datagrams from those of the seat's earlier ones.
    pub(crate) session: u8,
    /// No group is of an earlier frame.
    pub(crate) first_frame: Frame,
}

impl Peer {
    pub(crate) fn seat(self) -> Seat {
        Seat::of(self.owner)
    }
}

#[derive(Debug)]
pub(crate) struct Channel {
    peer: Peer,
    tenancies: Tenancies,
    acks: Acks,
    stream: Stream,
    messages: MessageQueue,
    groups: GroupState,
    budget: Budget,
    favourites: Favourites,
    models: HeldModels,
    monitor: Monitor,
    /// How many bytes the transport had taken of the stream at the last report, if more were waiting.
    taken_while_backed_up: Option<u64>,
    /// How many bytes of the Owner's stream have arrived.
    stream_bytes_received: u64,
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
    pub(crate) groups: &'a mut GroupState,
    pub(crate) budget: &'a mut Budget,
    pub(crate) favourites: &'a mut Favourites,
    pub(crate) models: &'a mut HeldModels,
}

impl Channel {
    /// A channel whose first message is the welcome.
    pub(crate) fn new(
        link: LinkId,
        protocol: Protocol,
        welcome: &Welcome,
        catalog: &Catalog,
        budget: Budget,
        now: Duration,
    ) -> Self {
        let mut body: Vec<u8> = Vec::new();
        match protocol {
            Protocol::V1 => protocol_1::write_welcome(welcome, &mut body),
            Protocol::V2 => welcome.write(&mut body),
        }
        let groups = match protocol {
            _ if welcome.spectator => GroupState::Spectator,
            Protocol::V1 => GroupState::Protocol1(Box::default()),
            Protocol::V2 => GroupState::Player(Box::new(PlayerGroup {
                entities: GroupEntities::default(),
                seat_state: SeatState::default(),
                relays: RelayState::default(),
                transfers: Transfers::new(now),
            })),
        };
        let owner = welcome.key.owner;
        Self {
            peer: Peer {
                owner,
                link,
                protocol,
                session: welcome.session,
                first_frame: welcome.frame,
            },
            tenancies: Tenancies::default(),
            acks: Acks::new(catalog),
            stream: Stream::new(&body, protocol),
            messages: MessageQueue::default(),
            groups,
            budget,
            favourites: Favourites::default(),
            models: HeldModels::default(),
            monitor: Monitor::new(now),
            taken_while_backed_up: None,
            stream_bytes_received: 0,
            report_bytes: 0,
            datagrams_refused: 0,
        }
    }

    #[inline]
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
            models: &mut self.models,
        }
    }

    /// The entities in the Owner's group, if that carries their births and deaths.
    pub(crate) fn group_entities_mut(&mut self) -> Option<&mut GroupEntities> {
        match &mut self.groups {
            GroupState::Player(group) => Some(&mut group.entities),
            GroupState::Spectator | GroupState::Protocol1(_) => None,
        }
    }

    /// Whether the Owner is known to have all that was put on its stream.
    pub(crate) fn is_stream_confirmed(&self) -> bool {
        self.monitor.messages_confirmed() >= self.stream.messages()
            && self.stream.queued_bytes() == 0
    }

    /// Fails if a report acknowledges what was never sent, or is not of this Owner's protocol.
    pub(crate) fn check_report(&self, report: &Report) -> Result<(), DecodeError> {
        if !self.acks.has_sent(&report.stored) || report.applied > self.stream.messages() {
            return Err(DecodeError::Invalid("acknowledgement"));
        }
        match self.peer.protocol {
            Protocol::V1 => protocol_1::check_report(report),
            Protocol::V2 => Ok(()),
        }
    }

    /// Takes the acknowledgements in a report of this many bytes, which has been checked.
    pub(crate) fn take_report(&mut self, report: &Report, bytes: usize, simulation: &Simulation) {
        let now = simulation.now();
        self.report_bytes += bytes as u64;
        self.tenancies.confirm(report.applied);
        self.models.confirm(report.applied);
        let has_stream_advanced = self.monitor.note_stream(report, self.stream.messages(), now);
        if self.peer.protocol == Protocol::V1 {
            self.watch_transport(now);
        }

        let has_new_acks = self.acks.acknowledge(&report.stored, now);
        let has_state_advanced = match &mut self.groups {
            GroupState::Spectator => has_new_acks,
            GroupState::Protocol1(groups) => {
                groups.acknowledge(report.group);
                has_new_acks
            }
            GroupState::Player(group) => {
                let PlayerGroup { entities, transfers, .. } = &mut **group;
                let (sent_at, round_trip) = (self.acks.newest_sent_at(), self.acks.round_trip());
                let has_new_parts =
                    transfers.acknowledge_parts(&report.stored, sent_at, round_trip);
                let has_new_group = transfers.acknowledge_group(report.group, now);
                entities.acknowledge(report.applied, transfers.acknowledged());
                // A group may wait for the stream, or in a pause for an input that is delayed.
                let is_excused = !transfers.is_any_outstanding()
                    || (entities.gate() > 0 && has_stream_advanced)
                    || simulation.is_paused();
                has_new_parts || has_new_group || (has_new_acks && is_excused)
            }
        };
        self.monitor.note_state(Progress::made_if(has_state_advanced), now);
    }

    fn watch_transport(&mut self, now: Duration) {
        let taken = self.stream.taken_bytes();
        if self.taken_while_backed_up.is_some_and(|before| taken > before) {
            self.monitor.note_stream_drained(now);
        }
        self.taken_while_backed_up = (self.stream.outbox_bytes() > 0).then_some(taken);
    }

    pub(crate) fn count_refused_datagram(&mut self) {
        self.datagrams_refused += 1;
    }

    /// Notes how many bytes of the Owner's stream have arrived in all.
    pub(crate) fn note_stream_received(&mut self, bytes: u64) {
        self.stream_bytes_received = bytes;
    }

    /// The reliable messages that have not begun to go out.
    fn message_bytes(&self) -> usize {
        self.stream.queued_bytes() + self.messages.reliable_bytes()
    }

    /// Whether a reliable message of this size may be queued.
    pub(crate) fn has_room_for_message(&self, bytes: usize) -> bool {
        self.message_bytes() + bytes + MESSAGE_OVERHEAD_BYTES <= OUTBOX_BYTES_MAX
    }

    fn predicted_bytes(&self) -> usize {
        match &self.groups {
            GroupState::Spectator => 0,
            GroupState::Player(group) => group.entities.size_bytes(),
            GroupState::Protocol1(groups) => groups.size_bytes(),
        }
    }

    /// What the deaths of Predicted entities count for, while they wait for the Owner.
    fn departure_bytes(&self) -> usize {
        match &self.groups {
            GroupState::Player(group) => group.entities.count_departed() * RECORD_OVERHEAD_BYTES,
            GroupState::Spectator | GroupState::Protocol1(_) => 0,
        }
    }

    fn is_overloaded(&self) -> bool {
        matches!(&self.groups, GroupState::Player(group) if group.transfers.is_overloaded())
    }

    /// How long it may take to hear that something has arrived, if nothing is lost.
    fn answer_time(&self, simulation: &Simulation) -> Duration {
        self.acks.round_trip() + simulation.timing().send_time()
    }

    pub(crate) fn health(&self, simulation: &Simulation) -> LinkHealth {
        let inputs = simulation.input_status(self.peer.seat());
        let silence = self.monitor.silence(simulation.now());
        let trouble = if health::is_silent(
            silence.saturating_sub(self.first_report_time()),
            simulation.timing().frame_time,
        ) {
            Some(Trouble::Silent)
        } else if self.monitor.is_stalled(self.answer_time(simulation)) {
            Some(Trouble::Stalled)
        } else if inputs.is_some_and(|inputs| inputs.are_lost) {
            Some(Trouble::InputsLost)
        } else {
            self.is_overloaded().then_some(Trouble::PredictedStateTooFast)
        };
        LinkHealth {
            round_trip: self.acks.round_trip(),
            loss: self.acks.loss(),
            inputs_counted: inputs.map_or(1.0, |inputs| inputs.counted),
            silence,
            trouble,
        }
    }

    /// The first report takes a round trip, whose length is not known yet.
    fn first_report_time(&self) -> Duration {
        if self.report_bytes == 0 { Duration::from_secs(2) } else { Duration::ZERO }
    }

    /// What the user has to be told of this link's trouble.
    pub(crate) fn take_trouble_change(&mut self, simulation: &Simulation) -> Option<TroubleChange> {
        let trouble = self.health(simulation).trouble;
        self.monitor.report(trouble)
    }

    /// The link's status, if this snapshot is to carry it.
    pub(crate) fn take_status(&mut self, simulation: &Simulation) -> Option<LinkStatus> {
        let now = simulation.now();
        let is_sent = self.peer.protocol > Protocol::V1 && self.budget.allows_snapshot(now);
        if !is_sent || !self.monitor.take_status_turn(now) {
            return None;
        }
        let inputs = simulation.input_status(self.peer.seat())?;
        Some(LinkStatus {
            commands: inputs.commands,
            stream_bytes: self.stream_bytes_received,
            loss: self.acks.loss(),
            inputs_counted: inputs.counted,
            is_stalled: self.monitor.is_downstream_stalled(self.answer_time(simulation)),
            are_inputs_lost: inputs.are_lost,
            is_predicted_state_too_fast: self.is_overloaded(),
        })
    }

    /// Why to end the link of an Owner for whom too much is waiting.
    pub(crate) fn too_slow() -> Closing {
        let reason = format!("the Owner is too slow: over {OUTBOX_BYTES_MAX} bytes wait for it");
        Closing::new(Cause::TooSlow, reason)
    }

    /// Fails if the link must end: it has stalled, or more is kept for it than may be.
    pub(crate) fn check(&self, simulation: &Simulation) -> Result<(), Closing> {
        let timeout = simulation.timing().timeout;
        if self.stream.outbox_bytes() + self.departure_bytes() > OUTBOX_BYTES_MAX {
            Err(Self::too_slow())
        } else if self.predicted_bytes() > GROUP_BYTES_MAX {
            let reason = format!("the Owner's Predicted entities are over {GROUP_BYTES_MAX} bytes");
            Err(Closing::new(Cause::OverLimit, reason))
        } else if let Some(what) = self.monitor.timed_out(timeout, self.answer_time(simulation)) {
            Err(Closing::new(Cause::Stalled, format!("{what} made no progress for {timeout:?}")))
        } else {
            Ok(())
        }
    }

    pub(crate) fn fill_stats(&self, stats: &mut OwnerStats) {
        let only_in_group = match &self.groups {
            GroupState::Player(group) => group.entities.count_without_tenancy(),
            GroupState::Spectator | GroupState::Protocol1(_) => 0,
        };
        stats.datagrams_refused = self.datagrams_refused;
        stats.messages_dropped = self.messages.dropped();
        stats.bytes_sent = self.budget.datagram_bytes() + self.stream.taken_bytes();
        stats.bytes_received = self.report_bytes;
        stats.entities = (self.tenancies.held().len() + only_in_group) as u64;
        stats.spawns_deferred = self.tenancies.due().len() as u64;
        stats.predicted_bytes = self.predicted_bytes() as u64;
        stats.backlog_bytes = (self.stream.outbox_bytes() + self.message_bytes()) as u64;
        self.acks.fill_stats(stats);
    }
}
