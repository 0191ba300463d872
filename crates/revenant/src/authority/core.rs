//! The Authority's state, and the order of one update. Nothing here knows the game's types.

use std::time::Duration;

use super::{
    Notice, Settings, Stats, admission::Hook, batches::Batches, channel::Channels, clock::Clock,
    despawn::Despawns, interest::Interest, links::Links, members::Members, send::Worker,
    settings::Timing, slots::Slots, table::Table,
};
use crate::{
    error::Error,
    game::Event,
    id::{Frame, OwnerId},
    recording::Recorder,
    timeline::{Committed, Timeline},
    transport::{LinkId, Transport},
    wire::{Catalog, RING, Slot, SnapshotNumber, report::Report},
    world::Payload,
};

pub(super) struct Core {
    pub(super) settings: Settings,
    pub(super) timing: Timing,
    pub(super) catalog: Catalog,
    pub(super) clock: Clock,
    pub(super) timeline: Timeline,
    /// The first frame that a late input or command has proved wrong.
    pub(super) wrong_from: Option<Frame>,
    pub(super) paused_since: Option<Duration>,
    pub(super) recorder: Option<Recorder>,

    pub(super) hook: Option<Hook>,
    pub(super) links: Links,
    /// The links to close in this update or the next, each with its reason.
    pub(super) closing: Vec<(LinkId, String)>,
    pub(super) members: Members,
    pub(super) channels: Channels,
    pub(super) committed: Committed,
    pub(super) report: Report,

    pub(super) slots: Slots,
    /// The slots given since the last send.
    pub(super) newborn: Vec<Slot>,
    pub(super) despawns: Despawns,
    pub(super) interest: Interest,
    /// The last snapshot taken, and the present and the time when it was.
    pub(super) snapshot: SnapshotNumber,
    pub(super) last_send: (Frame, Duration),
    pub(super) tables: Vec<Table>,
    pub(super) batches: Batches,
    pub(super) workers: Vec<Worker>,

    /// Committed events. Those from `events_sent` on wait for a send, and those from `events_new`
    /// on committed in the last update.
    pub(super) events: Vec<Event>,
    pub(super) events_sent: usize,
    pub(super) events_new: usize,
    pub(super) messages: Vec<(OwnerId, Payload)>,
    pub(super) notices: Vec<Notice>,
    /// How many of the notices an update has handed over. Later ones come from calls since.
    pub(super) notices_reported: usize,
    pub(super) watch_phases: bool,
    pub(super) stats: Stats,
    pub(super) table_bytes: Vec<u64>,
}

impl Core {
    pub(super) fn new(
        settings: Settings,
        timing: Timing,
        mut timeline: Timeline,
    ) -> Result<Self, Error> {
        settings.grid.iter().try_for_each(|grid| grid.check(&timeline.world))?;
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape())?;
        let tables: Vec<Table> = catalog.public().iter().cloned().map(Table::new).collect();
        tables
            .iter()
            .for_each(|table| timeline.world.any_column_mut(table.info.column).start_sending());
        let first = settings.first_frame;
        timeline.start(timing.rules, first);
        Ok(Self {
            timing,
            catalog,
            clock: Clock::new(timing.frame_time, first),
            timeline,
            wrong_from: None,
            paused_since: None,
            recorder: None,
            hook: None,
            links: Links::default(),
            closing: Vec::new(),
            members: Members::default(),
            channels: Channels::default(),
            committed: Committed::default(),
            report: Report::default(),
            slots: Slots::default(),
            newborn: Vec::new(),
            despawns: Despawns::default(),
            interest: Interest::new(settings.visible_by_default, settings.grid.clone()),
            // In step with the frame, so that a match can be started just before both wrap.
            snapshot: SnapshotNumber(u32::from(first.number() as u16).max(2 * RING)),
            last_send: (first, Duration::ZERO),
            table_bytes: vec![0; tables.len()],
            tables,
            batches: Batches::default(),
            workers: Vec::new(),
            events: Vec::new(),
            events_sent: 0,
            events_new: 0,
            messages: Vec::new(),
            notices: Vec::new(),
            notices_reported: 0,
            watch_phases: false,
            stats: Stats::default(),
            settings,
        })
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        transport: &mut dyn Transport,
    ) -> Result<(), Error> {
        self.notices.drain(..self.notices_reported);
        self.messages.clear();
        self.events.drain(..std::mem::take(&mut self.events_sent));
        self.events_new = self.events.len();

        self.clock.advance_to(now);
        self.clock.hold_at(self.timeline.present() + (self.timing.catch_up_frames - 1));
        self.receive(transport);
        self.tidy_links(transport);
        let result = self.simulate(transport);
        self.timeline.world.flush_changes();
        if let Some(proximity) = &mut self.interest.proximity {
            proximity.follow(&self.timeline.world, &self.slots);
        }
        if self.is_send_due() {
            self.send(transport);
        }
        transport.flush();
        self.notices_reported = self.notices.len();
        result
    }
}
