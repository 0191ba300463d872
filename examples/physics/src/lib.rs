//! A yard of crates that players push about, simulated by rapier2d and rolled back with the world.
//!
//! The engine's whole state is one resource, [`Physics`], so a rollback restores it exactly.
//! Resources are not sent. Each body is mirrored in a replicated [`Motion`], from which an Owner
//! brings its own engine back into line after a correction.

mod physics;

use physics::Physics;
use revenant::{
    Component, ControlledBy, Game, Net, PredictedByAll, Replicated, Step, World, WorldError,
};

/// The change of speed that a full push gives a player in a second.
const PUSH: f32 = 30.0;
const CRATES: u8 = 6;

/// Where a body is and how it moves, copied from the engine after each frame.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[net(frequent)]
pub struct Motion {
    /// In metres.
    #[net(precision = 0.001, lerp)]
    pub position: [f32; 2],
    /// The cosine and the sine, as the engine has them. An angle would not convert back exactly.
    #[net(precision = 0.001, lerp)]
    pub rotation: [f32; 2],
    /// In metres a second.
    #[net(precision = 0.01)]
    pub velocity: [f32; 2],
    /// In radians a second.
    #[net(precision = 0.01)]
    pub spin: f32,
}

impl Motion {
    fn at(x: f32, y: f32) -> Self {
        Self { position: [x, y], rotation: [1.0, 0.0], velocity: [0.0; 2], spin: 0.0 }
    }
}

/// The shape of a body.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub enum Solid {
    /// A player.
    Disc,
    /// Something to push.
    Crate,
}

/// Which way a player pushes, each axis from −1 to 1.
#[derive(Net, Clone, Copy, Debug, Default)]
pub struct Push(pub [i8; 2]);

/// The game.
#[derive(Clone, Copy, Debug)]
pub struct Yard;

impl Game for Yard {
    type Input = Push;

    fn register(world: &mut World) -> Result<(), WorldError> {
        world.component::<Motion>().add::<Replicated>()?;
        world.component::<Solid>().add::<Replicated>()?;
        world.insert_resource(Physics::new());
        Ok(())
    }

    fn step(&self, world: &mut World, step: &Step<'_, Self>) {
        world.with_resource(|world, physics: &mut Physics| {
            physics.match_bodies(world);
            for (player, pilot) in world.read::<&ControlledBy>() {
                let push = step.input(pilot).0.map(|axis| f32::from(axis.signum()));
                physics.accelerate(player, push.map(|axis| axis * PUSH * step.seconds()));
            }
            physics.step(step.seconds());
            physics.write_motions(world);
        });
    }

    fn authority_step(&self, world: &mut World, step: &Step<'_, Self>) {
        // Every body is predicted by everyone, so that they all collide on one timeline.
        if world.read::<&Solid>().next().is_none() {
            for place in 0..CRATES {
                let motion =
                    Motion::at(f32::from(place % 3) * 1.1 - 1.1, f32::from(place / 3) * 1.1);
                step.spawn((motion, Solid::Crate, PredictedByAll)).expect("there are ids to spare");
            }
        }
        for owner in step.joined() {
            let motion = Motion::at(f32::from(owner.seat() % 6) * 1.2 - 3.0, -3.0);
            let player = (motion, Solid::Disc, ControlledBy(owner), PredictedByAll);
            step.spawn(player).expect("there are ids to spare");
        }
        for (player, pilot) in world.read::<&ControlledBy>() {
            if step.left().any(|owner| owner == pilot.0) {
                step.despawn(player);
            }
        }
    }

    fn corrected(&self, world: &mut World) {
        world.with_resource(|world, physics: &mut Physics| {
            physics.match_bodies(world);
            physics.read_motions(world);
        });
    }
}
