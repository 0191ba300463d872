//! Answering a hello: who is let in, and to which seat.

use std::{fmt::Display, net::SocketAddr, time::Duration};

use super::{
    roster::{Agreed, LinkNews, OtherParts, Roster},
    waiting::{Application, ApplicationId, WaitingRoom},
};
use crate::{
    authority::{notice::Notice, protocol_1, settings::Settings},
    bits::{DecodeError, Reader},
    evolution::{Dialect, Types},
    id::OwnerId,
    schema::to_bytes,
    transport::{Cause, LinkId},
    wire::{
        closing::Closing,
        handshake::{Hello, SeatKey},
        random_bytes,
        stream::Kind,
        versions::{Protocol, Versions},
    },
};

/// An Owner who asks to join, as the hook of [`Authority::admit`](crate::Authority::admit) sees it.
#[derive(Clone, Copy, Debug)]
pub struct Applicant<'a> {
    owner: OwnerId,
    token: &'a [u8],
    address: Option<SocketAddr>,
    spectator: bool,
    returning: bool,
}

impl Applicant<'_> {
    /// The id that it has, or will have if it is let in.
    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    /// What it gave as [`OwnerSettings::token`](crate::OwnerSettings::token).
    pub fn token(&self) -> &[u8] {
        self.token
    }

    /// Where it connected from, if the transport has addresses.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// Whether it will only watch.
    pub fn is_spectator(&self) -> bool {
        self.spectator
    }

    /// Whether it has shown the key to a seat that it had before.
    pub fn is_returning(&self) -> bool {
        self.returning
    }
}

