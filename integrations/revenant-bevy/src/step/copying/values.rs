//! One component type, crossing between Bevy's world and Revenant's history.

use std::{any::Any, marker::PhantomData};

use bevy_ecs::{change_detection::Tick, component::ComponentId, prelude::*, system::SystemState};
use revenant::{
    Net, View,
    schema::{Hints, to_bytes},
};
use rustc_hash::FxHashMap;

use crate::step::Echo;
use crate::{
    BridgeError, EntityMap, NetId, Replicate,
    pairing::{Overwrite, Pairing},
    presence::edit,
    publish::{Removed, suspects, watch},
};

/// A value of some listed type.
pub(crate) type Saved = Box<dyn Any + Send + Sync>;

/// Both worlds, and what ties them.
pub(crate) struct Worlds<'a> {
    pub(crate) bevy: &'a mut World,
    pub(crate) net: &'a mut revenant::World,
    pub(crate) map: &'a mut EntityMap,
    pub(crate) errors: &'a mut Vec<BridgeError>,
}

pub(crate) trait Cross: Send + Sync {
    fn id(&self) -> ComponentId;

    /// The name that every machine knows it by, if it is sent.
    fn sent_name(&self) -> Option<&str>;

    /// Whether saves and recordings have it.
    fn has_encoding(&self) -> bool;

