//! One Owner's inputs and commands as they arrive, and how far they have been confirmed.
//!
//! A frame is confirmed once its input and all its commands are known. Large commands come on the
//! stream, so each report says how many were given up to its newest input.

use std::collections::VecDeque;

use super::{
    commands::{CommandOrder, TooManyCommands},
    tally::InputTally,
};
use crate::{
    authority::{settings::Timing, stats::OwnerStats},
    game::Lag,
    id::{Frame, OwnerId, Seat},
    timeline::Timeline,
    wire::{
        command::Command, feedback::Feedback, limits::COMMANDS_PENDING_MAX, report::Report,
        writes::StampedWrite,
    },
};

/// The most confirmations that wait for their commands. Past that, the newest is replaced.
const WAITING_MAX: usize = 256;

/// The frames before `until` can be confirmed once this many commands have arrived.
#[derive(Clone, Copy, Debug)]
struct Confirmation {
    commands: u64,
    until: Frame,
}

#[derive(Debug, Default)]
struct Counts {
    lead_frames: f32,
    inputs_late: u64,
    inputs_refused: u64,
    view_times_clamped: u64,
    commands_moved: u64,
}

/// How an Owner's inputs and commands have fared.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputStatus {
    /// How many commands have been given their frames.
    pub(crate) commands: u64,
    /// The share of recent frames that had their input.
    pub(crate) counted: f32,
    pub(crate) are_lost: bool,
}

#[derive(Debug)]
pub(super) struct InputProgress {
    owner: OwnerId,
    /// The newest report's number, and the Authority's clock when it was read.
    newest_report: Option<(u16, f64)>,
    /// The frame after the newest input.
    wanted: Frame,
    /// The first frame that may still get an input or a command. `None` until the Owner plays.
    first_unconfirmed: Option<Frame>,
    waiting: VecDeque<Confirmation>,
    commands: CommandOrder,
    /// For how many frames in a row the window has ended before the Owner confirmed.
    overdue_frames: u64,
    tally: InputTally,
    counts: Counts,
}

impl InputProgress {
    pub(super) fn new(owner: OwnerId, frame_rate: u32) -> Self {
        Self {
            owner,
            newest_report: None,
            wanted: Frame::default(),
            first_unconfirmed: None,
            waiting: VecDeque::new(),
            commands: CommandOrder::default(),
            overdue_frames: 0,
            tally: InputTally::new(frame_rate),
            counts: Counts::default(),
        }
    }

    pub(super) fn status(&self) -> InputStatus {
        InputStatus {
            commands: self.commands.taken(),
            counted: self.tally.recent_share(),
            are_lost: self.tally.are_lost(),
        }
    }

    pub(super) fn seat(&self) -> Seat {
        Seat::of(self.owner)
    }

    pub(super) fn feedback(&self) -> Option<Feedback> {
        let (report, arrival) = self.newest_report?;
        Some(Feedback { report, arrival, wanted: self.wanted })
    }

    /// Notes when a report was read, unless a newer one has overtaken it.
    pub(super) fn note_arrival(&mut self, number: u16, clock: f64) {
        if self.newest_report.is_none_or(|(newest, _)| number.wrapping_sub(newest) as i16 > 0) {
            self.newest_report = Some((number, clock));
        }
    }

    /// Logs a report's new inputs and writes. Returns the frame to simulate again from, if there is one.
    pub(super) fn take_inputs(
        &mut self,
        report: &mut Report,
        writes: &mut Vec<StampedWrite>,
        timeline: &mut Timeline,
        timing: &Timing,
    ) -> Option<Frame> {
        if report.inputs.is_empty() || timeline.seat(self.owner).is_none() {
            return None;
        }
        let owner = self.owner;
        let present = timeline.present();
        let horizon = timeline.first_open();
        let newest = report.newest;
        // An Owner who hears nothing cannot tell a cut link from an Authority that hangs. Its inputs
        // count in the first case. In the second they run far ahead, and it must be free to give
        // those frames new ones.
        let lead_max =
            if report.is_blind { timing.lead_frames_max / 2 } else { timing.lead_frames_max };
        if newest > present + lead_max {
            tracing::debug!(%owner, %newest, %present, "inputs are refused: too far ahead");
            self.counts.inputs_refused += 1;
            return None;
        }
        if newest < horizon {
            tracing::debug!(%owner, %newest, %horizon, "inputs are refused: below the horizon");
            self.counts.inputs_refused += 1;
            self.tally.start(horizon);
        }

        let lag_max = Lag::of_frames(timing.rules.lag_frames as f64);
        let oldest = newest.number() + 1 - report.inputs.len() as u64;
        let mut wrong_from = self.log_writes(writes, timeline);
        for (frame, mut input) in (oldest..).map(Frame::new).zip(report.inputs.drain(..).rev()) {
            if frame < self.wanted.max(horizon) {
                continue;
            }
            self.tally.count(frame);
            self.counts.inputs_late += u64::from(frame < present);
            self.counts.view_times_clamped += u64::from(input.lag > lag_max);
            input.lag = input.lag.min(lag_max);
            if let Some(wrong) = timeline.put_input(owner, frame, input) {
                tracing::debug!(%owner, %frame, "a late input differs from its guess");
                wrong_from = Some(wrong_from.map_or(wrong, |earlier| earlier.min(wrong)));
            }
        }

        if newest >= self.wanted {
            self.wanted = newest + 1;
            self.counts.lead_frames = (newest.number() as f64 - present.number() as f64) as f32;
            self.first_unconfirmed.get_or_insert(horizon);
            if self.waiting.len() == WAITING_MAX {
                self.waiting.pop_back();
            }
            self.waiting.push_back(Confirmation { commands: report.commands, until: self.wanted });
            self.confirm();
        }
        wrong_from
    }

