//! One server of a cluster, as an Authority or a standby.

use std::time::Duration;

use revenant::{Authority, Frame, Game, Notice, Standby, StandbyError, StandbyStatus};

use super::keeper::KeptLease;
use crate::{Endpoint, Network, Violation};

pub(super) enum Role<G: Game> {
    Serving(Box<Authority<G>>),
    StandingBy(Box<Standby<G>>),
    GivenUp(StandbyError),
}

/// A standby's link to the server that it follows, or has followed.
pub(super) struct Following {
    pub(super) server: usize,
    pub(super) network: Network,
    pub(super) endpoint: Endpoint,
    /// The frame that it has taken over at.
    pub(super) took_over_at: Option<Frame>,
}

pub(super) struct Process<G: Game> {
    pub(super) role: Role<G>,
    pub(super) network: Network,
    pub(super) listener: Endpoint,
    pub(super) following: Option<Following>,
    pub(super) lease: Option<KeptLease>,
    pub(super) is_frozen: bool,
    pub(super) is_dead: bool,
    pub(super) notices: Vec<Notice>,
}

impl<G: Game> Process<G> {
    pub(super) fn new(role: Role<G>, network: Network, lease: Option<KeptLease>) -> Self {
        Self {
            role,
            listener: network.listener(),
            network,
            following: None,
            lease,
            is_frozen: false,
            is_dead: false,
            notices: Vec::new(),
        }
    }

    pub(super) fn authority(&self) -> Option<&Authority<G>> {
        match &self.role {
            Role::Serving(authority) => Some(authority),
            _ => None,
        }
    }

    pub(super) fn update(&mut self, now: Duration) -> Result<(), Violation> {
        if self.is_frozen || self.is_dead {
            return Ok(());
        }
        let failed = |error: &dyn ToString| Violation {
            claim: "a valid call succeeds",
            detail: error.to_string(),
        };
        if let (Role::StandingBy(standby), Some(following)) = (&mut self.role, &mut self.following)
        {
            match standby.update(now, &mut following.endpoint, &mut self.listener) {
                Ok(StandbyStatus::Chosen) => {
                    following.took_over_at = standby.frame();
                    let chosen =
                        std::mem::replace(&mut self.role, Role::GivenUp(StandbyError::NotChosen));
                    if let Role::StandingBy(standby) = chosen {
                        self.role = Role::Serving(Box::new(
                            standby.take_over().map_err(|error| failed(&error))?,
                        ));
                    }
                }
                Ok(_) => {}
                Err(error) => self.role = Role::GivenUp(error),
            }
        } else if let Role::Serving(authority) = &mut self.role {
            authority.update(now, &mut self.listener).map_err(|error| failed(&error))?;
            self.notices.extend(authority.notices());
        }
        Ok(())
    }
}
