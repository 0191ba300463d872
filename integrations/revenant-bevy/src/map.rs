//! The two-way map between Bevy's entities and Revenant's ids.

use bevy_ecs::prelude::*;
use rustc_hash::FxHashMap;

use crate::NetId;

/// Which Bevy entity stands for which [`NetId`] in this app. Read it from
/// [`Server::entities`](crate::Server::entities) or [`Client::entities`](crate::Client::entities).
#[derive(Debug, Default)]
pub struct EntityMap {
    /// By Bevy's index, as publishing asks once for every changed value.
    ids: Vec<Option<(Entity, NetId)>>,
    entities: FxHashMap<NetId, Entity>,
}

impl EntityMap {
    /// The id that every machine knows a Bevy entity by.
    #[inline]
    pub fn id(&self, entity: Entity) -> Option<NetId> {
        let (holder, id) = (*self.ids.get(entity.index_u32() as usize)?)?;
        (holder == entity).then_some(id)
    }

    /// The Bevy entity that stands for an id.
    #[inline]
    pub fn entity(&self, id: NetId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// Every pair, in no particular order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, NetId)> {
        self.entities.iter().map(|(&id, &entity)| (entity, id))
    }

    pub(crate) fn insert(&mut self, entity: Entity, id: NetId) {
        let index = entity.index_u32() as usize;
        self.ids.resize(self.ids.len().max(index + 1), None);
        self.ids[index] = Some((entity, id));
        self.entities.insert(id, entity);
    }

    pub(crate) fn remove(&mut self, id: NetId) -> Option<Entity> {
        let entity = self.entities.remove(&id)?;
        // If the game despawned a mirrored entity, another may have its index by now.
        self.ids[entity.index_u32() as usize].take_if(|pair| *pair == (entity, id));
        Some(entity)
    }
}