    /// Logs the writes that are new, oldest first. Returns the first frame that was simulated without its own.
    ///
    /// The newest write to anything is in every report until one has arrived, so it is never lost. If its
    /// frame has committed by then, it moves to the present.
    fn log_writes(&self, writes: &mut Vec<StampedWrite>, timeline: &mut Timeline) -> Option<Frame> {
        let present = timeline.present();
        let log = timeline.seat(self.owner)?;
        let first_open = log.joined().max(timeline.first_open());
        let mut last_write = log.last_write();
        let mut wrong_from: Option<Frame> = None;
        for StampedWrite { frame, payload } in
            writes.drain(..).filter(|write| write.frame >= self.wanted)
        {
            let frame = if frame < first_open { present } else { frame }.max(last_write);
            last_write = frame;
            timeline.put_write(self.owner, frame, payload);
            wrong_from = wrong_from.or((frame < present).then_some(frame));
        }
        wrong_from
    }

    pub(super) fn check_command(&self, number: u64) -> Result<(), TooManyCommands> {
        self.commands.check(number)
    }

    /// Keeps a command that has been checked, until [`InputProgress::log_commands`].
    pub(super) fn add_command(&mut self, command: Command) {
        self.commands.add(command);
    }

    /// Logs the commands whose turn has come, as far as the log has room. The others wait, and so
    /// does their acknowledgement, which keeps the Owner from giving more. Returns the frame to
    /// simulate again from, if there is one.
    pub(super) fn log_commands(
        &mut self,
        timeline: &mut Timeline,
        timing: &Timing,
    ) -> Option<Frame> {
        let mut wrong_from = None;
        while self.commands.has_next()
            && timeline
                .seat(self.owner)
                .is_some_and(|log| log.commands_pending() < COMMANDS_PENDING_MAX)
            && let Some(command) = self.commands.take_next()
        {
            let late = self.log_command(command, timeline, timing);
            wrong_from = wrong_from.or(late);
        }
        wrong_from
    }

    /// Returns the command's frame if that has been simulated without it.
    ///
    /// A command is never lost, and never overtakes another. So one for a frame that is out of reach
    /// moves to the nearest that is not.
    fn log_command(
        &mut self,
        command: Command,
        timeline: &mut Timeline,
        timing: &Timing,
    ) -> Option<Frame> {
        let stamp = command.frame;
        let owner = self.owner;
        let present = timeline.present();
        let log = timeline.seat(owner)?;
        let reachable = if stamp < log.joined().max(timeline.first_open()) {
            present
        } else {
            stamp.min(present + timing.lead_frames_max)
        };
        let frame = reachable.max(log.last_command());
        self.counts.commands_moved += u64::from(frame != stamp);
        timeline.put_command(owner, frame, command.payload);
        self.confirm();
        if frame >= present {
            return None;
        }
        tracing::debug!(%owner, %frame, "a command has come late");
        Some(frame)
    }

    fn confirm(&mut self) {
        while let Some(done) =
            self.waiting.pop_front_if(|next| next.commands <= self.commands.taken())
        {
            self.first_unconfirmed = self.first_unconfirmed.max(Some(done.until));
        }
    }

    /// The first frame that is not confirmed, if the Owner is playing.
    pub(super) fn first_unconfirmed(&self) -> Option<Frame> {
        self.first_unconfirmed
    }

    /// Notes that the frames before `horizon` can get no input any more.
    pub(super) fn note_commit(&mut self, horizon: Frame) {
        self.tally.miss_before(horizon);
    }

    /// Counts the frames for which the Owner has been too late for the window.
    pub(super) fn count_overdue(&mut self, window_start: Frame, frames_passed: u64) {
        let is_overdue = self.first_unconfirmed.is_some_and(|first| first < window_start);
        self.overdue_frames = if is_overdue { self.overdue_frames + frames_passed } else { 0 };
    }

    /// The frame that the horizon waits at for this Owner. One who is always late is not waited for.
    pub(super) fn holds_horizon_at(&self, timing: &Timing) -> Option<Frame> {
        self.first_unconfirmed.filter(|_| self.overdue_frames <= timing.overdue_frames_max)
    }

    pub(super) fn fill_stats(&self, stats: &mut OwnerStats) {
        stats.lead_frames = self.counts.lead_frames;
        stats.inputs_counted = self.tally.counted();
        stats.inputs_missed = self.tally.missed();
        stats.inputs_late = self.counts.inputs_late;
        stats.inputs_refused = self.counts.inputs_refused;
        stats.view_times_clamped = self.counts.view_times_clamped;
        stats.commands_moved = self.counts.commands_moved;
    }
}
