//! Seating and unseating Owners, and connecting and disconnecting them.

use std::time::Duration;

use super::{
    links::{Link, Links},
    members::{Member, Members},
};
use crate::{
    authority::{
        channel::{Budget, Channel, Channels},
        interest::Interest,
        lives::Slots,
        notice::{Disconnection, Notice, Notices},
        protocol_1,
        time::Simulation,
    },
    game::ViewRules,
    id::{OwnerId, Seat},
    transport::{Cause, LinkId, Transport},
    wire::{
        Catalog, Lineage, SnapshotNumber,
        closing::Closing,
        handshake::{SeatKey, Welcome},
        versions::{Capabilities, Protocol},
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
    pub(crate) lineage: Lineage,
    pub(crate) simulation: &'a mut Simulation,
    pub(crate) interest: &'a mut Interest,
    pub(crate) channels: &'a mut Channels,
    pub(crate) notices: &'a mut Notices,
}

/// What the succession has to hear of.
#[derive(Debug)]
pub(crate) enum LinkNews {
    /// A new member is about to be welcomed on this link.
    Seated(LinkId),
    Connected(OwnerId),
    /// The body of a message.
    FromStandby(LinkId, Vec<u8>),
    StandbyGone(LinkId, Closing),
}

/// What the two ends of a link have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Agreed {
    pub(super) protocol: Protocol,
    pub(super) capabilities: Capabilities,
}

/// The text to close a link with. Before its hello, a link is taken to speak the newest protocol.
fn text_for(link: Option<&Link>, closing: &Closing) -> String {
    match link.and_then(Link::protocol) {
        Some(Protocol::V1) => protocol_1::write_closing(closing),
        _ => closing.write(),
    }
}

/// A reason may quote the other end, and is likely to be logged.
fn tidied(Closing { cause, reason }: Closing) -> Closing {
    let reason =
        reason[..reason.floor_char_boundary(REASON_BYTES_MAX)].replace(char::is_control, " ");
    Closing { cause, reason }
}

pub(super) struct Roster {
    links: Links,
    members: Members,
    /// The links to end in this update or the next.
    closing: Vec<(LinkId, Closing)>,
    /// The links that have been forgotten and not yet closed, each with the text to close it with.
    forgotten: Vec<(LinkId, String)>,
    /// A new member's budget.
    default_budget: Option<u32>,
    news: Vec<LinkNews>,
}

