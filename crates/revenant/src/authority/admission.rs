//! Letting Owners in, and letting them go.

use super::{Core, Notice, budget::Budget, channel::Channel, members::Member};
use crate::{
    bits::{DecodeError, Reader},
    id::OwnerId,
    transport::{LinkId, Transport},
    wire::{
        handshake::{Hello, LEAVING, SeatKey, VERSION, Welcome},
        stream::Kind,
    },
};

/// The most bytes of a reason that a link is closed with, or that a notice repeats.
const REASON_BYTES_MAX: usize = 800;

/// An Owner who asks to join, as the hook of [`Authority::admit`](super::Authority::admit) sees it.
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

pub(super) type Hook = Box<dyn FnMut(&Applicant<'_>) -> Result<(), String> + Send + Sync>;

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

/// A reason may quote the other end, and is likely to be logged.
fn tidied(reason: &str) -> String {
    reason[..reason.floor_char_boundary(REASON_BYTES_MAX)].replace(char::is_control, " ")
}

impl Core {
    /// Answers the first message on a link. An error is the reason for the refusal.
    pub(super) fn greet(&mut self, link: LinkId, mut body: Reader<'_>) -> Result<OwnerId, String> {
        let malformed = |error: DecodeError| format!("this is no Revenant Owner: {error}");
        let version = Hello::read_version(&mut body).map_err(malformed)?;
        if version != VERSION {
            return Err(format!(
                "the Authority speaks protocol {VERSION} and the Owner speaks {version}"
            ));
        }
        let hello = Hello::read(body).map_err(malformed)?;
        let sides = ["the Authority", "the Owner"];
        if let Some(difference) = self.catalog.difference(hello.schema, sides).map_err(malformed)? {
            return Err(format!("the schemas differ: {difference}"));
        }
        let (owner, spectator) = match hello.key {
            Some(key) => {
                let member = self.members.get(key.owner).filter(|member| member.key.matches(&key));
                (
                    key.owner,
                    member.ok_or("the seat is no longer held, or its key is wrong")?.spectator,
                )
            }
            None => {
                let vacancy = self.members.vacancy(self.settings.layout.seats, &self.timeline);
                (vacancy.ok_or("the match is full")?, hello.spectator)
            }
        };
        let returning = hello.key.is_some();
        if returning && self.links.is_overtaken(link, owner) {
            return Err("a newer connection has the seat".to_owned());
        }
        if let Some(hook) = &mut self.hook {
            hook(&Applicant { owner, token: hello.token, spectator, returning })?;
        }
        if returning {
            self.notices.push(Notice::Reconnected(owner));
        } else {
            self.seat(SeatKey { owner, secret: new_secret()? }, spectator);
        }
        self.open_channel(owner, link);
        Ok(owner)
    }

    fn seat(&mut self, key: SeatKey, spectator: bool) {
        if !spectator {
            self.timeline.join(key.owner);
        }
        let member = Member { key, spectator, away_since: None, budget: self.settings.budget };
        self.members.add(member, self.timeline.seat(key.owner).map(|seat| seat.range()));
        self.interest.add_viewer(key.owner);
        self.notices.push(Notice::Joined { owner: key.owner, spectator });
    }

    fn open_channel(&mut self, owner: OwnerId, link: LinkId) {
        self.close_channel(owner, "the Owner has connected again elsewhere");
        let session = self.members.next_session(owner.seat());
        let Some(member) = self.members.get_mut(owner) else { return };
        member.away_since = None;
        let budget = Budget::new(self.timing.bytes_per_send(member.budget));
        let mut channel = Channel::new((owner, link, session), &self.catalog, budget);
        let seen = self.interest.seen_by(owner.seat());
        seen.iter()
            .filter(|&slot| !self.slots.occupant(slot).dead)
            .for_each(|slot| channel.tenancies.due.insert(slot));

        let joined = self.timeline.seat(owner).map(|seat| seat.joined());
        let mut body: Vec<u8> = Vec::new();
        let welcome = Welcome {
            key: member.key,
            session,
            spectator: member.spectator,
            strict: self.settings.strict,
            rules: self.timing.rules,
            layout: self.settings.layout.clone(),
            send_interval: self.timing.send_interval,
            prediction_frames: self.timing.prediction_frames,
            // A returning Owner's first group is of the horizon, which may trail the present.
            frame: joined.unwrap_or_default().max(self.timeline.horizon()),
            snapshot: self.snapshot,
        };
        welcome.write(&mut body);
        channel.outbox.push(Kind::Welcome, &[&body]);
        self.channels.insert(channel);
        self.members.apply_all_priorities(&self.slots, &mut self.channels);
    }

    /// Takes away a member's connection, if it has one, without a notice.
    pub(super) fn close_channel(&mut self, owner: OwnerId, reason: &str) {
        if let Some(channel) = self.channels.remove(owner.seat()) {
            self.links.remove(channel.link);
            self.closing.push((channel.link, reason.to_owned()));
        }
    }

    /// Ends a link from this side.
    pub(super) fn drop_link(&mut self, link: LinkId, reason: &str, transport: &mut dyn Transport) {
        transport.close(link, &tidied(reason));
        self.lose_link(link, reason);
    }

    /// Forgets a link that has ended. Its Owner keeps its seat for a while, unless it has left.
    pub(super) fn lose_link(&mut self, link: LinkId, reason: &str) {
        let Some(state) = self.links.remove(link) else { return };
        let reason = tidied(reason);
        let Some(owner) = state.owner else { return self.notices.push(Notice::Refused { reason }) };
        self.channels.remove(owner.seat());
        if reason == LEAVING {
            return self.unseat(owner);
        }
        self.members
            .get_mut(owner)
            .into_iter()
            .for_each(|member| member.away_since = Some(self.clock.now()));
        self.notices.push(Notice::Disconnected { owner, reason });
    }

    pub(super) fn unseat(&mut self, owner: OwnerId) {
        self.members.remove(owner);
        self.timeline.leave(owner);
        self.interest.remove_viewer(owner.seat());
        self.notices.push(Notice::Left(owner));
    }

    /// Closes what has been marked for it, and gives up on those who have been away too long.
    pub(super) fn tidy_links(&mut self, transport: &mut dyn Transport) {
        let now = self.clock.now();
        self.links.find_overdue(now, self.settings.timeout, &mut self.closing);
        for (link, reason) in std::mem::take(&mut self.closing) {
            self.drop_link(link, &reason, transport);
        }
        let expired = |m: &&Member| {
            m.away_since.is_some_and(|since| now - since >= self.settings.reconnect_time)
        };
        let expired: Vec<OwnerId> =
            self.members.iter().filter(expired).map(|m| m.key.owner).collect();
        expired.into_iter().for_each(|owner| self.unseat(owner));
    }
}
