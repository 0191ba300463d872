//! How one component moves: what to predict for each lane, and how likely each miss is.
//!
//! Both ends have the general model. The Authority fits others to the match, and sends them on the stream.

use super::{
    motion::{CLUES, Evidence, LaneMotion, SIDES, TRAVELS},
    numbers::{SIZES, least_of},
    rotation::{self, DOUBTS},
};
use crate::{
    bits::{DecodeError, Put, Reader, range::Odds},
    wire::codec::{Lanes, baselines::Reach},
};

/// How many guesses at the size of a miss are told apart. The first is for lanes that never miss, and
/// the others are half an octave apart.
pub(super) const GUESSES: usize = 40;
/// A model has counts for each guess, then for each doubt, and then for each side.
pub(super) const FIRST_DOUBT: usize = GUESSES;
pub(super) const FIRST_SIDE: usize = FIRST_DOUBT + DOUBTS;
pub(super) const CONTEXTS: usize = FIRST_SIDE + SIDES;
/// The weight that stands for one.
pub(super) const UNIT: i32 = 128;
/// How many samples the general odds weigh as much as, beside those that were counted.
const GENERAL_SAMPLES: f64 = 12.0;

/// Which of a component's models a block is coded with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ModelNumber(u8);

impl ModelNumber {
    pub(crate) const GENERAL: Self = Self(0);
    /// How many there are. The fitted models take turns at all but the first.
    pub(crate) const COUNT: usize = 4;

    /// The number of the model that is fitted after `count` others.
    pub(crate) fn of_fitted(count: u32) -> Self {
        Self(1 + (count % (Self::COUNT as u32 - 1)) as u8)
    }

    /// Takes the lowest two bits.
    pub(crate) fn from_bits(bits: u8) -> Self {
        Self(bits % Self::COUNT as u8)
    }

    pub(crate) fn bits(self) -> u8 {
        self.0
    }
}

/// Weights, in [`UNIT`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LaneModel {
    /// Of each of [`LaneMotion::travels`].
    pub(super) travel: [i16; TRAVELS],
    /// Of each clue, for the level of the miss.
    pub(super) clues: [i16; CLUES],
}

impl LaneModel {
    /// Motion that mostly keeps its speed, and misses most where it has been changing.
    pub(super) const GENERAL: Self =
        Self { travel: [128, 16, 0], clues: [0, 12, 14, 54, 0, 0, 8, 14, 0, 12, 6, 0] };
    pub(super) const NEVER_MISSES: [i16; CLUES] = [0; CLUES];

    #[inline(always)]
    pub(super) fn travel(&self, motion: LaneMotion, reach: Reach, evidence: &Evidence) -> i32 {
        // Slopes and bends have 34 bits at most, a reach 17 and a weight 11. The gain adds one to a line's 13.
        let travels = motion.travels(reach, evidence);
        let sum: i64 = travels
            .iter()
            .zip(self.travel)
            .map(|(travel, weight)| travel * i64::from(weight))
            .sum();
        let scale = 256 * i64::from(UNIT);
        (sum + scale / 2).div_euclid(scale) as i32
    }

    #[inline(always)]
    pub(super) fn guess(&self, clues: [i32; CLUES]) -> usize {
        if self.clues == Self::NEVER_MISSES {
            return 0;
        }
        let level: i32 =
            clues.iter().zip(self.clues).map(|(clue, weight)| clue * i32::from(weight)).sum();
        ((level + UNIT).div_euclid(2 * UNIT) + 2).clamp(1, GUESSES as i32 - 1) as usize
    }
}

/// The greatest weight, either way.
pub(super) const WEIGHT_MAX: i16 = 1023;

/// How often each symbol was seen in one context. A byte holds a count to four leading bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Counts(Vec<u8>);

impl Counts {
    pub(super) fn new(counts: &[u32]) -> Self {
        let used = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
        let to_byte = |&count: &u32| {
            let shift = count.checked_ilog2().unwrap_or(0).saturating_sub(3);
            (8 * shift + (count >> shift)) as u8
        };
        Self(counts[..used].iter().map(to_byte).collect())
    }

