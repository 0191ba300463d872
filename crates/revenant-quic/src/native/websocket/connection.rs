//! An open WebSocket with its session.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Instant;

use revenant::Cause;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};

use super::stream::Stream;
use crate::ending::Ending;
use crate::websocket::{MESSAGE_BYTES_MAX, Session, UNACKNOWLEDGED_BYTES_MAX};

/// How much is read at a time, so that a flood does not hold up the user's loop.
const MESSAGES_PER_READ_MAX: usize = 256;
const BYTES_PER_READ_MAX: usize = 512 << 10;

pub(super) fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(4 << 10)
        .max_frame_size(Some(MESSAGE_BYTES_MAX))
        .max_message_size(Some(MESSAGE_BYTES_MAX))
        .max_write_buffer_size(UNACKNOWLEDGED_BYTES_MAX)
}

fn would_block(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}

pub(super) struct Connection {
    socket: WebSocket<Stream>,
    pub(super) session: Session,
    pub(super) peer: Option<SocketAddr>,
    start: Instant,
    /// Whether the socket has been closed by the other end, or has failed.
    is_broken: bool,
}

impl Connection {
    /// The socket must not block.
    pub(super) fn new(socket: WebSocket<Stream>, peer: Option<SocketAddr>) -> Self {
        Self { socket, session: Session::new(), peer, start: Instant::now(), is_broken: false }
    }

    pub(super) fn is_broken(&self) -> bool {
        self.is_broken
    }

    /// Reads what has arrived. After the session has ended, that is thrown away.
    pub(super) fn read(&mut self) {
        let now = self.start.elapsed();
        let mut bytes: usize = 0;
        for _ in 0..MESSAGES_PER_READ_MAX {
            if self.is_broken || bytes >= BYTES_PER_READ_MAX {
                return;
            }
            match self.socket.read() {
                Ok(Message::Binary(message)) => {
                    bytes += message.len();
                    self.session.receive(&message, now);
                }
                Ok(Message::Close(_)) => self.fail(&Error::ConnectionClosed),
                Ok(other) => bytes += other.len(),
                Err(error) if would_block(&error) => return,
                Err(error) => self.fail(&error),
            }
        }
    }

    pub(super) fn flush(&mut self) {
        for message in self.session.flush(self.start.elapsed()) {
            // A message that would block is kept, and goes with a later flush.
            let written = self.socket.write(Message::Binary(message.into()));
            self.check(written);
        }
        let flushed = self.socket.flush();
        self.check(flushed);
    }

    fn check(&mut self, result: Result<(), Error>) {
        if let Err(error) = result
            && !would_block(&error)
        {
            // The other end may have said why before it went.
            self.read();
            self.fail(&error);
        }
    }

    fn fail(&mut self, error: &Error) {
        self.is_broken = true;
        self.session.report_end(match error {
            Error::WriteBufferFull(_) => {
                Ending::new(Cause::Malformed, "the other end acknowledges what it has not read")
            }
            Error::Capacity(_) | Error::Utf8(_) => Ending::new(
                Cause::Malformed,
                format!("the other end has broken WebSocket: {error}"),
            ),
            Error::ConnectionClosed | Error::AlreadyClosed => {
                Ending::new(Cause::Closed, "the connection was closed")
            }
            _ => Ending::new(Cause::Closed, format!("the connection failed: {error}")),
        });
    }

    /// Ends the session, and says why.
    pub(super) fn close(&mut self, ending: &Ending) {
        self.session.close(ending);
        self.flush();
        let closed = self.socket.close(None);
        self.check(closed);
        // Closing a socket with unread bytes resets it, which may take the reason with it.
        self.read();
    }
}
