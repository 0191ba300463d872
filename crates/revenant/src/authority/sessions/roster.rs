//! Seating and unseating Owners, and connecting and disconnecting them.

use std::time::Duration;

use super::{
    links::Links,
    members::{Member, Members},
};
use crate::{
    authority::{
        channel::{Budget, Channel, Channels},
        interest::Interest,
        lives::Slots,
        notice::{Notice, Notices},
        time::Simulation,
    },
    id::{OwnerId, Seat},
    transport::{LinkId, Transport},
    wire::{
        Catalog, SnapshotNumber,
        handshake::{LEAVING, SeatKey, Welcome},
    },
};

/// The most bytes of a reason that a link is closed with, or that a notice repeats.
const REASON_BYTES_MAX: usize = 800;

/// The other parts of the Authority, which an Owner's coming and going concerns.
pub(crate) struct OtherParts<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) slots: &'a Slots,
    /// The last snapshot taken.
    pub(crate) snapshot: SnapshotNumber,
    pub(crate) simulation: &'a mut Simulation,
    pub(crate) interest: &'a mut Interest,
    pub(crate) channels: &'a mut Channels,
    pub(crate) notices: &'a mut Notices,
}

/// A reason may quote the other end, and is likely to be logged.
fn tidied(reason: &str) -> String {
    reason[..reason.floor_char_boundary(REASON_BYTES_MAX)].replace(char::is_control, " ")
}

pub(super) struct Roster {
    links: Links,
    members: Members,
    /// The links to close in this update or the next, each with its reason.
    closing: Vec<(LinkId, String)>,
    /// A new member's budget.
    default_budget: Option<u32>,
}

impl Roster {
    pub(super) fn new(default_budget: Option<u32>) -> Self {
        Self {
            links: Links::default(),
            members: Members::default(),
            closing: Vec::new(),
            default_budget,
        }
    }

    pub(super) fn links(&self) -> &Links {
        &self.links
    }

    pub(super) fn links_mut(&mut self) -> &mut Links {
        &mut self.links
    }

    pub(super) fn members(&self) -> &Members {
        &self.members
    }

    /// Gives a new Owner the seat that its key names.
    pub(super) fn seat(&mut self, key: SeatKey, spectator: bool, parts: &mut OtherParts<'_>) {
        let owner = key.owner;
        tracing::info!(%owner, spectator, "an Owner has joined");
        if !spectator {
            parts.simulation.join(owner);
        }
        let range = parts.simulation.timeline().seat(owner).map(|log| log.range());
        self.members.add(Member::new(key, spectator, self.default_budget), range);
        parts.interest.add_viewer(owner);
        parts.notices.push(Notice::Joined { owner, spectator });
    }

    fn unseat(&mut self, owner: OwnerId, parts: &mut OtherParts<'_>) {
        debug_assert!(parts.channels.get(Seat::of(owner)).is_none(), "its connection ends first");
        tracing::info!(%owner, "an Owner has left");
        self.members.remove(owner);
        parts.simulation.leave(owner);
        parts.interest.remove_viewer(Seat::of(owner));
        parts.notices.push(Notice::Left(owner));
    }

    /// Makes `link` a member's connection, in place of any other, and welcomes it there.
    pub(super) fn connect(&mut self, owner: OwnerId, link: LinkId, parts: &mut OtherParts<'_>) {
        self.disconnect_quietly(owner, "the Owner has connected again elsewhere", parts);
        let Some((member, session)) = self.members.connect(owner) else { return };
        let timing = parts.simulation.timing();
        let timeline = parts.simulation.timeline();
        let joined = timeline.seat(owner).map(|log| log.joined());
        let welcome = Welcome {
            key: member.key(),
            session,
            spectator: member.is_spectator(),
            strict: timing.strict,
            rules: timing.rules,
            layout: parts.simulation.layout().clone(),
            send_interval: timing.send_interval,
            prediction_frames: timing.prediction_frames,
            // A returning Owner's first group is of the horizon, which may trail the present.
            frame: joined.unwrap_or_default().max(timeline.horizon()),
            snapshot: parts.snapshot,
        };
        let budget = Budget::new(timing.bytes_per_send(member.budget()));
        parts.channels.insert(Channel::new(link, &welcome, parts.catalog, budget));
        parts.interest.introduce(Seat::of(owner), parts.slots, parts.channels);
        parts.simulation.connect(owner);
        self.links.assign(link, owner, parts.simulation.now());
    }

    /// Takes away a member's connection, if it has one, without a notice.
    fn disconnect_quietly(&mut self, owner: OwnerId, reason: &str, parts: &mut OtherParts<'_>) {
        if let Some(peer) = parts.channels.remove(Seat::of(owner)) {
            parts.simulation.disconnect(peer.seat());
            self.links.remove(peer.link);
            self.drop_link_later(peer.link, reason.to_owned());
        }
    }

    pub(super) fn kick(&mut self, owner: OwnerId, reason: &str, parts: &mut OtherParts<'_>) {
        self.disconnect_quietly(owner, reason, parts);
        self.unseat(owner, parts);
    }

    pub(super) fn set_budget(
        &mut self,
        owner: OwnerId,
        budget: Option<u32>,
        parts: &mut OtherParts<'_>,
    ) {
        self.members.set_budget(owner, budget);
        if let Some(channel) = parts.channels.of_owner(owner) {
            channel.parts().budget.set_rate(parts.simulation.timing().bytes_per_send(budget));
        }
    }

    pub(super) fn drop_link_later(&mut self, link: LinkId, reason: String) {
        self.closing.push((link, reason));
    }

    /// Ends a link from this side.
    pub(super) fn drop_link(
        &mut self,
        link: LinkId,
        reason: &str,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        transport.close(link, &tidied(reason));
        self.lose_link(link, reason, parts);
    }

    /// Forgets a link that has ended. Its Owner keeps its seat for a while, unless it has left.
    pub(super) fn lose_link(&mut self, link: LinkId, reason: &str, parts: &mut OtherParts<'_>) {
        let Some(lost) = self.links.remove(link) else { return };
        let reason = tidied(reason);
        let Some(owner) = lost.owner() else {
            tracing::info!(?link, reason, "a link has ended before its handshake did");
            parts.notices.push(Notice::Refused { reason });
            return;
        };
        parts.channels.remove(Seat::of(owner));
        parts.simulation.disconnect(Seat::of(owner));
        if reason == LEAVING {
            self.unseat(owner, parts);
        } else {
            tracing::info!(%owner, reason, "an Owner is disconnected");
            self.members.disconnect(owner, parts.simulation.now());
            parts.notices.push(Notice::Disconnected { owner, reason });
        }
    }

    /// Closes the links that have been marked for it, and those that have been silent for too long.
    pub(super) fn close_links(
        &mut self,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        let timeout = parts.simulation.timing().timeout;
        self.closing.extend(self.links.overdue(parts.simulation.now(), timeout));
        for (link, reason) in std::mem::take(&mut self.closing) {
            self.drop_link(link, &reason, parts, transport);
        }
    }

    /// Gives up on the members who have had no connection for this long.
    pub(super) fn unseat_absent(&mut self, reconnect_time: Duration, parts: &mut OtherParts<'_>) {
        let absent: Vec<OwnerId> =
            self.members.absent(parts.simulation.now(), reconnect_time).collect();
        for owner in absent {
            self.unseat(owner, parts);
        }
    }
}
