//! Reflecting one component type from an Owner's view into Bevy.
//!
//! The view trails what has arrived, so a value is looked at from when it changes until the view
//! has come to rest on it. An entity at rest costs nothing.

use std::marker::PhantomData;

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{Change, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{moving::Moving, presence::edit};
use crate::{
    EntityChange, EntityMap, NetId,
    pairing::{Overwrite, Pairing},
    referrers::Referrers,
};

/// One round of reflecting. The maps are up to date with `changes`.
pub(crate) struct Pass<'a> {
    pub(super) view: View<'a>,
    pub(super) net: &'a revenant::World,
    /// The newest frame that anything has arrived of.
    pub(super) newest: f64,
    pub(super) map: &'a EntityMap,
    pub(super) shown: &'a FxHashMap<u32, (NetId, Entity)>,
    pub(super) predicted: &'a [(NetId, Entity)],
    pub(super) changes: &'a [EntityChange],
    pub(super) world: &'a mut World,
    pub(super) queue: &'a mut CommandQueue,
}

pub(crate) trait Reflect: Send + Sync {
    fn reflect(&mut self, pass: &mut Pass<'_>);
}

struct Values<P> {
    moving: Moving,
    /// The entities that were given the component. One that the game put there is left alone.
    given: FxHashSet<Entity>,
    referrers: Referrers<NetId>,
    pairing: PhantomData<fn(P)>,
}

pub(crate) fn reflector<P: Pairing>() -> Box<dyn Reflect> {
    Box::new(Values::<P> {
        moving: Moving::default(),
        given: FxHashSet::default(),
        referrers: Referrers::default(),
        pairing: PhantomData,
    })
}

impl<P: Pairing> Reflect for Values<P> {
    fn reflect(&mut self, pass: &mut Pass<'_>) {
        let mut moving = std::mem::take(&mut self.moving);
        let until = if <P::Net as revenant::Component>::FREQUENT { pass.newest } else { 0.0 };
        let mut look_at = |index: u32| moving.add(index, until);
        for &EntityChange { entity, change } in pass.changes {
            let id = change.entity();
            look_at(id.index());
            self.referrers.of(id).for_each(|holder| look_at(holder.index()));
            if let Change::Released(_) = change {
                self.given.remove(&entity);
                self.referrers.forget(id);
            }
        }
        pass.predicted.iter().for_each(|(id, _)| look_at(id.index()));
        for (first, mask) in pass.net.changed_pages::<P::Net>() {
            moving.add_page(first, mask, until);
        }

        let (shown, time) = (pass.shown, pass.view.time());
        moving.retain(|index, until| {
            let Some(&(id, entity)) = shown.get(&index) else { return false };
            self.write(id, entity, pass) || time <= until || !self.is_newest(id, entity, pass)
        });
        self.moving = moving;
    }
}

impl<P: Pairing> Values<P> {
    /// Gives the entity what the view has, and returns whether that changes anything.
    fn write(&mut self, id: NetId, entity: Entity, pass: &mut Pass<'_>) -> bool {
        self.referrers.forget(id);
        let entity_of = |target| {
            self.referrers.note(id, target);
            pass.map.entity(target)
        };
        let Some(value) = pass.view.get(id).and_then(|value| P::mirror(value, entity_of)) else {
            let was_given = self.given.remove(&entity);
            if was_given {
                let remove = |entity: &mut EntityWorldMut| _ = entity.remove::<P::Bevy>();
                pass.queue.push(move |world: &mut World| edit(world, entity, remove));
            }
            return was_given;
        };
        self.given.insert(entity);
        let Ok(current) = pass.world.get_entity(entity) else { return false };
        if current.get() == Some(&value) {
            return false;
        }
        if let Some(value) =
            <P::Bevy as Component>::Mutability::overwrite(pass.world, entity, value)
        {
            pass.queue.push(move |world: &mut World| edit(world, entity, |e| _ = e.insert(value)));
        }
        true
    }

    /// Whether Bevy has the newest value that has arrived. A view that has run past it comes back.
    fn is_newest(&self, id: NetId, entity: Entity, pass: &Pass<'_>) -> bool {
        if !<P::Net as revenant::Component>::FREQUENT || !self.given.contains(&entity) {
            return true;
        }
        let newest = pass.net.get::<P::Net>(id).cloned();
        let newest = newest.and_then(|value| P::mirror(value, |_| None));
        newest.as_ref() == pass.world.get(entity)
    }
}
