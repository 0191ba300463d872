//! What lasts from the Authority's welcome until the link ends.

use std::{ops::Range, time::Duration};

use super::{acks::Acks, clocks::Clocks, uplink::Uplink, view_clock::Received};
use crate::{
    health::{self, LinkHealth, Progress, ProgressWatch, Trouble},
    id::{Frame, OwnerId},
    owner::settings::OwnerSettings,
    wire::{
        Lineage, SnapshotNumber, feedback::LinkStatus, handshake::Welcome, report::Report,
        snapshot::Head,
    },
};

/// Keeps reports well under the rate that the Authority lets through.
const REPORT_INTERVAL_MIN: Duration = Duration::from_millis(4);
/// With no new input, a report is due after a frame. The shortfall allows for rounding.
const REPORT_INTERVAL_FRAMES: f64 = 0.99;
/// What the prediction may take beyond two round trips, which mend one lost part of a group.
const PREDICTION_SPARE: Duration = Duration::from_millis(250);
/// What inputs may run ahead of the newest snapshot beyond a round trip.
const INPUT_SPARE: Duration = Duration::from_millis(500);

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
    /// That of the session before, if there was one.
    earlier: Option<Lineage>,
    clocks: Clocks,
    acks: Acks,
    uplink: Uplink,
    /// The newest that the Authority has sent, and its snapshot.
    status: (SnapshotNumber, LinkStatus),
    /// Watches what the Authority sends, by what the Authority says of it.
    downlink: ProgressWatch,
    messages_applied: u64,
    reports_sent: u16,
    unreliable_sent: u16,
    last_report: Option<SentAt>,
}

impl Session {
    pub(super) fn new(
        welcome: Welcome,
        earlier: Option<Lineage>,
        settings: &OwnerSettings,
        now: Duration,
    ) -> Self {
        Self {
            clocks: Clocks::new(
                welcome.rules.frame_rate,
                welcome.rules.send_interval,
                settings,
                now,
            ),
            welcome,
            earlier,
            acks: Acks::default(),
            uplink: Uplink::default(),
            status: Default::default(),
            downlink: ProgressWatch::default(),
            messages_applied: 0,
            reports_sent: 0,
            unreliable_sent: 0,
            last_report: None,
        }
    }

    pub(crate) fn welcome(&self) -> &Welcome {
        &self.welcome
    }

    /// Whether the session before was with another Authority.
    pub(crate) fn has_moved(&self) -> bool {
        self.earlier.is_some_and(|earlier| earlier != self.welcome.lineage)
    }

    /// The frame from which what earlier sessions have said may not hold.
    pub(crate) fn rewound_to(&self) -> Option<Frame> {
        self.welcome.lineage.differs_from(self.earlier?)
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

    pub(super) fn uplink(&self) -> &Uplink {
        &self.uplink
    }

    pub(super) fn uplink_mut(&mut self) -> &mut Uplink {
        &mut self.uplink
    }

    /// The time from one snapshot to the next.
    pub(super) fn send_time(&self) -> Duration {
        Duration::from_secs(1) / self.welcome.rules.frame_rate * self.welcome.rules.send_interval
    }

    /// How long it may take to hear that something has arrived, if nothing is lost.
    fn answer_time(&self) -> Duration {
        self.clocks.round_trip() + self.send_time()
    }

    /// The first frame that may not be predicted from a group of frame `horizon`.
    ///
    /// Where the limit follows the round trip, it keeps the prediction near enough to the view that
    /// no id is used again before the view has passed its last holder's death.
    pub(crate) fn prediction_limit(&self, horizon: Frame) -> Frame {
        let least = horizon + self.welcome.prediction_frames;
        let Some(ahead_of_view) = self.welcome.prediction_and_view_frames else { return least };
        let needed = self.answer_time() + self.clocks.round_trip() + PREDICTION_SPARE;
        let view = self.clocks.view_time().map_or(horizon, |time| Frame::new(time as u64));
        (horizon + self.clocks.in_frames(needed)).min(view + ahead_of_view).max(least)
    }

    /// The first frame that is further ahead of the newest snapshot than an input has reason to be.
    /// Inputs that are held back by `delay` frames lead by that much more.
    pub(crate) fn input_limit(&self, delay: u64) -> Frame {
        let needed = self.clocks.in_frames(self.answer_time() + INPUT_SPARE);
        let lead = needed.max(self.welcome.prediction_frames) + delay;
        // A strict Authority stands still without an input, so it would never come to take one that
        // it has refused as too far ahead.
        let lead_max = if self.welcome.strict { self.welcome.lead_frames_max() } else { u64::MAX };
        self.clocks.newest_frame() + lead.min(lead_max)
    }

    /// The link's health after this long a silence, as far as the connection knows it.
    pub(super) fn health(&self, silence: Duration) -> LinkHealth {
        let (_, status) = self.status;
        let trouble = if health::is_silent(silence, self.send_time()) {
            Some(Trouble::Silent)
        } else if status.is_stalled || self.uplink.stream().is_stalled(self.answer_time()) {
            Some(Trouble::Stalled)
        } else if status.are_inputs_lost {
            Some(Trouble::InputsLost)
        } else {
            status.is_predicted_state_too_fast.then_some(Trouble::PredictedStateTooFast)
        };
        LinkHealth {
            round_trip: self.clocks.round_trip(),
            loss: status.loss,
            inputs_counted: status.inputs_counted,
            silence,
            trouble,
        }
    }

    /// What has been stalled for longer than the timeout, if anything has.
    pub(super) fn timed_out(&self, timeout: Duration) -> Option<&'static str> {
        if self.uplink.stream().has_timed_out(timeout, self.answer_time()) {
            Some("the stream to the Authority")
        } else {
            self.downlink
                .has_timed_out(timeout, Duration::ZERO)
                .then_some("what the Authority sends")
        }
    }

    /// See [`Clocks::timely_frames`].
    pub(crate) fn timely_frames(&mut self, limit: Frame) -> Option<Range<Frame>> {
        self.clocks.timely_frames(limit)
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        self.clocks.set_time(now);
    }

    pub(super) fn advance_clocks(&mut self, newest: Option<Received>) {
        self.clocks.advance(newest);
    }

    pub(super) fn count_message(&mut self) {
        self.messages_applied += 1;
    }

    pub(super) fn is_new_datagram(&self, sequence: u64) -> bool {
        self.acks.is_new(sequence)
    }

    /// Notes a new datagram, all of which has been stored.
    pub(super) fn acknowledge(&mut self, sequence: u64) {
        self.acks.add(sequence);
    }

    /// Takes what a snapshot's head says of this Owner's reports and of the link.
    pub(super) fn note_head(&mut self, head: &Head, now: Duration) {
        if let Some(feedback) = head.feedback {
            self.clocks.note_feedback(feedback);
        }
        if let Some(status) = head.status.filter(|_| head.snapshot > self.status.0) {
            self.status = (head.snapshot, status);
            self.uplink.confirm(status, now, self.send_time());
            self.downlink.note(Progress::made_if(!status.is_stalled), now, self.send_time());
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
        report.is_stalled = self.uplink.stream().is_stalled(self.answer_time());
        self.uplink.fill_report(report);
        report.stored.clear();
        report.stored.extend(self.acks.take_for_report());
    }
}
