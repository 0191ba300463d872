//! A bot with its Owner and its link.

use std::time::Duration;

use revenant::{Error, Owner, Rejoin, Status, transport::Transport};

use crate::games::Sample;

/// A server that keeps talking and never lets a bot play is given up after this long.
const JOIN_TIME_MAX: Duration = Duration::from_secs(30);

pub(crate) struct Pilot<G: Sample, T> {
    bot: G::Bot,
    pub(crate) owner: Owner<G>,
    transport: T,
    /// The input of its last update.
    pub(crate) controls: G::Input,
    /// Whether it has ever had the world.
    pub(crate) has_played: bool,
    /// Why it has stopped, if it has.
    pub(crate) failure: Option<String>,
    /// Why its link has ended, while it looks for the match.
    lost: Option<String>,
}

impl<G: Sample, T: Transport> Pilot<G, T> {
    pub(crate) fn new(number: usize, transport: T) -> Result<Self, Error> {
        let owner = Owner::new(G::default(), G::owner_settings(&format!("Bot {number}")))?;
        Ok(Self {
            bot: G::bot(number),
            owner,
            transport,
            controls: G::Input::default(),
            has_played: false,
            failure: None,
            lost: None,
        })
    }

    /// `now` is the time since it began to connect.
    pub(crate) fn update(&mut self, now: Duration) {
        if self.failure.is_some() {
            return;
        }
        self.controls = G::play(&mut self.bot, &mut self.owner);
        self.failure = match self.owner.update(now, &mut self.transport, self.controls) {
            Ok(()) => None,
            Err(Error::Disconnected(reason)) => Some(reason),
            Err(error) => Some(error.to_string()),
        };
        self.has_played |= self.owner.status() == Status::Playing;
        if self.is_joining() && now > JOIN_TIME_MAX {
            self.failure = Some(format!("the world did not arrive within {JOIN_TIME_MAX:?}"));
        }
    }

    pub(crate) fn is_joining(&self) -> bool {
        !self.has_played && self.failure.is_none()
    }

    pub(crate) fn leave(&mut self) {
        self.failure = self.failure.take().or(self.lost.take());
        self.owner.leave(&mut self.transport);
    }
}

impl<G: Sample, T: Transport> Pilot<G, Rejoin<T>> {
    pub(crate) fn link(&self) -> &T {
        self.transport.transport()
    }

    /// Like [`update`](Self::update), but a server that is gone is no failure until the bot leaves.
    pub(crate) fn update_rejoining(&mut self, now: Duration) {
        self.transport.follow(now, &self.owner);
        self.update(now);
        if !self.owner.has_lost_its_server() {
            self.lost = None;
        } else if let Some(reason) = self.failure.take() {
            self.lost = Some(reason);
        }
    }
}
