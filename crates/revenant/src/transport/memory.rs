//! A transport inside one process.
//!
//! Each link is two pipes under the listener's lock. A pipe keeps its buffers, so once they have
//! grown to the traffic, nothing allocates.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use super::{Incoming, LinkId, Transport};

/// How many unread bytes a pipe holds of datagrams, and again of the stream.
const UNREAD_BYTES_MAX: usize = 1 << 20;
const DROPPED: &str = "the other end was dropped";

/// One end of a network in memory: immediate, in order and lossless.
///
/// Each link holds 1 MiB of unread datagrams and 1 MiB of unread stream each way. Beyond that,
/// datagrams are dropped and the stream takes no more. Dropping an end closes its links.
///
/// ```
/// use revenant::transport::{Incoming, Memory, Transport};
///
/// let (mut listener, mut client) = Memory::pair();
/// let (link, _opened) = client.receive().unwrap();
/// client.send_datagram(link, b"hello");
///
/// assert_eq!(listener.receive(), Some((link, Incoming::Opened)));
/// assert_eq!(listener.receive(), Some((link, Incoming::Datagram(b"hello"))));
/// ```
pub struct Memory {
    hub: Arc<Mutex<Hub>>,
    /// A client's one link. The listener has them all.
    own: Option<LinkId>,
    /// What the last `Incoming` borrows.
    bytes: Vec<u8>,
    reason: String,
}

impl Memory {
    /// A listening end with no links yet, for an Authority.
    pub fn new() -> Self {
        Self::end(Arc::default(), None)
    }

    /// A listening end and a client end connected to it, in that order.
    pub fn pair() -> (Self, Self) {
        let listener = Self::new();
        let client = listener.connect();
        (listener, client)
    }

    /// A new client end with one link to this network's listener, for an Owner. The link has the
    /// same name at both ends.
    pub fn connect(&self) -> Self {
        let mut hub = lock(&self.hub);
        let id = LinkId::new(hub.links_made);
        hub.links_made += 1;
        let mut link = Link::default();
        if hub.listener_dropped {
            link.up.ended = true;
            link.down.messages.push_back(Message::Closed(DROPPED.into()));
        } else {
            link.up.messages.push_back(Message::Opened);
            link.down.messages.push_back(Message::Opened);
            hub.ready.push_back(id);
        }
        hub.links.insert(id, link);
        Self::end(Arc::clone(&self.hub), Some(id))
    }

    fn end(hub: Arc<Mutex<Hub>>, own: Option<LinkId>) -> Self {
        Self { hub, own, bytes: Vec::new(), reason: String::new() }
    }

    /// Runs `write` on the pipe that leaves this end, if the link is this end's and is open.
    fn write<T>(&self, id: LinkId, write: impl FnOnce(&mut Pipe) -> T) -> Option<T> {
        let hub = &mut *lock(&self.hub);
        let link = hub.links.get_mut(&id).filter(|link| !link.up.ended && !link.down.ended)?;
        match self.own {
            None => Some(write(&mut link.down)),
            Some(own) if own == id => {
                let was_empty = link.up.messages.is_empty();
                let result = write(&mut link.up);
                if was_empty && !link.up.messages.is_empty() {
                    hub.ready.push_back(id);
                }
                Some(result)
            }
            Some(_) => None,
        }
    }
}

impl Transport for Memory {
    fn receive(&mut self) -> Option<(LinkId, Incoming<'_>)> {
        let (id, message) = lock(&self.hub).read(self.own, &mut self.bytes)?;
        let incoming = match message {
            Message::Opened => Incoming::Opened,
            Message::Datagram(_) => Incoming::Datagram(&self.bytes),
            Message::Stream(_) => Incoming::Stream(&self.bytes),
            Message::Closed(reason) => {
                self.reason = reason;
                Incoming::Closed(&self.reason)
            }
        };
        Some((id, incoming))
    }

    fn send_datagram(&mut self, link: LinkId, bytes: &[u8]) {
        if bytes.len() <= self.datagram_bytes_max(link) {
            self.write(link, |pipe| pipe.push_datagram(bytes));
        }
    }

    fn send_stream(&mut self, link: LinkId, bytes: &[u8]) -> usize {
        self.write(link, |pipe| pipe.push_stream(bytes)).unwrap_or(0)
    }

    fn close(&mut self, link: LinkId, reason: &str) {
        if self.own.is_none_or(|own| own == link) {
            lock(&self.hub).close(link, self.own.is_some(), reason);
        }
    }

    fn datagram_room(&self, link: LinkId) -> usize {
        self.write(link, |pipe| UNREAD_BYTES_MAX - pipe.datagram_bytes).unwrap_or(0)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let mut hub = lock(&self.hub);
        if let Some(own) = self.own {
            hub.close(own, true, DROPPED);
        } else {
            hub.listener_dropped = true;
            for id in hub.links.keys().copied().collect::<Vec<_>>() {
                hub.close(id, false, DROPPED);
            }
        }
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Memory").field("link", &self.own).finish_non_exhaustive()
    }
}

fn lock(hub: &Mutex<Hub>) -> MutexGuard<'_, Hub> {
    hub.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a listener and its clients share.
#[derive(Default)]
struct Hub {
    links: BTreeMap<LinkId, Link>,
    /// The links with something for the listener, which reads them in turn.
    ready: VecDeque<LinkId>,
    links_made: u64,
    listener_dropped: bool,
}

