//! The user's side of a server or client: `Transport`, in terms of each link's queues.
//!
//! Sending only fills queues. `flush` then wakes the network thread once for all of them.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use mio::Token;
use quinn_proto::ConnectionHandle;
use revenant::transport::{Cause, Incoming, LinkId, Transport};
use tracing::warn;

use super::network::{Command, Endpoint, NetworkThread};
use super::queues::{LinkQueues, ReadyLinks};
use crate::inbox::{Inbox, Lent};
use crate::protocol::{DATAGRAM_BYTES_MAX, tidy_reason};

/// How long dropping waits for the closes to be sent. Only a silent browser takes more than a moment.
const CLOSE_WAIT: Duration = Duration::from_secs(2);

pub(super) struct QueuedTransport {
    thread: Arc<NetworkThread>,
    /// Names this server's or client's endpoint to the thread.
    token: Token,
    ready: Arc<ReadyLinks>,
    /// The links that the user knows to be open.
    links: BTreeMap<LinkId, Arc<LinkQueues>>,
    /// The links to read before `receive` next returns `None`.
    pass: VecDeque<Arc<LinkQueues>>,
    in_pass: bool,
    /// The inbox being read, and whose it is.
    inbox: Inbox,
    reading: LinkId,
    lent: Lent,
    /// The link whose `Closed` was lent last.
    last_closed: Option<LinkId>,
    /// The links that the next flush has the thread serve.
    unflushed: Vec<ConnectionHandle>,
}

impl QueuedTransport {
    pub(super) fn new(thread: Arc<NetworkThread>) -> Self {
        Self {
            token: thread.new_token(),
            thread,
            ready: Arc::default(),
            links: BTreeMap::new(),
            pass: VecDeque::new(),
            in_pass: false,
            inbox: Inbox::default(),
            reading: LinkId::new(0),
            lent: Lent::default(),
            last_closed: None,
            unflushed: Vec::new(),
        }
    }

    /// Where the endpoint lists the links that have something for the user.
    pub(super) fn ready(&self) -> Arc<ReadyLinks> {
        Arc::clone(&self.ready)
    }

    pub(super) fn start(&self, endpoint: Box<Endpoint>) {
        self.thread.send([Command::Add(self.token, endpoint)]);
    }

    /// Swaps the emptied inbox for a link's.
    fn begin_reading(&mut self, queues: Arc<LinkQueues>) {
        let must_read_on = queues.swap_inbox(&mut self.inbox);
        if must_read_on {
            self.thread.send([Command::Serve(self.token, queues.handle())]);
        }
        self.reading = queues.link();
        if self.inbox.has_opened() {
            let replaced = self.links.insert(queues.link(), queues);
            debug_assert!(replaced.is_none(), "a link opens once");
        }
    }
}

impl Transport for QueuedTransport {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        // A pass visits each link once, so a loop that reads until `None` ends however fast
        // packets come.
        if !mem::replace(&mut self.in_pass, true) {
            self.ready.swap(&mut self.pass);
        }
        while self.inbox.is_empty() {
            let Some(queues) = self.pass.pop_front() else {
                self.in_pass = false;
                return None;
            };
            self.begin_reading(queues);
        }
        let incoming = self.inbox.pop(&mut self.lent)?;
        if matches!(incoming, Incoming::Closed(_)) {
            self.links.remove(&self.reading);
            self.last_closed = Some(self.reading);
        }
        Some((self.reading, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if let Some(queues) = self.links.get(&link) {
            queues.send_datagram(bytes, &mut self.unflushed);
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        match self.links.get(&link) {
            Some(queues) => queues.send_stream(bytes, &mut self.unflushed),
            None => 0,
        }
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        let Some(queues) = self.links.remove(&link) else { return };
        if self.reading == link {
            self.inbox = Inbox::default();
        }
        queues.close(tidy_reason(reason));
        self.thread.send([Command::Serve(self.token, queues.handle())]);
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM_BYTES_MAX
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.links.get(&link).map_or(0, |queues| queues.datagram_room())
    }

    fn close_cause(&self, link: LinkId) -> Option<Cause> {
        self.lent.close_cause().filter(|_| self.last_closed == Some(link))
    }

    fn peer_address(&self, link: LinkId) -> Option<SocketAddr> {
        self.links.get(&link)?.peer()
    }

    fn flush(&mut self) {
        if !self.unflushed.is_empty() {
            let token = self.token;
            self.thread.send(self.unflushed.drain(..).map(|handle| Command::Serve(token, handle)));
        }
    }
}

impl Drop for QueuedTransport {
    /// Waits for the closes to be sent, because the process may be about to exit.
    fn drop(&mut self) {
        let (gone, wait) = mpsc::channel();
        self.thread.send([Command::Remove(self.token, gone)]);
        // Nothing is ever sent: the thread drops `gone` when it is done.
        if wait.recv_timeout(CLOSE_WAIT) == Err(mpsc::RecvTimeoutError::Timeout) {
            warn!("stopped waiting for the network thread to close its links");
        }
    }
}

/// Implements `Transport` for a type by way of its `transport` field.
macro_rules! delegate_transport {
    ($name:ty) => {
        impl Transport for $name {
            fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
                self.transport.receive()
            }

            fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
                self.transport.send_datagram(link, bytes);
            }

            fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
                self.transport.send_stream(link, bytes)
            }

            fn close(&mut self, link: LinkId, reason: &str) {
                self.transport.close(link, reason);
            }

            fn datagram_bytes_max(&self, link: LinkId) -> usize {
                self.transport.datagram_bytes_max(link)
            }

            fn datagram_room(&self, link: LinkId) -> usize {
                self.transport.datagram_room(link)
            }

            fn close_cause(&self, link: LinkId) -> Option<Cause> {
                self.transport.close_cause(link)
            }

            fn peer_address(&self, link: LinkId) -> Option<std::net::SocketAddr> {
                self.transport.peer_address(link)
            }

            fn flush(&mut self) {
                self.transport.flush();
            }
        }
    };
}
pub(super) use delegate_transport;