pub(crate) type Hook = Box<dyn FnMut(&Applicant<'_>) -> Result<(), String> + Send + Sync>;

pub(super) struct Admission {
    oldest_protocol: Protocol,
    accepts_older_owners: bool,
    /// The game's own check of an applicant.
    hook: Option<Hook>,
    /// Present if applicants wait for a verdict.
    waiting: Option<WaitingRoom>,
    /// The link of a Host's own Owner, who does not.
    trusted: Option<LinkId>,
}

impl Admission {
    pub(super) fn new(settings: &Settings) -> Self {
        let waiting =
            settings.admission_wait.map(|time| WaitingRoom::new(time, settings.applicants_max));
        Self {
            oldest_protocol: settings.oldest_accepted(),
            accepts_older_owners: settings.accepts_older_owners,
            hook: None,
            waiting,
            trusted: None,
        }
    }

    pub(super) fn begin_update(&mut self) {
        if let Some(waiting) = &mut self.waiting {
            waiting.begin_update();
        }
    }

    /// Gives up on the applicants who have gone, or have waited for too long.
    pub(super) fn expire(&mut self, now: Duration, roster: &mut Roster) {
        if let Some(waiting) = &mut self.waiting {
            waiting.expire(now, roster);
        }
    }

    /// The applicants who began to wait in the last update.
    pub(super) fn newcomers(&self) -> impl Iterator<Item = &Application> {
        self.waiting.iter().flat_map(WaitingRoom::newcomers)
    }

    pub(super) fn waiting_since(&self, owner: OwnerId) -> Option<Duration> {
        self.waiting.as_ref()?.waiting_since(owner)
    }

    pub(super) fn trust(&mut self, link: LinkId) {
        self.trusted = Some(link);
    }

    /// Ends an applicant's wait, if it is still there.
    pub(super) fn take(&mut self, id: ApplicationId, roster: &Roster) -> Option<Application> {
        self.waiting
            .as_mut()?
            .take(id)
            .filter(|application| roster.links().get(application.link).is_some())
    }

    pub(super) fn set_hook(&mut self, hook: Hook) {
        self.hook = Some(hook);
    }

    /// Answers the first message on a link. An error is the reason for the refusal, and then
    /// nothing has changed.
    pub(super) fn greet(
        &mut self,
        link: LinkId,
        mut body: Reader<'_>,
        roster: &mut Roster,
        parts: &mut OtherParts<'_>,
    ) -> Result<(), Closing> {
        let protocol = self.choose_protocol(link, &mut body, roster)?;
        let hello = match protocol {
            Protocol::V1 => protocol_1::read_hello(body),
            Protocol::V2 => Hello::read(body),
        };
        let hello = hello.map_err(malformed)?;
        if !self.agree_on_schema(link, &hello, protocol, roster, parts)? {
            return Ok(());
        }
        let mut application = Application {
            link,
            token: hello.token.to_vec(),
            address: roster.links().get(link).and_then(|link| link.address()),
            spectator: hello.spectator,
            key: hello.key,
            agreed: Agreed { protocol, capabilities: hello.capabilities.in_common() },
        };
        let Some(waiting) = self.waiting.as_mut().filter(|_| self.trusted != Some(link)) else {
            return self.let_in(&application, roster, parts).map(drop);
        };
        // No one waits in vain for a full match or a lost seat, and the game hears only of keys that are good.
        application.spectator = find_seat(&application, roster, parts)?.spectator;
        waiting.add(application, parts.simulation.now())?;
        if let Some(link) = roster.links_mut().get_mut(link) {
            link.start_waiting();
        }
        Ok(())
    }

    /// Gives an applicant a seat, or its old one, if there is one and the hook agrees.
    pub(super) fn let_in(
        &mut self,
        application: &Application,
        roster: &mut Roster,
        parts: &mut OtherParts<'_>,
    ) -> Result<OwnerId, Closing> {
        let applicant = find_seat(application, roster, parts)?;
        if let Some(hook) = &mut self.hook {
            hook(&applicant).map_err(|reason| Closing::new(Cause::NotAdmitted, reason))?;
        }
        let owner = applicant.owner;
        let key = if let Some(key) = application.key {
            tracing::info!(%owner, "an Owner has come back");
            parts.notices.push(Notice::Reconnected(owner));
            key
        } else {
            let secret =
                random_bytes().map_err(|error| Closing::new(Cause::Busy, error.to_string()))?;
            let key = SeatKey { owner, secret };
            roster.seat(key, applicant.spectator, application.agreed.protocol, parts);
            roster.news().push(LinkNews::Seated(application.link));
            key
        };
        roster.connect(key, application.link, application.agreed, parts);
        Ok(owner)
    }

    /// Fails unless a hello is of this game, or of an older version that is accepted. For that, the two ends
    /// swap their types first. It returns false while the Owner has yet to say hello again with its own.
    fn agree_on_schema(
        &self,
        link: LinkId,
        hello: &Hello<'_>,
        protocol: Protocol,
        roster: &mut Roster,
        parts: &OtherParts<'_>,
    ) -> Result<bool, Closing> {
        let differs = |how: &dyn Display| {
            Closing::new(Cause::OtherSchema, format!("the schemas differ: {how}"))
        };
        let sides = ["the Authority", "the Owner"];
        let Some(difference) = parts.catalog.difference(hello.schema, sides).map_err(malformed)?
        else {
            return Ok(true);
        };
        if !self.accepts_older_owners || protocol == Protocol::V1 {
            return Err(differs(&difference));
        }
        let own = parts.catalog.types();
        let Some(types) = hello.types else {
            let own = to_bytes(own).map_err(|error| differs(&error))?;
            return roster.links_mut().answer(link, Kind::Catalog, &own).map(|()| false);
        };
        let dialect = Dialect::of_older_owner(own, &Types::read(types).map_err(malformed)?);
        let dialect = dialect.map_err(|error| differs(&error))?;
        if let Some(link) = roster.links_mut().get_mut(link) {
            link.set_dialect(dialect);
        }
        Ok(true)
    }

    /// Reads the versions that an Owner offers. Even a refusal is worded for one that it speaks.
    fn choose_protocol(
        &self,
        link: LinkId,
        body: &mut Reader<'_>,
        roster: &mut Roster,
    ) -> Result<Protocol, Closing> {
        let offered = Hello::read_versions(body).map_err(malformed)?;
        if let Some(link) = roster.links_mut().get_mut(link) {
            link.set_protocol(Protocol::choose(&offered, Protocol::V1).unwrap_or(Protocol::NEWEST));
        }
        Protocol::choose(&offered, self.oldest_protocol).ok_or_else(|| {
            let ours = Versions::from(self.oldest_protocol);
            let reason =
                format!("the Authority speaks protocol {ours} and the Owner speaks {offered}");
            Closing::new(Cause::WrongVersion, reason)
        })
    }
}

fn malformed(error: DecodeError) -> Closing {
    Closing::new(Cause::Malformed, format!("this is no Revenant Owner: {error}"))
}

/// The seat that an application's key is to, or without a key a vacant one.
fn find_seat<'a>(
    application: &'a Application,
    roster: &Roster,
    parts: &OtherParts<'_>,
) -> Result<Applicant<'a>, Closing> {
    let &Application { link, address, spectator, key, .. } = application;
    let token = &application.token;
    let Some(key) = key else {
        let seats = parts.simulation.layout().seats;
        let vacancy = roster.members().vacancy(seats, parts.simulation.timeline());
        let owner = vacancy.ok_or_else(|| Closing::new(Cause::Full, "the match is full"))?;
        return Ok(Applicant { owner, token, address, spectator, returning: false });
    };
    let member = roster.members().get(key.owner).filter(|member| member.has_key(key));
    let member = member.ok_or_else(|| {
        Closing::new(Cause::SeatLost, "the seat is no longer held, or its key is wrong")
    })?;
    if roster.links().is_overtaken(link, key.owner) {
        return Err(Closing::new(Cause::Replaced, "a newer connection has the seat"));
    }
    Ok(Applicant {
        owner: key.owner,
        token,
        address,
        spectator: member.is_spectator(),
        returning: true,
    })
}
