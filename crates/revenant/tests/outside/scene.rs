//! A recorded match of [`Lair`], in which presses from before the script are still on their way.

use std::time::Duration;

use revenant::{
    Authority, Button, Entity, Notice, OutsideCall, OwnerId, OwnerSettings, Replay, Settings, World,
};
use revenant_sim::{Conditions, Direction, Match, Player};

use crate::{
    lair::{ALWAYS, Cue, Deed, Lair, named},
    tape::Tape,
};

/// The frame in which the scripts spawn the boss.
pub(crate) const BORN: u64 = 300;
pub(crate) const BOSS: Cue = (BORN, ALWAYS, Deed::Monster("boss", 0));

/// The first press spawns another monster just before the boss, which takes the boss's id.
pub(crate) const DISPLACED: &[Cue] = &[(BORN, &[1], Deed::Monster("decoy", 0)), BOSS];

/// The first press keeps the boss from being born, and a rock takes its id.
pub(crate) const UNDONE: &[Cue] =
    &[(BORN, &[0], Deed::Monster("boss", 0)), (BORN, ALWAYS, Deed::Rock)];

/// The same, and then the second press brings the boss back behind the rock.
pub(crate) const REDONE: &[Cue] = &[
    (BORN, &[0], Deed::Monster("boss", 0)),
    (BORN, ALWAYS, Deed::Rock),
    (BORN, &[2], Deed::Monster("boss", 0)),
];

pub(crate) struct Scene {
    pub(crate) game: Match<Lair>,
    pub(crate) watcher: Player,
    /// The players whose press is held back.
    late: Vec<Player>,
    tape: Tape,
    notices: Vec<Notice>,
}

impl Scene {
    /// Plays until just after [`BORN`], with this many presses held back.
    pub(crate) fn new(script: &[Cue], presses: u64) -> Self {
        Self::with(Settings::default(), script, presses)
    }

    pub(crate) fn with(settings: Settings, script: &[Cue], presses: u64) -> Self {
        let settings = settings.window(Duration::from_millis(500));
        let mut game = Match::new(Lair(script.to_vec()), settings, 1);
        let tape = Tape::default();
        game.authority_mut().record(tape.clone()).unwrap();
        let late: Vec<Player> = (0..presses).map(|_| game.join(Conditions::default())).collect();
        let spectator = OwnerSettings::default().spectator(true);
        let watcher = game.join_with(spectator, Conditions::default());
        for (frame, &player) in (BORN - 8..).step_by(2).zip(&late) {
            assert!(game.run_until(BORN, |game| game.owner(player).present().number() == frame));
            game.network().hold_datagrams(game.link(player), Direction::Up, true);
            game.set_input(player, Button::tap());
            game.tick();
            game.set_input(player, Button::default());
        }
        assert!(game.run_until(BORN, |game| game.authority().present().number() == BORN + 2));
        Self { game, watcher, late, tape, notices: Vec::new() }
    }

    pub(crate) fn authority(&mut self) -> &mut Authority<Lair> {
        self.game.authority_mut()
    }

    pub(crate) fn edit(&mut self) -> &mut World {
        self.authority().world_mut()
    }

    pub(crate) fn truth(&self) -> &World {
        self.game.authority().world()
    }

    pub(crate) fn seen(&self) -> &World {
        self.game.owner(self.watcher).world()
    }

    pub(crate) fn watcher_id(&self) -> OwnerId {
        self.game.id(self.watcher)
    }

    #[track_caller]
    pub(crate) fn id(&self, name: &str) -> Entity {
        named(self.truth(), name).expect("nothing has this name")
    }

    /// Lets the next press arrive, and runs the update that replays for it.
    pub(crate) fn press_arrives(&mut self) {
        let rollbacks = self.game.authority().stats().rollbacks;
        let link = self.game.link(self.late.remove(0));
        let network = self.game.network();
        network.hold_datagrams(link, Direction::Up, false);
        for datagram in network.take_held(link, Direction::Up) {
            network.inject_datagram(link, Direction::Up, &datagram);
        }
        self.game.tick();
        assert_eq!(self.game.authority().stats().rollbacks, rollbacks + 1);
    }

    /// Lets the presses arrive one by one and everything commit. Checks that the Owners agree with
    /// the Authority, and that the recording gives the same match.
    #[track_caller]
    pub(crate) fn finish(&mut self) {
        while !self.late.is_empty() {
            self.press_arrives();
        }
        self.game.run(40);
        assert_eq!(self.game.disagreement(), None);
        let mut replay =
            Replay::new(self.game.authority().game().clone(), self.tape.bytes()).unwrap();
        assert_eq!(replay.verify().unwrap(), None);
        assert_eq!(replay.world().checksum(), self.truth().checksum());
    }

    /// Every notice of the match so far.
    pub(crate) fn notices(&mut self) -> &[Notice] {
        self.notices.extend(self.game.take_notices());
        &self.notices
    }

    pub(crate) fn dropped(&mut self) -> Vec<(Entity, OutsideCall)> {
        let dropped = self.notices().iter().filter_map(|notice| match *notice {
            Notice::CallDropped { entity, call, .. } => Some((entity, call)),
            _ => None,
        });
        dropped.collect()
    }
}
