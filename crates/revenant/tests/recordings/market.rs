//! A game with commands of the Authority's. `market-v2.rvnt` is of it, so it must not change.

use revenant::{Component, Entity, Game, Net, Replicated, Settings, Step, World, WorldError};
use revenant_sim::{Conditions, Match};

use crate::tape::Tape;

#[derive(Component, Clone)]
pub(crate) struct Purse(pub(crate) u32);

#[derive(Net)]
pub(crate) struct Pay(pub(crate) Entity, pub(crate) u32);

#[derive(Net)]
pub(crate) struct Double;

/// Registers whatever else a build of the game has.
#[derive(Clone)]
pub(crate) struct Market(pub(crate) fn(&mut World) -> Result<(), WorldError>);

impl Default for Market {
    fn default() -> Self {
        Self(|world| world.authority_command::<Pay>())
    }
}

impl Game for Market {
    /// What the Owner adds to each purse.
    type Input = u8;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Purse>().add::<Replicated>()?;
        world.authority_command::<Double>()
    }

    fn register_more(&self, world: &mut World) -> Result<(), WorldError> {
        self.0(world)
    }

    fn step(&self, _: &mut World, _: &Step<'_, Self>) {}

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        for Pay(to, gold) in step.authority_commands() {
            world.get_mut::<Purse>(to).unwrap().0 += gold;
        }
        let doublings = step.authority_commands::<Double>().count();
        let income: u32 = step.owners().map(|owner| u32::from(*step.input(owner))).sum();
        for (_, mut purse) in world.query::<&mut Purse>() {
            purse.0 = (purse.0 << doublings) + income;
        }
    }
}

/// The bytes of a short match with a player, a change from outside `step` and both commands.
pub(crate) fn traded(market: Market) -> Vec<u8> {
    let mut game = Match::new(market, Settings::default(), 1);
    let tape = Tape::default();
    game.authority_mut().record(tape.clone()).unwrap();
    let player = game.join(Conditions::default());
    game.set_input(player, 1);
    let trader = game.authority_mut().world_mut().spawn(Purse(5)).unwrap();
    for gold in [100, 2000] {
        game.authority_mut().command(&Pay(trader, gold)).unwrap();
        game.authority_mut().command(&Double).unwrap();
        game.run(10);
    }
    game.authority_mut().finish_recording().unwrap();
    tape.bytes()
}
