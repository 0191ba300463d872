//! A server's links over QUIC and over WebSocket, as one transport.

use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;

use revenant::transport::{Cause, Incoming, LinkId, Transport};

use super::transport::QueuedTransport;
use super::websocket::Listener;

pub(super) struct Listeners {
    quic: QueuedTransport,
    websocket: Option<AssertUnwindSafe<Listener>>,
    /// Whether QUIC has had its turn. Each has one before `receive` returns `None`.
    is_reading_websocket: bool,
}

impl Listeners {
    pub(super) fn new(quic: QueuedTransport, websocket: Option<Listener>) -> Self {
        Self { quic, websocket: websocket.map(AssertUnwindSafe), is_reading_websocket: false }
    }

    pub(super) fn websocket_address(&self) -> Option<SocketAddr> {
        Some(self.websocket.as_ref()?.address())
    }

    fn of(&self, link: LinkId) -> &dyn Transport {
        match &self.websocket {
            Some(websocket) if Listener::numbers(link) => &websocket.0,
            _ => &self.quic,
        }
    }

    fn of_mut(&mut self, link: LinkId) -> &mut dyn Transport {
        match &mut self.websocket {
            Some(websocket) if Listener::numbers(link) => &mut websocket.0,
            _ => &mut self.quic,
        }
    }
}

impl Transport for Listeners {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        if !self.is_reading_websocket
            && let Some(received) = self.quic.receive()
        {
            return Some(received);
        }
        let received = self.websocket.as_mut()?.receive();
        self.is_reading_websocket = received.is_some();
        received
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.of_mut(link).send_datagram(link, bytes);
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.of_mut(link).send_stream(link, bytes)
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        self.of_mut(link).close(link, reason);
    }

    fn datagram_bytes_max(&self, link: LinkId) -> usize {
        self.quic.datagram_bytes_max(link)
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.of(link).datagram_room(link)
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.of(link).close_cause(link)
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.of(link).peer_address(link)
    }

    fn flush(&mut self) {
        self.quic.flush();
        if let Some(websocket) = &mut self.websocket {
            websocket.flush();
        }
    }
}
