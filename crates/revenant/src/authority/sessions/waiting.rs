//! The applicants who wait for the game's verdict. They have no seat, and are sent nothing.

use std::{collections::BTreeMap, fmt, net::SocketAddr, time::Duration};

use super::roster::{Agreed, Roster};
use crate::{
    id::OwnerId,
    transport::{Cause, LinkId},
    wire::{closing::Closing, handshake::SeatKey},
};

/// Names an [`Application`] until its verdict. No two are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApplicationId(pub(super) LinkId);

/// Someone who waits to be let in. It can be sent to another thread, to ask a backend.
#[derive(Clone)]
pub struct Application {
    pub(super) link: LinkId,
    pub(super) token: Vec<u8>,
    pub(super) address: Option<SocketAddr>,
    pub(super) spectator: bool,
    pub(super) key: Option<SeatKey>,
    pub(super) agreed: Agreed,
}

impl Application {
    /// What to give [`Authority::accept`](crate::Authority::accept) or [`refuse`](crate::Authority::refuse).
    pub fn id(&self) -> ApplicationId {
        ApplicationId(self.link)
    }

    /// What it gave as [`OwnerSettings::token`](crate::OwnerSettings::token).
    pub fn token(&self) -> &[u8] {
        &self.token
    }

    /// Where it connected from, if the transport has addresses.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// Whether it will only watch.
    pub fn is_spectator(&self) -> bool {
        self.spectator
    }

    /// The Owner whose seat it has shown the key to, if it is coming back.
    pub fn returning(&self) -> Option<OwnerId> {
        self.key.map(|key| key.owner)
    }
}

/// The token is a secret, and is left out.
impl fmt::Debug for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Application")
            .field("id", &self.id())
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

#[derive(Debug)]
struct Waiting {
    application: Application,
    since: Duration,
}

#[derive(Debug)]
pub(super) struct WaitingRoom {
    time_max: Duration,
    count_max: usize,
    waiting: BTreeMap<LinkId, Waiting>,
    /// Those that came in the last update.
    newcomers: Vec<LinkId>,
}

impl WaitingRoom {
    pub(super) fn new(time_max: Duration, count_max: usize) -> Self {
        Self { time_max, count_max, waiting: BTreeMap::new(), newcomers: Vec::new() }
    }

    pub(super) fn begin_update(&mut self) {
        self.newcomers.clear();
    }

    pub(super) fn add(&mut self, application: Application, now: Duration) -> Result<(), Closing> {
        if self.waiting.len() >= self.count_max {
            return Err(Closing::new(Cause::Busy, "too many are waiting to be let in; try again"));
        }
        self.newcomers.push(application.link);
        self.waiting.insert(application.link, Waiting { application, since: now });
        Ok(())
    }

    /// Those that came in the last update, and still wait.
    pub(super) fn newcomers(&self) -> impl Iterator<Item = &Application> {
        self.newcomers.iter().filter_map(|link| Some(&self.waiting.get(link)?.application))
    }

    /// When the first of those who wait with an Owner's key came.
    pub(super) fn waiting_since(&self, owner: OwnerId) -> Option<Duration> {
        let is_returning = |waiting: &&Waiting| waiting.application.returning() == Some(owner);
        self.waiting.values().filter(is_returning).map(|waiting| waiting.since).min()
    }

    pub(super) fn take(&mut self, id: ApplicationId) -> Option<Application> {
        self.waiting.remove(&id.0).map(|waiting| waiting.application)
    }

    /// Forgets those whose links have ended, and has the links of those ended that have waited too long.
    pub(super) fn expire(&mut self, now: Duration, roster: &mut Roster) {
        self.waiting.retain(|&link, waiting| {
            let is_overdue = now - waiting.since >= self.time_max;
            if is_overdue {
                let reason = format!("the game gave no verdict within {:?}", self.time_max);
                roster.drop_link_later(link, Closing::new(Cause::TimedOut, reason));
            }
            !is_overdue && roster.links().get(link).is_some()
        });
    }
}
