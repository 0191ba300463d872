//! The driver: one tick disturbs the match, updates the Authority and then each Owner, and runs
//! every checker after each of those updates.

use std::{collections::BTreeMap, time::Duration};

use revenant::{
    Authority, Entity, Error, Frame, Notice, OwnerId, OwnerStats, Phase, PredictedBy, Stats,
};

use super::{
    brands,
    choices::{Choice, Desk},
    digest::{Digest, Tap},
    edit::{Edit, any},
    events::Committed,
    game::{Churn, SharedLog},
    interest::Interest,
    keyframes::Keyframes,
    plan::{OUTSIDE_FIRST, Plan},
    reached::{Reached, Situation},
    refused,
    seat::{Seat, Surroundings, check_reason},
    straight::Straight,
};
use crate::{
    Endpoint, Network, Rng, Violation,
    check::{Census, Lives, ensure},
};

/// How long a healed match may take to come to rest. A tight budget needs most of it.
const HEAL_TICKS_MAX: u64 = 30_000;
/// A match is at rest when it is found so twice, this many ticks apart.
const REST_TICKS: u64 = 6;
/// Far below the library's limit, and above what any fault here holds back.
const BACKLOG_BYTES_MAX: u64 = 1 << 20;

pub(super) struct Driver {
    pub(super) plan: Plan,
    pub(super) authority: Authority<Churn>,
    pub(super) lives: Lives,
    pub(super) digest: Digest,
    pub(super) reached: Reached,
    rng: Rng,
    network: Network,
    listener: Endpoint,
    seats: Vec<Seat>,
    /// For how many more ticks the Authority is not updated.
    frozen_ticks: u64,
    log: SharedLog,
    census: Census,
    straight: Straight,
    interest: Interest,
    desk: Option<Desk>,
    choices_rng: Rng,
    keyframes: Option<Keyframes>,
    events: Committed,
    /// The figures after the Authority's last update.
    stats: Stats,
    owner_stats: BTreeMap<OwnerId, OwnerStats>,
}

impl Driver {
    pub(super) fn new(plan: Plan, keyframes_rng: Rng) -> Self {
        let (mut rng, log) = (plan.rng.clone(), SharedLog::default());
        let game = Churn::Authority(plan.rates, log.clone());
        let mut settings = plan.settings.clone().keyframe_interval(Some(Duration::from_secs(2)));
        if plan.has_desk {
            settings = settings.wait_for_admission(plan.timeout);
        }
        let mut authority = Authority::new(game, settings).expect("the plan's settings are valid");
        let mut choices_rng = plan.choices_rng.clone();
        authority.watch_phases(true);
        let network = Network::new(rng.next_u64());
        let mut lives = Lives::default();
        lives.only_spawns_die_predicted = true;
        Self {
            straight: Straight::new(&plan, log.clone()),
            seats: vec![Seat::new(&network, &plan, rng.fork())],
            listener: network.listener(),
            desk: plan.has_desk.then(|| Desk::new(choices_rng.fork())),
            choices_rng,
            keyframes: Keyframes::draw(keyframes_rng),
            plan,
            authority,
            lives,
            digest: Digest::default(),
            reached: Reached::default(),
            rng,
            network,
            frozen_ticks: 0,
            log,
            census: Census::default(),
            interest: Interest::default(),
            events: Committed::default(),
            stats: Stats::default(),
            owner_stats: BTreeMap::new(),
        }
    }

    pub(super) fn churn(&mut self, time: Duration) -> Result<(), Violation> {
        if self.network.now().is_zero() {
            self.spawn_near_the_last_version();
            self.reached.add(Situation::NarrowChurn, self.plan.links.bytes_per_second.is_some());
            self.reached.add(Situation::DistantChurn, !self.plan.links.extra_rtt.is_zero());
        }
        let end = self.network.now() + time;
        while self.network.now() < end {
            self.disturb().map_err(refused)?;
            let stretch = if self.plan.uneven { 0.3 + 2.0 * self.rng.fraction() } else { 1.0 };
            self.tick(self.plan.frame_time.mul_f64(stretch))?;
        }
        Ok(())
    }

