//! Who gets in: the limits on handshakes and links, and the naming of links.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use quinn_proto::ConnectionHandle;
use revenant::transport::LinkId;

use super::queues::{LinkQueues, ReadyLinks};
use crate::ending::Ending;
use crate::inbox::Inbox;

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) connections: usize,
    pub(super) handshakes: usize,
}

impl Limits {
    /// The limits of a client.
    pub(super) const ONE_LINK: Self = Self { connections: 1, handshakes: 1 };
}

/// The links that a server has room for, over QUIC and WebSocket together.
pub(super) struct Places(AtomicUsize);

impl Places {
    /// Takes one, if one is free.
    pub(super) fn take(&self) -> bool {
        self.0.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(1)).is_ok()
    }

    pub(super) fn give_back(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    fn are_all_taken(&self) -> bool {
        self.0.load(Relaxed) == 0
    }
}

/// What to do with a connection's first packet.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Accept,
    /// Ask the client to prove its address first. This holds no state.
    Retry,
    /// Say nothing. The client sends again, when there may be room.
    Ignore,
    Refuse,
}

pub(crate) struct Admission {
    ready: Arc<ReadyLinks>,
    limits: Limits,
    places: Arc<Places>,
    /// How many of them this endpoint has taken.
    open: usize,
    links_made: u64,
}

impl Admission {
    pub(super) fn new(ready: Arc<ReadyLinks>, limits: Limits) -> Self {
        let places = Arc::new(Places(AtomicUsize::new(limits.connections)));
        Self { ready, limits, places, open: 0, links_made: 0 }
    }

    #[cfg(feature = "websocket")]
    pub(super) fn places(&self) -> Arc<Places> {
        Arc::clone(&self.places)
    }

    pub(super) fn ready(&self) -> &ReadyLinks {
        &self.ready
    }

    /// Judges a newcomer. Every connection that is not open counts as a handshake, also one that
    /// is closing, so the two limits together bound the memory.
    pub(super) fn judge(&self, connections: usize, address_proved: bool) -> Verdict {
        let handshakes = connections.saturating_sub(self.open);
        if self.is_full() {
            Verdict::Refuse
        } else if !address_proved && handshakes >= self.limits.handshakes / 4 {
            Verdict::Retry
        } else if handshakes >= self.limits.handshakes {
            Verdict::Ignore
        } else {
            Verdict::Accept
        }
    }

    /// Opens a link and tells the user, unless the last place has gone since its handshake began.
    pub(super) fn admit(
        &mut self,
        handle: ConnectionHandle,
        peer: SocketAddr,
        prefix: &'static [u8],
    ) -> Option<Arc<LinkQueues>> {
        if self.is_full() || !self.places.take() {
            return None;
        }
        // A socket for both families gives an IPv4 peer a mapped address, which a ban list would not match.
        let peer = SocketAddr::new(peer.ip().to_canonical(), peer.port());
        let queues = LinkQueues::new(LinkId::new(self.links_made), handle, Some(peer), prefix);
        self.links_made += 1;
        self.open += 1;
        self.ready.deliver(&queues, Inbox::open);
        Some(queues)
    }

    /// Frees the place of an open link, and tells the user why it ended.
    pub(super) fn leave(&mut self, queues: &Arc<LinkQueues>, ending: Ending) {
        debug_assert!(self.open > 0, "only an admitted link leaves, and only once");
        self.open -= 1;
        self.places.give_back();
        self.ready.deliver(queues, |inbox| inbox.close(ending));
    }

    fn is_full(&self) -> bool {
        // Links that came and went still hold their queues until the user's loop looks.
        let unread = self.ready.count();
        self.places.are_all_taken() || unread / 2 > self.limits.connections
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PEER: SocketAddr =
        SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::LOCALHOST), 1);

    fn admission() -> Admission {
        Admission::new(Arc::default(), Limits { connections: 2, handshakes: 8 })
    }

    #[test]
    fn unproved_addresses_get_only_a_quarter_of_the_handshakes() {
        assert_eq!(admission().judge(1, false), Verdict::Accept);
        assert_eq!(admission().judge(2, false), Verdict::Retry);
        assert_eq!(admission().judge(7, true), Verdict::Accept);
        assert_eq!(admission().judge(8, true), Verdict::Ignore);
    }

    #[test]
    fn a_full_server_refuses_until_a_link_leaves() {
        let mut admission = admission();
        let first = admission.admit(ConnectionHandle(0), PEER, &[]).unwrap();
        admission.admit(ConnectionHandle(1), PEER, &[]).unwrap();
        assert_eq!(admission.judge(2, true), Verdict::Refuse);
        assert!(admission.admit(ConnectionHandle(2), PEER, &[]).is_none());

        admission.leave(&first, Ending::by_user("gone"));

        let third = admission.admit(ConnectionHandle(0), PEER, &[]).unwrap();
        assert_eq!(third.link(), LinkId::new(2), "no link's id is used twice");
    }

    #[test]
    fn links_that_the_user_never_hears_of_do_not_pile_up() {
        let mut admission = admission();
        for _ in 0..100 {
            if let Some(queues) = admission.admit(ConnectionHandle(0), PEER, &[]) {
                admission.leave(&queues, Ending::by_user("gone"));
            }
        }
        assert_eq!(admission.ready.count(), 6);
    }
}
