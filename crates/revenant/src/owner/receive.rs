//! Reading what the Authority sends. A bad datagram is counted and changes nothing. A bad stream
//! cannot be read on, so it ends the link.

use super::{Core, apply::Origin};
use crate::{
    bits::{DecodeError, Reader},
    game::Event,
    id::Seat,
    transport::{Incoming, LinkId, Transport},
    wire::{
        SnapshotNumber, Space,
        lifecycle::read_event,
        limits::{DATAGRAM_BYTES_MAX, DOWNSTREAM_BYTES_MAX, GROUP_BYTES_MAX},
        snapshot::Datagram,
        stream::Kind,
    },
    world::PayloadClass,
};

/// The most that one update takes from the transport, so that a flood cannot keep it from ending.
const INCOMING_MAX: usize = 1 << 16;

impl Core {
    pub(super) fn receive(&mut self, transport: &mut dyn Transport) {
        for _ in 0..INCOMING_MAX {
            let Some((link, incoming)) = transport.receive() else { break };
            if let Err(reason) = self.handle(link, incoming) {
                transport.close(link, &reason);
                self.lose_link(&reason);
            }
        }
        if let Some(link) = self.link.filter(|_| self.now - self.heard > self.settings.timeout) {
            let reason = format!("the Authority was silent for {:?}", self.settings.timeout);
            transport.close(link, &reason);
            self.lose_link(&reason);
        }
    }

    /// An error is the reason to end the link.
    fn handle(&mut self, link: LinkId, incoming: Incoming<'_>) -> Result<(), String> {
        match incoming {
            Incoming::Opened => self.open(link),
            Incoming::Closed(reason) if self.link.is_none_or(|ours| ours == link) => {
                self.lose_link(reason)
            }
            _ if self.link != Some(link) => {}
            Incoming::Closed(_) => {}
            Incoming::Datagram(bytes) => {
                let refused = self.read_datagram(bytes).is_err();
                self.stats.datagrams_refused += u64::from(refused);
            }
            Incoming::Stream(bytes) => {
                let mut inbox = std::mem::take(&mut self.inbox);
                inbox.push(bytes);
                self.heard = self.now;
                while let Some(message) = inbox.pop(DOWNSTREAM_BYTES_MAX).map_err(malformed)? {
                    match (Kind::split(message).map_err(malformed)?, &self.session) {
                        ((Kind::Welcome, body), None) => self.read_welcome(body)?,
                        ((kind, body), Some(_)) => {
                            self.read_message(kind, body).map_err(malformed)?
                        }
                        (_, None) => return Err(malformed(DecodeError::Invalid("first message"))),
                    }
                    self.session.iter_mut().for_each(|session| session.messages_applied += 1);
                }
                self.inbox = inbox;
            }
        }
        Ok(())
    }

    fn read_message(&mut self, kind: Kind, mut body: Reader<'_>) -> Result<(), DecodeError> {
        match kind {
            Kind::EntitySpawn => self.read_spawns(Space::Entities, body),
            Kind::ConstructSpawn => self.read_spawns(Space::Constructs, body),
            Kind::LastValues => self.read_last_values(body),
            Kind::EntityDestroy => self.read_destroys(Space::Entities, body),
            Kind::ConstructDestroy => self.read_destroys(Space::Constructs, body),
            Kind::Events => {
                let registry = &self.timeline.world.registry;
                let events = std::iter::from_fn(|| {
                    (!body.is_empty()).then(|| read_event(&mut body, registry))
                });
                let events: Vec<Event> = events.collect::<Result<_, _>>()?;
                events.into_iter().for_each(|event| self.events.confirm(event));
                Ok(())
            }
            Kind::Chunk => {
                let Some(session) = &mut self.session else { return Ok(()) };
                let is_last = body.u8()? != 0;
                if session.chunks.len() + body.rest().len() > 2 * GROUP_BYTES_MAX {
                    return Err(DecodeError::Invalid("length, which is over the limit"));
                }
                session.chunks.extend(body.rest());
                let whole = is_last.then(|| std::mem::take(&mut session.chunks));
                whole.map_or(Ok(()), |whole| self.read_whole(&whole))
            }
            _ => Err(DecodeError::Invalid("kind of message")),
        }
    }

