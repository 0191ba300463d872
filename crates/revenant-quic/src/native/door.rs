//! Who gets in: the limits on handshakes and links, and the naming of links.

use std::sync::Arc;

use quinn_proto::ConnectionHandle;
use revenant::transport::LinkId;

use super::lock;
use super::mailbox::{Mailbox, News};

#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub(super) connections: usize,
    pub(super) handshakes: usize,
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

pub(super) struct Door {
    pub(super) news: Arc<News>,
    limits: Limits,
    open: usize,
    links_made: u64,
}

impl Door {
    pub(super) fn new(news: Arc<News>, limits: Limits) -> Self {
        Self { news, limits, open: 0, links_made: 0 }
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
        prefix: &'static [u8],
    ) -> Option<Arc<Mailbox>> {
        if self.is_full() {
            return None;
        }
        let mailbox = Mailbox::new(LinkId::new(self.links_made), handle, prefix);
        self.links_made += 1;
        self.open += 1;
        self.news.post(&mailbox, |inbox| inbox.opened = true);
        Some(mailbox)
    }

    pub(super) fn leave(&mut self, mailbox: &Arc<Mailbox>, reason: &str) {
        self.open -= 1;
        self.news.post(mailbox, |inbox| inbox.closed = Some(reason.into()));
    }

    fn is_full(&self) -> bool {
        // Links that came and went still hold their mailboxes until the user's loop looks.
        let unread = lock(&self.news.mailboxes).len();
        self.open >= self.limits.connections || unread / 2 > self.limits.connections
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn door() -> Door {
        Door::new(Arc::default(), Limits { connections: 2, handshakes: 8 })
    }

    #[test]
    fn unproved_addresses_get_only_a_quarter_of_the_handshakes() {
        assert_eq!(door().judge(1, false), Verdict::Accept);
        assert_eq!(door().judge(2, false), Verdict::Retry);
        assert_eq!(door().judge(7, true), Verdict::Accept);
        assert_eq!(door().judge(8, true), Verdict::Ignore);
    }

    #[test]
    fn links_that_the_user_never_hears_of_do_not_pile_up() {
        let mut door = door();
        for _ in 0..100 {
            if let Some(mailbox) = door.admit(ConnectionHandle(0), &[]) {
                door.leave(&mailbox, "gone");
            }
        }
        assert_eq!(lock(&door.news.mailboxes).len(), 6);
    }
}
