//! Players, who outlive their ships.

use revenant::{Component, ControlledBy, Entity, Frame, Net, OwnerId, Step, World};

use crate::{Arena, Position, ships};

const NAME_BYTES_MAX: usize = 24;
const RESPAWN_FRAMES: u64 = 60;

/// An Owner's place in the match. It has no position, so everyone sees it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Player(pub OwnerId);

/// What a [`Player`] is called.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
pub struct Name(#[net(max = NAME_BYTES_MAX)] pub String);

/// A [`Player`]'s points.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score(pub u32);

/// The command that sets a player's [`Name`], of at most 24 bytes.
#[derive(Net, Clone, Debug, PartialEq, Eq)]
pub struct Rename(#[net(max = NAME_BYTES_MAX)] pub String);

/// The frame in which a player without a ship gets one.
#[derive(Component, Clone, Copy)]
pub(crate) struct Respawn(Frame);

impl Player {
    /// The entity of an Owner's player.
    pub fn of(world: &World, owner: OwnerId) -> Option<Entity> {
        world.read::<&Self>().find(|(_, player)| player.0 == owner).map(|(entity, _)| entity)
    }
}

/// Adds the Owners who have joined, and removes those who have left, with their ships.
pub(crate) fn seat(world: &mut World, step: &Step<'_, Arena>) {
    for owner in step.joined() {
        let name = Name(format!("Pilot {}", owner.seat()));
        _ = world.spawn((Player(owner), name, Score(0), Respawn(step.frame())));
    }
    for owner in step.left() {
        let ships = world.read::<&ControlledBy>().filter(|(_, pilot)| pilot.0 == owner);
        for entity in ships.map(|(ship, _)| ship).chain(Player::of(world, owner)) {
            step.despawn(entity);
        }
    }
}

pub(crate) fn rename(world: &mut World, step: &Step<'_, Arena>) {
    for (owner, Rename(name)) in step.commands() {
        if let Some(player) = Player::of(world, owner) {
            _ = world.insert(player, Name(name));
        }
    }
}

pub(crate) fn respawn(world: &World, step: &Step<'_, Arena>, reach: f32) {
    for (player, (&Player(owner), due)) in world.read::<(&Player, &Respawn)>() {
        if step.frame() < due.0 || step.left().any(|left| left == owner) {
            continue;
        }
        let position = Position::random(&mut step.random(player), reach);
        if step.spawn(ships::new(player, owner, position, step.frame())).is_ok() {
            step.remove::<Respawn>(player);
        }
    }
}

pub(crate) fn queue_respawn(world: &mut World, step: &Step<'_, Arena>, player: Entity) {
    _ = world.insert(player, Respawn(step.frame() + RESPAWN_FRAMES));
}

pub(crate) fn award(world: &mut World, player: Entity, points: u32) {
    if let Some(score) = world.get_mut::<Score>(player) {
        score.0 = score.0.saturating_add(points);
    }
}
