//! What lasts from the Authority's welcome until the link ends.

use std::{ops::Range, time::Duration};

use super::{acks::Acks, clocks::Clocks};
use crate::{
    id::{Frame, OwnerId},
    owner::settings::OwnerSettings,
    wire::{handshake::Welcome, report::Report, snapshot::Feedback},
};

/// Keeps reports well under the rate that the Authority lets through.
const REPORT_INTERVAL_MIN: Duration = Duration::from_millis(4);
/// With no new input, a report is due after a frame. The shortfall allows for rounding.
const REPORT_INTERVAL_FRAMES: f64 = 0.99;

/// When a report was sent.
#[derive(Clone, Copy, Debug)]
struct SentAt {
    time: Duration,
    /// The same moment, in frames.
    frames: f64,
}

#[derive(Debug)]
pub(crate) struct Session {
    welcome: Welcome,
    clocks: Clocks,
    acks: Acks,
    messages_applied: u64,
    reports_sent: u16,
    unreliable_sent: u16,
    last_report: Option<SentAt>,
}

impl Session {
    pub(super) fn new(welcome: Welcome, settings: &OwnerSettings, now: Duration) -> Self {
        Self {
            clocks: Clocks::new(welcome.rules.frame_rate, welcome.send_interval, settings, now),
            welcome,
            acks: Acks::default(),
            messages_applied: 0,
            reports_sent: 0,
            unreliable_sent: 0,
            last_report: None,
        }
    }

    pub(crate) fn welcome(&self) -> &Welcome {
        &self.welcome
    }

    pub(crate) fn owner(&self) -> OwnerId {
        self.welcome.key.owner
    }

    pub(crate) fn clocks(&self) -> &Clocks {
        &self.clocks
    }

    /// How many stream messages have been applied, the welcome among them.
    pub(crate) fn messages_applied(&self) -> u64 {
        self.messages_applied
    }

    /// See [`Clocks::timely_frames`].
    pub(crate) fn timely_frames(&mut self, limit: Frame) -> Option<Range<Frame>> {
        self.clocks.timely_frames(limit)
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        self.clocks.set_time(now);
    }

    pub(super) fn advance_clocks(&mut self, newest: Option<Frame>) {
        self.clocks.advance(newest);
    }

    pub(super) fn count_message(&mut self) {
        self.messages_applied += 1;
    }

    pub(super) fn is_new_datagram(&self, sequence: u64) -> bool {
        self.acks.is_new(sequence)
    }

    /// Notes a new datagram, all of which has been stored.
    pub(super) fn acknowledge(&mut self, sequence: u64, feedback: Option<Feedback>) {
        self.acks.add(sequence);
        if let Some(feedback) = feedback {
            self.clocks.note_feedback(feedback);
        }
    }

    pub(super) fn next_unreliable_number(&mut self) -> u16 {
        self.unreliable_sent = self.unreliable_sent.wrapping_add(1);
        self.unreliable_sent
    }

    pub(super) fn is_report_due(&self, has_new_inputs: bool, now: Duration) -> bool {
        let Some(last) = self.last_report else { return true };
        let has_frame_passed = self.clocks.local() - last.frames >= REPORT_INTERVAL_FRAMES;
        now - last.time >= REPORT_INTERVAL_MIN && (has_new_inputs || has_frame_passed)
    }

    /// Numbers a report that is sent now, and puts in it what has been received.
    pub(super) fn begin_report(&mut self, report: &mut Report, now: Duration) {
        self.reports_sent = self.reports_sent.wrapping_add(1);
        self.last_report = Some(SentAt { time: now, frames: self.clocks.local() });
        self.clocks.note_report(self.reports_sent);

        report.number = self.reports_sent;
        report.applied = self.messages_applied;
        report.stored.clear();
        report.stored.extend(self.acks.take_for_report());
    }
}
