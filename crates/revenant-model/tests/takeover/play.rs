//! One match with a standby, under one schedule of faults. All but deaths heal in the end.

use std::{collections::BTreeSet, time::Duration};

use revenant::{
    Component, Frame, Game, Notice, OwnerSettings, Replicated, Settings, StandbyError, Step, World,
    WorldError,
};
use revenant_sim::{Cluster, Conditions, Player, Server};

const LEASE: Duration = Duration::from_millis(450);
/// Longer than the lease and the wait for a silent peer together.
const HEALS_AFTER_TICKS: u64 = 70;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Fault {
    ServerDies,
    ServerHangs,
    StandbyDies,
    StandbyHangs,
    LinkIsCut,
    ServerLosesKeeper,
    StandbyLosesKeeper,
}

impl Fault {
    pub(crate) const ALL: [Self; 7] = [
        Self::ServerDies,
        Self::ServerHangs,
        Self::StandbyDies,
        Self::StandbyHangs,
        Self::LinkIsCut,
        Self::ServerLosesKeeper,
        Self::StandbyLosesKeeper,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) struct Timed {
    pub(crate) after_ticks: u64,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Mark {
    TakenOver,
    GoneOnAlone,
    StaleHeirRefused,
    StoodDown,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Verdict {
    pub(crate) broken: Option<String>,
    pub(crate) marks: BTreeSet<Mark>,
}

/// The frame that it was born in.
#[derive(Component, Clone, Copy, PartialEq)]
struct Born(Frame);

/// Each frame has a birth and a death.
#[derive(Clone, Copy)]
struct Mayflies;

impl Game for Mayflies {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Born>().add::<Replicated>().map(drop)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for (old, _) in world.read::<&Born>().filter(|(_, born)| born.0 + 4 < step.frame()) {
            step.despawn(old);
        }
        step.spawn(Born(step.frame())).unwrap();
    }
}

struct Play {
    cluster: Cluster<Mayflies>,
    standby: Server,
    player: Player,
    /// The latest birth that the player has heard of from the first server.
    heard: Frame,
    /// The standby's first frame as the Authority.
    began: Option<Frame>,
}

impl Play {
    fn run(&mut self, ticks: u64) -> Result<(), String> {
        for _ in 0..ticks {
            self.cluster.tick().map_err(|violation| violation.to_string())?;
            let owner = self.cluster.owner(self.player);
            if owner.term() == Some(0) {
                self.heard = owner
                    .world()
                    .read::<&Born>()
                    .map(|(_, born)| born.0)
                    .fold(self.heard, Frame::max);
            }
            self.began =
                self.began.or(self.cluster.authority(self.standby).map(|heir| heir.present()));
            if self.began.is_some_and(|began| self.heard >= began) {
                return Err(format!(
                    "a takeover takes back nothing: the birth of frame {} is lost",
                    self.heard
                ));
            }
        }
        Ok(())
    }

    fn set(&mut self, fault: Fault, on: bool) {
        let Self { cluster, standby, .. } = self;
        match fault {
            Fault::ServerDies => cluster.kill(Server::FIRST),
            Fault::ServerHangs => cluster.freeze(Server::FIRST, on),
            Fault::StandbyDies => cluster.kill(*standby),
            Fault::StandbyHangs => cluster.freeze(*standby, on),
            Fault::LinkIsCut => cluster.cut_off_standby(*standby, on),
            Fault::ServerLosesKeeper => cluster.cut_off_keeper(Server::FIRST, on),
            Fault::StandbyLosesKeeper => cluster.cut_off_keeper(*standby, on),
        }
    }

    fn go_through(&mut self, faults: &[Timed]) -> Result<(), String> {
        let seat = self.cluster.owner(self.player).id();
        let mut was_ready = false;
        for &Timed { after_ticks, fault } in faults {
            self.run(after_ticks)?;
            was_ready |= self.cluster.is_ready(self.standby);
            self.set(fault, true);
        }
        self.run(HEALS_AFTER_TICKS)?;
        for timed in faults {
            self.set(timed.fault, false);
        }
        self.run(90)?;

        let has_died = |fault| faults.iter().any(|timed| timed.fault == fault);
        let must_go_on = match faults {
            [Timed { fault: Fault::ServerDies, .. }] => was_ready,
            _ => !has_died(Fault::ServerDies) && !has_died(Fault::StandbyDies),
        };
        if must_go_on && !self.cluster.are_all_seated() {
            return Err("the match goes on, with its player".to_owned());
        }
        if self.cluster.owner(self.player).id() != seat {
            return Err("a player keeps its seat".to_owned());
        }
        Ok(())
    }

    fn marks(&mut self) -> BTreeSet<Mark> {
        let mut marks = BTreeSet::new();
        for notice in self.cluster.take_notices(Server::FIRST) {
            match notice {
                Notice::StandbyLost { .. } => marks.insert(Mark::GoneOnAlone),
                Notice::StoodDown { .. } => marks.insert(Mark::StoodDown),
                _ => false,
            };
        }
        if self.began.is_some() {
            marks.insert(Mark::TakenOver);
        }
        if matches!(self.cluster.error(self.standby), Some(StandbyError::NotHeir)) {
            marks.insert(Mark::StaleHeirRefused);
        }
        marks
    }
}

pub(crate) fn play(has_lease: bool, faults: &[Timed]) -> Verdict {
    let mut cluster = match has_lease {
        true => Cluster::with_lease(Mayflies, Settings::default(), 0, LEASE),
        false => Cluster::new(Mayflies, Settings::default(), 0),
    };
    let player = cluster.add_player(Mayflies, OwnerSettings::default(), Conditions::default());
    cluster.run_until(60, Cluster::are_all_seated).unwrap();
    let standby = cluster.add_standby(Mayflies, Conditions::default());
    let mut play = Play { cluster, standby, player, heard: Frame::default(), began: None };
    let broken = play.go_through(faults).err();
    Verdict { broken, marks: play.marks() }
}