    /// The counts together with what is generally expected, which is given as shares of one.
    fn odds<const N: usize>(&self, general: impl Fn(usize) -> f64) -> Odds<N> {
        // Only the four basic operations are used on floats, so both ends get the same.
        Odds::new(std::array::from_fn(|symbol| {
            let byte = self.0.get(symbol).map_or(0, |&byte| u64::from(byte.min(160)));
            let count = if byte < 16 { byte } else { (8 + byte % 8) << (byte / 8 - 1) };
            ((count as f64 + GENERAL_SAMPLES * general(symbol)) * 4096.0) as u64
        }))
    }
}

/// How likely a class of miss generally is. The tail falls with the square of the size.
fn general_miss(guess: usize, class: usize) -> f64 {
    let scale = match guess {
        0 => 0.05,
        1 | 2 => 0.3 * guess as f64,
        _ => least_of(guess + 2) as f64 / 4.0 - 0.25,
    };
    let beyond = |class: usize| {
        let share = scale / (scale + (least_of(class) as f64 - 0.5).max(0.0));
        share * share
    };
    beyond(class) - beyond(class + 1)
}

/// How likely it generally is that the part of this rank is a rotation's largest.
fn general_rank(doubt: usize, rank: usize) -> f64 {
    let other = f64::from(1_u32 << doubt) / 512.0;
    [1.0 - other, 0.8 * other, 0.15 * other, 0.05 * other][rank]
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Model {
    pub(super) widths: Vec<u8>,
    /// The first lane of each rotation.
    pub(super) rotations: Vec<usize>,
    /// Every other lane, by its place in the value.
    pub(super) lanes: Vec<(usize, LaneModel)>,
    /// For each of the [`CONTEXTS`].
    counts: Vec<Counts>,
    pub(super) misses: Vec<Odds<SIZES>>,
    pub(super) ranks: Vec<Odds<4>>,
    /// Of going beyond the prediction, and of falling short.
    pub(super) sides: Vec<Odds<2>>,
}

impl Model {
    pub(crate) fn general(lanes: &Lanes) -> Self {
        let widths = lanes.widths().to_vec();
        let mut rotations: Vec<usize> = Vec::new();
        let mut others: Vec<(usize, LaneModel)> = Vec::new();
        for lane in 0..widths.len() {
            // The three parts are wider than two bits, so none of them begins another.
            if rotation::begins(&widths[lane..]) {
                rotations.push(lane);
            } else {
                others.push((lane, LaneModel::GENERAL));
            }
        }
        let unset = Self {
            widths,
            rotations,
            lanes: others,
            counts: Vec::new(),
            misses: Vec::new(),
            ranks: Vec::new(),
            sides: Vec::new(),
        };
        unset.with_counts(vec![Counts::default(); CONTEXTS])
    }

    /// The same with these counts for each of the [`CONTEXTS`].
    pub(super) fn with_counts(self, counts: Vec<Counts>) -> Self {
        let misses = (0..GUESSES)
            .map(|guess| counts[guess].odds(|class| general_miss(guess, class)))
            .collect();
        let ranks = (0..DOUBTS)
            .map(|doubt| counts[FIRST_DOUBT + doubt].odds(|rank| general_rank(doubt, rank)))
            .collect();
        let sides = counts[FIRST_SIDE..].iter().map(|counts| counts.odds(|_| 0.5)).collect();
        Self { counts, misses, ranks, sides, ..self }
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        for (_, lane) in &self.lanes {
            for &weight in lane.travel.iter().chain(&lane.clues) {
                out.put_signed(weight.into());
            }
        }
        for counts in &self.counts {
            out.put_sized(&counts.0);
        }
    }

    /// Reads another model of the same component, to the end.
    pub(crate) fn read_like(&self, mut reader: Reader<'_>) -> Result<Self, DecodeError> {
        let mut model = self.clone();
        for (_, lane) in &mut model.lanes {
            for weight in lane.travel.iter_mut().chain(&mut lane.clues) {
                let read = reader.signed()?;
                if read.unsigned_abs() > WEIGHT_MAX as u64 {
                    return Err(DecodeError::Invalid("weight"));
                }
                *weight = read as i16;
            }
        }
        let counts = (0..CONTEXTS).map(|_| match reader.sized()? {
            bytes if bytes.len() <= SIZES => Ok(Counts(bytes.to_vec())),
            _ => Err(DecodeError::Invalid("count")),
        });
        let counts = counts.collect::<Result<Vec<Counts>, DecodeError>>()?;
        reader.finish()?;
        Ok(model.with_counts(counts))
    }
}
