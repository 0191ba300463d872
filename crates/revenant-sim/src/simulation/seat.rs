//! One simulated player: an Owner with its link, its clock, its random play and its checkers. It
//! leaves, is cut off and comes back, as the same program or as a new one.

use std::time::Duration;

use revenant::{
    Authority, Button, Change, ControlledBy, Entity, Error, Frame, Owner, OwnerId, OwnerNotice,
    Status, Why,
};

use super::{
    choices::{
        Desk,
        owned::Hands,
        secrets::{self, Known},
    },
    digest::{Digest, Tap},
    edit::any,
    events::{Committed, Reported},
    faults::Faults,
    game::{Churn, Controls, Order, SharedLog, Shots},
    interest::Interest,
    plan::Plan,
    reached::{Reached, Situation},
    straight::Straight,
    values::{Evidence, Holdings, Values},
};
use crate::{
    Direction, Endpoint, Network, Rng, Violation,
    check::{Census, Lives, Watch, ensure},
};

const WELL_BEHAVED: &str = "no one who keeps the protocol is dropped for breaking it";

/// Fails for a reason that blames the other end, and not the network or the match.
pub(super) fn check_reason(reason: &str) -> Result<(), Violation> {
    let blames = ["cannot be read", "rate limit", "too slow", "pending", "schema", " over "];
    ensure!(!blames.iter().any(|blame| reason.contains(blame)), WELL_BEHAVED, "{reason}");
    Ok(())
}

/// What a player shares with the rest of the run.
pub(super) struct Surroundings<'a> {
    pub(super) plan: &'a Plan,
    pub(super) log: &'a SharedLog,
    pub(super) lives: &'a Lives,
    pub(super) interest: &'a Interest,
    pub(super) events: &'a Committed,
    pub(super) census: &'a mut Census,
    pub(super) digest: &'a mut Digest,
    pub(super) reached: &'a mut Reached,
}

pub(super) struct Seat {
    pub(super) owner: Owner<Churn>,
    pub(super) watch: Watch,
    holdings: Holdings,
    known: Known,
    reported: Reported,
    endpoint: Endpoint,
    /// When `endpoint` was opened.
    linked_at: Duration,
    /// No other player has it.
    token: [u8; 8],
    hands: Hands,
    faults: Faults,
    rng: Rng,
    clock: Duration,
    spectator: bool,
    controls: Controls,
    orders: u32,
    /// Whether a press has committed on this connection, so that the Authority waits for the rest.
    is_heard: bool,
    datagrams_refused: u64,
}

impl Seat {
    pub(super) fn new(network: &Network, plan: &Plan, mut rng: Rng) -> Self {
        let (faults, spectator) = (Faults::new(plan, &mut rng), rng.chance(0.1));
        let settings = plan.owner_settings(&mut rng).spectator(spectator);
        let endpoint = network.connect(faults.conditions());
        let token = endpoint.link().number().to_le_bytes();
        Self {
            owner: Owner::new(Churn::owner(), settings.token(token))
                .expect("the plan's settings are valid"),
            watch: Watch::default(),
            holdings: Holdings::default(),
            reported: Reported::default(),
            known: Known::default(),
            endpoint,
            linked_at: network.now(),
            token,
            hands: Hands::new(rng.clone().fork()),
            faults,
            clock: rng.duration(Duration::from_secs(100_000)),
            rng,
            spectator,
            controls: Controls::default(),
            orders: 0,
            is_heard: false,
            datagrams_refused: 0,
        }
    }

    /// Picks this tick's faults, departures, inputs and commands.
    pub(super) fn disturb(
        &mut self,
        network: &Network,
        authority: &mut Authority<Churn>,
        plan: &Plan,
    ) -> Result<(), Error> {
        self.faults.tick((network, self.endpoint.link()), plan, &mut self.rng);
        let member = self.owner.id().filter(|&id| authority.owners().any(|other| other == id));
        if self.owner.status() == Status::Disconnected {
            if self.rng.chance(0.15) {
                // Some try a key that no longer holds a seat.
                let returns = member.is_some() || self.rng.chance(0.2);
                self.come_back(returns, network, plan);
            }
        } else if self.rng.chance(plan.departure_chance) {
            match (self.rng.below(6), member) {
                (0, _) => self.owner.leave(&mut self.endpoint),
                (1, Some(id)) => authority.kick(id, "the simulator says so")?,
                (2, _) => self.come_back(true, network, plan),
                (3, Some(_)) => self.restart(network, plan)?,
                _ => network.cut(self.endpoint.link()),
            }
        }
        self.play(plan)
    }

