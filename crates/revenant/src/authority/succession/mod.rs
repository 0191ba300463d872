//! Who has the match after this Authority: a save, its standby, its lease, and standing down.
//!
//! A standby may take over only while it has every frame that an Owner has heard of. So commits wait
//! for it from before it is named as the heir until the keeper of the lease has struck it out again.
//! That alone keeps a partition from taking anything back. It depends on no clock.

// Each module imports only those above it.
pub(crate) mod roll;

mod saver;

mod outgoing;

mod door;

mod withheld;

mod follower;

mod announcing;

use std::time::Duration;

use self::{announcing::Announcement, door::Door, follower::Follower};
pub(crate) use self::{saver::Saver, withheld::Withheld};
use super::{
    channel::{Channel, Channels},
    notice::Notice,
    sessions::{LinkNews, OtherParts, Sessions},
    stats::StandbyStats,
    time::Simulation,
};
use crate::{
    bits::Reader,
    error::Error,
    health::Awake,
    id::{Entity, Frame, OwnerId},
    lease::{Lease, LeaseRequest, LeaseState},
    save::Origin,
    timeline::Timeline,
    transport::{Cause, LinkId, Transport},
    wire::{
        Lineage, StandbyKey,
        closing::{Closing, turn_away},
        standby::{self, FromStandby, Offer},
    },
    world::World,
};

/// How long a match that is handed over waits for Owners to confirm the last that they were sent.
const FAREWELL_MAX: Duration = Duration::from_millis(500);
const SUPERSEDED: &str = "another Authority has taken the match over";

/// Whether an [`Authority`](crate::Authority) is running its match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It is.
    Serving,
    /// It has been [stopped](crate::Authority::stop), and every frame has committed. Owners stay connected.
    Stopped,
    /// It has a [`Lease`], and does not hold that. Until it does, it neither simulates nor sends.
    AwaitingLease,
    /// Another Authority has the match, or may have. This one does nothing more.
    StoodDown,
}

/// The other parts and the transport, for the length of one call.
pub(crate) struct Context<'a, 'b> {
    pub(crate) sessions: &'a mut Sessions,
    pub(crate) parts: OtherParts<'a>,
    pub(crate) transport: &'a mut (dyn Transport + 'b),
}

impl Context<'_, '_> {
    fn drop_link(&mut self, link: LinkId, closing: Closing) {
        self.sessions.drop_link(link, closing, &mut self.parts, self.transport);
    }
}

pub(crate) struct Succession {
    lineage: Lineage,
    lease: Option<Box<dyn Lease>>,
    /// Never `Stopped`, which is the simulation's to say.
    standing: Standing,
    door: Door,
    follower: Option<Follower>,
    /// A standby is gone that the keeper may still have as the heir. It lacks this frame.
    lapsed_gate: Option<Frame>,
    announcement: Announcement,
    /// The links of new members whose joins have not committed, each with that frame.
    withheld: Vec<(LinkId, Frame)>,
    /// While the match is being handed over: for how long the standby has been ready and the match stopped.
    handing_over: Option<Duration>,
    /// Whether the standby was let in under a key that is no longer the key.
    has_new_key: bool,
    awake: Awake,
}

impl Succession {
    pub(crate) fn new(lineage: Lineage, lease: Option<Box<dyn Lease>>) -> Self {
        Self {
            lineage,
            lease,
            standing: Standing::Serving,
            door: Door::default(),
            follower: None,
            lapsed_gate: None,
            announcement: Announcement::default(),
            withheld: Vec::new(),
            handing_over: None,
            has_new_key: false,
            awake: Awake::default(),
        }
    }

    pub(crate) fn lineage(&self) -> Lineage {
        self.lineage
    }

    /// What a save says of this Authority. A match that has stopped here may still go on at a standby.
    pub(crate) fn origin(&self, simulation: &Simulation) -> Origin {
        let has_ended = self.standing(simulation) == Standing::Stopped;
        let had_stopped = has_ended && self.follower.is_none() && self.lapsed_gate.is_none();
        Origin { lineage: self.lineage, had_stopped }
    }

