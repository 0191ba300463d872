//! Simulating ahead of the Authority with this Owner's inputs, and correcting that by its groups.

// Each module imports only those above it.
mod latched;

mod inputs;

mod groups;

mod simulating;

mod comparing;

mod reconciling;

use std::ops::Range;

pub(crate) use groups::GroupCheck;
pub(crate) use latched::{InputSource, Latched};
pub(crate) use reconciling::ViewHooks;

use self::{
    groups::Groups,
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
    timeline::Timeline,
    wire::{SnapshotNumber, handshake::Welcome, report::Report, snapshot::Fragment},
};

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
    groups: Groups,
    reconciler: Reconciler,
    spawns: SpawnCounter,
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
        self.groups = Groups::default();
        self.reconciler.start_session();
        self.spawns.start_session();

        // The old prediction may have run past the new present, and history only goes forward.
        timeline.leap_to(timeline.present() + 1);
        timeline.start(welcome.rules, welcome.frame);
        if !welcome.spectator {
            timeline.join(welcome.key.owner);
        }
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub(crate) fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    /// Takes a group that came on the stream.
    pub(crate) fn read_group(
        &mut self,
        snapshot: SnapshotNumber,
        bytes: &[u8],
        check: GroupCheck<'_>,
    ) -> Result<(), DecodeError> {
        self.groups.read(snapshot, bytes, check)
    }

    /// Takes a piece of a group that came in a datagram.
    pub(crate) fn read_fragment(
        &mut self,
        snapshot: SnapshotNumber,
        fragment: Fragment<'_>,
        check: GroupCheck<'_>,
    ) -> Result<(), DecodeError> {
        self.groups.read_fragment(snapshot, fragment, check)
    }

    /// Corrects the prediction by the newest group that can be used, if there is one.
    pub(crate) fn reconcile(
        &mut self,
        session: &Session,
        timeline: &mut Timeline,
        replica: &mut Replica,
        view: &mut impl ViewHooks,
    ) -> Option<Reconciled> {
        // With an input delay, a group can come before its frame has been predicted. It waits.
        let delayed = timeline.present()..self.inputs.next_frame();
        let is_due = |frame| !delayed.contains(&frame);
        let group = self.groups.use_next(session.messages_applied(), is_due)?;

        self.spawns.count_kept(group, replica.entities());
        let reconciled = self.reconciler.reconcile(group, session.owner(), timeline, replica, view);
        self.corrections += u64::from(reconciled.correction.is_some());
        self.frames_replayed += reconciled.replayed.end.since(reconciled.replayed.start);
        Some(reconciled)
    }

    /// Gives an input to each frame that the clock has reached, and predicts those frames.
    pub(crate) fn predict(
        &mut self,
        source: &mut dyn InputSource,
        connection: &mut Connection,
        timeline: &mut Timeline,
        replica: &mut Replica,
    ) -> Predicted {
        if !self.reconciler.has_started() {
            return Predicted::default();
        }
        let Some(given) = self.inputs.give(source, connection, timeline) else {
            return Predicted::default();
        };
        let first = timeline.present();
        while self.inputs.is_ready(timeline.present()) {
            let frame = timeline.present();
            simulate_frame(timeline, replica);
            self.spawns.count_predicted(frame, &timeline.world);
            self.frames += 1;
        }
        Predicted { frames: first..timeline.present(), has_new_inputs: !given.is_empty() }
    }

    /// Puts in a report the newest group received, and the inputs that the Authority still wants.
    pub(crate) fn fill_report(
        &self,
        report: &mut Report,
        welcome: &Welcome,
        bytes_max: usize,
        timeline: &Timeline,
    ) {
        report.group = self.groups.newest();
        self.inputs.fill_report(report, welcome, bytes_max, timeline);
    }

    /// The counts that the prediction keeps. The other fields are zero.
    pub(crate) fn stats(&self) -> PredictionStats {
        PredictionStats {
            frames: self.frames,
            corrections: self.corrections,
            frames_replayed: self.frames_replayed,
            predicted_spawns: self.spawns.predicted(),
            predicted_spawns_kept: self.spawns.kept(),
            ..PredictionStats::default()
        }
    }
}
