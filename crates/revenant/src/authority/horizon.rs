//! Advancing the present, and the horizon behind it.
//!
//! The horizon is the least first-unconfirmed frame of the playing Owners, never past the present
//! and never further behind it than the window. It moves only after any replay has run.

use super::{Core, Notice};
use crate::{
    error::Error,
    id::{Epoch, Frame},
    timeline::StaleReference,
    transport::Transport,
};

impl Core {
    /// Runs the pending replay and the frames that are due, and commits what it can.
    pub(super) fn simulate(&mut self, transport: &mut dyn Transport) -> Result<(), Error> {
        if let Some(from) = self.wrong_from.take() {
            self.roll_back(from);
        }
        let before = self.timeline.present();
        if self.settings.strict {
            self.wait_for_the_slowest(transport);
        }
        let mut result = Ok(());
        while self.timeline.present() <= self.clock.newest_due() && self.may_advance() {
            self.timeline.advance(None);
            self.stats.frames += 1;
            if let Some(difference) =
                self.settings.check_determinism.then(|| self.timeline.check_last_frame()).flatten()
            {
                result = result.and(Err(Error::Nondeterministic(Box::new(difference))));
            }
        }
        self.report_tentative_deaths();
        let horizon = self.next_horizon(self.timeline.present().since(before));
        if horizon > self.timeline.horizon() {
            self.commit(horizon);
        }
        result
    }

    fn first_unconfirmed(&self) -> Option<Frame> {
        self.channels.iter().filter_map(|channel| channel.inputs.first_unconfirmed()).min()
    }

    /// A strict Authority simulates no frame that would push an unconfirmed one out of the window.
    fn may_advance(&self) -> bool {
        let within = |first: Frame| self.timeline.present() < first + self.timing.window_frames;
        !self.settings.strict || self.first_unconfirmed().is_none_or(within)
    }

    fn wait_for_the_slowest(&mut self, transport: &mut dyn Transport) {
        let now = self.clock.now();
        if self.may_advance() {
            self.paused_since = None;
            return;
        }
        self.clock.hold_at(self.timeline.present());
        if now - *self.paused_since.get_or_insert(now) > self.settings.timeout {
            let first = self.first_unconfirmed();
            let slowest =
                self.channels.iter().find(|channel| channel.inputs.first_unconfirmed() == first);
            if let Some(link) = slowest.map(|channel| channel.link) {
                self.drop_link(
                    link,
                    "the Owner held up a strict match for longer than the timeout",
                    transport,
                );
            }
        }
    }

    fn next_horizon(&mut self, frames_passed: u64) -> Frame {
        let (present, timing) = (self.timeline.present(), &self.timing);
        let window_start = present - timing.window_frames;
        let holding = self.channels.iter_mut().filter_map(|channel| {
            let overdue = channel.inputs.overdue_frames(window_start, frames_passed);
            channel.inputs.first_unconfirmed().filter(|_| overdue <= timing.overdue_frames_max)
        });
        holding.min().unwrap_or(present).clamp(window_start, present)
    }

    fn commit(&mut self, horizon: Frame) {
        self.record_until(horizon);
        let committed = (Epoch::outside(self.timeline.horizon()), Epoch::outside(horizon));
        self.timeline.commit(horizon, &mut self.committed);
        self.events.append(&mut self.committed.events);
        for &StaleReference { owner, target, frame } in &self.committed.stale_references {
            self.notices.push(Notice::StaleReference { owner, target, frame });
        }
        self.commit_births();
        self.commit_deaths();
        self.interest.note_commits(&self.timeline.world, &self.slots, committed);
    }
}
