//! A game whose rules run in Revenant, drawn from flecs.

use std::time::Duration;

use flecs_ecs::prelude::*;
use revenant::{Button, Change, ControlledBy, Game, Settings, Step, WorldError};
use revenant_flecs::{Mirror, Replicate, to_flecs};
use revenant_sim::{Conditions, Direction, Match, Player};

use crate::harness::{Controls, Position, Spark};

/// A player slides by `turn`, and `fire` destroys its own ship.
#[derive(Clone)]
struct Slide;

impl Game for Slide {
    type Input = Controls;

    fn register(world: &mut revenant::World) -> Result<(), WorldError> {
        world.component::<Position>().add::<revenant::Replicated>().map(drop)
    }

    fn step(&self, world: &mut revenant::World, step: &Step<'_, Self>) {
        for (ship, (mut position, pilot)) in world.query::<(&mut Position, &ControlledBy)>() {
            position.0 += f32::from(step.input(pilot).turn);
            if step.input(pilot).fire.pressed() {
                step.despawn(ship);
            }
        }
    }

    fn authority_step(&self, _: &mut revenant::World, step: &Step<'_, Self>) {
        for owner in step.joined() {
            step.spawn((Position(0.0), ControlledBy(owner))).unwrap();
        }
    }
}

struct Drawn {
    game: Match<Slide>,
    player: Player,
    mirror: Mirror,
    world: World,
    ship: Entity,
}

impl Drawn {
    fn new() -> Self {
        let (mut game, world) = (Match::new(Slide, Settings::default(), 0), World::new());
        let player = game.join(Conditions::default().rtt(Duration::from_millis(200)));
        world.component::<Position>().replicate();
        let mirror = Mirror::new(&world, game.owner_mut(player)).unwrap();
        let ship = game.authority().world().controlled_by(game.id(player)).next().unwrap();
        let mut drawn = Self { game, player, mirror, world, ship: to_flecs(ship) };
        drawn.run(1);
        drawn
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.game.tick();
            self.mirror.apply(self.game.owner(self.player)).unwrap();
        }
    }

    fn ship(&self) -> EntityView<'_> {
        self.world.entity_from_id(self.ship)
    }

    fn fire(&mut self) {
        self.game.set_input(self.player, Controls { turn: 0, fire: Button::new(false, true) });
        self.run(3);
    }
}

#[test]
fn a_predicted_move_shows_in_flecs_before_the_authority_has_it() {
    let mut drawn = Drawn::new();
    drawn.game.set_input(drawn.player, Controls { turn: 1, ..Controls::default() });
    drawn.run(4);
    assert!(drawn.ship().cloned::<&Position>().0 > 0.0);
    assert!(drawn.game.authority().world().read::<&Position>().all(|(_, at)| at.0 == 0.0));
}

#[test]
fn a_predicted_death_disables_and_its_release_deletes() {
    let mut drawn = Drawn::new();
    drawn.fire();
    assert!(drawn.ship().has(flecs::Disabled::ID));
    drawn.run(240);
    assert!(!drawn.world.is_alive(drawn.ship));
}

#[test]
fn a_revived_entity_keeps_its_local_components() {
    let mut drawn = Drawn::new();
    drawn.ship().set(Spark(7));
    let link = drawn.game.link(drawn.player);
    drawn.game.network().drop_datagrams(link, Direction::Up, true);
    drawn.fire();
    assert!(drawn.ship().has(flecs::Disabled::ID));

    drawn.run(50);
    drawn.game.network().drop_datagrams(link, Direction::Up, false);
    drawn.run(120);
    let changes = drawn.game.take_changes(drawn.player);
    assert!(changes.iter().any(|change| matches!(change, Change::Revived(_))), "{changes:?}");
    assert!(!drawn.ship().has(flecs::Disabled::ID));
    assert_eq!(drawn.ship().cloned::<&Spark>(), Spark(7));
}
