//! The link to the Authority: the handshake, acknowledgements, the clocks, and all that is sent.
//!
//! It knows nothing of the world. What arrives is handed to a [`Receiver`].

// Each module imports only those above it.
mod acks;

mod leads;

mod view_clock;

mod clocks;

mod pace;

mod uplink;

mod session;

mod receiving;

mod sending;

mod schemas;

use std::time::Duration;

pub(crate) use receiving::Receiver;
pub(crate) use session::Session;
pub(crate) use view_clock::Received;

use self::{receiving::Chunks, schemas::Schemas, sending::Sender};
use crate::{
    bits::{DecodeError, Reader},
    error::Error,
    health::{LinkHealth, SteadyTime},
    id::Frame,
    owner::{notice::Status, settings::OwnerSettings},
    schema::from_bytes,
    transport::{Cause, Incoming, LinkId, Transport},
    wire::{
        Catalog, Delivery, Lineage, Successor,
        closing::{Closing, LEAVING},
        handshake::{Hello, SeatKey, Welcome},
        limits::DOWNSTREAM_BYTES_MAX,
        report::Report,
        stream::{Inbox, Kind},
        versions::Capabilities,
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
    schemas: Schemas,
    /// That of the last Authority that gave this Owner its seat, and what it has said of the next.
    lineage: Option<Lineage>,
    successor: Successor,
    /// Whether reading stops until the next update. What a rewind has released must be gone before its ids come again.
    is_pausing: bool,
    /// The key of the seat that the Authority has given.
    key: Option<SeatKey>,
    is_spectator: bool,
    steady: SteadyTime,
    /// The time of this update, which never goes back.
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
    /// Why the last link ended, until another opens.
    cause: Option<Cause>,
    /// Whether every Echo that the Owner could see as the session began has arrived.
    has_echoes: bool,
    /// Whether there were others then, which it could not see.
    was_any_hidden: bool,
    datagrams_refused: u64,
}

impl Connection {
    pub(crate) fn new(settings: OwnerSettings, catalog: &Catalog) -> Self {
        Self {
            is_spectator: settings.spectator,
            settings,
            schemas: Schemas::new(catalog),
            lineage: None,
            successor: Successor::default(),
            is_pausing: false,
            key: None,
            steady: SteadyTime::default(),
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
            cause: None,
            has_echoes: false,
            was_any_hidden: false,
            datagrams_refused: 0,
        }
    }

    pub(crate) fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn seat_key(&self) -> Option<SeatKey> {
        self.key
    }

    pub(crate) fn term(&self) -> Option<u64> {
        self.lineage.map(|lineage| lineage.term)
    }

    pub(crate) fn successor(&self) -> &Successor {
        &self.successor
    }

    /// How much longer the Authority has been silent than its snapshots are apart, while there is a session.
    pub(crate) fn overdue(&self) -> Option<Duration> {
        Some((self.now - self.last_heard).saturating_sub(self.session()?.send_time()))
    }

    pub(crate) fn is_spectator(&self) -> bool {
        self.is_spectator
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// The session, once the Echoes have arrived. Inputs count from then on, however long the
    /// Predicted state takes.
    pub(crate) fn playing_session(&mut self) -> Option<&mut Session> {
        self.session.as_mut().filter(|_| self.has_echoes)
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

    pub(crate) fn cause(&self) -> Option<Cause> {
        self.cause
    }

    pub(crate) fn health(&self) -> Option<LinkHealth> {
        Some(self.session()?.health(self.now - self.last_heard))
    }

    pub(crate) fn take_failure(&mut self) -> Option<Error> {
        self.failure.take()
    }

    /// Begins an update.
    pub(crate) fn set_time(&mut self, now: Duration) {
        self.passed = self.steady.read(now).saturating_sub(self.now);
        self.now += self.passed;
        if let Some(session) = &mut self.session {
            session.set_time(self.now);
        }
    }

    /// Moves the clocks, once the update's datagrams are read.
    pub(crate) fn advance_clocks(&mut self, newest: Option<Received>) {
        if let Some(session) = &mut self.session {
            session.advance_clocks(newest);
        }
    }

    /// Reads all that the transport has. A bad datagram is counted and changes nothing. A bad
    /// stream cannot be read on, so it ends the link.
    pub(crate) fn receive(&mut self, transport: &mut dyn Transport, receiver: &mut impl Receiver) {
        if std::mem::take(&mut self.is_pausing)
            && self.link.is_some()
            && let Err(closing) = self.read_stream(&[], receiver)
        {
            self.close(closing, transport);
        }
        for _ in 0..INCOMING_MAX {
            if self.is_pausing {
                break;
            }
            let Some((link, incoming)) = transport.receive() else { break };
            let is_ours = self.link == Some(link);
            match incoming {
                Incoming::Opened => self.open(link),
                Incoming::Closed(text) if is_ours || self.link.is_none() => {
                    let text = text.to_owned();
                    self.end(read_closing(text, transport.close_cause(link)));
                }
                Incoming::Datagram(bytes) if is_ours => self.read_datagram(bytes, receiver),
                Incoming::Stream(bytes) if is_ours => {
                    if let Err(closing) = self.read_stream(bytes, receiver) {
                        self.close(closing, transport);
                    }
                }
                // These are left over from an earlier link.
                Incoming::Closed(_) | Incoming::Datagram(_) | Incoming::Stream(_) => {}
            }
        }
        let timeout = self.settings.timeout;
        if self.link.is_some() && self.now - self.last_heard > timeout {
            let reason = format!("the Authority was silent for {timeout:?}");
            self.close(Closing::new(Cause::TimedOut, reason), transport);
        } else if let Some(what) = self.session().and_then(|session| session.timed_out(timeout)) {
            let reason = format!("{what} made no progress for {timeout:?}");
            self.close(Closing::new(Cause::Stalled, reason), transport);
        }
    }

    /// Greets the Authority over a new link, which takes the place of any other.
    fn open(&mut self, link: LinkId) {
        tracing::debug!(?link, "the link opened");
        self.drop_session(Status::Connecting);
        self.link = Some(link);
        self.cause = None;
        self.last_heard = self.now;
        self.inbox = Inbox::default();
        self.chunks = Chunks::default();
        self.schemas.start_link();
        self.sender.start_link();
        self.greet();
    }

    fn greet(&mut self) {
        self.sender.greet(&Hello {
            capabilities: Capabilities::OURS,
            spectator: self.is_spectator,
            key: self.key.or(self.settings.key),
            token: &self.settings.token,
            schema: self.schemas.listing(),
            types: self.schemas.types(),
        });
    }

    /// Gives up the seat. The user asked for it, so no update reports it as an error.
    pub(crate) fn leave(&mut self, transport: &mut dyn Transport) {
        if self.link.is_some() {
            self.close(Closing::new(Cause::Left, LEAVING), transport);
            transport.flush();
            self.failure = None;
        }
    }

    /// Ends the link from this side.
    pub(crate) fn close(&mut self, closing: Closing, transport: &mut dyn Transport) {
        if let Some(link) = self.link {
            transport.close(link, &closing.write());
        }
        self.end(closing);
    }

    /// Notes that the link has ended. The world stays as it is, for a reconnection to take up.
    fn end(&mut self, Closing { cause, reason }: Closing) {
        tracing::info!(%cause, reason, "the link to the Authority ended");
        self.drop_session(Status::Disconnected);
        self.link = None;
        self.failure = Some(Error::Disconnected(reason));
        self.cause = Some(cause);
    }

    fn drop_session(&mut self, status: Status) {
        self.last_view_time = self.view_time();
        self.session = None;
        self.status = status;
    }

    fn read_datagram(&mut self, bytes: &[u8], receiver: &mut impl Receiver) {
        // One that overtakes the welcome cannot be read yet, and is no one's fault.
        let Some(session) = &mut self.session else { return };
        match receiving::read_datagram(bytes, self.now, session, receiver) {
            Ok(receiving::Arrived::New) => self.last_heard = self.now,
            Ok(receiving::Arrived::Duplicate) => {}
            Err(error) => {
                tracing::debug!(%error, bytes = bytes.len(), "a datagram was refused");
                self.datagrams_refused += 1;
            }
        }
    }

    /// An error is the reason to end the link.
    fn read_stream(&mut self, bytes: &[u8], receiver: &mut impl Receiver) -> Result<(), Closing> {
        self.last_heard = self.now;
        let mut inbox = std::mem::take(&mut self.inbox);
        inbox.push(bytes);
        while !self.is_pausing
            && let Some(message) = inbox.pop(DOWNSTREAM_BYTES_MAX).map_err(malformed)?
        {
            let (kind, body) = Kind::split(message).map_err(malformed)?;
            if kind == Kind::Welcome && self.session.is_none() {
                self.read_welcome(body, receiver)?;
            } else if kind == Kind::Catalog && self.session.is_none() {
                self.schemas.read_newer(body.rest())?;
                self.greet();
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
    ) -> Result<(), Closing> {
        let welcome = Welcome::read(body).map_err(|error| {
            Closing::new(
                Cause::Malformed,
                format!("the Authority's welcome cannot be read: {error}"),
            )
        })?;
        let lineage = welcome.lineage;
        if let Some(known) = self.term().filter(|&known| lineage.term < known) {
            let reason = format!(
                "this Authority has term {}, and the match is in term {known}",
                lineage.term
            );
            return Err(Closing::new(Cause::Superseded, reason));
        }
        let session = Session::new(welcome, self.lineage, &self.settings, self.now);
        receiver.welcome(&session, self.key.map(|key| key.owner), self.schemas.catalog())?;
        self.lineage = Some(lineage);
        self.successor = Successor::default();
        self.is_pausing = session.rewound_to().is_some();
        tracing::debug!(owner = ?session.owner(), "the Authority gave this Owner a seat");
        self.key = Some(session.welcome().key);
        // A seat's key outweighs the setting.
        self.is_spectator = session.welcome().spectator;
        self.status = Status::Loading;
        self.has_echoes = false;
        self.session = Some(session);
        Ok(())
    }

    fn read_message(
        &mut self,
        kind: Kind,
        body: Reader<'_>,
        receiver: &mut impl Receiver,
    ) -> Result<(), DecodeError> {
        if self.session.is_none() {
            return Err(DecodeError::Invalid("first message"));
        }
        if kind == Kind::Successor {
            self.successor = from_bytes(body.rest())?;
            return Ok(());
        }
        if kind != Kind::Chunk {
            return receiver.message(kind, body);
        }
        let Some(whole) = self.chunks.add(body)? else { return Ok(()) };
        let (kind, mut body) = Kind::split(&whole)?;
        if kind != Kind::Loaded {
            return receiver.chunked_message(kind, body);
        }
        self.was_any_hidden = body.u8()? != 0;
        body.finish()?;
        self.has_echoes = true;
        Ok(())
    }

    /// Whether the Authority had entities that this Owner could not see, as its world finished arriving.
    pub(crate) fn was_any_hidden(&self) -> bool {
        self.was_any_hidden
    }

    /// Goes from `Loading` to `Playing` if the Echoes have arrived too. Returns whether it did.
    pub(crate) fn finish_loading(&mut self) -> bool {
        let is_finished = self.status == Status::Loading && self.has_echoes;
        if is_finished {
            self.status = Status::Playing;
        }
        is_finished
    }

    /// Queues a message of the user's, unless too much waits or the rate is over the limit.
    pub(crate) fn queue_message(
        &mut self,
        message: Payload,
        delivery: Delivery,
    ) -> Result<(), Error> {
        self.sender.queue_message(message, delivery, self.session.as_ref(), self.now)
    }

    /// Makes room for one more command beside those that are `queued` for a frame, and those whose
    /// frames are `uncommitted`. It fails as [`Connection::queue_message`] does.
    pub(crate) fn reserve_command(
        &mut self,
        queued: usize,
        uncommitted: usize,
    ) -> Result<(), Error> {
        // One that is held up on its way is still outstanding when its frame has committed.
        let unconfirmed =
            self.session().map_or(0, |session| session.uplink().commands_unconfirmed());
        self.sender.reserve_command(
            queued + uncommitted.max(unconfirmed),
            self.session.as_ref(),
            self.now,
        )
    }

    /// Sends a command for `frame`.
    pub(crate) fn send_command(&mut self, frame: Frame, command: &Payload) {
        if let Some(session) = &mut self.session {
            self.sender.push_command(frame, command, session);
        }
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
                let partial_bytes = self.inbox.partial_bytes() as u64;
                self.sender.send_report(
                    session,
                    self.now,
                    transport,
                    link,
                    |report, welcome, bytes_max| {
                        report.partial_bytes = partial_bytes;
                        complete_report(report, welcome, bytes_max);
                    },
                );
            }
        }
        self.sender.flush_stream(self.passed, transport, link);
    }
}

fn malformed(error: DecodeError) -> Closing {
    Closing::new(
        Cause::Malformed,
        format!("the Authority sent a message that cannot be read: {error}"),
    )
}

/// Why a link has ended, given the text that it was closed with and what the transport knows.
fn read_closing(text: String, transports_cause: Option<Cause>) -> Closing {
    /// An Authority of the first release gives no causes, and refuses every later Owner like this.
    const FIRST_RELEASE_REFUSAL: &str = "the Authority speaks protocol 1 ";
    Closing::read(&text).unwrap_or_else(|| {
        let is_first_release = text.starts_with(FIRST_RELEASE_REFUSAL);
        let cause = if is_first_release { Some(Cause::WrongVersion) } else { transports_cause };
        Closing::new(cause.unwrap_or(Cause::Closed), text)
    })
}
