//! The open links, and the limits on what each may send.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use super::rate::RateLimit;
use crate::{
    evolution::Dialect,
    id::OwnerId,
    transport::{Cause, LinkId, Transport},
    wire::{
        closing::Closing,
        stream::{Inbox, Kind, Outbox},
        versions::Protocol,
    },
};

/// The most links that have not said hello.
///
/// A standby's handshake counts as one. Further links are refused.
const PENDING_MAX: usize = 1024;
const HANDSHAKE_TIME_MAX: Duration = Duration::from_secs(5);

/// The numbers of the last 64 unreliable messages, to tell a duplicate.
#[derive(Debug, Default)]
struct RecentMessages {
    newest: u16,
    /// Bit `n` is set if the message `n` before the newest has arrived.
    seen: u64,
}

impl RecentMessages {
    /// Notes a number, and returns whether it is new and recent enough to tell.
    fn insert(&mut self, number: u16) -> bool {
        let ahead = number.wrapping_sub(self.newest) as i16;
        if ahead > 0 {
            self.newest = number;
            self.seen = self.seen.checked_shl(ahead as u32).unwrap_or(0);
        }
        let bit = 1u64.checked_shl(self.newest.wrapping_sub(number).into()).unwrap_or(0);
        let is_new = bit & !self.seen != 0;
        self.seen |= bit;
        is_new
    }
}

#[derive(Debug)]
pub(super) struct Link {
    /// `None` until the handshake is done.
    owner: Option<OwnerId>,
    /// `None` until a hello has said.
    protocol: Option<Protocol>,
    address: Option<SocketAddr>,
    /// Whether it has said hello, and the game has not let it in.
    is_waiting: bool,
    /// Whether a standby has proved its key on it.
    is_standbys: bool,
    /// Present if its Owner has an older schema.
    dialect: Option<Box<Dialect>>,
    /// What it is told before it has a channel.
    answers: Outbox,
    inbox: Inbox,
    stream_bytes: u64,
    /// When it opened, or once it has an Owner, when that was last heard from.
    heard: Duration,
    /// How many links had opened before it.
    order: u64,
    stream_rate: RateLimit,
    datagram_rate: RateLimit,
    recent_messages: RecentMessages,
}

impl Link {
    pub(super) fn owner(&self) -> Option<OwnerId> {
        self.owner
    }

    pub(super) fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Leaves it to the admission to say when the link has had no seat for too long.
    pub(super) fn start_waiting(&mut self) {
        self.is_waiting = true;
    }

    pub(super) fn is_standbys(&self) -> bool {
        self.is_standbys
    }

    /// Leaves it to the succession to say when the link has been silent for too long.
    pub(super) fn give_to_standby(&mut self) {
        self.is_standbys = true;
        self.is_waiting = true;
    }

    pub(super) fn dialect(&self) -> Option<&Dialect> {
        self.dialect.as_deref()
    }

    pub(super) fn set_dialect(&mut self, dialect: Dialect) {
        self.dialect = Some(Box::new(dialect));
    }

    /// An Owner counts its stream from its hello, so a probe must not count here.
    pub(super) fn forget_stream_bytes(&mut self) {
        self.stream_bytes = 0;
    }

    /// The stream bytes that do not make a whole message yet.
    pub(super) fn inbox(&mut self) -> &mut Inbox {
        &mut self.inbox
    }

    pub(super) fn note_heard(&mut self, now: Duration) {
        self.heard = now;
    }

    pub(super) fn protocol(&self) -> Option<Protocol> {
        self.protocol
    }

    pub(super) fn set_protocol(&mut self, protocol: Protocol) {
        self.protocol = Some(protocol);
    }

    /// How many bytes of its stream have arrived.
    pub(super) fn stream_bytes(&self) -> u64 {
        self.stream_bytes
    }

    /// Charges for a delivery of stream bytes, or with none for a message among them.
    pub(super) fn charge_stream(&mut self, bytes: usize, now: Duration) -> Result<(), Closing> {
        self.stream_bytes += bytes as u64;
        self.stream_rate.charge(bytes, now)
    }

    pub(super) fn charge_datagram(&mut self, bytes: usize, now: Duration) -> Result<(), Closing> {
        self.datagram_rate.charge(bytes, now)
    }

    /// Whether an unreliable message is no duplicate, and recent enough to tell.
    pub(super) fn is_new_message(&mut self, number: u16) -> bool {
        self.recent_messages.insert(number)
    }
}

