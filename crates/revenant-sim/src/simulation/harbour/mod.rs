//! A match that outlives its servers: some episodes of crashes, partitions, saves and upgrades, with
//! players of two versions.
//!
//! It is played in a `Cluster`, with or without a lease. The seed picks up to two episodes. No id may have two
//! meanings to a player, no death may be undone, nothing hidden may show, and every player must keep its seat and
//! its `Local` components.

mod game;
mod watch;

use std::{collections::BTreeSet, time::Duration};

use revenant::{
    Authority, Button, Entity, OwnerId, OwnerSettings, Save, Settings, StandbyError, Standing,
};

use self::{
    game::{Calm, Controls, Harbour},
    watch::Watch,
};
use super::{
    plan::pick,
    reached::{Reached, Situation},
};
use crate::{Cluster, Conditions, Player, Rng, Server, Violation, check::ensure};

/// The share of seeds that play it.
const CHANCE: f64 = 0.25;
const LEASE: Duration = Duration::from_secs(1);
/// How long anything that must happen may take. A healed match needs a few seconds.
const WAIT_TICKS_MAX: u64 = 900;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Episode {
    Crash,
    HandOver,
    LoseStandby,
    Upgrade,
    /// The server stops, saves, and is started again.
    Restart,
    /// The server dies, and is started again from a save that is some seconds old.
    Rewind,
    /// These two need a lease.
    Hang,
    Partition,
}

pub(super) struct Voyage {
    rng: Rng,
    cluster: Cluster<Harbour>,
    has_lease: bool,
    /// That of the leader.
    version: Harbour,
    watches: Vec<Watch>,
    /// What is hidden from whom.
    secrets: BTreeSet<(Entity, OwnerId)>,
    pub(super) reached: Reached,
    pub(super) ticks: u64,
}

fn failed(error: impl ToString) -> Violation {
    Violation { claim: "a valid call succeeds", detail: error.to_string() }
}

impl Voyage {
    pub(super) fn draw(mut rng: Rng) -> Option<Self> {
        rng.chance(CHANCE).then_some(())?;
        let settings = Settings::default()
            .accept_older_owners(true)
            .seed(rng.next_u64())
            .send_rate(pick(&mut rng, &[60, 60, 20]))
            .compact(rng.chance(0.3))
            .reconnect_time(Duration::from_secs(60));
        let version = pick(&mut rng, &[Harbour::Older, Harbour::Older, Harbour::Newer]);
        let has_lease = rng.chance(0.6);
        let cluster = match has_lease {
            true => Cluster::with_lease(version, settings, rng.next_u64(), LEASE),
            false => Cluster::new(version, settings, rng.next_u64()),
        };
        let (watches, secrets, reached) = Default::default();
        Some(Self { rng, cluster, has_lease, version, watches, secrets, reached, ticks: 0 })
    }

    pub(super) fn run(&mut self) -> Result<(), Violation> {
        use Episode::{Crash, HandOver, Hang, LoseStandby, Partition, Restart, Rewind, Upgrade};
        let all = [
            Crash,
            Crash,
            HandOver,
            LoseStandby,
            Upgrade,
            Restart,
            Rewind,
            Hang,
            Partition,
            Partition,
        ];
        for _ in 0..=self.rng.below(2) {
            self.add_player();
            self.play_until("the players join", |this| this.cluster.are_all_seated())?;
            self.play_a_while()?;
            let episode = pick(&mut self.rng, if self.has_lease { &all } else { &all[..7] });
            self.act(episode).map_err(|violation| Violation {
                detail: format!("in {episode:?}, {}", violation.detail),
                ..violation
            })?;
        }
        self.come_to_rest()
    }

    fn leader(&mut self) -> Result<(Server, &mut Authority<Harbour>), Violation> {
        let leader = self.cluster.leader().ok_or_else(|| failed("no server has the match"))?;
        Ok((leader, self.cluster.authority_mut(leader).expect("a leader is an Authority")))
    }

    fn add_player(&mut self) {
        let version = pick(&mut self.rng, &[Harbour::Older, self.version]);
        let conditions = Conditions::default()
            .rtt(self.rng.duration(Duration::from_millis(160)))
            .jitter(self.rng.duration(Duration::from_millis(40)))
            .loss(pick(&mut self.rng, &[0.0, 0.02, 0.1]));
        let settings = OwnerSettings::default().input_margin(pick(&mut self.rng, &[1.25, -2.0]));
        self.cluster.add_player(version, settings, conditions);
        self.watches.push(Watch::default());
    }

    fn standby_link(&mut self) -> Conditions {
        let conditions = Conditions::default().rtt(self.rng.duration(Duration::from_millis(60)));
        conditions.stream_room(pick(&mut self.rng, &[4 << 10, 1 << 20]))
    }

