//! The open links, and the limits on what each may send.

use std::{collections::BTreeMap, time::Duration};

use crate::{id::OwnerId, transport::LinkId, wire::stream::Inbox};

/// The most links that have not said hello.
const PENDING_MAX: usize = 1024;
const HANDSHAKE_TIME_MAX: Duration = Duration::from_secs(5);
/// What a link may send a second, and in one burst. Each message counts for some bytes more.
const BYTES_PER_SECOND: f64 = 512.0 * 1024.0;
const BURST_BYTES: f64 = 2048.0 * 1024.0;
const MESSAGE_OVERHEAD_BYTES: usize = 128;

#[derive(Debug)]
pub(super) struct Link {
    /// `None` until the handshake is done.
    pub(super) owner: Option<OwnerId>,
    pub(super) inbox: Inbox,
    /// When it opened, or once it has an Owner, when that was last heard from.
    pub(super) heard: Duration,
    /// How many links had opened before it.
    order: u64,
    allowance: f64,
    refilled: Duration,
    /// The newest number of an unreliable message, and a bit for it and each of those before.
    messages_seen: (u16, u64),
}

impl Link {
    /// Charges for one message or one delivery of bytes, and returns whether it is within the rate.
    pub(super) fn charge(&mut self, bytes: usize, now: Duration) -> bool {
        let passed = now.saturating_sub(std::mem::replace(&mut self.refilled, now));
        self.allowance =
            (self.allowance + passed.as_secs_f64() * BYTES_PER_SECOND).min(BURST_BYTES);
        self.allowance -= (bytes + MESSAGE_OVERHEAD_BYTES) as f64;
        self.allowance >= 0.0
    }

    /// Whether an unreliable message is no duplicate, and recent enough to tell.
    pub(super) fn is_new_message(&mut self, number: u16) -> bool {
        let (newest, seen) = &mut self.messages_seen;
        let ahead = number.wrapping_sub(*newest) as i16;
        if ahead > 0 {
            (*newest, *seen) = (number, seen.checked_shl(ahead as u32).unwrap_or(0));
        }
        let bit = 1u64.checked_shl(newest.wrapping_sub(number).into()).unwrap_or(0);
        bit & !std::mem::replace(seen, *seen | bit) != 0
    }
}

#[derive(Debug, Default)]
pub(super) struct Links {
    links: BTreeMap<LinkId, Link>,
    pending: usize,
    opened: u64,
}

impl Links {
    /// Returns whether there was room for another handshake.
    pub(super) fn open(&mut self, link: LinkId, now: Duration) -> bool {
        if self.pending == PENDING_MAX {
            return false;
        }
        self.links.entry(link).or_insert_with(|| {
            self.pending += 1;
            self.opened += 1;
            let inbox = Inbox::default();
            Link {
                owner: None,
                inbox,
                heard: now,
                order: self.opened - 1,
                allowance: BURST_BYTES,
                refilled: now,
                messages_seen: (0, 0),
            }
        });
        true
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

    pub(super) fn seat(&mut self, link: LinkId, owner: OwnerId, now: Duration) {
        if let Some(link) = self.links.get_mut(&link) {
            (link.owner, link.heard) = (Some(owner), now);
            self.pending -= 1;
        }
    }

    pub(super) fn remove(&mut self, link: LinkId) -> Option<Link> {
        self.links.remove(&link).inspect(|link| self.pending -= usize::from(link.owner.is_none()))
    }

    pub(super) fn find_overdue(
        &self,
        now: Duration,
        timeout: Duration,
        closing: &mut Vec<(LinkId, String)>,
    ) {
        for (&id, link) in &self.links {
            match (link.owner, now.saturating_sub(link.heard)) {
                (None, silent) if silent > HANDSHAKE_TIME_MAX => {
                    closing.push((id, format!("no hello arrived within {HANDSHAKE_TIME_MAX:?}")));
                }
                (Some(_), silent) if silent > timeout => {
                    closing.push((id, format!("the Owner was silent for {timeout:?}")));
                }
                _ => {}
            }
        }
    }
}
