//! Reading what Owners send. A bad datagram is counted and changes nothing. A bad stream cannot be
//! read on, so it ends its link, alone.

use std::net::SocketAddr;

use super::{
    admission::Admission,
    links::Link,
    roster::{LinkNews, OtherParts, Roster, report_refusal},
};
use crate::{
    authority::{notice::Notice, protocol_1, time::TooManyCommands},
    bits::{DecodeError, Put, Reader},
    evolution::Payloads,
    id::{OwnerId, Seat},
    transport::{Cause, Incoming, LinkId, Transport},
    wire::{
        closing::Closing,
        command::Command,
        limits::{
            COMMANDS_PENDING_MAX, DATAGRAM_BYTES_MAX, HELLO_BYTES_MAX, INPUT_BYTES_MAX,
            UPSTREAM_BYTES_MAX,
        },
        report::{Report, Upstream},
        stream::{Inbox, Kind},
        versions::Protocol,
        writes::{self, StampedWrite},
    },
    world::{Payload, PayloadClass},
};

/// The most that one update takes from the transport, so that a flood cannot keep it from ending.
const INCOMING_MAX: usize = 1 << 18;
/// What a stream message may take beside its value.
const FRAMING_BYTES_MAX: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Receiver {
    /// The game's messages that arrived in the last update.
    messages: Vec<(OwnerId, Payload)>,
    // Kept for their capacity.
    report: Report,
    commands: Vec<Command>,
    writes: Vec<StampedWrite>,
}

impl Receiver {
    pub(super) fn messages(&self) -> &[(OwnerId, Payload)] {
        &self.messages
    }

    pub(super) fn begin_update(&mut self) {
        self.messages.clear();
    }

    pub(super) fn receive(
        &mut self,
        roster: &mut Roster,
        admission: &mut Admission,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        for _ in 0..INCOMING_MAX {
            let Some((link, incoming)) = transport.receive() else { break };
            let handled = match incoming {
                Incoming::Opened => open(link, transport.peer_address(link), roster, parts),
                Incoming::Closed(text) => {
                    let text = text.to_owned();
                    roster.lose_link(link, &text, transport.close_cause(link), parts);
                    Ok(())
                }
                Incoming::Datagram(bytes) => self.take_datagram(link, bytes, roster, parts),
                Incoming::Stream(bytes) => self.take_stream(link, bytes, roster, admission, parts),
            };
            if let Err(closing) = handled {
                roster.drop_link(link, closing, parts, transport);
            }
        }
    }

    /// An error is the reason to drop the link.
    fn take_stream(
        &mut self,
        id: LinkId,
        bytes: &[u8],
        roster: &mut Roster,
        admission: &mut Admission,
        parts: &mut OtherParts<'_>,
    ) -> Result<(), Closing> {
        let Some(link) = roster.links_mut().get_mut(id) else { return Ok(()) };
        let now = parts.simulation.now();
        link.charge_stream(bytes.len(), now)?;
        // A hello changes the roster, so the inbox is taken out of it while its messages are read.
        let mut inbox: Inbox = std::mem::take(link.inbox());
        inbox.push(bytes);
        while let Some(link) = roster.links_mut().get_mut(id) {
            let bytes_max = match link.owner() {
                Some(_) => UPSTREAM_BYTES_MAX + FRAMING_BYTES_MAX,
                None => HELLO_BYTES_MAX,
            };
            let Some(message) = inbox.pop(bytes_max).map_err(malformed)? else {
                *link.inbox() = inbox;
                if let Some(channel) = link.owner().and_then(|owner| parts.channels.of_owner(owner))
                {
                    channel.note_stream_received(link.stream_bytes());
                }
                break;
            };
            link.charge_stream(0, now)?;
            let (kind, body) = Kind::split(message).map_err(malformed)?;
            match (kind, link.owner()) {
                (Kind::Hello, None) if !link.is_waiting() => {
                    admission.greet(id, body, roster, parts)?
                }
                (Kind::Command, Some(owner)) => take_command(owner, link, body, parts)?,
                (Kind::Message, Some(owner)) => {
                    let message = read_message(link, body, parts);
                    self.take_message(owner, message.map_err(malformed)?, parts);
                }
                (Kind::Probe, None) if !link.is_waiting() => {
                    link.forget_stream_bytes();
                    let mut term: Vec<u8> = Vec::new();
                    term.put_varint(parts.lineage.term);
                    roster.links_mut().answer(id, Kind::Probe, &term)?;
                }
                (Kind::Standby, None) if link.is_standbys() || !link.is_waiting() => {
                    roster.news().push(LinkNews::FromStandby(id, body.rest().to_vec()));
                }
                _ => return Err(malformed(DecodeError::Invalid("kind of message"))),
            }
        }
        Ok(())
    }

    /// Keeps a message for the game, with `NONE` for each reference that names no living entity.
    fn take_message(&mut self, owner: OwnerId, mut message: Payload, parts: &mut OtherParts<'_>) {
        let timeline = parts.simulation.timeline();
        message.value.mask(|target| {
            let is_alive = timeline.world.may_be_named(target);
            if !is_alive {
                parts.notices.push(Notice::StaleReference {
                    owner,
                    target,
                    frame: timeline.present(),
                });
            }
            is_alive
        });
        self.messages.push((owner, message));
    }

