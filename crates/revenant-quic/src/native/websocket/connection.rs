//! An open WebSocket with its session.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::time::Instant;

use revenant::Cause;
use tracing::debug;
use tungstenite::error::ProtocolError;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, Message, WebSocket};

use super::stream::Stream;
use crate::ending::Ending;
use crate::websocket::{CONNECTION_LOST, MESSAGE_BYTES_MAX, Session, UNACKNOWLEDGED_BYTES_MAX};

/// How many are read at a time, so that a flood does not hold up the user's loop.
const MESSAGES_PER_READ_MAX: usize = 256;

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
        self.socket.get_mut().tcp().begin_turn();
        for _ in 0..MESSAGES_PER_READ_MAX {
            if self.is_broken {
                return;
            }
            match self.socket.read() {
                Ok(Message::Binary(message)) => self.session.receive(&message, now),
                Ok(Message::Close(_)) => self.fail(&Error::ConnectionClosed),
                Ok(Message::Text(_)) => {
                    self.session.refuse("text, where only binary messages belong")
                }
                Ok(Message::Ping(_) | Message::Pong(_) | Message::Frame(_)) => {}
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
        match error {
            Error::WriteBufferFull(_) => {
                self.session.refuse("a count of bytes that it has not read")
            }
            Error::Capacity(_) => self.session.refuse("a message that is too large"),
            Error::Protocol(problem) if *problem != ProtocolError::ResetWithoutClosingHandshake => {
                self.session.refuse(&format!("what WebSocket does not allow ({problem})"));
            }
            Error::Utf8(_) => self.session.refuse("text that is not UTF-8"),
            _ if self.session.has_ended() => {}
            _ => {
                debug!(peer = ?self.peer, %error, "a WebSocket was cut");
                self.session.report_end(Ending::new(Cause::Closed, CONNECTION_LOST));
            }
        }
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
