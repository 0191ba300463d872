//! The two pictures: the Authority's world, and an Owner's view of it.

use revenant::{Entity, Game, Resident, World};
use serde::Serialize;

use super::{
    names::Names,
    worlds::{Role, Worlds},
};
use crate::{
    drawing::{Mark, Source},
    hints::Hints,
    history::Line,
    id::Id,
};

/// A larger world is drawn by a sample of about this many entities.
const MARKS_MAX: usize = 3000;

#[derive(Serialize)]
struct Placed {
    id: Id,
    role: Role,
    #[serde(flatten)]
    mark: Mark,
}

#[derive(Serialize)]
pub(super) struct Scene {
    caption: String,
    entities: usize,
    /// One entity in this many is drawn.
    stride: u32,
    marks: Vec<Placed>,
    streaks: Vec<Line>,
}

/// Draws both pictures from one sample of the entities.
pub(super) struct Painter<'a, G: Game> {
    worlds: &'a Worlds<'a, G>,
    hints: &'a Hints,
    /// It is drawn whether or not the sample has it.
    selected: Option<Entity>,
    /// How many the Authority has alive.
    entities: usize,
    stride: u32,
}

impl<'a, G: Game> Painter<'a, G> {
    pub(super) fn new(
        worlds: &'a Worlds<'a, G>,
        hints: &'a Hints,
        selected: Option<Entity>,
    ) -> Self {
        let entities = count_living(worlds.truth());
        let stride = entities.div_ceil(MARKS_MAX).next_power_of_two() as u32;
        Self { worlds, hints, selected, entities, stride }
    }

    pub(super) fn authority_scene(&self) -> Scene {
        let truth = self.worlds.truth();
        let role_of = |resident: Resident<'_>| self.worlds.role_of(resident);
        Scene {
            caption: format!("frame {}", self.worlds.present()),
            entities: self.entities,
            stride: self.stride,
            marks: self.marks(truth, Source::World(truth), role_of),
            streaks: Vec::new(),
        }
    }

    pub(super) fn owner_scene(&self, names: &Names, streaks: Vec<Line>) -> Option<Scene> {
        let owner = self.worlds.owner()?;
        let view = owner.view();
        let role_of = |resident: Resident<'_>| {
            let id = resident.id();
            let role = if owner.is_predicted(id) { Role::Predicted } else { Role::Echo };
            view.contains(id).then_some(role)
        };
        let caption = match owner.id() {
            Some(id) => names.of(id),
            None => "connecting".to_owned(),
        };
        Some(Scene {
            caption,
            entities: count_living(owner.world()),
            stride: self.stride,
            marks: self.marks(owner.world(), Source::View(view), role_of),
            streaks,
        })
    }

    /// Sampling by index keeps the same entities in both pictures, from one frame to the next.
    fn is_sampled(&self, id: Entity) -> bool {
        debug_assert!(self.stride.is_power_of_two());
        id.index() & (self.stride - 1) == 0 || Some(id) == self.selected
    }

    fn marks(
        &self,
        world: &World,
        source: Source<'_>,
        role_of: impl Fn(Resident<'_>) -> Option<Role>,
    ) -> Vec<Placed> {
        let sample = world.residents().filter(|resident| self.is_sampled(resident.id()));
        let placed = sample.filter_map(|resident| {
            let role = role_of(resident)?;
            let mark = self.hints.draw(source.subject(resident.id())).filter(Mark::is_finite)?;
            Some(Placed { id: Id(resident.id()), role, mark })
        });
        placed.take(2 * MARKS_MAX).collect()
    }
}

fn count_living(world: &World) -> usize {
    world.residents().filter(|resident| resident.is_alive()).count()
}
