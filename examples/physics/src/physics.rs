//! rapier's world as a resource, and the copying between its bodies and the components.

use std::collections::BTreeMap;

use rapier2d::prelude::*;
use revenant::{Entity, World};

use crate::{Motion, Solid};

/// From the middle of the yard to each wall.
const YARD_RADIUS: f32 = 5.0;

pub(crate) struct Physics {
    engine: PhysicsWorld,
    /// Ordered, so that bodies are removed in the same order on every run.
    handles: BTreeMap<Entity, RigidBodyHandle>,
}

impl Clone for Physics {
    /// `PhysicsWorld` is not `Clone`. What is left out here is only working memory.
    fn clone(&self) -> Self {
        let engine = PhysicsWorld {
            gravity: self.engine.gravity,
            integration_parameters: self.engine.integration_parameters,
            islands: self.engine.islands.clone(),
            broad_phase: self.engine.broad_phase.clone(),
            narrow_phase: self.engine.narrow_phase.clone(),
            bodies: self.engine.bodies.clone(),
            colliders: self.engine.colliders.clone(),
            impulse_joints: self.engine.impulse_joints.clone(),
            multibody_joints: self.engine.multibody_joints.clone(),
            soft_bodies: self.engine.soft_bodies.clone(),
            ..PhysicsWorld::default()
        };
        Self { engine, handles: self.handles.clone() }
    }
}

impl Physics {
    /// Four walls, seen from above.
    pub(crate) fn new() -> Self {
        let mut engine = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
        for side in [Vector::X, Vector::NEG_X, Vector::Y, Vector::NEG_Y] {
            let wall = ColliderBuilder::cuboid(YARD_RADIUS, YARD_RADIUS);
            engine.insert_collider(wall.translation(side * 2.0 * YARD_RADIUS), None);
        }
        Self { engine, handles: BTreeMap::new() }
    }

    /// Removes the bodies of entities that are gone, and makes one for each new entity.
    pub(crate) fn match_bodies(&mut self, world: &World) {
        for (_, handle) in self.handles.extract_if(.., |&entity, _| !world.has::<Solid>(entity)) {
            self.engine.remove_body(handle);
        }
        for (entity, (solid, motion)) in world.read::<(&Solid, &Motion)>() {
            self.handles.entry(entity).or_insert_with(|| {
                let collider = match solid {
                    Solid::Disc => ColliderBuilder::ball(0.5),
                    Solid::Crate => ColliderBuilder::cuboid(0.5, 0.5),
                };
                let body = RigidBodyBuilder::dynamic().linear_damping(2.0).angular_damping(2.0);
                let mut body = body.build();
                set_motion(&mut body, motion);
                self.engine.insert(body, collider).0
            });
        }
    }

    pub(crate) fn accelerate(&mut self, entity: Entity, by: [f32; 2]) {
        if let Some(&handle) = self.handles.get(&entity).filter(|_| by != [0.0; 2]) {
            let body = &mut self.engine.bodies[handle];
            body.set_linvel(body.linvel() + Vector::from(by), true);
        }
    }

    pub(crate) fn step(&mut self, seconds: f32) {
        self.engine.integration_parameters.dt = seconds;
        self.engine.step();
    }

    pub(crate) fn write_motions(&self, world: &mut World) {
        for (entity, mut motion) in world.query::<&mut Motion>() {
            if let Some(&handle) = self.handles.get(&entity) {
                *motion = motion_of(&self.engine.bodies[handle]);
            }
        }
    }

    /// Moves the bodies that a correction has moved. The others keep their contacts, and sleep on.
    pub(crate) fn read_motions(&mut self, world: &World) {
        for (&entity, &handle) in &self.handles {
            let predicted = motion_of(&self.engine.bodies[handle]);
            if let Some(motion) = world.get::<Motion>(entity).filter(|&&actual| actual != predicted)
            {
                set_motion(&mut self.engine.bodies[handle], motion);
            }
        }
    }
}

fn motion_of(body: &RigidBody) -> Motion {
    Motion {
        position: body.translation().into(),
        rotation: [body.rotation().re, body.rotation().im],
        velocity: body.linvel().into(),
        spin: body.angvel(),
    }
}

fn set_motion(body: &mut RigidBody, motion: &Motion) {
    let [re, im] = motion.rotation;
    body.set_position(Pose::from_parts(motion.position.into(), Rotation { re, im }), true);
    body.set_linvel(motion.velocity.into(), true);
    body.set_angvel(motion.spin, true);
}
