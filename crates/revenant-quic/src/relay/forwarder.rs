//! A relay's thread. Each client gets a socket of its own towards the server, as behind a router.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};

use super::Controls;
use super::lane::Lane;
use crate::native::lock;

pub(super) const WAKER: Token = Token(0);
const FRONT: Token = Token(1);
const FIRST_FLOW: usize = 2;
const FLOWS_MAX: usize = 4096;
/// A client this long silent is forgotten. QUIC gives up sooner.
const FLOW_IDLE_MAX: Duration = Duration::from_secs(30);

pub(super) struct Forwarder {
    poll: Poll,
    front: UdpSocket,
    server: SocketAddr,
    seed: u64,
    controls: Arc<Mutex<Controls>>,
    flows: HashMap<Token, Flow>,
    tokens: HashMap<SocketAddr, Token>,
    flows_made: usize,
}

struct Flow {
    client: SocketAddr,
    back: UdpSocket,
    up: Lane,
    down: Lane,
    heard_at: Instant,
}

impl Forwarder {
    pub(super) fn new(
        poll: Poll,
        mut front: UdpSocket,
        server: SocketAddr,
        seed: u64,
        controls: Arc<Mutex<Controls>>,
    ) -> io::Result<Self> {
        poll.registry().register(&mut front, FRONT, Interest::READABLE)?;
        let (flows, tokens) = Default::default();
        Ok(Self { poll, front, server, seed, controls, flows, tokens, flows_made: 0 })
    }

    pub(super) fn run(mut self) {
        let mut events = Events::with_capacity(256);
        let mut buffer = [0; 2048];
        while !lock(&self.controls).stopped {
            let timeout = self.release().map(|due| due - Instant::now());
            match self.poll.poll(&mut events, timeout) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return,
                _ => {}
            }
            for event in &events {
                match event.token() {
                    FRONT => self.read_clients(&mut buffer),
                    token => self.read_server(token, &mut buffer),
                }
            }
        }
    }

    fn read_clients(&mut self, buffer: &mut [u8]) {
        while let Some((length, client)) = receive(&self.front, buffer) {
            let now = Instant::now();
            let token = self.tokens.get(&client).copied().or_else(|| self.open_flow(now, client));
            if let Some(flow) = token.and_then(|token| self.flows.get_mut(&token)) {
                let Controls { impairment, stats, .. } = &mut *lock(&self.controls);
                flow.heard_at = now;
                flow.up.push(now, &buffer[..length], impairment, stats);
            }
        }
    }

    fn read_server(&mut self, token: Token, buffer: &mut [u8]) {
        let Some(flow) = self.flows.get_mut(&token) else { return };
        while let Some((length, sender)) = receive(&flow.back, buffer) {
            if sender == self.server {
                let Controls { impairment, stats, .. } = &mut *lock(&self.controls);
                flow.down.push(Instant::now(), &buffer[..length], impairment, stats);
            }
        }
    }

    fn open_flow(&mut self, now: Instant, client: SocketAddr) -> Option<Token> {
        self.flows.retain(|_, flow| now - flow.heard_at < FLOW_IDLE_MAX);
        self.tokens.retain(|_, token| self.flows.contains_key(token));
        if self.flows.len() >= FLOWS_MAX {
            return None;
        }
        let token = Token(FIRST_FLOW + self.flows_made);
        let mut back = UdpSocket::bind((self.server.ip(), 0).into()).ok()?;
        self.poll.registry().register(&mut back, token, Interest::READABLE).ok()?;
        let [up, down] =
            [0, 1].map(|direction| Lane::new(now, self.seed, self.flows_made, direction));
        self.flows_made += 1;
        self.flows.insert(token, Flow { client, back, up, down, heard_at: now });
        self.tokens.insert(client, token);
        Some(token)
    }

    /// Sends the packets that are due, and returns when the next is.
    fn release(&mut self) -> Option<Instant> {
        let now = Instant::now();
        for flow in self.flows.values_mut() {
            while let Some(packet) = flow.up.pop(now) {
                _ = flow.back.send_to(&packet, self.server);
            }
            while let Some(packet) = flow.down.pop(now) {
                _ = self.front.send_to(&packet, flow.client);
            }
        }
        self.flows.values().flat_map(|flow| [&flow.up, &flow.down]).filter_map(Lane::next_due).min()
    }
}

fn receive(socket: &UdpSocket, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
    loop {
        match socket.recv_from(buffer) {
            // Windows reports here that an earlier packet found no socket.
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => {}
            result => return result.ok(),
        }
    }
}