    fn play(&mut self, plan: &Plan) -> Result<(), Error> {
        let (rng, alive) = (&mut self.rng, self.watch.alive());
        let target = Some(any(rng, alive)).filter(|&entity| self.owner.world().is_alive(entity));
        let target = target.unwrap_or_default();
        if rng.chance(plan.input_chance) {
            self.controls.push = rng.below(7) as i8 - 3;
            if plan.rates.choices_max > 0 && !self.controls.fire.pressed() {
                self.controls.aim = target;
            }
        }
        if rng.chance(plan.input_chance / 2.0) {
            (self.controls.fire, self.controls.presses) =
                (Button::tap(), self.controls.presses + 1);
            self.controls.aim = if rng.chance(0.2) { target } else { Entity::NONE };
        }
        let plays = !self.spectator && self.owner.status() == Status::Playing;
        if plays && rng.chance(plan.input_chance / 8.0) {
            self.orders += 1;
            let ballast = rng.chance(0.2).then_some([[u64::MAX; 8]; 5]);
            self.owner.command(&Order { number: self.orders, target, ballast })?;
        }
        if plays {
            self.hands.play(&mut self.owner)?;
        }
        Ok(())
    }

    /// Connects again as the same Owner, or else as a stranger.
    fn come_back(&mut self, returns: bool, network: &Network, plan: &Plan) {
        if returns {
            self.faults = Faults::new(plan, &mut self.rng);
            self.endpoint = network.connect(self.faults.conditions());
            self.linked_at = network.now();
        } else {
            *self = Self::new(network, plan, self.rng.fork());
        }
    }

    /// A new program takes the seat with the old one's key.
    fn restart(&mut self, network: &Network, plan: &Plan) -> Result<(), Error> {
        let Some(key) = self.owner.seat_key() else { return Ok(()) };
        let settings = plan.owner_settings(&mut self.rng).spectator(self.spectator).seat_key(key);
        *self = Self {
            owner: Owner::new(Churn::owner(), settings.token(self.token))?,
            token: self.token,
            hands: self.hands.clone(),
            spectator: self.spectator,
            controls: self.controls,
            orders: self.orders,
            ..Self::new(network, plan, self.rng.fork())
        };
        Ok(())
    }

    /// Ends the faults and the play. An Owner whose seat still waits takes it again.
    pub(super) fn heal(&mut self, network: &Network, authority: &Authority<Churn>, plan: &Plan) {
        let member = authority.owners().any(|other| Some(other) == self.owner.id());
        if member && self.owner.status() == Status::Disconnected {
            self.come_back(true, network, plan);
        }
        self.faults.heal((network, self.endpoint.link()), plan, &mut self.rng);
        self.controls = Controls { presses: self.controls.presses, ..Controls::default() };
    }

    /// Updates the Owner after `passed` of true time, and checks it.
    pub(super) fn update(
        &mut self,
        passed: Duration,
        around: &mut Surroundings<'_>,
    ) -> Result<(), Violation> {
        self.clock += passed.mul_f64(self.faults.clock_rate());
        if self.faults.is_frozen() {
            return Ok(());
        }
        let transport = &mut Tap::new(&mut self.endpoint, around.digest);
        match self.owner.update(self.clock, transport, self.controls) {
            Ok(()) => {}
            Err(Error::Disconnected(reason)) => check_reason(&reason)?,
            Err(error) => return Err(Violation { claim: WELL_BEHAVED, detail: error.to_string() }),
        }
        let received = std::mem::take(&mut transport.received);
        self.controls.fire = Button::default();
        let (owner, lives) = (&self.owner, around.lives);
        let Some(id) = owner.id() else { return Ok(()) };

        let connected = owner.notices().any(|notice| matches!(notice, OwnerNotice::Connected(_)));
        if connected {
            self.holdings.note_connected();
            self.is_heard = false;
        }
        self.watch.check(owner, lives, around.census)?;
        let log = around.log.lock();
        let evidence = Evidence { values: &log.values, lives, watch: &self.watch };
        self.holdings.check((owner, id), evidence, around.reached)?;
        self.known.check(owner, &around.interest.grants_so_far(id), evidence, around.reached)?;
        secrets::check_relayed_references(id, &received, lives)?;
        if let Churn::Owner(given) = owner.game() {
            let inputs = std::mem::take(&mut given.lock().inputs);
            secrets::check_relayed((owner, id), &inputs, evidence, around.reached)?;
        }
        self.reported.check((owner, id, connected), (around.events, lives), around.reached)?;

        let (ahead, limit) = (owner.stats().frames_ahead, around.plan.prediction_frames);
        ensure!(ahead <= limit, "queues stay bounded", "{id} predicts {ahead} frames of {limit}");
        around.reached.add(Situation::PredictionLimit, ahead == limit);
        self.check_presses(id, connected, (&log.values, around.plan))?;
        self.count(around);
        Ok(())
    }

