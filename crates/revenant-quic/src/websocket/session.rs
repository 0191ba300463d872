//! One link's stream and datagrams, as records in WebSocket messages.
//!
//! A record is a kind, a length of two bytes, and that many bytes. Nothing waits here: a datagram for
//! which the [`Window`] has no room is dropped, and the stream takes no more than fits.

use std::collections::VecDeque;
use std::time::Duration;

use bytes::Bytes;
use revenant::Cause;
use tracing::debug;

use super::window::{self, Window};
use crate::ending::Ending;
use crate::inbox::Inbox;
use crate::protocol::{DATAGRAM_BYTES_MAX, GREETING, tidy_reason};

/// The server's first record, which opens the link. It is empty.
const OPEN: u8 = GREETING;
const DATAGRAM: u8 = 2;
const STREAM: u8 = 3;
/// Eight bytes: how many bytes of datagram and stream records have been read, with their heads.
const READ: u8 = 4;
/// The code of an [`Ending`] in one byte, and its reason.
const CLOSE: u8 = 5;

const HEAD_BYTES: usize = 3;
const STREAM_RECORD_BYTES_MAX: usize = 16 << 10;
pub(crate) const MESSAGE_BYTES_MAX: usize = 32 << 10;
/// More than an end which keeps to its window can have on its way.
pub(crate) const UNACKNOWLEDGED_BYTES_MAX: usize = 2 * window::BYTES_MAX as usize;

/// The reason when the socket ends with no [`CLOSE`] record.
pub(crate) const CONNECTION_LOST: &str =
    "the connection was cut: the other end has stopped, or a proxy or the network has dropped it";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Opening,
    Open,
    Ended,
}

pub(crate) struct Session {
    pub(crate) inbox: Inbox,
    phase: Phase,
    window: Window,
    messages: VecDeque<Vec<u8>>,
    read: u64,
    /// How much of that the other end has been told of.
    read_told: u64,
}

impl Session {
    pub(crate) fn new() -> Self {
        Self {
            inbox: Inbox::default(),
            phase: Phase::Opening,
            window: Window::new(),
            messages: VecDeque::new(),
            read: 0,
            read_told: 0,
        }
    }

    /// Opens the link, on a server.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn greet(&mut self) {
        self.put(OPEN, &[]);
        self.open();
    }

    fn open(&mut self) {
        self.phase = Phase::Open;
        self.inbox.open();
    }

    pub(crate) fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.phase == Phase::Ended
    }

    /// Reads one message, which is not trusted.
    pub(crate) fn receive(&mut self, mut message: &[u8], now: Duration) {
        while !message.is_empty() && !self.has_ended() {
            if let Err(problem) = self.receive_record(&mut message, now) {
                self.refuse(problem);
            }
        }
    }

    /// Ends the link because of what the other end has sent, and tells both it and the user.
    pub(crate) fn refuse(&mut self, problem: &str) {
        if !self.has_ended() {
            self.put_close(&Ending::new(Cause::Malformed, format!("this end has sent {problem}")));
            let reason = format!("the other end has sent {problem}");
            self.report_end(Ending::new(Cause::Malformed, reason));
        }
    }

    fn receive_record(&mut self, message: &mut &[u8], now: Duration) -> Result<(), &'static str> {
        let Some(&[kind, low, high]) = message.split_off(..HEAD_BYTES) else {
            return Err("a record that is cut short");
        };
        let length = usize::from(u16::from_le_bytes([low, high]));
        let body = message.split_off(..length).ok_or("a record that is cut short")?;
        match (self.phase, kind, body) {
            (_, CLOSE, [code, reason @ ..]) => {
                let reason = String::from_utf8_lossy(reason).into_owned();
                self.report_end(Ending::from_code((*code).into(), reason));
            }
            (Phase::Opening, OPEN, _) => self.open(),
            (Phase::Open, DATAGRAM, _) if length <= DATAGRAM_BYTES_MAX => {
                self.inbox.push_datagram(Bytes::copy_from_slice(body));
                self.count_read(length)?;
            }
            (Phase::Open, STREAM, _) => {
                self.inbox.push_stream(body);
                self.count_read(length)?;
            }
            (Phase::Open, READ, _) => {
                let read = body.try_into().map_err(|_| "a count of the wrong size")?;
                self.window.acknowledge(u64::from_le_bytes(read), now);
            }
            _ => return Err("a record that has no place here"),
        }
        Ok(())
    }

    fn count_read(&mut self, length: usize) -> Result<(), &'static str> {
        self.read += (HEAD_BYTES + length) as u64;
        let is_within = self.read - self.read_told <= UNACKNOWLEDGED_BYTES_MAX as u64;
        if is_within { Ok(()) } else { Err("more than its window allows") }
    }

    /// Ends the link, and tells the user.
    pub(crate) fn report_end(&mut self, ending: Ending) {
        if !self.has_ended() {
            self.phase = Phase::Ended;
            self.inbox.close(Ending { reason: tidy_reason(&ending.reason), ..ending });
        }
    }

    /// Ends the link, and tells the other end. The user hears nothing more.
    pub(crate) fn close(&mut self, ending: &Ending) {
        if !self.has_ended() {
            self.put_close(ending);
        }
        self.phase = Phase::Ended;
        self.inbox = Inbox::default();
    }

    fn put_close(&mut self, ending: &Ending) {
        self.put(CLOSE, &[&[ending.code() as u8], tidy_reason(&ending.reason).as_bytes()].concat());
    }

    pub(crate) fn datagram_room(&self) -> usize {
        if self.is_open() { self.window.datagram_room() } else { 0 }
    }

    /// The last datagram that there is any room for may overrun it.
    pub(crate) fn send_datagram(&mut self, bytes: &[u8]) {
        if bytes.len() > DATAGRAM_BYTES_MAX || self.datagram_room() == 0 {
            return debug!(bytes = bytes.len(), "dropped a datagram for which there is no room");
        }
        self.put(DATAGRAM, bytes);
        self.window.note_datagram(HEAD_BYTES + bytes.len());
    }

    pub(crate) fn send_stream(&mut self, bytes: &[u8]) -> usize {
        let room = if self.is_open() { self.window.stream_room() } else { 0 };
        let taken = &bytes[..bytes.len().min(room)];
        for piece in taken.chunks(STREAM_RECORD_BYTES_MAX) {
            self.put(STREAM, piece);
            self.window.note_stream(HEAD_BYTES + piece.len());
        }
        taken.len()
    }

    fn put(&mut self, kind: u8, body: &[u8]) {
        let [low, high] = (body.len() as u16).to_le_bytes();
        let record = [kind, low, high].into_iter().chain(body.iter().copied());
        match self.messages.back_mut() {
            Some(last) if last.len() + HEAD_BYTES + body.len() <= MESSAGE_BYTES_MAX => {
                last.extend(record)
            }
            _ => self.messages.push_back(record.collect()),
        }
    }

    /// The messages to send now.
    pub(crate) fn flush(&mut self, now: Duration) -> VecDeque<Vec<u8>> {
        // While the user leaves the stream unread, the other end is told nothing, which stops it.
        if self.is_open() && self.read > self.read_told && self.inbox.stream_room() > 0 {
            self.read_told = self.read;
            self.put(READ, &self.read.to_le_bytes());
        }
        self.window.note_flush(now);
        std::mem::take(&mut self.messages)
    }
}

