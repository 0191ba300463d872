//! Gliding between the Echo and Predicted timelines, which are about a round trip apart.
//!
//! An entity is drawn on its new timeline at once, with offsets that put it where it was and then
//! fade. Most of the distance is its speed times the gap. That part is an offset of its own, since a
//! single one could be longer than the field's `teleport`.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    interpolation::Scene,
    smoothing::{Fading, Smoothing},
};
use crate::{
    id::{Entity, Epoch},
    timeline::Timeline,
    world::{ColumnId, Encoded, Moment, Stage},
};

/// A glide takes this many times the gap that it closes, so speed changes by a third.
const GAPS_TO_GLIDE: f64 = 3.0;
const GLIDE_SECONDS_MAX: f64 = 2.0;

/// How long it takes to glide over a gap of this many frames.
pub(super) fn glide_time(gap: f64, scene: Scene<'_>, smoothing: &Smoothing) -> Duration {
    let seconds = GAPS_TO_GLIDE * gap.abs() / f64::from(scene.timeline.rules().frame_rate);
    Duration::from_secs_f64(seconds.min(GLIDE_SECONDS_MAX)).max(smoothing.duration())
}

/// One value of a Predicted entity in its newest frame, and in the one before if it glided from there.
#[derive(Debug)]
struct Motion {
    column: ColumnId,
    previous: Option<Vec<u8>>,
    newest: Vec<u8>,
}

/// What an entity is as a Predicted one.
#[derive(Debug)]
struct Predicted {
    /// Its newest frame.
    frame: f64,
    /// Its value of each column whose change is a cut.
    cuts: Vec<Option<Vec<u8>>>,
    motions: Vec<Motion>,
}

impl Predicted {
    fn read(entity: Entity, timeline: &Timeline, columns: &[ColumnId]) -> Self {
        let world = &timeline.world;
        let mut scratch = Encoded::default();
        let mut bytes = |column: ColumnId, at: Option<Epoch>| {
            world.exact_bytes(column, entity.index(), at, &mut scratch).map(<[u8]>::to_vec)
        };
        let cuts = world.cut_columns().map(|column| bytes(column, None)).collect();
        let before = Some(Epoch::outside(timeline.present() - 1));
        let before = before.filter(|&before| world.has_glided_since(entity, before));
        let motion = |&column: &ColumnId| {
            let previous = before.and_then(|before| bytes(column, Some(before)));
            Some(Motion { column, previous, newest: bytes(column, None)? })
        };
        let motions = columns.iter().filter_map(motion).collect();
        Self { frame: timeline.present().number() as f64 - 1.0, cuts, motions }
    }
}

#[derive(Debug, Default)]
pub(super) struct Handovers {
    /// The entities that the prediction has let go of in this update, as it had them.
    let_go: FxHashMap<Entity, Predicted>,
}

impl Handovers {
    /// Notes a Predicted entity that is about to become an Echo.
    pub(super) fn note_letting_go(
        &mut self,
        entity: Entity,
        timeline: &Timeline,
        smoothing: &Smoothing,
    ) {
        self.let_go.insert(entity, Predicted::read(entity, timeline, smoothing.columns()));
    }

    /// Starts a glide for each of these entities, which have changed timelines in this update.
    pub(super) fn finish_update(
        &mut self,
        switched: &[Entity],
        scene: Scene<'_>,
        smoothing: &mut Smoothing,
    ) {
        let has_values = |entity: &&Entity| scene.replica.has_values(**entity);
        for &entity in switched.iter().filter(has_values) {
            if scene.timeline.world.is_predicted_index(entity.index()) {
                let predicted = Predicted::read(entity, scene.timeline, smoothing.columns());
                glide(entity, predicted, Towards::Predicted, scene, smoothing);
            } else if let Some(predicted) = self.let_go.remove(&entity) {
                glide(entity, predicted, Towards::Echo, scene, smoothing);
            }
        }
        self.let_go.clear();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Towards {
    Predicted,
    Echo,
}

fn glide(
    entity: Entity,
    predicted: Predicted,
    towards: Towards,
    scene: Scene<'_>,
    smoothing: &mut Smoothing,
) {
    let echo_time = scene.echoes().time_of(entity);
    let as_echo = Moment::Echo(echo_time);
    let uneased = Smoothing::default();
    let paint =
        |column: ColumnId| scene.eased_by(&uneased).paint(entity, column, as_echo, Stage::Own);
    if !scene.timeline.world.cut_columns().map(paint).eq(predicted.cuts) {
        return;
    }
    let gap = scene.predicted_time() - echo_time;
    let duration = glide_time(gap, scene, smoothing);
    let first_frame =
        scene.replica.entities().row_of(entity).map(|row| row.first_frame().number() as f64);

    for Motion { column, previous, newest } in predicted.motions {
        // The offset that takes the entity this many frames on along its way.
        let along = |frames: f64| {
            Some(Fading {
                weight: frames as f32,
                first_frame: first_frame.filter(|_| towards == Towards::Echo),
                ..Fading::of_jump(previous.clone()?, newest.clone(), Stage::Own, duration)
            })
        };
        // What that leaves of the distance is measured at an instant whose value is known.
        let (moment, known, frames_to_known, frames_to_shown) = match towards {
            Towards::Predicted => (scene.predicted_moment(), paint(column), -gap, -gap),
            Towards::Echo => (as_echo, Some(newest.clone()), predicted.frame - echo_time, gap),
        };
        let mut trial = Smoothing::default();
        if let Some(fading) = along(frames_to_known) {
            trial.add(entity, column, fading);
        }
        let reached = scene.eased_by(&trial).paint(entity, column, moment, Stage::Own);
        let Some((reached, known)) = reached.zip(known) else { continue };
        if let Some(fading) = along(frames_to_shown) {
            smoothing.add(entity, column, fading);
        }
        smoothing.add(entity, column, Fading::of_jump(reached, known, Stage::Own, duration));
    }
}
