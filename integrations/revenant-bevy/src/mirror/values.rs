//! Reflecting one component type from an Owner's view into Bevy.
//!
//! The view trails what has arrived, so a value is looked at from when it changes until the view
//! has come to rest on it. An entity at rest costs nothing.

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{Change, Redraw, View};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    EntityChange, EntityMap, NetId,
    pairing::{Overwrite, Pairing},
    presence::edit,
    referrers::Referrers,
};

/// One round of reflecting. The maps are up to date with `changes`.
pub(crate) struct Pass<'a> {
    pub(super) view: View<'a>,
    pub(super) map: &'a EntityMap,
    pub(super) shown: &'a FxHashMap<NetId, Entity>,
    pub(super) changes: &'a [EntityChange],
    pub(super) world: &'a mut World,
    pub(super) queue: &'a mut CommandQueue,
}

pub(crate) trait Reflect: Send + Sync {
    fn reflect(&mut self, pass: &mut Pass<'_>);
}

struct Values<P: Pairing> {
    redraw: Redraw<P::Net>,
    /// The entities that were given the component. One that the game put there is left alone.
    given: FxHashSet<Entity>,
    referrers: Referrers<NetId>,
    /// Working memory.
    due: Vec<NetId>,
}

pub(crate) fn reflector<P: Pairing>() -> Box<dyn Reflect> {
    Box::new(Values::<P> {
        redraw: Redraw::default(),
        given: FxHashSet::default(),
        referrers: Referrers::default(),
        due: Vec::new(),
    })
}

impl<P: Pairing> Reflect for Values<P> {
    fn reflect(&mut self, pass: &mut Pass<'_>) {
        self.due.extend(self.redraw.due(pass.view));
        for &EntityChange { entity, change } in pass.changes {
            let id = change.entity();
            self.due.extend(self.referrers.of(id));
            if let Change::Released(_) = change {
                self.given.remove(&entity);
                self.referrers.forget(id);
            }
        }

        let mut due = std::mem::take(&mut self.due);
        for id in due.drain(..) {
            if let Some(&entity) = pass.shown.get(&id) {
                self.write(id, entity, pass);
            }
        }
        self.due = due;
    }
}

impl<P: Pairing> Values<P> {
    /// Gives the entity what the view has.
    fn write(&mut self, id: NetId, entity: Entity, pass: &mut Pass<'_>) {
        self.referrers.forget(id);
        let entity_of = |target| {
            self.referrers.note(id, target);
            pass.map.entity(target)
        };
        let Some(value) = pass.view.get(id).and_then(|value| P::mirror(value, entity_of)) else {
            if self.given.remove(&entity) {
                let remove = |entity: &mut EntityWorldMut| _ = entity.remove::<P::Bevy>();
                pass.queue.push(move |world: &mut World| edit(world, entity, remove));
            }
            return;
        };
        self.given.insert(entity);
        let Ok(current) = pass.world.get_entity(entity) else { return };
        if current.get() != Some(&value)
            && let Some(value) =
                <P::Bevy as Component>::Mutability::overwrite(pass.world, entity, value)
        {
            pass.queue.push(move |world: &mut World| edit(world, entity, |e| _ = e.insert(value)));
        }
    }
}
