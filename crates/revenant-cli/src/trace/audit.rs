//! Checking an Owner's world against the file.
//!
//! Each body that it holds must be in a state that the file gave that body, no later than the link
//! allows, and no earlier than the one it held before.

use std::collections::HashMap;

use revenant::{Entity, World};

use super::{
    body::Body,
    motion::{Action, Event, Motion},
};

pub(super) struct Audit<'a> {
    motion: &'a Motion,
    precision: f64,
    bodies: HashMap<Entity, Followed>,
    pub(super) fresh: u64,
    pub(super) error_max: f64,
    pub(super) failure: Option<String>,
}

/// How far one life has come. Both numbers count its states.
struct Followed {
    life: usize,
    /// Those that the Owner has moved past.
    passed: usize,
    /// Those that can have reached it.
    due: usize,
    has_ended: bool,
}

impl<'a> Audit<'a> {
    pub(super) fn new(motion: &'a Motion, precision: f64) -> Self {
        Self { motion, precision, bodies: HashMap::new(), fresh: 0, error_max: 0.0, failure: None }
    }

    /// Checks the world one link delay after a frame with these events. `entities` is by life.
    pub(super) fn check(&mut self, world: &World, events: &[Event], entities: &[Entity]) {
        for &Event { life, action, .. } in events {
            let new = Followed { life, passed: 0, due: 0, has_ended: false };
            let followed = self.bodies.entry(entities[life]).or_insert(new);
            match action {
                Action::Spawn => {}
                Action::Move(state) => followed.due = state + 1,
                Action::Despawn => followed.has_ended = true,
            }
        }
        let moves = events.iter().filter(|event| matches!(event.action, Action::Move(_)));
        self.fresh += moves.filter(|e| self.is_current(world, entities[e.life])).count() as u64;
        for (entity, body) in world.read::<&Body>() {
            if let Err(failure) = self.check_body(entity, body) {
                self.failure.get_or_insert(failure);
            }
        }
    }

    fn check_body(&mut self, entity: Entity, body: &Body) -> Result<(), String> {
        let unknown = || format!("the Owner has a body {entity}, which the file does not");
        let followed = self.bodies.get_mut(&entity).ok_or_else(unknown)?;
        let life = &self.motion.lives[followed.life];
        let states = &life.states[followed.passed..followed.due];
        let matches = |state| body.matches(state, self.precision);

        if let Some(source) = states.iter().rfind(|state| matches(state)).or(states.last()) {
            self.error_max = self.error_max.max(body.position_error(source, self.precision));
        }
        followed.passed += states.iter().position(matches).ok_or_else(|| {
            format!("the Owner has {body:?} for {life}, which is not what the file gives")
        })?;
        Ok(())
    }

    /// Whether the Owner has the newest state of this body that can have reached it.
    fn is_current(&self, world: &World, entity: Entity) -> bool {
        let followed = &self.bodies[&entity];
        match (self.motion.lives[followed.life].states[..followed.due].last(), world.get(entity)) {
            (Some(state), Some(body)) => Body::matches(body, state, self.precision),
            (state, body) => state.is_none() && body.is_none() && world.is_alive(entity),
        }
    }

    /// The first life that the Owner does not have as the file leaves it.
    pub(super) fn outstanding(&self, world: &World, entities: &[Entity]) -> Option<String> {
        entities.iter().find_map(|&entity| {
            let followed = self.bodies.get(&entity)?;
            let life = &self.motion.lives[followed.life];
            if followed.has_ended {
                world.is_alive(entity).then(|| format!("the Owner still has {life}"))
            } else {
                let lacks = !self.is_current(world, entity);
                lacks.then(|| format!("the Owner lacks the last state of {life}"))
            }
        })
    }
}
