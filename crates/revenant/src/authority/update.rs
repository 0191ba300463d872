//! The Authority's parts, and the order in which they run. Nothing here knows the game's types.
//!
//! At the `debug` level, what an update logs is inside the span `authority_update`, which gives the present frame.

use std::time::Duration;

use super::{
    bindings,
    channel::Channels,
    interest::{Interest, WorldAtSend},
    lives::Lifecycle,
    notice::{Notice, Notices},
    send::{Begun, CommittedEvents, SendContext, Sender},
    sessions::{OtherParts, Sessions},
    settings::{Settings, Timing},
    stats::{OwnerStats, Stats},
    succession::{Context, Saver, Succession, Withheld},
    time::Simulation,
    values::Values,
};
use crate::{
    error::Error,
    health::TroubleChange,
    id::Seat,
    timeline::{Committed, Runner, Timeline},
    transport::{Cause, Transport},
    wire::{Catalog, closing::Closing},
};

/// Each part keeps its own fields. The public face calls their methods, as an update does.
pub(super) struct Parts {
    pub(super) catalog: Catalog,
    pub(super) notices: Notices,
    pub(super) sessions: Sessions,
    pub(super) simulation: Simulation,
    pub(super) lifecycle: Lifecycle,
    pub(super) events: CommittedEvents,
    pub(super) values: Values,
    pub(super) interest: Interest,
    pub(super) channels: Channels,
    pub(super) sender: Sender,
    pub(super) succession: Succession,
    pub(super) saver: Option<Saver>,
    /// What the last move of the horizon made final.
    committed: Committed,
}

impl Parts {
    /// Takes a timeline that has started.
    pub(super) fn new(
        settings: Settings,
        timing: Timing,
        mut timeline: Timeline,
        succession: Succession,
    ) -> Result<Self, Error> {
        settings.check_against(&timeline.world)?;
        let catalog = Catalog::new(&timeline.world.registry, &timeline.input_shape())?;
        let mut notices = Notices::default();
        if let Some(warning) = timing.warning() {
            tracing::warn!(?warning, "the settings are poor");
            notices.push(warning);
        }
        Ok(Self {
            notices,
            sessions: Sessions::new(&settings),
            values: Values::new(
                &catalog,
                settings.compact,
                timing.rules.cadence(),
                &mut timeline.world,
            ),
            simulation: Simulation::new(timeline, &settings, timing, succession.lineage().term > 0),
            lifecycle: Lifecycle::default(),
            events: CommittedEvents::default(),
            interest: Interest::new(settings.visible_by_default, settings.grid, &catalog.tables),
            channels: Channels::default(),
            sender: Sender::new(settings.first_frame),
            succession,
            saver: None,
            committed: Committed::default(),
            catalog,
        })
    }

    pub(super) fn update(
        &mut self,
        now: Duration,
        transport: &mut dyn Transport,
        runner: &mut dyn Runner,
    ) -> Result<(), Error> {
        let present = self.simulation.timeline().present();
        let _span = tracing::debug_span!("authority_update", %present).entered();
        self.notices.begin_update();
        self.events.begin_update();
        self.sessions.begin_update();
        self.simulation.set_time(now);
        let simulated =
            if self.receive(transport) { self.serve(transport, runner) } else { Ok(()) };
        if let Some(saver) = &mut self.saver {
            saver.advance(self.simulation.world());
        }
        transport.flush();
        for warning in self.simulation.world_for_upkeep().take_warnings() {
            self.notices.push(Notice::Warning(warning));
        }
        self.notices.end_update();
        simulated
    }

    /// Reads what Owners and the standby have sent. Returns whether this Authority serves the match.
    fn receive(&mut self, transport: &mut dyn Transport) -> bool {
        let (succession, mut context) = self.succession_and_others(transport);
        if !succession.consult_lease(&mut context) {
            return false;
        }
        context.parts.simulation.log_waiting_commands();
        context.sessions.receive(&mut context.parts, context.transport);
        succession.receive(&mut context)
    }

    fn serve(
        &mut self,
        transport: &mut dyn Transport,
        runner: &mut dyn Runner,
    ) -> Result<(), Error> {
        self.replay(runner);
        self.drop_whoever_holds_up_a_strict_match(transport);
        let simulated = self.simulation.advance(runner);
        self.simulation.seal();
        let (succession, mut context) = self.succession_and_others(transport);
        succession.feed(&mut context);
        self.commit();

        self.simulation.world_for_upkeep().flush_changes();
        self.interest.follow_moves(self.simulation.world(), self.lifecycle.slots());
        self.values.follow_rates(self.simulation.world());
        if let Some(snapshot) = self.sender.begin_snapshot(&self.simulation, &self.channels) {
            self.prepare(snapshot);
            self.send(transport);
            self.recycle();
        }
        self.watch_links();
        simulated
    }

    /// The sessions, and the parts that they act on.
    pub(super) fn sessions_and_others(&mut self) -> (&mut Sessions, OtherParts<'_>) {
        let (_, sessions, others) = self.split();
        (sessions, others)
    }

