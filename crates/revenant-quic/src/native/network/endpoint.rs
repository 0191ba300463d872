//! A server or client as the network thread holds it: one socket and its connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use mio::{Registry, Token};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{ConnectError, ConnectionHandle, ServerConfig};

use super::router::{Occasion, Routed, Router};
use crate::join_url::JoinUrl;
use crate::native::admission::Admission;
use crate::native::queues::ReadyLinks;
use crate::native::socket::{ReadBuffer, Socket};

/// How many batches are read before the links are served, so that a flood delays no timer.
const BATCHES_PER_TURN: usize = 8;
/// The longest that packets are left to gather in the socket. It adds to the round trip that the rate
/// control measures, so it is well under the delay that counts as a queue.
const GATHER_MAX: Duration = Duration::from_millis(4);
/// With fewer links, few packets would gather.
const GATHER_LINKS_MIN: usize = 8;
/// For this long before the user's next read, each packet is taken as it comes.
const READ_MARGIN: Duration = Duration::from_micros(700);

pub(crate) struct Endpoint {
    socket: Socket,
    router: Router,
    /// Set on shutting down. It is declared after the socket, so the port is free when it drops.
    gone: Option<Sender<()>>,
}

impl Endpoint {
    pub(crate) fn server(socket: Socket, config: ServerConfig, admission: Admission) -> Box<Self> {
        Box::new(Self { socket, router: Router::server(config, admission), gone: None })
    }

    pub(crate) fn client(
        socket: Socket,
        tls: Arc<QuicClientConfig>,
        address: SocketAddr,
        url: &JoinUrl,
        ready: Arc<ReadyLinks>,
    ) -> Result<Box<Self>, ConnectError> {
        let router = Router::client(tls, address, url, ready)?;
        Ok(Box::new(Self { socket, router, gone: None }))
    }

    pub(super) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        self.socket.register(registry, token)
    }

    pub(super) fn ready(&self) -> &ReadyLinks {
        self.router.ready()
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = ConnectionHandle> {
        self.router.handles()
    }

    pub(super) fn timer_of(&self, handle: ConnectionHandle) -> Option<Instant> {
        self.router.timer_of(handle)
    }

    /// Until when packets may gather in the socket, if that saves waking for each and does not make the
    /// user see any later.
    pub(super) fn gathers_until(&self, now: Instant) -> Option<Instant> {
        // A timed wait on Windows lasts up to 16 ms, however short it was meant to be.
        if cfg!(windows) {
            return None;
        }
        let links = Some(self.router.count()).filter(|&links| links >= GATHER_LINKS_MIN)?;
        // At a packet from each link in each frame, about sixty gather, which any socket holds.
        let longest = GATHER_MAX.min(Duration::from_secs(1) / links as u32);
        Some((now + longest).min(self.ready().next_read()?.checked_sub(READ_MARGIN)?))
    }

    /// Reads packets, names each link that got one, and says whether more may be waiting.
    pub(super) fn read(
        &mut self,
        incoming: &mut ReadBuffer,
        outgoing: &mut Vec<u8>,
        mut on_link: impl FnMut(ConnectionHandle),
    ) -> bool {
        for _ in 0..BATCHES_PER_TURN {
            let may_have_more = self.socket.receive(incoming, |meta, packet| {
                match self.router.route(meta, packet, outgoing) {
                    Some(Routed::To(handle)) => on_link(handle),
                    Some(Routed::Answer(answer)) => self.socket.send(&answer, outgoing),
                    None => {}
                }
            });
            if !may_have_more {
                return false;
            }
        }
        true
    }

    /// Does all that a link has to do. Returns a time to serve it again, if it needs a new timer.
    pub(super) fn serve(
        &mut self,
        handle: ConnectionHandle,
        occasion: Occasion,
        outgoing: &mut Vec<u8>,
    ) -> Option<Instant> {
        let shutting_down = self.gone.is_some();
        self.router.serve(handle, occasion, &self.socket, outgoing, shutting_down)
    }

    /// From here on, serving a link closes it. `gone` is dropped with the endpoint.
    pub(super) fn shut_down(&mut self, gone: Sender<()>) {
        self.router.stop_accepting();
        self.gone = Some(gone);
    }

    pub(super) fn is_finished(&self) -> bool {
        self.gone.is_some() && self.router.has_sent_every_close()
    }
}