    /// Reads a message that came in chunks.
    fn read_whole(&mut self, message: &[u8]) -> Result<(), DecodeError> {
        match Kind::split(message)? {
            (Kind::LargeValue, body) => self.read_large_value(body),
            (Kind::Group, mut body) => self.read_group(SnapshotNumber(body.narrow()?), body.rest()),
            (Kind::Message, body) => self.read_user_message(body),
            (Kind::Loaded, body) => body.finish().map(|()| self.finish_loading()),
            _ => Err(DecodeError::Invalid("kind of message")),
        }
    }

    fn read_user_message(&mut self, mut body: Reader<'_>) -> Result<(), DecodeError> {
        let message =
            self.timeline.world.registry.read_payload(PayloadClass::Message, &mut body)?;
        body.finish().map(|()| self.messages.push(message))
    }

    fn read_group(&mut self, snapshot: SnapshotNumber, bytes: &[u8]) -> Result<(), DecodeError> {
        let session = self.session.as_mut().filter(|session| !session.welcome.spectator);
        let session = session.ok_or(DecodeError::Invalid("group"))?;
        let (seat, world) = (Seat::of(session.welcome.key.owner), &self.timeline.world);
        let first_frame = session.welcome.frame;
        session.groups.decode(snapshot, bytes, |group, baseline| {
            let in_time = group.frame >= first_frame && group.frame.number() >> 45 == 0;
            in_time.then_some(()).ok_or(DecodeError::Invalid("frame"))?;
            group.check(baseline, seat, &self.catalog.tables, world)
        })
    }

    /// A datagram is acknowledged only if all of it was stored.
    fn read_datagram(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        // One that overtakes the welcome cannot be read yet, and is no one's fault.
        let Some(session) = &self.session else { return Ok(()) };
        if bytes.len() > DATAGRAM_BYTES_MAX {
            return Err(DecodeError::Invalid("length, which is over the limit"));
        }
        let near = self
            .mirror
            .snapshots
            .newest
            .unwrap_or((session.welcome.snapshot, session.welcome.frame));
        let datagram = Datagram::read(bytes, session.welcome.session, near)?;
        let sequence = datagram.sequence();
        if !session.receipts.is_new(sequence) {
            return Ok(());
        }
        match datagram {
            Datagram::Message { payload, .. } => self.read_user_message(payload)?,
            Datagram::State { head, completes, fragment, blocks } => {
                self.read_blocks(blocks, head.snapshot)?;
                self.check_storable(head.snapshot)?;
                let mut whole = std::mem::take(&mut self.bytes);
                let session = self.session.as_mut().zip(fragment);
                let is_whole = session.is_some_and(|(s, fragment)| {
                    s.groups.assemble(head.snapshot, fragment, &mut whole)
                });
                let read = if is_whole { self.read_group(head.snapshot, &whole) } else { Ok(()) };
                self.bytes = whole;
                read?;
                self.mirror.snapshots.note(&head, completes);
                self.apply_blocks(Origin::Snapshot, head.snapshot);
                if let Some((session, feedback)) = self.session.as_mut().zip(head.feedback) {
                    session.clocks.note_feedback(feedback);
                    session.wanted = session.wanted.max(feedback.wanted);
                }
            }
        }
        self.heard = self.now;
        self.session.iter_mut().for_each(|session| session.receipts.add(sequence));
        Ok(())
    }

    /// Fails if the blocks that were read need a place in the tracks that has been written over.
    fn check_storable(&self, snapshot: SnapshotNumber) -> Result<(), DecodeError> {
        let blocks = &self.applier.blocks;
        let baselines =
            blocks.blocks.iter().flat_map(|block| [block.baselines.newer, block.baselines.older]);
        let oldest =
            baselines.filter(|&baseline| baseline != SnapshotNumber::NONE).fold(snapshot, Ord::min);
        if oldest == SnapshotNumber::NONE || !self.mirror.snapshots.holds(oldest) {
            return Err(DecodeError::Invalid("snapshot, which is too old"));
        }
        self.check_room(blocks.starts.len())
    }
}

fn malformed(error: DecodeError) -> String {
    format!("the Authority sent a message that cannot be read: {error}")
}