    fn succession_and_others<'a, 'b>(
        &'a mut self,
        transport: &'a mut (dyn Transport + 'b),
    ) -> (&'a mut Succession, Context<'a, 'b>) {
        let (succession, sessions, parts) = self.split();
        (succession, Context { sessions, parts, transport })
    }

    fn split(&mut self) -> (&mut Succession, &mut Sessions, OtherParts<'_>) {
        let others = OtherParts {
            catalog: &self.catalog,
            slots: self.lifecycle.slots(),
            snapshot: self.sender.snapshot(),
            lineage: self.succession.lineage(),
            simulation: &mut self.simulation,
            interest: &mut self.interest,
            channels: &mut self.channels,
            notices: &mut self.notices,
        };
        (&mut self.succession, &mut self.sessions, others)
    }

    /// Simulates again what late inputs have proved wrong, which may revive the tentatively dead.
    fn replay(&mut self, runner: &mut dyn Runner) {
        let Some(from) = self.simulation.wrong_from() else { return };
        self.lifecycle.before_rollback(from, self.simulation.world());
        self.simulation.replay(runner, &mut self.notices);
        let births = self.simulation.timeline().births();
        self.lifecycle.after_rollback(self.simulation.world(), births, &mut self.notices);
        bindings::follow(births, &mut self.interest, &mut self.channels, &mut self.notices);
    }

    fn drop_whoever_holds_up_a_strict_match(&mut self, transport: &mut dyn Transport) {
        let Some(seat) = self.simulation.wait_for_the_slowest() else { return };
        let Some(link) = self.channels.get(seat).map(|channel| channel.peer().link) else { return };
        let reason = "the Owner held up a strict match for longer than the timeout";
        let (sessions, mut others) = self.sessions_and_others();
        sessions.drop_link(link, Closing::new(Cause::TooSlow, reason), &mut others, transport);
    }

    /// Moves the horizon, and hands each part its share of what has become final.
    fn commit(&mut self) {
        let timeline = self.simulation.timeline();
        let old_horizon = timeline.horizon();
        self.lifecycle.report_tentative_deaths(
            timeline.present(),
            &timeline.world,
            &mut self.notices,
        );
        if !self.simulation.commit(self.succession.gate(), &mut self.committed, &mut self.notices) {
            return;
        }
        bindings::report_dropped(
            &mut self.committed,
            &mut self.interest,
            &mut self.channels,
            &mut self.notices,
        );
        let Committed { events, lives, .. } = &mut self.committed;
        self.events.append(events);
        let next_snapshot = self.sender.snapshot() + 1;
        self.lifecycle.commit_births(&lives.births, self.simulation.layout(), next_snapshot);
        let deaths = self.lifecycle.commit_deaths(&lives.deaths, &mut self.notices);
        self.channels.note_deaths(deaths, self.interest.watchers());
        let frames = old_horizon..self.simulation.timeline().horizon();
        self.interest.note_commit(frames, self.simulation.world(), self.lifecycle.slots());
    }

    /// Brings the values and the interest up to a new snapshot, once for all Owners.
    fn prepare(&mut self, begun: Begun) {
        let snapshot = begun.number;
        let world = self.simulation.world_for_upkeep();
        self.values.capture(
            snapshot,
            |every| begun.is_due(every),
            world,
            &self.lifecycle,
            &mut self.notices,
        );
        let timeline = self.simulation.timeline();
        let slots = self.lifecycle.slots();
        let at_send = WorldAtSend {
            world: &timeline.world,
            slots,
            horizon: timeline.horizon(),
            present: timeline.present(),
        };
        self.interest.update(snapshot, self.lifecycle.newborn(), at_send, &mut self.channels);
        self.values.follow_interest(snapshot, at_send, &self.interest, &mut self.notices);
        self.values.capture_inputs(timeline, &self.interest);
        let layout = self.simulation.layout();
        self.channels.note_predicted(
            &self.interest,
            &self.lifecycle,
            self.values.predicted(),
            layout,
        );
    }

    fn send(&mut self, transport: &mut dyn Transport) {
        let context = SendContext {
            catalog: &self.catalog,
            simulation: &self.simulation,
            slots: self.lifecycle.slots(),
            interest: &self.interest,
            values: &mut self.values,
            events: &mut self.events,
            channels: &mut self.channels,
        };
        match self.succession.withheld(self.simulation.timeline().horizon(), &self.sessions) {
            [] => self.sender.send(context, transport),
            links => self.sender.send(context, &mut Withheld { transport, links }),
        }
    }

    /// Reports each link's trouble, and has the next update end those that cannot go on.
    fn watch_links(&mut self) {
        for channel in self.channels.iter_mut() {
            let peer = channel.peer();
            let owner = peer.owner;
            match channel.take_trouble_change(&self.simulation) {
                Some(TroubleChange::Began(trouble)) => {
                    tracing::warn!(%owner, %trouble, "a link has trouble");
                    self.notices.push(Notice::Trouble { owner, trouble });
                }
                Some(TroubleChange::Ended) => self.notices.push(Notice::Recovered { owner }),
                None => {}
            }
            if let Err(closing) = channel.check(&self.simulation) {
                self.sessions.drop_link_later(peer.link, closing);
            }
        }
    }

    /// Frees all that is left of the dead, now that every outbox has their despawns.
    fn recycle(&mut self) {
        self.lifecycle.finish_send(self.sender.snapshot(), &mut self.notices, |death| {
            if let Some(slot) = death.slot {
                self.values.evict(slot);
                self.interest.evict(death.entity, slot, &mut self.channels);
            }
            self.succession.before_release(death.entity, self.simulation.world());
            if let Some(saver) = &mut self.saver {
                saver.before_release(death.entity, self.simulation.world());
            }
            self.simulation.release(death.entity);
        });
        let saved = self.saver.as_ref().and_then(Saver::oldest_needed);
        self.simulation.trim_history([saved, self.succession.oldest_needed()]);
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = Stats::default();
        self.simulation.fill_stats(&mut stats);
        self.lifecycle.fill_stats(&mut stats);
        stats
    }

    /// The figures of whoever is connected in a seat.
    pub(super) fn owner_stats(&self, seat: Seat) -> Option<OwnerStats> {
        let mut stats = OwnerStats::default();
        self.channels.get(seat)?.fill_stats(&mut stats);
        self.simulation.fill_owner_stats(seat, &mut stats);
        Some(stats)
    }
}
