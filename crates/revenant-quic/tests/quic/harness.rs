//! Waiting for events. The patience only ends a test that has already failed.

use std::cell::Cell;
use std::net::{SocketAddr, UdpSocket};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use revenant::transport::{Cause, Incoming, LinkId, Transport};
use revenant_quic::{Client, Server};

pub(crate) const LOOPBACK: &str = "127.0.0.1:0";

/// Receives until `pick` returns something.
pub(crate) fn wait_for<T>(
    transport: &mut impl Transport,
    mut pick: impl FnMut(LinkId, Incoming<'_>) -> Option<T>,
) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        transport.flush();
        while let Some((link, incoming)) = transport.receive() {
            if let Some(picked) = pick(link, incoming) {
                return picked;
            }
        }
        sleep(Duration::from_millis(2));
    }
    panic!("the awaited event never came");
}

/// The link that opens next, or why the attempt failed.
pub(crate) fn outcome(transport: &mut impl Transport) -> Result<LinkId, String> {
    wait_for(transport, |link, incoming| match incoming {
        Incoming::Opened => Some(Ok(link)),
        Incoming::Closed(reason) => Some(Err(reason.into())),
        _ => None,
    })
}

pub(crate) fn closed(transport: &mut impl Transport) -> String {
    wait_for(transport, |_, incoming| match incoming {
        Incoming::Closed(reason) => Some(reason.into()),
        _ => None,
    })
}

/// The cause and the reason of the link that ends next.
pub(crate) fn ending(transport: &mut impl Transport) -> (Option<Cause>, String) {
    let (link, reason) = wait_for(transport, |link, incoming| match incoming {
        Incoming::Closed(reason) => Some((link, reason.into())),
        _ => None,
    });
    (transport.close_cause(link), reason)
}

/// A socket between one client and its server, which passes packets on only when told to.
pub(crate) struct Tap {
    socket: UdpSocket,
    server: SocketAddr,
    client: Cell<Option<SocketAddr>>,
}

impl Tap {
    pub(crate) fn new(server: &Server) -> (Self, Client) {
        let socket = UdpSocket::bind(LOOPBACK).unwrap();
        socket.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
        let tapped = socket.local_addr().unwrap().to_string();
        let url = server.url().replace(&server.local_addr().to_string(), &tapped);
        let tap = Self { socket, server: server.local_addr(), client: Cell::new(None) };
        (tap, Client::connect(&url).unwrap())
    }

    /// Passes on the next packet, if one comes soon, and says whether it was the server's.
    fn pass(&self) -> Option<bool> {
        let mut packet = [0; 1500];
        let (length, sender) = self.socket.recv_from(&mut packet).ok()?;
        let from_server = sender == self.server;
        if !from_server {
            self.client.set(Some(sender));
        }
        let receiver = if from_server { self.client.get()? } else { self.server };
        self.socket.send_to(&packet[..length], receiver).unwrap();
        Some(from_server)
    }

    /// Passes packets on, up to and including the server's first.
    pub(crate) fn pass_until_answered(&self) {
        let start = Instant::now();
        while self.pass() != Some(true) {
            assert!(start.elapsed() < Duration::from_secs(60), "the server never answered");
        }
    }

    /// Passes every packet on until `wait` returns.
    pub(crate) fn pass_while<T: Send>(&self, wait: impl FnOnce() -> T + Send) -> T {
        thread::scope(|scope| {
            let waiting = scope.spawn(wait);
            while !waiting.is_finished() {
                self.pass();
            }
            waiting.join().unwrap()
        })
    }
}

/// A client that has joined by `url`, and the server's name for its link.
pub(crate) fn join(server: &mut Server, url: &str) -> (Client, LinkId) {
    let mut client = Client::connect(url).unwrap();
    outcome(&mut client).unwrap();
    (client, outcome(server).unwrap())
}

#[track_caller]
pub(crate) fn assert_says(sentence: impl ToString, part: &str) {
    let sentence = sentence.to_string();
    assert!(sentence.contains(part), "{sentence:?} does not say {part:?}");
}
