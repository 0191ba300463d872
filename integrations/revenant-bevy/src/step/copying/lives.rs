//! Which Bevy entity stands for each simulated id, through births, deaths and rollbacks.
//!
//! An entity whose id has died, or was never born after all, is disabled. It is despawned only once no replay
//! can bring it back.

use bevy_ecs::{prelude::*, system::SystemState};
use revenant::Frame;
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Worlds;
use crate::step::Echo;
use crate::{
    NetId, Predicted, Replicate,
    presence::{self, edit},
    publish::{Removed, suspects, watch},
};

type Marks = (Query<'static, 'static, Entity, Added<Replicate>>, Removed<Replicate>);

pub(crate) struct Lives {
    is_server: bool,
    marks: SystemState<Marks>,
    /// By index, the ids that Bevy's systems simulate.
    simulated: FxHashMap<u32, NetId>,
    /// The entities that are disabled, each with the last frame whose replay could revive it.
    buried: FxHashMap<Entity, Frame>,
    /// On a client, the ids that have been given a Bevy entity here, until the view shows them.
    unannounced: FxHashSet<NetId>,
    /// The newest frame that has been simulated.
    newest: Frame,
}

/// What Bevy has done to the entities that have `Replicate`.
#[derive(Default)]
pub(crate) struct Turnover {
    /// Those that have no id.
    pub(crate) added: Vec<Entity>,
    /// Those that are simulated, and have been despawned or have lost the mark.
    pub(crate) removed: Vec<(Entity, NetId)>,
}

/// An id that Bevy must be given whole.
pub(crate) struct Entered {
    pub(crate) id: NetId,
    /// Whether it was an Echo or unknown until now.
    pub(crate) is_new: bool,
    /// Its entity, if that was disabled until now.
    pub(crate) revived: Option<Entity>,
}

impl Lives {
    pub(crate) fn new(world: &mut World, is_server: bool) -> Self {
        Self {
            is_server,
            marks: watch(world),
            simulated: FxHashMap::default(),
            buried: FxHashMap::default(),
            unannounced: FxHashSet::default(),
            newest: Frame::default(),
        }
    }

    pub(crate) fn note_frame(&mut self, frame: Frame) {
        self.newest = self.newest.max(frame);
    }

    /// Has no entity wait for a frame after `frame`, to which the match has gone back.
    pub(crate) fn forget_from(&mut self, frame: Frame) {
        self.newest = self.newest.min(frame);
        for last in self.buried.values_mut() {
            *last = frame.min(*last);
        }
    }

    pub(crate) fn simulates(&self, id: NetId) -> bool {
        self.simulated.get(&id.index()) == Some(&id)
    }

    pub(crate) fn is_unannounced(&self, id: NetId) -> bool {
        self.unannounced.contains(&id)
    }

    /// Takes the ids that the view has come to show.
    pub(crate) fn take_announced(&mut self, is_shown: impl Fn(NetId) -> bool) -> Vec<NetId> {
        self.unannounced.extract_if(|&id| is_shown(id)).collect()
    }

    pub(crate) fn take_turnover(&mut self, worlds: &Worlds<'_>) -> Turnover {
        let (added, mut removed) = self.marks.get(worlds.bevy).expect("queries are always valid");
        let mut lost: Vec<Entity> = Vec::new();
        suspects(&mut removed, worlds.map, &mut lost);
        lost.retain(|&entity| worlds.bevy.get::<Replicate>(entity).is_none());
        let lost = lost.into_iter().filter_map(|entity| Some((entity, worlds.map.id(entity)?)));
        Turnover {
            added: added.iter().filter(|&entity| worlds.map.id(entity).is_none()).collect(),
            removed: lost.filter(|&(_, id)| self.simulated.get(&id.index()) == Some(&id)).collect(),
        }
    }

