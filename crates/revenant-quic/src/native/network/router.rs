//! The connections of one socket: hands each packet to its link, and answers newcomers.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, ConnectError, ConnectionHandle, DatagramEvent, Incoming, ServerConfig, Side,
    Transmit,
};
use quinn_udp::RecvMeta;
use revenant::Cause;
use rustc_hash::FxHashMap;
use tracing::{debug, trace};

use crate::ending::Ending;
use crate::join_url::JoinUrl;
use crate::native::admission::{Admission, Limits, Verdict};
use crate::native::congestion::SharedRate;
use crate::native::link::{Link, transport_config};
use crate::native::queues::ReadyLinks;
use crate::native::socket::Socket;

/// What a packet calls for.
pub(super) enum Routed {
    /// This link has it, and must be served.
    To(ConnectionHandle),
    /// This goes straight back, from the buffer.
    Answer(Transmit),
}

/// Why a link is served. If there are both, the first counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Occasion {
    /// The user, a timer or a shutdown has something for it to send.
    Send,
    Arrival,
}

pub(super) struct Router {
    quic: quinn_proto::Endpoint,
    /// Absent on a client, and on a server that is shutting down.
    accepting: Option<ServerConfig>,
    links: FxHashMap<ConnectionHandle, Link>,
    admission: Admission,
}

impl Router {
    pub(super) fn server(config: ServerConfig, admission: Admission) -> Self {
        let shared_config = Some(Arc::new(config.clone()));
        let quic = quinn_proto::Endpoint::new(Arc::default(), shared_config, false, None);
        Self { quic, accepting: Some(config), links: FxHashMap::default(), admission }
    }

    pub(super) fn client(
        tls: Arc<QuicClientConfig>,
        address: SocketAddr,
        url: &JoinUrl,
        ready: Arc<ReadyLinks>,
    ) -> Result<Self, ConnectError> {
        let now = Instant::now();
        let rate = SharedRate::new();
        let mut config = ClientConfig::new(tls);
        config.transport_config(transport_config(Side::Client, Arc::clone(&rate)));
        let mut quic = quinn_proto::Endpoint::new(Arc::default(), None, false, None);
        let (handle, connection) = quic.connect(now, config, address, &url.host)?;
        let link = Link::new(now, handle, connection, rate, Some(url.clone()));
        let admission = Admission::new(ready, Limits::ONE_LINK);
        Ok(Self { quic, accepting: None, links: FxHashMap::from_iter([(handle, link)]), admission })
    }

    pub(super) fn ready(&self) -> &ReadyLinks {
        self.admission.ready()
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = ConnectionHandle> {
        self.links.keys().copied()
    }

    pub(super) fn count(&self) -> usize {
        self.links.len()
    }

    /// When a link is to be served next.
    pub(super) fn timer_of(&self, handle: ConnectionHandle) -> Option<Instant> {
        self.links.get(&handle)?.timer()
    }

    pub(super) fn stop_accepting(&mut self) {
        self.accepting = None;
    }

    pub(super) fn has_sent_every_close(&self) -> bool {
        self.links.values().all(Link::has_sent_close)
    }

    pub(super) fn route(
        &mut self,
        meta: &RecvMeta,
        packet: &[u8],
        buffer: &mut Vec<u8>,
    ) -> Option<Routed> {
        let now = Instant::now();
        buffer.clear();
        match self.quic.handle(now, meta.addr, meta.dst_ip, None, packet.into(), buffer)? {
            DatagramEvent::ConnectionEvent(handle, event) => {
                self.links.get_mut(&handle)?.handle_event(event, packet);
                Some(Routed::To(handle))
            }
            DatagramEvent::NewConnection(newcomer) => {
                self.answer_newcomer(now, newcomer, packet, buffer)
            }
            DatagramEvent::Response(answer) => Some(Routed::Answer(answer)),
        }
    }

    /// Deals with a connection's first packet.
    fn answer_newcomer(
        &mut self,
        now: Instant,
        newcomer: Incoming,
        packet: &[u8],
        buffer: &mut Vec<u8>,
    ) -> Option<Routed> {
        let peer = newcomer.remote_address();
        let Some(config) = &self.accepting else {
            debug!(%peer, "ignored a connection: the server is shutting down");
            self.quic.ignore(newcomer);
            return None;
        };
        // Only a Retry proves an address here, as the server hands out no other token.
        let address_proved = !newcomer.may_retry();
        match self.admission.judge(self.links.len(), address_proved) {
            Verdict::Accept => self.accept(now, newcomer, packet, config.clone(), buffer),
            Verdict::Retry => {
                trace!(%peer, "asked a connection to prove its address");
                let answer = self.quic.retry(newcomer, buffer);
                debug_assert!(answer.is_ok(), "an address that is not proved can be retried");
                answer.ok().map(Routed::Answer)
            }
            Verdict::Ignore => {
                debug!(%peer, "ignored a connection: too many others are opening or closing");
                self.quic.ignore(newcomer);
                None
            }
            Verdict::Refuse => {
                debug!(%peer, "refused a connection: the server is full");
                Some(Routed::Answer(self.quic.refuse(newcomer, buffer)))
            }
        }
    }

    fn accept(
        &mut self,
        now: Instant,
        newcomer: Incoming,
        packet: &[u8],
        mut config: ServerConfig,
        buffer: &mut Vec<u8>,
    ) -> Option<Routed> {
        let peer = newcomer.remote_address();
        let rate = SharedRate::new();
        config.transport_config(transport_config(Side::Server, Arc::clone(&rate)));
        match self.quic.accept(newcomer, now, buffer, Some(Arc::new(config))) {
            Ok((handle, connection)) => {
                self.links.insert(handle, Link::accepted(now, handle, connection, rate, packet));
                Some(Routed::To(handle))
            }
            Err(error) => {
                debug!(%peer, cause = ?error.cause, "refused a connection: its handshake failed");
                error.response.map(Routed::Answer)
            }
        }
    }

    /// Does all that a link has to do. Returns a time to serve it again, if it needs a new timer.
    pub(super) fn serve(
        &mut self,
        handle: ConnectionHandle,
        occasion: Occasion,
        socket: &Socket,
        buffer: &mut Vec<u8>,
        shutting_down: bool,
    ) -> Option<Instant> {
        let link = self.links.get_mut(&handle)?;
        let now = Instant::now();
        link.receive(now, &mut self.admission);
        link.exchange_events(&mut self.quic);
        if link.is_drained() {
            self.links.remove(&handle);
            return None;
        }
        if occasion == Occasion::Arrival && !shutting_down && link.holds_answer(now) {
            return link.next_timer(now);
        }
        // What the user sent before closing goes ahead of the close.
        link.send(now, socket, buffer);
        if let Some(ending) = link.take_ending(shutting_down) {
            link.close(now, &mut self.admission, &ending);
            link.send(now, socket, buffer);
        }
        link.next_timer(now)
    }
}

impl Drop for Router {
    /// Should the thread fail, the user hears of it rather than waiting for ever.
    fn drop(&mut self) {
        let ending = Ending::new(Cause::Closed, "the network thread has stopped");
        for link in self.links.values_mut() {
            link.report_end(&mut self.admission, &ending);
        }
    }
}
