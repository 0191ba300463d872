//! The link to the Authority: the handshake, acknowledgements, the clocks, and all that is sent.
//!
//! It knows nothing of the world. What arrives is handed to a [`Receiver`].

// Each module imports only those above it.
mod acks;

mod clocks;

mod pace;

mod session;

mod receiving;

mod sending;

use std::time::Duration;

pub(crate) use receiving::Receiver;
pub(crate) use session::Session;

use self::{receiving::Chunks, sending::Sender};
use crate::{
    bits::{DecodeError, Reader},
    error::Error,
    id::Frame,
    owner::{notice::Status, settings::OwnerSettings},
    transport::{Incoming, LinkId, Transport},
    wire::{
        Catalog, Delivery,
        handshake::{Hello, LEAVING, SeatKey, Welcome},
        limits::DOWNSTREAM_BYTES_MAX,
        report::Report,
        stream::{Inbox, Kind},
    },
    world::Payload,
};

/// The most that one update takes from the transport, so that a flood cannot keep it from ending.
const INCOMING_MAX: usize = 1 << 16;

/// An Owner's end of one link after another.
///
/// There is a session exactly while the status is `Loading` or `Playing`.
pub(crate) struct Connection {
    settings: OwnerSettings,
    /// The catalog, as the greeting carries it.
    schema: Vec<u8>,
    /// The key of the seat that the Authority has given.
    key: Option<SeatKey>,
    is_spectator: bool,
    /// The caller's time, which never goes back.
    now: Duration,
    /// The time between the last two updates.
    passed: Duration,

    status: Status,
    link: Option<LinkId>,
    last_heard: Duration,
    session: Option<Session>,
    inbox: Inbox,
    chunks: Chunks,
    sender: Sender,

    /// Where the view stands while there is no clock.
    last_view_time: f64,
    /// Why the link ended, until the user has been told.
    failure: Option<Error>,
    datagrams_refused: u64,
}