impl Roster {
    pub(super) fn new(default_budget: Option<u32>) -> Self {
        Self {
            links: Links::default(),
            members: Members::default(),
            closing: Vec::new(),
            forgotten: Vec::new(),
            default_budget,
            news: Vec::new(),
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

    pub(super) fn members_mut(&mut self) -> &mut Members {
        &mut self.members
    }

    pub(super) fn news(&mut self) -> &mut Vec<LinkNews> {
        &mut self.news
    }

    /// Gives a new Owner the seat that its key names.
    pub(super) fn seat(
        &mut self,
        key: SeatKey,
        spectator: bool,
        protocol: Protocol,
        parts: &mut OtherParts<'_>,
    ) {
        let owner = key.owner;
        tracing::info!(%owner, spectator, "an Owner has joined");
        if !spectator {
            let view_rules = match protocol {
                Protocol::V1 => ViewRules::FirstRelease,
                Protocol::V2 => ViewRules::OneInstant,
            };
            parts.simulation.join(owner, view_rules);
        }
        let range = parts.simulation.timeline().seat(owner).map(|log| log.range());
        self.members.add(Member::new(owner, key.digest(), spectator, self.default_budget), range);
        parts.interest.add_viewer(owner, spectator);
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
    pub(super) fn connect(
        &mut self,
        key: SeatKey,
        link: LinkId,
        agreed: Agreed,
        parts: &mut OtherParts<'_>,
    ) {
        let owner = key.owner;
        let replaced = Closing::new(Cause::Replaced, "the Owner has connected again elsewhere");
        self.disconnect_quietly(owner, replaced, parts);
        let Some((member, session)) = self.members.connect(owner) else { return };
        let timing = parts.simulation.timing();
        let timeline = parts.simulation.timeline();
        let joined = timeline.seat(owner).map(|log| log.joined());
        let welcome = Welcome {
            capabilities: agreed.capabilities,
            key,
            session,
            spectator: member.is_spectator(),
            strict: timing.strict,
            rules: timing.rules,
            layout: parts.simulation.layout().clone(),
            prediction_frames: timing.prediction_frames,
            prediction_and_view_frames: timing.prediction_and_view_frames,
            // A returning Owner's first group is of the horizon, which may trail the present.
            frame: joined.unwrap_or_default().max(timeline.horizon()),
            snapshot: parts.snapshot,
            lineage: parts.lineage,
        };
        let budget = Budget::new(timing.bytes_per_send(member.budget()));
        let now = parts.simulation.now();
        let mut channel = Channel::new(link, agreed.protocol, &welcome, parts.catalog, budget, now);
        if let Some(entities) = channel.group_entities_mut() {
            for (entity, slot) in parts.interest.predictors().predicted_by(Seat::of(owner)) {
                entities.ask(entity, slot);
            }
        }
        parts.channels.insert(channel);
        parts.interest.introduce(Seat::of(owner), parts.slots, parts.channels);
        parts.simulation.connect(owner);
        self.links.assign(link, owner, now);
        self.news.push(LinkNews::Connected(owner));
    }

    /// Takes away a member's connection, if it has one, without a notice. The next update closes it.
    fn disconnect_quietly(&mut self, owner: OwnerId, closing: Closing, parts: &mut OtherParts<'_>) {
        let Some(peer) = parts.channels.remove(Seat::of(owner)) else { return };
        parts.simulation.disconnect(peer.seat());
        let closing = tidied(closing);
        self.forgotten.push((peer.link, text_for(self.links.remove(peer.link).as_ref(), &closing)));
        let Closing { cause, reason } = closing;
        parts.notices.push_disconnection(Disconnection { owner: Some(owner), cause, reason });
    }

    pub(super) fn kick(&mut self, owner: OwnerId, reason: &str, parts: &mut OtherParts<'_>) {
        self.disconnect_quietly(owner, Closing::new(Cause::Kicked, reason), parts);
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

    pub(super) fn drop_link_later(&mut self, link: LinkId, closing: Closing) {
        self.closing.push((link, closing));
    }

    /// Ends a link from this side.
    pub(super) fn drop_link(
        &mut self,
        link: LinkId,
        closing: Closing,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        let closing = tidied(closing);
        transport.close(link, &text_for(self.links.get(link), &closing));
        self.forget_link(link, closing, parts);
    }

    /// Forgets a link that the other end has closed with this text, or the transport for this cause.
    pub(super) fn lose_link(
        &mut self,
        link: LinkId,
        text: &str,
        transports_cause: Option<Cause>,
        parts: &mut OtherParts<'_>,
    ) {
        let said = match self.links.get(link).and_then(Link::protocol) {
            Some(Protocol::V1) => protocol_1::read_closing(text),
            _ => Closing::read(text),
        };
        let closing =
            said.unwrap_or_else(|| Closing::new(transports_cause.unwrap_or(Cause::Closed), text));
        self.forget_link(link, tidied(closing), parts);
    }

    /// An Owner keeps its seat for a while after its link has ended, unless it has left.
    fn forget_link(&mut self, link: LinkId, closing: Closing, parts: &mut OtherParts<'_>) {
        let Some(lost) = self.links.remove(link) else { return };
        if lost.is_standbys() {
            return self.news.push(LinkNews::StandbyGone(link, closing));
        }
        let Some(owner) = lost.owner() else { return report_refusal(closing, parts) };
        let Closing { cause, reason } = closing;
        parts.channels.remove(Seat::of(owner));
        parts.simulation.disconnect(Seat::of(owner));
        if cause == Cause::Left {
            self.unseat(owner, parts);
        } else {
            self.members.disconnect(owner, parts.simulation.now());
            parts.notices.push(Notice::Disconnected { owner, reason: reason.clone() });
        }
        parts.notices.push_disconnection(Disconnection { owner: Some(owner), cause, reason });
    }

    /// Closes the links that have been marked for it, and those that have been silent for too long.
    pub(super) fn close_links(
        &mut self,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        for (link, text) in self.forgotten.drain(..) {
            transport.close(link, &text);
        }
        let timeout = parts.simulation.timing().timeout;
        self.closing.extend(self.links.overdue(parts.simulation.now(), timeout));
        for (link, closing) in std::mem::take(&mut self.closing) {
            // It may have been marked twice, or have ended since.
            if self.links.get(link).is_some() {
                self.drop_link(link, closing, parts, transport);
            }
        }
    }

    /// Gives up on the members who have had no connection for this long.
    pub(super) fn unseat_absent(
        &mut self,
        reconnect_time: Duration,
        until: impl Fn(OwnerId) -> Duration,
        parts: &mut OtherParts<'_>,
    ) {
        let absent: Vec<OwnerId> = self.members.absent(reconnect_time, until).collect();
        for owner in absent {
            self.unseat(owner, parts);
        }
    }
}

/// Tells the user of a link that has ended before it had a seat.
pub(super) fn report_refusal(Closing { cause, reason }: Closing, parts: &mut OtherParts<'_>) {
    parts.notices.push(Notice::Refused { reason: reason.clone() });
    parts.notices.push_disconnection(Disconnection { owner: None, cause, reason });
}
