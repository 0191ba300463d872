//! One open connection, worked from the user's loop.
//!
//! Each call polls iroh once and never waits, so QUIC's own buffers and flow control are the bounds.

use std::{net::SocketAddr, time::Instant};

use bytes::Bytes;
use iroh::{TransportAddr, endpoint::Connection};
use revenant::Cause;
use tokio::sync::OwnedSemaphorePermit;
use tracing::debug;

use crate::{
    ending::Ending,
    pace::{BURST_BYTES_MAX, Pace},
    stream::{Lull, Stream, at_once},
    window,
};

/// Fits QUIC's smallest packet, so it never depends on the path.
pub(crate) const DATAGRAM_BYTES_MAX: usize = 1100;
pub(crate) const DATAGRAM_QUEUE_BYTES: usize = 2 * BURST_BYTES_MAX;

#[derive(Debug)]
pub(crate) enum Arrival {
    Datagram(Bytes),
    Stream(Bytes),
    End(Ending),
}

#[derive(Debug)]
pub(crate) struct Link {
    connection: Connection,
    stream: Stream,
    /// How often the other end has said that it has given up a path.
    paths_given_up: u64,
    pace: Pace,
    /// On a server: its place among the open links.
    place: Option<OwnedSemaphorePermit>,
}

impl Link {
    pub(crate) fn new(
        connection: Connection,
        stream: Stream,
        place: Option<OwnedSemaphorePermit>,
    ) -> Self {
        Self { connection, stream, paths_given_up: 0, pace: Pace::new(Instant::now()), place }
    }

    /// The end comes after all that arrived before it.
    pub(crate) fn receive(&mut self) -> Option<Arrival> {
        let lull = match self.stream.read() {
            Ok(bytes) => return Some(Arrival::Stream(bytes)),
            Err(lull) => lull,
        };
        match (at_once(self.connection.read_datagram()), lull) {
            (Some(Ok(bytes)), _) => Some(Arrival::Datagram(bytes)),
            (Some(Err(error)), Lull::Over | Lull::Broken(_)) => Some(Arrival::End(error.into())),
            (None, Lull::Broken(reason)) => {
                let ending = Ending::new(Cause::Malformed, reason);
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
        let taken = self.stream.write(bytes);
        self.pace.note_stream(taken);
        taken
    }

    /// Follows the path that is in use, which changes when a hole is punched or closes. When the guest has given up
    /// a path, the host moves the link to a new stream.
    pub(crate) fn follow_path(&mut self) {
        let stats = self.connection.stats();
        let is_host = self.place.is_some();
        if is_host && stats.frame_rx.path_abandon > self.paths_given_up {
            self.paths_given_up = stats.frame_rx.path_abandon;
            self.stream.abandon();
        }
        self.pace.set_sent(stats.udp_tx.bytes);
        if self.stream.move_on(&self.connection) {
            self.pace.forget_stream();
        }
        self.pace.note_stream(self.stream.catch_up());
        let paths = self.connection.paths();
        let stats = paths.iter().find(|path| path.is_selected()).map(|path| path.stats());
        if let Some(stats) = stats.filter(|stats| stats.cwnd != window::OPEN) {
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

/// Wherever a link is dropped, even on its way to a server that has gone, the other end is told why.
impl Drop for Link {
    fn drop(&mut self) {
        if self.connection.close_reason().is_none() {
            let is_host = self.place.is_some();
            let reason = if is_host { "the host has shut down" } else { "the client has left" };
            self.close(&Ending::new(Cause::Closed, reason));
        }
    }
}
