//! Simulating ahead of the Authority with this Owner's inputs, and correcting that by its groups.

// Each module imports only those above it.
mod latched;

mod writes;

mod inputs;

mod arriving;

mod confirmed;

mod suspects;

mod groups;

mod simulating;

mod comparing;

mod reconciling;

use std::{ops::Range, time::Duration};

pub(crate) use latched::{InputSource, Latched};
pub(crate) use reconciling::ViewHooks;

use self::{
    groups::ReceivedGroups,
    inputs::Inputs,
    reconciling::{Reconciled, Reconciler},
    simulating::{SpawnCounter, simulate_frame},
};
use crate::{
    bits::DecodeError,
    id::Frame,
    owner::{
        connection::{Connection, Session},
        notice::PredictionStats,
        replica::Replica,
    },
    timeline::{Runner, Timeline},
    wire::{closing::Closing, fragment::Fragment, handshake::Welcome, report::Report},
    world::World,
};

/// The prediction is reported as held once it has been at its limit for this long.
const HELD_REPORTED_AFTER: Duration = Duration::from_secs(1);

/// What one update predicted.
#[derive(Debug, Default)]
pub(crate) struct Predicted {
    /// The frames that were simulated, which may be none.
    pub(crate) frames: Range<Frame>,
    pub(crate) has_new_inputs: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Prediction {
    inputs: Inputs,
    groups: ReceivedGroups,
    reconciler: Reconciler,
    spawns: SpawnCounter,
    /// Since when there have been inputs that the prediction may not use yet.
    held_since: Option<Duration>,
    groups_refused: u64,
    frames: u64,
    frames_replayed: u64,
    corrections: u64,
}

impl Prediction {
    pub(crate) fn new(input_delay: u32) -> Self {
        Self { inputs: Inputs::new(input_delay), ..Self::default() }
    }

    /// Forgets the last session's prediction. The new one starts from the first group.
    pub(crate) fn start_session(&mut self, welcome: &Welcome, timeline: &mut Timeline) {
        self.inputs.start_session();
        self.groups = ReceivedGroups::default();
        self.reconciler.start_session();
        self.spawns.start_session();
        self.held_since = None;

        // The old prediction may have run past the new present, and history only goes forward.
        timeline.leap_to(timeline.present() + 1);
        timeline.start(welcome.rules, welcome.frame);
        if !welcome.spectator {
            timeline.join(welcome.key.owner, welcome.rules.view_rules);
        }
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub(crate) fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    /// Whether a group has given the prediction a frame to start from.
    pub(crate) fn has_started(&self) -> bool {
        self.reconciler.has_started()
    }

    /// Whether the prediction is behind the inputs, as it is at its limit or waits for its first group.
    pub(crate) fn is_held(&self) -> bool {
        self.held_since.is_some()
    }

    pub(crate) fn has_long_been_held(&self, now: Duration) -> bool {
        self.held_since.is_some_and(|since| now - since >= HELD_REPORTED_AFTER)
    }

    /// Has the next group check what the user has written to Predicted entities since the last update.
    pub(crate) fn note_outside_writes(&mut self, replica: &Replica, world: &World) {
        let tables = &replica.catalog().tables;
        self.reconciler.suspects_mut().add_unflushed(self.groups.confirmed(), tables, world);
    }

    /// Takes a piece of a group.
    pub(crate) fn read_fragment(
        &mut self,
        fragment: Fragment<'_>,
        welcome: &Welcome,
    ) -> Result<(), DecodeError> {
        self.groups.add_fragment(fragment, welcome)
    }

    /// Corrects the prediction by the groups that can be used, if there are any. An error is the
    /// reason to end the link.
    pub(crate) fn reconcile(
        &mut self,
        session: &Session,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
        runner: &mut dyn Runner,
    ) -> Result<Reconciled, Closing> {
        // With an input delay, a group can come before its frame has been predicted. It waits.
        let is_due = |frame| !self.inputs.is_delayed(frame);
        let suspects = self.reconciler.suspects_mut();
        let used = self.groups.use_all(session, is_due, replica, timeline, suspects);
        self.groups_refused += used.refused;
        let mut reconciled = Reconciled::default();
        if used.any {
            let confirmed = self.groups.confirmed();
            self.spawns.count_kept(confirmed, replica.entities());
            reconciled = self.reconciler.reconcile(
                confirmed,
                session.owner(),
                timeline,
                replica,
                view,
                runner,
            );
            self.corrections += u64::from(reconciled.correction.is_some());
            self.frames_replayed += reconciled.replayed.end.since(reconciled.replayed.start);
        }
        used.failure.map_or(Ok(reconciled), Err)
    }

    /// The newest frame before which no more events can come, if that has moved on.
    pub(crate) fn take_settled_frame(&mut self, session: &Session) -> Option<Frame> {
        self.groups.take_settled_frame(session.messages_applied())
    }

    /// Gives an input to each frame that the clock has reached, and predicts those frames as far as
    /// the prediction limit allows.
    pub(crate) fn predict(
        &mut self,
        source: &mut dyn InputSource,
        connection: &mut Connection,
        timeline: &mut Timeline,
        replica: &mut Replica,
        runner: &mut dyn Runner,
    ) -> Predicted {
        let Some(given) = self.inputs.give(source, connection, timeline) else {
            return Predicted::default();
        };
        let first = timeline.present();
        let limit = match connection.session() {
            Some(session) if self.has_started() => session.prediction_limit(timeline.horizon()),
            _ => first,
        };
        while timeline.present() < limit && self.inputs.is_ready(timeline.present()) {
            let frame = timeline.present();
            simulate_frame(timeline, replica, runner);
            self.spawns.count_predicted(frame, &timeline.world);
            self.frames += 1;
        }
        let is_held = self.inputs.is_ready(timeline.present());
        self.held_since = is_held.then(|| self.held_since.unwrap_or(connection.now()));
        Predicted { frames: first..timeline.present(), has_new_inputs: !given.is_empty() }
    }

    /// Puts in a report the newest group used, and the inputs that the Authority still wants.
    pub(crate) fn fill_report(
        &self,
        report: &mut Report,
        welcome: &Welcome,
        bytes_max: usize,
        timeline: &Timeline,
    ) {
        report.group = self.groups.confirmed().snapshot();
        self.inputs.fill_report(report, welcome, bytes_max, timeline);
    }

    /// The counts that the prediction keeps. The other fields are zero.
    pub(crate) fn stats(&self) -> PredictionStats {
        PredictionStats {
            groups_refused: self.groups_refused,
            frames: self.frames,
            corrections: self.corrections,
            frames_replayed: self.frames_replayed,
            predicted_spawns: self.spawns.predicted(),
            predicted_spawns_kept: self.spawns.kept(),
            ..PredictionStats::default()
        }
    }
}
