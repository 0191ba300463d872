//! All that goes to the Authority, at a rate that it lets through.

use std::time::Duration;

use super::{pace::Pace, session::Session};
use crate::{
    error::Error,
    id::Frame,
    transport::{LinkId, Transport},
    wire::{
        Delivery,
        command::Command,
        handshake::{Hello, Welcome},
        limits::{COMMANDS_PENDING_MAX, DATAGRAM_BYTES_MAX, DATAGRAM_BYTES_MIN},
        report::{Report, write_message_head},
        stream::{Kind, Outbox},
    },
    world::Payload,
};

/// How fast the stream is written: half of what the Authority lets through.
const STREAM_BYTES_PER_SECOND: f64 = 256.0 * 1024.0;
/// The most stream messages that may be on their way. If they all arrive at once, they are still
/// within the Authority's rate limit.
const MESSAGES_UNCONFIRMED_MAX: usize = 1 << 14;

#[derive(Debug)]
pub(super) struct Sender {
    outbox: Outbox,
    /// How many bytes may be written to the stream now.
    stream_allowance: f64,
    /// The user's messages. They wait for a session, and outlast a link.
    messages: Vec<(Payload, Delivery)>,
    pace: Pace,

    // Kept for their capacity.
    report: Report,
    bytes: Vec<u8>,
}

impl Default for Sender {
    fn default() -> Self {
        Self {
            outbox: Outbox::default(),
            stream_allowance: f64::INFINITY,
            messages: Vec::new(),
            pace: Pace::default(),
            report: Report::default(),
            bytes: Vec::new(),
        }
    }
}

impl Sender {
    /// Starts the stream of a new link.
    pub(super) fn start_link(&mut self) {
        self.outbox = Outbox::default();
    }

    pub(super) fn greet(&mut self, hello: &Hello<'_>) {
        self.bytes.clear();
        hello.write(&mut self.bytes);
        self.outbox.push(Kind::Hello, &[&self.bytes]);
    }

    pub(super) fn queue_message(
        &mut self,
        message: Payload,
        delivery: Delivery,
        session: Option<&Session>,
        now: Duration,
    ) -> Result<(), Error> {
        self.check_backlog(self.messages.len(), session)?;
        let is_reliable = delivery == Delivery::Reliable;
        let datagram_bytes = if is_reliable { 0 } else { message.value.bytes.len() };
        self.pace.charge(datagram_bytes, now)?;
        self.messages.push((message, delivery));
        Ok(())
    }

    pub(super) fn reserve_command(
        &mut self,
        waiting: usize,
        session: Option<&Session>,
        now: Duration,
    ) -> Result<(), Error> {
        self.check_backlog(waiting, session)?;
        self.pace.charge(0, now)
    }

    fn check_backlog(&self, waiting: usize, session: Option<&Session>) -> Result<(), Error> {
        let unconfirmed = session.map_or(0, |session| session.uplink().messages_unconfirmed());
        if waiting >= COMMANDS_PENDING_MAX
            || unconfirmed >= MESSAGES_UNCONFIRMED_MAX
            || self.outbox.is_overfull()
        {
            return Err(Error::Backlog);
        }
        Ok(())
    }

    /// A small command goes in reports, where a loss costs a frame and not a round trip.
    pub(super) fn push_command(&mut self, frame: Frame, command: &Payload, session: &mut Session) {
        let uplink = session.uplink_mut();
        self.bytes.clear();
        Command::write(uplink.commands_given(), frame, command, &mut self.bytes);
        if !uplink.add_command(&self.bytes) {
            Self::push(&mut self.outbox, Kind::Command, &self.bytes, session);
        }
    }

    /// Puts a message on the stream, and has the session watch for its arrival.
    fn push(outbox: &mut Outbox, kind: Kind, body: &[u8], session: &mut Session) {
        outbox.push(kind, &[body]);
        session.uplink_mut().add_message(outbox.pushed_bytes());
    }

    pub(super) fn send_messages(
        &mut self,
        session: &mut Session,
        transport: &mut dyn Transport,
        link: LinkId,
    ) {
        for (message, delivery) in self.messages.drain(..) {
            self.bytes.clear();
            if delivery == Delivery::Reliable {
                message.write(&mut self.bytes, |_| true);
                Self::push(&mut self.outbox, Kind::Message, &self.bytes, session);
            } else {
                let number = session.next_unreliable_number();
                write_message_head(session.welcome().session, number, &mut self.bytes);
                message.write(&mut self.bytes, |_| true);
                transport.send_datagram(link, &self.bytes);
            }
        }
    }

    pub(super) fn send_report(
        &mut self,
        session: &mut Session,
        now: Duration,
        transport: &mut dyn Transport,
        link: LinkId,
        complete: impl FnOnce(&mut Report, &Welcome, usize),
    ) {
        let bytes_max =
            transport.datagram_bytes_max(link).clamp(DATAGRAM_BYTES_MIN, DATAGRAM_BYTES_MAX);
        session.begin_report(&mut self.report, now);
        complete(&mut self.report, session.welcome(), bytes_max);
        self.bytes.clear();
        self.report.write(session.welcome().session, bytes_max, &mut self.bytes);
        transport.send_datagram(link, &self.bytes);
    }

    /// Writes as much of the stream as the time that has passed allows, saving up one second's.
    pub(super) fn flush_stream(
        &mut self,
        passed: Duration,
        transport: &mut dyn Transport,
        link: LinkId,
    ) {
        let earned = passed.as_secs_f64() * STREAM_BYTES_PER_SECOND;
        let allowance = (self.stream_allowance + earned).min(STREAM_BYTES_PER_SECOND);
        let written = self.outbox.flush_up_to(allowance as usize, transport, link);
        self.stream_allowance = allowance - written as f64;
    }
}
