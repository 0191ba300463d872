//! What the user sees: which entities are shown, their values as they are to be drawn, and events.
//!
//! Nothing here rolls back, since what the user has been told cannot be taken back.

// Each module imports only those above it.
mod changes;

mod timing;

mod reviewing;

mod events;

mod smoothing;

mod interpolation;

mod cuts;

mod handovers;

mod riders;

mod redraw;

use std::time::Duration;

pub(crate) use interpolation::PictureTime;
pub use interpolation::View;
pub use redraw::Redraw;

use self::{
    changes::{Birth, Changes},
    cuts::Cuts,
    events::{EventLog, Readiness, is_pictured},
    handovers::Handovers,
    interpolation::Scene,
    reviewing::Reviewer,
    riders::Riders,
    smoothing::Smoothing,
    timing::{Delays, EchoTimes},
};
use crate::{
    id::{Entity, Frame},
    owner::{
        notice::Change,
        prediction::ViewHooks,
        replica::{Replica, Steady},
        settings::OwnerSettings,
    },
    timeline::Timeline,
    world::World,
};

/// For the time between an input and the picture that it answers.
const REPLAY_SPARE_FRAMES: f64 = 4.0;

/// What lasts from one picture to the next. A [`View`] is a borrow of it.
#[derive(Debug)]
pub(crate) struct ViewState {
    changes: Changes,
    reviewer: Reviewer,
    events: EventLog,
    delays: Delays,
    smoothing: Smoothing,
    cuts: Cuts,
    handovers: Handovers,
    riders: Riders,
    /// For the view time of the last update.
    steady: Option<(f64, Steady)>,
    updates_extrapolated: u64,
}

impl ViewState {
    pub(crate) fn new(settings: &OwnerSettings, world: &World) -> Self {
        let smoothing = Smoothing::new(settings.smoothing, &world.registry);
        let placed = smoothing.columns().iter().filter(|&&column| world.drawing.is_placed(column));
        Self {
            changes: Changes::default(),
            reviewer: Reviewer::new(settings.entities_max),
            events: EventLog::default(),
            delays: Delays::default(),
            cuts: Cuts::default(),
            handovers: Handovers::default(),
            riders: Riders::new(placed.copied().collect()),
            smoothing,
            steady: None,
            updates_extrapolated: 0,
        }
    }

    /// What is shown stays until the new session's world has arrived. Predicted events wait for
    /// its groups.
    pub(crate) fn start_session(&mut self, is_rejoin: bool, replica: &mut Replica) {
        self.reviewer.start_session(is_rejoin, replica.entities_mut().reviews_mut(), &self.changes);
    }

    /// The session's Echoes and its first group have arrived.
    pub(crate) fn finish_loading(&mut self, world: &World, is_any_hidden: bool) {
        self.reviewer.finish_loading(world, &self.changes, is_any_hidden);
    }

    pub(crate) fn begin_update(&mut self, now: Duration, world: &mut World) {
        self.events.begin_update();
        self.changes.begin_update(world);
        self.smoothing.begin_update(now);
    }

    /// Works out what the user is told of this update.
    pub(crate) fn finish_update(
        &mut self,
        time: PictureTime,
        confirmed: Option<Frame>,
        replica: &mut Replica,
        timeline: &mut Timeline,
    ) {
        let view_time = time.echoes;
        replica.advance_turns(view_time, &timeline.world);
        self.delays.advance(view_time, replica, &timeline.world);
        self.reviewer.review(view_time, &mut self.changes, &mut self.delays, replica, timeline);
        self.show_events(view_time, confirmed, replica, &timeline.world);

        let scene = Scene { timeline, replica, changes: &self.changes, delays: &self.delays, time };
        self.cuts.end_glides(scene, &mut self.smoothing);
        self.handovers.finish_update(self.reviewer.switched(), scene, &mut self.smoothing);
        self.riders.finish_update(scene, &mut self.smoothing);
        self.cuts.note_picture(scene, &self.smoothing);

        // A replay asks what was seen when its inputs were given.
        let replay = timeline.present().since(timeline.horizon()) as f64 + REPLAY_SPARE_FRAMES;
        replica.forget_shown(view_time, self.delays.reach(replica), replay);
        self.steady = replica.steady_at(view_time).map(|steady| (view_time, steady));
        if replica.newest_frame().is_some_and(|newest| view_time > newest.number() as f64) {
            self.updates_extrapolated += 1;
        }
    }

    fn show_events(
        &mut self,
        view_time: f64,
        confirmed: Option<Frame>,
        replica: &Replica,
        world: &World,
    ) {
        let times = EchoTimes { view_time, delays: &self.delays, replica, world };
        let is_known =
            |entity: Entity| entity.is_none() || replica.entities().row_of(entity).is_some();
        self.events.show_up_to(view_time, self.smoothing.now(), |event, waited| {
            // An event may name a Predicted entity whose group is still on its way.
            let has_entities = confirmed.is_none_or(|confirmed| event.key.frame < confirmed)
                || (is_known(event.key.source) && event.payload.value.targets().all(is_known));
            if !has_entities {
                Readiness::HoldsUpAll
            } else if is_pictured(event, waited, times) {
                Readiness::Due
            } else {
                Readiness::Waits
            }
        });
    }

    #[inline]
    pub(crate) fn picture<'a>(
        &'a self,
        time: PictureTime,
        timeline: &'a Timeline,
        replica: &'a Replica,
    ) -> View<'a> {
        let scene = Scene { timeline, replica, changes: &self.changes, delays: &self.delays, time };
        let steady = self
            .steady
            .filter(|(view_time, _)| *view_time == time.echoes)
            .map(|(_, steady)| steady);
        View { steady, ..scene.eased_by(&self.smoothing) }
    }

    pub(crate) fn changes(&self) -> &[Change] {
        self.changes.list()
    }

    /// How many entities have appeared and have not been released.
    pub(crate) fn count_known(&self) -> usize {
        self.changes.known().len()
    }

    pub(crate) fn events(&self) -> &EventLog {
        &self.events
    }

    pub(crate) fn events_mut(&mut self) -> &mut EventLog {
        &mut self.events
    }

    pub(crate) fn updates_extrapolated(&self) -> u64 {
        self.updates_extrapolated
    }
}

impl ViewHooks for ViewState {
    fn is_unconfirmed_spawn(&self, entity: Entity) -> bool {
        matches!(self.changes.birth_of(entity), Some(Birth::Unconfirmed(_)))
    }

    fn has_shown_birth_since(&self, index: u32, frame: Frame) -> bool {
        let entities = self.reviewer.unsettled_at(index);
        let mut lives = entities.filter_map(|entity| self.changes.birth_of(entity)?.life());
        lives.any(|life| life.is_born_since(frame))
    }

    fn before_letting_go(&mut self, entity: Entity, timeline: &Timeline) {
        self.handovers.note_letting_go(entity, timeline, &self.smoothing);
    }

    fn before_replay(&mut self, world: &World) {
        self.smoothing.before_replay(world);
    }

    fn after_replay(&mut self, world: &World) {
        self.smoothing.after_replay(world);
    }
}
