//! Reading what Owners send. A bad datagram is counted and changes nothing. A bad stream cannot be
//! read on, so it ends its link, alone.

use super::{
    admission::Admission,
    links::Link,
    roster::{OtherParts, Roster},
};
use crate::{
    authority::notice::Notice,
    bits::{DecodeError, Reader},
    id::{OwnerId, Seat},
    transport::{Incoming, LinkId, Transport},
    wire::{
        handshake::read_frame,
        limits::{COMMANDS_PENDING_MAX, DATAGRAM_BYTES_MAX, HELLO_BYTES_MAX, UPSTREAM_BYTES_MAX},
        report::{Report, Upstream},
        stream::{Inbox, Kind},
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
    /// Kept for its capacity.
    report: Report,
}

impl Receiver {
    pub(super) fn messages(&self) -> &[(OwnerId, Payload)] {
        &self.messages
    }

    pub(super) fn receive(
        &mut self,
        roster: &mut Roster,
        admission: &mut Admission,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        self.messages.clear();
        for _ in 0..INCOMING_MAX {
            let Some((link, incoming)) = transport.receive() else { break };
            let handled = match incoming {
                Incoming::Opened => open(link, roster, parts),
                Incoming::Closed(reason) => {
                    roster.lose_link(link, reason, parts);
                    Ok(())
                }
                Incoming::Datagram(bytes) => self.take_datagram(link, bytes, roster, parts),
                Incoming::Stream(bytes) => self.take_stream(link, bytes, roster, admission, parts),
            };
            if let Err(reason) = handled {
                roster.drop_link(link, &reason, parts, transport);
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
    ) -> Result<(), String> {
        let Some(link) = roster.links_mut().get_mut(id) else { return Ok(()) };
        charge(link, bytes.len(), parts)?;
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
                break;
            };
            charge(link, 0, parts)?;
            let (kind, body) = Kind::split(message).map_err(malformed)?;
            match (kind, link.owner()) {
                (Kind::Hello, None) => admission.greet(id, body, roster, parts)?,
                (Kind::Command, Some(owner)) => take_command(owner, body, parts)?,
                (Kind::Message, Some(owner)) => {
                    let message = read_payload(PayloadClass::Message, body, parts);
                    self.take_message(owner, message.map_err(malformed)?, parts);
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
    ) -> Result<(), String> {
        let Some(link) = roster.links_mut().get_mut(id) else { return Ok(()) };
        charge(link, bytes.len(), parts)?;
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
        let read = self.report.read(bytes, channel.peer().session, timeline.present())?;
        if let Upstream::Message { number, payload } = read {
            let message = read_payload(PayloadClass::Message, payload, parts)?;
            if link.is_new_message(number) {
                self.take_message(owner, message, parts);
            }
            return Ok(());
        }

        channel.check_report(&self.report)?;
        let mut distinct = self.report.inputs.chunk_by(|a, b| a.bytes == b.bytes);
        if !distinct.all(|inputs| timeline.is_input(&inputs[0].bytes)) {
            return Err(DecodeError::Invalid("input"));
        }
        let now = parts.simulation.now();
        link.note_heard(now);
        channel.take_report(&self.report, bytes.len(), now);
        parts.simulation.take_report(Seat::of(owner), &mut self.report);
        Ok(())
    }
}

fn open(link: LinkId, roster: &mut Roster, parts: &mut OtherParts<'_>) -> Result<(), String> {
    if roster.links_mut().open(link, parts.simulation.now()) {
        return Ok(());
    }
    let reason = "too many handshakes are under way; try again".to_owned();
    parts.notices.push(Notice::Refused { reason: reason.clone() });
    Err(reason)
}

fn charge(link: &mut Link, bytes: usize, parts: &OtherParts<'_>) -> Result<(), String> {
    if link.charge(bytes, parts.simulation.now()) {
        Ok(())
    } else {
        Err("the Owner sent more than the rate limit allows".to_owned())
    }
}

fn take_command(
    owner: OwnerId,
    mut body: Reader<'_>,
    parts: &mut OtherParts<'_>,
) -> Result<(), String> {
    let stamp = read_frame(&mut body).map_err(malformed)?;
    let command = read_payload(PayloadClass::Command, body, parts).map_err(malformed)?;
    let log = parts.simulation.timeline().seat(owner).ok_or("a spectator cannot give commands")?;
    if log.commands_pending() >= COMMANDS_PENDING_MAX {
        return Err(format!("the Owner has more than {COMMANDS_PENDING_MAX} commands pending"));
    }
    parts.simulation.take_command(Seat::of(owner), stamp, command);
    Ok(())
}

fn read_payload(
    class: PayloadClass,
    mut body: Reader<'_>,
    parts: &OtherParts<'_>,
) -> Result<Payload, DecodeError> {
    let payload = parts.simulation.world().registry.read_payload(class, &mut body)?;
    body.finish()?;
    Ok(payload)
}

fn malformed(error: DecodeError) -> String {
    format!("the Owner sent a message that cannot be read: {error}")
}
