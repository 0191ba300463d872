//! Copying the changes of one component type from Bevy into Revenant.

use bevy_ecs::{prelude::*, system::SystemState};
use revenant::Net;

use super::lives::{Removed, suspects, watch};
use crate::{BridgeError, EntityMap, NetId, Replicate, pairing::Pairing, referrers::Referrers};

/// One round of copying. The map has the newborn already, and no longer the dead.
pub(crate) struct Pass<'a> {
    pub(super) net: &'a mut revenant::World,
    pub(super) map: &'a EntityMap,
    pub(super) born: &'a [Entity],
    pub(super) dead: &'a [(Entity, NetId)],
    pub(super) errors: &'a mut Vec<BridgeError>,
}

pub(crate) trait Publish: Send + Sync {
    fn publish(&mut self, world: &World, pass: &mut Pass<'_>);
}

type Watched<B> = (
    Query<'static, 'static, (Entity, &'static B), (Changed<B>, With<Replicate>)>,
    Query<'static, 'static, Ref<'static, B>, With<Replicate>>,
    Removed<B>,
);

struct Values<P: Pairing> {
    watched: SystemState<Watched<P::Bevy>>,
    referrers: Referrers<Entity>,
    /// Entities whose value, or lack of one, is owed though Bevy may not count it as changed.
    owed: Vec<Entity>,
}

pub(crate) fn publisher<P: Pairing>(world: &mut World) -> Box<dyn Publish> {
    let (watched, referrers) = (watch(world), Referrers::default());
    Box::new(Values::<P> { watched, referrers, owed: Vec::new() })
}

impl<P: Pairing> Publish for Values<P> {
    fn publish(&mut self, world: &World, pass: &mut Pass<'_>) {
        let Self { watched, referrers, owed } = self;
        let (changed, all, mut removed) = watched.get(world).expect("queries are always valid");
        let map = pass.map;

        suspects(&mut removed, map, owed);
        for entity in owed.drain(..) {
            if let Some(id) = map.id(entity).filter(|_| !all.contains(entity)) {
                referrers.forget(entity);
                pass.net.remove::<P::Net>(id);
            }
        }
        pass.dead.iter().for_each(|&(entity, _)| referrers.forget(entity));
        if all.is_empty() {
            return;
        }
        let dead = pass.dead.iter().map(|(entity, _)| entity);
        owed.extend(dead.chain(pass.born).flat_map(|&target| referrers.of(target)));
        owed.extend(pass.born);

        // A type with lanes holds no reference, and is over no limit. So a batch fails only if the
        // game has despawned an entity in Revenant's world, and the slow way then says which.
        let batch = changed
            .iter()
            .filter_map(|(entity, value)| Some((map.id(entity)?, P::publish(value, |_| None)?)));
        if P::Net::LANES.is_none() || pass.net.insert_batch(batch).is_err() {
            changed.iter().for_each(|(entity, value)| put::<P>(entity, value, referrers, pass));
        }
        for entity in owed.drain(..) {
            if let Some(value) = all.get(entity).ok().filter(|value| !value.is_changed()) {
                put::<P>(entity, &value, referrers, pass);
            }
        }
    }
}

fn put<P: Pairing>(
    entity: Entity,
    value: &P::Bevy,
    referrers: &mut Referrers<Entity>,
    pass: &mut Pass<'_>,
) {
    let Some(id) = pass.map.id(entity) else { return };
    referrers.forget(entity);
    let id_of = |target| {
        referrers.note(entity, target);
        pass.map.id(target)
    };
    let Some(value) = P::publish(value, id_of) else {
        pass.net.remove::<P::Net>(id);
        return;
    };
    if let Err(cause) = pass.net.insert(id, value) {
        pass.errors.push(BridgeError::NotPublished { entity, cause });
    }
}
