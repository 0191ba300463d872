//! What a bridge to an engine needs.

use revenant::{
    Component, ControlledBy, Game, PredictedByAll, Replicated, Settings, Step, World, WorldError,
};
use revenant_sim::{Conditions, Match};

#[derive(Component, Clone, Debug, PartialEq)]
struct Paint(u8);

/// A game that learns of its types at run time.
#[derive(Clone)]
struct Assembled {
    painted: bool,
}

impl Game for Assembled {
    type Input = ();

    fn register(_: &mut World) -> Result<(), WorldError> {
        Ok(())
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        if self.painted {
            world.component::<Paint>().add::<Replicated>()?;
        }
        Ok(())
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}
}

#[test]
fn a_type_that_only_the_game_value_knows_of_replicates() {
    let mut game = Match::new(Assembled { painted: true }, Settings::default(), 1);
    let player = game.join(Conditions::default());
    let wall = game.authority_mut().world_mut().spawn(Paint(3)).unwrap();
    game.run(30);
    assert_eq!(game.owner(player).world().get(wall), Some(&Paint(3)));

    let mut bare = Match::new(Assembled { painted: false }, Settings::default(), 1);
    let refused = bare.authority_mut().world_mut().spawn(Paint(3));
    assert!(matches!(refused, Err(WorldError::Unregistered { .. })));
}

#[test]
fn an_owner_lists_the_living_entities_that_it_predicts() {
    let mut game = Match::new(Assembled { painted: false }, Settings::default(), 1);
    let players = [(); 2].map(|()| game.join(Conditions::default()));
    let pilots = players.map(|player| ControlledBy(game.id(player)));
    let world = game.authority_mut().world_mut();
    let [ship, _] = pilots.map(|pilot| world.spawn(pilot).unwrap());
    let ball = world.spawn(PredictedByAll).unwrap();
    game.run(30);
    assert_eq!(Vec::from_iter(game.owner(players[0]).predicted()), [ship, ball]);

    game.authority_mut().world_mut().despawn(ship);
    game.run(30);
    assert_eq!(Vec::from_iter(game.owner(players[0]).predicted()), [ball]);
}