    pub(crate) fn standing(&self, simulation: &Simulation) -> Standing {
        match self.standing {
            Standing::Serving if simulation.is_stopped() => Standing::Stopped,
            other => other,
        }
    }

    pub(crate) fn stats(&self, timeline: &Timeline) -> Option<StandbyStats> {
        Some(self.follower.as_ref()?.stats(timeline))
    }

    pub(crate) fn set_lease(&mut self, lease: Box<dyn Lease>) -> Result<(), Error> {
        if self.lease.is_some() || self.follower.is_some() {
            return Err(Error::Setting {
                name: "hold_lease",
                allowed: "given once, before a standby joins",
            });
        }
        self.lease = Some(lease);
        if self.standing == Standing::Serving {
            self.standing = Standing::AwaitingLease;
        }
        Ok(())
    }

    /// Sets the key, and the Owner who is told it. A standby that had another is sent away.
    pub(crate) fn set_key(
        &mut self,
        key: StandbyKey,
        invited: Option<OwnerId>,
        channels: &mut Channels,
    ) {
        self.announcement.set_invited(invited.map(|owner| (owner, key.0)), channels);
        self.has_new_key |= self.door.set_key(key) && self.follower.is_some();
    }

    pub(crate) fn withdraw_key(&mut self, channels: &mut Channels) {
        self.announcement.set_invited(None, channels);
        self.door.withdraw_key();
        self.has_new_key |= self.follower.is_some();
    }

    pub(crate) fn hand_over(&mut self) -> Result<(), Error> {
        self.follower.as_ref().ok_or(Error::NoStandby)?;
        self.handing_over.get_or_insert_default();
        Ok(())
    }

    /// Begins an update, and returns whether this Authority may serve in it.
    pub(crate) fn consult_lease(&mut self, context: &mut Context<'_, '_>) -> bool {
        if self.standing != Standing::StoodDown {
            self.ask_keeper(context);
        }
        if self.standing == Standing::StoodDown {
            if let Some(lease) = &mut self.lease {
                lease.poll(LeaseRequest::Nothing);
            }
            turn_away(context.transport, &Closing::new(Cause::Superseded, SUPERSEDED));
        }
        self.standing == Standing::Serving
    }

    fn ask_keeper(&mut self, context: &mut Context<'_, '_>) {
        let heir = self
            .follower
            .as_ref()
            .and_then(Follower::as_heir)
            .filter(|_| self.lapsed_gate.is_none());
        let state = self
            .lease
            .as_mut()
            .map_or(LeaseState::Held, |lease| lease.poll(LeaseRequest::Hold(heir)));
        self.standing =
            if state == LeaseState::Waiting { Standing::AwaitingLease } else { Standing::Serving };
        match (state, &mut self.follower) {
            (LeaseState::Lost, _) => self.stand_down("another server has the lease", context),
            (LeaseState::Held, Some(follower)) if heir.is_some() && !follower.is_ready() => {
                follower.confirm_as_heir();
                context.parts.notices.push(Notice::StandbyReady);
            }
            (LeaseState::Held, _) => self.lapsed_gate = None,
            _ => {}
        }
    }

    /// Acts on what the sessions have received. Returns whether this Authority still serves.
    pub(crate) fn receive(&mut self, context: &mut Context<'_, '_>) -> bool {
        let simulation = &*context.parts.simulation;
        let passed = self.awake.passed(simulation.now(), simulation.timing().frame_time);
        if let Some(follower) = &mut self.follower {
            follower.pass_time(passed);
        }
        if self.announcement.invited().is_some_and(|owner| !context.sessions.is_member(owner)) {
            self.withdraw_key(context.parts.channels);
        }
        if std::mem::take(&mut self.has_new_key) {
            self.dismiss(Closing::new(Cause::NotAdmitted, "the standby key has changed"), context);
        }
        for news in context.sessions.take_news() {
            self.hear(news, context);
        }
        self.door.flush(|link| context.sessions.is_open(link), context.transport);
        self.continue_handing_over(passed, context);
        self.standing == Standing::Serving
    }

