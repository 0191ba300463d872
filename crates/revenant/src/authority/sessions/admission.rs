//! Answering a hello: who is let in, and to which seat.

use super::roster::{Agreed, OtherParts, Roster};
use crate::{
    authority::{notice::Notice, protocol_1},
    bits::{DecodeError, Reader},
    id::OwnerId,
    transport::{Cause, LinkId},
    wire::{
        closing::Closing,
        handshake::{Hello, SeatKey},
        versions::{Protocol, Versions},
    },
};

/// An Owner who asks to join, as the hook of [`Authority::admit`](crate::Authority::admit) sees it.
#[derive(Clone, Copy, Debug)]
pub struct Applicant<'a> {
    owner: OwnerId,
    token: &'a [u8],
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

#[cfg(not(target_family = "wasm"))]
fn new_secret() -> Result<[u8; 16], String> {
    let mut secret = [0; 16];
    getrandom::fill(&mut secret)
        .map_err(|error| format!("the Authority has no random numbers: {error}"))?;
    Ok(secret)
}

/// An Authority in a browser cannot listen, so its only Owner is in the same page.
#[cfg(target_family = "wasm")]
fn new_secret() -> Result<[u8; 16], String> {
    use std::hash::{BuildHasher, RandomState};
    Ok(std::array::from_fn(|position| RandomState::new().hash_one(position) as u8))
}

pub(super) struct Admission {
    oldest_protocol: Protocol,
    /// The game's own check of an applicant.
    hook: Option<Hook>,
}

impl Admission {
    pub(super) fn new(oldest_protocol: Protocol) -> Self {
        Self { oldest_protocol, hook: None }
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
        let hello = read_hello(body, protocol, parts)?;
        let applicant = find_seat(&hello, link, roster, parts)?;
        if let Some(hook) = &mut self.hook {
            hook(&applicant).map_err(|reason| Closing::new(Cause::NotAdmitted, reason))?;
        }
        let owner = applicant.owner;
        if applicant.returning {
            tracing::info!(%owner, "an Owner has come back");
            parts.notices.push(Notice::Reconnected(owner));
        } else {
            let secret = new_secret().map_err(|reason| Closing::new(Cause::Busy, reason))?;
            roster.seat(SeatKey { owner, secret }, applicant.spectator, protocol, parts);
        }
        let agreed = Agreed { protocol, capabilities: hello.capabilities.in_common() };
        roster.connect(owner, link, agreed, parts);
        Ok(())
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

/// Reads the rest of a hello, which must be of this game.
fn read_hello<'a>(
    body: Reader<'a>,
    protocol: Protocol,
    parts: &OtherParts<'_>,
) -> Result<Hello<'a>, Closing> {
    let hello = match protocol {
        Protocol::V1 => protocol_1::read_hello(body),
        Protocol::V2 => Hello::read(body),
    };
    let hello = hello.map_err(malformed)?;
    let sides = ["the Authority", "the Owner"];
    match parts.catalog.difference(hello.schema, sides).map_err(malformed)? {
        Some(difference) => {
            Err(Closing::new(Cause::OtherSchema, format!("the schemas differ: {difference}")))
        }
        None => Ok(hello),
    }
}

/// The seat that a hello's key is to, or without a key a vacant one.
fn find_seat<'a>(
    hello: &Hello<'a>,
    link: LinkId,
    roster: &Roster,
    parts: &OtherParts<'_>,
) -> Result<Applicant<'a>, Closing> {
    let token = hello.token;
    let Some(key) = hello.key else {
        let seats = parts.simulation.layout().seats;
        let vacancy = roster.members().vacancy(seats, parts.simulation.timeline());
        let owner = vacancy.ok_or_else(|| Closing::new(Cause::Full, "the match is full"))?;
        return Ok(Applicant { owner, token, spectator: hello.spectator, returning: false });
    };
    let member = roster.members().get(key.owner).filter(|member| member.key().matches(&key));
    let member = member.ok_or_else(|| {
        Closing::new(Cause::SeatLost, "the seat is no longer held, or its key is wrong")
    })?;
    if roster.links().is_overtaken(link, key.owner) {
        return Err(Closing::new(Cause::Replaced, "a newer connection has the seat"));
    }
    Ok(Applicant { owner: key.owner, token, spectator: member.is_spectator(), returning: true })
}
