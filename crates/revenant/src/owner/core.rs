//! An Owner's state, and the order of one update. Nothing here knows the game's types.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use super::{
    OwnerNotice, OwnerSettings, PredictionStats, Status,
    apply::Applier,
    events::EventLog,
    mirror::Mirror,
    predict::{InputSource, Prediction},
    presence::Presence,
    session::Session,
    smoothing::Smoothing,
};
use crate::{
    error::Error,
    id::{Entity, Resting},
    timeline::{Committed, Timeline},
    transport::{LinkId, Transport},
    wire::{
        Catalog, Slot,
        lifecycle::Arrival,
        report::Report,
        stream::{Inbox, Outbox},
    },
    world::{Encoded, Payload},
};

pub(super) struct Core {
    pub(super) settings: OwnerSettings,
    pub(super) catalog: Catalog,
    pub(super) timeline: Timeline,
    /// The caller's time, which never goes back.
    pub(super) now: Duration,

    pub(super) status: Status,
    pub(super) link: Option<LinkId>,
    pub(super) heard: Duration,
    pub(super) inbox: Inbox,
    pub(super) outbox: Outbox,
    pub(super) stream_allowance: f64,
    pub(super) session: Option<Session>,
    pub(super) has_joined: bool,
    /// Whether the world still has entities from an earlier connection.
    pub(super) is_resyncing: bool,

    pub(super) mirror: Mirror,
    pub(super) applier: Applier,
    /// The replicated entities that local ones are in the way of.
    pub(super) blocked: BTreeSet<Entity>,
    /// Those of them that have not been reported, each with the local one.
    pub(super) collisions: BTreeMap<Entity, Entity>,
    pub(super) prediction: Prediction,
    pub(super) presence: Presence,
    pub(super) smoothing: Smoothing,
    pub(super) events: EventLog,
    /// Where the view stands while there is no clock.
    pub(super) last_view_time: f64,

    pub(super) messages: Vec<Payload>,
    /// Each with whether it is reliable.
    pub(super) messages_out: Vec<(Payload, bool)>,
    pub(super) notices: Vec<OwnerNotice>,
    pub(super) failure: Option<Error>,
    pub(super) stats: PredictionStats,

    // Kept for their capacity.
    pub(super) committed: Committed,
    pub(super) report: Report,
    pub(super) bytes: Vec<u8>,
    pub(super) scratch: Encoded,
    pub(super) slots: Vec<Slot>,
    pub(super) arrivals: Vec<Arrival>,
    pub(super) indexes: Vec<u32>,
    pub(super) resting: VecDeque<Resting>,
}

impl Core {
    pub(super) fn new(settings: OwnerSettings, timeline: Timeline) -> Result<Self, Error> {
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape())?;
        Ok(Self {
            mirror: Mirror::new(&catalog),
            smoothing: Smoothing::new(settings.smoothing, &timeline.world.registry),
            settings,
            catalog,
            timeline,
            now: Duration::ZERO,
            status: Status::Connecting,
            link: None,
            heard: Duration::ZERO,
            inbox: Inbox::default(),
            outbox: Outbox::default(),
            stream_allowance: f64::INFINITY,
            session: None,
            has_joined: false,
            is_resyncing: false,
            applier: Applier::default(),
            blocked: BTreeSet::new(),
            collisions: BTreeMap::new(),
            prediction: Prediction::default(),
            presence: Presence::default(),
            events: EventLog::default(),
            last_view_time: f64::NEG_INFINITY,
            messages: Vec::new(),
            messages_out: Vec::new(),
            notices: Vec::new(),
            failure: None,
            stats: PredictionStats::default(),
            committed: Committed::default(),
            report: Report::default(),
            bytes: Vec::new(),
            scratch: Encoded::default(),
            slots: Vec::new(),
            arrivals: Vec::new(),
            indexes: Vec::new(),
            resting: VecDeque::new(),
        })
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        transport: &mut dyn Transport,
        input: &mut dyn InputSource,
    ) -> Result<(), Error> {
        let passed = now.saturating_sub(self.now);
        self.now += passed;
        self.notices.clear();
        self.messages.clear();
        self.events.reports.clear();
        self.finish_releases();
        self.smoothing.expire(self.now);
        self.session.iter_mut().for_each(|session| session.clocks.set_time(self.now));

        self.receive(transport);
        self.retry_blocked();
        let newest = self.mirror.snapshots.newest.map(|(_, frame)| frame);
        if let Some(session) = &mut self.session {
            session.clocks.advance(self.mirror.snapshots.newest_begun.or(newest), &self.settings);
        }
        self.reconcile();
        let new_inputs = self.predict(input);
        self.send(new_inputs, passed, transport);
        transport.flush();

        self.review_presence();
        self.events.show_up_to(self.view_time());
        self.timeline.world.flush_changes();
        let extrapolated = newest.is_some_and(|newest| self.view_time() > newest.number() as f64);
        self.stats.updates_extrapolated += u64::from(extrapolated);
        self.failure.take().or_else(|| self.take_collision()).map_or(Ok(()), Err)
    }

    pub(super) fn view_time(&self) -> f64 {
        self.session
            .as_ref()
            .and_then(|session| session.clocks.view_time())
            .unwrap_or(self.last_view_time)
    }
}
