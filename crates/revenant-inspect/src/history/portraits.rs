//! What living entities look like. On a good link the Authority drops an entity's values in the
//! update that it dies in, so this is all that can then say what died.

use std::collections::HashMap;

use revenant::{ControlledBy, Entity, OwnerId, Resident, World};

use crate::{
    drawing::{Mark, Source},
    hints::Hints,
};

/// Of a larger world, only the first so many and the selected one are remembered.
const PORTRAITS_MAX: usize = 4096;
/// A portrait is made again once in this many answers, since labels and components change.
const RENEWAL_ANSWERS: u32 = 32;
const NEW_PER_ANSWER_MAX: usize = 256;

/// An entity in a few words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Portrait {
    pub(crate) label: Option<String>,
    pub(crate) components: Vec<String>,
    pub(crate) controller: Option<OwnerId>,
}

impl Portrait {
    pub(crate) fn of(world: &World, resident: Resident<'_>, hints: &Hints) -> Self {
        let mark = hints.draw(Source::World(world).subject(resident.id()));
        Self {
            label: mark.and_then(Mark::into_label).filter(|label| !label.is_empty()),
            components: resident.component_names().map(str::to_owned).collect(),
            controller: resident.get::<ControlledBy>().map(OwnerId::from),
        }
    }

    /// As a row of the page has it: the label, and then the components.
    pub(crate) fn text(&self) -> String {
        let components = self.components.join(", ");
        match &self.label {
            Some(label) => format!("{label}: {components}"),
            None => components,
        }
    }
}

#[derive(Default)]
pub(super) struct Portraits {
    by_entity: HashMap<Entity, Portrait>,
    turn: u32,
}

impl Portraits {
    /// Call it for each answer, so that it costs nothing while no page is open.
    pub(super) fn refresh(&mut self, world: &World, hints: &Hints, selected: Option<Entity>) {
        self.turn = (self.turn + 1) % RENEWAL_ANSWERS;
        if self.turn == 0 {
            let mut before = std::mem::take(&mut self.by_entity);
            let remembered = world.residents().take(PORTRAITS_MAX);
            self.by_entity.extend(remembered.filter_map(|kept| before.remove_entry(&kept.id())));
        }
        let mut new = 0;
        for resident in world.residents().take(PORTRAITS_MAX) {
            let id = resident.id();
            let is_due = if self.by_entity.contains_key(&id) {
                id.index() % RENEWAL_ANSWERS == self.turn
            } else {
                new += 1;
                new <= NEW_PER_ANSWER_MAX
            };
            if is_due {
                self.by_entity.insert(id, Portrait::of(world, resident, hints));
            }
        }
        if let Some(resident) = selected.and_then(|id| world.resident(id)) {
            self.by_entity.insert(resident.id(), Portrait::of(world, resident, hints));
        }
    }

    pub(super) fn of(&self, entity: Entity) -> Option<&Portrait> {
        self.by_entity.get(&entity)
    }
}
