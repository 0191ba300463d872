//! A server or client as the network thread holds it: one socket and its connections.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use mio::{Registry, Token};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{ConnectError, ConnectionHandle, ServerConfig};

use super::router::{Routed, Router};
use crate::join_url::JoinUrl;
use crate::native::admission::Admission;
use crate::native::queues::ReadyLinks;
use crate::native::socket::{ReadBuffer, Socket};

/// How many batches are read before the links are served, so that a flood delays no timer.
const BATCHES_PER_TURN: usize = 8;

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
        outgoing: &mut Vec<u8>,
    ) -> Option<Instant> {
        let shutting_down = self.gone.is_some();
        self.router.serve(handle, &self.socket, outgoing, shutting_down)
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
