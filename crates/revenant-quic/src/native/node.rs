//! One socket and its connections: routes packets to links, and admits newcomers.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use mio::{Registry, Token};
use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, ConnectError, ConnectionHandle, DatagramEvent, Endpoint, Incoming, ServerConfig,
    Side, Transmit,
};

use super::congestion::Gauge;
use super::door::{Door, Limits, Verdict};
use super::link::Link;
use super::mailbox::News;
use super::socket::{Buffers, Socket};
use super::{reasons, settings};
use crate::join_url::JoinUrl;

/// How many batches are read before the links are served, so that a flood delays no timer.
const BATCHES_PER_TURN: usize = 8;

pub(super) struct Node {
    socket: Socket,
    switch: Switch,
    /// Set on shutting down. It is declared after the socket, so the port is free when it drops.
    gone: Option<Sender<()>>,
}

/// Everything of a node but its socket.
struct Switch {
    endpoint: Endpoint,
    /// Absent on a client, and on a server that is shutting down.
    accepting: Option<ServerConfig>,
    links: HashMap<ConnectionHandle, Link>,
    door: Door,
}

impl Node {
    pub(super) fn server(socket: Socket, config: ServerConfig, door: Door) -> Box<Self> {
        let endpoint = Endpoint::new(Arc::default(), Some(Arc::new(config.clone())), false, None);
        let switch = Switch { endpoint, accepting: Some(config), links: HashMap::new(), door };
        Box::new(Self { socket, switch, gone: None })
    }

    pub(super) fn client(
        socket: Socket,
        tls: Arc<QuicClientConfig>,
        address: SocketAddr,
        url: &JoinUrl,
        news: Arc<News>,
    ) -> Result<Box<Self>, ConnectError> {
        let (now, gauge) = (Instant::now(), Gauge::new());
        let mut config = ClientConfig::new(tls);
        config.transport_config(settings::transport(Side::Client, Arc::clone(&gauge)));
        let mut endpoint = Endpoint::new(Arc::default(), None, false, None);
        let (handle, connection) = endpoint.connect(now, config, address, &url.host)?;
        let link = Link::new(now, handle, connection, gauge, Some(url.clone()));
        let door = Door::new(news, Limits { connections: 1, handshakes: 1 });
        let switch = Switch { endpoint, accepting: None, links: [(handle, link)].into(), door };
        Ok(Box::new(Self { socket, switch, gone: None }))
    }

    pub(super) fn register(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        self.socket.register(registry, token)
    }

    pub(super) fn news(&self) -> &News {
        &self.switch.door.news
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = ConnectionHandle> {
        self.switch.links.keys().copied()
    }

    /// Reads packets, names each link that got one, and says whether more may be waiting.
    pub(super) fn read(
        &mut self,
        buffers: &mut Buffers,
        mut touched: impl FnMut(ConnectionHandle),
    ) -> bool {
        let Self { socket, switch, .. } = self;
        let Buffers { incoming, outgoing } = buffers;
        (0..BATCHES_PER_TURN).all(|_| {
            socket.receive(incoming, |meta, packet| {
                let now = Instant::now();
                outgoing.clear();
                let Switch { endpoint, links, .. } = switch;
                let event =
                    endpoint.handle(now, meta.addr, meta.dst_ip, None, packet.into(), outgoing);
                let answer = match event {
                    Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                        if let Some(link) = links.get_mut(&handle) {
                            link.connection.handle_event(event);
                            touched(handle);
                        }
                        None
                    }
                    Some(DatagramEvent::NewConnection(newcomer)) => {
                        switch.welcome(now, newcomer, outgoing, &mut touched)
                    }
                    Some(DatagramEvent::Response(answer)) => Some(answer),
                    None => None,
                };
                if let Some(answer) = answer {
                    socket.send(&answer, outgoing);
                }
            })
        })
    }

    /// Does all that a link has to do. Returns a time to serve it again, if it needs a new timer.
    pub(super) fn serve(
        &mut self,
        handle: ConnectionHandle,
        buffer: &mut Vec<u8>,
    ) -> Option<Instant> {
        let Switch { endpoint, links, door, .. } = &mut self.switch;
        let link = links.get_mut(&handle)?;
        let now = Instant::now();
        link.connection.handle_timeout(now);
        link.receive(now, door);
        while let Some(event) = link.connection.poll_endpoint_events() {
            if let Some(answer) = endpoint.handle_event(handle, event) {
                link.connection.handle_event(answer);
            }
        }
        if link.connection.is_drained() {
            links.remove(&handle);
            return None;
        }
        link.send(now, &self.socket, buffer);
        if let Some(reason) = link.take_close_request().or_else(|| {
            self.gone.as_ref().map(|_| reasons::shut_down(link.connection.side()).into())
        }) {
            link.close(now, door, &reason);
            link.send(now, &self.socket, buffer);
        }
        link.next_timer(now)
    }

    /// From now on, serving a link closes it. `gone` is dropped with the node.
    pub(super) fn shut_down(&mut self, gone: Sender<()>) {
        self.switch.accepting = None;
        self.gone = Some(gone);
    }

    pub(super) fn is_finished(&self) -> bool {
        self.gone.is_some() && self.switch.links.values().all(Link::has_said_goodbye)
    }
}

impl Switch {
    /// Deals with a connection's first packet, and returns the answer if there is one.
    fn welcome(
        &mut self,
        now: Instant,
        newcomer: Incoming,
        buffer: &mut Vec<u8>,
        mut touched: impl FnMut(ConnectionHandle),
    ) -> Option<Transmit> {
        // Only a Retry proves an address here, as the server hands out no other token.
        let verdict = self.door.judge(self.links.len(), !newcomer.may_retry());
        match (verdict, &self.accepting) {
            (Verdict::Ignore, _) | (_, None) => {
                self.endpoint.ignore(newcomer);
                None
            }
            (Verdict::Refuse, _) => Some(self.endpoint.refuse(newcomer, buffer)),
            (Verdict::Retry, _) => self.endpoint.retry(newcomer, buffer).ok(),
            (Verdict::Accept, Some(config)) => {
                let (mut config, gauge) = (config.clone(), Gauge::new());
                config.transport_config(settings::transport(Side::Server, Arc::clone(&gauge)));
                match self.endpoint.accept(newcomer, now, buffer, Some(Arc::new(config))) {
                    Ok((handle, connection)) => {
                        self.links.insert(handle, Link::new(now, handle, connection, gauge, None));
                        touched(handle);
                        None
                    }
                    Err(error) => error.response,
                }
            }
        }
    }
}

impl Drop for Switch {
    /// Should the thread fail, the user hears of it rather than waiting for ever.
    fn drop(&mut self) {
        for link in self.links.values_mut() {
            link.report_end(&mut self.door, "the network thread has stopped");
        }
    }
}