#[derive(Debug, Default)]
pub(super) struct Links {
    links: BTreeMap<LinkId, Link>,
    /// How many of them have no Owner.
    pending: usize,
    opened: u64,
    /// Those with answers that the transport has not taken.
    answering: Vec<LinkId>,
}

impl Links {
    /// Returns whether there was room for another handshake.
    pub(super) fn open(
        &mut self,
        link: LinkId,
        address: Option<SocketAddr>,
        now: Duration,
        timeout: Duration,
    ) -> bool {
        if self.pending == PENDING_MAX {
            return false;
        }
        self.links.entry(link).or_insert_with(|| {
            self.pending += 1;
            self.opened += 1;
            Link {
                owner: None,
                address,
                is_waiting: false,
                is_standbys: false,
                dialect: None,
                answers: Outbox::default(),
                inbox: Inbox::default(),
                heard: now,
                order: self.opened - 1,
                protocol: None,
                stream_bytes: 0,
                stream_rate: RateLimit::new(now, timeout),
                datagram_rate: RateLimit::new(now, timeout),
                recent_messages: RecentMessages::default(),
            }
        });
        true
    }

    pub(super) fn get(&self, link: LinkId) -> Option<&Link> {
        self.links.get(&link)
    }

    pub(super) fn get_mut(&mut self, link: LinkId) -> Option<&mut Link> {
        self.links.get_mut(&link)
    }

    /// Whether a link that opened after this one has the Owner's seat. The hello of an attempt that
    /// the Owner has given up can arrive after that of its next.
    pub(super) fn is_overtaken(&self, link: LinkId, owner: OwnerId) -> bool {
        let Some(Link { order, .. }) = self.links.get(&link) else { return false };
        self.links.values().any(|other| other.owner == Some(owner) && other.order > *order)
    }

    /// Answers a link that has no channel. That is needed for a probe, and for a hello with another schema.
    pub(super) fn answer(&mut self, id: LinkId, kind: Kind, body: &[u8]) -> Result<(), Closing> {
        let Some(link) = self.links.get_mut(&id) else { return Ok(()) };
        if link.answers.pushed_messages() == 2 {
            return Err(Closing::new(Cause::Malformed, "the handshake goes on for too long"));
        }
        link.answers.push(kind, &[body]);
        self.answering.push(id);
        Ok(())
    }

    pub(super) fn flush_answers(&mut self, transport: &mut dyn Transport) {
        self.answering.retain(|&id| {
            self.links.get_mut(&id).is_some_and(|link| {
                link.answers.flush(transport, id);
                link.answers.waiting_bytes() > 0
            })
        });
    }

    pub(super) fn ids(&self) -> Vec<LinkId> {
        self.links.keys().copied().collect()
    }

    /// Ends a link's handshake.
    pub(super) fn assign(&mut self, link: LinkId, owner: OwnerId, now: Duration) {
        if let Some(link) = self.links.get_mut(&link) {
            debug_assert!(link.owner.is_none(), "a link says hello once");
            link.owner = Some(owner);
            link.is_waiting = false;
            link.heard = now;
            self.pending -= 1;
        }
    }

    pub(super) fn remove(&mut self, link: LinkId) -> Option<Link> {
        let removed = self.links.remove(&link)?;
        self.pending -= usize::from(removed.owner.is_none());
        Some(removed)
    }

    /// The links that have been silent for too long, each with the reason to close it.
    pub(super) fn overdue(
        &self,
        now: Duration,
        timeout: Duration,
    ) -> impl Iterator<Item = (LinkId, Closing)> {
        self.links.iter().filter_map(move |(&id, link)| {
            let silence = now.saturating_sub(link.heard);
            let reason = match link.owner {
                None if !link.is_waiting && silence > HANDSHAKE_TIME_MAX => {
                    format!("no hello arrived within {HANDSHAKE_TIME_MAX:?}")
                }
                Some(_) if silence > timeout => format!("the Owner was silent for {timeout:?}"),
                _ => return None,
            };
            Some((id, Closing::new(Cause::TimedOut, reason)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_new_once_in_any_order_and_across_the_wrap() {
        let mut recent = RecentMessages { newest: u16::MAX - 1, seen: 0 };

        let new = [1, u16::MAX, 1, 0, u16::MAX].map(|number| recent.insert(number));

        assert_eq!(new, [true, true, false, true, false]);
    }

    #[test]
    fn a_message_too_old_to_tell_is_taken_for_a_duplicate() {
        let mut recent = RecentMessages::default();

        recent.insert(100);

        assert!(recent.insert(37));
        assert!(!recent.insert(36));
    }
}
