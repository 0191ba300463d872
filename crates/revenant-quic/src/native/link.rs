//! One connection's life on the network thread: opening, carrying, closing.

use std::mem;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{Connection, ConnectionHandle, Dir, Event, StreamId};

use super::congestion::Gauge;
use super::door::Door;
use super::mailbox::Mailbox;
use super::outflow::Outflow;
use super::reasons;
use super::settings::ALPN_BROWSER;
use super::socket::Socket;
use super::streams::{self, StreamEnded};
use super::webtransport::{self, Session};
use crate::join_url::JoinUrl;
use crate::protocol::{DATAGRAM_BYTES_MAX, GREETING, TIMEOUT_SECONDS};

/// How long a reason may take: ours to reach a browser, or a peer's to follow its stream's end.
const GRACE: Duration = Duration::from_secs(1);
/// QUIC repeats a close only when asked, and a process that exits cannot be asked.
const CLOSE_COPIES: usize = 3;

enum Stage {
    /// TLS is under way.
    Securing,
    /// Waiting for the stream, and for a browser's request.
    Opening,
    Open(Arc<Mailbox>, StreamId),
    /// Waiting for a browser to take our reason.
    Leaving,
    Closed,
}

pub(super) struct Link {
    pub(super) connection: Connection,
    handle: ConnectionHandle,
    gauge: Arc<Gauge>,
    stage: Stage,
    /// When this stage has lasted too long.
    deadline: Option<Instant>,
    /// On a client, the server it is joining.
    server: Option<JoinUrl>,
    browser: Option<Session>,
    outflow: Outflow,
    /// The earliest timer that the thread holds for this link.
    timer: Option<Instant>,
    close_sent: bool,
}

impl Link {
    pub(super) fn new(
        now: Instant,
        handle: ConnectionHandle,
        connection: Connection,
        gauge: Arc<Gauge>,
        server: Option<JoinUrl>,
    ) -> Self {
        Self {
            connection,
            handle,
            gauge,
            stage: Stage::Securing,
            // The idle timeout is no limit on this, since any packet renews it.
            deadline: Some(now + Duration::from_secs(TIMEOUT_SECONDS.into())),
            server,
            browser: None,
            outflow: Outflow::default(),
            timer: None,
            close_sent: false,
        }
    }

    /// Acts on what has arrived. Data is delivered before a close that came with it.
    pub(super) fn receive(&mut self, now: Instant, door: &mut Door) {
        let mut end = None;
        while let Some(event) = self.connection.poll() {
            match event {
                Event::Connected if matches!(self.stage, Stage::Securing) => self.secured(),
                Event::ConnectionLost { reason } => {
                    end = Some(reasons::explain(&reason, self.joining()));
                }
                _ => {}
            }
        }
        if let Some(session) = &mut self.browser
            && let Err(reason) = session.receive(&mut self.connection)
        {
            end = Some(reason);
        }
        if matches!(self.stage, Stage::Opening) {
            self.try_to_open(now, door);
        }
        self.deliver(now, door);
        if self.deadline.is_some_and(|deadline| deadline <= now) {
            end.get_or_insert_with(|| match self.stage {
                Stage::Open(..) => "the other end ended the stream".into(),
                _ => reasons::silence(self.joining()),
            });
        }
        if let Some(reason) = end {
            self.report_end(door, &reason);
            self.close_connection(now, &reason);
        }
    }

    /// The server, while a client's link has yet to open.
    fn joining(&self) -> Option<&JoinUrl> {
        self.server.as_ref().filter(|_| matches!(self.stage, Stage::Securing | Stage::Opening))
    }

    fn secured(&mut self) {
        let data = self.connection.crypto_session().handshake_data();
        let protocol = data.and_then(|data| data.downcast::<HandshakeData>().ok()?.protocol);
        if protocol.as_deref() == Some(ALPN_BROWSER) {
            self.browser = Some(Session::new(&mut self.connection));
        }
        self.stage = Stage::Opening;
    }

    fn try_to_open(&mut self, now: Instant, door: &mut Door) {
        if self.browser.as_ref().is_some_and(|session| !session.is_established()) {
            return;
        }
        let (prefix, header) = match self.browser {
            Some(_) => (webtransport::DATAGRAM_PREFIX, webtransport::STREAM_HEADER),
            None => (&[][..], &[][..]),
        };
        if self.connection.datagrams().max_size() < Some(prefix.len() + DATAGRAM_BYTES_MAX) {
            return self.close(now, door, "the link cannot carry datagrams of 1,100 bytes");
        }
        let stream = if self.server.is_some() {
            self.accept_greeting()
        } else {
            streams::open(&mut self.connection, Dir::Bi, &[header, &[GREETING]].concat())
        };
        let Some(stream) = stream else { return };
        match door.admit(self.handle, prefix) {
            Some(mailbox) => (self.stage, self.deadline) = (Stage::Open(mailbox, stream), None),
            None => self.close(now, door, reasons::FULL),
        }
    }

