//! Reading what Owners send. A bad datagram is counted and changes nothing. A bad stream cannot be
//! read on, so it ends its link, alone.

use super::{Core, Notice};
use crate::{
    bits::{DecodeError, Reader},
    id::{Frame, OwnerId},
    transport::{Incoming, LinkId, Transport},
    wire::{
        handshake::read_frame,
        limits::{COMMANDS_PENDING_MAX, DATAGRAM_BYTES_MAX, HELLO_BYTES_MAX, UPSTREAM_BYTES_MAX},
        report::Upstream,
        stream::{Inbox, Kind},
    },
    world::{Payload, PayloadClass},
};

/// The most that one update takes from the transport, so that a flood cannot keep it from ending.
const INCOMING_MAX: usize = 1 << 18;
const TOO_FAST: &str = "the Owner sent more than the rate limit allows";

impl Core {
    pub(super) fn receive(&mut self, transport: &mut dyn Transport) {
        for _ in 0..INCOMING_MAX {
            let Some((link, incoming)) = transport.receive() else { break };
            if let Err(reason) = self.handle(link, incoming) {
                self.drop_link(link, &reason, transport);
            }
        }
    }

    /// An error is the reason to drop the link.
    fn handle(&mut self, id: LinkId, incoming: Incoming<'_>) -> Result<(), String> {
        let now = self.clock.now();
        let (bytes, is_stream) = match incoming {
            Incoming::Opened if self.links.open(id, now) => return Ok(()),
            Incoming::Opened => {
                let reason = "too many handshakes are under way; try again".to_owned();
                self.notices.push(Notice::Refused { reason: reason.clone() });
                return Err(reason);
            }
            Incoming::Closed(reason) => {
                self.lose_link(id, reason);
                return Ok(());
            }
            Incoming::Datagram(bytes) => (bytes, false),
            Incoming::Stream(bytes) => (bytes, true),
        };
        let Some(link) = self.links.get_mut(id) else { return Ok(()) };
        if !link.charge(bytes.len(), now) {
            return Err(TOO_FAST.to_owned());
        }
        if is_stream {
            let mut inbox = std::mem::take(&mut link.inbox);
            inbox.push(bytes);
            self.read_stream(id, &mut inbox)?;
            self.links
                .get_mut(id)
                .into_iter()
                .for_each(|link| std::mem::swap(&mut link.inbox, &mut inbox));
        } else if let Some(owner) = link.owner {
            let refused = self.read_datagram(id, owner, bytes).is_err();
            self.channels
                .get_mut(owner.seat())
                .into_iter()
                .for_each(|c| c.stats.datagrams_refused += u64::from(refused));
        }
        Ok(())
    }

    fn read_stream(&mut self, id: LinkId, inbox: &mut Inbox) -> Result<(), String> {
        let malformed =
            |error: DecodeError| format!("the Owner sent a message that cannot be read: {error}");
        while let Some(link) = self.links.get_mut(id) {
            let bytes_max =
                if link.owner.is_some() { UPSTREAM_BYTES_MAX + 32 } else { HELLO_BYTES_MAX };
            let Some(message) = inbox.pop(bytes_max).map_err(malformed)? else { break };
            if !link.charge(0, self.clock.now()) {
                return Err(TOO_FAST.to_owned());
            }
            match (Kind::split(message).map_err(malformed)?, link.owner) {
                ((Kind::Hello, body), None) => {
                    let owner = self.greet(id, body)?;
                    self.links.seat(id, owner, self.clock.now());
                }
                ((Kind::Message, body), Some(owner)) => {
                    let message =
                        self.read_payload(PayloadClass::Message, body).map_err(malformed)?;
                    self.take_message(owner, message);
                }
                ((Kind::Command, mut body), Some(owner)) => {
                    let stamp = read_frame(&mut body).map_err(malformed)?;
                    self.take_command(
                        owner,
                        stamp,
                        self.read_payload(PayloadClass::Command, body).map_err(malformed)?,
                    )?;
                }
                _ => return Err(malformed(DecodeError::Invalid("kind of message"))),
            }
        }
        Ok(())
    }

    fn read_payload(
        &self,
        class: PayloadClass,
        mut body: Reader<'_>,
    ) -> Result<Payload, DecodeError> {
        let payload = self.timeline.world.registry.read_payload(class, &mut body)?;
        body.finish().map(|()| payload)
    }

    fn take_message(&mut self, owner: OwnerId, mut message: Payload) {
        message.value.mask(|target| {
            let alive = self.timeline.world.may_be_named(target);
            let frame = self.timeline.present();
            self.notices.extend((!alive).then_some(Notice::StaleReference {
                owner,
                target,
                frame,
            }));
            alive
        });
        self.messages.push((owner, message));
    }

    fn take_command(
        &mut self,
        owner: OwnerId,
        stamp: Frame,
        command: Payload,
    ) -> Result<(), String> {
        let seat = self.timeline.seat(owner).ok_or("a spectator cannot give commands")?;
        if seat.commands_pending() >= COMMANDS_PENDING_MAX {
            return Err(format!("the Owner has more than {COMMANDS_PENDING_MAX} commands pending"));
        }
        let Some(channel) = self.channels.get_mut(owner.seat()) else { return Ok(()) };
        let time = (&mut self.timeline, &self.timing);
        let wrong = channel.inputs.take_command((owner, stamp, command), time, &mut channel.stats);
        self.note_wrong(wrong);
        Ok(())
    }

    fn read_datagram(
        &mut self,
        id: LinkId,
        owner: OwnerId,
        bytes: &[u8],
    ) -> Result<(), DecodeError> {
        if bytes.len() > DATAGRAM_BYTES_MAX {
            return Err(DecodeError::Invalid("length, which is over the limit"));
        }
        let Some(channel) = self.channels.get_mut(owner.seat()) else { return Ok(()) };
        let (report, now) = (&mut self.report, self.clock.now());
        if let Upstream::Message { number, payload } =
            report.read(bytes, channel.session, self.timeline.present())?
        {
            let message = self.read_payload(PayloadClass::Message, payload)?;
            if self.links.get_mut(id).is_some_and(|link| link.is_new_message(number)) {
                self.take_message(owner, message);
            }
            return Ok(());
        }
        if !channel.ledger.has_sent(&report.stored) || report.applied > channel.outbox.messages {
            return Err(DecodeError::Invalid("acknowledgement"));
        }
        let mut distinct = report.inputs.chunk_by(|a, b| a.bytes == b.bytes);
        if !distinct.all(|inputs| self.timeline.is_input(&inputs[0].bytes)) {
            return Err(DecodeError::Invalid("input"));
        }

        self.links.get_mut(id).into_iter().for_each(|link| link.heard = now);
        channel.stats.bytes_received += bytes.len() as u64;
        channel.inputs.note_report(report.number, self.clock.in_frames());
        channel.ledger.acknowledge(&report.stored, now, &mut channel.coverage);
        channel.tenancies.confirm(report.applied);
        channel.groups.acknowledge(report.group);
        if !report.inputs.is_empty() && self.timeline.seat(owner).is_some() {
            let wrong = channel.inputs.take(
                (owner, report),
                (&mut self.timeline, &self.timing),
                &mut channel.stats,
            );
            self.note_wrong(wrong);
        }
        Ok(())
    }

    /// However many inputs prove the past wrong, an update replays it once.
    fn note_wrong(&mut self, frame: Option<Frame>) {
        self.wrong_from = [self.wrong_from, frame].into_iter().flatten().min();
    }
}
