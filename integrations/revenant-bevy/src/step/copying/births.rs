//! The spawns of the frames that have not committed, so that a replay of one gets the same Bevy entity.

use std::{collections::VecDeque, panic::Location};

use bevy_ecs::prelude::*;
use revenant::{Frame, OwnerId};
use rustc_hash::FxHashMap;

use super::values::Saved;
use crate::presence;

/// What a spawn has in common with its replay, beside its frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Cause {
    pub(crate) owner: Option<OwnerId>,
    pub(crate) site: &'static Location<'static>,
}

pub(crate) struct Birth {
    pub(crate) entity: Entity,
    pub(crate) frame: Frame,
    pub(crate) cause: Cause,
    /// The listed components that it got beside its bundle, each with its position in the list.
    pub(crate) gifts: Vec<(usize, Saved)>,
}

/// An entity that the running schedule has spawned, and that has no id yet.
pub(crate) struct Newborn {
    pub(crate) entity: Entity,
    pub(crate) owner: Option<OwnerId>,
}

#[derive(Default)]
pub(crate) struct Births {
    /// Those that stand, oldest first.
    standing: VecDeque<Birth>,
    undone: FxHashMap<(Frame, Cause), VecDeque<Birth>>,

    // Of the running schedule.
    newborn: Vec<Newborn>,
    /// Each entity that is born again, with the local children that it had already.
    repeated: Vec<(Entity, Vec<Entity>)>,
    /// What this side cannot spawn.
    stillborn: Vec<Entity>,
}

impl Births {
    /// Undoes those of a frame and of all later ones.
    pub(crate) fn undo_from(&mut self, frame: Frame) {
        while let Some(birth) = self.standing.pop_back_if(|birth| birth.frame >= frame) {
            self.undone.entry((birth.frame, birth.cause)).or_default().push_front(birth);
        }
    }

    /// Forgets those that no replay can reach.
    pub(crate) fn commit_before(&mut self, horizon: Frame) {
        while self.standing.pop_front_if(|birth| birth.frame < horizon).is_some() {}
        self.undone.retain(|&(frame, _), births| frame >= horizon && !births.is_empty());
    }

    /// Takes an entity out of those that wait for a replay, as it has been put to another use.
    pub(crate) fn forget_undone(&mut self, entity: Entity) {
        for births in self.undone.values_mut() {
            births.retain(|birth| birth.entity != entity);
        }
    }

    pub(crate) fn take_undone(&mut self, frame: Frame, cause: Cause) -> Option<Birth> {
        self.undone.get_mut(&(frame, cause))?.pop_front()
    }

    /// `children` are the local ones of an entity that has been born before.
    pub(crate) fn add(&mut self, birth: Birth, children: Option<Vec<Entity>>) {
        self.newborn.push(Newborn { entity: birth.entity, owner: birth.cause.owner });
        self.repeated.extend(children.map(|children| (birth.entity, children)));
        self.standing.push_back(birth);
    }

    pub(crate) fn add_stillborn(&mut self, entity: Entity) {
        self.stillborn.push(entity);
    }

    /// Clears up after a schedule, and returns what it has spawned.
    pub(crate) fn take_newborn(&mut self, world: &mut World) -> Vec<Newborn> {
        for entity in self.stillborn.drain(..) {
            _ = world.try_despawn(entity);
        }
        // A spawn that makes local children has now made them twice. A bundle's have displaced the first.
        for (parent, mut before) in self.repeated.drain(..) {
            let after = presence::local_children(world, parent);
            for &child in after.iter().filter(|child| !before.contains(child)) {
                _ = world.try_despawn(child);
            }
            before.retain(|&child| {
                world.get_entity(child).is_ok_and(|child| !child.contains::<ChildOf>())
            });
            if !before.is_empty() {
                presence::edit(world, parent, |parent| _ = parent.add_children(&before));
            }
        }
        std::mem::take(&mut self.newborn)
    }
}