    fn is_followers(&self, link: LinkId) -> bool {
        self.follower.as_ref().is_some_and(|follower| follower.link() == link)
    }

    fn hear(&mut self, news: LinkNews, context: &mut Context<'_, '_>) {
        let simulation = &*context.parts.simulation;
        match news {
            LinkNews::Seated(link) if self.gate().is_some() || simulation.is_stopped() => {
                self.withheld.push((link, simulation.timeline().present()));
            }
            LinkNews::Connected(owner) => self.announcement.greet(owner, context.parts.channels),
            LinkNews::FromStandby(link, body)
                if self.is_followers(link) || context.sessions.is_open(link) =>
            {
                match self.read(link, &body, context) {
                    Ok(()) => {}
                    Err(closing) if self.is_followers(link) => self.dismiss(closing, context),
                    Err(closing) => context.drop_link(link, closing),
                }
            }
            LinkNews::StandbyGone(link, closing) if self.is_followers(link) => {
                let is_heir = self.follower.as_ref().and_then(Follower::as_heir).is_some();
                if is_heir && closing.cause == Cause::Superseded {
                    self.stand_down("the standby has taken over", context);
                } else {
                    self.dismiss(closing, context);
                }
            }
            _ => {}
        }
    }

    fn read(
        &mut self,
        link: LinkId,
        body: &[u8],
        context: &mut Context<'_, '_>,
    ) -> Result<(), Closing> {
        let (message, _) = standby::read(Reader::new(body)).map_err(|error| {
            Closing::new(
                Cause::Malformed,
                format!("the standby sent a message that cannot be read: {error}"),
            )
        })?;
        match (self.follower.as_mut().filter(|follower| follower.link() == link), message) {
            (Some(follower), FromStandby::Ack { has_until }) => follower.acknowledge(has_until),
            (Some(_), _) => {
                Err(Closing::new(Cause::Malformed, "the standby has begun a second handshake"))
            }
            (None, message) => match self.door.hear(link, message)? {
                Some(offer) => self.admit(link, offer, context),
                None => Ok(()),
            },
        }
    }

    /// There is one standby at a time. An upgrade takes the place of any other.
    fn admit(
        &mut self,
        link: LinkId,
        offer: Offer,
        context: &mut Context<'_, '_>,
    ) -> Result<(), Closing> {
        let own_lease = self.lease.as_ref().map(|lease| lease.name());
        if own_lease != offer.lease.as_deref() {
            let [ours, theirs] = [own_lease, offer.lease.as_deref()].map(|name| {
                name.map_or_else(|| "no lease".to_owned(), |name| format!("the lease {name:?}"))
            });
            let reason = format!(
                "the Authority has {ours} and the standby has {theirs}; give both the same"
            );
            return Err(Closing::new(Cause::NotAdmitted, reason));
        }
        if self.follower.is_some() && (!offer.is_upgrade || self.handing_over.is_some()) {
            return Err(Closing::new(Cause::Full, "the Authority has a standby already"));
        }
        self.dismiss(
            Closing::new(Cause::Replaced, "an upgrade has taken the standby's place"),
            context,
        );
        context.sessions.give_to_standby(link);
        context.parts.simulation.set_followed(!offer.is_upgrade);
        let (address, is_upgrade) = (offer.address.clone(), offer.is_upgrade);
        tracing::info!(address, is_upgrade, "a standby has joined");
        context.parts.notices.push(Notice::StandbyJoined { address, is_upgrade });
        self.follower =
            Some(Follower::new(link, offer, context.parts.simulation.timeline().present()));
        Ok(())
    }