    pub(super) fn heal(&mut self) -> Result<(), Violation> {
        self.frozen_ticks = 0;
        self.edit(Edit::Calm);
        self.seats.iter_mut().for_each(|s| s.heal(&self.network, &self.authority, &self.plan));
        // Inputs that were given before the calm may be for frames well after it.
        let last_input = self.seats.iter().map(|seat| seat.owner.next_input_frame()).max();
        let since = last_input.unwrap_or_default().max(self.authority.present()) + 3;
        let mut rest = Ok(());
        for round in 0..HEAL_TICKS_MAX / REST_TICKS {
            (0..REST_TICKS).try_for_each(|_| self.tick(self.plan.frame_time))?;
            let before = std::mem::replace(&mut rest, self.check_rest(since));
            if round > 0 && before.is_ok() && rest.is_ok() {
                break;
            }
        }
        if let Some(keyframes) = self.keyframes.take() {
            let has_frames = keyframes.check(&mut self.authority, &self.plan)?;
            self.reached.add(Situation::KeyframeReplayed, has_frames);
        }
        rest
    }

    fn check_rest(&mut self, since: Frame) -> Result<(), Violation> {
        let (authority, horizon) = (&self.authority, self.authority.horizon());
        ensure!(horizon > since, "nothing starves", "the horizon stays at {horizon}");
        self.lives.check_rest(authority, &mut self.census)?;
        self.seats.iter().try_for_each(|seat| seat.check_rest(authority, &self.straight, since))
    }

    /// Gives the first index outside `step` one reuse before its version would wrap.
    fn spawn_near_the_last_version(&mut self) {
        let birth = Edit::birth(&mut self.rng, self.authority.present(), &self.plan.rates, &[]);
        if let Edit::Spawn(_, birth, parts) = birth {
            self.edit(Edit::Spawn(Some(Entity::new(OUTSIDE_FIRST, u16::MAX - 1)), birth, parts));
        }
    }

    fn disturb(&mut self) -> Result<(), Error> {
        let (plan, rng) = (&self.plan, &mut self.rng);
        if self.seats.len() < plan.players && rng.chance(0.1) {
            self.seats.push(Seat::new(&self.network, plan, rng.fork()));
        }
        for seat in &mut self.seats {
            seat.disturb(&self.network, &mut self.authority, plan)?;
        }
        if rng.chance(plan.fault_chance / 10.0) {
            self.frozen_ticks = 1 + rng.below(20);
        }
        if rng.chance(plan.interest_chance) {
            let committed = self.census.of(self.straight.world());
            self.interest.disturb(&mut self.authority, committed, (plan, rng))?;
        }
        if rng.chance(plan.edit_chance) {
            self.edit_at_random();
        }
        if self.plan.rates.choices_max > 0 && self.choices_rng.chance(self.plan.edit_chance) {
            self.choose_at_random();
        }
        brands::brand_a_newborn(&mut self.authority, &mut self.rng)?;
        Ok(())
    }

    fn edit_at_random(&mut self) {
        let (authority, world) = (&self.authority, self.authority.world());
        let (entities, owners) =
            (Vec::from_iter(world.entities()), Vec::from_iter(authority.owners()));
        let (now, rates) = ((world, authority.present()), &self.plan.rates);
        // An edit follows its birth through replays, and the straight run goes by id. The
        // two agree only on ids that have committed.
        let is_committed =
            |entity: &Entity| entity.is_none() || authority.handle(*entity).is_some();
        let edit = Edit::pick(&mut self.rng, now, rates, (&entities, &owners));
        if let Some(edit) = edit.filter(|edit| edit.named().iter().all(is_committed)) {
            self.edit(edit);
        }
    }

