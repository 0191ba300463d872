//! One connection's life on the network thread: opening, carrying, closing.
//!
//! The user hears of a link's end once, and only if they know of the link.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, ConnectionEvent, ConnectionHandle, Dir, Endpoint, Event, StreamId};
use revenant::Cause;
use tracing::debug;

use super::held_acks::HeldAcks;
use super::probes::Probes;
use super::reasons::{self, Answer, Joining};
use super::repeats::Repeats;
use super::sender::Sender;
use super::stream_copies::StreamCopies;
use super::streams::{self, StreamEnded};
use super::webtransport::{self, Session};
use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::native::admission::Admission;
use crate::native::congestion::SharedRate;
use crate::native::queues::{LinkQueues, ReadyLinks};
use crate::native::socket::Socket;
use crate::native::tls::ALPN_BROWSER;
use crate::protocol::{DATAGRAM_BYTES_MAX, GREETING, TIMEOUT_SECONDS};

/// How long a reason may take: ours to reach a browser, or a peer's to follow its stream's end.
const GRACE: Duration = Duration::from_secs(1);
/// How long the connection stays open after a browser has answered our reason. Chromium answers before it
/// tells its page, and reports a lost connection instead if QUIC's close comes in between.
const LINGER: Duration = Duration::from_millis(250);
/// How much longer a client waits once its server has answered. With a Retry, opening takes three
/// round trips, and each may be two seconds.
const ANSWERED_EXTRA: Duration = Duration::from_secs(10);
/// QUIC repeats a close only when asked, and a process that exits cannot be asked.
const CLOSE_COPIES: usize = 3;

enum Stage {
    /// TLS is under way.
    Securing,
    /// Waiting for the stream, and for a browser's request.
    Opening,
    Open(Arc<LinkQueues>, StreamId),
    /// Waiting for a browser to take our reason.
    Leaving,
    Closed,
}

pub(crate) struct Link {
    connection: Connection,
    handle: ConnectionHandle,
    rate: Arc<SharedRate>,
    stage: Stage,
    /// When this stage has lasted too long, before any extra time.
    deadline: Option<Instant>,
    /// On a client, the server it is joining.
    server: Option<JoinUrl>,
    browser: Option<Session>,
    sender: Sender,
    /// Present until the peer is known to have all of this end's handshake.
    repeats: Option<Repeats>,
    stream_copies: StreamCopies,
    probes: Probes,
    held_acks: HeldAcks,
    /// Whether reading the stream may give anything. Asking quinn costs an allocation.
    may_have_stream: bool,
    /// When the link is to be served next. The thread's other timers for it are out of date.
    timer: Option<Instant>,
    close_sent: bool,
}

impl Link {
    pub(crate) fn new(
        now: Instant,
        handle: ConnectionHandle,
        connection: Connection,
        rate: Arc<SharedRate>,
        server: Option<JoinUrl>,
    ) -> Self {
        Self {
            repeats: Some(Repeats::new(now, connection.side())),
            stream_copies: StreamCopies::new(),
            probes: Probes::new(now),
            held_acks: HeldAcks::default(),
            may_have_stream: true,
            connection,
            handle,
            rate,
            stage: Stage::Securing,
            // The idle timeout is no limit on this, since any packet renews it.
            deadline: Some(now + Duration::from_secs(TIMEOUT_SECONDS.into())),
            server,
            browser: None,
            sender: Sender::default(),
            timer: None,
            close_sent: false,
        }
    }

    /// A server's link, for the connection that quinn has made of `first_packet`.
    pub(crate) fn accepted(
        now: Instant,
        handle: ConnectionHandle,
        connection: Connection,
        rate: Arc<SharedRate>,
        first_packet: &[u8],
    ) -> Self {
        let mut link = Self::new(now, handle, connection, rate, None);
        let is_copy = link.takes_as_payment(first_packet);
        debug_assert!(!is_copy, "no packet came before the first");
        link
    }

    /// Takes a packet and quinn's event for it, which `receive` then acts on.
    pub(crate) fn handle_event(&mut self, event: ConnectionEvent, packet: &[u8]) {
        if !self.takes_as_payment(packet) {
            self.connection.handle_event(event);
        }
    }

