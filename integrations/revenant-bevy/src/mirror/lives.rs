//! Reflecting one update of an Owner: the map first, then values, and what is shown last.
//!
//! So a reference finds an entity that appears in the same update, and an entity has its values by
//! the time it is `Remote` or is enabled again.

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{Change, Game, Owner};
use rustc_hash::FxHashMap;

use super::{Reflect, values::Pass};
use crate::{
    EntityChange, EntityMap, NetId, Predicted, Remote, Replicate,
    presence::{self, edit},
    step::{Echo, Stage},
};

#[derive(Default)]
pub(super) struct Lives {
    pub(super) map: EntityMap,
    pub(super) reflectors: Vec<Box<dyn Reflect>>,
    /// The entities in view.
    shown: FxHashMap<NetId, Entity>,
    /// The entities that have [`Predicted`], sorted.
    predicted: Vec<(NetId, Entity)>,
}

impl Lives {
    pub(super) fn reflect<G: Game>(
        &mut self,
        owner: &Owner<G>,
        world: &mut World,
        queue: &mut CommandQueue,
        stage: Option<&mut Stage>,
    ) {
        let mut changes = Vec::new();
        for change in owner.changes().chain(owner.construct_changes()) {
            let id = change.entity();
            let is_kept = stage.as_ref().is_some_and(|stage| stage.keeps(id));
            if let (Change::Appeared(_), false) = (change, is_kept) {
                // A replay has given the id to another birth, which must not inherit a sprite.
                changes.extend(self.follow(Change::Released(id)));
                self.map.insert(world.spawn_empty().id(), id);
            }
            if !(is_kept && change == Change::Released(id)) {
                changes.extend(self.follow(change));
            }
        }
        let announced = stage.map(|stage| stage.draw(world, owner, &self.map)).unwrap_or_default();
        self.shown.extend(announced.iter().copied());
        self.mark(owner, &changes, queue);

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
        // A replay may have given an id another entity, without any change to report.
        for (id, entity) in announced {
            queue.push(move |world: &mut World| {
                if world.get::<Remote>(entity).map(Remote::id) != Some(id) {
                    edit(world, entity, |entity| _ = entity.insert(Remote(id)));
                }
            });
        }
    }

    /// Brings the maps up to date with a change.
    fn follow(&mut self, change: Change) -> Option<EntityChange> {
        let id = change.entity();
        self.shown.remove(&id);
        let entity = self.map.entity(id)?;
        if let Change::Appeared(_) | Change::Revived(_) = change {
            self.shown.insert(id, entity);
        }
        if let Change::Released(_) = change {
            self.map.remove(id);
        }
        Some(EntityChange { entity, change })
    }

    /// Marks each entity that has come into view or has changed sides as Predicted or as an Echo.
    fn mark<G: Game>(
        &mut self,
        owner: &Owner<G>,
        changes: &[EntityChange],
        queue: &mut CommandQueue,
    ) {
        let now =
            Vec::from_iter(owner.predicted().filter_map(|id| Some((id, self.map.entity(id)?))));
        let lost = self.predicted.iter().filter(|pair| now.binary_search(pair).is_err());
        let gained = now.iter().filter(|pair| self.predicted.binary_search(pair).is_err());
        let changed = changes.iter().map(|change| (change.change.entity(), change.entity));
        for (id, entity) in lost.chain(gained).copied().chain(changed) {
            if self.shown.get(&id) == Some(&entity) {
                let is_predicted = owner.is_predicted(id);
                queue.push(move |world: &mut World| mark(world, entity, is_predicted));
            }
        }
        self.predicted = now;
    }
}

fn mark(world: &mut World, entity: Entity, is_predicted: bool) {
    edit(world, entity, |entity| {
        if is_predicted && !entity.contains::<Predicted>() {
            entity.insert(Predicted).remove::<Echo>();
        } else if !is_predicted && !entity.contains::<Echo>() {
            entity.insert(Echo).remove::<(Predicted, Replicate)>();
        }
    });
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
            Change::Vanished(..) => _ = presence::hide(world, entity),
            Change::Appeared(_) | Change::Revived(_) => {
                presence::show(world, entity);
            }
            Change::Released(_) => presence::despawn(world, entity),
        }
    }
    world.write_message_batch(changes);
}
