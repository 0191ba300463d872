//! Watching one Owner's link for silence, and for what is sent and never arrives.

use std::time::Duration;

use crate::{
    health::{Progress, ProgressWatch, ReportedTrouble, Trouble, TroubleChange},
    wire::report::Report,
};

/// How often an Owner is sent its link's status when it does not ask.
const STATUS_INTERVAL: Duration = Duration::from_millis(250);

/// How much of the stream an Owner has: whole messages, and bytes of the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct StreamPosition {
    messages: u64,
    partial_bytes: u64,
}

#[derive(Debug, Default)]
pub(super) struct Monitor {
    heard_at: Duration,
    confirmed: StreamPosition,
    stream: ProgressWatch,
    /// Watches the datagrams, and the groups in them.
    state: ProgressWatch,
    /// Watches the Owner's own stream, by what the Owner says of it.
    upstream: ProgressWatch,
    is_upstream_stalled: bool,
    is_status_awaited: bool,
    status_sent_at: Duration,
    reported: ReportedTrouble,
}

impl Monitor {
    pub(super) fn new(now: Duration) -> Self {
        Self { heard_at: now, status_sent_at: now, ..Self::default() }
    }

    /// Takes what a report says of the stream, of which `messages` have entered the outbox. Returns
    /// whether more of it has arrived.
    pub(super) fn note_stream(&mut self, report: &Report, messages: u64, now: Duration) -> bool {
        let position =
            StreamPosition { messages: report.applied, partial_bytes: report.partial_bytes };
        let has_advanced = position > self.confirmed;
        self.confirmed = self.confirmed.max(position);
        let progress = Progress::made_if(has_advanced || self.confirmed.messages >= messages);
        self.stream.note(progress, now, Duration::ZERO);

        self.heard_at = now;
        self.is_status_awaited = report.awaits_status;
        self.is_upstream_stalled = report.is_stalled;
        self.upstream.note(Progress::made_if(!report.is_stalled), now, Duration::ZERO);
        has_advanced
    }

    /// Notes that the transport has made room for stream bytes that were waiting. That is the only
    /// sign of progress through a long message where the Owner counts only whole ones.
    pub(super) fn note_stream_drained(&mut self, now: Duration) {
        self.stream.note(Progress::Made, now, Duration::ZERO);
    }

    pub(super) fn note_state(&mut self, progress: Progress, now: Duration) {
        self.state.note(progress, now, Duration::ZERO);
    }

    /// How many stream messages the Owner is known to have.
    pub(super) fn messages_confirmed(&self) -> u64 {
        self.confirmed.messages
    }

    pub(super) fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.heard_at)
    }

    /// Whether what the Authority sends makes no progress. An answer takes `round_trip`.
    pub(super) fn is_downstream_stalled(&self, round_trip: Duration) -> bool {
        self.stream.is_stalled(round_trip) || self.state.is_stalled(round_trip)
    }

    pub(super) fn is_stalled(&self, round_trip: Duration) -> bool {
        self.is_upstream_stalled || self.is_downstream_stalled(round_trip)
    }

    /// What has been stalled for longer than the timeout, if anything has.
    pub(super) fn timed_out(
        &self,
        timeout: Duration,
        round_trip: Duration,
    ) -> Option<&'static str> {
        let watches = [
            (&self.stream, "the stream to the Owner"),
            (&self.state, "the state sent to the Owner"),
            (&self.upstream, "the Owner's stream"),
        ];
        let (_, what) =
            watches.into_iter().find(|(watch, _)| watch.has_timed_out(timeout, round_trip))?;
        Some(what)
    }

    /// Whether this snapshot is to carry the link's status.
    pub(super) fn take_status_turn(&mut self, now: Duration) -> bool {
        let is_due = self.is_status_awaited || now - self.status_sent_at >= STATUS_INTERVAL;
        if is_due {
            self.status_sent_at = now;
        }
        is_due
    }

    /// What the user has to be told, given the trouble that there is now.
    pub(super) fn report(&mut self, trouble: Option<Trouble>) -> Option<TroubleChange> {
        self.reported.update(trouble)
    }
}
