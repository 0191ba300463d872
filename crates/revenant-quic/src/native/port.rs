//! The user's side of a server or client: `Transport`, in terms of mailboxes.
//!
//! Sending only fills mailboxes. `flush` then wakes the network thread once for all of them.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use mio::Token;
use quinn_proto::ConnectionHandle;
use revenant::transport::{Incoming, LinkId, Transport};

use super::driver::{Command, Driver};
use super::lock;
use super::mailbox::{Mail, Mailbox, News};
use crate::inbox::{Inbox, Lent};
use crate::protocol::{DATAGRAM_BYTES_MAX, UNSENT_STREAM_BYTES_MAX, tidy_reason};

/// Bounds what a loop that never flushes can queue on one link.
const UNFLUSHED_DATAGRAMS_MAX: usize = 1024;
/// How long dropping waits for the goodbyes. Only a silent browser takes more than a moment.
const GOODBYE_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Port {
    pub(super) driver: Arc<Driver>,
    pub(super) token: Token,
    pub(super) news: Arc<News>,
    links: BTreeMap<LinkId, Arc<Mailbox>>,
    /// The mailboxes to read before `receive` next returns `None`.
    pass: VecDeque<Arc<Mailbox>>,
    in_pass: bool,
    /// The inbox being read, and whose it is.
    inbox: Inbox,
    reading: LinkId,
    lent: Lent,
    unflushed: Vec<ConnectionHandle>,
}

impl Port {
    pub(super) fn new(driver: Arc<Driver>) -> Self {
        Self {
            token: driver.new_token(),
            driver,
            news: Arc::default(),
            links: BTreeMap::new(),
            pass: VecDeque::new(),
            in_pass: false,
            inbox: Inbox::default(),
            reading: LinkId::new(0),
            lent: Lent::default(),
            unflushed: Vec::new(),
        }
    }

    /// Swaps the emptied inbox for a mailbox's.
    fn collect(&mut self, mailbox: Arc<Mailbox>) {
        let mut mail = mailbox.lock();
        mail.announced = false;
        mem::swap(&mut self.inbox, &mut mail.inbox);
        let was_full = self.inbox.stream_room() == 0;
        if was_full && !mem::replace(&mut mail.scheduled, true) {
            self.driver.send([Command::Serve(self.token, mailbox.handle)]);
        }
        drop(mail);
        self.reading = mailbox.link;
        if self.inbox.opened {
            self.links.insert(mailbox.link, mailbox);
        }
    }

    /// Runs `write` on an open link's mail, which the next flush then has sent.
    fn write<T: Default>(&mut self, link: LinkId, write: impl FnOnce(&mut Mail, &[u8]) -> T) -> T {
        let Some(mailbox) = self.links.get(&link) else { return T::default() };
        let mut mail = mailbox.lock();
        if mail.ended {
            return T::default();
        }
        if !mem::replace(&mut mail.scheduled, true) {
            self.unflushed.push(mailbox.handle);
        }
        write(&mut mail, mailbox.prefix)
    }
}

impl Transport for Port {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        // A pass visits each link once, so a loop that reads until `None` ends however fast
        // packets come.
        if !mem::replace(&mut self.in_pass, true) {
            mem::swap(&mut self.pass, &mut lock(&self.news.mailboxes));
        }
        while self.inbox.is_empty() {
            let Some(mailbox) = self.pass.pop_front() else {
                self.in_pass = false;
                return None;
            };
            self.collect(mailbox);
        }
        let incoming = self.inbox.pop(&mut self.lent)?;
        if matches!(incoming, Incoming::Closed(_)) {
            self.links.remove(&self.reading);
        }
        Some((self.reading, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        self.write(link, |mail, prefix| {
            if bytes.len() <= DATAGRAM_BYTES_MAX
                && mail.datagrams.len() < UNFLUSHED_DATAGRAMS_MAX
                && mail.allowance.take_datagram(Instant::now(), bytes.len())
            {
                mail.datagrams.push([prefix, bytes].concat().into());
            }
        });
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.write(link, |mail, _| {
            let taken = bytes.len().min(UNSENT_STREAM_BYTES_MAX - mail.stream.len());
            mail.stream.extend(&bytes[..taken]);
            taken
        })
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        let Some(mailbox) = self.links.remove(&link) else { return };
        if self.reading == link {
            self.inbox = Inbox::default();
        }
        let mut mail = mailbox.lock();
        mail.inbox = Inbox::default();
        mail.close = Some(tidy_reason(reason));
        mail.ended = true;
        self.driver.send([Command::Serve(self.token, mailbox.handle)]);
    }

    fn datagram_bytes_max(&self, _: LinkId) -> usize {
        DATAGRAM_BYTES_MAX
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        let Some(mailbox) = self.links.get(&link) else { return 0 };
        let mut mail = mailbox.lock();
        if mail.ended || mail.blocked { 0 } else { mail.allowance.datagram_room(Instant::now()) }
    }

    fn flush(&mut self) {
        if !self.unflushed.is_empty() {
            let token = self.token;
            self.driver.send(self.unflushed.drain(..).map(|handle| Command::Serve(token, handle)));
        }
    }
}

impl Drop for Port {
    /// Waits for the goodbyes, because the process may be about to exit.
    fn drop(&mut self) {
        let (gone, wait) = mpsc::channel();
        self.news.abandoned.store(true, SeqCst);
        self.driver.send([Command::Remove(self.token, gone)]);
        _ = wait.recv_timeout(GOODBYE_WAIT);
    }
}

/// Implements `Transport` for a type by way of its `port` field.
macro_rules! transport_by_port {
    ($name:ty) => {
        impl Transport for $name {
            fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
                self.port.receive()
            }

            fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
                self.port.send_datagram(link, bytes);
            }

            fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
                self.port.send_stream(link, bytes)
            }

            fn close(&mut self, link: LinkId, reason: &str) {
                self.port.close(link, reason);
            }

            fn datagram_bytes_max(&self, link: LinkId) -> usize {
                self.port.datagram_bytes_max(link)
            }

            fn datagram_room(&self, link: LinkId) -> usize {
                self.port.datagram_room(link)
            }

            fn flush(&mut self) {
                self.port.flush();
            }
        }
    };
}
pub(super) use transport_by_port;
