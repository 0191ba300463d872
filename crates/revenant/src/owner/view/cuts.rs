//! Ending the glides of an entity that is drawn jumping. What eased its old place must not move the new.

use super::{interpolation::Scene, smoothing::Smoothing};
use crate::{
    id::Entity,
    world::{ChildOf, Jumps},
};

type CutState = (Option<ChildOf>, Option<Jumps>);

#[derive(Debug, Default)]
pub(super) struct Cuts {
    /// Each entity that is being eased, in id order, as the last update drew it.
    drawn: Vec<(Entity, CutState)>,
}

fn state_of(entity: Entity, scene: Scene<'_>, smoothing: &Smoothing) -> CutState {
    let view = scene.eased_by(smoothing);
    (view.get(entity), view.get(entity))
}

impl Cuts {
    /// Drops the offsets of those that have jumped or changed parents since the last picture.
    pub(super) fn end_glides(&self, scene: Scene<'_>, smoothing: &mut Smoothing) {
        for &(entity, before) in &self.drawn {
            if state_of(entity, scene, smoothing) != before {
                smoothing.remove_earlier(entity);
            }
        }
    }

    /// Notes how this picture has each entity that is eased in it.
    pub(super) fn note_picture(&mut self, scene: Scene<'_>, smoothing: &Smoothing) {
        self.drawn.clear();
        for entity in smoothing.entities() {
            if self.drawn.last().is_none_or(|&(last, _)| last != entity) {
                self.drawn.push((entity, state_of(entity, scene, smoothing)));
            }
        }
    }
}
