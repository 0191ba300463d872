//! Fitting a model to recent values. Only the Authority does, so floats need not be the same everywhere.

use super::{
    coding::baselines_of,
    model::{CONTEXTS, Counts, FIRST_DOUBT, FIRST_SIDE, LaneModel, Model, UNIT, WEIGHT_MAX},
    motion::{CLUES, Evidence, LaneMotion, TRAVELS, falls_short, read_motions, read_rotation},
    numbers::{SIZES, bits_within, class_of, level},
};
use crate::wire::codec::{Against, baselines::Reach};

/// The most lanes in all samples together, which bounds the time that a fit takes.
const LANES_MAX: usize = 1 << 14;
const SAMPLES_MAX: usize = 2048;
/// How often the travel is fitted again, each time with less regard for what it missed by far.
const ROUNDS: usize = 3;
/// Misses whose squares are below this cost about the same, and so weigh alike in a fit.
const NEAR_MISS_SQUARED: f64 = 10.0;

/// One value with what its baselines said of it.
#[derive(Debug)]
struct Sample {
    reach: Reach,
    evidence: Evidence,
    lanes: Vec<(LaneMotion, i32)>,
    /// For each rotation: the doubt, and the rank of the part that was left out.
    ranks: Vec<(usize, usize)>,
}

/// How one lane of a sample would be coded.
struct Outcome {
    clues: [i32; CLUES],
    /// Of the miss.
    size: u32,
    /// If there is a miss: which of the sides it is in, and whether it falls short.
    side: Option<(usize, bool)>,
}

/// The latest values of one component.
#[derive(Debug, Default)]
pub(crate) struct Samples {
    ring: Vec<Sample>,
    /// How many have ever been taken.
    taken: usize,
    motions: Vec<LaneMotion>,
}

impl Samples {
    /// How many are kept of a component with this model.
    pub(crate) fn capacity(model: &Model) -> usize {
        (LANES_MAX / model.widths.len().max(1)).min(SAMPLES_MAX)
    }

    pub(crate) fn taken(&self) -> usize {
        self.taken
    }

    /// Takes the newest value of each key, in place of the oldest sample.
    pub(crate) fn take(&mut self, against: Against<'_>, model: &Model) {
        let reach = against.baselines.reach(against.now);
        self.motions.resize(model.widths.len(), LaneMotion::default());
        for &key in against.keys {
            let place = self.taken % Samples::capacity(model);
            self.taken += 1;
            if place == self.ring.len() {
                let evidence = Evidence::new(&[], 0);
                self.ring.push(Sample { reach, evidence, lanes: Vec::new(), ranks: Vec::new() });
            }
            let sample = &mut self.ring[place];
            let value = against.tracks.value(key as usize, against.now).as_flattened();
            let baselines = baselines_of(against, key);
            read_motions(baselines, &model.widths, &mut self.motions);
            sample.ranks.clear();
            for &first in &model.rotations {
                let rotation = model.rotation(first, baselines, reach);
                let left_out = value[first] as usize % 4;
                let (parts, doubt) = rotation.ranking();
                sample
                    .ranks
                    .push((doubt, parts.iter().take_while(|&&part| part != left_out).count()));
                read_rotation(&rotation, left_out, &mut self.motions[first..]);
            }
            sample.reach = reach;
            sample.evidence =
                Evidence::new(&self.motions, against.now.since(against.baselines.newer));
            sample.lanes.clear();
            sample.lanes.extend(self.motions.iter().copied().zip(value.iter().copied()));
        }
    }

    /// A model of the same component as `like`, which suits the samples.
    pub(crate) fn fit(&self, like: &Model) -> Model {
        let mut model = like.clone();
        let mut evidence = Vec::from_iter(self.ring.iter().map(|sample| sample.evidence));
        let mut counts = vec![[0; SIZES]; CONTEXTS];
        for (lane, lane_model) in &mut model.lanes {
            let width = like.widths[*lane];
            for _ in 0..ROUNDS {
                lane_model.travel = self.fit_travel(*lane, width, lane_model, &evidence);
            }
            let mut outcomes: Vec<Outcome> = Vec::with_capacity(self.ring.len());
            for (sample, evidence) in self.ring.iter().zip(&mut evidence) {
                outcomes.push(sample.outcome(*lane, width, lane_model, evidence));
            }
            lane_model.clues = fit_clues(&outcomes);
            for Outcome { clues, size, side } in outcomes {
                counts[lane_model.guess(clues)][class_of(size)] += 1;
                if let Some((side, is_short)) = side {
                    counts[FIRST_SIDE + side][usize::from(is_short)] += 1;
                }
            }
        }
        for &(doubt, rank) in self.ring.iter().flat_map(|sample| &sample.ranks) {
            counts[FIRST_DOUBT + doubt][rank] += 1;
        }
        model.with_counts(counts.iter().map(|counts| Counts::new(counts)).collect())
    }

