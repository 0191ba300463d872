//! Reflecting one component type from an Owner's view into Bevy.
//!
//! The view trails what has arrived, so a value is looked at from when it changes until the view
//! has come to rest on it. An entity at rest costs nothing. When many move, they are written in the order of
//! Bevy's tables, with no search for each.

use bevy_ecs::{prelude::*, world::CommandQueue};
use revenant::{Change, Redraw, View};
use rustc_hash::FxHashMap;

use super::due::Due;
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

/// Bevy's tables are walked if at least one in this many shown entities is due. Fewer are looked up.
const WALK_FROM_ONE_IN: usize = 8;

type Mutability<P> = <<P as Pairing>::Bevy as Component>::Mutability;

struct Values<P: Pairing> {
    redraw: Redraw<P::Net>,
    tables: <Mutability<P> as Overwrite<P::Bevy>>::Tables,
    given: Given,
    referrers: Referrers<NetId>,

    // Working memory.
    due: Due,
    ids: Vec<NetId>,
}

/// The entities that were given the component, by Bevy's index. One that the game put there is left alone.
#[derive(Default)]
struct Given(Vec<Option<Entity>>);

impl Given {
    #[inline]
    fn insert(&mut self, entity: Entity) {
        let index = entity.index_u32() as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        self.0[index] = Some(entity);
    }

    fn remove(&mut self, entity: Entity) -> bool {
        let held = self.0.get_mut(entity.index_u32() as usize);
        held.and_then(|held| held.take_if(|held| *held == entity)).is_some()
    }
}

pub(crate) fn reflector<P: Pairing>(world: &mut World) -> Box<dyn Reflect> {
    Box::new(Values::<P> {
        redraw: Redraw::default(),
        tables: Mutability::<P>::tables(world),
        given: Given::default(),
        referrers: Referrers::default(),
        due: Due::default(),
        ids: Vec::new(),
    })
}

impl<P: Pairing> Reflect for Values<P> {
    fn reflect(&mut self, pass: &mut Pass<'_>) {
        let mut ids = std::mem::take(&mut self.ids);
        ids.extend(self.redraw.due(pass.view));
        for &EntityChange { entity, change } in pass.changes {
            let id = change.entity();
            ids.extend(self.referrers.of(id));
            if let Change::Released(_) = change {
                self.given.remove(entity);
                self.referrers.forget(id);
            }
        }

        if ids.len() * WALK_FROM_ONE_IN >= pass.shown.len() {
            self.write_in_table_order(&mut ids, pass);
        }
        for id in ids.drain(..) {
            if let Some(&entity) = pass.shown.get(&id) {
                self.write(id, entity, pass);
            }
        }
        self.ids = ids;
    }
}

impl<P: Pairing> Values<P> {
    /// Writes the values that Bevy has a place for already. The other ids stay in `ids`.
    fn write_in_table_order(&mut self, ids: &mut Vec<NetId>, pass: &mut Pass<'_>) {
        let Self { tables, given, referrers, due, .. } = self;
        ids.drain(..).for_each(|id| due.add(id));
        let (view, map) = (pass.view, pass.map);
        Mutability::<P>::overwrite_each(tables, pass.world, |entity, id| {
            // A replay may have given the entity another id than its `Remote` says.
            if map.id(entity) != Some(id) || !due.strike(id) {
                return None;
            }
            let value = Self::drawn(id, view, map, referrers);
            match value {
                Some(_) => given.insert(entity),
                None => ids.push(id),
            }
            value
        });
        due.drain_into(ids);
    }

    #[inline]
    fn drawn(
        id: NetId,
        view: View<'_>,
        map: &EntityMap,
        referrers: &mut Referrers<NetId>,
    ) -> Option<P::Bevy> {
        referrers.forget(id);
        P::mirror(view.get(id)?, |target| {
            referrers.note(id, target);
            map.entity(target)
        })
    }

    /// Gives the entity what the view has.
    fn write(&mut self, id: NetId, entity: Entity, pass: &mut Pass<'_>) {
        let Some(value) = Self::drawn(id, pass.view, pass.map, &mut self.referrers) else {
            if self.given.remove(entity) {
                let remove = |entity: &mut EntityWorldMut| _ = entity.remove::<P::Bevy>();
                pass.queue.push(move |world: &mut World| edit(world, entity, remove));
            }
            return;
        };
        self.given.insert(entity);
        let Ok(current) = pass.world.get_entity(entity) else { return };
        if current.get() != Some(&value)
            && let Some(value) = Mutability::<P>::overwrite(pass.world, entity, value)
        {
            pass.queue.push(move |world: &mut World| edit(world, entity, |e| _ = e.insert(value)));
        }
    }
}
