//! Which flecs entities are simulated, through births, deaths and rollbacks.
//!
//! An entity that has died, or was never born after all, is disabled. It is deleted only once no
//! replay can bring it back.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use flecs_ecs::prelude::*;
use revenant::{Entity as Id, Frame, View};

use super::drafts::restore_local_name;
use crate::{
    Error, bridge::Bridge, error::FirstError, ids::networked, mirror::Stepped, tags::Simulated,
};

#[derive(Default)]
pub(super) struct Lives {
    /// By index.
    simulated: BTreeMap<u32, Id>,
    /// Simulated in Revenant's world, but a local entity has the index.
    blocked: BTreeSet<u32>,
    buried: BTreeMap<Id, Grave>,
    /// The spawns of the frames that have not committed.
    births: BTreeMap<Id, Birth>,
    /// The entities that have been made here, until a view shows them. On the server, that is all.
    unannounced: BTreeSet<Id>,
    /// The ids that have stopped being simulated in this update.
    left: Vec<Id>,
    /// The first frame that has never been simulated.
    unsimulated: Frame,
}

struct Grave {
    /// The last frame whose replay could revive the entity.
    until: Frame,
    /// A replayed draft may want the name, so the entity goes without it meanwhile.
    name: Option<String>,
}

/// What a spawn has in common with its replay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Birth {
    pub(super) frame: Frame,
    pub(super) kind: u16,
}

impl Lives {
    /// Notes that a frame is simulated, and returns whether it has been before.
    pub(super) fn begin_frame(&mut self, frame: Frame) -> bool {
        let is_replay = frame < self.unsimulated;
        self.unsimulated = self.unsimulated.max(frame + 1);
        is_replay
    }

    /// Takes no frame for one that has been simulated, as another match begins.
    pub(super) fn forget_frames(&mut self) {
        self.unsimulated = Frame::default();
        self.births.clear();
        self.buried.values_mut().for_each(|grave| grave.until = Frame::default());
    }

    pub(super) fn simulates(&self, id: Id) -> bool {
        self.simulated.get(&id.index()) == Some(&id)
    }

    pub(super) fn indexes(&self) -> impl Iterator<Item = u32> {
        self.simulated.keys().copied()
    }

    /// Follows the history at some indexes. Returns the ids that flecs must be given whole.
    pub(super) fn follow(
        &mut self,
        bridge: &Bridge,
        net: &revenant::World,
        mut indexes: Vec<u32>,
        errors: &mut FirstError,
    ) -> Vec<Id> {
        let was_blocked = mem::take(&mut self.blocked);
        indexes.extend(&was_blocked);
        indexes.sort_unstable();
        indexes.dedup();
        let holder = bridge.singletons.holder(net);
        let is_simulated =
            |&id: &Id| net.is_simulated(id) && !id.is_construct() && Some(id) != holder;
        let mut entered = Vec::new();
        for index in indexes {
            let now = net.entity_at(index).filter(is_simulated);
            if let Some(&before) = self.simulated.get(&index).filter(|&&before| Some(before) != now)
            {
                self.leave(bridge, before, net.is_alive(before));
            }
            let Some(id) = now else { continue };
            match self.enter(bridge, id) {
                Ok(()) => entered.push(id),
                Err(error) => {
                    self.blocked.insert(index);
                    if !was_blocked.contains(&index) {
                        errors.note(Err(error));
                    }
                }
            }
        }
        entered
    }

    /// Readies the entity for a spawn. Returns whether it is new, and not that of a replayed birth.
    pub(super) fn give_birth(&mut self, bridge: &Bridge, id: Id, birth: Birth) -> bool {
        if self.births.insert(id, birth).is_some_and(|earlier| earlier != birth) {
            // The id has gone to another spawn, which must inherit nothing.
            self.buried.remove(&id);
            bridge.delete(id);
        }
        let is_new = networked(&bridge.world, id).is_none();
        // An index that is taken is reported when the history is followed.
        self.enter(bridge, id).is_ok() && is_new
    }

    fn enter(&mut self, bridge: &Bridge, id: Id) -> Result<(), Error> {
        let is_new = networked(&bridge.world, id).is_none();
        let entity = bridge.claim(id, &mut Vec::new())?;
        if is_new {
            self.unannounced.insert(id);
        }
        self.simulated.insert(id.index(), id);
        self.unbury(entity, id);
        entity.add(Simulated::id());
        Ok(())
    }

    fn leave(&mut self, bridge: &Bridge, id: Id, is_alive: bool) {
        self.simulated.remove(&id.index());
        self.left.push(id);
        if let Some(entity) = networked(&bridge.world, id) {
            entity.remove(Simulated::id());
        }
        if !is_alive {
            self.bury(bridge, id);
        }
    }

    fn bury(&mut self, bridge: &Bridge, id: Id) {
        let grave = self.buried.entry(id).or_insert(Grave { until: self.unsimulated, name: None });
        let Some(entity) = networked(&bridge.world, id) else { return };
        entity.add(flecs::Disabled::ID);
        if let Some(name) = entity.get_name() {
            grave.name = Some(name);
            entity.remove_name();
        }
        // flecs would remove these as the entity is deleted, which is in no particular frame.
        bridge.unlink(entity.id());
    }

    fn unbury(&mut self, entity: EntityView<'_>, id: Id) {
        if let Some(name) = self.buried.remove(&id).and_then(|grave| grave.name) {
            restore_local_name(entity, &name);
        }
    }

    /// On a client, gives the mirror the entities that the step has let go, and tells it which are the step's.
    pub(super) fn hand_over(&mut self, bridge: &Bridge, view: View<'_>) -> Stepped {
        let mut returned = mem::take(&mut self.left);
        returned.extend(self.buried.keys().filter(|&&id| view.contains(id)));
        returned.retain(|&id| !self.simulates(id));
        for &id in &returned {
            match networked(&bridge.world, id) {
                Some(entity) if view.contains(id) => self.unbury(entity, id),
                _ => self.bury(bridge, id),
            }
        }
        let unannounced = self.unannounced.clone();
        self.unannounced.retain(|&id| !view.contains(id));
        let simulated = self.simulated.values().copied().collect();
        Stepped { unannounced, simulated, returned, ..Stepped::default() }
    }

    /// On a client, takes in the entities that the mirror has made anew, for births that the server
    /// has put in place of the predicted ones.
    pub(super) fn mark_replaced(&mut self, bridge: &Bridge) {
        for &id in self.simulated.values() {
            if let Some(entity) =
                networked(&bridge.world, id).filter(|entity| !entity.has(Simulated::id()))
            {
                self.births.remove(&id);
                entity.add(Simulated::id());
            }
        }
    }

    /// Ends an update, and deletes what no replay can revive. The mirror deletes what a view has shown.
    pub(super) fn commit_before(&mut self, bridge: &Bridge, horizon: Frame) {
        self.left.clear();
        self.births.retain(|_, birth| birth.frame >= horizon);
        for (id, _) in self.buried.extract_if(.., |_, grave| grave.until < horizon) {
            if self.unannounced.remove(&id) {
                bridge.delete(id);
            }
        }
    }
}