    /// A miss costs about its logarithm. Weighting each sample by how `last` missed it leads towards the
    /// least such cost.
    fn fit_travel(
        &self,
        lane: usize,
        width: u8,
        last: &LaneModel,
        evidence: &[Evidence],
    ) -> [i16; TRAVELS] {
        let mut fit = LeastSquares::new();
        for (sample, evidence) in self.ring.iter().zip(evidence) {
            let (motion, value) = sample.lanes[lane];
            let miss =
                f64::from(motion.miss(value, last.travel(motion, sample.reach, evidence), width));
            let travels =
                motion.travels(sample.reach, evidence).map(|travel| travel as f64 / 256.0);
            fit.add(
                travels,
                motion.miss(value, 0, width).into(),
                1.0 / (miss * miss + NEAR_MISS_SQUARED),
            );
        }
        fit.solve(last.travel, 1.0)
    }

    /// The bits that a model takes for the average sample.
    pub(crate) fn bits_with(&self, model: &Model) -> f32 {
        let bits: f32 = self.ring.iter().map(|sample| sample.bits_with(model)).sum();
        bits / self.ring.len().max(1) as f32
    }

    /// The bits that a model takes for each of the latest `count` samples, oldest first.
    pub(crate) fn latest_bits_with(
        &self,
        model: &Model,
        count: usize,
    ) -> impl Iterator<Item = f32> {
        let numbers = self.taken - count.min(self.ring.len())..self.taken;
        numbers.map(|number| self.ring[number % Samples::capacity(model)].bits_with(model))
    }
}

impl Sample {
    fn bits_with(&self, model: &Model) -> f32 {
        let mut bits: f32 =
            self.ranks.iter().map(|&(doubt, rank)| model.ranks[doubt].bits(rank)).sum();
        let mut evidence = self.evidence;
        for (lane, lane_model) in &model.lanes {
            let Outcome { clues, size, side } =
                self.outcome(*lane, model.widths[*lane], lane_model, &mut evidence);
            let class = class_of(size);
            bits += model.misses[lane_model.guess(clues)].bits(class) + bits_within(class) as f32;
            if let Some((side, is_short)) = side {
                bits += model.sides[side].bits(is_short.into());
            }
        }
        bits
    }

    /// Codes the next lane, and adds it to the evidence.
    fn outcome(
        &self,
        lane: usize,
        width: u8,
        model: &LaneModel,
        evidence: &mut Evidence,
    ) -> Outcome {
        let (motion, value) = self.lanes[lane];
        let travel = model.travel(motion, self.reach, evidence);
        let clues = evidence.clues(motion, travel);
        let miss = motion.miss(value, travel, width);
        let size = miss.unsigned_abs();
        let side =
            (miss != 0).then(|| (evidence.side(class_of(size), travel), falls_short(miss, travel)));
        evidence.note(miss, travel);
        Outcome { clues, size, side }
    }
}

fn fit_clues(outcomes: &[Outcome]) -> [i16; CLUES] {
    if outcomes.iter().all(|outcome| outcome.size == 0) {
        return LaneModel::NEVER_MISSES;
    }
    let mut fit = LeastSquares::new();
    for &Outcome { clues, size, .. } in outcomes {
        fit.add(clues.map(f64::from), level(size.into()).into(), 1.0);
    }
    fit.solve(LaneModel::GENERAL.clues, 500.0)
}

/// The sums from which the best weights of `N` inputs follow.
struct LeastSquares<const N: usize> {
    products: [[f64; N]; N],
    with_output: [f64; N],
}

impl<const N: usize> LeastSquares<N> {
    fn new() -> Self {
        Self { products: [[0.0; N]; N], with_output: [0.0; N] }
    }

    #[inline]
    fn add(&mut self, inputs: [f64; N], output: f64, importance: f64) {
        for (place, input) in inputs.into_iter().enumerate() {
            self.with_output[place] += importance * input * output;
            for (product, other) in self.products[place].iter_mut().zip(inputs) {
                *product += importance * input * other;
            }
        }
    }

    /// Each weight is pulled towards `usual` with this strength, which decides where the samples do not.
    fn solve(mut self, usual: [i16; N], pull: f64) -> [i16; N] {
        for (place, usual) in usual.into_iter().enumerate() {
            self.products[place][place] += pull;
            self.with_output[place] += pull * f64::from(usual) / f64::from(UNIT);
        }
        // The pull makes the matrix positive definite, so elimination needs no pivoting.
        for pivot in 0..N {
            let (pivot_row, pivot_output) = (self.products[pivot], self.with_output[pivot]);
            for row in (0..N).filter(|&row| row != pivot) {
                let factor = self.products[row][pivot] / pivot_row[pivot];
                self.with_output[row] -= factor * pivot_output;
                for (product, above) in self.products[row].iter_mut().zip(pivot_row) {
                    *product -= factor * above;
                }
            }
        }
        std::array::from_fn(|place| {
            let weight = self.with_output[place] / self.products[place][place] * f64::from(UNIT);
            (weight.round() as i16).clamp(-WEIGHT_MAX, WEIGHT_MAX)
        })
    }
}
