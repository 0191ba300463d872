//! The checker of time: the committed world equals a straight run of the committed inputs.
//!
//! A second Authority, which never rolls back, simulates each frame once it has committed on the
//! first. It has no live Owners: its game reads the inputs from the log.

use std::{collections::BTreeMap, time::Duration};

use revenant::{Authority, Entity, Frame, Owner, OwnerId, OwnerSettings, World};

use super::{
    digest::Digest,
    edit::Edit,
    game::{Churn, Controls, Cue, Flash, SharedLog},
    plan::Plan,
};
use crate::{Conditions, Endpoint, Network, Violation, check::ensure};

const STRAIGHT: &str = "the committed world equals a straight run of the committed inputs";
const FINAL: &str = "a committed frame is never simulated again";
const ONCE: &str = "a press or a command takes effect once";

/// What of one Owner's has committed.
#[derive(Debug, Default)]
pub(super) struct Account {
    press: u32,
    /// The number of its last command.
    pub(super) order: u32,
    /// Whether it has had more than one connection, so that commands may have been lost.
    pub(super) interrupted: bool,
}

pub(super) struct Straight {
    authority: Authority<Churn>,
    listener: Endpoint,
    log: SharedLog,
    now: Duration,
    frame_time: Duration,
    /// The changes from outside `step` whose frames have not committed.
    pub(super) edits: BTreeMap<Frame, Vec<Edit>>,
    pub(super) accounts: BTreeMap<OwnerId, Account>,
}

fn events(authority: &Authority<Churn>) -> impl Iterator<Item = (Frame, Entity, u32)> {
    authority.events::<Flash>().map(|(frame, source, flash)| (frame, source, flash.0))
}

impl Straight {
    pub(super) fn new(plan: &Plan, log: SharedLog) -> Self {
        let settings = plan.settings.clone().reconnect_time(Duration::MAX);
        let authority = Authority::new(Churn::Straight(plan.rates, log.clone()), settings);
        // Each seat goes to an Owner who says hello and is gone, so that its range exists.
        let network = Network::new(0);
        for _ in 0..plan.seats {
            let mut owner = Owner::new(Churn::owner(), OwnerSettings::default());
            let mut endpoint = network.connect(Conditions::default());
            let owner = owner.as_mut().expect("the default settings are valid");
            let greeted = owner.update(Duration::ZERO, &mut endpoint, Controls::default());
            greeted.expect("a perfect link carries a hello");
        }
        Self {
            authority: authority.expect("the plan's settings are valid"),
            listener: network.listener(),
            log,
            now: Duration::ZERO,
            frame_time: plan.frame_time,
            edits: BTreeMap::new(),
            accounts: BTreeMap::new(),
        }
    }

    /// The world after the last committed frame.
    pub(super) fn world(&self) -> &World {
        self.authority.world()
    }

    /// Runs the frames that the last update of `live` has committed.
    pub(super) fn catch_up(
        &mut self,
        live: &Authority<Churn>,
        digest: &mut Digest,
    ) -> Result<(), Violation> {
        let (oldest, stale) = {
            let log = self.log.lock();
            (log.cues.keys().next().copied(), log.stale)
        };
        let next = self.authority.present();
        ensure!(oldest.is_none_or(|f| f >= next), FINAL, "{oldest:?} is below the horizon {next}");
        ensure!(stale.is_none(), "game code sees no stale reference", "it saw {stale:?}");

        let mut emitted = Vec::new();
        while self.authority.present() < live.horizon() {
            digest.word(self.advance()?);
            emitted.extend(events(&self.authority));
        }
        let committed: Vec<_> = events(live).collect();
        ensure!(committed == emitted, STRAIGHT, "the events are {committed:?}, not {emitted:?}");
        Ok(())
    }

    /// Runs one frame, and returns the hash of the world that it started from.
    fn advance(&mut self) -> Result<u64, Violation> {
        let frame = self.authority.present();
        for edit in self.edits.remove(&frame).unwrap_or_default() {
            let applied = edit.apply(self.authority.world_mut());
            ensure!(applied.is_ok(), STRAIGHT, "{edit:?} in frame {frame} gives {applied:?}");
        }
        let updated = self.authority.update(self.now, &mut self.listener);
        ensure!(updated.is_ok(), STRAIGHT, "frame {frame} gives {updated:?}");
        self.now += self.frame_time;

        let (cue, straight) = {
            let mut log = self.log.lock();
            log.values.note_committed(self.authority.world(), frame + 1);
            if let Some(violation) = log.wrong_write.take() {
                return Err(violation);
            }
            log.requests += log.cues.get(&frame).map_or(0, |cue| cue.requests.len() as u64);
            (log.cues.remove(&frame).unwrap_or_default(), log.straight_world)
        };
        ensure!(cue.world == straight, STRAIGHT, "they differ as frame {frame} starts");
        self.check_cue(&cue, frame).map(|()| straight)
    }

    fn check_cue(&mut self, cue: &Cue, frame: Frame) -> Result<(), Violation> {
        for (owner, controls) in cue.inputs.iter().filter(|(_, input)| input.fire.pressed()) {
            let (account, press) = (self.accounts.entry(*owner).or_default(), controls.presses);
            self.log.lock().values.note_press(frame, *owner, press);
            let last = std::mem::replace(&mut account.press, press);
            ensure!(press != last, ONCE, "press {press} of {owner} repeats in frame {frame}");
        }
        for (owner, order) in &cue.orders {
            let (account, number) = (self.accounts.entry(*owner).or_default(), order.number);
            let last = std::mem::replace(&mut account.order, number);
            let next = number == last + 1 || (account.interrupted && number != last);
            ensure!(next, ONCE, "command {number} of {owner} follows {last}, in frame {frame}");
        }
        Ok(())
    }
}
