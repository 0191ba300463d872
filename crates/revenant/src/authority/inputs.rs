//! One Owner's inputs and commands as they arrive, and how far they have been confirmed.

use std::collections::VecDeque;

use super::{OwnerStats, settings::Timing};
use crate::{
    game::Lag,
    id::{Frame, OwnerId},
    timeline::Timeline,
    wire::{report::Report, snapshot::Feedback},
    world::Payload,
};

/// The most confirmations that wait for their commands. Past that, the newest is replaced.
const WAITING_MAX: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Inputs {
    /// The newest report's number, and the Authority's clock when it was read.
    newest_report: Option<(u16, f64)>,
    /// The frame after the newest input.
    wanted: Frame,
    /// The first frame that may still get an input or a command. `None` until the Owner plays.
    confirmed: Option<Frame>,
    /// What can be confirmed once this many commands have arrived.
    waiting: VecDeque<(u64, Frame)>,
    commands: u64,
    last_command: Frame,
    /// For how many frames in a row the window has ended before the Owner confirmed.
    overdue_frames: u64,
}

impl Inputs {
    pub(super) fn feedback(&self) -> Option<Feedback> {
        self.newest_report.map(|(report, arrival)| Feedback {
            report,
            arrival,
            wanted: self.wanted,
        })
    }

    pub(super) fn note_report(&mut self, number: u16, clock: f64) {
        if self.newest_report.is_none_or(|(newest, _)| number.wrapping_sub(newest) as i16 > 0) {
            self.newest_report = Some((number, clock));
        }
    }

    /// Logs a report's new inputs. Returns the frame to simulate again from, if there is one.
    pub(super) fn take(
        &mut self,
        (owner, report): (OwnerId, &mut Report),
        (timeline, timing): (&mut Timeline, &Timing),
        stats: &mut OwnerStats,
    ) -> Option<Frame> {
        let (present, horizon, newest) = (timeline.present(), timeline.horizon(), report.newest);
        if newest > present + timing.lead_frames_max {
            stats.inputs_refused += 1;
            return None;
        }
        stats.inputs_refused += u64::from(newest < horizon);
        let (count, lag_max) =
            (report.inputs.len() as u64, Lag::of_frames(timing.rules.lag_frames as f64));
        let mut wrong: Option<Frame> = None;
        for (frame, mut input) in
            (newest.number() + 1 - count..).map(Frame::new).zip(report.inputs.drain(..).rev())
        {
            if frame < self.wanted.max(horizon) {
                continue;
            }
            stats.inputs_late += u64::from(frame < present);
            stats.view_times_clamped += u64::from(input.lag > lag_max);
            input.lag = input.lag.min(lag_max);
            wrong = [wrong, timeline.put_input(owner, frame, input)].into_iter().flatten().min();
        }
        if newest >= self.wanted {
            self.wanted = newest + 1;
            stats.lead_frames = (newest.number() as f64 - present.number() as f64) as f32;
            self.confirmed.get_or_insert(horizon);
            if self.waiting.len() == WAITING_MAX {
                self.waiting.pop_back();
            }
            self.waiting.push_back((report.commands, self.wanted));
            self.confirm();
        }
        wrong
    }

    /// Logs a command. One for a frame that is out of reach moves to the nearest that is not,
    /// since a command is never lost. Returns the frame to simulate again from, if there is one.
    pub(super) fn take_command(
        &mut self,
        (owner, stamp, command): (OwnerId, Frame, Payload),
        (timeline, timing): (&mut Timeline, &Timing),
        stats: &mut OwnerStats,
    ) -> Option<Frame> {
        let present = timeline.present();
        let first =
            timeline.seat(owner).map_or(present, |seat| seat.joined()).max(timeline.horizon());
        let frame =
            if stamp < first { present } else { stamp.min(present + timing.lead_frames_max) };
        self.last_command = self.last_command.max(frame);
        stats.commands_moved += u64::from(self.last_command != stamp);
        timeline.put_command(owner, self.last_command, command);
        self.commands += 1;
        self.confirm();
        (self.last_command < present).then_some(self.last_command)
    }

    fn confirm(&mut self) {
        while let Some((_, frame)) =
            self.waiting.pop_front_if(|(commands, _)| *commands <= self.commands)
        {
            self.confirmed = self.confirmed.max(Some(frame));
        }
    }

    /// The first frame that is not confirmed, if the Owner is playing.
    pub(super) fn first_unconfirmed(&self) -> Option<Frame> {
        self.confirmed
    }

    /// Counts the frames for which the Owner has been too late for the window, which starts at
    /// `window_start`, and returns that count.
    pub(super) fn overdue_frames(&mut self, window_start: Frame, frames_passed: u64) -> u64 {
        let overdue = self.confirmed.is_some_and(|confirmed| confirmed < window_start);
        self.overdue_frames = if overdue { self.overdue_frames + frames_passed } else { 0 };
        self.overdue_frames
    }
}
