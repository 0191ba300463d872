//! Answering a hello: who is let in, and to which seat.

use super::roster::{OtherParts, Roster};
use crate::{
    authority::notice::Notice,
    bits::{DecodeError, Reader},
    id::OwnerId,
    transport::LinkId,
    wire::handshake::{Hello, SeatKey, VERSION},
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

#[derive(Default)]
pub(super) struct Admission {
    /// The game's own check of an applicant.
    hook: Option<Hook>,
}

impl Admission {
    pub(super) fn set_hook(&mut self, hook: Hook) {
        self.hook = Some(hook);
    }

    /// Answers the first message on a link. An error is the reason for the refusal, and then
    /// nothing has changed.
    pub(super) fn greet(
        &mut self,
        link: LinkId,
        body: Reader<'_>,
        roster: &mut Roster,
        parts: &mut OtherParts<'_>,
    ) -> Result<(), String> {
        let hello = read_hello(body, parts)?;
        let applicant = find_seat(&hello, link, roster, parts)?;
        if let Some(hook) = &mut self.hook {
            hook(&applicant)?;
        }
        let owner = applicant.owner;
        if applicant.returning {
            tracing::info!(%owner, "an Owner has come back");
            parts.notices.push(Notice::Reconnected(owner));
        } else {
            roster.seat(SeatKey { owner, secret: new_secret()? }, applicant.spectator, parts);
        }
        roster.connect(owner, link, parts);
        Ok(())
    }
}

/// Reads a hello of this protocol and this game.
fn read_hello<'a>(mut body: Reader<'a>, parts: &OtherParts<'_>) -> Result<Hello<'a>, String> {
    let malformed = |error: DecodeError| format!("this is no Revenant Owner: {error}");
    let version = Hello::read_version(&mut body).map_err(malformed)?;
    if version != VERSION {
        return Err(format!(
            "the Authority speaks protocol {VERSION} and the Owner speaks {version}"
        ));
    }
    let hello = Hello::read(body).map_err(malformed)?;
    let sides = ["the Authority", "the Owner"];
    match parts.catalog.difference(hello.schema, sides).map_err(malformed)? {
        Some(difference) => Err(format!("the schemas differ: {difference}")),
        None => Ok(hello),
    }
}

/// The seat that a hello's key is to, or without a key a vacant one.
fn find_seat<'a>(
    hello: &Hello<'a>,
    link: LinkId,
    roster: &Roster,
    parts: &OtherParts<'_>,
) -> Result<Applicant<'a>, String> {
    let token = hello.token;
    let Some(key) = hello.key else {
        let seats = parts.simulation.layout().seats;
        let vacancy = roster.members().vacancy(seats, parts.simulation.timeline());
        let owner = vacancy.ok_or("the match is full")?;
        return Ok(Applicant { owner, token, spectator: hello.spectator, returning: false });
    };
    let member = roster.members().get(key.owner).filter(|member| member.key().matches(&key));
    let member = member.ok_or("the seat is no longer held, or its key is wrong")?;
    if roster.links().is_overtaken(link, key.owner) {
        return Err("a newer connection has the seat".to_owned());
    }
    Ok(Applicant { owner: key.owner, token, spectator: member.is_spectator(), returning: true })
}
