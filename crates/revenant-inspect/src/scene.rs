//! The two pictures: the Authority's world, and an Owner's view of it.

use revenant::{Entity, Game, Owner, Resident, World};
use serde::Serialize;

use crate::{Mark, Subject, builder::Hints, drawing::Source, protocol::Id};

/// A larger world is drawn by a sample of about this many entities.
const MARKS_MAX: usize = 3000;

/// What an entity is to the Owner that is shown.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Predicted,
    Echo,
    /// The Owner does not have it, or does not have it yet.
    Unseen,
    Tentative,
    /// No Owner is shown.
    Alive,
}

#[derive(Serialize)]
struct Placed {
    id: Id,
    role: Role,
    #[serde(flatten)]
    mark: Mark,
}

#[derive(Serialize)]
pub(crate) struct Scene {
    caption: String,
    entities: usize,
    /// One entity in this many is drawn.
    stride: u32,
    marks: Vec<Placed>,
    pub(crate) streaks: Vec<[[f32; 2]; 2]>,
}

/// The worlds that one answer tells of.
pub(crate) struct Worlds<'a, G: Game> {
    pub(crate) truth: &'a World,
    pub(crate) owner: Option<&'a Owner<G>>,
    pub(crate) hints: &'a Hints,
    pub(crate) selected: Option<Entity>,
    /// Sorted. The other dead have committed, and wait for the next send.
    pub(crate) tentative: Vec<Entity>,
}

impl<G: Game> Worlds<'_, G> {
    pub(crate) fn role_of(&self, resident: Resident<'_>) -> Option<Role> {
        let id = resident.id();
        if !resident.is_alive() {
            return self.tentative.binary_search(&id).ok().map(|_| Role::Tentative);
        }
        Some(match self.owner {
            None => Role::Alive,
            Some(owner) if owner.is_predicted(id) => Role::Predicted,
            Some(owner) if owner.world().resident(id).is_some() => Role::Echo,
            Some(_) => Role::Unseen,
        })
    }

    pub(crate) fn mark_of(&self, id: Entity) -> Option<Mark> {
        (self.hints.draw)(Subject { source: Source::World(self.truth), id })
    }

    pub(crate) fn scenes(&self, caption: String) -> (Scene, Option<Scene>) {
        let count = |world: &World| world.residents().filter(|r| r.is_alive()).count();
        let entities = count(self.truth);
        // Sampling by index keeps the same entities in both pictures, from one frame to the next.
        let stride = entities.div_ceil(MARKS_MAX).next_power_of_two() as u32;
        let marks = self.marks(self.truth, Source::World(self.truth), stride, |r| self.role_of(r));
        let authority = Scene { caption, entities, stride, marks, streaks: Vec::new() };

        let owner = self.owner.map(|owner| {
            let (world, view) = (owner.world(), owner.view());
            let role = |resident: Resident<'_>| {
                let id = resident.id();
                let role = if owner.is_predicted(id) { Role::Predicted } else { Role::Echo };
                view.contains(id).then_some(role)
            };
            let name = owner.id().map(|id| self.hints.name_of(self.truth, id));
            Scene {
                caption: name.unwrap_or_else(|| "connecting".to_owned()),
                entities: count(world),
                stride,
                marks: self.marks(world, Source::View(view), stride, role),
                streaks: Vec::new(),
            }
        });
        (authority, owner)
    }

    fn marks(
        &self,
        world: &World,
        source: Source<'_>,
        stride: u32,
        role: impl Fn(Resident<'_>) -> Option<Role>,
    ) -> Vec<Placed> {
        let sampled = |id: Entity| id.index() & (stride - 1) == 0 || Some(id) == self.selected;
        let placed = world.residents().filter(|r| sampled(r.id())).filter_map(|resident| {
            let (id, role) = (resident.id(), role(resident)?);
            let mark = (self.hints.draw)(Subject { source, id })?;
            mark.at.iter().all(|at| at.is_finite()).then_some(Placed { id: Id(id), role, mark })
        });
        placed.take(2 * MARKS_MAX).collect()
    }
}