    fn add_standby(&mut self) -> Result<Server, Violation> {
        let conditions = self.standby_link();
        let standby = self.cluster.add_standby(self.version, conditions);
        self.play_until("a standby gets ready", |this| {
            this.cluster.is_ready(standby) || this.cluster.error(standby).is_some()
        })?;
        // Owners hear of it over links that lose packets.
        self.play(30)?;
        self.play_a_while()?;
        ensure!(
            self.cluster.is_ready(standby),
            "a standby follows",
            "{:?}",
            self.cluster.error(standby)
        );
        Ok(standby)
    }

    fn act(&mut self, episode: Episode) -> Result<(), Violation> {
        let (leader, _) = self.leader()?;
        match episode {
            Episode::Crash => {
                let standby = self.add_standby()?;
                // Some of the log is still on its way, and never arrives.
                self.cluster.cut_off_standby(standby, true);
                let ticks = self.rng.below(12);
                self.play(ticks)?;
                self.cluster.kill(leader);
                self.await_takeover(standby, Situation::CrashSurvived)
            }
            Episode::HandOver => {
                let standby = self.add_standby()?;
                self.leader()?.1.hand_over().map_err(failed)?;
                self.await_takeover(standby, Situation::HandedOver)
            }
            Episode::LoseStandby => self.lose_standby(leader),
            Episode::Upgrade => {
                let conditions = self.standby_link();
                let upgrade = self.cluster.add_upgrade(Harbour::Newer, conditions);
                let has_joined = |this: &Self| {
                    this.cluster.authority(leader).and_then(Authority::standby_stats).is_some()
                };
                self.play_until("an upgrade joins", has_joined)?;
                self.leader()?.1.hand_over().map_err(failed)?;
                self.version = Harbour::Newer;
                self.await_takeover(upgrade, Situation::Upgraded)
            }
            Episode::Restart | Episode::Rewind => self.restart(leader, episode == Episode::Rewind),
            Episode::Hang => {
                let standby = self.add_standby()?;
                self.cluster.freeze(leader, true);
                self.await_takeover(standby, Situation::HangSurvived)?;
                self.cluster.freeze(leader, false);
                let standing =
                    |this: &Self| this.cluster.authority(leader).map(Authority::standing);
                self.play_until("it stands down", |this| {
                    standing(this) == Some(Standing::StoodDown)
                })
            }
            Episode::Partition => self.partition(leader),
        }
    }

    fn await_takeover(&mut self, heir: Server, situation: Situation) -> Result<(), Violation> {
        self.play_until("the standby takes over", |this| {
            this.cluster.leader() == Some(heir) || this.cluster.error(heir).is_some()
        })?;
        ensure!(
            self.cluster.error(heir).is_none(),
            "a standby takes over",
            "{:?}",
            self.cluster.error(heir)
        );
        self.reached.add(situation, true);
        self.play_until("the players follow", |this| this.cluster.are_all_seated())
    }

    fn lose_standby(&mut self, leader: Server) -> Result<(), Violation> {
        let standby = self.add_standby()?;
        self.cluster.kill(standby);
        self.play(50)?;
        let (_, authority) = self.leader()?;
        let lag = authority.stats().horizon_lag_frames;
        ensure!(
            lag <= 6,
            "the match goes on without its standby",
            "{leader:?} is {lag} frames behind"
        );
        self.reached.add(Situation::StandbyLost, true);
        Ok(())
    }

    fn restart(&mut self, leader: Server, rewinds: bool) -> Result<(), Violation> {
        if !rewinds {
            self.leader()?.1.stop();
            let standing = |this: &Self| this.cluster.authority(leader).map(Authority::standing);
            self.play_until("it stops", |this| standing(this) == Some(Standing::Stopped))?;
        }
        self.leader()?.1.start_save().map_err(failed)?;
        let secrets = self.secrets.clone();
        self.play_a_while()?;
        let save = self
            .leader()?
            .1
            .take_save()
            .map_err(failed)?
            .ok_or_else(|| failed("the save is not done"))?;
        let save = Save::from_bytes(&save.to_bytes()).map_err(failed)?;
        self.version = pick(&mut self.rng, &[self.version, Harbour::Newer]);
        self.cluster.restart(leader, self.version, &save).map_err(failed)?;
        let world = self.cluster.authority(leader).map(Authority::world);
        self.secrets = secrets;
        self.secrets.retain(|&(entity, _)| world.is_some_and(|world| world.is_alive(entity)));
        let rewinds_before: u64 = self.watches.iter().map(|watch| watch.rewinds).sum();
        self.play_until("the players come back", |this| this.cluster.are_all_seated())?;
        let told = self.watches.iter().map(|watch| watch.rewinds).sum::<u64>() - rewinds_before;
        let due = if rewinds { self.watches.len() as u64 } else { 0 };
        ensure!(
            told == due,
            "players are told exactly when the match goes back",
            "{told} of {due} are"
        );
        self.reached.add(if rewinds { Situation::Rewound } else { Situation::Restarted }, true);
        Ok(())
    }

