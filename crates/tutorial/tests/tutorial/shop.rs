//! The manual's server loop, which brings purchases in as commands and takes sales out as events.

use revenant::{
    Authority, Component, Entity, Error, Game, Net, Replicated, Settings, Step, World, WorldError,
};
use revenant_sim::Match;

#[derive(Component, Clone, Debug, PartialEq)]
struct Gold(u32);

#[derive(Net)]
struct AddGold(Entity, u32);

#[derive(Net)]
struct Sold(u32);

#[derive(Clone)]
struct Market;

impl Game for Market {
    type Input = ();

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Gold>().add::<Replicated>()?;
        world.authority_command::<AddGold>()?;
        world.event::<Sold>()
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        for AddGold(hero, gold) in step.authority_commands() {
            world.get_mut::<Gold>(hero).unwrap().0 += gold;
            step.emit(hero, Sold(gold)).unwrap();
        }
    }
}

struct Purchase {
    hero: Entity,
    gold: u32,
}

struct Shop(Vec<Purchase>);

impl Shop {
    fn completed(&mut self) -> Vec<Purchase> {
        std::mem::take(&mut self.0)
    }
}

struct Ledger(Vec<u32>);

impl Ledger {
    fn save(&mut self, sale: Sold) {
        self.0.push(sale.0);
    }
}

fn trade(
    authority: &mut Authority<Market>,
    shop: &mut Shop,
    ledger: &mut Ledger,
) -> Result<(), Error> {
    for purchase in shop.completed() {
        authority.command(&AddGold(purchase.hero, purchase.gold))?;
    }
    for (_, _, sale) in authority.events::<Sold>() {
        ledger.save(sale);
    }
    Ok(())
}

#[test]
fn a_purchase_adds_gold_once_and_reaches_the_ledger_once() {
    let mut game = Match::new(Market, Settings::default(), 1);
    let hero = game.authority_mut().world_mut().spawn(Gold(5)).unwrap();
    let (mut shop, mut ledger) = (Shop(vec![Purchase { hero, gold: 20 }]), Ledger(Vec::new()));

    for _ in 0..10 {
        trade(game.authority_mut(), &mut shop, &mut ledger).unwrap();
        game.tick();
    }

    assert_eq!((game.authority().world().get(hero), ledger.0), (Some(&Gold(25)), vec![20]));
}
