//! Advancing the present, and the horizon behind it.
//!
//! The horizon is the least first-unconfirmed frame of the playing Owners, never past the present
//! and never further behind it than the window. It moves only after any replay has run. With a
//! standby, that rule only *seals* frames, and the horizon follows as the standby confirms them.

mod clock;
mod commands;
mod tally;

mod inputs;

use std::{io::Write, time::Duration};

use clock::Clock;
pub(crate) use commands::TooManyCommands;
use inputs::InputProgress;
pub(crate) use inputs::InputStatus;

use super::{
    notice::{Notice, Notices},
    seats::BySeat,
    settings::{Settings, Timing},
    stats::{OwnerStats, Stats},
};
use crate::{
    error::Error,
    game::ViewRules,
    id::{Entity, Frame, Layout, OwnerId, Seat},
    recording::{Recorder, RecordingError},
    timeline::{Committed, Runner, StaleReference, Timeline},
    wire::{Catalog, command::Command, feedback::Feedback, report::Report, writes::StampedWrite},
    world::{Payload, World},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Motion {
    Running,
    /// One more frame takes in the changes from outside `step` that wait for it.
    Stopping,
    Stopped,
}

/// The Authority's timeline, and all that decides when it advances, replays and commits.
pub(crate) struct Simulation {
    timeline: Timeline,
    timing: Timing,
    clock: Clock,
    /// For each connected Owner.
    inputs: BySeat<InputProgress>,
    /// The first frame that a late input or command has proved wrong.
    wrong_from: Option<Frame>,
    /// Since when a strict match has waited for an Owner.
    paused_since: Option<Duration>,
    motion: Motion,
    check_determinism: bool,
    recorder: Option<Recorder>,
    /// Whether a standby is sent the log.
    is_followed: bool,
    /// Whether the match had frames before this Authority's first.
    is_resumed: bool,
    frames: u64,
    rollbacks: u64,
    frames_replayed: u64,
}

impl Simulation {
    /// Takes a timeline that has started.
    pub(crate) fn new(
        timeline: Timeline,
        settings: &Settings,
        timing: Timing,
        is_resumed: bool,
    ) -> Self {
        Self {
            timeline,
            timing,
            clock: Clock::new(timing.frame_time, settings.first_frame),
            inputs: BySeat::default(),
            wrong_from: None,
            paused_since: None,
            check_determinism: settings.check_determinism,
            motion: Motion::Running,
            recorder: None,
            is_followed: false,
            is_resumed,
            frames: 0,
            rollbacks: 0,
            frames_replayed: 0,
        }
    }

    pub(crate) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub(crate) fn world(&self) -> &World {
        &self.timeline.world
    }

    /// The world, for the user's changes from outside `step`.
    pub(crate) fn edit_world(&mut self) -> &mut World {
        self.timeline.edit()
    }

    pub(crate) fn put_authority_command(&mut self, command: Payload) {
        self.timeline.put_authority_command(command);
    }

    /// The world, to take its changes and release its dead. Nothing done here is replayed.
    pub(crate) fn world_for_upkeep(&mut self) -> &mut World {
        &mut self.timeline.world
    }

    pub(crate) fn timing(&self) -> &Timing {
        &self.timing
    }

    /// The caller's time, which never goes back.
    pub(crate) fn now(&self) -> Duration {
        self.clock.now()
    }

    pub(crate) fn next_frame_at(&self) -> Duration {
        self.clock.next_frame_at()
    }

    /// Whether a strict match is waiting for an Owner, or the match is held.
    pub(crate) fn is_paused(&self) -> bool {
        self.paused_since.is_some() || self.is_held()
    }

    /// Whether the match has stopped, or has run as far ahead of its horizon as it may.
    fn is_held(&self) -> bool {
        let uncommitted = self.timeline.present().since(self.timeline.horizon());
        self.motion == Motion::Stopped || uncommitted >= self.timing.uncommitted_frames_max
    }

    /// Has the match stand still after one more frame, with nothing left open.
    pub(crate) fn stop(&mut self) {
        if self.motion == Motion::Running {
            self.motion = Motion::Stopping;
        }
    }

    pub(crate) fn go_on(&mut self) {
        self.motion = Motion::Running;
    }

    /// Whether it has stopped, and all that it has simulated has committed.
    pub(crate) fn is_stopped(&self) -> bool {
        self.motion == Motion::Stopped && self.timeline.horizon() == self.timeline.present()
    }

    /// Begins an update. After a long stall the time is let go, and not made up for.
    pub(crate) fn set_time(&mut self, now: Duration) {
        self.clock.advance_to(now);
        self.clock.hold_at(self.timeline.present() + (self.timing.catch_up_frames - 1));
    }

    /// Has an Owner play from the present on.
    pub(crate) fn join(&mut self, owner: OwnerId, view_rules: ViewRules) {
        self.timeline.join(owner, view_rules);
    }

    pub(crate) fn leave(&mut self, owner: OwnerId) {
        self.timeline.leave(owner);
    }

    /// Expects reports from a new connection.
    pub(crate) fn connect(&mut self, owner: OwnerId) {
        self.inputs
            .insert(Seat::of(owner), InputProgress::new(owner, self.timing.rules.frame_rate));
    }

    /// An Owner without a connection does not hold the horizon back.
    pub(crate) fn disconnect(&mut self, seat: Seat) {
        self.inputs.remove(seat);
    }

    /// Logs the new inputs and writes in a report that has been checked.
    pub(crate) fn take_report(
        &mut self,
        seat: Seat,
        report: &mut Report,
        writes: &mut Vec<StampedWrite>,
    ) {
        let Some(inputs) = self.inputs.get_mut(seat) else { return };
        inputs.note_arrival(report.number, self.clock.in_frames());
        let wrong = inputs.take_inputs(report, writes, &mut self.timeline, &self.timing);
        self.note_wrong(wrong);
    }

    /// Fails if an Owner may not give a command with this number yet.
    pub(crate) fn check_command(&self, seat: Seat, number: u64) -> Result<(), TooManyCommands> {
        self.inputs.get(seat).map_or(Ok(()), |inputs| inputs.check_command(number))
    }

    /// Takes a command that has been checked.
    pub(crate) fn take_command(&mut self, seat: Seat, command: Command) {
        let Some(inputs) = self.inputs.get_mut(seat) else { return };
        inputs.add_command(command);
        let wrong = inputs.log_commands(&mut self.timeline, &self.timing);
        self.note_wrong(wrong);
    }

    /// Logs the commands that were waiting for room, which the last commit may have made.
    pub(crate) fn log_waiting_commands(&mut self) {
        let logs = self.inputs.values_mut();
        let wrong =
            logs.filter_map(|inputs| inputs.log_commands(&mut self.timeline, &self.timing)).min();
        self.note_wrong(wrong);
    }

    pub(crate) fn input_status(&self, seat: Seat) -> Option<InputStatus> {
        self.inputs.get(seat).map(InputProgress::status)
    }

    /// However many inputs prove the past wrong, an update replays it once.
    fn note_wrong(&mut self, frame: Option<Frame>) {
        self.wrong_from = [self.wrong_from, frame].into_iter().flatten().min();
    }

    /// What to tell an Owner of its reports.
    pub(crate) fn feedback(&self, seat: Seat) -> Option<Feedback> {
        self.inputs.get(seat)?.feedback()
    }

    /// The frame that [`Simulation::replay`] would go back to.
    pub(crate) fn wrong_from(&self) -> Option<Frame> {
        self.wrong_from
    }

    /// Simulates again the frames that late inputs and commands have proved wrong.
    pub(crate) fn replay(&mut self, runner: &mut dyn Runner, notices: &mut Notices) {
        let Some(from) = self.wrong_from.take() else { return };
        let to = self.timeline.present();
        let _span = tracing::debug_span!("replay", %from, %to).entered();
        self.timeline.replay_from(from, runner);
        self.rollbacks += 1;
        self.frames_replayed += to.since(from);
        notices.push(Notice::RolledBack { from, to });
    }

    /// The playing Owner who has confirmed the least, and its first unconfirmed frame.
    fn slowest(&self) -> Option<(Frame, Seat)> {
        let unconfirmed =
            |inputs: &InputProgress| Some((inputs.first_unconfirmed()?, inputs.seat()));
        self.inputs.values().filter_map(unconfirmed).min()
    }

    /// A strict Authority simulates no frame that would push an unconfirmed one out of the window.
    fn may_advance(&self) -> bool {
        let is_in_window =
            |first: Frame| self.timeline.present() < first + self.timing.window_frames;
        !self.timing.strict || self.slowest().is_none_or(|(first, _)| is_in_window(first))
    }

    /// Stops the clock while a strict match waits for an Owner. Returns that Owner's seat once the
    /// wait is longer than the timeout.
    pub(crate) fn wait_for_the_slowest(&mut self) -> Option<Seat> {
        if self.may_advance() || self.motion != Motion::Running {
            self.paused_since = None;
            return None;
        }
        let now = self.clock.now();
        self.clock.hold_at(self.timeline.present());
        let waited = now - *self.paused_since.get_or_insert(now);
        let (_, seat) = self.slowest()?;
        (waited > self.timing.timeout).then_some(seat)
    }

    /// Simulates the frames that are due. An error is the first failure of the determinism check.
    pub(crate) fn advance(&mut self, runner: &mut dyn Runner) -> Result<(), Error> {
        let before = self.timeline.present();
        let mut first_difference = None;
        while !self.is_held() && (self.motion == Motion::Stopping || self.is_frame_due()) {
            self.timeline.advance(runner, None);
            if self.motion == Motion::Stopping {
                self.motion = Motion::Stopped;
            }
            self.frames += 1;
            if self.check_determinism {
                let difference = self.timeline.check_last_frame(runner);
                first_difference = first_difference.or(difference);
            }
        }
        if self.is_held() {
            self.clock.hold_at(self.timeline.present());
        }
        let frames_passed = self.timeline.present().since(before);
        let window_start = self.window_start();
        for inputs in self.inputs.values_mut() {
            inputs.count_overdue(window_start, frames_passed);
        }
        match first_difference {
            Some(difference) => Err(Error::Nondeterministic(Box::new(difference))),
            None => Ok(()),
        }
    }

    fn is_frame_due(&self) -> bool {
        self.timeline.present() <= self.clock.newest_due() && self.may_advance()
    }

    fn window_start(&self) -> Frame {
        self.timeline.present() - self.timing.window_frames
    }

    /// Closes the frames that no input may change any more.
    pub(crate) fn seal(&mut self) {
        debug_assert!(self.wrong_from.is_none(), "the horizon waits for a pending replay");
        let present = self.timeline.present();
        let holding =
            self.inputs.values().filter_map(|inputs| inputs.holds_horizon_at(&self.timing));
        let held = holding.min().filter(|_| self.motion != Motion::Stopped);
        let sealed = held.unwrap_or(present).clamp(self.window_start(), present);
        if sealed > self.timeline.first_open() {
            self.timeline.seal(sealed);
            for inputs in self.inputs.values_mut() {
                inputs.note_commit(sealed);
            }
        }
    }

    /// Moves the horizon over the sealed frames before `limit`. Returns whether it moved, and if so fills `committed`.
    pub(crate) fn commit(
        &mut self,
        limit: Option<Frame>,
        committed: &mut Committed,
        notices: &mut Notices,
    ) -> bool {
        let sealed = self.timeline.first_open();
        let horizon = limit.map_or(sealed, |limit| limit.min(sealed));
        if horizon <= self.timeline.horizon() {
            return false;
        }
        self.record_until(horizon, notices);
        self.timeline.commit(horizon, committed);
        for &StaleReference { owner, target, frame } in &committed.stale_references {
            notices.push(Notice::StaleReference { owner, target, frame });
        }
        true
    }

    /// Drops all that is left of an entity whose death has been sent.
    pub(crate) fn release(&mut self, entity: Entity) {
        if let Some(recorder) = &mut self.recorder {
            recorder.before_release(entity, &self.timeline.world);
        }
        self.timeline.world.release(entity);
    }

    /// Gives up the history that neither a rollback nor lag compensation can reach, nor a keyframe that
    /// needs these frames.
    pub(crate) fn trim_history(&mut self, needed: [Option<Frame>; 2]) {
        let recorded = self.recorder.as_ref().and_then(Recorder::oldest_needed);
        let needed = needed.into_iter().chain([recorded]).flatten();
        self.timeline.trim_history_before(needed.fold(self.timeline.oldest_needed(), Frame::min));
    }

    /// Says whether a standby needs the log of each frame from the present on.
    pub(crate) fn set_followed(&mut self, is_followed: bool) {
        self.is_followed = is_followed;
        self.keep_logs();
    }

    fn keep_logs(&mut self) {
        self.timeline.keep_edit_values(self.is_followed || self.recorder.is_some());
    }

    pub(crate) fn start_recording(
        &mut self,
        out: Box<dyn Write + Send + Sync>,
        catalog: &Catalog,
    ) -> Result<(), RecordingError> {
        if self.recorder.is_some() {
            return Err(RecordingError::Late);
        }
        let is_mid_match = self.frames > 0 || self.is_resumed;
        let keyframe_frames = self.timing.keyframe_frames;
        self.recorder =
            Some(Recorder::start(out, &self.timeline, catalog, is_mid_match, keyframe_frames)?);
        self.keep_logs();
        Ok(())
    }

    pub(crate) fn finish_recording(&mut self) -> Result<(), RecordingError> {
        self.take_recorder().map_or(Ok(()), |recorder| recorder.finish(&self.timeline))
    }

    /// Stops recording, and returns the recorder if there was one.
    fn take_recorder(&mut self) -> Option<Recorder> {
        let recorder = self.recorder.take();
        self.keep_logs();
        recorder
    }

    /// Records the frames that are about to commit. A recording that fails stops, and the match
    /// goes on.
    fn record_until(&mut self, horizon: Frame, notices: &mut Notices) {
        let Some(recorder) = &mut self.recorder else { return };
        if let Err(error) = recorder.commit(&self.timeline, horizon) {
            tracing::warn!(%error, "the recording has stopped");
            self.take_recorder();
            notices.push(Notice::RecordingStopped { reason: error.to_string() });
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        self.world().layout().expect("an Authority's world is laid out")
    }

    pub(crate) fn fill_stats(&self, stats: &mut Stats) {
        stats.frames = self.frames;
        stats.rollbacks = self.rollbacks;
        stats.frames_replayed = self.frames_replayed;
        stats.horizon_lag_frames = self.timeline.present().since(self.timeline.horizon());
    }

    pub(crate) fn fill_owner_stats(&self, seat: Seat, stats: &mut OwnerStats) {
        if let Some(inputs) = self.inputs.get(seat) {
            inputs.fill_stats(stats);
        }
    }
}