impl Connection {
    pub(crate) fn new(settings: OwnerSettings, catalog: &Catalog) -> Self {
        let mut schema = Vec::new();
        catalog.write(&mut schema);
        Self {
            is_spectator: settings.spectator,
            settings,
            schema,
            key: None,
            now: Duration::ZERO,
            passed: Duration::ZERO,
            status: Status::Connecting,
            link: None,
            last_heard: Duration::ZERO,
            session: None,
            inbox: Inbox::default(),
            chunks: Chunks::default(),
            sender: Sender::default(),
            last_view_time: f64::NEG_INFINITY,
            failure: None,
            datagrams_refused: 0,
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn seat_key(&self) -> Option<SeatKey> {
        self.key
    }

    pub(crate) fn is_spectator(&self) -> bool {
        self.is_spectator
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// The session, once the world has arrived.
    pub(crate) fn playing_session(&mut self) -> Option<&mut Session> {
        self.session.as_mut().filter(|_| self.status == Status::Playing)
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// The time that Echoes are shown at. It is minus infinity until the first snapshot.
    pub(crate) fn view_time(&self) -> f64 {
        let running = self.session().and_then(|session| session.clocks().view_time());
        running.unwrap_or(self.last_view_time)
    }

    pub(crate) fn datagrams_refused(&self) -> u64 {
        self.datagrams_refused
    }

    pub(crate) fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Begins an update. A time before the last one counts as no time passed.
    pub(crate) fn set_time(&mut self, now: Duration) {
        self.passed = now.saturating_sub(self.now);
        self.now += self.passed;
        if let Some(session) = &mut self.session {
            session.set_time(self.now);
        }
    }

    /// Moves the clocks, once the update's datagrams are read.
    pub(crate) fn advance_clocks(&mut self, newest: Option<Frame>) {
        if let Some(session) = &mut self.session {
            session.advance_clocks(newest);
        }
    }

    /// Reads all that the transport has. A bad datagram is counted and changes nothing. A bad
    /// stream cannot be read on, so it ends the link.
    pub(crate) fn receive(&mut self, transport: &mut dyn Transport, receiver: &mut impl Receiver) {
        for _ in 0..INCOMING_MAX {
            let Some((link, incoming)) = transport.receive() else { break };
            let is_ours = self.link == Some(link);
            match incoming {
                Incoming::Opened => self.open(link),
                Incoming::Closed(reason) if is_ours || self.link.is_none() => self.end(reason),
                Incoming::Datagram(bytes) if is_ours => self.read_datagram(bytes, receiver),
                Incoming::Stream(bytes) if is_ours => {
                    if let Err(reason) = self.read_stream(bytes, receiver) {
                        self.close(&reason, transport);
                    }
                }
                // These are left over from an earlier link.
                Incoming::Closed(_) | Incoming::Datagram(_) | Incoming::Stream(_) => {}
            }
        }
        if self.link.is_some() && self.now - self.last_heard > self.settings.timeout {
            let reason = format!("the Authority was silent for {:?}", self.settings.timeout);
            self.close(&reason, transport);
        }
    }

    /// Greets the Authority over a new link, which takes the place of any other.
    fn open(&mut self, link: LinkId) {
        tracing::debug!(?link, "the link opened");
        self.drop_session(Status::Connecting);
        self.link = Some(link);
        self.last_heard = self.now;
        self.inbox = Inbox::default();
        self.chunks = Chunks::default();
        self.sender.greet(&Hello {
            spectator: self.is_spectator,
            key: self.key.or(self.settings.key),
            token: &self.settings.token,
            schema: &self.schema,
        });
    }

    /// Gives up the seat. The user asked for it, so no update reports it as an error.
    pub(crate) fn leave(&mut self, transport: &mut dyn Transport) {
        if self.link.is_some() {
            self.close(LEAVING, transport);
            transport.flush();
            self.failure = None;
        }
    }

    fn close(&mut self, reason: &str, transport: &mut dyn Transport) {
        if let Some(link) = self.link {
            transport.close(link, reason);
        }
        self.end(reason);
    }

    /// Notes that the link has ended. The world stays as it is, for a reconnection to take up.
    fn end(&mut self, reason: &str) {
        tracing::info!(reason, "the link to the Authority ended");
        self.drop_session(Status::Disconnected);
        self.link = None;
        self.failure = Some(Error::Disconnected(reason.to_owned()));
    }

    fn drop_session(&mut self, status: Status) {
        self.last_view_time = self.view_time();
        self.session = None;
        self.status = status;
    }

    fn read_datagram(&mut self, bytes: &[u8], receiver: &mut impl Receiver) {
        // One that overtakes the welcome cannot be read yet, and is no one's fault.
        let Some(session) = &mut self.session else { return };
        match receiving::read_datagram(bytes, session, receiver) {
            Ok(receiving::Arrived::New) => self.last_heard = self.now,
            Ok(receiving::Arrived::Duplicate) => {}
            Err(error) => {
                tracing::debug!(%error, bytes = bytes.len(), "a datagram was refused");
                self.datagrams_refused += 1;
            }
        }
    }

    /// An error is the reason to end the link.
    fn read_stream(&mut self, bytes: &[u8], receiver: &mut impl Receiver) -> Result<(), String> {
        self.last_heard = self.now;
        let mut inbox = std::mem::take(&mut self.inbox);
        inbox.push(bytes);
        while let Some(message) = inbox.pop(DOWNSTREAM_BYTES_MAX).map_err(malformed)? {
            let (kind, body) = Kind::split(message).map_err(malformed)?;
            if kind == Kind::Welcome && self.session.is_none() {
                self.read_welcome(body, receiver)?;
            } else {
                self.read_message(kind, body, receiver).map_err(malformed)?;
            }
            if let Some(session) = &mut self.session {
                session.count_message();
            }
        }
        self.inbox = inbox;
        Ok(())
    }

    fn read_welcome(
        &mut self,
        body: Reader<'_>,
        receiver: &mut impl Receiver,
    ) -> Result<(), String> {
        let welcome = Welcome::read(body)
            .map_err(|error| format!("the Authority's welcome cannot be read: {error}"))?;
        let session = Session::new(welcome, &self.settings, self.now);
        receiver.welcome(&session, self.key.map(|key| key.owner))?;
        tracing::debug!(owner = ?session.owner(), "the Authority gave this Owner a seat");
        self.key = Some(session.welcome().key);
        // A seat's key outweighs the setting.
        self.is_spectator = session.welcome().spectator;
        self.status = Status::Loading;
        self.session = Some(session);
        Ok(())
    }

    fn read_message(
        &mut self,
        kind: Kind,
        body: Reader<'_>,
        receiver: &mut impl Receiver,
    ) -> Result<(), DecodeError> {
        let session = self.session.as_ref().ok_or(DecodeError::Invalid("first message"))?;
        if kind != Kind::Chunk {
            return receiver.message(kind, body);
        }
        let Some(whole) = self.chunks.add(body)? else { return Ok(()) };
        let (kind, body) = Kind::split(&whole)?;
        if kind != Kind::Loaded {
            return receiver.chunked_message(kind, body, session.welcome());
        }
        body.finish()?;
        if self.status == Status::Loading {
            self.status = Status::Playing;
            receiver.loaded();
        }
        Ok(())
    }

    /// Queues a message of the user's, unless too much waits or the rate is over the limit.
    pub(crate) fn queue_message(
        &mut self,
        message: Payload,
        delivery: Delivery,
    ) -> Result<(), Error> {
        self.sender.queue_message(message, delivery, self.now)
    }

    /// Makes room for one more command beside those that are `waiting`, or fails as
    /// [`Connection::queue_message`] does.
    pub(crate) fn reserve_command(&mut self, waiting: usize) -> Result<(), Error> {
        self.sender.reserve_command(waiting, self.now)
    }

    /// Puts a command for `frame` on the stream.
    pub(crate) fn send_command(&mut self, frame: Frame, command: &Payload) {
        self.sender.push_command(frame, command);
    }

    /// Sends what has gathered, and a report if there are new inputs or a frame has passed.
    ///
    /// `complete_report` adds what the prediction has to say, given the most bytes that fit.
    pub(crate) fn send(
        &mut self,
        transport: &mut dyn Transport,
        has_new_inputs: bool,
        complete_report: impl FnOnce(&mut Report, &Welcome, usize),
    ) {
        let Some(link) = self.link else { return };
        if let Some(session) = &mut self.session {
            self.sender.send_messages(session, transport, link);
            if session.is_report_due(has_new_inputs, self.now) {
                self.sender.send_report(session, self.now, transport, link, complete_report);
            }
        }
        self.sender.flush_stream(self.passed, transport, link);
    }
}

fn malformed(error: DecodeError) -> String {
    format!("the Authority sent a message that cannot be read: {error}")
}
