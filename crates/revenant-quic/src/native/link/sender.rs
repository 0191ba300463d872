//! Moves what the user has sent from a link's outbox into quinn.
//!
//! quinn takes a datagram however long it must wait, and never drops one for its age. So it gets
//! only a few at a time, and the rest wait here and expire.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, StreamId};
use tracing::debug;

use super::settings::DATAGRAM_QUEUE_BYTES;
use crate::native::queues::Outbox;

const DATAGRAM_AGE_MAX: Duration = Duration::from_millis(50);
/// More than quinn reserves in an empty queue for its own bookkeeping.
const QUEUE_SLACK_BYTES: usize = 63;

#[derive(Default)]
pub(super) struct Sender {
    /// Each with the time at which it left the outbox.
    datagrams: VecDeque<(Instant, Bytes)>,
    /// When the stream has budget again, if it has used all of it.
    resume_at: Option<Instant>,
    /// Whether the outbox has more of the stream.
    has_more_stream: bool,
    has_begun: bool,
}

impl Sender {
    /// Takes the outbox's datagrams, and as much of its stream as the budget covers.
    pub(super) fn collect(
        &mut self,
        now: Instant,
        outbox: &mut Outbox,
        connection: &mut Connection,
        stream: StreamId,
    ) {
        self.has_begun = true;
        let waiting = self.datagrams.len();
        self.datagrams.retain(|&(since, _)| now - since < DATAGRAM_AGE_MAX);
        let expired = waiting - self.datagrams.len();
        if expired > 0 {
            let peer = connection.remote_address();
            debug!(%peer, expired, "dropped outgoing datagrams that waited too long");
        }
        self.datagrams.extend(outbox.take_datagrams().map(|datagram| (now, datagram)));

        // When quinn has no room, the packet that makes some has this link served again.
        let write = |bytes: &[u8]| connection.send_stream(stream).write(bytes).unwrap_or(0);
        self.resume_at = outbox.take_stream(now, write);
        self.has_more_stream = outbox.has_stream();
    }

    /// Tops up quinn's short queue.
    pub(super) fn feed(&mut self, connection: &mut Connection) {
        let peer = connection.remote_address();
        let mut queue = connection.datagrams();
        while let Some((_, datagram)) =
            self.datagrams.pop_front_if(|(_, next)| next.len() <= queue.send_buffer_space())
        {
            if let Err(error) = queue.send(datagram, true) {
                debug!(%peer, %error, "QUIC refused an outgoing datagram");
            }
        }
    }

    /// Whether quinn still holds datagrams after sending all it can.
    pub(super) fn is_blocked(connection: &mut Connection) -> bool {
        connection.datagrams().send_buffer_space() < DATAGRAM_QUEUE_BYTES - QUEUE_SLACK_BYTES
    }

    /// Whether anything that the user has sent is waiting outside quinn.
    pub(super) fn has_backlog(&self) -> bool {
        self.has_more_stream || !self.datagrams.is_empty()
    }

    pub(super) fn resume_at(&self) -> Option<Instant> {
        self.resume_at
    }

    /// Whether the link has ever been open.
    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(super) fn clear(&mut self) {
        self.datagrams.clear();
        self.resume_at = None;
    }
}
