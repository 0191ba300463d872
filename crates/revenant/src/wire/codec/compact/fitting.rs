//! Fitting a model to recent values. Only the Authority does, so floats need not be the same everywhere.

use super::{
    coding::baselines_of,
    model::{Counts, GUESSES, LaneModel, Model, UNIT, WEIGHT_MAX},
    motion::{CLUES, Evidence, LaneMotion, read_motions, read_rotation},
    numbers::{SIZES, bits_within, class_of, level},
    rotation::DOUBTS,
};
use crate::wire::codec::{Against, baselines::Reach};

/// The most lanes in all samples together, which bounds the time that a fit takes.
const LANES_MAX: usize = 1 << 14;
const SAMPLES_MAX: usize = 2048;
/// How often the travel is fitted again, each time with less regard for what it missed by far.
const ROUNDS: usize = 3;

/// One value with what its baselines said of it.
#[derive(Debug)]
struct Sample {
    reach: Reach,
    evidence: Evidence,
    lanes: Vec<(LaneMotion, i32)>,
    /// For each rotation: the doubt, and the rank of the part that was left out.
    ranks: Vec<(usize, usize)>,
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
        let mut counts = vec![[0; SIZES]; GUESSES + DOUBTS];
        for (lane, lane_model) in &mut model.lanes {
            let width = like.widths[*lane];
            for _ in 0..ROUNDS {
                lane_model.travel = self.fit_travel(*lane, width, lane_model);
            }
            let mut outcomes: Vec<([i32; CLUES], u32)> = Vec::with_capacity(self.ring.len());
            for (sample, evidence) in self.ring.iter().zip(&mut evidence) {
                outcomes.push(sample.outcome(*lane, width, lane_model, evidence));
            }
            lane_model.clues = fit_clues(&outcomes);
            for (clues, size) in outcomes {
                counts[lane_model.guess(clues)][class_of(size)] += 1;
            }
        }
        for &(doubt, rank) in self.ring.iter().flat_map(|sample| &sample.ranks) {
            counts[GUESSES + doubt][rank] += 1;
        }
        model.with_counts(counts.iter().map(|counts| Counts::new(counts)).collect())
    }

    /// A miss costs about its logarithm. Weighting each sample by how `last` missed it leads towards the
    /// least such cost.
    fn fit_travel(&self, lane: usize, width: u8, last: &LaneModel) -> [i16; 2] {
        let mut fit = LeastSquares::new();
        for sample in &self.ring {
            let (motion, value) = sample.lanes[lane];
            let miss = f64::from(motion.miss(value, last.travel(motion, sample.reach), width));
            let travels = motion.travels(sample.reach).map(|travel| travel as f64 / 256.0);
            fit.add(travels, motion.miss(value, 0, width).into(), 1.0 / (miss * miss + 2.0));
        }
        fit.solve(last.travel, 1.0)
    }

    /// The bits that a model takes for the average sample.
    pub(crate) fn bits_with(&self, model: &Model) -> f32 {
        let mut bits: f32 = 0.0;
        for sample in &self.ring {
            bits += sample
                .ranks
                .iter()
                .map(|&(doubt, rank)| model.ranks[doubt].bits(rank))
                .sum::<f32>();
            let mut evidence = sample.evidence;
            for (lane, lane_model) in &model.lanes {
                let (clues, size) =
                    sample.outcome(*lane, model.widths[*lane], lane_model, &mut evidence);
                let class = class_of(size);
                bits += model.misses[lane_model.guess(clues)].bits(class);
                bits += (bits_within(class) + u32::from(size > 0)) as f32;
            }
        }
        bits / self.ring.len().max(1) as f32
    }
}

impl Sample {
    /// The clues to the next lane, and the size of its miss.
    fn outcome(
        &self,
        lane: usize,
        width: u8,
        model: &LaneModel,
        evidence: &mut Evidence,
    ) -> ([i32; CLUES], u32) {
        let (motion, value) = self.lanes[lane];
        let travel = model.travel(motion, self.reach);
        let clues = evidence.clues(motion, travel);
        let miss = motion.miss(value, travel, width);
        evidence.note(miss);
        (clues, miss.unsigned_abs())
    }
}

fn fit_clues(outcomes: &[([i32; CLUES], u32)]) -> [i16; CLUES] {
    if outcomes.iter().all(|&(_, size)| size == 0) {
        return LaneModel::NEVER_MISSES;
    }
    let mut fit = LeastSquares::new();
    for &(clues, size) in outcomes {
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
