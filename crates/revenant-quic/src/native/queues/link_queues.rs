//! One link's queues, both ways, under one lock.
//!
//! Each side is asked to look at most once until it has looked, so the lists of links that wait for
//! the user or for the network thread stay short. Once a link has ended, nothing enters either queue.

use std::mem;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use quinn_proto::ConnectionHandle;
use revenant::transport::LinkId;
use tracing::debug;

use super::outbox::Outbox;
use crate::inbox::Inbox;
use crate::native::sync::lock;

pub(crate) struct LinkQueues {
    link: LinkId,
    handle: ConnectionHandle,
    /// Where the other end was as the link opened. An attempt that has failed has none.
    peer: Option<SocketAddr>,
    /// What each datagram starts with on the wire.
    prefix: &'static [u8],
    state: Mutex<State>,
}

struct State {
    inbox: Inbox,
    outbox: Outbox,
    /// The user is due to look, and need not be asked again.
    user_asked: bool,
    /// The network thread is due to look, and need not be asked again.
    thread_asked: bool,
    /// The user's reason for closing, until the network thread takes it.
    close_reason: Option<String>,
    ended: bool,
}

impl LinkQueues {
    pub(crate) fn new(
        link: LinkId,
        handle: ConnectionHandle,
        peer: Option<SocketAddr>,
        prefix: &'static [u8],
    ) -> Arc<Self> {
        let state = State {
            inbox: Inbox::default(),
            outbox: Outbox::new(Instant::now()),
            user_asked: false,
            thread_asked: false,
            close_reason: None,
            ended: false,
        };
        Arc::new(Self { link, handle, peer, prefix, state: Mutex::new(state) })
    }

    pub(crate) fn link(&self) -> LinkId {
        self.link
    }

    pub(crate) fn handle(&self) -> ConnectionHandle {
        self.handle
    }

    pub(crate) fn peer(&self) -> Option<SocketAddr> {
        self.peer
    }

    pub(crate) fn prefix(&self) -> &'static [u8] {
        self.prefix
    }
}

/// The user's side.
impl LinkQueues {
    /// Swaps an emptied inbox for the link's.
    ///
    /// Returns whether to ask the network thread to look: it stops reading the stream when the
    /// inbox is full, and no packet need come to start it again.
    #[must_use]
    pub(crate) fn swap_inbox(&self, emptied: &mut Inbox) -> bool {
        debug_assert!(emptied.is_empty(), "what is left would be delivered on another link");
        let mut state = lock(&self.state);
        state.user_asked = false;
        mem::swap(emptied, &mut state.inbox);
        let was_full = emptied.stream_room() == 0;
        was_full && !mem::replace(&mut state.thread_asked, true)
    }

    pub(crate) fn datagram_room(&self) -> usize {
        let mut state = lock(&self.state);
        if state.ended { 0 } else { state.outbox.datagram_room(Instant::now()) }
    }

    /// Queues a datagram, and adds the link to `unflushed` if the network thread has to be asked.
    pub(crate) fn send_datagram(&self, bytes: &[u8], unflushed: &mut Vec<ConnectionHandle>) {
        let Some(mut state) = self.lock_to_send(unflushed) else { return };
        let queued = state.outbox.push_datagram(Instant::now(), self.prefix, bytes);
        drop(state);
        if let Err(reason) = queued {
            debug!(link = ?self.link, bytes = bytes.len(), %reason, "dropped an outgoing datagram");
        }
    }

    /// Likewise for the stream. Returns how many bytes were taken.
    pub(crate) fn send_stream(&self, bytes: &[u8], unflushed: &mut Vec<ConnectionHandle>) -> usize {
        match self.lock_to_send(unflushed) {
            Some(mut state) => state.outbox.push_stream(bytes),
            None => 0,
        }
    }

    /// Ends the link, and discards what the user has not read. What they have sent may still go.
    pub(crate) fn close(&self, reason: String) {
        let mut state = lock(&self.state);
        state.inbox = Inbox::default();
        state.close_reason = Some(reason);
        state.ended = true;
    }

    fn lock_to_send(&self, unflushed: &mut Vec<ConnectionHandle>) -> Option<MutexGuard<'_, State>> {
        let mut state = lock(&self.state);
        if state.ended {
            return None;
        }
        if !mem::replace(&mut state.thread_asked, true) {
            unflushed.push(self.handle);
        }
        Some(state)
    }
}

/// The network thread's side.
impl LinkQueues {
    /// Lets `fill` add to the inbox, and returns whether to ask the user to look.
    #[must_use]
    pub(super) fn fill_inbox(&self, fill: impl FnOnce(&mut Inbox)) -> bool {
        let mut state = lock(&self.state);
        if state.ended {
            return false;
        }
        fill(&mut state.inbox);
        state.ended = state.inbox.has_closed();
        !state.inbox.is_empty() && !mem::replace(&mut state.user_asked, true)
    }

    /// Lets `take` empty the outbox. Whatever the user sends after this asks the thread again.
    pub(crate) fn drain_outbox(&self, take: impl FnOnce(&mut Outbox)) {
        let mut state = lock(&self.state);
        state.thread_asked = false;
        take(&mut state.outbox);
    }

    /// Notes whether quinn holds datagrams that it cannot send yet.
    pub(crate) fn set_blocked(&self, blocked: bool) {
        lock(&self.state).outbox.set_blocked(blocked);
    }

    pub(crate) fn take_close_reason(&self) -> Option<String> {
        lock(&self.state).close_reason.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ending::Ending;

    const HANDLE: ConnectionHandle = ConnectionHandle(3);

    fn queues() -> Arc<LinkQueues> {
        LinkQueues::new(LinkId::new(0), HANDLE, None, &[])
    }

    #[test]
    fn the_thread_is_asked_once_until_it_has_looked() {
        let queues = queues();
        let mut unflushed = Vec::new();

        queues.send_datagram(b"one", &mut unflushed);
        queues.send_stream(b"two", &mut unflushed);
        assert_eq!(unflushed, [HANDLE]);

        queues.drain_outbox(|outbox| assert_eq!(outbox.take_datagrams().count(), 1));
        queues.send_stream(b"three", &mut unflushed);
        assert_eq!(unflushed, [HANDLE; 2]);
    }

    #[test]
    fn only_emptying_a_full_inbox_asks_the_thread_to_read_on() {
        let queues = queues();

        assert!(queues.fill_inbox(|inbox| inbox.push_stream(b"little")));
        assert!(!queues.swap_inbox(&mut Inbox::default()));

        assert!(queues.fill_inbox(|inbox| inbox.push_stream(&vec![0; inbox.stream_room()])));
        assert!(queues.swap_inbox(&mut Inbox::default()));
    }

    #[test]
    fn nothing_enters_the_queues_once_either_side_has_ended_the_link() {
        let by_user = queues();
        by_user.close("bye".into());
        let by_peer = queues();
        assert!(by_peer.fill_inbox(|inbox| inbox.close(Ending::by_user("bye"))));

        for queues in [by_user, by_peer] {
            assert_eq!(queues.send_stream(b"late", &mut Vec::new()), 0);
            assert_eq!(queues.datagram_room(), 0);
            assert!(!queues.fill_inbox(|_| panic!("the inbox is still open")));
        }
    }
}
