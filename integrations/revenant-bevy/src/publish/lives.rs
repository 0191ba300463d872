//! Copying a Bevy world into Revenant's: births first, then values, and deaths last.
//!
//! Revenant despawns an entity's children with it, so those that Bevy has kept must have lost their
//! `ChildOf` by then.

use bevy_ecs::{
    entity_disabling::DefaultQueryFilters,
    prelude::*,
    system::{ReadOnlySystemParam, SystemState},
};

use super::{Publish, publisher, values::Pass};
use crate::{
    BridgeError, ControlledBy, EntityMap, Hidden, InRooms, NetId, Replicate,
    listing::{Copiers, Listing},
};

type Marks = (
    Query<'static, 'static, Entity, Added<Replicate>>,
    Query<'static, 'static, (), With<Replicate>>,
    Removed<Replicate>,
);
pub(crate) type Removed<T> = RemovedComponents<'static, 'static, T>;

/// The state of queries that see disabled entities too, as those are still replicated.
pub(crate) fn watch<P: ReadOnlySystemParam>(world: &mut World) -> SystemState<P> {
    world.resource_scope(|world, _: Mut<DefaultQueryFilters>| SystemState::new(world))
}

/// Lists the entities that may have lost their `T`. Bevy forgets a removal after two updates, so
/// after a longer gap that is every published one.
pub(crate) fn suspects<T: Component>(
    removed: &mut RemovedComponents<'_, '_, T>,
    map: &EntityMap,
    list: &mut Vec<Entity>,
) {
    if removed.messages().is_some_and(|messages| removed.reader().missed_messages(messages) > 0) {
        list.extend(map.iter().map(|(entity, _)| entity));
    }
    list.extend(removed.read());
}

pub(super) struct Lives {
    marks: SystemState<Marks>,
    publishers: Vec<Box<dyn Publish>>,
    /// How many of the app's listed components have been taken up.
    listed: usize,
    has_copied: bool,
    suspects: Vec<Entity>,
    born: Vec<Entity>,
    dead: Vec<(Entity, NetId)>,
}

impl Lives {
    pub(super) fn new(world: &mut World) -> Self {
        let built_in = [
            publisher::<ChildOf>,
            publisher::<ControlledBy>,
            publisher::<Hidden>,
            publisher::<InRooms>,
        ];
        let publishers = built_in.map(|make| make(world)).into();
        let (suspects, born, dead) = Default::default();
        Self { marks: watch(world), publishers, listed: 0, has_copied: false, suspects, born, dead }
    }

    pub(super) fn copy(
        &mut self,
        world: &mut World,
        net: &mut revenant::World,
        map: &mut EntityMap,
        errors: &mut Vec<BridgeError>,
    ) {
        let listed = Listing::<Copiers>::take(world, &mut self.listed, net, errors);
        self.publishers.extend(listed.iter().map(|copiers| (copiers.publisher)(world)));

        let (added, marked, mut removed) = self.marks.get(world).expect("queries are always valid");
        suspects(&mut removed, map, &mut self.suspects);
        // What Bevy removed before the first copy belongs to no entity of this match.
        if !std::mem::replace(&mut self.has_copied, true) {
            self.suspects.clear();
        }
        for entity in self.suspects.drain(..) {
            let has_ended = !marked.contains(entity) || added.contains(entity);
            if let Some(id) = map.id(entity).filter(|_| has_ended) {
                map.remove(id);
                self.dead.push((entity, id));
            }
        }
        for entity in &added {
            // An entity of a resumed match has its id already.
            if map.id(entity).is_some() {
                continue;
            }
            match net.spawn(()) {
                Ok(id) => {
                    map.insert(entity, id);
                    self.born.push(entity);
                }
                Err(cause) => errors.push(BridgeError::NotPublished { entity, cause }),
            }
        }

        let mut pass = Pass { net, map, born: &self.born, dead: &self.dead, errors };
        self.publishers.iter_mut().for_each(|publisher| publisher.publish(world, &mut pass));

        self.born.clear();
        for (_, id) in self.dead.drain(..) {
            net.despawn(id);
        }
    }
}
