//! Moves what the user has sent from a mailbox into quinn.
//!
//! quinn takes a datagram however long it must wait, and never drops one for its age. So it gets
//! only a few at a time, and the rest wait here and expire.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn_proto::{Connection, StreamId};

use super::mailbox::Mail;
use super::settings::DATAGRAM_QUEUE_BYTES;

const DATAGRAM_AGE_MAX: Duration = Duration::from_millis(50);
/// How often a stream that has used its allowance is given more.
const STREAM_PACE: Duration = Duration::from_millis(10);
/// A smaller write is mostly overhead, so a backlog waits for this much allowance.
const STREAM_WRITE_BYTES_MIN: usize = 512;
/// More than quinn reserves in an empty queue for its own bookkeeping.
const QUEUE_SLACK_BYTES: usize = 63;

#[derive(Default)]
pub(super) struct Outflow {
    datagrams: VecDeque<(Instant, Bytes)>,
    resume_at: Option<Instant>,
    has_begun: bool,
}

impl Outflow {
    /// Takes the mailbox's datagrams, and as much of its stream as the allowance covers.
    pub(super) fn collect(
        &mut self,
        now: Instant,
        mail: &mut Mail,
        connection: &mut Connection,
        stream: StreamId,
    ) {
        self.has_begun = true;
        self.datagrams.retain(|&(since, _)| now - since < DATAGRAM_AGE_MAX);
        self.datagrams.extend(mail.datagrams.drain(..).map(|datagram| (now, datagram)));

        self.resume_at = None;
        while !mail.stream.is_empty() {
            let room = mail.allowance.stream_room(now);
            if room < mail.stream.len().min(STREAM_WRITE_BYTES_MIN) {
                self.resume_at = Some(now + STREAM_PACE);
                break;
            }
            let (bytes, _) = mail.stream.as_slices();
            // When quinn has no room, the packet that makes some has this link served again.
            let Ok(written @ 1..) =
                connection.send_stream(stream).write(&bytes[..room.min(bytes.len())])
            else {
                break;
            };
            mail.allowance.take_stream(written);
            mail.stream.drain(..written);
        }
    }

    /// Tops up quinn's short queue.
    pub(super) fn feed(&mut self, connection: &mut Connection) {
        let mut queue = connection.datagrams();
        while let Some((_, datagram)) =
            self.datagrams.pop_front_if(|(_, next)| next.len() <= queue.send_buffer_space())
        {
            _ = queue.send(datagram, true);
        }
    }

    /// Whether quinn still holds datagrams after sending all it can.
    pub(super) fn is_blocked(connection: &mut Connection) -> bool {
        connection.datagrams().send_buffer_space() < DATAGRAM_QUEUE_BYTES - QUEUE_SLACK_BYTES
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
