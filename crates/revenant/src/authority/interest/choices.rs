//! Explicit shows and hides. They are kept by entity, since one may come before its slot does.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{authority::slots::Slots, id::Entity, world::World};

#[derive(Debug, Default)]
pub(super) struct Choices {
    /// Each seat that has been chosen for, and whether it sees the entity.
    by_entity: FxHashMap<Entity, SmallVec<[(u16, bool); 4]>>,
    /// The entities among them whose births have not committed.
    unborn: Vec<Entity>,
}

impl Choices {
    pub(super) fn of(&self, entity: Entity) -> &[(u16, bool)] {
        self.by_entity.get(&entity).map_or(&[], |choices| choices)
    }

    pub(super) fn set(&mut self, seat: u16, entity: Entity, visible: Option<bool>, born: bool) {
        let choices = self.by_entity.entry(entity).or_default();
        self.unborn.extend((!born && choices.is_empty()).then_some(entity));
        choices.retain(|(chosen, _)| *chosen != seat);
        choices.extend(visible.map(|visible| (seat, visible)));
        if choices.is_empty() {
            self.by_entity.remove(&entity);
        }
    }

    pub(super) fn remove_seat(&mut self, seat: u16) {
        self.by_entity.retain(|_, choices| {
            choices.retain(|(chosen, _)| *chosen != seat);
            !choices.is_empty()
        });
    }

    pub(super) fn remove_entity(&mut self, entity: Entity) {
        self.by_entity.remove(&entity);
    }

    /// Forgets the entities whose births a rollback has undone.
    pub(super) fn forget_unborn(&mut self, world: &World, slots: &Slots) {
        self.unborn.retain(|&entity| {
            let exists = world.lives.holder(entity.index()) == Some(entity);
            if !exists {
                self.by_entity.remove(&entity);
            }
            exists && slots.of(entity).is_none() && self.by_entity.contains_key(&entity)
        });
    }
}