    fn choose_at_random(&mut self) {
        let authority = &self.authority;
        let entities = authority.world().entities();
        let committed =
            Vec::from_iter(entities.filter(|&entity| authority.handle(entity).is_some()));
        let owners = Vec::from_iter(authority.owners());
        let choice = Choice::pick(&mut self.choices_rng, &self.plan.rates, &committed, &owners);
        let entity = any(&mut self.choices_rng, &committed);
        if !choice.is_unconditional(authority.world(), entity) {
            return;
        }
        let removes_predictors = matches!(choice, Choice::Predictors(None));
        self.edit(Edit::Choose(entity, choice));
        // An Owner's spawn is left with an empty list. A replay repeats that write even where there is
        // no list to remove, so the straight run must too.
        if removes_predictors && self.authority.world().has::<PredictedBy>(entity) {
            self.edit(Edit::Choose(entity, Choice::Predictors(Some(Vec::new()))));
        }
    }

    /// Changes the Authority's world from outside `step`, and has the straight run do the same.
    fn edit(&mut self, edit: Edit) {
        if let Edit::Despawn(entity) = edit {
            let (world, frame) = (self.authority.world(), self.authority.present());
            self.log.lock().values.last_secrets.note(world, entity, frame);
        }
        match edit.apply(self.authority.world_mut()) {
            Ok(true) => self.straight.edits.entry(self.authority.present()).or_default().push(edit),
            Ok(false) => return,
            Err(_) => return self.reached.add(Situation::RangeFull, true),
        }
        self.log.lock().values.note(self.authority.world());
    }

    fn tick(&mut self, passed: Duration) -> Result<(), Violation> {
        self.network.advance_to(self.network.now() + passed);
        self.log.lock().values.begin_tick();
        match self.frozen_ticks.checked_sub(1) {
            Some(left) => self.frozen_ticks = left,
            None => self.update_authority()?,
        }
        let around = &mut Surroundings {
            plan: &self.plan,
            log: &self.log,
            lives: &self.lives,
            interest: &self.interest,
            events: &self.events,
            census: &mut self.census,
            digest: &mut self.digest,
            reached: &mut self.reached,
        };
        self.seats.iter_mut().try_for_each(|seat| seat.update(passed, around))?;
        let Some(desk) = &self.desk else { return Ok(()) };
        self.seats.iter().try_for_each(|seat| seat.check_admitted(desk, &self.network))
    }

    fn update_authority(&mut self) -> Result<(), Violation> {
        let before = self.authority.present();
        if let Some(desk) = &mut self.desk {
            desk.answer(&mut self.authority, self.network.now(), &mut self.reached)
                .map_err(refused)?;
        }
        let transport = &mut Tap::new(&mut self.listener, &mut self.digest);
        self.authority.update(self.network.now(), transport).map_err(refused)?;
        {
            let mut log = self.log.lock();
            log.values.note(self.authority.world());
            self.reached.add(Situation::RangeFull, std::mem::take(&mut log.ranges_full));
            self.reached.add(Situation::WriteCommitted, std::mem::take(&mut log.writes));
            self.reached.add(Situation::OwnershipRequested, std::mem::take(&mut log.requests));
        }
        if let Some(desk) = &mut self.desk {
            desk.take_applications(&self.authority);
        }
        if let Some(keyframes) = &mut self.keyframes {
            keyframes.follow(&mut self.authority, &self.plan)?;
        }
        self.read_notices()?;
        self.lives.check(&self.authority, &mut self.census)?;
        self.straight.catch_up(&self.authority, &mut self.digest)?;
        brands::check(&self.authority)?;
        self.events.note(&self.authority);
        if self.read_owner_stats()? {
            let world = self.straight.world();
            self.interest.check(&self.authority, (world, self.census.of(world)), &self.plan)?;
        }
        let (lag, window) = (self.authority.stats().horizon_lag_frames, self.plan.window_frames);
        ensure!(lag <= window, "the horizon trails by at most the window", "{lag} of {window}");
        self.count(before);
        Ok(())
    }