impl Hub {
    fn read(&mut self, own: Option<LinkId>, bytes: &mut Vec<u8>) -> Option<(LinkId, Message)> {
        let id = own.or_else(|| self.ready.pop_front())?;
        let link = self.links.get_mut(&id)?;
        let pipe = if own.is_some() { &mut link.down } else { &mut link.up };
        let message = pipe.pop(bytes)?;
        if own.is_none() && !pipe.messages.is_empty() {
            self.ready.push_back(id);
        }
        if link.up.ended && link.down.ended {
            self.links.remove(&id);
        }
        Some((id, message))
    }

    fn close(&mut self, id: LinkId, by_client: bool, reason: &str) {
        let Some(Link { up, down }) = self.links.get_mut(&id) else { return };
        let (inward, outward) = if by_client { (down, up) } else { (up, down) };
        if mem::replace(inward, Pipe { ended: true, ..Pipe::default() }).ended {
            return;
        }
        if !by_client {
            self.ready.retain(|&ready| ready != id);
        }
        if outward.ended {
            self.links.remove(&id);
            return;
        }
        if by_client && outward.messages.is_empty() {
            self.ready.push_back(id);
        }
        outward.messages.push_back(Message::Closed(reason.into()));
    }
}

#[derive(Default)]
struct Link {
    up: Pipe,
    down: Pipe,
}

/// An entry in a pipe. The numbers say how many of the pipe's bytes belong to it.
enum Message {
    Opened,
    Datagram(usize),
    Stream(usize),
    Closed(String),
}

/// One direction of a link.
#[derive(Default)]
struct Pipe {
    messages: VecDeque<Message>,
    bytes: VecDeque<u8>,
    /// An empty datagram counts as one byte, so that their number is bounded too.
    datagram_bytes: usize,
    stream_bytes: usize,
    /// The reader has closed the link or has been told that it is closed.
    ended: bool,
}

impl Pipe {
    fn push_datagram(&mut self, bytes: &[u8]) {
        let unread = self.datagram_bytes + bytes.len().max(1);
        if unread <= UNREAD_BYTES_MAX {
            self.datagram_bytes = unread;
            self.messages.push_back(Message::Datagram(bytes.len()));
            self.bytes.extend(bytes);
        }
    }

    fn push_stream(&mut self, bytes: &[u8]) -> usize {
        let taken = bytes.len().min(UNREAD_BYTES_MAX - self.stream_bytes);
        match self.messages.back_mut() {
            Some(Message::Stream(length)) => *length += taken,
            _ if taken > 0 => self.messages.push_back(Message::Stream(taken)),
            _ => {}
        }
        self.stream_bytes += taken;
        self.bytes.extend(&bytes[..taken]);
        taken
    }

    fn pop(&mut self, bytes: &mut Vec<u8>) -> Option<Message> {
        let message = self.messages.pop_front()?;
        match message {
            Message::Opened => {}
            Message::Datagram(length) => {
                self.datagram_bytes -= length.max(1);
                self.move_bytes(length, bytes);
            }
            Message::Stream(length) => {
                self.stream_bytes -= length;
                self.move_bytes(length, bytes);
            }
            Message::Closed(_) => self.ended = true,
        }
        Some(message)
    }

    fn move_bytes(&mut self, length: usize, bytes: &mut Vec<u8>) {
        let (front, back) = self.bytes.as_slices();
        let from_front = length.min(front.len());
        bytes.clear();
        bytes.extend_from_slice(&front[..from_front]);
        bytes.extend_from_slice(&back[..length - from_front]);
        self.bytes.drain(..length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened_pair() -> (Memory, Memory, LinkId) {
        let (mut listener, mut client) = Memory::pair();
        listener.receive();
        let (link, _) = client.receive().unwrap();
        (listener, client, link)
    }

    #[test]
    fn an_end_can_be_shared_between_threads() {
        fn shared<T: Send + Sync>() {}
        shared::<Memory>();
    }

    #[test]
    fn what_was_sent_before_a_drop_arrives_before_the_close() {
        let (mut listener, mut client, link) = opened_pair();
        listener.send_stream(link, b"last words");
        drop(listener);

        assert_eq!(client.receive(), Some((link, Incoming::Stream(b"last words"))));
        assert_eq!(client.receive(), Some((link, Incoming::Closed(DROPPED))));
        assert_eq!(client.receive(), None);
    }

    #[test]
    fn connecting_after_the_listener_is_gone_closes_without_opening() {
        let (listener, client, _) = opened_pair();
        drop(listener);

        assert!(matches!(client.connect().receive(), Some((_, Incoming::Closed(_)))));
    }

    #[test]
    fn an_end_that_is_never_read_holds_a_bounded_amount() {
        let (mut listener, mut client, link) = opened_pair();
        let mut taken = 0;
        for _ in 0..2000 {
            client.send_datagram(link, &[0; 1024]);
            taken += client.send_stream(link, &[0; 1024]);
        }

        assert_eq!((taken, client.datagram_room(link)), (UNREAD_BYTES_MAX, 0));
        while listener.receive().is_some() {}
        assert_eq!(client.datagram_room(link), UNREAD_BYTES_MAX);
    }

    #[test]
    fn a_client_cannot_use_another_clients_link() {
        let (mut listener, _client, link) = opened_pair();
        let mut other = listener.connect();
        listener.receive();

        other.send_datagram(link, b"forged");
        other.close(link, "forged");

        assert_eq!(listener.receive(), None);
    }

    #[test]
    fn a_link_is_forgotten_once_both_ends_know_it_is_closed() {
        let (mut listener, client, _) = opened_pair();
        drop(client);
        while listener.receive().is_some() {}

        assert!(lock(&listener.hub).links.is_empty());
    }
}
