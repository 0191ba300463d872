//! What the game has said of one entity for one seat: a show, a hide or a priority.
//!
//! It is kept by entity and not by slot, since it may be said before the birth commits.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    authority::lives::Slots,
    id::{Entity, Seat},
    world::World,
};

#[derive(Debug)]
pub(super) struct PerEntity<T> {
    by_entity: FxHashMap<Entity, SmallVec<[(Seat, T); 2]>>,
    /// The entities among them whose births have not committed.
    unborn: Vec<Entity>,
}

impl<T> Default for PerEntity<T> {
    fn default() -> Self {
        Self { by_entity: FxHashMap::default(), unborn: Vec::new() }
    }
}

impl<T: Copy> PerEntity<T> {
    pub(super) fn of(&self, entity: Entity) -> &[(Seat, T)] {
        self.by_entity.get(&entity).map_or(&[], |values| values)
    }

    /// Each entity that has a value for this seat, in no order.
    pub(super) fn of_seat(&self, seat: Seat) -> impl Iterator<Item = (Entity, T)> {
        self.by_entity.iter().filter_map(move |(&entity, values)| {
            let &(_, value) = values.iter().find(|(other, _)| *other == seat)?;
            Some((entity, value))
        })
    }

    /// Sets a value, or with `None` takes it away.
    pub(super) fn set(&mut self, seat: Seat, entity: Entity, value: Option<T>, slots: &Slots) {
        let values = self.by_entity.entry(entity).or_default();
        if values.is_empty() && slots.of(entity).is_none() {
            self.unborn.push(entity);
        }
        values.retain(|(other, _)| *other != seat);
        match value {
            Some(value) => values.push((seat, value)),
            None if values.is_empty() => self.remove_entity(entity),
            None => {}
        }
    }

    pub(super) fn remove_seat(&mut self, seat: Seat) {
        self.by_entity.retain(|_, values| {
            values.retain(|(other, _)| *other != seat);
            !values.is_empty()
        });
    }

    pub(super) fn remove_entity(&mut self, entity: Entity) {
        self.by_entity.remove(&entity);
    }

    /// Forgets the entities that are gone without ever having had a slot.
    pub(super) fn forget_unborn(&mut self, world: &World, slots: &Slots) {
        self.unborn.retain(|&entity| {
            if world.lives.holder(entity.index()) != Some(entity) {
                self.by_entity.remove(&entity);
            }
            slots.of(entity).is_none() && self.by_entity.contains_key(&entity)
        });
    }
}
