//! Ends that note what they receive, and a bad path between them.

use std::{
    net::SocketAddr,
    thread::sleep,
    time::{Duration, Instant},
};

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use revenant_gns::{Client, Server, Settings};
use revenant_quic::{Impairment, Relay};

pub(crate) const LOOPBACK: &str = "127.0.0.1:0";

/// A relay to `server`, and its own address. It forwards any UDP, though its addresses are URLs.
pub(crate) fn relay(server: &Server, impairment: Impairment, seed: u64) -> (Relay, SocketAddr) {
    let relay =
        Relay::start(&format!("https://{}/", server.local_addr()), impairment, seed).unwrap();
    let address = relay.url().trim_start_matches("https://").trim_end_matches('/').parse().unwrap();
    (relay, address)
}

#[track_caller]
pub(crate) fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting");
        sleep(Duration::from_millis(2));
    }
}

pub(crate) struct End<T> {
    pub(crate) transport: T,
    pub(crate) link: Option<LinkId>,
    pub(crate) datagrams: Vec<Vec<u8>>,
    pub(crate) stream: Vec<u8>,
    pub(crate) closed: Option<String>,
    pub(crate) cause: Option<Cause>,
}

impl<T: Transport> End<T> {
    pub(crate) fn new(transport: T) -> Self {
        Self {
            transport,
            link: None,
            datagrams: Vec::new(),
            stream: Vec::new(),
            closed: None,
            cause: None,
        }
    }

    pub(crate) fn poll(&mut self) -> &Self {
        self.transport.flush();
        while let Some((link, incoming)) = self.transport.receive() {
            match incoming {
                Incoming::Opened => self.link = Some(link),
                Incoming::Datagram(bytes) => self.datagrams.push(bytes.to_vec()),
                Incoming::Stream(bytes) => self.stream.extend(bytes),
                Incoming::Closed(reason) => {
                    self.closed = Some(reason.into());
                    self.cause = self.transport.close_cause(link);
                }
            }
        }
        self
    }

    pub(crate) fn send_datagram(&mut self, bytes: &[u8]) {
        self.transport.send_datagram(self.link.unwrap(), bytes);
    }

    pub(crate) fn send_stream(&mut self, bytes: &[u8]) -> usize {
        self.transport.send_stream(self.link.unwrap(), bytes)
    }

    #[track_caller]
    pub(crate) fn await_close(&mut self) -> String {
        until(|| self.poll().closed.is_some());
        self.closed.take().unwrap()
    }
}

pub(crate) fn open(server: Server, client: Client) -> (End<Server>, End<Client>) {
    let (mut server, mut client) = (End::new(server), End::new(client));
    until(|| server.poll().link.is_some() && client.poll().link.is_some());
    (server, client)
}

pub(crate) fn pair(settings: Settings) -> (End<Server>, End<Client>) {
    let server = Server::bind_with(LOOPBACK, settings).unwrap();
    let client = Client::connect_with(server.local_addr(), settings).unwrap();
    open(server, client)
}