#[cfg(test)]
mod tests {
    use revenant::transport::Incoming;
    use revenant_sim::Rng;

    use super::*;
    use crate::inbox::Lent;

    fn open_session() -> Session {
        let mut session = Session::new();
        session.greet();
        session
    }

    fn cause_of_end(session: &mut Session) -> Option<Cause> {
        let mut lent = Lent::default();
        while !matches!(session.inbox.pop(&mut lent)?, Incoming::Closed(_)) {}
        lent.close_cause()
    }

    #[test]
    fn any_records_end_the_link_or_leave_it_working() {
        let mut rng = Rng::new(1);
        let mut malformed = 0;
        for _ in 0..20_000 {
            let mut session = open_session();
            session.send_datagram(&[0; 500]);
            session.flush(Duration::ZERO);
            let length = rng.index(10);
            let body = (0..length + rng.index(2)).map(|_| rng.next_u64() as u8).collect::<Vec<_>>();

            session.receive(
                &[&[rng.index(7) as u8, length as u8, 0], &body[..]].concat(),
                Duration::from_secs(1),
            );

            assert!(session.has_ended() || session.send_stream(b"on") == 2);
            malformed += usize::from(cause_of_end(&mut session) == Some(Cause::Malformed));
        }
        assert!((10_000..19_000).contains(&malformed), "{malformed}");
    }

    /// Offers the stream all that it takes for some frames. Returns how much that was.
    fn stream_for_a_while(sender: &mut Session, receiver: &mut Session) -> usize {
        let mut taken = 0;
        for _ in 0..300 {
            taken += sender.send_stream(&[0; 32 << 10]);
            for message in sender.flush(Duration::ZERO) {
                receiver.receive(&message, Duration::ZERO);
            }
            for message in receiver.flush(Duration::ZERO) {
                sender.receive(&message, Duration::ZERO);
            }
        }
        taken
    }

    #[test]
    fn a_stream_that_the_user_leaves_unread_holds_the_sender_back() {
        let mut sender = open_session();
        let mut receiver = Session::new();

        let unread = stream_for_a_while(&mut sender, &mut receiver);
        assert!(unread < UNACKNOWLEDGED_BYTES_MAX, "{unread}");

        assert_eq!(cause_of_end(&mut receiver), None);
        assert!(stream_for_a_while(&mut sender, &mut receiver) > 0);
    }

    #[test]
    fn an_end_that_ignores_its_window_is_cut_off() {
        let mut session = open_session();
        let record = [&[STREAM, 0, 64][..], &[0; 16 << 10]].concat();

        for _ in 0..200 {
            session.receive(&record, Duration::ZERO);
        }

        assert_eq!(cause_of_end(&mut session), Some(Cause::Malformed));
    }
}
