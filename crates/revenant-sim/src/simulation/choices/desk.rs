//! A backend that takes its time over each applicant, and the checker that none is sent anything sooner.

use std::{collections::BTreeMap, time::Duration};

use revenant::{Application, Authority, Error};

use crate::{
    Rng, Violation,
    check::ensure,
    simulation::{
        game::Churn,
        reached::{Reached, Situation},
    },
};

const WAIT_TICKS_MAX: u64 = 10;
const REFUSAL_CHANCE: f64 = 0.1;

#[derive(Debug)]
pub(in crate::simulation) struct Desk {
    rng: Rng,
    /// Each with the ticks until its verdict.
    waiting: Vec<(u64, Application)>,
    /// When each token was last accepted.
    accepted: BTreeMap<Vec<u8>, Duration>,
}

impl Desk {
    pub(in crate::simulation) fn new(rng: Rng) -> Self {
        Self { rng, waiting: Vec::new(), accepted: BTreeMap::new() }
    }

    /// Call it after each update of the Authority.
    pub(in crate::simulation) fn take_applications(&mut self, authority: &Authority<Churn>) {
        for application in authority.applications() {
            self.waiting.push((self.rng.below(WAIT_TICKS_MAX), application));
        }
    }

    /// Gives the verdicts that are due.
    pub(in crate::simulation) fn answer(
        &mut self,
        authority: &mut Authority<Churn>,
        now: Duration,
        reached: &mut Reached,
    ) -> Result<(), Error> {
        for (_, application) in self.waiting.extract_if(.., |(ticks, _)| *ticks == 0) {
            let result = if self.rng.chance(REFUSAL_CHANCE) {
                authority.refuse(application.id(), "the simulator says so")
            } else {
                self.accepted.insert(application.token().to_vec(), now);
                authority.accept(application.id()).map(drop)
            };
            match result {
                Ok(()) => reached.add(Situation::VerdictAwaited, true),
                Err(Error::NotWaiting | Error::NotSeated { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        for (ticks, _) in &mut self.waiting {
            *ticks -= 1;
        }
        Ok(())
    }

    /// Checks what has been sent over a link that was opened at `since`.
    pub(in crate::simulation) fn check_sent(
        &self,
        token: &[u8],
        since: Duration,
        bytes: u64,
    ) -> Result<(), Violation> {
        let is_accepted = self.accepted.get(token).is_some_and(|&at| at >= since);
        let claim = "an applicant is sent nothing before it is accepted";
        ensure!(is_accepted || bytes == 0, claim, "{token:?} is sent {bytes} bytes");
        Ok(())
    }
}
