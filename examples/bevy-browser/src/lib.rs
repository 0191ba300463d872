//! Squares that players move, as Bevy systems. `page` is the client, and `bin/squares-server.rs` the server.

#[cfg(target_family = "wasm")]
mod page;

use bevy::prelude::*;
use revenant_bevy::{step::*, *};

/// The input is the direction to walk in.
pub type Squares = Scheduled<Vec2>;

/// In pixels a second.
const SPEED: f32 = 200.0;

#[derive(Component, revenant::Component, Clone, PartialEq)]
#[net(frequent)]
pub struct Square(#[net(precision = 0.25, lerp)] pub Vec2);

pub fn rules(app: &mut App) {
    app.replicate::<Square>().add_systems(GameStep, walk).add_systems(ServerStep, (enter, leave));
}

fn walk(
    mut squares: Query<(&mut Square, &ControlledBy)>,
    inputs: Res<Inputs<Vec2>>,
    time: Res<Time>,
) {
    for (mut square, player) in &mut squares {
        square.0 += inputs.of(player).normalize_or_zero() * SPEED * time.delta_secs();
    }
}

fn enter(mut commands: Commands, inputs: Res<Inputs<Vec2>>) {
    for player in inputs.joined() {
        let start = Vec2::new(40.0, 40.0 + 40.0 * f32::from(player.seat()));
        commands.spawn_replicated((Square(start), ControlledBy(player)));
    }
}

fn leave(
    mut commands: Commands,
    squares: Query<(Entity, &ControlledBy)>,
    inputs: Res<Inputs<Vec2>>,
) {
    for (square, _) in squares.iter().filter(|(_, by)| inputs.left().any(|left| left == by.0)) {
        commands.despawn_replicated(square);
    }
}
