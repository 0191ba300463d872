//! The parts of an Owner, and the order in which they run. Nothing here knows the game's types.
//!
//! At the `debug` level, what an update logs is inside the span `owner_update`, which gives the present frame.

use std::{ops::Range, time::Duration};

use crate::{
    error::Error,
    health::{LinkHealth, ReportedTrouble, Trouble, TroubleChange},
    id::Frame,
    owner::{
        connection::{Connection, Received},
        dispatch::Dispatch,
        notice::{Change, EventReport, OwnerNotice, PredictionStats, Status},
        prediction::{InputSource, Prediction},
        replica::Replica,
        settings::OwnerSettings,
        view::{PictureTime, View, ViewState},
    },
    timeline::{Runner, Timeline},
    transport::Transport,
    wire::{Catalog, Delivery},
    world::{Payload, World},
};

pub(super) struct Core {
    timeline: Timeline,
    connection: Connection,
    replica: Replica,
    prediction: Prediction,
    view: ViewState,

    // What the last update has for the user, beside what the view has.
    notices: Vec<OwnerNotice>,
    messages: Vec<Payload>,
    reported_trouble: ReportedTrouble,
}

impl Core {
    pub(super) fn new(settings: OwnerSettings, timeline: Timeline) -> Result<Self, Error> {
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape())?;
        Ok(Self {
            view: ViewState::new(&settings, &timeline.world),
            prediction: Prediction::new(settings.input_delay),
            connection: Connection::new(settings.clone(), &catalog),
            replica: Replica::new(catalog, settings.entities_max, &timeline.world),
            timeline,
            notices: Vec::new(),
            messages: Vec::new(),
            reported_trouble: ReportedTrouble::default(),
        })
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        transport: &mut dyn Transport,
        input: &mut dyn InputSource,
        runner: &mut dyn Runner,
    ) -> Result<(), Error> {
        let _span =
            tracing::debug_span!("owner_update", present = %self.timeline.present()).entered();
        self.begin(now);
        self.receive(transport);
        self.reconcile(transport, runner);
        let has_new_inputs = self.predict(input, runner);
        self.send(transport, has_new_inputs);
        self.finish()
    }

    fn begin(&mut self, now: Duration) {
        self.notices.clear();
        self.messages.clear();
        self.connection.set_time(now);
        self.prediction.note_outside_writes(&self.replica, &self.timeline.world);
        self.view.begin_update(self.connection.now(), &mut self.timeline.world);
    }

    fn receive(&mut self, transport: &mut dyn Transport) {
        self.replica.set_entities_in_view(self.view.count_known());
        let mut dispatch = Dispatch {
            timeline: &mut self.timeline,
            replica: &mut self.replica,
            prediction: &mut self.prediction,
            view: &mut self.view,
            notices: &mut self.notices,
            messages: &mut self.messages,
        };
        self.connection.receive(transport, &mut dispatch);
        self.replica.entities_mut().retry_blocked(&mut self.timeline.world);
        let is_paused = self.replica.is_paused();
        self.connection.advance_clocks(
            self.replica.frame_to_follow().map(|frame| Received { frame, is_paused }),
        );
    }

    fn reconcile(&mut self, transport: &mut dyn Transport, runner: &mut dyn Runner) {
        let Some(session) = self.connection.session() else { return };
        let reconciled = self.prediction.reconcile(
            session,
            &mut self.timeline,
            &mut self.replica,
            &mut self.view,
            runner,
        );
        let settled = self.prediction.take_settled_frame(session);
        let reconciled = match reconciled {
            Ok(reconciled) => reconciled,
            Err(closing) => return self.connection.close(closing, transport),
        };
        if let Some(correction) = reconciled.correction {
            self.notices.push(OwnerNotice::Corrected(correction));
        }
        self.pass_on_events(reconciled.replayed);
        if let Some(frame) = settled {
            self.view.events_mut().settle_before(frame);
        }
    }

    /// Returns whether there are new inputs to send.
    fn predict(&mut self, input: &mut dyn InputSource, runner: &mut dyn Runner) -> bool {
        let predicted = self.prediction.predict(
            input,
            &mut self.connection,
            &mut self.timeline,
            &mut self.replica,
            runner,
        );
        self.pass_on_events(predicted.frames);
        predicted.has_new_inputs
    }

    /// Gives the view the events of frames that have just been simulated.
    fn pass_on_events(&mut self, frames: Range<Frame>) {
        for frame in (frames.start.number()..frames.end.number()).map(Frame::new) {
            for event in self.timeline.events_of(frame) {
                self.view.events_mut().predict(event);
            }
        }
    }

    fn send(&mut self, transport: &mut dyn Transport, has_new_inputs: bool) {
        self.connection.send(transport, has_new_inputs, |report, welcome, bytes_max| {
            self.prediction.fill_report(report, welcome, bytes_max, &self.timeline);
        });
        transport.flush();
    }

    /// Works out what the user is told, and returns the one error that this update reports.
    fn finish(&mut self) -> Result<(), Error> {
        // Without the input clock no frame takes an input, and presses would run together.
        let has_clock = self
            .connection
            .session()
            .is_some_and(|session| session.clocks().input_time().is_some());
        let can_play =
            (self.prediction.has_started() && has_clock) || self.connection.is_spectator();
        if can_play && self.connection.finish_loading() {
            self.notices.push(OwnerNotice::Loaded);
        }
        if self.connection.status() == Status::Playing {
            self.view.finish_loading(&self.timeline.world, self.connection.was_any_hidden());
        }
        self.report_trouble();
        // A spectator has no group to wait for.
        let confirmed = (!self.connection.is_spectator()).then(|| self.timeline.horizon());
        let time = self.picture_time();
        self.view.finish_update(time, confirmed, &mut self.replica, &mut self.timeline);
        self.timeline.world.flush_changes();
        self.notices
            .extend(self.timeline.world.take_warnings().into_iter().map(OwnerNotice::Warning));
        let failure = self.connection.take_failure();
        match failure.or_else(|| self.replica.entities_mut().take_collision()) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// A link that ends is reported as an error, and not as having recovered.
    fn report_trouble(&mut self) {
        let Some(health) = self.health() else {
            self.reported_trouble = ReportedTrouble::default();
            return;
        };
        match self.reported_trouble.update(health.trouble) {
            Some(TroubleChange::Began(trouble)) => {
                tracing::warn!(%trouble, "the link has trouble");
                self.notices.push(OwnerNotice::Trouble(trouble));
            }
            Some(TroubleChange::Ended) => self.notices.push(OwnerNotice::Recovered),
            None => {}
        }
    }

    // What the user does between updates.

    pub(super) fn leave(&mut self, transport: &mut dyn Transport) {
        self.connection.leave(transport);
    }

    pub(super) fn queue_command(&mut self, command: Payload) -> Result<(), Error> {
        if self.connection.is_spectator() {
            return Err(Error::NotPlaying("a spectator cannot give commands; send a message"));
        }
        let seat = self.connection.seat_key().and_then(|key| self.timeline.seat(key.owner));
        let uncommitted = seat.map_or(0, |seat| seat.commands_pending());
        self.connection
            .reserve_command(self.prediction.inputs().commands_waiting(), uncommitted)?;
        self.prediction.inputs_mut().queue_command(command);
        Ok(())
    }

    pub(super) fn queue_write(&mut self, write: Payload) -> Result<(), Error> {
        self.prediction.inputs_mut().writes_mut().queue(write)
    }

    pub(super) fn queue_message(
        &mut self,
        message: Payload,
        delivery: Delivery,
    ) -> Result<(), Error> {
        self.connection.queue_message(message, delivery)
    }

    pub(super) fn world_mut(&mut self) -> &mut World {
        &mut self.timeline.world
    }

    // What the user reads between updates.

    pub(super) fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.connection
    }

    pub(super) fn health(&self) -> Option<LinkHealth> {
        let mut health = self.connection.health()?;
        let is_held = self.prediction.has_long_been_held(self.connection.now());
        health.trouble = health.trouble.or(is_held.then_some(Trouble::PredictionHeld));
        Some(health)
    }

    pub(super) fn next_input_frame(&self) -> Frame {
        self.prediction.inputs().next_frame().max(self.timeline.present())
    }

    pub(super) fn newest_frame(&self) -> Option<Frame> {
        self.replica.newest_frame()
    }

    #[inline]
    pub(super) fn view(&self) -> View<'_> {
        self.view.picture(self.picture_time(), &self.timeline, &self.replica)
    }

    #[inline]
    fn picture_time(&self) -> PictureTime {
        let input_time =
            self.connection.session().and_then(|session| session.clocks().input_time());
        let next_input = self.prediction.inputs().next_frame().number() as f64;
        // A prediction that is held stands at its last frame.
        let input_time = input_time.filter(|_| !self.prediction.is_held());
        let behind = input_time.map_or(0.0, |time| next_input - time);
        PictureTime {
            echoes: self.connection.view_time(),
            predicted_behind: behind.clamp(0.0, 1.0) as f32,
        }
    }

    pub(super) fn changes(&self) -> &[Change] {
        self.view.changes()
    }

    pub(super) fn event_reports<E>(
        &self,
        read: impl Fn(&Payload) -> Option<E>,
    ) -> Vec<EventReport<E>> {
        self.view.events().reports(read)
    }

    pub(super) fn notices(&self) -> &[OwnerNotice] {
        &self.notices
    }

    pub(super) fn messages(&self) -> &[Payload] {
        &self.messages
    }

    pub(super) fn stats(&self) -> PredictionStats {
        let newest = self.newest_frame().map_or(0.0, |frame| frame.number() as f64);
        let session = self.connection.session();
        let predicted = self.prediction.stats();
        PredictionStats {
            updates_extrapolated: self.view.updates_extrapolated(),
            datagrams_refused: self.connection.datagrams_refused(),
            round_trip: session.map_or(Duration::ZERO, |session| session.clocks().round_trip()),
            frames_ahead: self.timeline.present().since(self.timeline.horizon()),
            interpolation_frames: (newest - self.view().time()) as f32,
            ..predicted
        }
    }
}
