//! One open connection, worked from the user's loop.
//!
//! Nothing is queued here. Each call polls iroh once and never waits, so QUIC's own buffers and flow control are the bounds.

use std::{
    net::SocketAddr,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
    time::Instant,
};

use bytes::Bytes;
use iroh::{
    TransportAddr,
    endpoint::{Connection, RecvStream, SendStream},
};
use revenant::Cause;
use tokio::sync::OwnedSemaphorePermit;
use tracing::debug;

use crate::{
    ending::Ending,
    pace::{BURST_BYTES_MAX, Pace},
};

/// Fits QUIC's smallest packet, so it never depends on the path.
pub(crate) const DATAGRAM_BYTES_MAX: usize = 1100;
pub(crate) const DATAGRAM_QUEUE_BYTES: usize = 2 * BURST_BYTES_MAX;
const STREAM_READ_BYTES_MAX: usize = 64 << 10;

/// The result of a future, if it is ready.
fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => Some(result),
        Poll::Pending => None,
    }
}

#[derive(Debug)]
pub(crate) enum Arrival {
    Datagram(Bytes),
    Stream(Bytes),
    End(Ending),
}

#[derive(Debug)]
pub(crate) struct Link {
    connection: Connection,
    sending: SendStream,
    receiving: RecvStream,
    pace: Pace,
    /// On a server: its place among the open links.
    place: Option<OwnedSemaphorePermit>,
}

impl Link {
    pub(crate) fn new(
        connection: Connection,
        (sending, receiving): (SendStream, RecvStream),
        place: Option<OwnedSemaphorePermit>,
    ) -> Self {
        Self { connection, sending, receiving, pace: Pace::new(Instant::now()), place }
    }

    /// The end comes after all that arrived before it.
    pub(crate) fn receive(&mut self) -> Option<Arrival> {
        let has_stream_ended = match at_once(self.receiving.read_chunk(STREAM_READ_BYTES_MAX)) {
            Some(Ok(Some(bytes))) => return Some(Arrival::Stream(bytes)),
            Some(_) => true,
            None => false,
        };
        match at_once(self.connection.read_datagram()) {
            Some(Ok(bytes)) => Some(Arrival::Datagram(bytes)),
            Some(Err(error)) if has_stream_ended => Some(Arrival::End(error.into())),
            None if has_stream_ended => {
                let ending = Ending::new(Cause::Malformed, "the stream ended before the link did");
                self.close(&ending);
                Some(Arrival::End(ending))
            }
            _ => None,
        }
    }

    pub(crate) fn datagram_room(&self) -> usize {
        let queued =
            DATAGRAM_QUEUE_BYTES.saturating_sub(self.connection.datagram_send_buffer_space());
        self.pace.room(Instant::now()).min(self.pace.burst().saturating_sub(queued))
    }

    /// The last datagram that there is any room for may overrun it.
    pub(crate) fn send_datagram(&mut self, bytes: &[u8]) {
        if bytes.len() > DATAGRAM_BYTES_MAX || self.datagram_room() == 0 {
            return debug!(bytes = bytes.len(), "dropped a datagram for which there is no room");
        }
        self.pace.note_datagram(Instant::now(), bytes.len());
        if let Err(error) = self.connection.send_datagram(Bytes::copy_from_slice(bytes)) {
            debug!(%error, "dropped a datagram");
        }
    }

    pub(crate) fn send_stream(&mut self, bytes: &[u8]) -> usize {
        let context = &mut Context::from_waker(Waker::noop());
        // An error means that the link has ended, which `receive` reports.
        let Poll::Ready(Ok(taken)) = Pin::new(&mut self.sending).poll_write(context, bytes) else {
            return 0;
        };
        self.pace.note_stream(taken);
        taken
    }

    /// Follows the path that is in use, which changes when a hole is punched or closes.
    pub(crate) fn follow_path(&mut self) {
        self.pace.set_sent(self.connection.stats().udp_tx.bytes);
        if let Some(path) = self.connection.paths().iter().find(|path| path.is_selected()) {
            let stats = path.stats();
            self.pace.set_path(stats.cwnd, stats.rtt);
        }
    }

    /// The other end's address, unless the link goes through a relay.
    pub(crate) fn direct_address(&self) -> Option<SocketAddr> {
        match self.connection.paths().iter().find(|path| path.is_selected())?.remote_addr() {
            TransportAddr::Ip(address) => Some(*address),
            _ => None,
        }
    }

    pub(crate) fn close(&self, ending: &Ending) {
        ending.tell(&self.connection);
    }
}

/// Wherever a link is dropped, even on its way to a server that has gone, the other end is told why. This
/// must come before the stream is dropped, since a stream that ends first reads as a broken protocol.
impl Drop for Link {
    fn drop(&mut self) {
        if self.connection.close_reason().is_none() {
            let is_host = self.place.is_some();
            let reason = if is_host { "the host has shut down" } else { "the client has left" };
            self.close(&Ending::new(Cause::Closed, reason));
        }
    }
}