    fn accept_greeting(&mut self) -> Option<StreamId> {
        // Later bytes may overtake the greeting, so the stream can be known before it is readable.
        self.connection.streams().accept(Dir::Bi);
        let stream = StreamId::new(quinn_proto::Side::Server, Dir::Bi, 0);
        let mut greeting = Vec::new();
        _ = streams::read(&mut self.connection, stream, 1, &mut greeting);
        (greeting == [GREETING]).then_some(stream)
    }

    fn deliver(&mut self, now: Instant, door: &Door) {
        let Stage::Open(mailbox, stream) = &self.stage else { return };
        door.news.post(mailbox, |inbox| {
            while let Some(datagram) = self.connection.datagrams().recv() {
                if datagram.starts_with(mailbox.prefix) {
                    inbox.push_datagram(datagram.slice(mailbox.prefix.len()..));
                }
            }
            let room = inbox.stream_room();
            if let Err(StreamEnded) =
                streams::read(&mut self.connection, *stream, room, &mut inbox.stream)
            {
                self.deadline.get_or_insert(now + GRACE);
            }
        });
    }

    /// Sends all that may go now.
    pub(super) fn send(&mut self, now: Instant, socket: &Socket, buffer: &mut Vec<u8>) {
        if let Stage::Open(mailbox, stream) = &self.stage {
            let mut mail = mailbox.lock();
            mail.scheduled = false;
            mail.allowance.set_rate(self.gauge.bytes_per_second());
            self.outflow.collect(now, &mut mail, &mut self.connection, *stream);
        }
        let first_close = self.connection.is_closed() && !mem::replace(&mut self.close_sent, true);
        loop {
            self.outflow.feed(&mut self.connection);
            buffer.clear();
            let Some(transmit) = self.connection.poll_transmit(now, socket.segments_max(), buffer)
            else {
                break;
            };
            // Copies go only to a peer that has finished the handshake and so proved its address.
            let copies = if first_close && self.outflow.has_begun() { CLOSE_COPIES } else { 1 };
            (0..copies).for_each(|_| socket.send(&transmit, buffer));
        }
        if let Stage::Open(mailbox, _) = &self.stage {
            mailbox.lock().blocked = Outflow::is_blocked(&mut self.connection);
        }
    }

    pub(super) fn take_close_request(&self) -> Option<String> {
        let Stage::Open(mailbox, _) = &self.stage else { return None };
        mailbox.lock().close.take()
    }

    /// Closes from this end, and has the peer told why.
    pub(super) fn close(&mut self, now: Instant, door: &mut Door, reason: &str) {
        if matches!(self.stage, Stage::Leaving | Stage::Closed) {
            return;
        }
        self.report_end(door, reason);
        match &self.browser {
            // A page never sees the reason of a QUIC close, only that of its session.
            Some(session) if session.is_established() => {
                session.close(&mut self.connection, reason);
                (self.stage, self.deadline) = (Stage::Leaving, Some(now + GRACE));
            }
            _ => self.close_connection(now, reason),
        }
    }

    /// Tells the user that the link has ended, if they know of it and have not been told.
    pub(super) fn report_end(&mut self, door: &mut Door, reason: &str) {
        match mem::replace(&mut self.stage, Stage::Closed) {
            Stage::Open(mailbox, _) => door.leave(&mailbox, reason),
            Stage::Securing | Stage::Opening if self.server.is_some() => {
                door.news.post_failure(reason.into());
            }
            _ => {}
        }
        self.outflow.clear();
    }

    fn close_connection(&mut self, now: Instant, reason: &str) {
        let code = if self.browser.take().is_some() { webtransport::NO_ERROR } else { 0 };
        self.deadline = None;
        self.gauge.lift();
        self.connection.close(now, code.into(), Bytes::copy_from_slice(reason.as_bytes()));
    }

    pub(super) fn has_said_goodbye(&self) -> bool {
        self.close_sent
    }

    /// When to serve the link next, unless the thread already holds a timer that early.
    pub(super) fn next_timer(&mut self, now: Instant) -> Option<Instant> {
        let wanted = [self.connection.poll_timeout(), self.deadline, self.outflow.resume_at()];
        let wanted = wanted.into_iter().flatten().min()?;
        if self.timer.is_some_and(|held| now < held && held <= wanted) {
            return None;
        }
        self.timer = Some(wanted);
        self.timer
    }
}
