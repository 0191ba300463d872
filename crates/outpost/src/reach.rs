//! Using what is at hand. Whoever is near a pile or a gate predicts it, and so sees the result of a press
//! in that frame. To everyone else it is an Echo.

use glam::Vec3;
use revenant::{AttachedTo, ControlledBy, Entity, OwnerId, Step, With, Without, World};

use crate::{Gate, Loot, Outpost, Position, Site, Soldier, gates, loot, soldiers::WALK_SPEED};

pub(crate) const REACH: f32 = 2.0;
/// A player must be predicting a thing by the time that it gets there. This covers the wait for the
/// thing's turn, and a round trip of up to half a second.
const PREDICTED_WITHIN: f32 = REACH + WALK_SPEED * 0.7;
/// Each thing is looked at once in this many frames.
const TURN_FRAMES: u64 = 8;

/// The piles and gates.
fn usable(world: &World) -> impl Iterator<Item = (Entity, Vec3)> {
    let piles = world.read::<(&Site, With<Loot>)>().map(|(pile, (site, ()))| (pile, site.0));
    piles.chain(world.read::<(&Site, With<Gate>)>().map(|(gate, (site, ()))| (gate, site.0)))
}

/// What a press would use from here.
pub(crate) fn at_hand(world: &World, at: Vec3) -> Option<Entity> {
    let distances = usable(world).map(|(thing, site)| (thing, site.distance(at)));
    let nearest = distances.min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.filter(|&(_, distance)| distance <= REACH).map(|(thing, _)| thing)
}

fn on_foot(world: &World) -> impl Iterator<Item = (Entity, OwnerId, Vec3)> {
    let soldiers = world.read::<(&Position, &ControlledBy, With<Soldier>, Without<AttachedTo>)>();
    soldiers.map(|(soldier, (position, player, ..))| (soldier, player.0, position.0))
}

pub(crate) fn interact(world: &mut World, step: &Step<'_, Outpost>) {
    let pressing = on_foot(world).filter(|&(_, player, _)| step.input(player).interact.pressed());
    for (soldier, _, at) in Vec::from_iter(pressing) {
        if let Some(thing) = at_hand(world, at) {
            loot::take(world, soldier, thing);
            gates::toggle(world, thing);
        }
    }
}

pub(crate) fn share_prediction(world: &mut World, step: &Step<'_, Outpost>) {
    let soldiers = Vec::from_iter(on_foot(world));
    let has_its_turn = |thing: Entity| {
        (step.frame().number() + u64::from(thing.index())).is_multiple_of(TURN_FRAMES)
    };
    for (thing, site) in Vec::from_iter(usable(world).filter(|&(thing, _)| has_its_turn(thing))) {
        let near = soldiers.iter().filter(|(.., at)| at.distance(site) < PREDICTED_WITHIN);
        world.set_predictors(thing, near.map(|&(_, player, _)| player)).ok();
    }
}