    /// An error is the reason to drop the link.
    fn take_datagram(
        &mut self,
        id: LinkId,
        bytes: &[u8],
        roster: &mut Roster,
        parts: &mut OtherParts<'_>,
    ) -> Result<(), Closing> {
        let Some(link) = roster.links_mut().get_mut(id) else { return Ok(()) };
        link.charge_datagram(bytes.len(), parts.simulation.now())?;
        let Some(owner) = link.owner() else { return Ok(()) };
        if let Err(error) = self.read_datagram(link, owner, bytes, parts) {
            tracing::debug!(%owner, %error, "a datagram is refused");
            if let Some(channel) = parts.channels.of_owner(owner) {
                channel.count_refused_datagram();
            }
        }
        Ok(())
    }

    fn read_datagram(
        &mut self,
        link: &mut Link,
        owner: OwnerId,
        bytes: &[u8],
        parts: &mut OtherParts<'_>,
    ) -> Result<(), DecodeError> {
        if bytes.len() > DATAGRAM_BYTES_MAX {
            return Err(DecodeError::Invalid("length, which is over the limit"));
        }
        let Some(channel) = parts.channels.of_owner(owner) else { return Ok(()) };
        let timeline = parts.simulation.timeline();
        let peer = channel.peer();
        let read = self.report.read(bytes, peer.session, peer.protocol, timeline.present())?;
        if let Upstream::Message { number, payload } = read {
            let message = read_message(link, payload, parts)?;
            if link.is_new_message(number) {
                self.take_message(owner, message, parts);
            }
            return Ok(());
        }

        channel.check_report(&self.report)?;
        let dialect = link.dialect();
        if let Some(dialect) = dialect {
            for input in &mut self.report.inputs {
                dialect.translate_input(&mut input.bytes)?;
                if input.bytes.len() > INPUT_BYTES_MAX {
                    return Err(DecodeError::Invalid("input"));
                }
            }
        }
        let mut distinct = self.report.inputs.chunk_by(|a, b| a.bytes == b.bytes);
        if !distinct.all(|inputs| timeline.is_input(&inputs[0].bytes)) {
            return Err(DecodeError::Invalid("input"));
        }
        self.commands.clear();
        let mut commands = Reader::new(&self.report.command_bytes);
        while !commands.is_empty() {
            let command = Command::read(
                &mut commands,
                Payloads { registry: &timeline.world.registry, dialect },
            )?;
            let is_allowed =
                parts.simulation.check_command(Seat::of(owner), command.number).is_ok();
            if !is_allowed || timeline.seat(owner).is_none() {
                return Err(DecodeError::Invalid("command"));
            }
            self.commands.push(command);
        }

        writes::read(
            &self.report.write_bytes,
            self.report.newest,
            &timeline.world,
            dialect,
            &mut self.writes,
        )?;

        link.note_heard(parts.simulation.now());
        channel.take_report(&self.report, bytes.len(), parts.simulation);
        for command in self.commands.drain(..) {
            parts.simulation.take_command(Seat::of(owner), command);
        }
        parts.simulation.take_report(Seat::of(owner), &mut self.report, &mut self.writes);
        Ok(())
    }
}

fn open(
    link: LinkId,
    address: Option<SocketAddr>,
    roster: &mut Roster,
    parts: &mut OtherParts<'_>,
) -> Result<(), Closing> {
    if roster.links_mut().open(
        link,
        address,
        parts.simulation.now(),
        parts.simulation.timing().timeout,
    ) {
        return Ok(());
    }
    let closing = Closing::new(Cause::Busy, "too many handshakes are under way; try again");
    report_refusal(closing.clone(), parts);
    Err(closing)
}

/// Takes a command from the stream.
fn take_command(
    owner: OwnerId,
    link: &Link,
    mut body: Reader<'_>,
    parts: &mut OtherParts<'_>,
) -> Result<(), Closing> {
    let seat = Seat::of(owner);
    let simulation = &mut *parts.simulation;
    let payloads = Payloads { registry: &simulation.world().registry, dialect: link.dialect() };
    let is_numbered = link.protocol() != Some(Protocol::V1);
    let command = if is_numbered {
        Command::read(&mut body, payloads)
    } else {
        let taken = simulation.input_status(seat).map_or(0, |status| status.commands);
        protocol_1::read_command(taken, &mut body, payloads)
    };
    let command = command.and_then(|command| body.finish().map(|()| command)).map_err(malformed)?;

    let Some(log) = simulation.timeline().seat(owner) else {
        return Err(Closing::new(Cause::Malformed, "a spectator cannot give commands"));
    };
    // Without numbers there are no acknowledgements to hold back, so a command cannot wait for room.
    let has_room = is_numbered || log.commands_pending() < COMMANDS_PENDING_MAX;
    if !has_room || simulation.check_command(seat, command.number) == Err(TooManyCommands) {
        let reason = format!("the Owner has more than {COMMANDS_PENDING_MAX} commands pending");
        return Err(Closing::new(Cause::TooFast, reason));
    }
    simulation.take_command(seat, command);
    Ok(())
}

fn read_message(
    link: &Link,
    mut body: Reader<'_>,
    parts: &OtherParts<'_>,
) -> Result<Payload, DecodeError> {
    let payloads =
        Payloads { registry: &parts.simulation.world().registry, dialect: link.dialect() };
    let payload = payloads.read(PayloadClass::Message, &mut body)?;
    body.finish()?;
    Ok(payload)
}

fn malformed(error: DecodeError) -> Closing {
    Closing::new(Cause::Malformed, format!("the Owner sent a message that cannot be read: {error}"))
}
