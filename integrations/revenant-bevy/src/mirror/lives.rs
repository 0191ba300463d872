//! Reflecting one update of an Owner: the map first, then values, and what is shown last.
//!
//! So a reference finds an entity that appears in the same update, and an entity has its values by
//! the time it is `Remote` or is enabled again.

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{Change, Game, Owner};
use rustc_hash::FxHashMap;

use super::{
    Reflect,
    presence::{self, edit},
    reflector,
    values::Pass,
};
use crate::{ControlledBy, EntityChange, EntityMap, NetId, Predicted, Remote};

pub(super) struct Lives {
    pub(super) map: EntityMap,
    pub(super) reflectors: Vec<Box<dyn Reflect>>,
    /// The entities in view.
    shown: FxHashMap<NetId, Entity>,
    /// The entities that have [`Predicted`], sorted.
    predicted: Vec<(NetId, Entity)>,
}

impl Lives {
    pub(super) fn new() -> Self {
        Self {
            map: EntityMap::default(),
            reflectors: vec![reflector::<ChildOf>(), reflector::<ControlledBy>()],
            shown: FxHashMap::default(),
            predicted: Vec::new(),
        }
    }

    pub(super) fn reflect<G: Game>(
        &mut self,
        owner: &Owner<G>,
        world: &mut World,
        queue: &mut CommandQueue,
    ) {
        let mut changes = Vec::new();
        for change in owner.changes().chain(owner.construct_changes()) {
            // A replay has given the id to another birth, which must not inherit a sprite.
            if let Change::Appeared(id) = change {
                changes.extend(self.follow(Change::Released(id), world));
            }
            changes.extend(self.follow(change, world));
        }
        self.mark_predicted(owner, queue);

        let mut pass = Pass {
            view: owner.view(),
            map: &self.map,
            shown: &self.shown,
            changes: &changes,
            world,
            queue,
        };
        self.reflectors.iter_mut().for_each(|reflector| reflector.reflect(&mut pass));

        if !changes.is_empty() {
            queue.push(move |world: &mut World| apply(world, changes));
        }
    }

    /// Brings the maps up to date with a change.
    fn follow(&mut self, change: Change, world: &mut World) -> Option<EntityChange> {
        let id = change.entity();
        if let Change::Appeared(_) = change {
            self.map.insert(world.spawn_empty().id(), id);
        }
        let entity = self.map.entity(id)?;
        if let Change::Appeared(_) | Change::Revived(_) = change {
            self.shown.insert(id, entity);
        } else {
            self.shown.remove(&id);
        }
        if let Change::Released(_) = change {
            self.map.remove(id);
        }
        Some(EntityChange { entity, change })
    }

    fn mark_predicted<G: Game>(&mut self, owner: &Owner<G>, queue: &mut CommandQueue) {
        let now =
            Vec::from_iter(owner.predicted().filter_map(|id| Some((id, self.map.entity(id)?))));
        for &(_, entity) in self.predicted.iter().filter(|pair| now.binary_search(pair).is_err()) {
            queue.push(move |world: &mut World| {
                edit(world, entity, |e| _ = e.remove::<Predicted>())
            });
        }
        for &(_, entity) in now.iter().filter(|pair| self.predicted.binary_search(pair).is_err()) {
            queue.push(move |world: &mut World| edit(world, entity, |e| _ = e.insert(Predicted)));
        }
        self.predicted = now;
    }
}

fn apply(world: &mut World, changes: Vec<EntityChange>) {
    // Until a newcomer is `Remote`, a parent that goes would take it for a local child.
    for &EntityChange { entity, change } in &changes {
        if let Change::Appeared(id) = change {
            edit(world, entity, |entity| _ = entity.insert(Remote(id)));
        }
    }
    for &EntityChange { entity, change } in &changes {
        match change {
            Change::Appeared(_) => {}
            Change::Vanished(..) => presence::hide(world, entity),
            Change::Revived(_) => presence::show(world, entity),
            Change::Released(_) => presence::despawn(world, entity),
        }
    }
    world.write_message_batch(changes);
}
