//! Coins and grenades, on the ground and in pockets. A coin is never made or lost after the first frame.

use revenant::{Component, ControlledBy, Entity, Random, Step, World};

use crate::{EDGE, Outpost, Position, Site, space::somewhere};

/// What a soldier carries. Only its player and the spectators are sent it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Its coins.
    pub coins: u32,
    /// Its grenades.
    pub grenades: u32,
}

impl Inventory {
    pub(crate) const ISSUED: Self = Self { coins: 0, grenades: 2 };
}

/// A pile on the ground.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loot(pub Inventory);

pub(crate) fn scatter(world: &mut World, random: &mut Random, piles: u32) {
    let pile = |_| {
        let contents = Inventory { coins: 1, grenades: random.chance(0.2).into() };
        (Loot(contents), Site(somewhere(random, EDGE)))
    };
    world.spawn_batch((0..piles).map(pile)).ok();
}

/// `world.despawn` takes effect at once, and says whether it did. So of two who reach for one pile in one
/// frame, only the first gets it. On an Owner it does nothing to a pile that is not Predicted.
pub(crate) fn take(world: &mut World, soldier: Entity, pile: Entity) {
    let Some(&Loot(found)) = world.get(pile).filter(|_| world.has::<Inventory>(soldier)) else {
        return;
    };
    if world.despawn(pile)
        && let Some(inventory) = world.get_mut::<Inventory>(soldier)
    {
        inventory.coins += found.coins;
        inventory.grenades += found.grenades;
    }
}

/// The player predicts what it drops, until `reach` says who does and so lets it go.
pub(crate) fn discard(world: &mut World, step: &Step<'_, Outpost>) {
    for (_, (mut inventory, position, player)) in
        world.query::<(&mut Inventory, &Position, &ControlledBy)>()
    {
        let coin = (Loot(Inventory { coins: 1, grenades: 0 }), Site(position.0.with_y(0.0)));
        if step.input(player).discard.pressed()
            && inventory.coins > 0
            && step.spawn_for(player, coin).is_ok()
        {
            inventory.coins -= 1;
        }
    }
}

/// Leaves a soldier's coins where it stands.
pub(crate) fn spill(world: &mut World, soldier: Entity) {
    if let Some((&Position(at), &inventory)) =
        world.get(soldier).zip(world.get::<Inventory>(soldier))
        && inventory.coins > 0
    {
        world.spawn((Loot(inventory), Site(at.with_y(0.0)))).ok();
    }
}