    /// A strict Authority commits every press in the frame that it was given for. Only the standing
    /// faults of a link are covered: after a freeze, an Owner skips frames.
    fn check_presses(
        &mut self,
        id: OwnerId,
        connected: bool,
        (values, plan): (&Values, &Plan),
    ) -> Result<(), Violation> {
        let Churn::Owner(given) = self.owner.game() else { return Ok(()) };
        let presses = &mut given.lock().presses;
        if connected {
            presses.clear();
        }
        for (frame, press) in presses.extract_if(..self.owner.horizon(), |_, _| true) {
            let committed = values.has_press(frame, id, press);
            let due = self.is_heard && plan.strict && plan.fault_chance == 0.0;
            ensure!(
                committed || !due,
                "a strict match applies every input",
                "{id} pressed in {frame}"
            );
            self.is_heard |= committed;
        }
        Ok(())
    }

    fn count(&mut self, Surroundings { reached, digest, .. }: &mut Surroundings<'_>) {
        let mut last = None;
        for change in self.owner.changes().chain(self.owner.construct_changes()) {
            let mispredicted = |entity| Some(Change::Vanished(entity, Why::Mispredicted));
            let reborn = matches!(change, Change::Appeared(entity) if last == mispredicted(entity));
            let undone = matches!(change, Change::Revived(e) if self.owner.is_predicted(e));
            last = Some(change);
            reached.add(Situation::IdReborn, reborn);
            reached.add(Situation::PredictedDeathUndone, undone);
            reached.add(Situation::SpawnMispredicted, last == mispredicted(change.entity()));
            digest.word(change.entity().to_bits());
        }
        let corrected = |notice: OwnerNotice| matches!(notice, OwnerNotice::Corrected(_));
        reached.add(Situation::Correction, self.owner.notices().any(corrected));
        let refused = self.owner.stats().datagrams_refused;
        reached.add(Situation::DatagramRefused, refused - self.datagrams_refused);
        self.datagrams_refused = refused;
    }

    pub(super) fn check_admitted(&self, desk: &Desk, network: &Network) -> Result<(), Violation> {
        let sent = network.traffic(self.endpoint.link(), Direction::Down).bytes();
        desk.check_sent(&self.token, self.linked_at, sent)
    }

    pub(super) fn check_rest(
        &self,
        authority: &Authority<Churn>,
        straight: &Straight,
        since: Frame,
    ) -> Result<(), Violation> {
        self.watch.check_rest(authority, &self.owner)?;
        let playing = !self.spectator && self.owner.status() == Status::Playing;
        let Some(id) = self.owner.id().filter(|_| playing) else { return Ok(()) };
        let (world, horizon) = (self.owner.world(), self.owner.horizon());
        for (ship, (_, pilot)) in world.read::<(&Shots, Option<&ControlledBy>)>() {
            let own = pilot == Some(&ControlledBy(id));
            ensure!(own, "nothing hidden is revealed", "{id} keeps the ControllerOnly of {ship}");
        }
        ensure!(horizon > since, "nothing starves", "{id} is confirmed only up to {horizon}");
        let account = straight.accounts.get(&id);
        let (run, given) = (account.map_or(0, |account| account.order), self.orders);
        let whole = run == given || account.is_some_and(|account| account.interrupted);
        ensure!(whole, "no command is lost", "{run} of the {given} of {id} have run");
        self.reported.check_rest()
    }
}