    fn read_notices(&mut self) -> Result<(), Violation> {
        let reached = &mut self.reached;
        for notice in self.authority.notices() {
            match &notice {
                Notice::RolledBack { from, .. } => {
                    reached.add(Situation::Rollback, true);
                    let replayed = self.straight.edits.range(*from + 1..).count();
                    reached.add(Situation::EditReplayed, replayed as u64);
                }
                Notice::Revived { .. } => reached.add(Situation::Revived, true),
                Notice::Reassigned { .. } => reached.add(Situation::BirthReassigned, true),
                Notice::StaleReference { .. } => reached.add(Situation::StaleReference, true),
                Notice::Joined { owner, spectator } => {
                    if *spectator {
                        self.interest.note_spectator(*owner);
                    }
                    reached.add(Situation::SeatReused, owner.generation() > 0);
                    self.straight.accounts.retain(|other, _| other.seat() != owner.seat());
                }
                Notice::Reconnected(owner) => {
                    self.straight.accounts.entry(*owner).or_default().interrupted = true;
                    reached.add(Situation::Reconnect, true);
                }
                Notice::Disconnected { reason, .. } => {
                    check_reason(reason)?;
                    reached.add(Situation::Disconnect, true);
                }
                Notice::Refused { reason, .. } => {
                    check_reason(reason)?;
                    reached.add(Situation::Refused, true);
                }
                Notice::Despawn { entity, phase: Phase::Sent, .. } => {
                    let reused = (1..u16::MAX - 1).contains(&entity.version());
                    reached.add(Situation::IndexReused, reused);
                    reached.add(Situation::IndexRetired, entity.version() == u16::MAX);
                    reached.add(Situation::ConstructDestroyed, entity.is_construct());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns whether the Authority has sent anything.
    fn read_owner_stats(&mut self) -> Result<bool, Violation> {
        let (authority, reached, mut sent) = (&self.authority, &mut self.reached, false);
        self.owner_stats.retain(|&owner, _| authority.owner_stats(owner).is_some());
        for owner in authority.owners() {
            let Some(stats) = authority.owner_stats(owner) else { continue };
            let before = self.owner_stats.insert(owner, stats).unwrap_or_default();
            let bounded = stats.backlog_bytes <= BACKLOG_BYTES_MAX;
            ensure!(bounded, "queues stay bounded", "{owner} has {stats:?}");
            sent |= stats.bytes_sent > before.bytes_sent;
            reached.add(Situation::InputDiscarded, stats.inputs_refused > before.inputs_refused);
            reached.add(Situation::CommandMoved, stats.commands_moved > before.commands_moved);
            reached.add(Situation::SpawnDeferred, stats.spawns_deferred > before.spawns_deferred);
            reached.add(Situation::StreamBacklog, stats.backlog_bytes > before.backlog_bytes);
        }
        Ok(sent)
    }

    /// `before` was the present before the update.
    fn count(&mut self, before: Frame) {
        let (stats, present) = (self.authority.stats(), self.authority.present());
        let reused = stats.slots_reused - std::mem::replace(&mut self.stats, stats).slots_reused;
        let (plan, reached) = (&self.plan, &mut self.reached);
        let exhausted = plan.window_frames > 0 && stats.horizon_lag_frames == plan.window_frames;
        let wrapped = |bits: u32| before.number() >> bits != present.number() >> bits;
        reached.add(Situation::SlotReused, reused);
        reached.add(Situation::WindowExhausted, exhausted && !plan.strict);
        reached.add(Situation::StrictPause, exhausted && plan.strict && present == before);
        reached.add(Situation::Wrap16, wrapped(16));
        reached.add(Situation::Wrap32, wrapped(32));
        reached.add(Situation::ReturnToView, std::mem::take(&mut self.lives.returns));
        reached.add(Situation::SpawnWhileDying, std::mem::take(&mut self.lives.dying_entries));
        if reused > 0 {
            let held = self.seats.iter().flat_map(|seat| seat.watch.alive());
            let overtaken = held.filter(|&&entity| self.lives.has_successor(entity));
            reached.add(Situation::SlotReusedWhileHeld, overtaken.count() > 0);
        }
    }
}