    fn takes_as_payment(&mut self, packet: &[u8]) -> bool {
        self.repeats.as_mut().is_some_and(|repeats| repeats.takes_as_payment(packet))
    }

    /// Lets the connection and quinn's endpoint settle what concerns both, such as connection ids.
    pub(crate) fn exchange_events(&mut self, endpoint: &mut Endpoint) {
        while let Some(event) = self.connection.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(self.handle, event) {
                self.connection.handle_event(answer);
            }
        }
    }

    /// Whether QUIC is done with the connection, so that the link can be forgotten.
    pub(crate) fn is_drained(&self) -> bool {
        self.connection.is_drained()
    }

    /// Acts on what has arrived. Data is delivered before a close that came with it.
    pub(crate) fn receive(&mut self, now: Instant, admission: &mut Admission) {
        self.connection.handle_timeout(now);
        let mut end = None;
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Connected if matches!(self.stage, Stage::Securing) => self.secured(now),
                Event::ConnectionLost { reason } => {
                    end = Some(reasons::explain(&reason, self.joining()));
                }
                Event::Stream(_) => self.may_have_stream = true,
                _ => {}
            }
        }
        if let Some(session) = &mut self.browser
            && let Err(ending) = session.receive(&mut self.connection)
        {
            match self.stage {
                Stage::Leaving => self.deadline = self.deadline.map(|at| at.min(now + LINGER)),
                _ => end = Some(ending),
            }
        }
        if matches!(self.stage, Stage::Opening) {
            self.try_to_open(now, admission);
        }
        self.deliver(now, admission.ready());
        if self.deadline().is_some_and(|deadline| deadline <= now) {
            end.get_or_insert_with(|| match self.stage {
                Stage::Open(..) => Ending::new(Cause::Closed, "the other end ended the stream"),
                _ => reasons::silence(self.joining()),
            });
        }
        if let Some(ending) = end {
            self.report_end(admission, &ending);
            self.close_connection(now, &ending);
        }
    }

    fn joining(&self) -> Option<Joining<'_>> {
        let is_opening = matches!(self.stage, Stage::Securing | Stage::Opening);
        let server = self.server.as_ref().filter(|_| is_opening)?;
        Some(Joining { server, answer: Answer::of(&self.connection.stats()) })
    }

    /// When this stage has lasted too long. A server gives no newcomer extra time.
    fn deadline(&self) -> Option<Instant> {
        let deadline = self.deadline?;
        let is_answered = self.joining().is_some_and(|joining| joining.answer != Answer::Nothing);
        Some(if is_answered { deadline + ANSWERED_EXTRA } else { deadline })
    }

    fn secured(&mut self, now: Instant) {
        let data = self.connection.crypto_session().handshake_data();
        let protocol = data.and_then(|data| data.downcast::<HandshakeData>().ok()?.protocol);
        if protocol.as_deref() == Some(ALPN_BROWSER) {
            self.browser = Some(Session::new(&mut self.connection));
        }
        self.stage = Stage::Opening;
        // quinn times an answer to a copy from the original, so its round trip may be far too long.
        if self.repeats.as_ref().is_some_and(Repeats::has_repeated) {
            self.connection.path_changed(now);
        }
        // A client's last message has yet to arrive, which only the server's greeting shows.
        if self.server.is_none() {
            self.repeats = None;
        }
    }

    fn try_to_open(&mut self, now: Instant, admission: &mut Admission) {
        if self.browser.as_ref().is_some_and(|session| !session.is_established()) {
            return;
        }
        let (prefix, header) = match self.browser {
            Some(_) => (webtransport::DATAGRAM_PREFIX, webtransport::STREAM_HEADER),
            None => (&[][..], &[][..]),
        };
        if self.connection.datagrams().max_size() < Some(prefix.len() + DATAGRAM_BYTES_MAX) {
            let reason = "the link cannot carry datagrams of 1,100 bytes";
            return self.close(now, admission, &Ending::new(Cause::Closed, reason));
        }
        let stream = if self.server.is_some() {
            self.accept_greeting()
        } else {
            streams::open(&mut self.connection, Dir::Bi, &[header, &[GREETING]].concat())
        };
        let Some(stream) = stream else { return };
        match admission.admit(self.handle, self.connection.remote_address(), prefix) {
            Some(queues) => {
                debug!(link = ?queues.link(), peer = %self.connection.remote_address(), "a link opened");
                self.stage = Stage::Open(queues, stream);
                self.deadline = None;
                self.repeats = None;
            }
            None => self.close(now, admission, &reasons::full()),
        }
    }

    fn accept_greeting(&mut self) -> Option<StreamId> {
        // Later bytes may overtake the greeting, so the stream can be known before it is readable.
        self.connection.streams().accept(Dir::Bi);
        let stream = StreamId::new(quinn_proto::Side::Server, Dir::Bi, 0);
        let mut greeting = Vec::new();
        // Until the server has opened the stream, it reads as ended. The deadline bounds the wait.
        let take = |bytes: &[u8]| greeting.extend_from_slice(bytes);
        streams::read(&mut self.connection, stream, 1, take).ok()?;
        (greeting == [GREETING]).then_some(stream)
    }

    /// Moves the datagrams and the stream that have arrived into the link's inbox.
    fn deliver(&mut self, now: Instant, ready: &ReadyLinks) {
        let Stage::Open(queues, stream) = &self.stage else { return };
        ready.deliver(queues, |inbox| {
            while let Some(datagram) = self.connection.datagrams().recv() {
                if datagram.starts_with(queues.prefix()) {
                    inbox.push_datagram(datagram.slice(queues.prefix().len()..));
                } else {
                    debug!(link = ?queues.link(), "dropped a datagram of another browser session");
                }
            }
            if !self.may_have_stream {
                return;
            }
            let room = inbox.stream_room();
            let take = |bytes: &[u8]| inbox.push_stream(bytes);
            if let Err(StreamEnded) = streams::read(&mut self.connection, *stream, room, take) {
                self.deadline.get_or_insert(now + GRACE);
            }
            self.may_have_stream = inbox.stream_room() == 0;
        });
    }

    /// Whether what has just arrived can be answered later. It cannot while data waits for the room
    /// that an acknowledgement may have made.
    pub(crate) fn holds_answer(&mut self, now: Instant) -> bool {
        matches!(self.stage, Stage::Open(..))
            && !self.sender.has_backlog()
            && !Sender::is_blocked(&mut self.connection)
            && self.held_acks.hold(now, self.connection.stats().path.lost_packets, self.timer)
    }

    /// Sends all that may go now.
    pub(crate) fn send(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) {
        self.held_acks.release();
        if let Stage::Open(queues, stream) = &self.stage {
            queues.drain_outbox(|outbox| {
                if outbox.has_datagrams() {
                    self.held_acks.note_user_sent(now);
                }
                outbox.set_rate(self.rate.bytes_per_second());
                self.sender.collect(now, outbox, &mut self.connection, *stream);
            });
        }
        let first_close = self.connection.is_closed() && !mem::replace(&mut self.close_sent, true);
        self.send_repeats(now, socket);
        if self.probes.is_settled(self.rate.newest_acked()) {
            self.stream_copies.settle();
        }
        if self.probes.may_pass_window(now, self.rate.newest_acked()) {
            self.rate.lift_window();
        }
        self.transmit(now, socket, buffer, first_close);
        self.probes.observe(now, &self.connection.stats());
        if self.probe_at().is_some_and(|due| due <= now) {
            self.stream_copies.send(|transmit, bytes| socket.send(transmit, bytes));
            self.connection.ping();
            self.probes.note_ping(now);
            self.transmit(now, socket, buffer, false);
            self.probes.observe(now, &self.connection.stats());
        }
        if let Stage::Open(queues, _) = &self.stage {
            queues.set_blocked(Sender::is_blocked(&mut self.connection));
        }
    }

    /// Sends every packet that quinn has ready.
    fn transmit(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>, first_close: bool) {
        // Each datagram of a handshake is kept by itself.
        let segments = if self.repeats.is_some() { 1 } else { socket.segments_max() };
        loop {
            self.sender.feed(&mut self.connection);
            buffer.clear();
            let Some(transmit) = self.connection.poll_transmit(now, segments, buffer) else {
                break;
            };
            // Copies go only to a peer that has finished the handshake and so proved its address.
            let copies = if first_close && self.sender.has_begun() { CLOSE_COPIES } else { 1 };
            for _ in 0..copies {
                socket.send(&transmit, buffer);
            }
            if let Some(repeats) = &mut self.repeats {
                repeats.note_sent(transmit, buffer, self.connection.stats().frame_tx.crypto);
            } else if !self.stream_copies.is_over() {
                self.stream_copies.note_sent(transmit, buffer, &self.connection.stats().frame_tx);
            }
        }
    }

    fn send_repeats(&mut self, now: Instant, socket: &Socket) {
        let Some(repeats) = &mut self.repeats else { return };
        let sent = repeats.send_due(now, |transmit, bytes| socket.send(transmit, bytes));
        // A server with a long certificate chain sends the rest only once it is acknowledged.
        let has_part = self.joining().is_some_and(|joining| joining.answer == Answer::Handshake);
        if sent && has_part && self.connection.is_handshaking() {
            self.connection.ping();
        }
    }

    /// When to ping the peer, once the handshake is done and until the connection closes.
    fn probe_at(&mut self) -> Option<Instant> {
        let is_live = self.repeats.is_none() && !self.connection.is_closed();
        let mut due = self.probes.due_at(self.rate.newest_acked());
        if Sender::is_blocked(&mut self.connection) {
            due = due.min(self.probes.due_when_blocked());
        }
        is_live.then_some(due)
    }

    /// Why this end wants the link closed, if it does. The user's own reason comes first.
    pub(crate) fn take_ending(&self, shutting_down: bool) -> Option<Ending> {
        if let Stage::Open(queues, _) = &self.stage
            && let Some(reason) = queues.take_close_reason()
        {
            return Some(Ending::by_user(reason));
        }
        shutting_down.then(|| reasons::shut_down(self.connection.side()))
    }

    /// Closes from this end, and has the peer told why.
    pub(crate) fn close(&mut self, now: Instant, admission: &mut Admission, ending: &Ending) {
        if matches!(self.stage, Stage::Leaving | Stage::Closed) {
            return;
        }
        self.report_end(admission, ending);
        match &self.browser {
            // A page never sees the reason of a QUIC close, only that of its session.
            Some(session) if session.is_established() => {
                session.close(&mut self.connection, ending);
                self.stage = Stage::Leaving;
                self.deadline = Some(now + GRACE);
            }
            _ => self.close_connection(now, ending),
        }
    }

    /// Tells the user that the link has ended, if they know of it and have not been told.
    pub(crate) fn report_end(&mut self, admission: &mut Admission, ending: &Ending) {
        let peer = self.connection.remote_address();
        let reason = &ending.reason;
        match mem::replace(&mut self.stage, Stage::Closed) {
            Stage::Open(queues, _) => {
                debug!(link = ?queues.link(), %peer, reason, "a link closed");
                admission.leave(&queues, ending.clone());
            }
            Stage::Securing | Stage::Opening if self.server.is_some() => {
                admission.ready().report_failure(ending.clone());
            }
            Stage::Securing | Stage::Opening => {
                debug!(%peer, reason, "a connection ended before it opened");
            }
            Stage::Leaving | Stage::Closed => {}
        }
        self.sender.clear();
        self.repeats = None;
    }

    fn close_connection(&mut self, now: Instant, ending: &Ending) {
        debug_assert!(matches!(self.stage, Stage::Closed), "the user is told before the peer");
        let code =
            if self.browser.take().is_some() { webtransport::NO_ERROR } else { ending.code() };
        self.deadline = None;
        self.rate.remove_window();
        self.connection.close(now, code.into(), Bytes::copy_from_slice(ending.reason.as_bytes()));
    }

    pub(crate) fn has_sent_close(&self) -> bool {
        self.close_sent
    }

    pub(crate) fn timer(&self) -> Option<Instant> {
        self.timer
    }

    /// When to serve the link next, unless the thread already holds that timer.
    pub(crate) fn next_timer(&mut self, now: Instant) -> Option<Instant> {
        let wanted = [
            self.held_acks.due_at(),
            self.connection.poll_timeout(),
            self.deadline(),
            self.sender.resume_at(),
            self.repeats.as_ref().and_then(Repeats::due_at),
            self.probe_at(),
        ];
        let wanted = wanted.into_iter().flatten().min();
        let held = mem::replace(&mut self.timer, wanted);
        wanted.filter(|&at| held != wanted || at <= now)
    }
}
