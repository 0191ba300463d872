//! Who is in the match: links, handshakes and seats, and reading what Owners send.
//!
//! A link that has said hello has a member, a channel and a place in the simulation. All three
//! begin and end here, together.

// Each module imports only those above it.
mod rate;

mod links;

mod members;

mod roster;

mod waiting;

mod admission;

mod receive;

use std::time::Duration;

pub use admission::Applicant;
use admission::{Admission, Hook};
pub(crate) use members::Member;
use receive::Receiver;
use roster::Roster;
pub(crate) use roster::{LinkNews, OtherParts};
pub use waiting::{Application, ApplicationId};

use super::{seats::SeatSet, settings::Settings};
use crate::{
    error::Error,
    id::{OwnerId, RangeId, Seat},
    transport::{Cause, LinkId, Transport},
    wire::closing::Closing,
    world::Payload,
};

pub(crate) struct Sessions {
    roster: Roster,
    admission: Admission,
    receiver: Receiver,
    reconnect_time: Duration,
    /// Whether there are members from an earlier Authority, whose time to come back has not begun.
    has_inherited: bool,
}

impl Sessions {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            roster: Roster::new(settings.budget),
            admission: Admission::new(settings),
            receiver: Receiver::default(),
            reconnect_time: settings.reconnect_time,
            has_inherited: false,
        }
    }

    pub(crate) fn begin_update(&mut self) {
        self.admission.begin_update();
        self.receiver.begin_update();
    }

    /// Reads the transport, and then lets go of whoever has been silent or away for too long.
    pub(crate) fn receive(&mut self, parts: &mut OtherParts<'_>, transport: &mut dyn Transport) {
        if std::mem::take(&mut self.has_inherited) {
            self.roster.members_mut().await_all(parts.simulation.now());
        }
        self.receiver.receive(&mut self.roster, &mut self.admission, parts, transport);
        let now = parts.simulation.now();
        self.admission.expire(now, &mut self.roster);
        self.roster.close_links(parts, transport);
        self.roster.links_mut().flush_answers(transport);
        // One who has come back in time keeps its seat while it waits for its verdict.
        let away_until = |owner: OwnerId| self.admission.waiting_since(owner).unwrap_or(now);
        self.roster.unseat_absent(self.reconnect_time, away_until, parts);
    }

    /// The messages that arrived in the last update.
    pub(crate) fn messages(&self) -> &[(OwnerId, Payload)] {
        self.receiver.messages()
    }

    /// The Owners who have a seat, connected or not.
    pub(crate) fn owners(&self) -> impl Iterator<Item = OwnerId> {
        self.roster.members().owners()
    }

    pub(crate) fn is_member(&self, owner: OwnerId) -> bool {
        self.roster.members().get(owner).is_some()
    }

    pub(crate) fn set_hook(&mut self, hook: Hook) {
        self.admission.set_hook(hook);
    }

    /// Has the applicant on one link seated without a wait.
    pub(crate) fn trust(&mut self, link: LinkId) {
        self.admission.trust(link);
    }

    /// The applicants who began to wait in the last update.
    pub(crate) fn applications(&self) -> impl Iterator<Item = &Application> {
        self.admission.newcomers()
    }

    /// Seats a waiting applicant. If that cannot be done, the next update closes its link.
    pub(crate) fn accept(
        &mut self,
        id: ApplicationId,
        parts: &mut OtherParts<'_>,
    ) -> Result<OwnerId, Error> {
        let application = self.admission.take(id, &self.roster).ok_or(Error::NotWaiting)?;
        self.admission.let_in(&application, &mut self.roster, parts).map_err(|closing| {
            self.roster.drop_link_later(application.link, closing.clone());
            Error::NotSeated { cause: closing.cause, reason: closing.reason }
        })
    }

    /// Has the next update close a waiting applicant's link.
    pub(crate) fn refuse(&mut self, id: ApplicationId, reason: &str) -> Result<(), Error> {
        let application = self.admission.take(id, &self.roster).ok_or(Error::NotWaiting)?;
        self.roster.drop_link_later(application.link, Closing::new(Cause::NotAdmitted, reason));
        Ok(())
    }

    /// Sets a member's budget, which outlasts its connection.
    pub(crate) fn set_budget(
        &mut self,
        owner: OwnerId,
        budget: Option<u32>,
        parts: &mut OtherParts<'_>,
    ) {
        self.roster.set_budget(owner, budget, parts);
    }

    /// Takes a member's seat away. The next update closes its link.
    pub(crate) fn kick(&mut self, owner: OwnerId, reason: &str, parts: &mut OtherParts<'_>) {
        self.roster.kick(owner, reason, parts);
    }

    /// Ends a link at once.
    pub(crate) fn drop_link(
        &mut self,
        link: LinkId,
        closing: Closing,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        self.roster.drop_link(link, closing, parts, transport);
    }

    /// Has the next update end a link.
    pub(crate) fn drop_link_later(&mut self, link: LinkId, closing: Closing) {
        self.roster.drop_link_later(link, closing);
    }
}

/// What a save or a standby needs.
impl Sessions {
    pub(crate) fn take_news(&mut self) -> Vec<LinkNews> {
        std::mem::take(self.roster.news())
    }

    pub(crate) fn is_open(&self, link: LinkId) -> bool {
        self.roster.links().get(link).is_some()
    }

    /// Keeps a link that has no seat open, and has its end reported as [`LinkNews::StandbyGone`].
    pub(crate) fn give_to_standby(&mut self, link: LinkId) {
        if let Some(link) = self.roster.links_mut().get_mut(link) {
            link.give_to_standby();
        }
    }

    pub(crate) fn drop_all_links(
        &mut self,
        closing: &Closing,
        parts: &mut OtherParts<'_>,
        transport: &mut dyn Transport,
    ) {
        self.roster.close_links(parts, transport);
        for link in self.roster.links().ids() {
            self.roster.drop_link(link, closing.clone(), parts, transport);
        }
    }

    /// The seats that have been given at least once.
    pub(crate) fn seats_used(&self) -> impl Iterator<Item = Seat> + use<> {
        (0..self.roster.members().seats_used()).map(Seat)
    }

    /// The last Owner of one of those, and the member if it is still there.
    pub(crate) fn seat(&self, seat: Seat) -> Option<(OwnerId, Option<&Member>)> {
        self.roster.members().seat(seat)
    }

    /// The seats whose members have changed since the last call.
    pub(crate) fn take_changed_seats(&mut self) -> SeatSet {
        self.roster.members_mut().take_changed()
    }

    /// Adds the next seat as an earlier Authority left it.
    pub(crate) fn inherit(
        &mut self,
        last: OwnerId,
        member: Option<Member>,
        range: Option<RangeId>,
    ) {
        self.roster.members_mut().inherit(last, member, range);
        self.has_inherited = true;
    }
}