    /// Cuts some of the three apart, each at a moment of its own, and heals them.
    fn partition(&mut self, leader: Server) -> Result<(), Violation> {
        let standby = self.add_standby()?;
        for cut in 0..3 {
            let is_cut = self.rng.chance(0.6);
            match cut {
                0 => self.cluster.cut_off_keeper(leader, is_cut),
                1 => self.cluster.cut_off_standby(standby, is_cut),
                _ => self.cluster.cut_off_keeper(standby, is_cut),
            }
            let ticks = self.rng.below(50);
            self.play(ticks)?;
        }
        self.play(120)?;
        self.cluster.cut_off_standby(standby, false);
        for server in [leader, standby] {
            self.cluster.cut_off_keeper(server, false);
        }
        self.play(90)?;
        let error = self.cluster.error(standby);
        let is_expected =
            matches!(error, None | Some(StandbyError::NotHeir | StandbyError::Disconnected { .. }));
        ensure!(is_expected, "a standby follows", "{error:?}");
        let has_taken_over = self.cluster.leader() == Some(standby);
        self.reached.add(Situation::PartitionTakenOver, has_taken_over);
        if !has_taken_over {
            self.cluster.kill(standby);
            self.play(50)?;
        }
        self.play_until("the players are served", |this| this.cluster.are_all_seated())
    }

    fn come_to_rest(&mut self) -> Result<(), Violation> {
        self.play_a_while()?;
        self.leader()?.1.world_mut().insert_resource(Calm);
        let mut rest = Ok(());
        for player in self.cluster.players() {
            self.cluster.set_input(player, Controls::default());
        }
        for _ in 0..WAIT_TICKS_MAX / 30 {
            (0..30).try_for_each(|_| self.tick())?;
            let (leader, _) = self.leader()?;
            let authority = self.cluster.authority(leader).expect("a leader is an Authority");
            rest = self
                .cluster
                .players()
                .try_for_each(|player| Watch::check_rest(authority, self.cluster.owner(player)));
            if rest.is_ok() {
                break;
            }
        }
        let older = self
            .cluster
            .players()
            .filter(|&player| *self.cluster.owner(player).game() != self.version);
        self.reached.add(Situation::OlderOwnerServed, older.count() as u64);
        rest
    }

    fn play_a_while(&mut self) -> Result<(), Violation> {
        let ticks = 20 + self.rng.below(100);
        self.play(ticks)
    }

    fn play_until(&mut self, what: &str, done: impl Fn(&Self) -> bool) -> Result<(), Violation> {
        for _ in 0..WAIT_TICKS_MAX {
            if done(self) {
                return Ok(());
            }
            self.play(1)?;
        }
        Err(Violation {
            claim: "nothing starves",
            detail: format!("it waits in vain until {what}"),
        })
    }

    fn play(&mut self, ticks: u64) -> Result<(), Violation> {
        for _ in 0..ticks {
            for player in self.cluster.players() {
                self.steer(player);
            }
            self.tick()?;
        }
        Ok(())
    }

    fn steer(&mut self, player: Player) {
        if self.rng.chance(0.2) {
            let push = self.rng.below(5) as i8 - 2;
            self.cluster.set_input(
                player,
                Controls { push, fire: Button::new(false, self.rng.chance(0.5)) },
            );
        }
        if self.rng.chance(0.03) {
            Harbour::shove(self.cluster.owner_mut(player), 5);
        }
        let Some(id) = self.cluster.owner(player).id().filter(|_| self.rng.chance(0.05)) else {
            return;
        };
        // It is hidden as it is spawned, so no server may ever show it.
        let Some(authority) =
            self.cluster.leader().and_then(|leader| self.cluster.authority_mut(leader))
        else {
            return;
        };
        if let Ok(secret) = authority.world_mut().spawn(())
            && authority.hide(id, secret).is_ok()
        {
            self.secrets.retain(|&(other, _)| other != secret);
            self.secrets.insert((secret, id));
        }
    }

    fn tick(&mut self) -> Result<(), Violation> {
        self.cluster.tick()?;
        self.ticks += 1;
        // Until a player has moved, it has the ids of an earlier server, which a rewind gives out again.
        let term = self
            .cluster
            .leader()
            .and_then(|leader| self.cluster.authority(leader))
            .map(Authority::term);
        for (player, watch) in self.cluster.players().zip(&mut self.watches) {
            let owner = self.cluster.owner_mut(player);
            watch.check(owner)?;
            let is_leaked = |&&(entity, id): &&(Entity, OwnerId)| {
                owner.id() == Some(id) && owner.term() == term && owner.world().is_alive(entity)
            };
            let leaked = self.secrets.iter().find(is_leaked);
            ensure!(leaked.is_none(), "nothing hidden is revealed", "{leaked:?}");
        }
        Ok(())
    }
}
