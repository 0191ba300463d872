//! A bot with its Owner and its link.

use std::time::Duration;

use arena::{Arena, Bot, Controls};
use revenant::{Error, Owner, OwnerSettings, Status, transport::Transport};

/// A server that keeps talking and never lets a bot play is given up after this long.
const JOIN_TIME_MAX: Duration = Duration::from_secs(30);

pub(crate) struct Pilot<T> {
    bot: Bot,
    pub(crate) owner: Owner<Arena>,
    transport: T,
    /// The input of its last update.
    pub(crate) controls: Controls,
    /// Whether it has ever had the world.
    pub(crate) has_played: bool,
    /// Why it has stopped, if it has.
    pub(crate) failure: Option<String>,
}

impl<T: Transport> Pilot<T> {
    pub(crate) fn new(number: usize, transport: T) -> Result<Self, Error> {
        let owner = Owner::new(Arena::default(), OwnerSettings::default())?;
        Ok(Self {
            bot: Bot::new(number),
            owner,
            transport,
            controls: Controls::default(),
            has_played: false,
            failure: None,
        })
    }

    /// `now` is the time since it began to connect.
    pub(crate) fn update(&mut self, now: Duration) {
        if self.failure.is_some() {
            return;
        }
        self.controls = self.bot.play(&mut self.owner);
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
        self.owner.leave(&mut self.transport);
    }
}