    /// Copies what Bevy has changed into the history.
    fn capture(&mut self, worlds: &mut Worlds<'_>);

    /// Has the next capture copy these entities' values, whether or not Bevy counts them as changed.
    fn owe(&mut self, entities: &[Entity]);

    /// Has the next restore undo what Bevy has changed.
    fn revert(&mut self, worlds: &mut Worlds<'_>);

    /// Gives Bevy what the history has changed, and all that it has of `entered`. Where the history has no value
    /// and `is_new` holds of the entity, it takes Bevy's unless that is sent.
    fn restore(
        &mut self,
        worlds: &mut Worlds<'_>,
        entered: &[NetId],
        is_new: &dyn Fn(NetId) -> bool,
    );

    /// Passes over the changes that have been made to Echoes so far.
    fn watch_echoes(&mut self, world: &World);

    /// Undoes those that have been made since.
    fn mend_echoes(&mut self, world: &mut World, view: View<'_>, map: &EntityMap);

    /// An entity's value as it would be sent.
    fn encode(&self, entity: Entity, worlds: &Worlds<'_>) -> Option<Vec<u8>>;

    fn save(&self, world: &World, entity: Entity, map: &EntityMap) -> Option<Saved>;

    fn put_back(&self, world: &mut World, entity: Entity, saved: Option<&Saved>, map: &EntityMap);
}

/// How a Bevy component is kept in the history. `None` means that the other side goes without it.
trait Form: 'static {
    type Bevy: Component<Mutability: Overwrite<Self::Bevy>>;
    type Net: revenant::Component + Clone;

    fn export(value: &Self::Bevy, id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<Self::Net>;

    fn import(value: Self::Net, map: &EntityMap) -> Option<Self::Bevy>;

    /// It may say no for equal values.
    fn is_same(a: &Self::Bevy, b: &Self::Bevy) -> bool;
}

impl<P: Pairing> Form for P {
    type Bevy = P::Bevy;
    type Net = P::Net;

    fn export(value: &P::Bevy, id_of: impl FnMut(Entity) -> Option<NetId>) -> Option<P::Net> {
        P::publish(value, id_of)
    }

    fn import(value: P::Net, map: &EntityMap) -> Option<P::Bevy> {
        P::mirror(value, |id| map.entity(id))
    }

    fn is_same(a: &P::Bevy, b: &P::Bevy) -> bool {
        a == b
    }
}

/// A Bevy component that only rolls back.
#[derive(revenant::Component, Clone)]
#[net(unsent)]
pub(crate) struct Kept<T: Clone>(T);

struct AsItIs<T>(PhantomData<T>);

impl<T: Component<Mutability: Overwrite<T>> + Clone> Form for AsItIs<T> {
    type Bevy = T;
    type Net = Kept<T>;

    fn export(value: &T, _: impl FnMut(Entity) -> Option<NetId>) -> Option<Kept<T>> {
        Some(Kept(value.clone()))
    }

    fn import(value: Kept<T>, _: &EntityMap) -> Option<T> {
        Some(value.0)
    }

    fn is_same(_: &T, _: &T) -> bool {
        false
    }
}

/// The entities with `M` whose `B` was written or removed.
type Changes<B, M> =
    (Query<'static, 'static, (Entity, Ref<'static, B>), (Changed<B>, With<M>)>, Removed<B>);

struct Values<F: Form> {
    id: ComponentId,
    sent_name: Option<String>,
    simulated: SystemState<Changes<F::Bevy, Replicate>>,
    echoes: SystemState<Changes<F::Bevy, Echo>>,
    /// When each value was restored since the last capture. Bevy counts that as a change.
    restored: FxHashMap<Entity, Tick>,
    owed: Vec<Entity>,

    // Working memory.
    entities: Vec<Entity>,
    ids: Vec<NetId>,
}

/// A component that is sent, or with `IS_SENT` false one that is only saved, or tells the server what to send.
pub(crate) fn paired_component<P: Pairing, const IS_SENT: bool>(
    world: &mut World,
) -> Box<dyn Cross> {
    Values::<P>::boxed(world, IS_SENT)
}

pub(crate) fn kept_component<T: Component<Mutability: Overwrite<T>> + Clone>(
    world: &mut World,
) -> Box<dyn Cross> {
    Values::<AsItIs<T>>::boxed(world, false)
}

impl<F: Form> Values<F> {
    fn boxed(world: &mut World, is_sent: bool) -> Box<dyn Cross> {
        Box::new(Self {
            id: world.register_component::<F::Bevy>(),
            sent_name: is_sent.then(|| F::Net::shape(Hints::NONE).name()),
            simulated: watch(world),
            echoes: watch(world),
            restored: FxHashMap::default(),
            owed: Vec::new(),
            entities: Vec::new(),
            ids: Vec::new(),
        })
    }

    /// Takes the simulated entities that Bevy has changed the value of, or may have.
    fn take_changed(&mut self, world: &World, map: &EntityMap) -> Vec<Entity> {
        let mut entities = std::mem::take(&mut self.entities);
        let (changed, mut removed) = self.simulated.get(world).expect("queries are always valid");
        suspects(&mut removed, map, &mut entities);
        entities.retain(|&entity| world.get::<F::Bevy>(entity).is_none());
        let is_restored = |entity: Entity, tick: Tick| self.restored.get(&entity) == Some(&tick);
        let changed =
            changed.iter().filter(|(entity, value)| !is_restored(*entity, value.last_changed()));
        entities.extend(changed.map(|(entity, _)| entity));
        self.restored.clear();
        entities.append(&mut self.owed);
        entities
    }

    /// A reference to the dead is none, whether or not Bevy still has the entity. That depends on the horizon.
    fn export(value: &F::Bevy, worlds: &Worlds<'_>) -> Option<F::Net> {
        let mut value =
            F::export(value, |entity| worlds.map.id(entity).filter(|&id| worlds.net.is_alive(id)))?;
        value.visit_references(&mut |id| {
            if !worlds.net.is_alive(*id) {
                *id = NetId::NONE;
            }
        });
        Some(value)
    }

    fn capture_one(entity: Entity, id: NetId, worlds: &mut Worlds<'_>) {
        let current = worlds.bevy.get::<F::Bevy>(entity);
        let Some((current, value)) =
            current.and_then(|current| Some((current, Self::export(current, worlds)?)))
        else {
            worlds.net.remove::<F::Net>(id);
            return;
        };
        let held =
            worlds.net.get::<F::Net>(id).filter(|_| !<F::Net as revenant::Component>::UNSENT);
        let is_equal = |held: &F::Net| {
            F::import(held.clone(), worlds.map).is_some_and(|held| F::is_same(&held, current))
        };
        if held.is_some_and(|held| is_equal(held) && has_same_bits(held.clone(), value.clone())) {
            return;
        }
        if let Err(cause) = worlds.net.insert(id, value) {
            worlds.errors.push(BridgeError::NotPublished { entity, cause });
        }
    }

    fn restore_one(&mut self, entity: Entity, id: NetId, worlds: &mut Worlds<'_>) {
        let value = worlds.net.get::<F::Net>(id).cloned();
        if Self::write(worlds.bevy, entity, value, worlds.map) {
            self.restored.insert(entity, worlds.bevy.change_tick());
        }
    }

    /// Whether `current` would come back from the history as `value`. It may hold more than the history does.
    fn is_kept_as(current: &F::Bevy, value: &F::Bevy, map: &EntityMap) -> bool {
        if <F::Net as revenant::Component>::UNSENT {
            return false;
        }
        let export = |value: &F::Bevy| F::export(value, |entity| map.id(entity));
        let Some(exported) = export(current) else { return false };
        let is_equal = F::is_same(current, value)
            || F::import(exported.clone(), map).is_some_and(|kept| F::is_same(&kept, value));
        is_equal && export(value).is_some_and(|value| has_same_bits(exported, value))
    }

    /// Returns whether it has written a value.
    fn write(world: &mut World, entity: Entity, value: Option<F::Net>, map: &EntityMap) -> bool {
        let current = world.get::<F::Bevy>(entity);
        let Some(value) = value.and_then(|value| F::import(value, map)) else {
            // One that cannot be exported, such as a parent that is local, is the app's own.
            if current.is_some_and(|current| F::export(current, |entity| map.id(entity)).is_some())
            {
                edit(world, entity, |entity| _ = entity.remove::<F::Bevy>());
            }
            return false;
        };
        if current.is_some_and(|current| Self::is_kept_as(current, &value, map)) {
            return false;
        }
        if let Some(value) = <F::Bevy as Component>::Mutability::overwrite(world, entity, value) {
            edit(world, entity, |entity| _ = entity.insert(value));
        }
        true
    }
}

impl<F: Form> Cross for Values<F> {
    fn id(&self) -> ComponentId {
        self.id
    }

    fn sent_name(&self) -> Option<&str> {
        self.sent_name.as_deref()
    }

    fn has_encoding(&self) -> bool {
        !<F::Net as revenant::Component>::UNSENT
    }

    fn capture(&mut self, worlds: &mut Worlds<'_>) {
        // What has changed in the history meanwhile stays stale.
        worlds.net.take_stale::<F::Net>(&mut self.ids);
        let mut changed = self.take_changed(worlds.bevy, worlds.map);
        for entity in changed.drain(..) {
            if let Some(id) = worlds.simulated_id(entity) {
                Self::capture_one(entity, id, worlds);
            }
        }
        self.entities = changed;
        worlds.net.forget_stale::<F::Net>();
    }

    fn owe(&mut self, entities: &[Entity]) {
        self.owed.extend(entities);
    }

    fn revert(&mut self, worlds: &mut Worlds<'_>) {
        let mut changed = self.take_changed(worlds.bevy, worlds.map);
        self.ids.extend(changed.drain(..).filter_map(|entity| worlds.map.id(entity)));
        self.entities = changed;
    }

    fn restore(
        &mut self,
        worlds: &mut Worlds<'_>,
        entered: &[NetId],
        is_new: &dyn Fn(NetId) -> bool,
    ) {
        let mut ids = std::mem::take(&mut self.ids);
        worlds.net.take_stale::<F::Net>(&mut ids);
        ids.extend(entered);
        for id in ids.drain(..) {
            let Some(entity) = worlds.map.entity(id).filter(|_| worlds.net.is_simulated(id)) else {
                continue;
            };
            if self.sent_name.is_none() && !worlds.net.has::<F::Net>(id) && is_new(id) {
                Self::capture_one(entity, id, worlds);
            } else {
                self.restore_one(entity, id, worlds);
            }
        }
        self.ids = ids;
    }

    fn watch_echoes(&mut self, world: &World) {
        let (_, mut removed) = self.echoes.get(world).expect("queries are always valid");
        removed.clear();
    }

    fn mend_echoes(&mut self, world: &mut World, view: View<'_>, map: &EntityMap) {
        let (changed, mut removed) = self.echoes.get(world).expect("queries are always valid");
        self.entities.extend(removed.read().filter(|&entity| world.get::<Echo>(entity).is_some()));
        self.entities.extend(changed.iter().map(|(entity, _)| entity));
        for entity in self.entities.drain(..) {
            if let Some(id) = map.id(entity).filter(|&id| view.contains(id)) {
                Self::write(world, entity, view.get(id), map);
            }
        }
    }

    fn encode(&self, entity: Entity, worlds: &Worlds<'_>) -> Option<Vec<u8>> {
        to_bytes(&Self::export(worlds.bevy.get(entity)?, worlds)?).ok()
    }

    fn save(&self, world: &World, entity: Entity, map: &EntityMap) -> Option<Saved> {
        Some(Box::new(F::export(world.get(entity)?, |entity| map.id(entity))?))
    }

    fn put_back(&self, world: &mut World, entity: Entity, saved: Option<&Saved>, map: &EntityMap) {
        Self::write(world, entity, saved.and_then(|saved| saved.downcast_ref()).cloned(), map);
    }
}

/// Whether two equal values are the same to the bit, apart from their references. Zero and minus zero are not, and a
/// frame that ran with the one must not be replayed with the other.
fn has_same_bits<T: Net>(a: T, b: T) -> bool {
    let bytes = |mut value: T| {
        value.visit_references(&mut |id| *id = NetId::NONE);
        to_bytes(&value).ok()
    };
    bytes(a) == bytes(b)
}

impl Worlds<'_> {
    /// The id of an entity that is still in Bevy's world, and that this side simulates.
    pub(crate) fn simulated_id(&self, entity: Entity) -> Option<NetId> {
        self.map
            .id(entity)
            .filter(|&id| self.net.is_simulated(id) && self.bevy.get_entity(entity).is_ok())
    }
}
