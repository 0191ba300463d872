//! Gliding between the Echo and Predicted timelines, which are about a round trip apart.
//!
//! An entity is drawn on its new timeline at once, with offsets that put it where it was and then
//! fade. They take it along the path that it was predicted on, a frame's motion each. So it stops where
//! the prediction stopped, and no offset is longer than the field's `teleport`. Past the end of that
//! path it keeps its last speed.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{
    interpolation::Scene,
    smoothing::{EchoFrames, Fading, PathStep, Smoothing},
};
use crate::{
    id::{Entity, Epoch},
    timeline::Timeline,
    world::{ColumnId, Encoded, Moment, Stage},
};

/// A glide takes this many times the gap that it closes, so speed changes by a third.
const GAPS_TO_GLIDE: f64 = 3.0;
const GLIDE_SECONDS_MAX: f64 = 2.0;
/// The most frames of a path that a glide follows.
const PATH_FRAMES_MAX: u64 = 64;

/// How long it takes to glide over a gap of this many frames.
pub(super) fn glide_time(gap: f64, scene: Scene<'_>, smoothing: &Smoothing) -> Duration {
    let seconds = GAPS_TO_GLIDE * gap.abs() / f64::from(scene.timeline.rules().frame_rate);
    Duration::from_secs_f64(seconds.min(GLIDE_SECONDS_MAX)).max(smoothing.duration())
}

/// One value of a Predicted entity in its last frames, newest first, as far back as it has glided.
#[derive(Debug)]
struct Path {
    column: ColumnId,
    values: Vec<Vec<u8>>,
}

/// What an entity is as a Predicted one.
#[derive(Debug)]
struct Predicted {
    /// Its newest frame.
    frame: f64,
    /// Its value of each column whose change is a cut.
    cuts: Vec<Option<Vec<u8>>>,
    paths: Vec<Path>,
}

impl Predicted {
    fn read(entity: Entity, timeline: &Timeline, columns: &[ColumnId]) -> Self {
        let world = &timeline.world;
        let mut scratch = Encoded::default();
        let mut bytes = |column: ColumnId, at: Option<Epoch>| {
            world.exact_bytes(column, entity.index(), at, &mut scratch).map(<[u8]>::to_vec)
        };
        let cuts = world.cut_columns().map(|column| bytes(column, None)).collect();
        let known = timeline.present().since(timeline.horizon()).clamp(1, PATH_FRAMES_MAX);
        let earlier = (1..=known).map(|age| Epoch::outside(timeline.present() - age));
        let earlier = Vec::from_iter(earlier.take_while(|&at| world.has_glided_since(entity, at)));
        let path = |&column: &ColumnId| {
            let epochs = std::iter::once(None).chain(earlier.iter().copied().map(Some));
            Path { column, values: epochs.map_while(|at| bytes(column, at)).collect() }
        };
        let paths = columns.iter().map(path).collect();
        Self { frame: timeline.present().number() as f64 - 1.0, cuts, paths }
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
    let row = scene.replica.entities().row_of(entity).filter(|_| towards == Towards::Echo);
    let echo = row.map(|row| EchoFrames {
        first: row.first_frame().number() as f64,
        snapshots: scene.replica.cadence().grid(1),
    });

    let own_time = if towards == Towards::Echo { echo_time } else { scene.predicted_time() };
    let glide_frames = duration.as_secs_f64() * f64::from(scene.timeline.rules().frame_rate);

    for Path { column, values } in predicted.paths {
        // Adds the offsets that show the entity this many frames further on along its path.
        let add_path = |lead: f64, smoothing: &mut Smoothing| {
            for (age, pair) in values.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1])
            {
                let end = predicted.frame - age as f64;
                let start = if age + 2 == values.len() { f64::MIN } else { end - 1.0 };
                let frames = start..if age == 0 { f64::MAX } else { end };
                let step = Some(PathStep { frames, own_time, glide_frames, lead, echo });
                let jump = Fading::of_jump(pair[1].clone(), pair[0].clone(), Stage::Own, duration);
                smoothing.add(entity, column, Fading { step, ..jump });
            }
        };
        // What that leaves of the distance is measured at an instant whose value is known.
        let (moment, known, lead_of_known, lead) = match towards {
            Towards::Predicted => (scene.predicted_moment(), paint(column), -gap, -gap),
            Towards::Echo => (as_echo, values.first().cloned(), predicted.frame - echo_time, gap),
        };
        let mut trial = Smoothing::default();
        add_path(lead_of_known, &mut trial);
        let reached = scene.eased_by(&trial).paint(entity, column, moment, Stage::Own);
        let Some((reached, known)) = reached.zip(known) else { continue };
        add_path(lead, smoothing);
        smoothing.add(entity, column, Fading::of_jump(reached, known, Stage::Own, duration));
    }
}