    /// Goes on without the standby, if there is one.
    fn dismiss(&mut self, closing: Closing, context: &mut Context<'_, '_>) {
        let Some(follower) = self.follower.take() else { return };
        // One that came after a lapsed one was never named, and the older gate stays.
        if follower.as_heir().is_some() && self.lease.is_some() {
            self.lapsed_gate = self.lapsed_gate.or(follower.gate());
        }
        if self.handing_over.take().is_some() {
            context.parts.simulation.go_on();
        }
        context.parts.simulation.set_followed(false);
        context.parts.interest.watch_entities(false);
        tracing::warn!(reason = closing.reason, "the match goes on without its standby");
        context.parts.notices.push(Notice::StandbyLost { reason: closing.reason.clone() });
        context.drop_link(follower.link(), closing);
    }

    /// Stops the match once the standby can take it, and stands down once all have heard the last of it.
    fn continue_handing_over(&mut self, passed: Duration, context: &mut Context<'_, '_>) {
        let Some((waited, follower)) = self.handing_over.as_mut().zip(self.follower.as_ref())
        else {
            return;
        };
        let simulation = &mut *context.parts.simulation;
        if follower.is_ready() || follower.is_upgrade() {
            simulation.stop();
        }
        if !follower.is_ready() || !simulation.is_stopped() {
            return;
        }
        *waited += passed;
        let last_send = simulation.timing().send_time() * 2;
        let is_confirmed = context.parts.channels.iter().all(Channel::is_stream_confirmed);
        if *waited > last_send && (is_confirmed || *waited > last_send + FAREWELL_MAX) {
            self.stand_down("the match has been handed over", context);
        }
    }

    /// To the standby, the cause of the close is the word to take over.
    fn stand_down(&mut self, reason: &str, context: &mut Context<'_, '_>) {
        tracing::warn!(reason, "this Authority stands down");
        self.standing = Standing::StoodDown;
        self.follower = None;
        self.handing_over = None;
        let closing = Closing::new(Cause::Superseded, SUPERSEDED);
        context.sessions.drop_all_links(&closing, &mut context.parts, context.transport);
        context.parts.notices.push(Notice::StoodDown { reason: reason.to_owned() });
    }

    /// Sends the standby the frames that have just been sealed.
    pub(crate) fn feed(&mut self, context: &mut Context<'_, '_>) {
        if let Some(follower) = &mut self.follower {
            let fed = follower.feed(context.sessions, &mut context.parts);
            follower.flush(context.transport);
            let simulation = &*context.parts.simulation;
            if let Err(closing) =
                fed.and_then(|()| follower.check(simulation.timeline(), simulation.timing()))
            {
                self.dismiss(closing, context);
            }
        }
        // Owners must know of whoever the keeper may choose: from before it is named until it is struck out.
        if self.lapsed_gate.is_none() {
            let address = self.follower.as_ref().map(Follower::address);
            self.announcement.set_address(address, context.parts.channels);
        }
    }

    /// The frame that the horizon may not pass, if commits wait for a standby.
    pub(crate) fn gate(&self) -> Option<Frame> {
        self.follower.as_ref().and_then(Follower::gate).into_iter().chain(self.lapsed_gate).min()
    }

    /// The links that a snapshot must not be sent on yet, each with the frame that it waits for.
    pub(crate) fn withheld(&mut self, horizon: Frame, sessions: &Sessions) -> &[(LinkId, Frame)] {
        self.withheld.retain(|&(link, joined)| joined >= horizon && sessions.is_open(link));
        &self.withheld
    }

    /// The oldest frame of history that the standby's keyframe still needs.
    pub(crate) fn oldest_needed(&self) -> Option<Frame> {
        self.follower.as_ref()?.oldest_needed()
    }

    /// Call this before a dead entity's values are dropped.
    pub(crate) fn before_release(&mut self, entity: Entity, world: &World) {
        if let Some(follower) = &mut self.follower {
            follower.before_release(entity, world);
        }
    }
}