    /// Has an entity stand for a simulated id, in place of any other, and for no other id.
    pub(crate) fn bind(&mut self, entity: Entity, id: NetId, worlds: &mut Worlds<'_>) {
        self.simulated.insert(id.index(), id);
        self.buried.remove(&entity);
        if worlds.map.entity(id) == Some(entity) {
            return;
        }
        for taken in worlds.map.id(entity).into_iter().chain([id]) {
            worlds.map.remove(taken);
            self.unannounced.remove(&taken);
        }
        worlds.map.insert(entity, id);
        if !self.is_server {
            self.unannounced.insert(id);
        }
    }

    /// Parts an id from its entity. If the id lives on or is revived, it gets another.
    pub(crate) fn unbind(&mut self, id: NetId, worlds: &mut Worlds<'_>) {
        self.simulated.remove(&id.index());
        self.unannounced.remove(&id);
        worlds.map.remove(id);
    }

    /// Follows the history at some indexes. Adds the ids that are no longer simulated to `left`.
    pub(crate) fn follow(
        &mut self,
        indexes: &[u32],
        worlds: &mut Worlds<'_>,
        left: &mut Vec<NetId>,
    ) -> Vec<Entered> {
        let mut entered: Vec<Entered> = Vec::new();
        for &index in indexes {
            let now = worlds
                .net
                .entity_at(index)
                .filter(|&id| worlds.net.is_simulated(id) && !id.is_construct());
            if let Some(&before) = self.simulated.get(&index).filter(|&&before| Some(before) != now)
            {
                self.leave(before, worlds);
                left.push(before);
            }
            entered.extend(now.map(|id| self.enter(id, worlds)));
        }
        entered
    }

    fn leave(&mut self, id: NetId, worlds: &mut Worlds<'_>) {
        self.simulated.remove(&id.index());
        let Some(entity) = worlds.map.entity(id) else { return };
        if worlds.net.is_alive(id) {
            self.make_echo(entity, worlds.bevy);
        } else {
            self.bury(entity, worlds.bevy);
        }
    }

    pub(crate) fn make_echo(&mut self, entity: Entity, world: &mut World) {
        self.buried.remove(&entity);
        edit(world, entity, |entity| _ = entity.insert(Echo).remove::<(Predicted, Replicate)>());
        presence::show(world, entity);
    }

    pub(crate) fn bury(&mut self, entity: Entity, world: &mut World) {
        presence::withdraw(world, entity);
        self.buried.insert(entity, self.newest + 1);
    }

    fn enter(&mut self, id: NetId, worlds: &mut Worlds<'_>) -> Entered {
        let known = worlds.map.entity(id).filter(|&entity| worlds.bevy.get_entity(entity).is_ok());
        let entity = known.unwrap_or_else(|| worlds.bevy.spawn_empty().id());
        let revived = self.buried.contains_key(&entity).then_some(entity);
        self.bind(entity, id, worlds);
        let is_new = worlds.bevy.get::<Replicate>(entity).is_none();
        if !self.is_server && worlds.bevy.get::<Predicted>(entity).is_none() {
            edit(worlds.bevy, entity, |entity| _ = entity.insert(Predicted).remove::<Echo>());
        }
        if is_new {
            edit(worlds.bevy, entity, |entity| _ = entity.insert(Replicate));
        }
        presence::show(worlds.bevy, entity);
        Entered { id, is_new, revived }
    }

    /// Despawns what no replay can revive. On a client, the mirror does that for what the view has shown.
    pub(crate) fn release_before(&mut self, horizon: Frame, worlds: &mut Worlds<'_>) {
        for (entity, _) in Vec::from_iter(self.buried.extract_if(|_, last| *last < horizon)) {
            let id = worlds.map.id(entity);
            if self.is_server || id.is_none_or(|id| self.unannounced.remove(&id)) {
                id.and_then(|id| worlds.map.remove(id));
                presence::despawn(worlds.bevy, entity);
            }
        }
    }
}
