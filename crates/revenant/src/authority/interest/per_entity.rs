//! What the game has said of one entity for one seat: a show, a hide or a priority.
//!
//! It is kept by entity and not by slot, since it may be said before the birth commits. Until
//! then it follows that birth through replays.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{
    authority::lives::Slots,
    id::{Entity, Seat},
    world::{Births, DroppedCall, LostBirths, OutsideCall, World},
};

#[derive(Debug)]
pub(super) struct PerEntity<T> {
    by_entity: FxHashMap<Entity, SmallVec<[(Seat, T); 2]>>,
    /// The entities among them whose births have not committed.
    unborn: Vec<Entity>,
    /// While a standby is kept up to date: the entities whose values may have changed.
    changed: Option<FxHashSet<Entity>>,
}

impl<T> Default for PerEntity<T> {
    fn default() -> Self {
        Self { by_entity: FxHashMap::default(), unborn: Vec::new(), changed: None }
    }
}

impl<T: Copy> PerEntity<T> {
    pub(super) fn of(&self, entity: Entity) -> &[(Seat, T)] {
        self.by_entity.get(&entity).map_or(&[], |values| values)
    }

    /// The entities that have a value, in no order.
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.by_entity.keys().copied()
    }

    /// Starts or stops noting which entities change.
    pub(super) fn watch(&mut self, is_watched: bool) {
        self.changed = is_watched.then(FxHashSet::default);
    }

    pub(super) fn take_changed(&mut self) -> impl Iterator<Item = Entity> {
        self.changed.iter_mut().flat_map(FxHashSet::drain)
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
        note(&mut self.changed, entity);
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

    /// Sets a value for a birth that has not committed, unless it has one. Returns whether it did.
    pub(super) fn add_unborn(&mut self, seat: Seat, entity: Entity, value: T) -> bool {
        note(&mut self.changed, entity);
        let values = self.by_entity.entry(entity).or_default();
        if values.is_empty() {
            self.unborn.push(entity);
        }
        let is_new = values.iter().all(|(other, _)| *other != seat);
        if is_new {
            values.push((seat, value));
        }
        is_new
    }

    pub(super) fn remove_seat(&mut self, seat: Seat) {
        self.by_entity.retain(|&entity, values| {
            if values.iter().any(|(other, _)| *other == seat) {
                note(&mut self.changed, entity);
            }
            values.retain(|(other, _)| *other != seat);
            !values.is_empty()
        });
    }

    pub(super) fn remove_entity(&mut self, entity: Entity) {
        if self.by_entity.remove(&entity).is_some() {
            note(&mut self.changed, entity);
        }
    }

    /// Moves the values of each birth to the id that it has after the last replay.
    pub(super) fn follow_births(&mut self, births: &Births) {
        // All are taken out before any is put back, since one birth may have taken another's id.
        let mut moved = Vec::new();
        for entity in &mut self.unborn {
            let to = births.follow(*entity);
            if to != *entity {
                moved.extend(self.by_entity.remove(entity).map(|values| (to, values)));
                note(&mut self.changed, *entity);
                note(&mut self.changed, to);
                *entity = to;
            }
        }
        self.by_entity.extend(moved);
    }

    /// Forgets the births that are lost for good. Each that had a value is appended to `dropped`.
    pub(super) fn forget_births(
        &mut self,
        lost: &LostBirths,
        call: OutsideCall,
        dropped: &mut Vec<DroppedCall>,
    ) {
        for entity in &self.unborn {
            if let Some(call) = lost.drops(call, *entity)
                && self.by_entity.remove(entity).is_some()
            {
                dropped.push(call);
            }
        }
    }

    /// Forgets the entities that are gone without ever having had a slot. An undone birth stays, as
    /// a replay may bring it back.
    pub(super) fn forget_unborn(&mut self, world: &World, slots: &Slots) {
        self.unborn.retain(|&entity| {
            if !entity.is_stand_in() && world.lives.holder(entity.index()) != Some(entity) {
                self.by_entity.remove(&entity);
                note(&mut self.changed, entity);
            }
            slots.of(entity).is_none() && self.by_entity.contains_key(&entity)
        });
    }
}

fn note(changed: &mut Option<FxHashSet<Entity>>, entity: Entity) {
    if let Some(changed) = changed
        && !entity.is_stand_in()
    {
        changed.insert(entity);
    }
}
