//! Short ways to set up a match of the shooter and to look at it.

use std::time::Duration;

use revenant::{
    Bundle, Change, ControlledBy, Correction, Entity, EventReport, Net, OwnerNotice, Settings,
    World,
};
use revenant_sim::{Conditions, Match, Player};

use crate::game::{Position, Skirmish};

pub(crate) type Game = Match<Skirmish>;

pub(crate) fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

pub(crate) fn link(round_trip_ms: u64) -> Conditions {
    Conditions::default().rtt(ms(round_trip_ms))
}

pub(crate) fn new_game(settings: Settings) -> Game {
    Match::new(Skirmish::default(), settings, 1)
}

/// A match with the default settings, its only Owner, and that Owner's ship.
pub(crate) fn alone(round_trip_ms: u64) -> (Game, Player, Entity) {
    let mut game = new_game(Settings::default());
    let player = game.join(link(round_trip_ms));
    let ship = game.ship(player);
    game.take_changes(player);
    (game, player, ship)
}

pub(crate) fn x_in(world: &World, entity: Entity) -> f32 {
    world.get::<Position>(entity).expect("the entity has no position").x
}

pub(crate) trait Rig {
    fn ship(&self, player: Player) -> Entity;
    fn spawn(&mut self, bundle: impl Bundle) -> Entity;
    fn insert(&mut self, entity: Entity, bundle: impl Bundle);
    /// Moves an entity on the Authority, which no Owner can predict.
    fn shove(&mut self, entity: Entity, by: f32);
    fn true_x(&self, entity: Entity) -> f32;
    fn drawn_x(&self, player: Player, entity: Entity) -> Option<f32>;
    fn take_corrections(&mut self, player: Player) -> Vec<Correction>;
    /// Runs, and returns an Owner's reports of one type of event.
    fn run_for_events<E: Net>(&mut self, player: Player, ticks: u64) -> Vec<EventReport<E>>;
}

impl Rig for Game {
    fn ship(&self, player: Player) -> Entity {
        let mut ships = self.authority().world().read::<&ControlledBy>();
        ships.find(|(_, by)| by.0 == self.id(player)).expect("the Owner has no ship").0
    }

    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.authority_mut().world_mut().spawn(bundle).unwrap()
    }

    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.authority_mut().world_mut().insert(entity, bundle).unwrap();
    }

    fn shove(&mut self, entity: Entity, by: f32) {
        self.authority_mut().world_mut().get_mut::<Position>(entity).unwrap().x += by;
    }

    fn true_x(&self, entity: Entity) -> f32 {
        x_in(self.authority().world(), entity)
    }

    fn drawn_x(&self, player: Player, entity: Entity) -> Option<f32> {
        self.owner(player).view().get::<Position>(entity).map(|position| position.x)
    }

    fn take_corrections(&mut self, player: Player) -> Vec<Correction> {
        let correction = |notice| match notice {
            OwnerNotice::Corrected(correction) => Some(correction),
            _ => None,
        };
        self.take_owner_notices(player).into_iter().filter_map(correction).collect()
    }

    fn run_for_events<E: Net>(&mut self, player: Player, ticks: u64) -> Vec<EventReport<E>> {
        let mut reports = Vec::new();
        for _ in 0..ticks {
            self.tick();
            reports.extend(self.owner(player).events::<E>());
        }
        reports
    }
}

pub(crate) fn appeared(changes: &[Change]) -> Vec<Entity> {
    let births = changes.iter().filter(|change| matches!(change, Change::Appeared(_)));
    births.map(|change| change.entity()).collect()
}

pub(crate) fn story_of(entity: Entity, changes: &[Change]) -> Vec<Change> {
    changes.iter().copied().filter(|change| change.entity() == entity).collect()
}

#[track_caller]
pub(crate) fn assert_near(actual: f32, expected: f32, tolerance: f32) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}
